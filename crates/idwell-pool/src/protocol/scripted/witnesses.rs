//! Tickets on a store that forgets.

use super::*;
use crate::protocol::roll_call::answer as answer_roll_call;

pub(super) const ROLL_CALL_MS: i64 = 15_000;

/// A store that has lost the block 1..11, and the generator that has issued three of it.
fn after_a_loss() -> (Rc<Script>, Seller) {
    let store = ticket_store();
    let backup = store.back_up();
    let witness = store.client().open(10);
    assert_eq!(witness.take(3), [1, 2, 3]);
    store.fail_over(&backup);
    (store, witness)
}

#[track_caller]
pub(super) fn assert_stopped<T: std::fmt::Debug>(outcome: Result<T>) {
    assert_fails(outcome, ErrorKind::Damaged, "pool advance a --skip");
}

#[test]
fn nobody_reserves_during_the_roll_call_which_outlasts_any_generators_rest() {
    let store = ticket_store();
    let mut running = store.client().open(10);
    let rest = running.turn().unwrap();
    store.fail_over(&store.back_up());
    let mut newcomer = store.client().seller(10);
    assert_eq!(newcomer.turn().unwrap_err().retry_after(), Some(rest + Duration::from_secs(5)));
    store.pass(ROLL_CALL_MS - 1);
    assert_fails(newcomer.turn(), ErrorKind::Clock, "history changed");
    assert_fails(running.turn(), ErrorKind::Clock, "history changed");
    assert_eq!(running.take(2), [1, 2], "tickets in hand still flow");
    store.pass(1);
    newcomer.turn().unwrap();
    assert_eq!(newcomer.take(1), [11]);
}

#[test]
fn a_witness_stops_the_pool_in_every_process_until_it_is_advanced() {
    let (store, mut witness) = after_a_loss();
    assert_stopped(witness.turn());
    assert!(witness.take(1).is_empty() && witness.0.report().is_stopped);
    store.pass(ROLL_CALL_MS);
    assert_stopped(store.client().seller(10).turn());
    assert_stopped(store.client().check().1);

    assert!(store.client().advance(AdvanceOptions::new().skip(100)).unwrap());
    witness.turn().unwrap();
    assert_eq!((witness.take(1), witness.0.report().is_stopped), (vec![111], false));
    assert_eq!(store.client().check().0.warning, None);
}

#[test]
fn a_mark_ends_the_tickets_in_other_processes_hands() {
    let store = ticket_store();
    let mut early = store.client().open(10);
    let backup = store.back_up();
    let mut witness = store.client().open(10);
    store.records.replace(backup);
    assert_stopped(witness.turn());
    assert_stopped(early.turn());
    assert!(early.take(1).is_empty());
}

#[test]
fn a_late_witness_sees_the_loss_although_others_have_reserved_past_it() {
    let (store, mut witness) = after_a_loss();
    let mut newcomer = store.client().seller(100);
    newcomer.turn().unwrap_err();
    store.pass(ROLL_CALL_MS);
    newcomer.turn().unwrap();
    assert_stopped(witness.turn());
    assert_eq!(store.slot().end, 101);
}

#[test]
fn a_witness_that_could_not_write_its_mark_stops_and_writes_it_later() {
    let store = ticket_store();
    let backup = store.back_up();
    let mut witness = store.client().open(10);
    store.records.replace(backup);
    store.is_read_only.set(true);
    assert_fails(witness.turn(), ErrorKind::Store, "full");
    assert!(witness.take(1).is_empty());
    store.is_read_only.set(false);
    store.client().open(100);
    assert_stopped(witness.turn());
}

#[test]
fn a_second_witness_raises_the_end_further() {
    let store = ticket_store();
    let backup = store.back_up();
    let mut witnesses = [store.client().open(10), store.client().open(10)];
    store.fail_over(&backup);
    witnesses.iter_mut().for_each(|witness| assert_stopped(witness.turn()));
    assert_eq!(store.slot().end, 21);
}

#[test]
fn an_advance_does_not_wipe_a_mark_that_it_has_not_passed() {
    let (store, mut witness) = after_a_loss();
    let operator = store.client();
    operator.before("swap pool/", move || assert_stopped(witness.turn()));
    assert_fails(operator.advance(AdvanceOptions::new().skip(2)), ErrorKind::Damaged, "advance it again");
    assert_stopped(operator.check().1);
}

#[test]
fn a_closing_generator_is_a_witness() {
    let (store, witness) = after_a_loss();
    witness.close();
    assert_stopped(store.client().check().1);
}

