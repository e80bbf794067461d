//! The push ID of Firebase's Realtime Database: Unix milliseconds and 72 random bits, as 20 characters.

use super::common::detection::{Alone, IfNumber, InText};
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::Making;
use super::common::traits::{Chance, Order, Traits};
use crate::base::codec::alphabet::Alphabet;
use crate::base::time::scale::Scale;

const LENGTH: usize = 20;
/// The start of 2012.
const SINCE: i64 = 1_325_376_000;

static DIGITS: Alphabet = Alphabet::new(
    b"-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz",
    "a letter, a digit, _ or -",
);

static FIELDS: FieldMap =
    field_map!("pushid", Some(Scale::UNIX_MS), [Segment::time(48), Segment::new("random", Role::Random, 72)]);

pub(crate) static FORMAT: Format = Format {
    name: "pushid",
    kind: None,
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: None,
    parse: |text| DIGITS.parse(text, "a push ID", LENGTH).map(|bits| FORMAT.id(bits.into())),
    carrier: Carrier::Bits { print: |bits, out| DIGITS.encode(bits.low, LENGTH, out), is_valid: |_| true },
    alone: Some(Alone {
        lengths: &[],
        mark: Some(has_shape),
        if_number: IfNumber::Integer,
        since: Some(SINCE),
    }),
    in_text: InText::Never,
    making: Making::Never,
    notes: None,
    traits: Traits {
        order: Order::BY_TIME_IN_ONE_SPELLING,
        reveals: &["the other IDs that its client made in that millisecond, which count up by one"],
        chance: Chance::Random { made: "all are made in one millisecond, each by its own client" },
        is_one_per_tick: false,
    },
};

/// Until 2109 each begins with a hyphen. The letter after it tells it from a negative number.
fn has_shape(text: &str) -> bool {
    text.len() == LENGTH && matches!(text.as_bytes(), [b'-', b'A'..=b'Z' | b'_' | b'a'..=b'z', ..])
}
