//! SCRU128: Unix milliseconds, two counters and 32 random bits, as one number in base 36.

use super::common::base36::DIGITS;
use super::common::detection::{Alone, IfNumber, InText, Token, WordRule};
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::Making;
use super::common::traits::{Chance, Order, Traits};
use crate::Id;
use crate::base::codec::alphabet::Alphabet;
use crate::base::time::scale::Scale;

const LENGTH: usize = 25;
/// The start of 2021.
const SINCE: i64 = 1_609_459_200;

static EITHER_CASE: Alphabet = DIGITS.in_either_case("a letter or a digit");

/// The counters start at random, and that alone keeps two generators apart.
static FIELDS: FieldMap = field_map!(
    "scru128",
    Some(Scale::UNIX_MS),
    [
        Segment::time(48),
        Segment::new("counter_hi", Role::Random, 24),
        Segment::new("counter_lo", Role::Random, 24),
        Segment::new("entropy", Role::Random, 32),
    ]
);

pub(crate) static FORMAT: Format = Format {
    name: "scru128",
    kind: None,
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: Some(16),
    parse: |text| EITHER_CASE.parse(text, "a SCRU128 ID", LENGTH).map(id),
    carrier: Carrier::Bits { print: |bits, out| DIGITS.encode(bits.low, LENGTH, out), is_valid: |_| true },
    alone: Some(Alone { lengths: &[LENGTH], mark: None, if_number: IfNumber::Integer, since: Some(SINCE) }),
    in_text: InText::Word(WordRule { length: LENGTH, read: find, resembles_base64: false }),
    making: Making::Never,
    notes: None,
    traits: Traits {
        order: Order::BY_TIME,
        reveals: &["which IDs of one second came from one generator, by their counter_hi"],
        chance: Chance::Random { made: "all are made in one millisecond, each by its own generator" },
        is_one_per_tick: false,
    },
};

fn id(bits: u128) -> Id {
    FORMAT.id(bits.into())
}

fn find(token: Token<'_>) -> Option<Id> {
    token.on_request(SINCE, |text| EITHER_CASE.decode(text).map(id)).filter(|_| !token.has_both_cases())
}
