//! UUID v7: 48 bits of Unix milliseconds, a 24-bit counter and 50 random bits.

use super::{fields, stamp};
use crate::formats::common::fields::FieldMap;
use crate::formats::common::ordered::{self, MAX_RUN};
use crate::formats::common::present;
use crate::sys::entropy;
use crate::{Result, Timestamp, Uuid};

/// A v7 UUID. A process's v7 UUIDs strictly increase, across threads too.
///
/// A clock that steps back by up to 10 s keeps the order. Past that, the IDs follow the clock.
///
/// A clock before 1970 or after 10889 gives the nearest time that fits. A [`Maker`](crate::Maker) refuses instead.
#[inline]
pub fn v7() -> Uuid {
    let random = entropy::random_u64();
    pack(ordered::reserve(1), random)
}

/// Fills `batch` with increasing v7 UUIDs, in the same order as [`v7()`]'s and with the same times.
pub fn fill_v7(batch: &mut [Uuid]) {
    for run in batch.chunks_mut(MAX_RUN) {
        fill_from(ordered::reserve(run.len() as u64), run);
    }
}

/// Gives `run` the stamps from `stamp` on, in stretches over which the first half of the ID stays the same.
fn fill_from(mut stamp: u128, mut run: &mut [Uuid]) {
    while !run.is_empty() {
        let (stretch, rest) = run.split_at_mut(run.len().min(0x1000 - (stamp as usize & 0xfff)));
        let (high, mut low) = pack(stamp, 0).as_u64_pair();
        entropy::for_each(stretch, |id, random| {
            *id = Uuid::from_u64_pair(high, low | u64::from_ne_bytes(random) >> 14);
            low += 1 << 50;
        });
        (stamp, run) = (stamp + stretch.len() as u128, rest);
    }
}

/// A v7 UUID for `time`, random below the millisecond. It leaves the order of [`v7()`]'s IDs alone.
///
/// # Errors
/// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a time before 1970 or after 10889.
pub fn v7_at(time: Timestamp) -> Result<Uuid> {
    let ms = fields::V7.tick_at(time)?;
    Ok(stamp((u128::from(ms) << 80 | entropy::random_u128() >> 48).to_be_bytes(), 7))
}

/// As [`v7()`].
///
/// # Errors
/// [`Clock`](crate::ErrorKind::Clock) if the clock reads a time that a v7 cannot hold.
#[inline]
pub fn checked_v7() -> Result<Uuid> {
    checked(&fields::V7)
}

/// As [`checked_v7`], with an error that names `field_map`.
#[inline]
pub(crate) fn checked(field_map: &FieldMap) -> Result<Uuid> {
    let id = v7();
    check_time(field_map, id).map(|()| id)
}

/// Checks the clock if the time of `id`, which was just made, may not be the clock's own.
#[inline(always)]
pub(super) fn check_time(field_map: &FieldMap, id: Uuid) -> Result<()> {
    present::check(field_map, (id.as_u128() >> 80) as u64, 48)
}

/// ID number `count` of a run for the millisecond `tick`.
pub(crate) fn counted(tick: u64, count: u64) -> Uuid {
    let (stamp, random) = ordered::at_tick(tick, count);
    pack(stamp, random)
}

/// `stamp` is a millisecond above a counter, which the variant splits in halves.
#[inline(always)]
pub(crate) fn pack(stamp: u128, random: u64) -> Uuid {
    let (ms, counter) = ((stamp >> ordered::COUNTER_BITS) as u64, stamp as u64);
    Uuid::from_u64_pair(
        ms << 16 | 0x7000 | counter >> 12 & 0xfff,
        1 << 63 | (counter & 0xfff) << 50 | random >> 14,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_has_successive_stamps_across_each_carry() {
        for (counter, length) in [(0, 4096), (1, 4096), (0xfff, 2), (0xe00, 1000), (0xff_ff00, 600)] {
            let (first, mut batch) = (0x017F_22E2_79B0 << 24 | counter, vec![Uuid::nil(); length]);
            fill_from(first, &mut batch);
            for (id, stamp) in batch.iter().zip(first..) {
                assert_eq!(*id, pack(stamp, id.as_u64_pair().1 << 14));
            }
        }
    }

    #[test]
    fn the_rfcs_vector_is_packed() {
        let rand_b = 0x18C4_DC0C_0C07_398F_u64;
        let stamp = 0x017F_22E2_79B0 << 24 | 0xCC3 << 12 | u128::from(rand_b >> 50);
        assert_eq!(pack(stamp, rand_b << 14).to_string(), "017f22e2-79b0-7cc3-98c4-dc0c0c07398f");
    }
}
