//! The TID of the AT Protocol, which keys Bluesky's records: Unix microseconds and a clock's number, in base 32.

use super::common::detection::{Alone, IfNumber, InText, WordRule};
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::Making;
use super::common::traits::{Chance, Order, Traits};
use crate::base::codec::alphabet::Alphabet;
use crate::base::text::quoted;
use crate::base::time::scale::Scale;
use crate::{Error, Id, Result};

const LENGTH: usize = 13;
/// The start of 2022. Until 2046, no text is both a TID since then and a TSID of the past.
const SINCE: i64 = 1_640_995_200;

static DIGITS: Alphabet = Alphabet::new(b"234567abcdefghijklmnopqrstuvwxyz", "2-7 or lower-case a-z");

/// The protocol keeps the top bit clear, but its syntax allows it, so it is read as part of the time.
static FIELDS: FieldMap = field_map!(
    "tid",
    Some(Scale { epoch_ms: 0, tick_ns: 1000 }),
    [Segment::time(54), Segment::new("clock_id", Role::Node, 10)]
);

pub(crate) static FORMAT: Format = Format {
    name: "tid",
    kind: None,
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: Some(8),
    parse,
    carrier: Carrier::Bits { print: |bits, out| DIGITS.encode(bits.low, LENGTH, out), is_valid: |_| true },
    alone: Some(Alone { lengths: &[LENGTH], mark: None, if_number: IfNumber::Integer, since: Some(SINCE) }),
    in_text: InText::Word(WordRule {
        length: LENGTH,
        read: |token| token.on_request(SINCE, |text| id(DIGITS.decode(text)?)),
        resembles_base64: true,
    }),
    making: Making::Never,
    notes: None,
    traits: Traits {
        order: Order::BY_TIME_IN_ONE_SPELLING,
        reveals: &["which IDs are likely to come from one process, by their clock_id"],
        chance: Chance::RandomBits {
            bits: 10,
            made: "all are made in one microsecond, each by its own process",
        },
        is_one_per_tick: true,
    },
};

fn id(number: u128) -> Option<Id> {
    (number >> 64 == 0).then(|| FORMAT.id(number.into()))
}

fn parse(text: &str) -> Result<Id> {
    id(DIGITS.parse(text, "a TID", LENGTH)?).ok_or_else(|| {
        Error::id(format!("{} is not a TID: a first character above j overflows 64 bits", quoted(text)))
    })
}
