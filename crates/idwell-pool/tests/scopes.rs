//! A series' memory does not grow with its scopes. It has a binary of its own, since it counts every thread's.
#![cfg(unix)]

mod common;

use std::ops::Range;

use common::{Fixture, patient};
use idwell_pool::{Kind, PoolOptions};
use idwell_testkit::{CountingAllocator, bytes_in_use};
use tokio::task::JoinSet;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const SCOPES: usize = 100_000;
/// They share the file's transactions.
const GENERATORS: usize = 64;

#[test]
fn a_hundred_thousand_scopes_cost_bounded_memory() {
    let fixture = Fixture::new(Kind::Ticket, PoolOptions::new().template("{n}"));
    // The first few keep numbers in hand.
    let open = |at| fixture.store.open_series("p", &patient().block(if at < 4 { 10 } else { 1 })).unwrap();
    let all = Vec::from_iter((0..GENERATORS).map(open));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let use_scopes = |scopes: Range<usize>| {
        let mut tasks = JoinSet::new();
        for (at, series) in all.iter().cycle().take(8 * GENERATORS).cloned().enumerate() {
            let own = scopes.clone().skip(at).step_by(8 * GENERATORS);
            let task = async move {
                for scope in own {
                    assert_eq!(series.generate_async(Some(&scope.to_string())).await.unwrap(), "1");
                }
            };
            tasks.spawn_on(task, runtime.handle());
        }
        runtime.block_on(tasks.join_all());
        bytes_in_use()
    };
    // By then, each that keeps numbers has met more scopes than it has room for.
    let (early, late) = (use_scopes(0..70_000), use_scopes(70_000..SCOPES));
    assert!(late < early + 100_000, "{early} bytes, then {late}");

    // A block for which there was no room went back to its counter.
    assert_eq!(all[GENERATORS - 1].generate(Some("0")).unwrap(), "2");
}
