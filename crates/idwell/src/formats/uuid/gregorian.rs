//! UUID v1 and v6: 100 ns ticks since 1582, a clock sequence and a node.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{fields, stamp};
use crate::base::time::duration::MAX_DRIFT;
use crate::base::time::scale::Scale;
use crate::sys::clock;
use crate::sys::entropy;
use crate::sys::fork::ForkLocal;
use crate::{Error, Result, Timestamp, Uuid};

pub(crate) const NODE: u64 = (1 << 48) - 1;
/// Marks a node as no network card's address.
pub(crate) const MULTICAST: u64 = 1 << 40;

const LAST_TICK: u64 = (1 << 60) - 1;
const MAX_LEAD: u64 = MAX_DRIFT.as_nanos() as u64 / 100;
/// Readings of the clock that together take longer than a tick.
const PATIENCE: u32 = 8;

/// A stretch in which ticks only rise, under one clock sequence.
struct Era {
    /// The clock sequence above the random node.
    tail: u64,
    last_tick: AtomicU64,
}

static ERA: ForkLocal<Era> = ForkLocal::new();

/// A v1 UUID with this process's random node. Prefer [`v7`](super::v7()): v1 does not sort by time.
///
/// A clock before 1582 or after 5236 gives the nearest time that fits. A [`Maker`](crate::Maker) refuses instead.
pub fn v1() -> Uuid {
    let (tick, tail) = next(None);
    pack_v1(tick, tail)
}

/// A v6 UUID with this process's random node. A process's v6 UUIDs strictly increase.
///
/// A clock before 1582 or after 5236 gives the nearest time that fits. A [`Maker`](crate::Maker) refuses instead.
pub fn v6() -> Uuid {
    let (tick, tail) = next(None);
    pack_v6(tick, tail)
}

/// A v1 UUID for `time`, with a random node and clock sequence of its own.
///
/// # Errors
/// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a time before 1582-10-15 or after 5236-03-31.
pub fn v1_at(time: Timestamp) -> Result<Uuid> {
    Ok(pack_v1(fields::V1.tick_at(time)?, random_tail()))
}

/// A v6 UUID for `time`, with a random node and clock sequence of its own.
///
/// # Errors
/// As [`v1_at`].
pub fn v6_at(time: Timestamp) -> Result<Uuid> {
    Ok(pack_v6(fields::V6.tick_at(time)?, random_tail()))
}

/// The v6 UUID with the same time, clock sequence and node. [`v6_to_v1`] undoes it.
///
/// # Errors
/// [`InvalidId`](crate::ErrorKind::InvalidId) if `id` is not a v1.
pub fn v1_to_v6(id: Uuid) -> Result<Uuid> {
    unpack(id, 1).map(|(tick, tail)| pack_v6(tick, tail))
}

/// The v1 UUID with the same time, clock sequence and node.
///
/// # Errors
/// [`InvalidId`](crate::ErrorKind::InvalidId) if `id` is not a v6.
pub fn v6_to_v1(id: Uuid) -> Result<Uuid> {
    unpack(id, 6).map(|(tick, tail)| pack_v1(tick, tail))
}

fn unpack(id: Uuid, version: u8) -> Result<(u64, u64)> {
    let field_map = fields::of(id);
    match field_map.get(id.as_u128().into(), "time") {
        Some(tick) if fields::version(id) == Some(version) => Ok((tick as u64, id.as_u128() as u64)),
        _ => Err(Error::id(format!("{id} is a {}, not a uuid{version}", field_map.name))),
    }
}

#[inline]
pub(crate) fn pack_v1(tick: u64, tail: u64) -> Uuid {
    let head = tick << 32 | (tick >> 32 & 0xffff) << 16 | tick >> 48;
    stamp(Uuid::from_u64_pair(head, tail).into_bytes(), 1)
}

#[inline]
pub(crate) fn pack_v6(tick: u64, tail: u64) -> Uuid {
    stamp(Uuid::from_u64_pair(tick >> 12 << 16 | tick & 0xfff, tail).into_bytes(), 6)
}

pub(crate) fn random_tail() -> u64 {
    entropy::random_u64() | MULTICAST
}

/// This process's random node.
pub(crate) fn process_node() -> u64 {
    ERA.get_or_init(first_era).tail & NODE
}

/// A tick and a tail that this process has not used together, with `node` in place of the random one.
pub(crate) fn next(node: Option<u64>) -> (u64, u64) {
    let (tick, tail) = next_in(&ERA, || Scale::GREGORIAN.tick_of(clock::now()));
    (tick, node.map_or(tail, |node| tail & !NODE | node))
}

fn first_era() -> Era {
    Era { tail: random_tail(), last_tick: AtomicU64::new(0) }
}

fn next_in(eras: &ForkLocal<Era>, mut clock: impl FnMut() -> i64) -> (u64, u64) {
    let (mut era, mut readings) = (eras.get_or_init(first_era), 0);
    loop {
        // The clock is read second: a thread that was paused must not take its old reading for a step.
        let last = era.last_tick.load(Relaxed);
        let now = clock().clamp(0, (LAST_TICK - MAX_LEAD) as i64) as u64;
        if last >= now + MAX_LEAD {
            // These ticks may have been used, so they get the next clock sequence, as the RFC asks.
            let tail = era.tail.wrapping_add(NODE + 1);
            era = eras.replace(Some(era), || Era { tail, last_tick: AtomicU64::new(0) });
            continue;
        }
        // Lingering for a tick keeps a fast caller from running ahead of a clock that does move.
        readings += 1;
        if now <= last && readings < PATIENCE {
            continue;
        }
        let tick = now.max(last + 1);
        if era.last_tick.compare_exchange(last, tick, Relaxed, Relaxed).is_ok() {
            return (tick, era.tail);
        }
        readings = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: u64 = 0x1EC_9414_C232_AB00;

    fn run(script: &[u64]) -> Vec<(u64, u64)> {
        let eras = ForkLocal::new();
        script.iter().map(|&tick| next_in(&eras, || tick as i64)).collect()
    }

    #[test]
    fn the_rfcs_vectors_are_packed() {
        let tail = 0x33C8_9F6B_DECE_D846;
        assert_eq!(pack_v1(NOW, tail).to_string(), "c232ab00-9414-11ec-b3c8-9f6bdeced846");
        assert_eq!(pack_v6(NOW, tail).to_string(), "1ec9414c-232a-6b00-b3c8-9f6bdeced846");
    }

    #[test]
    fn a_frozen_clock_or_a_small_step_back_counts_on() {
        let made = run(&[NOW, NOW, NOW - 5 * 10_000_000, NOW + 100]);
        assert_eq!(made, [NOW, NOW + 1, NOW + 2, NOW + 100].map(|tick| (tick, made[0].1)));
    }

    #[test]
    fn after_a_wild_reading_the_same_tick_gets_another_clock_sequence() {
        let made = run(&[NOW, NOW + 1000 * MAX_LEAD, NOW]);
        assert_eq!(made[2], (NOW, made[0].1.wrapping_add(1 << 48)));
    }

    #[test]
    fn no_tick_is_more_than_the_drift_ahead() {
        let behind = NOW - MAX_LEAD + 2;
        let ticks: Vec<_> = run(&[NOW, behind, behind, behind]).iter().map(|made| made.0).collect();
        assert_eq!(ticks, [NOW, NOW + 1, NOW + 2, behind]);
    }
}
