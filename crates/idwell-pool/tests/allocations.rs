//! Issuing from a pool allocates nothing on the caller's thread, even when the call has to wait.
#![cfg(unix)]

mod common;

use common::{Fixture, HOUR, kind, patient};
use idwell_pool::{Generator, Id64, PoolOptions};
use idwell_testkit::{CountingAllocator, allocations};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[track_caller]
fn assert_allocates_nothing(generator: &Generator, count: usize) {
    let mut batch = vec![Id64::default(); count / 4];
    assert_eq!(allocations(count, || generator.generate().unwrap()), 0, "generate");
    assert_eq!(allocations(4, || generator.fill(&mut batch).unwrap()), 0, "fill");
}

fn flakes(sequence_bits: u32) -> Fixture {
    let layout = format!("time:41,worker:3,sequence:{sequence_bits},epoch=2025-01-01");
    Fixture::new(kind(&layout), PoolOptions::new().window(HOUR))
}

#[test]
fn snowflakes_below_the_cap_allocate_nothing() {
    let fixture = flakes(19);
    assert_allocates_nothing(&fixture.open(), 200_000);
}

#[test]
fn snowflakes_at_the_cap_allocate_nothing() {
    for slots in [1, 8] {
        let fixture = flakes(1);
        let generator = fixture.open_with(patient().slots(slots));
        assert_allocates_nothing(&generator, 100 * slots);
        assert!(generator.health().waits > 0);
    }
}

#[test]
fn tickets_allocate_nothing_within_a_block_or_across_blocks() {
    for (options, count) in [(patient(), 200_000), (patient().block(100), 500)] {
        let fixture = Fixture::tickets();
        assert_allocates_nothing(&fixture.open_with(options), count);
    }
}
