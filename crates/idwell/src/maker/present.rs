//! IDs for the present, or an error if the clock reads a time that the kind cannot hold.
//!
//! The generators that cannot fail put such a time at the nearest end of the field. So only an ID whose time lies
//! near an end is in doubt, and the usual one costs a comparison and no second reading of the clock.

use crate::format::{Format, ones};
use crate::textual::{ksuid, ulid, xid};
use crate::uuid::{formats, gregorian};
use crate::{ErrorKind, Ksuid, ObjectId, Result, Timestamp, Ulid, Uuid, Xid, objectid, uuid};

/// The ticks at each end that are in doubt: a 2^20th of the field, which is over an hour in every kind.
const MARGIN_BITS: u32 = 20;

/// Checks the clock if `tick`, in a time field of `bits`, may not be the clock's own.
#[inline(always)]
fn check(format: &Format, tick: u64, bits: u32) -> Result<()> {
    let (last, margin) = (ones(bits) as u64, 1 << (bits - MARGIN_BITS));
    if (margin..=last - margin).contains(&tick) {
        Ok(())
    } else {
        tick_of(format, Timestamp::now()).map(drop)
    }
}

/// The value of the time field for the clock's reading `now`.
#[cold]
pub(crate) fn tick_of(format: &Format, now: Timestamp) -> Result<u64> {
    format
        .tick_at(now)
        .map_err(|error| error.with_kind(ErrorKind::Clock).with_help("correct this host's clock"))
}

/// As [`gregorian::next`], for the v1 or v6 `format`.
#[inline]
pub(super) fn gregorian(format: &Format, node: Option<u64>) -> Result<(u64, u64)> {
    let (tick, tail) = gregorian::next(node);
    check(format, tick, 60).map(|()| (tick, tail))
}

/// `id` is a v7 that was just made, for a `format` that holds one.
#[inline(always)]
pub(crate) fn checked_v7(format: &Format, id: Uuid) -> Result<Uuid> {
    check(format, (id.as_u128() >> 80) as u64, 48).map(|()| id)
}

/// The present second, for an ObjectId's or xid's `format`.
#[inline(always)]
fn second(format: &Format) -> Result<u32> {
    let seconds = objectid::present_second();
    check(format, seconds.into(), 32)?;
    Ok(seconds)
}

/// `count` ObjectIds, for one reading of the clock.
pub(super) fn objectids(count: usize) -> Result<impl Iterator<Item = ObjectId>> {
    Ok(ObjectId::run(second(&objectid::FORMAT)?, count))
}

/// A v7 UUID.
///
/// # Errors
/// [`Clock`](ErrorKind::Clock) before 1970 or after 10889.
#[inline]
pub fn v7() -> Result<Uuid> {
    checked_v7(&formats::V7, uuid::v7())
}

/// An ObjectId.
///
/// # Errors
/// [`Clock`](ErrorKind::Clock) before 1970 or after 2106.
#[inline]
pub fn objectid() -> Result<ObjectId> {
    Ok(ObjectId::next_in(second(&objectid::FORMAT)?))
}

/// An xid.
///
/// # Errors
/// [`Clock`](ErrorKind::Clock) before 1970 or after 2106.
#[inline]
pub fn xid() -> Result<Xid> {
    Ok(Xid(ObjectId::next_in(second(&xid::FORMAT)?)))
}

/// A ULID.
///
/// # Errors
/// [`Clock`](ErrorKind::Clock) before 1970 or after 10889.
#[inline]
pub fn ulid() -> Result<Ulid> {
    let id = Ulid::generate();
    check(&ulid::FORMAT, (id.0 >> 80) as u64, 48).map(|()| id)
}

/// A KSUID.
///
/// # Errors
/// [`Clock`](ErrorKind::Clock) before May 2014 or after 2150.
#[inline]
pub fn ksuid() -> Result<Ksuid> {
    let id = Ksuid::generate();
    check(&ksuid::FORMAT, id.0.high.into(), 32).map(|()| id)
}
