//! Pools that are altered, retired or moved at the worst moment, or only halfway.

use super::snowflakes::{BAR_MS, DRIFT_MS, Holder, flake_store};
use super::witnesses::{ROLL_CALL_MS, assert_stopped};
use super::*;

const LAYOUT: &str = "time:42,worker:1,sequence:1,epoch=0";

fn create_tickets(client: &Client) -> Result<bool> {
    client.create(POOL, &Kind::Ticket, &PoolOptions::new())
}

fn two_nodes(range: std::ops::RangeInclusive<u64>) -> Rc<Script> {
    Script::with_pool(&LAYOUT.parse().unwrap(), &PoolOptions::new().node_range(range))
}

#[test]
fn a_retirement_that_is_cut_off_anywhere_leaves_no_way_below_what_was_reserved() {
    at_every_request(|count| {
        let store = ticket_store();
        let (mut running, operator) = (store.client().open(1), store.client());
        let mut last = running.order().unwrap();
        operator.cut_off_after(count);
        let was_cut_off = operator.retire().is_err();
        last = running.order().unwrap_or(last);
        // Creating it finishes a retirement that has begun, and otherwise finds the pool as it was.
        create_tickets(&store.client()).unwrap();
        assert_eq!(store.client().open(1).order().unwrap(), last + 1);
        assert_eq!(running.order().unwrap(), last + 2);
        was_cut_off
    });
}

#[test]
fn a_reservation_that_a_retirement_overtakes_anywhere_is_void_or_counted() {
    at_every_request(|count| {
        let store = ticket_store();
        let (client, operator, successor) = (store.client(), store.client(), Rc::new(Cell::new(None)));
        let (mut seller, issued) = (client.seller(1), Rc::clone(&successor));
        client.after_requests(count, move || {
            assert!(operator.retire().unwrap() && create_tickets(&operator).unwrap());
            issued.set(operator.open(1).order().ok());
        });
        let own = seller.order().ok();
        assert!(own != successor.get() && own.max(successor.get()) <= Some(2));
        client.was_interrupted()
    });
}

#[test]
fn a_claim_that_a_retirement_overtakes_anywhere_is_void_or_counted() {
    at_every_request(|count| {
        let store = flake_store();
        let (mut holder, operator) = (Holder::new(&store), store.client());
        holder.client.after_requests(count, move || assert!(operator.retire().unwrap()));
        holder.turn().ok();
        let Some(retired) = run(catalog::read_any(&store.client(), POOL)).unwrap().record.retired else {
            return false;
        };
        assert!(holder.end().is_none_or(|end| end + START <= retired.until.unwrap() as i64));
        true
    });
}

#[test]
fn an_advance_that_a_retirement_overtakes_does_not_open_the_slot_again() {
    let store = ticket_store();
    let (client, operator) = (store.client(), store.client());
    client.before("swap slot/", move || assert!(operator.retire().unwrap()));
    client.advance(AdvanceOptions::new().skip(0)).unwrap();
    assert!(store.slot().is_retired);
}

#[test]
fn a_move_that_is_cut_off_anywhere_never_leaves_two_pools_and_is_finished_by_a_rerun() {
    for side in 0..2 {
        at_every_request(|count| {
            let (here, there) = (ticket_store(), Rc::<Script>::default());
            let (mut running, clients) = (here.client().open(1), [here.client(), there.client()]);
            let mut last = running.order().unwrap();
            clients[side].cut_off_after(count);
            let was_cut_off = clients[0].move_to(&clients[1]).is_err();
            if let Ok(ticket) = running.order() {
                assert!(run(catalog::find(&there.client(), POOL)).unwrap().is_none());
                last = ticket;
            }
            assert_eq!(here.client().move_to(&there.client()).unwrap(), was_cut_off);
            assert_eq!(there.client().open(1).order().unwrap(), last + 1);
            assert_fails(running.order(), ErrorKind::NotFound, "was moved to there");
            assert_fails(create_tickets(&here.client()), ErrorKind::Conflict, "was moved to there");
            was_cut_off
        });
    }
}

#[test]
fn a_move_that_was_cut_off_says_how_far_the_pool_got_and_can_go_nowhere_else() {
    let (here, there) = (ticket_store(), Rc::<Script>::default());
    here.client().open(500);
    let (client, failing) = (there.client(), Rc::clone(&there));
    client.before("swap pool/", move || failing.is_read_only.set(true));
    here.client().move_to(&client).unwrap_err();
    assert_fails(create_tickets(&here.client()), ErrorKind::Conflict, "no number above 500");
    assert_fails(
        here.client().move_to(&Rc::<Script>::default().client()),
        ErrorKind::Conflict,
        "another store",
    );
}

