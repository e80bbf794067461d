//! TSID's text: a 64-bit Snowflake in Crockford's base 32.

use std::str::FromStr;

use super::common::detection::{Alone, IfNumber, InText, Token, WordRule};
use super::common::fields::{Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::Making;
use super::common::traits::{Chance, Order, Traits};
use super::integer;
use crate::base::codec::{ascii, crockford};
use crate::base::text::{self, quoted};
use crate::base::time::scale::Scale;
use crate::{Error, Id, Kind, Layout, Result, Timestamp};

/// What is leased to make TSIDs: the format's default split of its low 22 bits.
static LEASED: Layout = Layout {
    field_map: field_map!(
        "tsid",
        Some(Scale::ms(1_577_836_800_000, 1)),
        [
            Segment::time(42),
            Segment::new("node", Role::Node, 10),
            Segment::new("sequence", Role::Sequence, 12)
        ]
    ),
};

static READ_AS: Layout = Layout::TSID;
/// The Unix second before which no real one was made.
const SINCE: i64 = 1_577_923_200;

pub(crate) static FORMAT: Format = Format {
    name: "tsid",
    kind: Some(Kind::Tsid),
    family: Family::IntegerText { read_as: &READ_AS, made_as: &LEASED },
    fields: &READ_AS.field_map,
    fields_of: None,
    bytes: Some(8),
    parse,
    carrier: Carrier::Variant(|bits| Id::Tsid(Tsid(bits.low as u64))),
    alone: Some(Alone { lengths: &[13], mark: None, if_number: IfNumber::Both, since: Some(SINCE) }),
    in_text: InText::Word(WordRule { length: 13, read: find, resembles_base64: true }),
    making: Making::Leased,
    notes: None,
    traits: Traits { order: Order::BY_TIME, reveals: &[], chance: Chance::Reserved, is_one_per_tick: false },
};

/// Reads the text, or the integer in decimal.
fn parse(text: &str) -> Result<Id> {
    if text.len() <= 13 {
        return text.parse().map(Id::Tsid);
    }
    integer::parse(text)
        .map(Id::Integer)
        .or_else(|fault| if integer::is_number(text) { Err(fault) } else { text.parse().map(Id::Tsid) })
}

/// Many short words spell one, so lower case counts only if TSIDs were asked for.
fn find(token: Token<'_>) -> Option<Id> {
    if !token.bytes[0].is_ascii_digit() || token.is_hex() {
        return None;
    }
    let is_miscased =
        if token.is_asked_for { token.has_both_cases() } else { token.has(u8::is_ascii_lowercase) };
    if is_miscased || !token.bytes.iter().all(|&c| crockford::is_digit(c)) {
        return None;
    }
    let id: Tsid = ascii(token.bytes).parse().ok()?;
    token.is_timely(SINCE, id.time()).then_some(Id::Tsid(id))
}

/// A TSID: 13 characters for a 64-bit integer that sorts by time. Like any integer ID, it is made by a pool.
///
/// ```
/// let id: idwell::Tsid = "0123456789ABC".parse()?;
/// assert_eq!(id.time().to_string(), "2020-04-15T22:31:02.458Z");
/// assert_eq!(idwell::Tsid::from(u64::from(id)), id);
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tsid(u64);

impl Tsid {
    /// The millisecond in which it was made.
    pub fn time(self) -> Timestamp {
        LEASED.scale().time_of(self.0 >> 22)
    }

    /// The text, in upper-case ASCII.
    #[inline]
    pub fn encode(self) -> [u8; 13] {
        let text = crockford::encode(self.0.into());
        std::array::from_fn(|at| text[at + 13])
    }
}

impl From<u64> for Tsid {
    fn from(id: u64) -> Self {
        Self(id)
    }
}

impl From<Tsid> for u64 {
    fn from(id: Tsid) -> Self {
        id.0
    }
}

/// Unlike a ULID, the format reads these letters as the digits that they look like.
fn digit_for(c: u8) -> u8 {
    match c.to_ascii_uppercase() {
        b'I' | b'L' => b'1',
        b'O' => b'0',
        c => c,
    }
}

impl FromStr for Tsid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |text: &[u8; 13]| {
            crockford::decode(&std::array::from_fn(|at| {
                at.checked_sub(13).map_or(b'0', |at| digit_for(text[at]))
            }))
        };
        let misspelt = || {
            text::misspelt(text, "a TSID", 13, "a digit or a letter other than U", |c| {
                crockford::is_digit(digit_for(c))
            })
        };
        let bits = text.as_bytes().try_into().ok().and_then(read).ok_or_else(misspelt)?;
        let overflow = |_| {
            Error::id(format!("{} is not a TSID: a first character above F overflows 64 bits", quoted(text)))
        };
        bits.try_into().map(Self).map_err(overflow)
    }
}

text::printed_by_encode!(Tsid);
