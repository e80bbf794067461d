//! How an ID counts time: from which epoch, and in which ticks.

use std::time::Duration;

use super::{NS_PER_MS, decimals_of};
use crate::Timestamp;

/// An epoch and a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scale {
    pub(crate) epoch_ms: i64,
    pub(crate) tick_ns: u64,
}

/// Ticks further from the epoch than this are clamped to it, so that sums of a few of them cannot overflow.
pub(crate) const FAR: i64 = i64::MAX / 4;

impl Scale {
    pub(crate) const UNIX_MS: Self = Self::ms(0, 1);
    pub(crate) const UNIX_SECONDS: Self = Self::ms(0, 1000);
    pub(crate) const GREGORIAN: Self = Self { epoch_ms: -12_219_292_800_000, tick_ns: 100 };

    pub(crate) const fn ms(epoch_ms: i64, tick_ms: u64) -> Self {
        Self { epoch_ms, tick_ns: tick_ms * NS_PER_MS as u64 }
    }

    /// The start of tick zero.
    pub const fn epoch(self) -> Timestamp {
        Timestamp::from_unix_ms(self.epoch_ms)
    }

    /// The length of a tick.
    pub const fn tick(self) -> Duration {
        Duration::from_nanos(self.tick_ns)
    }

    /// The instant at which `tick` begins.
    pub fn time_of(self, tick: impl Into<i128>) -> Timestamp {
        Timestamp::from_unix_ns(self.epoch().unix_ns() + tick.into() * i128::from(self.tick_ns))
    }

    /// The tick that holds `time`, negative before the epoch.
    pub(crate) fn wide_tick_of(self, time: Timestamp) -> i128 {
        let ns = time.unix_ns().saturating_sub(self.epoch().unix_ns());
        // A division of 128 bits takes several times as long.
        u64::try_from(ns).map_or_else(|_| ns.div_euclid(self.tick_ns.into()), |ns| (ns / self.tick_ns).into())
    }

    /// The tick that holds `time`, for the generators' 64-bit arithmetic.
    pub fn tick_of(self, time: Timestamp) -> i64 {
        self.wide_tick_of(time).clamp((-FAR).into(), FAR.into()) as i64
    }

    /// The whole ticks in `duration`.
    pub fn ticks_in(self, duration: Duration) -> i64 {
        (duration.as_nanos() / u128::from(self.tick_ns)).min(FAR as u128) as i64
    }

    /// The decimals of a second that show any tick's start exactly.
    pub(crate) fn decimals(self) -> usize {
        decimals_of(self.tick_ns.into()).max(if self.epoch_ms % 1000 == 0 { 0 } else { 3 })
    }
}