#[test]
fn a_slow_second_move_does_not_bring_back_a_pool_that_has_moved_on() {
    at_every_request(|count| {
        let stores = [ticket_store(), Rc::default(), Rc::default()];
        let (slow, [first, second, third]) = (stores[1].client(), stores.each_ref().map(Script::client));
        slow.after_requests(count, move || {
            first.move_to(&second).unwrap();
            second.move_to(&third).unwrap();
        });
        stores[0].client().move_to(&slow).ok();
        let in_service = stores.iter().filter(|store| run(catalog::read(&store.client(), POOL)).is_ok());
        assert_eq!(in_service.count(), 1);
        slow.was_interrupted()
    });
}

#[test]
fn tickets_are_not_retired_or_moved_while_some_may_be_lost() {
    let store = ticket_store();
    let backup = store.back_up();
    let (mut witness, operator) = (store.client().open(10), store.client());
    store.fail_over(&backup);
    assert_fails(operator.retire(), ErrorKind::Clock, "history changed");
    assert_stopped(witness.turn());
    store.pass(ROLL_CALL_MS);
    assert_stopped(operator.retire());
    assert_stopped(operator.move_to(&Rc::<Script>::default().client()));
    assert!(!operator.pool().is_retired());
}

#[test]
fn a_twin_starts_above_the_nodes_that_an_alteration_gave_up_wherever_that_was_cut_off() {
    at_every_request(|count| {
        let store = two_nodes(0..=0);
        let (end, operator) = (Holder::claimed(&store).end().unwrap(), store.client());
        operator.cut_off_after(count);
        let was_cut_off = operator.alter(AlterOptions::new().node_range(1..=1)).is_err();
        let (client, twin) = (store.client(), PoolOptions::new().node_range(0..=0));
        match client.create("b", &LAYOUT.parse().unwrap(), &twin) {
            Ok(_) => assert_eq!(run(catalog::read(&client, "b")).unwrap().record.floor, (START + end) as u64),
            refused => {
                assert_fails(refused, ErrorKind::Conflict, "some of the same nodes");
                assert_eq!(client.pool().record.nodes, (0, 0));
            }
        }
        was_cut_off
    });
}

#[test]
fn a_node_goes_to_an_alteration_or_to_a_new_twin_and_never_to_both() {
    at_every_request(|count| {
        let store = two_nodes(0..=0);
        let (client, rival, is_created) = (store.client(), store.client(), Rc::new(Cell::new(false)));
        let (outcome, twin) = (Rc::clone(&is_created), PoolOptions::new().node_range(1..=1));
        client.after_requests(count, move || {
            outcome.set(rival.create("b", &LAYOUT.parse().unwrap(), &twin).is_ok())
        });
        assert_ne!(client.alter(AlterOptions::new().node_range(0..=1)).is_ok(), is_created.get());
        client.was_interrupted()
    });
}

#[test]
fn a_node_that_was_just_reserved_is_not_gained_at_the_cost_of_a_pause() {
    let store = two_nodes(0..=0);
    let (end, operator) = (Holder::claimed(&store).end().unwrap(), store.client());
    assert!(operator.alter(AlterOptions::new().node_range(1..=1)).unwrap());
    let both = || operator.alter(AlterOptions::new().node_range(0..=1));
    assert_eq!(both().unwrap_err().retry_after(), Some(Duration::from_millis((end - DRIFT_MS) as u64)));
    store.pass(end - DRIFT_MS);
    assert!(both().unwrap());
    assert!(Holder::claimed(&store).end() > Some(end));
}

#[test]
fn the_only_holder_goes_on_without_a_pause_after_an_alteration() {
    let store = flake_store();
    let mut holder = Holder::claimed(&store);
    assert_eq!(holder.issue(), Some(0));
    assert!(store.client().alter(AlterOptions::new().window(Duration::from_secs(5))).unwrap());
    store.pass(1000);
    assert_eq!(holder.turn().unwrap(), Duration::from_secs(5) / 3);
    assert_eq!((holder.issue(), holder.end()), (Some(1000), Some(6000)));
}

#[test]
fn the_bar_goes_by_the_largest_window_that_the_pool_has_had() {
    let store = flake_store();
    assert!(store.client().alter(AlterOptions::new().window(Duration::from_secs(1))).unwrap());
    store.fail_over(&store.back_up());
    let wait = Holder::new(&store).turn().unwrap_err().retry_after();
    assert_eq!(wait, Some(Duration::from_millis((BAR_MS - DRIFT_MS) as u64)));
}

#[test]
fn another_layout_under_a_retired_name_gets_a_note_if_the_name_had_issued() {
    for is_used in [false, true] {
        let store = flake_store();
        is_used.then(|| Holder::claimed(&store));
        let (client, mut notes) = (store.client(), Vec::new());
        assert!(client.retire().unwrap());
        let draft =
            super::super::draft::named(&client, POOL, &LAYOUT.parse().unwrap(), &PoolOptions::new()).unwrap();
        run(super::super::creation::create(&client, &draft, false, &mut |note| notes.push(note.to_owned())))
            .unwrap();
        assert_eq!(notes.iter().any(|note| note.contains("--past")), is_used);
    }
}
