//! MongoDB's ObjectId.

use std::str::FromStr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::common::detection::{Alone, IfNumber, InText, Token, WordRule};
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::{AtTick, Making, Steps, write_texts};
use super::common::present;
use super::common::traits::{Chance, Order, Traits};
use crate::base::bits::Bits;
use crate::base::codec::hex;
use crate::base::text;
use crate::base::time::scale::Scale;
use crate::sys::fork::ForkLocal;
use crate::sys::{clock, entropy};
use crate::{Error, Id, Kind, Result, Timestamp};

static FIELDS: FieldMap = field_map!(
    "objectid",
    Some(Scale::UNIX_SECONDS),
    [Segment::time(32), Segment::new("random", Role::Node, 40), Segment::new("counter", Role::Sequence, 24)]
);

pub(crate) static FORMAT: Format = Format {
    name: "objectid",
    kind: Some(Kind::ObjectId),
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: Some(12),
    parse: |text| text.parse().map(Id::ObjectId),
    carrier: Carrier::Variant(|bits| Id::ObjectId(ObjectId::from_bits(bits))),
    alone: Some(Alone { lengths: &[24], mark: None, if_number: IfNumber::Format, since: None }),
    in_text: InText::Word(WordRule { length: 24, read: find, resembles_base64: false }),
    making: Making::Plain(Steps {
        now: || ObjectId::generate_checked().map(Id::ObjectId),
        write_many: Some(write_many),
        at: Some(AtTick {
            counter_bits: 63,
            id: |tick, count| Id::ObjectId(ObjectId::from_parts(tick as u32, count)),
        }),
        takes_prefix: false,
    }),
    notes: None,
    traits: TRAITS,
};

pub(super) const TRAITS: Traits = Traits {
    order: Order::BY_TIME,
    reveals: &[
        "which IDs come from one process",
        "how many it made between two IDs, and so which others exist",
    ],
    chance: Chance::RandomBits { bits: 64, made: "all are made in one second, each by its own process" },
    is_one_per_tick: false,
};

/// The start of 2009, when MongoDB appeared, in Unix seconds.
pub(super) const SINCE: i64 = 1_230_768_000;

fn find(token: Token<'_>) -> Option<Id> {
    if !token.is_hex() || token.has_both_cases() {
        return None;
    }
    let id = ObjectId(hex::decode_short(token.bytes)?);
    token.is_timely(SINCE, id.time()).then_some(Id::ObjectId(id))
}

/// They all have the second of one reading of the clock.
fn write_many(count: usize, separator: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let (seconds, tail) = (checked_second(&FIELDS)?, reserve(count as u64));
    let texts = (0..count as u64).map(|place| ObjectId::from_parts(seconds, tail(place)).encode());
    write_texts(count, texts, separator, out);
    Ok(())
}

const COUNTER: u64 = (1 << 24) - 1;

/// MongoDB's 12-byte ID: Unix seconds, a random value for the process, and a counter.
///
/// ```
/// let id: idwell::ObjectId = "6833e66a1570af6cd0f956fe".parse()?;
/// assert_eq!(id.time().to_string(), "2025-05-26T03:56:26Z");
/// assert_ne!(idwell::ObjectId::generate(), idwell::ObjectId::generate());
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId([u8; 12]);

/// The last eight bytes of a process's IDs.
#[repr(align(128))]
struct Tails {
    first: u64,
    issued: AtomicU64,
}

static TAILS: ForkLocal<Tails> = ForkLocal::new();

/// The tail of a process's ID number `index`.
///
/// The counter wraps as the specification demands. When it comes round to where it began, the random value moves
/// on by one, so no tail comes twice, however fast IDs are made and whatever the clock does.
#[inline(always)]
fn tail(first: u64, index: u64) -> u64 {
    (first & !COUNTER).wrapping_add(index & !COUNTER) | first.wrapping_add(index) & COUNTER
}

/// The tails of `count` new IDs, by their place among them.
#[inline(always)]
fn reserve(count: u64) -> impl Fn(u64) -> u64 {
    let tails = TAILS.get_or_init(|| Tails { first: entropy::random_u64(), issued: AtomicU64::new(0) });
    let (first, index) = (tails.first, tails.issued.fetch_add(count, Relaxed));
    move |place| tail(first, index + place)
}

