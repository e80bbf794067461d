//! Snowflakes from a pool with 20 sequence bits, where the cost of an ID sets the pace and the tick's cap does not.

use std::hint::black_box;
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ferroid::generator::{AtomicSnowflakeGenerator, BasicSnowflakeGenerator};
use ferroid::time::{MonotonicClock, TWITTER_EPOCH};
use idwell_bench::{Round, calls, heading, ns_each, percentile, race, row};
use idwell_pool::{OpenOptions, PoolOptions};

use crate::making::{cheapest_clock, on_two_threads, per_item};
use crate::{ROUNDS, compare, comparison, pool_with};

const LAYOUT: &str = "time:41,worker:2,sequence:20,epoch=2025-01-01";
ferroid::define_snowflake_id!(WideId, u64, reserved: 1, timestamp: 41, machine_id: 2, sequence: 20);

const CALLS: usize = 100_000;
const BATCH: usize = 2048;
const ATOMIC: &str = "`ferroid`, atomic";

/// Fills a batch 50 times in a fresh tick, which is a tenth of the tick's cap.
fn in_a_burst<'a, T: Clone + 'a>(blank: T, mut fill: impl FnMut(&mut [T]) + 'a) -> Round<'a> {
    let mut batch = vec![blank; BATCH];
    let burst = move || {
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(1100) {}
        ns_each(50, || fill(black_box(&mut batch)))
    };
    per_item(BATCH, Box::new(burst))
}

/// Prints the spread of single calls while two threads call without a break.
fn slowest<T>(call: &str, work: impl Fn() -> T + Sync) {
    let ready = Barrier::new(2);
    let half = || (ready.wait(), Vec::from_iter((0..10 * CALLS).map(|_| ns_each(1, &work)))).1;
    let mut costs = std::thread::scope(|scope| {
        let other = scope.spawn(half);
        [half(), other.join().unwrap()].concat()
    });
    let [median, slow, slower] = [0.5, 0.99, 0.9999].map(|share| percentile(&mut costs, share));
    row!(call, median, slow, slower);
}

pub fn run() {
    let open = |slots| pool_with(LAYOUT, &PoolOptions::new(), &OpenOptions::new().slots(slots));
    let ((one, _first), (two, _second)) = (open(1), open(2));
    let clock = MonotonicClock::<1>::with_epoch(TWITTER_EPOCH);
    let atomic = AtomicSnowflakeGenerator::<WideId, _>::new(1, clock.clone());
    let basic = BasicSnowflakeGenerator::<WideId, _>::new(1, clock);
    comparison("Snowflakes from a pool with 20 sequence bits, as wall time an ID");

    let counter = AtomicU64::new(0);
    let [ours, peer, alone] = race(
        ROUNDS,
        [
            calls(CALLS, || one.generate().unwrap()),
            calls(CALLS, || atomic.next_id(|_| ())),
            calls(CALLS, || (cheapest_clock(), counter.fetch_add(1, Relaxed))),
        ],
    );
    let alone = Some((alone, "the cycle counter and an atomic add"));
    compare("One call", ours, ATOMIC, peer, alone);

    let [shared, apart, peer, clocks] = race(
        ROUNDS,
        [
            on_two_threads(|| one.generate().unwrap()),
            on_two_threads(|| two.generate().unwrap()),
            on_two_threads(|| atomic.next_id(|_| ())),
            on_two_threads(cheapest_clock),
        ],
    );
    compare("Two threads on one slot", shared, ATOMIC, peer, alone);
    compare("Two threads with `slots(2)`", apart, ATOMIC, peer, Some((clocks, "the cycle counter on each")));

    let [ours, peer, stores] = race(
        ROUNDS,
        [
            in_a_burst(one.generate().unwrap(), |batch| one.fill(batch).unwrap()),
            in_a_burst(basic.next_id(|_| ()), |batch| batch.fill_with(|| basic.next_id(|_| ()))),
            in_a_burst(0u64, |batch| batch.fill(black_box(7))),
        ],
    );
    compare("`fill`", ours, "`ferroid`, basic: one thread only", peer, Some((stores, "storing a constant")));

    heading(
        "One call of two busy threads, timed on its own",
        &["Call", "Median, ns", "99th percentile, ns", "99.99th percentile, ns"],
    );
    slowest("one slot", || one.generate().unwrap());
    slowest("`slots(2)`", || two.generate().unwrap());
    slowest(ATOMIC, || atomic.next_id(|_| ()));
}