#[test]
fn a_connection_is_a_witness_after_its_generators_have_closed() {
    let speak: [fn(&Client); 2] =
        [|client| run(answer_roll_call(client)).unwrap(), |client| assert_stopped(client.seller(10).turn())];
    for speak in speak {
        let store = ticket_store();
        let (backup, client) = (store.back_up(), store.client());
        let seller = client.open(10);
        assert_eq!(seller.take(3), [1, 2, 3]);
        seller.close();
        store.fail_over(&backup);
        speak(&client);
        assert_stopped(store.client().check().1);
        assert_eq!(store.slot().end, 4);
    }
}

#[test]
fn tickets_that_were_given_back_are_no_loss() {
    let store = ticket_store();
    let (mut first, client) = (store.client().open(10), store.client());
    client.open(10).close();
    assert_eq!(first.take(6).len(), 6);
    first.turn().unwrap();
    first.close();
    assert_eq!(client.open(10).take(1), [7]);
}

#[test]
fn a_reservation_counts_only_if_the_history_is_the_same_after_it() {
    let store = ticket_store();
    let (backup, client) = (store.back_up(), store.client());
    assert_eq!(store.client().open(10).take(1), [1]);
    let (mut seller, failing) = (client.seller(10), Rc::clone(&store));
    client.before("get slot/", move || failing.fail_over(&backup));
    assert_fails(seller.turn(), ErrorKind::Store, "history changed during");
    assert!(seller.take(1).is_empty());
}

#[test]
fn with_no_witness_the_pool_goes_on_and_warns_until_it_is_advanced() {
    let (store, _) = after_a_loss();
    store.client().check().1.unwrap_err();
    store.pass(ROLL_CALL_MS);
    let (standing, ready) = store.client().check();
    assert!(ready.is_ok() && standing.warning.is_some_and(|warning| warning.contains("--skip")));
    assert!(store.client().advance(AdvanceOptions::new().skip(0)).unwrap());
    assert_eq!(store.client().check().0.warning, None);
}

#[test]
fn a_strict_pool_stops_at_every_change_of_history() {
    let store = Script::with_pool(&Kind::Ticket, &PoolOptions::new().strict(true));
    for first in [1, 11] {
        let mut running = store.client().open(10);
        assert_eq!(running.take(1), [first]);
        store.fail_over(&store.back_up());
        assert_stopped(running.turn());
        assert!(running.take(1).is_empty());
        store.pass(ROLL_CALL_MS);
        assert_stopped(store.client().seller(10).turn());
        assert!(store.client().advance(AdvanceOptions::new().skip(0)).unwrap());
    }
}

#[test]
fn a_generator_that_is_paused_anywhere_until_its_strict_pool_is_advanced_is_not_stopped() {
    at_every_request(|count| {
        let store = Script::with_pool(&Kind::Ticket, &PoolOptions::new().strict(true));
        let client = store.client();
        let (mut seller, paused) = (client.open(1), Rc::clone(&store));
        client.after_requests(count, move || {
            paused.fail_over(&paused.back_up());
            assert!(paused.client().advance(AdvanceOptions::new().skip(100)).unwrap());
            paused.pass(ROLL_CALL_MS);
        });
        let first = seller.order();
        assert!(first.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Store), "{first:?}");
        let was_paused = client.was_interrupted();
        assert!(!was_paused || seller.order().unwrap() > 100);
        was_paused
    });
}

#[test]
fn a_thread_that_sleeps_through_a_lossless_failover_invents_no_loss() {
    at_every_request(|count| {
        let store = ticket_store();
        let server = store.client();
        let (sibling, paused) = (server.clone(), Rc::clone(&store));
        server.lend(100).unwrap();
        server.after_requests(count, move || {
            paused.fail_over(&paused.back_up());
            assert_fails(sibling.lend(100), ErrorKind::Clock, "history changed");
            paused.pass(ROLL_CALL_MS);
            sibling.lend(100).unwrap();
        });
        server.lend(100).ok();
        let was_paused = server.was_interrupted();
        assert!(!was_paused || server.lend(100).unwrap().start > 200);
        was_paused
    });
}

#[test]
fn an_era_is_later_although_a_restore_has_set_its_count_of_changes_back() {
    let store = ticket_store();
    let server = store.client();
    server.lend(100).unwrap();
    let (sibling, paused, backup) = (server.clone(), Rc::clone(&store), store.back_up());
    server.before("time", move || {
        let lend_after_failover = |to: &Records, server: &Client| {
            paused.fail_over(to);
            assert_fails(server.lend(100), ErrorKind::Clock, "history changed");
            paused.pass(ROLL_CALL_MS);
            server.lend(100).unwrap()
        };
        lend_after_failover(&paused.back_up(), &sibling);
        assert_eq!(lend_after_failover(&paused.back_up(), &sibling), 201..301);
        assert_eq!(lend_after_failover(&backup, &paused.client()), 101..201);
        paused.client().lend(100).unwrap();
    });
    assert_stopped(server.lend(100));
}

