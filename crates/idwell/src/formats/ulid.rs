//! ULID: 48 bits of Unix milliseconds, then here a 24-bit counter and 56 random bits.

use std::str::FromStr;

use super::common::detection::{Alone, IfNumber, InText, MILLENNIUM, Token, WordRule};
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::{AtTick, Making, Steps, write_each};
use super::common::traits::{Chance, Order, Traits};
use super::common::{ordered, present};
use crate::base::codec::crockford;
use crate::base::text::{self, quoted};
use crate::base::time::scale::Scale;
use crate::sys::entropy;
use crate::{Error, Id, Kind, Result, Timestamp, Uuid};

static FIELDS: FieldMap =
    field_map!("ulid", Some(Scale::UNIX_MS), [Segment::time(48), Segment::new("random", Role::Random, 80)]);

pub(crate) static FORMAT: Format = Format {
    name: "ulid",
    kind: Some(Kind::Ulid),
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: Some(16),
    parse: |text| text.parse().map(Id::Ulid),
    carrier: Carrier::Variant(|bits| Id::Ulid(Ulid(bits.low))),
    // It is unmistakable whatever its time.
    alone: Some(Alone { lengths: &[26], mark: None, if_number: IfNumber::FormatAfterZero, since: None }),
    in_text: InText::Word(WordRule { length: 26, read: find, resembles_base64: false }),
    making: Making::Plain(Steps {
        now: || Ulid::generate_checked().map(Id::Ulid),
        write_many: Some(|count, separator, out| {
            write_each(count, separator, out, || Ulid::generate_checked().map(Ulid::encode))
        }),
        at: Some(AtTick { counter_bits: ordered::FIXED_TIME_BITS, id: counted }),
        takes_prefix: false,
    }),
    notes: None,
    traits: Traits {
        order: Order::BY_TIME,
        reveals: &[ordered::REVEALS],
        chance: Chance::Counted,
        is_one_per_tick: false,
    },
};

fn find(token: Token<'_>) -> Option<Id> {
    let id = Ulid(crockford::decode(token.bytes.try_into().ok()?)?);
    (!token.is_hex() && !token.has_both_cases() && token.is_timely(MILLENNIUM, id.time()))
        .then_some(Id::Ulid(id))
}

fn counted(tick: u64, count: u64) -> Id {
    let (stamp, random) = ordered::at_tick(tick, count);
    Id::Ulid(Ulid::pack(stamp, random))
}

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

    /// As [`generate`](Self::generate), but a clock that it cannot hold is an error.
    #[doc(hidden)]
    #[inline]
    pub fn generate_checked() -> Result<Self> {
        let id = Self::generate();
        present::check(&FIELDS, (id.0 >> 80) as u64, 48).map(|()| id)
    }

    /// A ULID for `time`, random below the millisecond.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a time before 1970 or after 10889.
    pub fn generate_at(time: Timestamp) -> Result<Self> {
        Ok(Self(u128::from(FIELDS.tick_at(time)?) << 80 | entropy::random_u128() >> 48))
    }

    /// `stamp` is a millisecond above a counter.
    #[inline(always)]
    fn pack(stamp: u128, random: u64) -> Self {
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
