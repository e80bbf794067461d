//! Reading an integer, which does not say what scheme it belongs to.

use std::borrow::Cow;

use crate::base::time::NS_PER_SECOND;
use crate::formats::layout::presets;
use crate::{Error, Id, Reading, Result, Timestamp};

/// Clocks disagree, so an ID this many seconds ahead is not yet "in the future".
pub(crate) const SKEW: i128 = 60;
/// A Unix time is one from 2001, when it reached ten digits, until ten years from now.
const UNIX_TIME_FROM: i128 = 1_000_000_000;
const UNIX_TIME_AHEAD: i128 = 315_569_520;

/// The seconds that a number taken for a Unix time may stand for.
#[inline]
pub(crate) fn unix_times(now_s: i128) -> std::ops::Range<i128> {
    UNIX_TIME_FROM..now_s + UNIX_TIME_AHEAD
}

/// Adds a reading for each preset under which `id` has a time that the scheme could have issued.
pub(super) fn plausible(id: u64, now: Timestamp, readings: &mut Vec<Reading>) -> Result<()> {
    let now_s = now.unix_ns() / NS_PER_SECOND;
    for (unit, per_second) in [("seconds", 1), ("milliseconds", 1_000), ("microseconds", 1_000_000)] {
        if unix_times(now_s).contains(&i128::from(id / per_second)) {
            let time = Timestamp::from_unix_ns(i128::from(id) * (NS_PER_SECOND / i128::from(per_second)));
            return Err(Error::id(format!("{id} looks like a Unix time in {unit}, {time}, not an ID"))
                .with_help("state its kind to read it as an ID all the same"));
        }
    }
    for preset in
        presets::GUESSED.iter().filter(|preset| u128::from(id) >> preset.layout.field_map.width() == 0)
    {
        let reading = Reading::new(Cow::Borrowed(&preset.layout.field_map), Id::Integer(id));
        let life = i128::from(preset.since) * NS_PER_SECOND..(now_s + SKEW) * NS_PER_SECOND;
        if reading.time().is_some_and(|time| life.contains(&time.unix_ns())) {
            readings.push(reading);
        }
    }
    if readings.is_empty() {
        return Err(Error::id(format!(
            "{id} has no plausible time in any known layout: it may be a serial number"
        ))
        .with_help("state its kind or layout to read it all the same"));
    }
    Ok(())
}
