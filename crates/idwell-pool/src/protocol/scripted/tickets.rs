//! Tickets on a store with one history.

use super::*;

#[test]
fn a_give_back_after_an_unacknowledged_prefetch_stays_above_anothers_block() {
    let store = ticket_store();
    let (mut first, second) = (store.client().open(4), store.client().open(4));
    assert_eq!([first.take(2), second.take(4)].concat(), [1, 2, 5, 6, 7, 8]);
    store.loses_next_acknowledgement.set(true);
    first.turn().unwrap_err();
    assert_eq!(first.take(1), [3]);
    first.close();
    assert_eq!(store.client().open(4).take(1), [13]);
}

#[test]
fn a_give_back_after_an_acknowledged_prefetch_returns_only_that_block() {
    let store = ticket_store();
    let (mut first, second) = (store.client().open(4), store.client().open(4));
    assert_eq!([first.take(2), second.take(4)].concat(), [1, 2, 5, 6, 7, 8]);
    first.turn().unwrap();
    first.close();
    assert_eq!(store.client().open(4).take(1), [9]);
}

#[test]
fn a_give_back_sent_again_cannot_undo_anothers_reservation_with_the_same_end() {
    let store = ticket_store();
    let first = store.client().open(4);
    assert_eq!(first.take(2), [1, 2]);
    first.close();
    let (key, old, new) = store.last_swap.take();
    assert_eq!(store.client().open(2).take(2), [3, 4]);
    run(store.client().swap(key, old, new)).unwrap();
    assert_eq!(store.client().open(4).take(1), [5]);
}

#[test]
fn a_block_that_the_store_lost_before_it_was_used_is_not_reserved_again() {
    let store = ticket_store();
    let mut node = store.client().open(4);
    let backup = store.back_up();
    assert_eq!(node.take(2), [1, 2]);
    node.turn().unwrap();
    store.records.replace(backup);
    assert_eq!(node.take(4), [3, 4, 5, 6]);
    assert_eq!(node.turn().unwrap_err().kind(), ErrorKind::Damaged);
    assert!(node.take(9).is_empty());
}

#[test]
fn with_a_block_of_one_only_a_reservation_clears_a_fault() {
    let store = ticket_store();
    let mut seller = store.client().open(1);
    assert_eq!(seller.order().unwrap(), 1);
    store.is_read_only.set(true);
    assert_fails(seller.order(), ErrorKind::Store, "full");
    assert_fails(seller.turn(), ErrorKind::Store, "full");
    assert_fails(store.client().check().1, ErrorKind::Store, "full");
    store.is_read_only.set(false);
    seller.turn().unwrap();
    assert_eq!(seller.order().unwrap(), 2);
}

#[test]
fn an_advance_skips_from_the_end_and_says_when_it_changed_nothing() {
    let store = ticket_store();
    let (operator, options) = (store.client(), AdvanceOptions::new);
    assert_eq!(store.client().open(4).take(1), [1]);
    assert!(!operator.advance(options().past(4)).unwrap() && !operator.advance(options().skip(0)).unwrap());
    assert!(operator.advance(options().skip(10).past(7)).unwrap());
    assert_eq!(store.client().open(4).take(1), [15]);
    assert!(operator.advance(options().skip(10).past(99)).unwrap());
    assert_eq!(store.client().open(4).take(1), [100]);
    assert_fails(operator.advance(options().skip(u64::MAX)), ErrorKind::InvalidArgument, "no tickets");
    assert_fails(operator.advance(options()), ErrorKind::InvalidArgument, "--skip");
}
