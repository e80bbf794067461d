//! Altering and retiring pools, and assigning their nodes, while generators run.

use std::time::Duration;

use idwell_pool::{AlterOptions, AssignOptions, ErrorKind, Generator, Kind, PoolOptions, Result};

use crate::common::*;

/// Its generators see a change within a moment.
fn lively(nodes: u64) -> Fixture {
    Fixture::new(
        kind(FOUR_NODES),
        PoolOptions::new().window(Duration::from_millis(600)).node_range(0..=nodes - 1),
    )
}

#[track_caller]
fn refusal<T>(outcome: Result<T>) -> ErrorKind {
    outcome.err().expect("it should be refused").kind()
}

/// All that `generator` issues until it finds its pool gone.
fn drain(generator: &Generator) -> Vec<u64> {
    let mut ids = Vec::new();
    eventually(|| match generator.generate() {
        Ok(id) => {
            ids.push(id.into());
            false
        }
        Err(error) => error.kind() == ErrorKind::NotFound,
    });
    ids
}

#[test]
fn a_running_generator_leaves_a_node_that_leaves_the_range_and_another_pool_starts_above_it() {
    let fixture = lively(2);
    let (store, generator) = (&fixture.store, fixture.open());
    let mut ids = take(&generator, 10);
    let (left, kept) = (node(ids[0]), 1 - node(ids[0]));
    let create_heir = || store.create("heir", &kind(FOUR_NODES), &PoolOptions::new().node_range(left..=left));
    assert_eq!(refusal(create_heir()), ErrorKind::Conflict);

    let narrower = AlterOptions::new().node_range(kept..=kept);
    assert_eq!([(); 2].map(|()| store.alter("p", &narrower).unwrap()), [true, false]);
    assert!(create_heir().unwrap());
    let heirs_first = next(&store.open("heir").unwrap());
    eventually(|| {
        ids.push(next(&generator));
        node(ids[ids.len() - 1]) == kept
    });
    assert!(rises(&ids) && ids.iter().all(|&id| node(id) == kept || id < heirs_first));

    let wider = AlterOptions::new().node_range(0..=1);
    assert_eq!(refusal(store.alter("p", &wider)), ErrorKind::Conflict);
    assert!(store.alter("p", &wider.independent(true)).unwrap());
}

#[test]
fn the_holder_of_a_pools_only_slot_takes_up_a_new_window() {
    let fixture = lively(1);
    let generator = fixture.open();
    let before = take(&generator, 10);
    fixture.store.alter("p", &AlterOptions::new().window(HOUR)).unwrap();
    eventually(|| fixture.store.pool("p").unwrap().slots.iter().any(|slot| slot.time_left > HOUR / 2));
    assert!(rises(&[before, take(&generator, 10)].concat()));
}

#[test]
fn a_node_that_is_still_reserved_is_not_gained_at_the_cost_of_a_pause() {
    let fixture = Fixture::flakes(2);
    let _holder = fixture.open_with(patient().field("worker", 1));
    let alter = |last| fixture.store.alter("p", &AlterOptions::new().node_range(0..=last));
    alter(0).unwrap();
    let error = alter(1).unwrap_err();
    assert!(error.kind() == ErrorKind::Clock && error.retry_after() > Some(HOUR / 2), "{error}");
    assert_eq!(node(next(&fixture.open())), 0);
}

#[test]
fn an_alteration_must_name_a_setting_that_suits_the_pool() {
    let (flakes, tickets, none) = (Fixture::flakes(2), Fixture::tickets(), AlterOptions::new);
    for (fixture, options) in [
        (&flakes, none()),
        (&flakes, none().strict(true)),
        (&flakes, none().node_range(0..=4)),
        (&flakes, none().window(Duration::ZERO)),
        (&tickets, none().window(HOUR)),
    ] {
        assert_eq!(refusal(fixture.store.alter("p", &options)), ErrorKind::InvalidArgument, "{options:?}");
    }
}

#[test]
fn tickets_go_on_without_a_gap_as_their_pool_becomes_strict_and_back() {
    let fixture = Fixture::tickets();
    let generator = fixture.open_with(patient().block(1));
    for (ticket, is_strict) in [(1, true), (2, false), (3, true)] {
        assert!(fixture.store.alter("p", &AlterOptions::new().strict(is_strict)).unwrap());
        assert_eq!((next(&generator), fixture.store.pool("p").unwrap().is_strict), (ticket, is_strict));
    }
}

