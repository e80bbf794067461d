//! Leasing slots, and issuing from them.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use idwell::Timestamp;
use idwell_pool::{ErrorKind, Kind, PoolOptions};

use crate::common::*;

const SHORT: Duration = Duration::from_millis(100);

#[test]
fn ids_rise_across_threads() {
    for fixture in [Fixture::flakes(4), Fixture::tickets()] {
        let (generator, highest) = (fixture.open(), AtomicU64::new(0));
        let checked = |_| {
            let (before, id) = (highest.load(SeqCst), next(&generator));
            assert!(id > before);
            highest.fetch_max(id, SeqCst);
            id
        };
        assert!(are_distinct(on_threads(4, || (0..30_000).map(checked).collect())));
    }
}

#[test]
fn ids_rise_within_each_slot_across_threads() {
    let fixture = Fixture::flakes(4);
    let (generator, highest) = (fixture.open_with(patient().slots(3)), [const { AtomicU64::new(0) }; 4]);
    let checked = |_| {
        let (before, id) = (highest.each_ref().map(|id| id.load(SeqCst)), next(&generator));
        assert!(id > before[node(id) as usize]);
        highest[node(id) as usize].fetch_max(id, SeqCst);
        id
    };
    assert!(are_distinct(on_threads(4, || (0..30_000).map(checked).collect())));
}

#[test]
fn many_generators_take_turns_on_few_slots() {
    let fixture = Fixture::flakes(2);
    let ids = on_threads(5, || (0..3).flat_map(|_| take(&fixture.open(), 5000)).collect());
    assert!(ids.iter().all(|&id| node(id) < 2));
    assert!(are_distinct(ids));
    assert!(fixture.held().is_empty());
}

#[test]
fn pinned_fields_and_the_node_range_choose_the_node() {
    let fixture = Fixture::new(kind(FOUR_NODES), PoolOptions::new().node_range(1..=2));
    assert_eq!(node(next(&fixture.open_with(patient().field("rack", 0)))), 1);
    assert_eq!(node(next(&fixture.open_with(patient().field("worker", 0)))), 2);
    for options in [
        patient().field("rack", 0).field("worker", 0),
        patient().field("rack", 2),
        patient().field("shelf", 0),
        patient().slots(3),
    ] {
        let error = fixture.store.open_with(&Kind::Pool("p".into()), &options).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{options:?}");
    }
}

#[test]
fn spread_varies_where_a_ticks_sequence_starts() {
    let fixture = Fixture::flakes(4);
    let starts = |spread| {
        let generator = fixture.open_with(patient().spread(spread));
        let in_a_new_tick = |_| {
            std::thread::sleep(Duration::from_millis(3));
            next(&generator) & 0xfff
        };
        (0..20).map(in_a_new_tick).collect::<BTreeSet<_>>().len()
    };
    assert_eq!(starts(false), 1);
    assert!(starts(true) > 10);
}

#[test]
fn several_slots_pass_one_slots_cap() {
    let fixture = Fixture::new(kind("time:41,worker:2,sequence:1,epoch=2025-01-01"), PoolOptions::new());
    let generator = fixture.open_with(patient().slots(3));
    eventually(|| generator.health().spans.len() == 3);
    let ids = take(&generator, 600);
    assert_eq!(
        ids.iter().map(|id| id >> 1 & 3).collect::<BTreeSet<_>>(),
        BTreeSet::from_iter(fixture.held())
    );
    assert!(are_distinct(ids));
}

#[test]
fn a_full_pool_says_when_a_slot_frees_and_closing_frees_it_at_once() {
    let fixture = Fixture::flakes(1);
    let first = fixture.open();
    let (last, second) = (next(&first), fixture.open_with(patient().wait(SHORT)));
    let error = second.generate().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Busy);
    assert!((HOUR / 2..=HOUR + SHORT).contains(&error.retry_after().unwrap()));
    drop(second);

    first.close().unwrap();
    assert!(fixture.held().is_empty());
    assert_eq!(first.generate().unwrap_err().kind(), ErrorKind::Closed);
    assert!(next(&fixture.open()) > last);
}

#[test]
fn closing_ends_a_waiting_call() {
    let fixture = Fixture::flakes(1);
    let holder = fixture.open();
    next(&holder);
    let waiter = fixture.open_with(patient().wait(HOUR));
    std::thread::scope(|scope| {
        let call = scope.spawn(|| waiter.generate());
        eventually(|| waiter.health().waits == 1);
        waiter.close().unwrap();
        assert_eq!(call.join().unwrap().unwrap_err().kind(), ErrorKind::Closed);
    });
    assert_eq!(fixture.held(), [0]);
}

#[test]
fn renewals_keep_one_node_across_many_windows() {
    let fixture = Fixture::new(kind(FOUR_NODES), PoolOptions::new().window(SHORT));
    let generator = fixture.open();
    let mut ids = vec![next(&generator)];
    eventually(|| {
        ids.push(next(&generator));
        (ids[ids.len() - 1] >> 14) - (ids[0] >> 14) > 500
    });
    assert!(rises(&ids) && ids.iter().all(|&id| node(id) == node(ids[0])));

    let idle_until = Timestamp::now().plus(4 * SHORT);
    eventually(|| fixture.store.pool("p").unwrap().slots.iter().any(|slot| slot.until > idle_until));
}

#[test]
fn a_generator_more_than_a_window_ahead_of_the_clock_is_still_renewed() {
    let past = (Timestamp::now().plus(HOUR / 2).unix_ns() as u64 / 1_000_000) << 2;
    let options = PoolOptions::new().window(SHORT).max_drift(HOUR).past(past);
    let fixture = Fixture::new(kind("time:42,worker:1,sequence:1,epoch=1970-01-01"), options);
    let ids = take(&fixture.open(), 500);
    assert!(ids[0] > past && rises(&ids));
}
