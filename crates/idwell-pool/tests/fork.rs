//! Generators in really forked processes.

#![cfg(unix)]
#![allow(unsafe_code)]

mod common;

use std::io::{Read, Seek, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use common::*;
use idwell_pool::{ErrorKind, PoolOptions};

/// The standard library takes a lock as a thread starts or ends, and another test's could be forked holding it.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` in a forked child, which then exits without dropping anything else.
fn in_child(work: impl FnOnce() -> Vec<u64>) -> Vec<u64> {
    let (mut file, mut status) = (tempfile::tempfile().unwrap(), 0);
    // SAFETY: the child runs only `work`, and leaves by `_exit`; the parent waits for its own child.
    unsafe {
        let pid = libc::fork();
        if pid == 0 {
            libc::alarm(2 * PATIENCE.as_secs() as u32);
            let report =
                || file.write_all(&Vec::from_iter(work().into_iter().flat_map(u64::to_ne_bytes))).unwrap();
            libc::_exit(catch_unwind(AssertUnwindSafe(report)).is_err().into());
        }
        assert!(pid > 0 && libc::waitpid(pid, &mut status, 0) == pid);
    }
    assert_eq!(status, 0, "the child failed");
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    bytes.as_chunks().0.iter().map(|&id| u64::from_ne_bytes(id)).collect()
}

#[test]
fn a_child_claims_its_own_slot_and_the_parent_goes_on() {
    let (_alone, fixture) = (alone(), Fixture::flakes(2));
    let generator = fixture.open();
    let (before, childs, after) = (next(&generator), in_child(|| take(&generator, 5000)), next(&generator));
    assert!(childs.len() == 5000 && childs.iter().all(|&id| node(id) != node(before)));
    assert!(after > before && node(after) == node(before));
    assert_eq!(fixture.held(), [0, 1], "a slot that nobody released stays held");
}

#[test]
fn a_childs_exit_close_or_drop_releases_nothing_of_the_parents() {
    let (_alone, fixture) = (alone(), Fixture::flakes(2));
    let mut generator = Some(fixture.open());
    let parents = node(next(generator.as_ref().unwrap()));
    in_child(Vec::new);
    in_child(|| take(&generator.take().unwrap(), 0));
    in_child(|| take(&generator.take().unwrap(), 10));
    in_child(|| generator.as_ref().unwrap().close().map(|()| Vec::new()).unwrap());
    assert_eq!(fixture.held(), [parents]);
    assert_eq!(node(next(&generator.unwrap())), parents);
}

#[test]
fn a_closed_generator_is_closed_in_the_child() {
    let (_alone, fixture) = (alone(), Fixture::flakes(2));
    let generator = fixture.open();
    generator.close().unwrap();
    assert_eq!(
        in_child(|| vec![generator.generate().is_err_and(|e| e.kind() == ErrorKind::Closed).into()]),
        [1]
    );
}

#[test]
fn a_child_takes_none_of_the_parents_tickets() {
    let (_alone, fixture) = (alone(), Fixture::tickets());
    let mut generator = Some(fixture.open_with(patient().block(100)));
    assert_eq!(next(generator.as_ref().unwrap()), 1);
    in_child(|| take(&generator.take().unwrap(), 0));
    assert_eq!(in_child(|| take(&generator.take().unwrap(), 2)), [101, 102]);
    assert_eq!(take(&generator.unwrap(), 100), Vec::from_iter((2..=100).chain([103])));
}

#[test]
fn forking_while_the_keeper_is_busy_repeats_nothing() {
    let _alone = alone();
    let renewing = Fixture::new(kind(FOUR_NODES), PoolOptions::new().window(Duration::from_millis(100)));
    for fixture in [renewing, Fixture::tickets()] {
        // With blocks of two, the parent's second call leaves its keeper fetching as the fork comes.
        let (mut generator, mut ids) = (Some(fixture.open_with(patient().block(2))), Vec::new());
        for _ in 0..15 {
            ids.extend(take(generator.as_ref().unwrap(), 2));
            ids.extend(in_child(|| take(&generator.take().unwrap(), 3)));
        }
        assert!(ids.len() == 75 && are_distinct(ids));
    }
}
