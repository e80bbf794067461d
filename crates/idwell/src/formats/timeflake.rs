//! Timeflake: Unix milliseconds and 80 random bits, as one number in base 62.

use super::common::detection::{Alone, IfNumber, InText, WordRule};
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::Making;
use super::common::traits::{Chance, Order, Traits};
use super::uuid;
use crate::base::codec::alphabet::Alphabet;
use crate::base::codec::base62;
use crate::base::time::scale::Scale;
use crate::{Id, Result};

const LENGTH: usize = 22;
/// The start of 2020.
const SINCE: i64 = 1_577_836_800;

static DIGITS: Alphabet = Alphabet::new(base62::DIGITS, "a letter or a digit");

static FIELDS: FieldMap = field_map!(
    "timeflake",
    Some(Scale::UNIX_MS),
    [Segment::time(48), Segment::new("random", Role::Random, 80)]
);

pub(crate) static FORMAT: Format = Format {
    name: "timeflake",
    kind: None,
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: Some(16),
    parse,
    carrier: Carrier::Bits { print: |bits, out| DIGITS.encode(bits.low, LENGTH, out), is_valid: |_| true },
    alone: Some(Alone { lengths: &[LENGTH], mark: None, if_number: IfNumber::Integer, since: Some(SINCE) }),
    in_text: InText::Word(WordRule {
        length: LENGTH,
        read: |token| token.on_request(SINCE, |text| DIGITS.decode(text).map(id)),
        resembles_base64: true,
    }),
    making: Making::Never,
    notes: None,
    traits: Traits {
        order: Order::BY_TIME_IN_ONE_SPELLING,
        reveals: &[],
        chance: Chance::Random { made: "all are made in one millisecond" },
        is_one_per_tick: false,
    },
};

fn id(bits: u128) -> Id {
    FORMAT.id(bits.into())
}

/// Its library stores it in a `uuid` column, so it is read in hex and as a UUID too.
fn parse(text: &str) -> Result<Id> {
    match text.len() {
        32 | 36 => uuid::parse(text).map(|stored| id(stored.as_u128())),
        _ => DIGITS.parse(text, "a Timeflake", LENGTH).map(id),
    }
}
