//! ULID: 48 bits of Unix milliseconds, then here a 24-bit counter and 56 random bits.

use std::str::FromStr;

use crate::codec::crockford;
use crate::format::{Format, Role, Segment, format_of};
use crate::text::{self, quoted};
use crate::time::scale::Scale;
use crate::{Error, Result, Timestamp, Uuid, entropy, ordered};

pub(crate) static FORMAT: Format =
    format_of!("ulid", Some(Scale::UNIX_MS), [Segment::time(48), Segment::new("random", Role::Random, 80)]);

/// A ULID: 26 characters that sort by time. It converts to and from a [`Uuid`] with the same 128 bits.
///
/// ```
/// let id: idwell::Ulid = "01ARYZ6S41TSV4RRFFQ69G5FAV".parse()?;
/// assert_eq!(id.time().to_string(), "2016-07-30T22:36:16.385Z");
/// assert!(idwell::Ulid::generate() < idwell::Ulid::generate());
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ulid(pub(crate) u128);

impl Ulid {
    /// A new ULID. A process's ULIDs strictly increase, as its [v7 UUIDs](crate::uuid::v7()) do.
    ///
    /// A clock before 1970 or after 10889 gives the nearest time that fits. A [`Maker`](crate::Maker) refuses instead.
    #[inline]
    pub fn generate() -> Self {
        let random = entropy::random_u64();
        Self::pack(ordered::reserve(1), random)
    }

    /// A ULID for `time`, random below the millisecond.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a time before 1970 or after 10889.
    pub fn generate_at(time: Timestamp) -> Result<Self> {
        Ok(Self(u128::from(FORMAT.tick_at(time)?) << 80 | entropy::random_u128() >> 48))
    }

    /// `stamp` is a millisecond above a counter.
    #[inline(always)]
    pub(crate) fn pack(stamp: u128, random: u64) -> Self {
        Self(stamp << 56 | u128::from(random >> 8))
    }

    /// The ULID with these bytes, the highest first.
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(u128::from_be_bytes(bytes))
    }

    /// The bytes, the highest first.
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0.to_be_bytes()
    }

    /// The millisecond in which it was made.
    pub fn time(self) -> Timestamp {
        Scale::UNIX_MS.time_of((self.0 >> 80) as u64)
    }

    /// The text, in upper-case ASCII.
    #[inline]
    pub fn encode(self) -> [u8; 26] {
        crockford::encode(self.0)
    }
}

impl From<Uuid> for Ulid {
    fn from(id: Uuid) -> Self {
        Self(id.as_u128())
    }
}

impl From<Ulid> for Uuid {
    fn from(id: Ulid) -> Self {
        Self::from_u128(id.0)
    }
}

impl FromStr for Ulid {
    type Err = Error;

    /// Reads either case. I, L and O are refused, not taken for digits.
    #[inline]
    fn from_str(text: &str) -> Result<Self> {
        text.as_bytes()
            .try_into()
            .ok()
            .and_then(crockford::decode)
            .map(Self)
            .ok_or_else(|| fault(text, "a ULID"))
    }
}

/// Why `text` is not 128 bits in Crockford's alphabet.
#[cold]
pub(super) fn fault(text: &str, what: &str) -> Error {
    if text.len() == 26 && text.bytes().all(crockford::is_digit) {
        return Error::id(format!(
            "{} is not {what}: a first character above 7 overflows 128 bits",
            quoted(text)
        ));
    }
    text::misspelt(text, what, 26, crockford::ALPHABET, crockford::is_digit)
}

text::printed_by_encode!(Ulid);
