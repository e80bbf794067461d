//! Nodes that are assigned at the worst moment, or only halfway. The pool has one.

use super::snowflakes::{BAR_MS, DRIFT_MS, Holder, flake_store};
use super::*;
use crate::AssignOptions;
use crate::protocol::assignment;

/// Returns the owner's first tick, in milliseconds from the start.
fn assign(client: &Client) -> Result<i64> {
    run(assignment::assign(client, POOL, "db", &AssignOptions::new())).map(|(.., start)| start as i64 - START)
}

#[test]
fn an_owner_starts_above_a_holder_that_renews_wherever_the_assignment_was_cut_off() {
    at_every_request(|count| {
        let store = flake_store();
        let (mut holder, operator) = (Holder::claimed(&store), store.client());
        let claimed = holder.end();
        operator.cut_off_after(count);
        let was_cut_off = assign(&operator).is_err();
        store.pass(1000);
        holder.turn().ok();
        assert_eq!(assign(&store.client()).ok(), holder.end().or(claimed));
        assert_fails(holder.turn(), ErrorKind::Busy, "is assigned");
        was_cut_off
    });
}

#[test]
fn of_an_assignment_and_a_retirement_one_fails_wherever_they_meet() {
    at_every_request(|count| {
        let store = flake_store();
        let (client, operator, is_retired) = (store.client(), store.client(), Rc::new(Cell::new(false)));
        let outcome = Rc::clone(&is_retired);
        client.after_requests(count, move || outcome.set(operator.retire().is_ok()));
        assert_ne!(assign(&client).is_ok(), is_retired.get());
        client.was_interrupted()
    });
}

#[test]
fn an_assignment_that_a_move_overtakes_anywhere_fails_or_goes_along() {
    at_every_request(|count| {
        let (here, there) = (flake_store(), Rc::<Script>::default());
        let (client, [from, to]) = (here.client(), [&here, &there].map(Script::client));
        client.after_requests(count, move || assert!(from.move_to(&to).unwrap()));
        let (is_assigned, has_moved) = (assign(&client).is_ok(), client.was_interrupted());
        if is_assigned && has_moved {
            assert_fails(Holder::new(&there).turn(), ErrorKind::Busy, "is assigned");
        }
        has_moved
    });
}

#[test]
fn an_owners_last_ticks_stay_reserved_wherever_its_unassignment_lands_in_a_move() {
    at_every_request(|count| {
        let (here, there) = (flake_store(), Rc::<Script>::default());
        assign(&here.client()).unwrap();
        // The unassignment has passed its checks, and its one write is on its way.
        let assigned = here.back_up();
        run(assignment::unassign(&here.client(), POOL, "db")).unwrap();
        let (key, old, new) = here.last_swap.take();
        here.records.replace(assigned);

        let (mover, network) = (here.client(), here.client());
        mover.after_requests(count, move || assert!(run(network.swap(key, old, new)).unwrap()));
        assert!(mover.move_to(&there.client()).unwrap());
        let mut holder = Holder::new(&there);
        there.pass(29_999);
        assert!(holder.turn().is_err(), "{:?}", holder.issue());
        mover.was_interrupted()
    });
}

#[test]
fn after_a_failover_an_owner_starts_at_the_bar() {
    let store = flake_store();
    store.fail_over(&store.back_up());
    assert_fails(assign(&store.client()), ErrorKind::Clock, "history changed");
    store.pass(BAR_MS - DRIFT_MS);
    assert_eq!(assign(&store.client()).unwrap(), BAR_MS);
}

#[test]
fn a_node_that_is_given_back_is_leased_a_window_and_a_drift_later() {
    let store = flake_store();
    assert_eq!(assign(&store.client()).unwrap(), 0);
    let unassign = || run(assignment::unassign(&store.client(), POOL, "db")).unwrap();
    assert!(unassign() && !unassign());
    let mut holder = Holder::new(&store);
    store.pass(40_000);
    assert_fails(holder.turn(), ErrorKind::Busy, "is held");
    store.pass(1);
    holder.turn().unwrap();
    assert_eq!(holder.issue(), Some(40_001));
}
