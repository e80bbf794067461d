//! `after_restore` changes the whole process, so it has a test binary to itself.

mod common;

use common::*;

#[test]
fn a_restored_process_reserves_afresh_and_leaves_the_originals_share_alone() {
    let (slots, blocks) = (Fixture::flakes(2), Fixture::tickets());
    let (flakes, tickets) = (slots.open(), blocks.open_with(patient().block(100)));
    let original = node(next(&flakes));
    assert_eq!(next(&tickets), 1);

    idwell::after_restore();
    assert_ne!(node(next(&flakes)), original);
    assert_eq!(next(&tickets), 101);

    drop((flakes, tickets));
    assert_eq!(slots.held(), [original]);
    assert_eq!(blocks.store.pool("p").unwrap().next_ticket, Some(102));
}
