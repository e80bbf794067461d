//! The wall clock, at three resolutions and three prices.

use std::cell::Cell;
use std::time::{Duration, Instant, SystemTime};

use super::cycles;
use super::stopwatch::{Rate, Sample};
use crate::Timestamp;
use crate::base::time::NS_PER_MS;
use crate::base::time::scale::Scale;

/// The wall clock, to the nanosecond.
#[inline]
pub(crate) fn now() -> Timestamp {
    SystemTime::now().into()
}

/// Unix seconds. The kernel's coarse clock lags by a few milliseconds at most, and costs a tenth as much.
#[inline]
pub(crate) fn unix_seconds() -> i64 {
    #[cfg(all(target_os = "linux", target_pointer_width = "64", not(miri)))]
    // SAFETY: `time` accepts a null pointer, and then writes nothing.
    return unsafe { libc::time(std::ptr::null_mut()) };

    #[allow(unreachable_code)]
    unix_ms().div_euclid(1000)
}

impl Timestamp {
    /// The wall clock's time.
    #[inline]
    pub fn now() -> Self {
        now()
    }
}

impl Scale {
    /// The wall clock's tick, by the cheapest way that is exact.
    #[inline(always)]
    pub fn now(self) -> i64 {
        if self.tick_ns == NS_PER_MS as u64 {
            unix_ms().wrapping_sub(self.epoch_ms)
        } else {
            self.now_divided()
        }
    }

    fn now_divided(self) -> i64 {
        match self.tick_ns % NS_PER_MS as u64 {
            0 => unix_ms().wrapping_sub(self.epoch_ms).div_euclid((self.tick_ns / NS_PER_MS as u64) as i64),
            _ => self.tick_of(now()),
        }
    }
}

/// A reading of both clocks.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// Monotonic time since some fixed start.
    pub steady: Duration,
    /// The wall clock.
    pub wall: Timestamp,
}

impl Moment {
    /// The wall clock is read second, so a tick that has passed on the first has passed on it too.
    pub fn since(start: Instant) -> Self {
        Self { steady: start.elapsed(), wall: now() }
    }
}

/// One call's wait, on the monotonic clock.
pub(crate) struct Waiting(Instant);

impl Waiting {
    pub fn begin() -> Self {
        Self(Instant::now())
    }

    pub fn moment(&self) -> Moment {
        Moment::since(self.0)
    }

    /// Sleeps for `pause`, unless the whole wait would then pass `limit`. Returns whether it slept.
    pub fn sleep_within(&self, pause: Duration, limit: Duration) -> bool {
        let has_time = self.0.elapsed() + pause <= limit;
        if has_time {
            std::thread::sleep(pause);
        }
        has_time
    }
}

/// The millisecond that this thread last read, and the cycles during which it cannot have ended.
struct Cached {
    unix_ms: Cell<i64>,
    read_at: Cell<u64>,
    good_for: Cell<u64>,
    rate: Cell<Rate>,
    origin: Cell<Option<Instant>>,
}

thread_local! {
    static CACHED: Cached = const {
        Cached {
            unix_ms: Cell::new(0),
            read_at: Cell::new(0),
            good_for: Cell::new(0),
            rate: Cell::new(Rate::UNKNOWN),
            origin: Cell::new(None),
        }
    };
}

/// Unix milliseconds.
///
/// The cycle counter never gives the time: it only tells that the millisecond last read has not ended. A counter
/// that was reset or has jumped falls outside the window either way, and the real clock is read.
#[inline(always)]
pub(crate) fn unix_ms() -> i64 {
    CACHED.with(|cached| {
        let cycle = cycles::read();
        if cycle.wrapping_sub(cached.read_at.get()) < cached.good_for.get() {
            cached.unix_ms.get()
        } else {
            read_and_cache(cached, cycle)
        }
    })
}

/// `cycle` was read before the clock, so the window errs on the short side however long this thread is paused.
#[cold]
fn read_and_cache(cached: &Cached, cycle: u64) -> i64 {
    let time = now();
    let (unix_ms, past_ns) = time.split_ms();
    let mut rate = cached.rate.get();
    if unix_ms != cached.unix_ms.replace(unix_ms) && cycle != 0 {
        let instant = Instant::now();
        let origin = cached.origin.get().unwrap_or(instant);
        cached.origin.set(Some(origin));
        let steady_ns = instant.duration_since(origin).as_nanos() as u64;
        rate.observe(Sample {
            before: cycle,
            after: cycles::read(),
            steady_ns,
            wall_ns: time.unix_ns() as u64,
        });
        cached.rate.set(rate);
    }
    let good_for = rate.cycles_within(1_000_000 - past_ns);
    cached.read_at.set(cycle);
    cached.good_for.set(if good_for > 0 && cycles::is_steady() { good_for } else { 0 });
    unix_ms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cached_millisecond_is_the_real_one_when_busy_and_after_idling() {
        for round in 0..12 {
            for _ in 0..30_000 {
                let (before, cached, after) = (now().split_ms().0, unix_ms(), now().split_ms().0);
                assert!((before..=after).contains(&cached), "{before} {cached} {after}");
            }
            std::thread::sleep(Duration::from_micros(round * 700));
        }
    }
}