/// The clock's second, or the nearest that an ID can hold. One that wrapped would sort new IDs before all the old.
#[inline(always)]
fn present_second() -> u32 {
    clock::unix_seconds().clamp(0, u32::MAX.into()) as u32
}

/// The clock's second, or an error that names `field_map` if an ID cannot hold it.
#[inline(always)]
pub(super) fn checked_second(field_map: &FieldMap) -> Result<u32> {
    let seconds = present_second();
    present::check(field_map, seconds.into(), 32).map(|()| seconds)
}

impl ObjectId {
    /// A new ID for the present second.
    ///
    /// A clock before 1970 or after 2106 gives the nearest time that fits. A [`Maker`](crate::Maker) refuses instead.
    #[inline]
    pub fn generate() -> Self {
        Self::next_in(present_second())
    }

    /// As [`generate`](Self::generate), but a clock that it cannot hold is an error.
    #[doc(hidden)]
    #[inline]
    pub fn generate_checked() -> Result<Self> {
        checked_second(&FIELDS).map(Self::next_in)
    }

    /// This process's next ID, with the time `seconds`.
    #[inline(always)]
    pub(crate) fn next_in(seconds: u32) -> Self {
        Self::from_parts(seconds, reserve(1)(0))
    }

    /// A new ID for `time`, with a random value and counter of its own.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a time before 1970 or after 2106.
    pub fn generate_at(time: Timestamp) -> Result<Self> {
        Ok(Self::from_parts(FIELDS.tick_at(time)? as u32, entropy::random_u64()))
    }

    #[inline]
    pub(super) fn from_bits(bits: Bits) -> Self {
        Self::from_parts((bits.low >> 64) as u32, bits.low as u64)
    }

    #[inline(always)]
    pub(crate) fn from_parts(seconds: u32, tail: u64) -> Self {
        let mut bytes = [0; 12];
        bytes[..4].copy_from_slice(&seconds.to_be_bytes());
        bytes[4..].copy_from_slice(&tail.to_be_bytes());
        Self(bytes)
    }

    /// The ID with these bytes, as BSON stores them.
    pub const fn from_bytes(bytes: [u8; 12]) -> Self {
        Self(bytes)
    }

    /// The bytes, as BSON stores them.
    pub const fn to_bytes(self) -> [u8; 12] {
        self.0
    }

    /// The second in which the ID was made.
    pub fn time(self) -> Timestamp {
        Scale::UNIX_SECONDS.time_of((self.to_u128() >> 64) as u32)
    }

    #[inline]
    pub(crate) fn to_u128(self) -> u128 {
        let mut padded = [0; 16];
        padded[4..].copy_from_slice(&self.0);
        u128::from_be_bytes(padded)
    }

    /// The text, in lower-case ASCII.
    #[inline]
    pub fn encode(self) -> [u8; 24] {
        let digits = hex::encode(self.to_u128().to_be_bytes());
        std::array::from_fn(|at| digits[at + 8])
    }
}

impl FromStr for ObjectId {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self> {
        let misspelt = || text::misspelt(text, "an ObjectId", 24, "a hex digit", |c| c.is_ascii_hexdigit());
        hex::decode_short(text.as_bytes()).map(Self).ok_or_else(misspelt)
    }
}

text::printed_by_encode!(ObjectId);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counter_wraps_under_the_same_random_value() {
        let first = 0x1122_3344_55ff_fffe;
        assert_eq!(
            [1, 2, 3].map(|index| tail(first, index)),
            [first + 1, 0x1122_3344_5500_0000, 0x1122_3344_5500_0001]
        );
    }

    #[test]
    fn the_random_value_moves_on_just_before_a_tail_would_repeat() {
        let first = 0x1122_3344_5500_0007;
        assert_eq!(tail(first, COUNTER), 0x1122_3344_5500_0006);
        assert_eq!(tail(first, COUNTER + 1), 0x1122_3344_5600_0007);
        assert_eq!(tail(u64::MAX, COUNTER + 1), COUNTER);
    }
}
