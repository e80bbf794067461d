//! The hot paths allocate nothing. Each runs long enough to refill its entropy and to cross ticks.
#![cfg(unix)]

use std::hint::black_box;

use idwell::{Id64, Layout, ObjectId, Snowflakes, Uuid, uuid};
use idwell_testkit::{CountingAllocator, allocations};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const CALLS: usize = 200_000;

#[test]
fn making_one_id_allocates_nothing() {
    for (name, make) in
        [("v1", uuid::v1 as fn() -> Uuid), ("v4", uuid::v4), ("v6", uuid::v6), ("v7", uuid::v7)]
    {
        assert_eq!(allocations(CALLS, make), 0, "{name}");
    }
    assert_eq!(allocations(CALLS, ObjectId::generate), 0);
}

#[test]
fn hashing_a_name_of_any_length_allocates_nothing() {
    for length in 0..200 {
        let name = vec![b'a'; length];
        assert_eq!(allocations(2, || uuid::v5(Uuid::NAMESPACE_DNS, black_box(&name))), 0, "{length}");
    }
}

#[test]
fn filling_a_batch_allocates_nothing() {
    let mut batch = vec![Uuid::nil(); 10_001];
    assert_eq!(allocations(50, || uuid::fill_v4(black_box(&mut batch))), 0);
    assert_eq!(allocations(50, || uuid::fill_v7(black_box(&mut batch))), 0);
}

#[test]
fn printing_and_parsing_a_uuid_allocate_nothing() {
    let id = uuid::v4();
    assert_eq!(allocations(10, || uuid::encode(black_box(id))), 0);
    for text in [id.to_string(), id.simple().to_string().to_uppercase()] {
        assert_eq!(allocations(10, || uuid::parse(black_box(&text)).unwrap()), 0, "{text}");
    }
}

#[test]
fn snowflakes_allocate_nothing_below_their_cap_or_at_it() {
    for (sequence_bits, calls) in [(20, CALLS), (1, 40)] {
        let layout = format!("time:41,worker:2,sequence:{sequence_bits},epoch=2025-01-01");
        let flakes = Snowflakes::new(&layout.parse::<Layout>().unwrap(), &[("worker", 1)]).unwrap();
        let mut batch = [Id64::default(); 10];
        assert_eq!(allocations(calls, || flakes.generate().unwrap()), 0, "{layout}");
        assert_eq!(allocations(calls / 10, || flakes.fill(&mut batch).unwrap()), 0, "{layout}");
    }
}
