//! Making IDs.

use std::hint::black_box;
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use ferroid::generator::{AtomicSnowflakeGenerator, BasicSnowflakeGenerator, LockSnowflakeGenerator};
use ferroid::id::SnowflakeTwitterId;
use ferroid::time::{MonotonicClock, TWITTER_EPOCH};
use idwell::{ObjectId, Uuid};
use idwell_bench::{Round, calls, ns_each, race};
use idwell_pool::PoolOptions;
use sha1::Digest;

use crate::{ROUNDS, compare, comparison, pool};

const CALLS: usize = 400_000;
const BATCH: usize = 4096;

/// The wall time for each ID, with two threads making them.
pub fn on_two_threads<'a, T>(work: impl Fn() -> T + Sync + 'a) -> Round<'a> {
    Box::new(move || {
        let ready = Barrier::new(2);
        let half = || {
            // A new thread reads the real clock for each ID until it has learnt the cycle counter's rate.
            let start = Instant::now();
            while start.elapsed() < Duration::from_millis(4) {
                black_box(work());
            }
            ready.wait();
            ns_each(CALLS, &work)
        };
        std::thread::scope(|scope| {
            let other = scope.spawn(half);
            half().max(other.join().unwrap()) / 2.0
        })
    })
}

/// Bursts of half a tick's IDs, a tick apart, so that nobody waits for the clock.
fn below_the_cap<'a, T>(mut work: impl FnMut() -> T + 'a) -> Round<'a> {
    let mut burst = move || {
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(1100) {}
        ns_each(2000, &mut work)
    };
    Box::new(move || (0..20).map(|_| burst()).sum::<f64>() / 20.0)
}

pub fn per_item<'a>(items: usize, mut round: Round<'a>) -> Round<'a> {
    Box::new(move || round() / items as f64)
}

#[allow(unsafe_code)]
pub fn cheapest_clock() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has `rdtsc`, and it touches no memory.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    return SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
}

pub fn run() {
    let (counter, cipher, mut blocks) =
        (AtomicU64::new(0), aes::Aes128Enc::new(&[1; 16].into()), [aes::Block::default(); 512]);
    let [cycles, wall, add, contended, aes] = race(
        ROUNDS,
        [
            calls(CALLS, cheapest_clock),
            calls(CALLS, SystemTime::now),
            calls(CALLS, || counter.fetch_add(1, Relaxed)),
            on_two_threads(|| (cheapest_clock(), counter.fetch_add(1, Relaxed))),
            per_item(512, calls(1000, || cipher.encrypt_blocks(black_box(&mut blocks)))),
        ],
    );
    println!("\nReading the wall clock takes {wall:.1} ns here.");
    let cycles = Some((cycles, "the cycle counter"));
    comparison("Making IDs");

    let mut weak = fastrand::Rng::new();
    let weak_v4 = move || uuid::Builder::from_random_bytes(weak.u128(..).to_ne_bytes()).into_uuid();
    let [v4, peer, weak_v4] =
        race(ROUNDS, [calls(CALLS, idwell::uuid::v4), calls(CALLS, Uuid::new_v4), calls(CALLS, weak_v4)]);
    compare("v4", v4, "`uuid` with `fast-rng`", peer, Some((aes, "an AES block")));

    let [v7, peer] = race(ROUNDS, [calls(CALLS, idwell::uuid::v7), calls(CALLS, uuid7::uuid7)]);
    compare("v7", v7, "`uuid7` with `atfork`", peer, cycles);
    let [ours, peer] = race(ROUNDS, [on_two_threads(idwell::uuid::v7), on_two_threads(uuid7::uuid7)]);
    compare(
        "v7, two threads",
        ours,
        "`uuid7` with `atfork`",
        peer,
        Some((contended, "the counter and a shared add")),
    );
    let mut batch = vec![Uuid::nil(); BATCH];
    let [ours, peer] = race(
        ROUNDS,
        [
            per_item(BATCH, calls(200, || idwell::uuid::fill_v7(black_box(&mut batch)))),
            calls(CALLS, uuid7::uuid7),
        ],
    );
    compare("v7 by `fill_v7`", ours, "`uuid7` with `atfork`", peer, Some((aes / 2.0, "half an AES block")));

    let [ours, peer] =
        race(ROUNDS, [calls(CALLS, ObjectId::generate), calls(CALLS, bson::oid::ObjectId::new)]);
    compare("ObjectId", ours, "`bson`", peer, Some((add, "an atomic add")));

    let [ours, peer] =
        race(ROUNDS, [calls(CALLS, idwell::Ulid::generate), calls(CALLS, ulid::Ulid::generate)]);
    compare("ULID", ours, "`ulid`", peer, cycles);

    let name = || black_box(&b"www.example.com"[..]);
    let [ours, peer, hash] = race(
        ROUNDS,
        [
            calls(CALLS / 4, || idwell::uuid::v5(Uuid::NAMESPACE_DNS, name())),
            calls(CALLS / 4, || Uuid::new_v5(&Uuid::NAMESPACE_DNS, name())),
            per_item(1024, calls(100, || sha1::Sha1::digest(black_box(&[0; 64 * 1024])))),
        ],
    );
    compare("v5", ours, "`uuid`", peer, Some((hash, "a SHA-1 block")));

    let (flakes, _folder) = pool("twitter", &PoolOptions::new());
    let clock = MonotonicClock::<1>::with_epoch(TWITTER_EPOCH);
    let locked = LockSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, clock.clone());
    let atomic = AtomicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, clock.clone());
    let basic = BasicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, clock);
    let snowflaked = snowflaked::sync::Generator::new(1);
    let [flake, snowflaked, locked, atomic, basic] = race(
        ROUNDS,
        [
            below_the_cap(|| flakes.generate().unwrap()),
            below_the_cap(|| snowflaked.generate::<u64>()),
            below_the_cap(|| locked.try_next_id(|_| ()).unwrap()),
            below_the_cap(|| atomic.next_id(|_| ())),
            below_the_cap(|| basic.next_id(|_| ())),
        ],
    );
    compare("Snowflake from a pool", flake, "`snowflaked`", snowflaked, cycles);
    compare("Snowflake from a pool", flake, "`ferroid`, with a lock", locked, cycles);
    compare("Snowflake from a pool", flake, "`ferroid`, atomic", atomic, cycles);

    comparison("On two threads, as wall time an ID");
    let [ours, peer] = race(ROUNDS, [on_two_threads(idwell::uuid::v4), on_two_threads(Uuid::new_v4)]);
    compare("v4", ours, "`uuid` with `fast-rng`", peer, None);
    let [ours, peer] =
        race(ROUNDS, [on_two_threads(ObjectId::generate), on_two_threads(bson::oid::ObjectId::new)]);
    compare("ObjectId", ours, "`bson`", peer, None);

    comparison("Beside peers that give up more");
    compare("v4", v4, "`fastrand`: guessable", weak_v4, None);
    compare("Snowflake from a pool", flake, "`ferroid`, basic: one thread only", basic, None);
}
