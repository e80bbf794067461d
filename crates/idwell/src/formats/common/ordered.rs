//! The millisecond and counter that keep a process's v7 UUIDs and ULIDs in order, in one atomic word.
//!
//! The word holds the low 40 bits of the millisecond above a 24-bit counter; the clock supplies the rest. A full
//! counter carries into the millisecond, so it never wraps. Uniqueness does not rest on this word: every ID also
//! has fresh random bits.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::time::duration::MAX_DRIFT;
use crate::sys::{self, entropy};

pub(crate) const COUNTER_BITS: u32 = 24;
/// The most that one call may take, so that a batch reads the clock again well within a tick.
pub(crate) const MAX_RUN: usize = 4096;

/// How far the counter of a run for a stated time reaches past the live one, into the top of the random bits.
const SPILL: u32 = 2;
pub(crate) const FIXED_TIME_BITS: u32 = COUNTER_BITS + SPILL;

/// What the counter gives away.
pub(crate) const REVEALS: &str = "how many IDs its process made within one millisecond";

const LAST_MS: i64 = (1 << 48) - 1;
const MAX_LEAD: u64 = (MAX_DRIFT.as_millis() as u64) << COUNTER_BITS;

/// Aligned so that no neighbour shares the cache line that every thread writes.
#[repr(align(128))]
struct Counter(AtomicU64);

static COUNTER: Counter = Counter(AtomicU64::new(0));

/// The stamp and the random bits of ID number `count` for the stated millisecond `tick`.
pub(crate) fn at_tick(tick: u64, count: u64) -> (u128, u64) {
    let stamp = u128::from(tick) << COUNTER_BITS | u128::from(count >> SPILL);
    (stamp, count << (64 - SPILL) | entropy::random_u64() >> SPILL)
}

/// The first of `count` successive stamps: a Unix millisecond above a counter.
#[inline(always)]
pub(crate) fn reserve(count: u64) -> u128 {
    COUNTER.reserve(count, sys::clock::unix_ms(), || sys::clock::now().split_ms().0)
}

/// Where a new millisecond's counter starts: at random in the lower half, which leaves room for 2^23 IDs.
pub(crate) fn first_count() -> u64 {
    entropy::random_u64() >> (65 - COUNTER_BITS)
}

impl Counter {
    // One location has one order of writes, and nothing else is published with it, so `Relaxed` is enough.
    #[inline(always)]
    fn reserve(&self, count: u64, now_ms: i64, clock: impl Fn() -> i64) -> u128 {
        let lead = self.0.fetch_add(count, Relaxed).wrapping_sub((now_ms as u64) << COUNTER_BITS);
        if lead <= MAX_LEAD && (0..LAST_MS - 20_000).contains(&now_ms) {
            ((now_ms as u128) << COUNTER_BITS) + u128::from(lead)
        } else {
            self.follow(count, clock)
        }
    }

    /// Moves to the clock's millisecond, unless the word turns out to be within reach of it.
    #[cold]
    fn follow(&self, count: u64, clock: impl Fn() -> i64) -> u128 {
        loop {
            let word = self.0.load(Relaxed);
            // The clock is read after the word: a thread that was paused must not take its old reading for a step.
            let base = (clock().clamp(0, LAST_MS - 20_000) as u128) << COUNTER_BITS;
            let lead = Some(word.wrapping_sub(base as u64)).filter(|&lead| lead <= MAX_LEAD);
            let first = base + u128::from(lead.unwrap_or_else(first_count));
            if self.0.compare_exchange(word, (first as u64).wrapping_add(count), Relaxed, Relaxed).is_ok() {
                return first;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: i64 = 1_750_000_000_000;

    /// The stamps that a clock gives which reads each of `script` in turn.
    fn stamps(script: &[i64]) -> Vec<u128> {
        let counter = Counter(AtomicU64::new(0));
        script.iter().map(|&ms| counter.reserve(1, ms, || ms)).collect()
    }

    fn times(stamps: &[u128]) -> Vec<i64> {
        stamps.iter().map(|stamp| (stamp >> COUNTER_BITS) as i64).collect()
    }

    #[test]
    fn a_frozen_clock_or_a_small_step_back_keeps_the_order() {
        let stamps = stamps(&[NOW, NOW, NOW - 1, NOW - 9_999, NOW, NOW + 1]);
        assert!(stamps.is_sorted_by(|a, b| a < b));
        assert_eq!(times(&stamps), [NOW, NOW, NOW, NOW, NOW, NOW + 1]);
    }

    #[test]
    fn one_wild_reading_does_not_spoil_the_process() {
        let script = [NOW, NOW + (1 << 42) + 60_000, NOW + 1, NOW - 11_000];
        assert_eq!(times(&stamps(&script)), script);
    }

    #[test]
    fn a_clock_outside_the_format_is_clamped_to_it() {
        assert_eq!(times(&stamps(&[-5, i64::MAX, NOW])), [0, LAST_MS - 20_000, NOW]);
    }

    #[test]
    fn order_holds_where_the_words_forty_bits_wrap() {
        let stamps = stamps(&[(2 << 40) - 1, 2 << 40, (2 << 40) - 1, (2 << 40) + 1]);
        assert!(stamps.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn a_full_counter_carries_into_the_time() {
        let counter = Counter(AtomicU64::new(0));
        let stamps: Vec<_> = (0..5000).map(|_| counter.reserve(4096, NOW, || NOW)).collect();
        assert!(stamps.windows(2).all(|pair| pair[1] == pair[0] + 4096));
        assert_eq!(times(&stamps).last(), Some(&(NOW + 1)));
    }

    #[test]
    fn a_paused_thread_does_not_drag_the_time_back() {
        let counter = Counter(AtomicU64::new(0));
        let first = counter.reserve(1, NOW, || NOW);
        assert!(counter.reserve(1, NOW - 60_000, || NOW) > first);
    }
}
