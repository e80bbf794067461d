//! CUID, version 1: a `c`, then Unix milliseconds, a counter, a fingerprint and a random number, in base 36.

use super::common::base36;
use super::common::detection::{Alone, IfNumber, InText, WordRule};
use super::common::fields::{FieldMap, Role, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::Making;
use super::common::traits::{Chance, Order, Traits};
use crate::base::text::quoted;
use crate::base::time::scale::Scale;
use crate::{Error, Id, Result};

const LENGTH: usize = 25;
/// The start of 2012.
const SINCE: i64 = 1_325_376_000;

static FIELDS: FieldMap = field_map!(
    "cuid",
    Some(Scale::UNIX_MS),
    [
        base36::field("time", Role::Time, 8),
        base36::field("counter", Role::Sequence, 4),
        base36::field("fingerprint", Role::Node, 4),
        base36::field("random", Role::Random, 8),
    ]
);

pub(crate) static FORMAT: Format = Format {
    name: "cuid",
    kind: None,
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: None,
    parse,
    carrier: Carrier::Bits {
        print: |bits, out| {
            out.push(b'c');
            base36::print(&FIELDS, bits, out);
        },
        is_valid: |bits| base36::is_valid(&FIELDS, bits),
    },
    alone: Some(Alone {
        lengths: &[],
        mark: Some(has_shape),
        if_number: IfNumber::Integer,
        since: Some(SINCE),
    }),
    in_text: InText::Word(WordRule {
        length: LENGTH,
        read: |token| token.on_request(SINCE, decode),
        resembles_base64: false,
    }),
    making: Making::Never,
    notes: None,
    traits: Traits {
        order: Order::BY_TIME_IN_ONE_SPELLING,
        reveals: &[
            "where it was made: its fingerprint comes from the process ID and the host's name",
            "how many IDs that process had made",
        ],
        chance: Chance::Among {
            values: 36_u64.pow(8),
            made: "all are made in one millisecond, with equal counters and fingerprints",
        },
        is_one_per_tick: false,
    },
};

/// Words can spell one, but the counter's padding gives nearly every real one a digit.
fn has_shape(text: &str) -> bool {
    text.len() == LENGTH && text.starts_with('c') && text.bytes().any(|c| c.is_ascii_digit())
}

fn decode(text: &[u8]) -> Option<Id> {
    base36::decode(&FIELDS, text.strip_prefix(b"c")?).map(|bits| FORMAT.id(bits))
}

fn parse(text: &str) -> Result<Id> {
    decode(text.as_bytes()).ok_or_else(|| fault(text))
}

#[cold]
fn fault(text: &str) -> Error {
    let error = if text.starts_with('c') {
        base36::DIGITS.fault(text, "a CUID", LENGTH)
    } else {
        Error::id(format!("{} is not a CUID: it does not begin with c", quoted(text)))
    };
    if text.len() == 24 {
        error.with_help("it may be a Cuid2, which is a hash and holds no time")
    } else {
        error
    }
}
