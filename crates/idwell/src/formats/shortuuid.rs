//! The text of Python's shortuuid since its version 1: any UUID as one number in base 57.
//!
//! Too many words spell one for it to be detected.

use std::borrow::Cow;

use super::common::detection::InText;
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::Making;
use super::common::reading::Notes;
use super::common::traits::{Chance, Disorder, Order, Traits};
use super::uuid::fields::{self, VARIANT, VERSION};
use super::uuid::versions;
use crate::base::codec::alphabet::Alphabet;
use crate::{Id, Reading, Uuid};

const LENGTH: usize = 22;

static DIGITS: Alphabet = Alphabet::new(
    b"23456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz",
    "2-9 or a letter other than I, O and l",
);

const fn random(bits: u32, shift: u32) -> Segment {
    Segment::new("random", Role::Random, bits).at(shift).unlisted()
}

/// What its library makes by default: a v4.
static FIELDS: FieldMap =
    field_map!("shortuuid", None, [random(48, 74), VERSION, random(12, 62), VARIANT, random(62, 0)]);

pub(crate) static FORMAT: Format = Format {
    name: "shortuuid",
    kind: None,
    family: Family::UuidText,
    fields: &FIELDS,
    fields_of: Some(|id| Cow::Owned(FieldMap { name: "shortuuid".into(), ..fields::of(inside(id)).clone() })),
    bytes: Some(16),
    parse: |text| DIGITS.parse(text, "a shortuuid", LENGTH).map(|bits| FORMAT.id(bits.into())),
    carrier: Carrier::Bits { print: |bits, out| DIGITS.encode(bits.low, LENGTH, out), is_valid: |_| true },
    alone: None,
    in_text: InText::Never,
    making: Making::Never,
    notes: Some(notes),
    traits: Traits {
        order: Order::Not(Disorder {
            reason: "it usually holds a v4, which has no time",
            fault: "usually holds a v4, which has no time",
            remedy: "if yours hold v7s, take the range of uuid7 and convert its bounds to shortuuid",
            is_timeuuid: false,
        }),
        reveals: &[],
        chance: Chance::Random { made: "each holds a v4" },
        is_one_per_tick: false,
    },
};

fn inside(id: &Id) -> Uuid {
    Uuid::from_u128(id.bits().low)
}

fn notes(reading: &Reading, notes: &mut Notes) {
    let uuid = inside(&reading.id());
    notes.push(format!("holds the UUID {uuid}").into());
    notes.extend(versions::ANY.reading(Id::Uuid(uuid)).notes());
}
