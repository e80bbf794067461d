//! A format that is only read, and has no variant in `Kind` or `Id`. It exists in tests alone: copy it to add one.
//!
//! Its text is a Q and then, in lower-case hex, 32 bits of Unix seconds and 32 random bits, not all 64 of them zero.

use super::common::detection::{Alone, IfNumber, InText, Token, WordRule};
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::Making;
use super::common::traits::{Chance, Order, Traits};
use crate::base::codec::ascii;
use crate::base::text::quoted;
use crate::base::time::scale::Scale;
use crate::{Error, Id, Result};

/// The Unix second before which none was made.
const SINCE: i64 = 1_500_000_000;

static FIELDS: FieldMap = field_map!(
    "example",
    Some(Scale::UNIX_SECONDS),
    [Segment::time(32), Segment::new("random", Role::Random, 32)]
);

pub(crate) static FORMAT: Format = Format {
    name: "example",
    kind: None,
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: Some(8),
    parse,
    carrier: Carrier::Bits {
        print: |bits, out| out.extend(format!("Q{:016x}", bits.low).bytes()),
        is_valid: |bits| bits.low != 0,
    },
    alone: Some(Alone { lengths: &[17], mark: None, if_number: IfNumber::Integer, since: Some(SINCE) }),
    in_text: InText::Word(WordRule { length: 17, read: find, resembles_base64: false }),
    making: Making::Never,
    notes: None,
    traits: Traits {
        order: Order::BY_TIME,
        reveals: &[],
        chance: Chance::Random { made: "all are made in one second" },
        is_one_per_tick: false,
    },
};

fn decode(text: &str) -> Option<Id> {
    let is_digit = |c: u8| matches!(c, b'0'..=b'9' | b'a'..=b'f');
    let digits =
        text.strip_prefix('Q').filter(|digits| digits.len() == 16 && digits.bytes().all(is_digit))?;
    Some(FORMAT.id(u128::from_str_radix(digits, 16).ok()?.into()))
}

fn parse(text: &str) -> Result<Id> {
    decode(text).ok_or_else(|| Error::id(format!("{} is not a Q and 16 hex digits", quoted(text))))
}

fn find(token: Token<'_>) -> Option<Id> {
    let id = decode(ascii(token.bytes))?;
    token.is_timely(SINCE, FIELDS.time(id.bits())?).then_some(id)
}