#[test]
fn a_retired_pool_stops_its_generators_and_a_twin_starts_above_them() {
    let fixture = lively(1);
    let (store, generator) = (&fixture.store, fixture.open());
    let before = take(&generator, 10);
    assert_eq!([(); 2].map(|()| store.retire("p").unwrap()), [true, false]);
    assert_eq!((refusal(store.open("p")), store.pools().unwrap().len()), (ErrorKind::NotFound, 0));

    store.create("twin", &kind(FOUR_NODES), &PoolOptions::new().node_range(0..=0)).unwrap();
    let twins = take(&store.open("twin").unwrap(), 10);
    assert!(rises(&[before, drain(&generator), twins].concat()));
}

#[test]
fn a_name_that_is_created_again_starts_above_the_tickets_in_hand() {
    let fixture = Fixture::tickets();
    let old = fixture.open_with(patient().block(100));
    assert_eq!(next(&old), 1);
    fixture.store.retire("p").unwrap();
    // A life of another kind comes between.
    fixture.store.create("p", &kind(FOUR_NODES), &PoolOptions::new().independent(true)).unwrap();
    fixture.store.retire("p").unwrap();
    assert!(fixture.store.create("p", &Kind::Ticket, &PoolOptions::new()).unwrap());

    let ids = take(&fixture.open(), 10);
    assert_eq!(ids[0], 101);
    assert!(are_distinct([ids, take(&old, 200)].concat()));
}

#[test]
fn generators_that_race_with_retirements_repeat_nothing() {
    let flakes = PoolOptions::new().window(Duration::from_millis(300)).node_range(0..=1);
    for (kind, options) in [(Kind::Ticket, PoolOptions::new()), (kind(FOUR_NODES), flakes)] {
        let fixture = Fixture::new(kind.clone(), options.clone());
        let generators = [1, 5].map(|block| fixture.open_with(patient().block(block)));
        assert!(are_distinct(issued_during(&generators, |each_issues| {
            for _ in 0..5 {
                fixture.store.retire("p").unwrap();
                fixture.store.create("p", &kind, &options).unwrap();
                each_issues();
            }
        })));
    }
}

#[test]
fn a_label_keeps_its_node_and_no_generator_leases_it() {
    let fixture = Fixture::flakes(2);
    let (store, any) = (&fixture.store, AssignOptions::new());
    let generator = fixture.open();
    let assigned = store.assign("p", "database", &any).unwrap();
    let pool = store.pool("p").unwrap();
    assert_eq!((assigned.node, Some(assigned.start)), (1 - node(next(&generator)), pool.first_floor));
    assert_eq!(pool.assignments, [store.assign("p", "database", &any).unwrap()]);
    assert_eq!(pool.assignments[0], assigned);
    assert_eq!(refusal(store.check("p").unwrap().ready), ErrorKind::Busy);

    let other = 1 - assigned.node;
    for conflict in [
        refusal(store.assign("p", "another", &AssignOptions::new().node(assigned.node))),
        refusal(store.assign("p", "database", &AssignOptions::new().field("worker", other))),
        refusal(store.alter("p", &AlterOptions::new().node_range(other..=other))),
        refusal(store.retire("p")),
    ] {
        assert_eq!(conflict, ErrorKind::Conflict);
    }
}

#[test]
fn a_held_node_is_assigned_from_its_spans_end_and_its_holder_moves() {
    let fixture = lively(2);
    let generator = fixture.open();
    let mut last = next(&generator);
    let assigned = fixture.store.assign("p", "database", &AssignOptions::new().node(node(last))).unwrap();
    let layout = kind(FOUR_NODES).integer_layout().unwrap();
    eventually(|| {
        assert!(layout.decode(last).unwrap().time().unwrap() < assigned.start);
        last = next(&generator);
        node(last) != assigned.node
    });
}

#[test]
fn a_node_that_is_given_back_is_leased_only_after_a_window_and_a_drift() {
    let second = Duration::from_secs(1);
    let options = PoolOptions::new().window(second / 2).max_drift(second / 2).node_range(0..=0);
    let fixture = Fixture::new(kind(FOUR_NODES), options);
    let store = &fixture.store;
    assert_eq!(refusal(store.unassign("p", "database")), ErrorKind::NotFound);
    store.assign("p", "database", &AssignOptions::new()).unwrap();

    let free = idwell_pool::Timestamp::now().plus(second);
    assert_eq!([(); 2].map(|()| store.unassign("p", "database").unwrap()), [true, false]);
    let layout = kind(FOUR_NODES).integer_layout().unwrap();
    assert!(layout.decode(next(&fixture.open())).unwrap().time().unwrap() >= free);
}
