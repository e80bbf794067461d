//! Instants, durations and the scales on which IDs count time.

mod calendar;
pub(crate) mod duration;
pub(crate) mod parse;
pub(crate) mod scale;

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::{Error, Result};

pub(crate) const NS_PER_MS: i128 = 1_000_000;
pub(crate) const NS_PER_SECOND: i128 = 1_000_000_000;

/// An instant, in nanoseconds from 1970, wide enough for every ID: UUIDs reach from 1582 to 10889.
///
/// It prints and parses as RFC 3339 in UTC. A year past 9999 gets a sign and six digits, as in JavaScript.
/// A precision (`{:.3}`) fixes the number of decimals.
///
/// ```
/// use idwell::Timestamp;
///
/// let time: Timestamp = "2024-01-01T09:00:00+09:00".parse()?;
/// assert_eq!(time, Timestamp::from_unix_ms(1_704_067_200_000));
/// assert_eq!(format!("{time:.3}"), "2024-01-01T00:00:00.000Z");
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i128);

impl Timestamp {
    /// The instant `ns` nanoseconds after 1970 began, or before it if negative.
    pub const fn from_unix_ns(ns: i128) -> Self {
        Self(ns)
    }

    /// The instant `ms` milliseconds after 1970 began, or before it if negative.
    pub const fn from_unix_ms(ms: i64) -> Self {
        Self(ms as i128 * NS_PER_MS)
    }

    /// Nanoseconds since 1970 began.
    pub const fn unix_ns(self) -> i128 {
        self.0
    }

    /// Reads RFC 3339, or a date or date-time without an offset, which is taken to be in `zone`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for any other text, and for a time of day that
    /// `zone` skips or repeats.
    pub fn parse_in(text: &str, zone: &jiff::tz::TimeZone) -> Result<Self> {
        parse::parse(text, zone)
    }

    /// The same instant as jiff's type, if it lies within the years -9999 to 9999.
    pub fn to_jiff(self) -> Option<jiff::Timestamp> {
        let range = jiff::Timestamp::MIN.as_nanosecond()..=jiff::Timestamp::MAX.as_nanosecond();
        range.contains(&self.0).then(|| jiff::Timestamp::from_nanosecond(self.0).ok())?
    }

    /// How long after `earlier` this is: zero if it is not, and at most `u64::MAX` seconds.
    #[doc(hidden)]
    pub fn since(self, earlier: Self) -> Duration {
        let ns = self.0.saturating_sub(earlier.0).max(0);
        Duration::new(u64::try_from(ns / NS_PER_SECOND).unwrap_or(u64::MAX), (ns % NS_PER_SECOND) as u32)
    }

    #[doc(hidden)]
    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_nanos() as i128))
    }

    /// Unix milliseconds, rounded down, and the nanoseconds past them.
    #[inline]
    pub(crate) fn split_ms(self) -> (i64, u32) {
        match i64::try_from(self.0) {
            Ok(ns) => (ns.div_euclid(1_000_000), ns.rem_euclid(1_000_000) as u32),
            Err(_) => {
                let ms = self.0.div_euclid(NS_PER_MS).clamp(i64::MIN.into(), i64::MAX.into());
                (ms as i64, self.0.rem_euclid(NS_PER_MS) as u32)
            }
        }
    }

    /// Appends RFC 3339 with so many decimals.
    pub(crate) fn write(self, decimals: usize, out: &mut Vec<u8>) {
        calendar::write(self.0, decimals, out);
    }
}

impl From<SystemTime> for Timestamp {
    #[inline]
    fn from(time: SystemTime) -> Self {
        match time.duration_since(UNIX_EPOCH) {
            Ok(after) => Self(after.as_nanos() as i128),
            Err(before) => Self(-(before.duration().as_nanos() as i128)),
        }
    }
}

impl From<jiff::Timestamp> for Timestamp {
    fn from(time: jiff::Timestamp) -> Self {
        Self(time.as_nanosecond())
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse_in(text, &jiff::tz::TimeZone::UTC)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::with_capacity(40);
        self.write(f.precision().map_or_else(|| decimals_of(self.0), |asked| asked.min(9)), &mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

crate::base::text::serde_as_text!(Timestamp);

/// The decimals of a second that show `ns` exactly: none, or milliseconds, microseconds, 100 ns or nanoseconds.
pub(crate) fn decimals_of(ns: i128) -> usize {
    let fraction = match i64::try_from(ns) {
        Ok(ns) => ns,
        Err(_) => (ns % NS_PER_SECOND) as i64,
    };
    [(0, 1_000_000_000), (3, 1_000_000), (6, 1_000), (7, 100)]
        .into_iter()
        .find_map(|(decimals, unit)| (fraction % unit == 0).then_some(decimals))
        .unwrap_or(9)
}