#[test]
fn a_give_back_below_an_empty_reservation_is_no_loss() {
    let store = ticket_store();
    let (mut single, mut blocks) = (store.client().open(1), store.client().open(10));
    store.is_read_only.set(true);
    single.order().unwrap_err();
    store.is_read_only.set(false);
    single.turn().unwrap();
    assert_eq!(blocks.take(6).len(), 6);
    blocks.turn().unwrap();
    blocks.close();
    single.turn().unwrap();
    assert_eq!(single.order().unwrap(), 7);
}

#[test]
fn a_closing_generator_whose_give_back_fails_is_still_a_witness() {
    let store = ticket_store();
    let (backup, client, healing) = (store.back_up(), store.client(), Rc::clone(&store));
    let mut witness = client.open(10);
    assert_eq!(witness.take(3), [1, 2, 3]);
    let later = client.clone();
    client.before("swap slot/", move || {
        healing.fail_over(&backup);
        healing.is_read_only.set(true);
        later.before("time", move || healing.is_read_only.set(false));
    });
    assert_fails(run(witness.0.release()), ErrorKind::Store, "full");
    assert_stopped(store.client().check().1);
}

#[test]
fn a_give_back_that_was_not_acknowledged_is_no_loss() {
    let store = ticket_store();
    let mut seller = store.client().open(10);
    assert_eq!(seller.take(3), [1, 2, 3]);
    store.loses_next_acknowledgement.set(true);
    run(seller.0.release()).unwrap_err();
    assert_eq!(store.client().open(10).take(1), [4]);
}

#[test]
fn an_id_that_the_pool_is_already_past_does_not_let_a_stopped_pool_go_on() {
    let store = Script::with_pool(&Kind::Ticket, &PoolOptions::new().strict(true));
    store.client().open(100);
    store.fail_over(&store.back_up());
    let stale = AdvanceOptions::new().past(100);
    assert_fails(store.client().advance(stale), ErrorKind::InvalidArgument, "already at 101");
    assert_stopped(store.client().check().1);
}

#[test]
fn an_advance_that_changes_nothing_keeps_the_notice_and_the_evidence() {
    let (store, mut witness) = after_a_loss();
    store.client().check().1.unwrap_err();
    store.pass(ROLL_CALL_MS);
    store.client().open(100);
    assert!(!store.client().advance(AdvanceOptions::new().past(5)).unwrap());
    assert!(store.client().check().0.warning.is_some());
    assert_stopped(witness.turn());
}

#[test]
fn nothing_is_given_back_after_a_failover_so_a_skip_counts_from_where_the_lost_block_began() {
    let store = ticket_store();
    let early = store.client().open(1000);
    let backup = store.back_up();
    assert_eq!(store.client().open(50).take(1), [1001]);
    store.fail_over(&backup);
    early.close();
    store.client().advance(AdvanceOptions::new().skip(100)).unwrap();
    store.pass(ROLL_CALL_MS);
    assert_eq!(store.client().open(10).take(1), [1101]);
}

#[test]
fn the_roll_call_lasts_until_a_slow_witness_to_many_pools_has_marked_them_all() {
    let (store, names) = (ticket_store(), (0..100).map(|number| format!("p{number}")));
    let client = store.client();
    names.clone().for_each(|name| assert!(client.create(&name, &Kind::Ticket, &PoolOptions::new()).unwrap()));
    let backup = store.back_up();
    for name in names.clone() {
        let stock = Arc::new(Stock::new(Some(1)));
        let pool = run(catalog::read(&client, &name)).unwrap();
        let mut seller = Seller(Tickets::new(client.clone(), Arc::clone(&stock), pool), stock);
        assert_eq!(seller.order().unwrap(), 1);
        seller.close();
    }
    store.fail_over(&backup);

    /// Each mark takes a second, and a newcomer tries to reserve before each.
    fn slow_down(client: Client) {
        let again = client.clone();
        client.before("swap slot/", move || {
            again.script.pass(1000);
            assert_fails(again.script.client().seller(10).turn(), ErrorKind::Clock, "history changed");
            slow_down(again);
        });
    }
    slow_down(client.clone());
    run(answer_roll_call(&client)).unwrap();
    assert!(!client.was_interrupted() && store.elapsed_ms.get() == 100_000);
    for name in names {
        let pool = run(catalog::read(&client, &name)).unwrap();
        assert_fails(run(standing::check(&client, &pool)).unwrap().1, ErrorKind::Damaged, "is stopped");
    }
    store.pass(8000);
    assert_eq!(store.client().open(10).take(1), [1]);
}
