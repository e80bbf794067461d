//! Reading a time that a person wrote.

use std::ops::Range;

use jiff::fmt::temporal::Pieces;
use jiff::tz::{AmbiguousOffset, TimeZone};

use super::NS_PER_SECOND;
use super::calendar::CYCLE_NS;
use crate::base::text::quoted;
use crate::{Error, Result, Timestamp};

/// The years -999999 to 999999, which print in six digits: 2500 cycles before the year 1, and 2495 after 2000.
const SIX_DIGITS: Range<i128> =
    -62_135_596_800 * NS_PER_SECOND - 2500 * CYCLE_NS..946_684_800 * NS_PER_SECOND + 2495 * CYCLE_NS;

pub(super) fn parse(text: &str, zone: &TimeZone) -> Result<Timestamp> {
    let trimmed = text.trim();
    let Some((cycles, nearer)) = far_year(trimmed) else { return near(trimmed, text, zone) };
    let ns = near(&nearer, text, zone)?.0 + cycles * CYCLE_NS;
    SIX_DIGITS.contains(&ns).then_some(Timestamp::from_unix_ns(ns)).ok_or_else(|| {
        Error::argument(format!("{} is not a time: its year in UTC has more than six digits", quoted(text)))
            .with_help("use the years -999999 to +999999")
    })
}

/// Reads a time that need only be near: a year or a month stands for its middle. The default zone is UTC.
///
/// # Errors
/// As [`Timestamp::parse_in`].
pub fn parse_rough_time(text: &str, zone: Option<TimeZone>) -> Result<Timestamp> {
    let zone = &zone.unwrap_or(TimeZone::UTC);
    let middle = match text.trim().len() {
        4 => format!("{}-07-02", text.trim()),
        7 => format!("{}-16", text.trim()),
        _ => return parse(text, zone),
    };
    parse(&middle, zone).or_else(|_| parse(text, zone))
}

/// For a signed year, or one that jiff cannot hold whole: the 400-year cycles to add, and the same text in an earlier cycle.
fn far_year(text: &str) -> Option<(i128, String)> {
    let hyphen = 1 + text.get(1..)?.find('-')?;
    let (year, rest) = (&text[..hyphen], &text[hyphen + 1..]);
    let is_expanded = year.len() == 7 && year.starts_with(['+', '-']);
    let year = year.parse::<i32>().ok().filter(|year| is_expanded || (9999..1_000_000).contains(year))?;
    let cycles = (year - 9200).div_euclid(400);
    Some((cycles.into(), format!("{}-{rest}", year - cycles * 400)))
}

fn near(text: &str, original: &str, zone: &TimeZone) -> Result<Timestamp> {
    let bad = |cause: &dyn std::fmt::Display| {
        Error::argument(format!(
            "{} is not a time: {}",
            quoted(original),
            crate::base::text::printable(&cause.to_string())
        ))
        .with_help("write it like 2025-05-26, \"2025-05-26 14:30\" or 2025-05-26T14:30:00+09:00")
    };
    // jiff also takes ISO 8601's compact 20250526, which a bare number must not be mistaken for.
    if text.len() > 100 || text.as_bytes().get(4) != Some(&b'-') {
        return Err(bad(&"it does not begin with a year and a hyphen"));
    }
    let pieces = Pieces::parse(text).map_err(|cause| bad(&cause))?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    if let Some(offset) = pieces.to_numeric_offset() {
        return offset.to_timestamp(civil).map(Into::into).map_err(|cause| bad(&cause));
    }
    if pieces.time_zone_annotation().is_some() {
        return Err(bad(&"a zone in brackets needs an offset before it"));
    }
    let local = zone.to_ambiguous_timestamp(civil);
    let (fault, before, after) = match local.offset() {
        AmbiguousOffset::Gap { before, after } if pieces.time().is_some() => {
            ("does not exist", before, after)
        }
        AmbiguousOffset::Fold { before, after } if pieces.time().is_some() => ("comes twice", before, after),
        // A date means the day's first instant, even where the clocks change at midnight.
        _ => return local.compatible().map(Into::into).map_err(|cause| bad(&cause)),
    };
    let zone = zone.iana_name().unwrap_or("that zone");
    Err(Error::argument(format!("{civil} {fault} in {zone}: the offset changes from {before} to {after}"))
        .with_help(format!("add the offset that you mean, as in {civil}{before}")))
}

/// Reads a zone's name, an offset or `local`. The names come from the features of jiff that the program turns on.
///
/// # Errors
/// For a zone that this host does not know.
pub fn parse_zone(name: &str) -> Result<TimeZone> {
    if name == "local" {
        return Ok(TimeZone::system());
    }
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        Error::argument(format!("there is no time zone {}", quoted(name)))
            .with_help("use a name like Asia/Seoul or UTC, an offset like +09:00, or local")
    })
}

#[cfg(test)]
mod tests {
    use crate::Timestamp;

    #[test]
    fn an_offset_cannot_carry_a_time_past_the_years_that_read_back() {
        for text in ["-999999-01-01T00:00:00Z", "+999999-12-31T23:59:59.999999999Z"] {
            assert_eq!(text.parse::<Timestamp>().unwrap().to_string(), text);
        }
        for text in ["-999999-01-01T00:59:59.999999999+01:00", "+999999-12-31T23:00-01:00"] {
            assert!(text.parse::<Timestamp>().unwrap_err().to_string().contains("six digits"), "{text}");
        }
    }
}
