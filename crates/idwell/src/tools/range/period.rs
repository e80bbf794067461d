//! Reading a period that a person wrote.

use std::ops::Range;
use std::time::Duration;

use jiff::tz::TimeZone;

use crate::base::text::quoted;
use crate::{Error, Result, Timestamp};

pub(super) fn parse(from: &str, to: Option<&str>, zone: &TimeZone) -> Result<Range<Timestamp>> {
    let start = Timestamp::parse_in(from, zone)?;
    if let Some(to) = to {
        return Ok(start..Timestamp::parse_in(to, zone)?);
    }
    if from.trim().contains(['T', 't', ' ']) {
        return Err(Error::argument(format!("the period from {} has no end", quoted(from)))
            .with_help("add the time at which it ends, or give a date alone for that whole day"));
    }
    // Only in UTC has every day 24 hours, so the next date is found there.
    let tomorrow = from.parse::<Timestamp>()?.plus(Duration::from_secs(86_400)).to_string();
    let end = Timestamp::parse_in(tomorrow.trim_end_matches("T00:00:00Z"), zone)?;
    if end <= start {
        let zone = zone.iana_name().unwrap_or("that zone");
        return Err(Error::argument(format!("{} does not exist in {zone}, which skipped it", from.trim()))
            .with_help("use the day before or after"));
    }
    Ok(start..end)
}

pub(super) fn check(&Range { start, end }: &Range<Timestamp>) -> Result<()> {
    if end < start {
        return Err(Error::argument(format!("the period ends at {end}, before it starts at {start}"))
            .with_help("give the earlier time first"));
    }
    if end == start {
        return Err(Error::argument(format!("the period is empty: it starts and ends at {start}"))
            .with_help("the end is no part of the period; a date alone means that whole day"));
    }
    Ok(())
}
