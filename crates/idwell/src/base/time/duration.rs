//! Durations as people write and read them.

use std::time::Duration;

use crate::base::text::{quoted, scaled};
use crate::{Error, Result};

/// How far ahead of the clock an ID's time may be, in a generator that has no pool.
pub(crate) const MAX_DRIFT: Duration = Duration::from_secs(10);

const SECOND: u128 = 1_000_000_000;
const UNITS: [(&str, u128); 7] = [
    ("d", 86_400 * SECOND),
    ("h", 3_600 * SECOND),
    ("m", 60 * SECOND),
    ("s", SECOND),
    ("ms", 1_000_000),
    ("us", 1_000),
    ("ns", 1),
];

/// Reads a number and a unit, such as `500ms`, `1.5s` or `30d`, up to 500 years.
///
/// # Errors
/// For any other text, and a fraction of a nanosecond.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let bare = text.trim().replace('µ', "u");
    let number = bare.trim_end_matches(char::is_alphabetic);
    let unit = UNITS.iter().find(|(name, _)| *name == &bare[number.len()..]);
    let ns = if bare == "0" { Some(0) } else { unit.and_then(|&(_, ns)| scaled(number, ns)) };
    ns.and_then(|ns| u64::try_from(ns).ok()).map(Duration::from_nanos).ok_or_else(|| {
        Error::argument(format!("{} is not a duration of up to 500 years", quoted(text)))
            .with_help("write a number and one of ns, us, ms, s, m, h or d, like 500ms, 30s or 30d")
    })
}

/// The text that [`parse_duration`] reads back as exactly `ns`.
pub(crate) fn exact(ns: u64) -> String {
    let (name, unit) = UNITS.into_iter().find(|(_, unit)| u128::from(ns) % unit == 0).unwrap_or(("ns", 1));
    format!("{}{name}", u128::from(ns) / unit)
}

/// A duration in its two largest units, such as `1h 5m` or `2.5s`.
pub fn rough(duration: Duration) -> String {
    const YEAR: u64 = 31_556_952;
    match duration.as_secs() {
        0 if duration.subsec_millis() > 0 => format!("{}ms", duration.subsec_millis()),
        0 if !duration.is_zero() => exact(duration.subsec_nanos().into()),
        s @ 0..60 if duration.subsec_millis() < 100 => format!("{s}s"),
        s @ 0..60 => format!("{s}.{}s", duration.subsec_millis() / 100),
        s @ 60..3_600 => format!("{}m {}s", s / 60, s % 60),
        s @ 3_600..86_400 => format!("{}h {}m", s / 3_600, s % 3_600 / 60),
        s @ 86_400..YEAR => format!("{}d {}h", s / 86_400, s % 86_400 / 3_600),
        s => format!("{}y {}d", s / YEAR, s % YEAR / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_exactly() {
        for (text, ms) in [("0", 0), ("500ms", 500), ("1.5s", 1500), ("2m", 120_000), ("30d", 2_592_000_000)]
        {
            assert_eq!(parse_duration(text).unwrap(), Duration::from_millis(ms));
        }
        for text in ["", "5", "s", "-1s", "1.5ns", "1w", "999999d", "1s1"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations_are_shown_in_two_units() {
        for (ms, text) in [(0, "0s"), (250, "250ms"), (2500, "2.5s"), (30_000, "30s"), (3_900_000, "1h 5m")] {
            assert_eq!(rough(Duration::from_millis(ms)), text);
        }
    }
}
