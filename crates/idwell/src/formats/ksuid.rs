//! KSUID: 32 bits of seconds from 2014, and 128 random bits.

use std::str::FromStr;

use super::common::detection::{Alone, IfNumber, InText, Token, WordRule};
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::{AtTick, Making, Steps, write_each};
use super::common::present;
use super::common::traits::{Chance, Order, Traits};
use crate::base::bits::Bits;
use crate::base::codec::base62;
use crate::base::text::{self, quoted};
use crate::base::time::scale::Scale;
use crate::sys::{self, entropy};
use crate::{Error, Id, Kind, Result, Timestamp};

const EPOCH_S: i64 = 1_400_000_000;
const SCALE: Scale = Scale::ms(EPOCH_S * 1000, 1000);

static FIELDS: FieldMap =
    field_map!("ksuid", Some(SCALE), [Segment::time(32), Segment::new("payload", Role::Random, 128)]);

pub(crate) static FORMAT: Format = Format {
    name: "ksuid",
    kind: Some(Kind::Ksuid),
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: Some(20),
    parse: |text| text.parse().map(Id::Ksuid),
    carrier: Carrier::Variant(|bits| Id::Ksuid(Ksuid(bits))),
    alone: Some(Alone {
        lengths: &[27],
        mark: None,
        if_number: IfNumber::FormatAfterZero,
        since: Some(EPOCH_S),
    }),
    in_text: InText::Word(WordRule { length: 27, read: find, resembles_base64: true }),
    making: Making::Plain(Steps {
        now: || Ksuid::generate_checked().map(Id::Ksuid),
        write_many: Some(|count, separator, out| {
            write_each(count, separator, out, || Ksuid::generate_checked().map(Ksuid::encode))
        }),
        at: Some(AtTick { counter_bits: 32, id: counted }),
        takes_prefix: false,
    }),
    notes: None,
    traits: Traits {
        order: Order::ByTime { as_text: "only in a byte-order collation, since letter case matters" },
        reveals: &[],
        chance: Chance::Random { made: "all are made in one second" },
        is_one_per_tick: false,
    },
};

/// Any word or hash of the right length spells one, so it must also have a KSUID's mix of characters.
fn find(token: Token<'_>) -> Option<Id> {
    if !token.bytes[0].is_ascii_digit() || !token.has_both_cases() {
        return None;
    }
    let id = Ksuid(base62::decode(token.bytes.try_into().ok()?)?);
    token.is_timely(EPOCH_S, id.time()).then_some(Id::Ksuid(id))
}

fn counted(tick: u64, count: u64) -> Id {
    Id::Ksuid(Ksuid(Bits { high: tick as u32, low: u128::from(count) << 96 | entropy::random_u128() >> 32 }))
}

/// A KSUID: 27 characters that sort by time, to the second.
///
/// ```
/// let id: idwell::Ksuid = "0ujtsYcgvSTl8PAuAdqWYSMnLOv".parse()?;
/// assert_eq!(id.time().to_string(), "2017-10-10T04:00:47Z");
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ksuid(pub(crate) Bits);

impl Ksuid {
    /// A new KSUID for the present second.
    ///
    /// A clock before May 2014 or after 2150 gives the nearest time that fits. A [`Maker`](crate::Maker) refuses instead.
    #[inline]
    pub fn generate() -> Self {
        let seconds = (sys::clock::unix_seconds() - EPOCH_S).clamp(0, u32::MAX.into());
        Self(Bits { high: seconds as u32, low: entropy::random_u128() })
    }

    /// As [`generate`](Self::generate), but a clock that it cannot hold is an error.
    #[doc(hidden)]
    #[inline]
    pub fn generate_checked() -> Result<Self> {
        let id = Self::generate();
        present::check(&FIELDS, id.0.high.into(), 32).map(|()| id)
    }

    /// A KSUID for `time`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a time before May 2014 or after 2150.
    pub fn generate_at(time: Timestamp) -> Result<Self> {
        Ok(Self(Bits { high: FIELDS.tick_at(time)? as u32, low: entropy::random_u128() }))
    }

    /// The KSUID with these bytes, the highest first.
    pub const fn from_bytes(bytes: [u8; 20]) -> Self {
        let [a, b, c, d, payload @ ..] = bytes;
        Self(Bits { high: u32::from_be_bytes([a, b, c, d]), low: u128::from_be_bytes(payload) })
    }

    /// The bytes, the highest first.
    pub fn to_bytes(self) -> [u8; 20] {
        self.0.to_bytes()
    }

    /// The second in which it was made.
    pub fn time(self) -> Timestamp {
        SCALE.time_of(self.0.high)
    }

    /// The text, in ASCII.
    #[inline]
    pub fn encode(self) -> [u8; 27] {
        base62::encode(self.0)
    }
}

impl FromStr for Ksuid {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self> {
        text.as_bytes().try_into().ok().and_then(base62::decode).map(Self).ok_or_else(|| fault(text))
    }
}

#[cold]
fn fault(text: &str) -> Error {
    if text.len() == 27 && text.bytes().all(|c| c.is_ascii_alphanumeric()) {
        return Error::id(format!(
            "{} is not a KSUID: it overflows the largest, {}",
            quoted(text),
            Ksuid::from_bytes([255; 20])
        ));
    }
    text::misspelt(text, "a KSUID", 27, "a letter or digit", |c| c.is_ascii_alphanumeric())
}

text::printed_by_encode!(Ksuid);
