//! IDs for the present, or an error if the clock reads a time that the kind cannot hold.
//!
//! The generators that cannot fail put such a time at the nearest end of the field. So only an ID whose time lies
//! near an end is in doubt, and the usual one costs a comparison and no second reading of the clock.

use super::fields::FieldMap;
use crate::base::bits::ones;
use crate::{ErrorKind, Result, Timestamp};

/// The ticks at each end that are in doubt: a 2^20th of the field, which is over an hour in every kind.
const MARGIN_BITS: u32 = 20;

/// Checks the clock if `tick`, in a time field of `bits`, may not be the clock's own.
#[inline(always)]
pub(crate) fn check(field_map: &FieldMap, tick: u64, bits: u32) -> Result<()> {
    let (last, margin) = (ones(bits) as u64, 1 << (bits - MARGIN_BITS));
    if (margin..=last - margin).contains(&tick) {
        Ok(())
    } else {
        tick_of(field_map, Timestamp::now()).map(drop)
    }
}

/// The value of the time field for the clock's reading `now`.
#[cold]
pub(crate) fn tick_of(field_map: &FieldMap, now: Timestamp) -> Result<u64> {
    field_map
        .tick_at(now)
        .map_err(|error| error.with_kind(ErrorKind::Clock).with_help("correct this host's clock"))
}
