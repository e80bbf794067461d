//! Misskey's aid and aidx: milliseconds since 2000 and a counter, in base 36. An aidx has a node between them.
//!
//! Too many words spell them for either to be detected.

use super::common::base36;
use super::common::detection::{InText, WordRule};
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::Making;
use super::common::traits::{Chance, Order, Traits};
use crate::base::time::scale::Scale;

const SCALE: Scale = Scale::ms(946_684_800_000, 1);
const TIME: Segment = base36::field("time", Role::Time, 8);
/// The start of 2010. It is early, because a post from another server gets an ID with the post's own time.
const SINCE: i64 = 1_262_304_000;

static AID_FIELDS: FieldMap =
    field_map!("aid", Some(SCALE), [TIME, base36::field("counter", Role::Sequence, 2)]);

pub(crate) static AID: Format = Format {
    name: "aid",
    kind: None,
    family: Family::Text,
    fields: &AID_FIELDS,
    fields_of: None,
    bytes: None,
    parse: |text| base36::parse(&AID_FIELDS, text, "an aid").map(|bits| AID.id(bits)),
    carrier: Carrier::Bits {
        print: |bits, out| base36::print(&AID_FIELDS, bits, out),
        is_valid: |bits| base36::is_valid(&AID_FIELDS, bits),
    },
    alone: None,
    in_text: InText::Never,
    making: Making::Never,
    notes: None,
    traits: Traits {
        order: Order::BY_TIME_IN_ONE_SPELLING,
        reveals: &["how busy its process was, from the counters of two IDs"],
        chance: Chance::Among {
            values: 36_u64.pow(2),
            made: "all are made in one millisecond, each by its own process",
        },
        is_one_per_tick: false,
    },
};

static AIDX_FIELDS: FieldMap = field_map!(
    "aidx",
    Some(SCALE),
    [TIME, base36::field("node", Role::Node, 4), base36::field("counter", Role::Sequence, 4)]
);

pub(crate) static AIDX: Format = Format {
    name: "aidx",
    kind: None,
    family: Family::Text,
    fields: &AIDX_FIELDS,
    fields_of: None,
    bytes: None,
    parse: |text| base36::parse(&AIDX_FIELDS, text, "an aidx").map(|bits| AIDX.id(bits)),
    carrier: Carrier::Bits {
        print: |bits, out| base36::print(&AIDX_FIELDS, bits, out),
        is_valid: |bits| base36::is_valid(&AIDX_FIELDS, bits),
    },
    alone: None,
    in_text: InText::Word(WordRule {
        length: 16,
        read: |token| token.on_request(SINCE, |text| Some(AIDX.id(base36::decode(&AIDX_FIELDS, text)?))),
        resembles_base64: false,
    }),
    making: Making::Never,
    notes: None,
    traits: Traits {
        order: Order::BY_TIME_IN_ONE_SPELLING,
        reveals: &["which IDs came from one process, and how many it had made"],
        chance: Chance::Among {
            values: 36_u64.pow(4),
            made: "all are made in one millisecond, each by its own process, with equal counters",
        },
        is_one_per_tick: false,
    },
};
