//! The store's record of its history.

use super::*;
use crate::protocol::history::{glance, look};
use crate::record::{Era, HISTORY};

fn era(client: &Client) -> Era {
    run(look(client)).unwrap().era.unwrap()
}

/// A store as release 0.1 leaves it.
fn before_any_look() -> Rc<Script> {
    let store = ticket_store();
    store.records.borrow_mut().remove(HISTORY);
    store
}

#[test]
fn a_running_process_writes_nothing_into_a_table_that_is_being_restored() {
    let store = ticket_store();
    let mut running = store.client().open(10);
    store.fail_over(&Records::new());
    assert_fails(running.turn(), ErrorKind::NotFound, "no pools");
    assert_eq!(store.back_up(), Records::new());
}

#[test]
fn the_first_history_is_trusted_and_a_change_is_dated_once() {
    let store = before_any_look();
    let (first, second) = (store.client(), store.client());
    assert_eq!(era(&first).changes, 0);
    store.fail_over(&store.back_up());
    store.pass(5);
    let changed = era(&second);
    store.pass(5);
    assert_eq!((changed.changes, changed.since_ms), (1, START + 5));
    assert_eq!(era(&first), changed);
}

#[test]
fn users_who_are_told_different_parts_do_not_take_that_for_a_change() {
    let store = before_any_look();
    let (blind, sighted) = (Client { sees_timeline: false, ..store.client() }, store.client());
    assert_eq!([&blind, &sighted, &blind].map(|client| era(client).changes), [0; 3]);
    store.fail_over(&store.back_up());
    assert_eq!([&store.client(), &blind, &sighted].map(|client| era(client).changes), [1; 3]);
}

#[test]
fn a_process_that_saw_the_record_notices_that_it_was_lost() {
    let store = before_any_look();
    let (backup, running) = (store.back_up(), store.client());
    era(&running);
    store.fail_over(&backup);
    assert_eq!(era(&store.client()).changes, 0);
    assert_eq!([era(&running).changes, era(&store.client()).changes], [1, 1]);
}

#[test]
fn a_process_notices_a_return_to_an_earlier_server() {
    let store = before_any_look();
    era(&store.client());
    let (backup, running) = (store.back_up(), store.client());
    store.fail_over(&backup);
    assert_eq!(era(&running).changes, 1);
    store.records.replace(backup);
    store.timeline.set(0);
    assert_eq!(era(&running).changes, 2);
}

#[test]
fn a_look_that_straddles_a_failover_adds_no_change_of_its_own() {
    let store = ticket_store();
    let (client, failing) = (store.client(), Rc::clone(&store));
    client.before("get history", move || {
        failing.fail_over(&failing.back_up());
        era(&failing.client());
    });
    assert_eq!(era(&client).changes, 1);
}

#[test]
fn a_change_that_a_wrong_clock_dated_does_not_pause_the_store_until_then() {
    let store = ticket_store();
    store.fail_over(&store.back_up());
    store.store_offset_ms.set(86_400_000);
    era(&store.client());
    store.store_offset_ms.set(0);
    assert_eq!(era(&store.client()).since_ms, START);
}

#[test]
fn a_user_who_cannot_write_is_still_told_of_a_change_but_granted_nothing() {
    let store = ticket_store();
    store.fail_over(&store.back_up());
    store.is_read_only.set(true);
    assert!(run(glance(&store.client())).unwrap().change().is_some());
    assert_fails(run(look(&store.client())), ErrorKind::Store, "full");
}

#[test]
fn a_record_that_cannot_be_read_is_left_as_it_is() {
    for (text, kind) in [("junk", ErrorKind::Damaged), (r#"{"format":3}"#, ErrorKind::NewerFormat)] {
        let store = ticket_store();
        store.records.borrow_mut().insert(HISTORY.into(), text.into());
        let before = store.back_up();
        assert_fails(store.client().seller(10).turn(), kind, HISTORY);
        assert_eq!(store.back_up(), before);
    }
}
