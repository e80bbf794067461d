//! IDs of each kind, random and at the edges, with what `idwell inspect` reads in them.

use std::sync::LazyLock;

use idwell::{Id, IdRange, Kind, Timestamp, Tsid, Ulid, Uuid};
use serde_json::Value;

use crate::support::Home;

pub const YEAR_10_000: &str = "+010000-01-01";
pub const YEAR_290_001: &str = "+290001-01-01";
/// Texts that a column may hold by mistake, or that are almost an ID.
const STRAYS: [&str; 10] = [
    "",
    "n/a",
    "未定",
    "01ARZ3NDEKT\u{17f}V4RRFFQ69G5FAV",
    "0AWE5HZP3SKT\u{131}",
    "12x",
    "18446744073709551616",
    "8ZZZZZZZZZZZZZZZZZZZZZZZZZ",
    "01ARZ3NDEKTSV4RRFFQ69G5FAU",
    "017f22e2-79b0-7cc3-98c4-dc0c0c07398g",
];

pub struct Sample {
    /// None for a text that spells no bits.
    pub bits: Option<u128>,
    pub text: String,
    /// Null if it is no ID of the kind.
    pub reading: Value,
}

pub struct Samples {
    pub kind: Kind,
    pub bytes: usize,
    pub fields: Vec<String>,
    pub all: Vec<Sample>,
}

pub static SAMPLES: LazyLock<Vec<Samples>> = LazyLock::new(|| {
    let lines = include_str!("kinds.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split_once(' ').unwrap()).map(|(spelling, kind)| samples(spelling, kind)).collect()
});

pub fn time(text: &str) -> i128 {
    text.parse::<Timestamp>().unwrap().unix_ns()
}

fn numbers(width: u32) -> Vec<u128> {
    let largest = u128::MAX >> (128 - width);
    let mut state = 16_u128;
    let mut random = || {
        state = state.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
        (state ^ state >> 64) & largest
    };
    let mut numbers = vec![largest];
    for bit in 0..width {
        numbers.extend([(1 << bit) - 1, 1 << bit, random() >> (bit % 2 * bit)]);
    }
    // Where the serial numbers of Mastodon, Twitter and Instagram end.
    numbers.extend([16, 22, 23].into_iter().flat_map(|shift| [(60_000 << shift) - 1, 60_000 << shift]));
    numbers
}

/// The IDs on both sides of 1970 and of each database's last instant, where the kind has them.
fn bounds(kind: &Kind) -> Vec<u128> {
    let ranges = ["1970-01-01", YEAR_10_000, YEAR_290_001].map(time).into_iter().filter_map(|ns| {
        IdRange::new(kind, Timestamp::from_unix_ns(ns - 1)..Timestamp::from_unix_ns(ns)).ok()
    });
    let ids = ranges.flat_map(|range| [Some(range.lower()), range.upper()]).flatten();
    ids.filter_map(|id| match id {
        Id::Integer(id) => Some(id.into()),
        Id::Uuid(id) => Some(id.as_u128()),
        Id::Ulid(id) => Some(Uuid::from(id).as_u128()),
        _ => None,
    })
    .collect()
}

fn samples(spelling: &str, name: &str) -> Samples {
    let kind: Kind = name.parse().unwrap();
    let width = match spelling {
        "integer" | "tsid" => 64,
        "objectid" => 96,
        _ => 128,
    };
    let mut numbers = numbers(width);
    if let Some(version) = spelling.strip_prefix("uuid") {
        for (at, bits) in (0..).zip(&mut numbers) {
            *bits = *bits & !(0xf << 76 | 3 << 62) | version.parse().unwrap_or(at % 8 + 1) << 76 | 2 << 62;
        }
        // Nil, Max, a v4, and the right version under another variant.
        numbers.extend([0, u128::MAX, 4 << 76 | 2 << 62, numbers[0] | 1 << 62]);
    }
    numbers.extend(bounds(&kind));

    let spell = |(at, bits): (usize, u128)| {
        let text = match spelling {
            "integer" => bits.to_string(),
            "tsid" if at % 3 == 0 => Tsid::from(bits as u64).to_string().replace('0', "O").replace('1', "L"),
            "tsid" => Tsid::from(bits as u64).to_string(),
            "objectid" => format!("{bits:024X}"),
            "ulid" => Ulid::from_bytes(bits.to_be_bytes()).to_string(),
            _ if at % 5 == 0 => format!("{bits:032X}"),
            _ => Uuid::from_u128(bits).to_string().to_uppercase(),
        };
        (Some(bits), if at % 2 == 0 { text.to_lowercase() } else { text })
    };
    let ids: Vec<_> = numbers.into_iter().enumerate().map(spell).collect();
    let lines: String = ids.iter().map(|(_, text)| format!("{text}\n")).collect();
    let objects = Home::new().feed(&format!("inspect --json --as {name}"), lines).objects();
    assert_eq!(objects.len(), ids.len(), "{name}");

    let read = |((bits, text), object): ((_, _), Value)| Sample {
        bits,
        text,
        reading: object["readings"][0].clone(),
    };
    let mut all: Vec<_> = ids.into_iter().zip(objects).map(read).collect();
    assert!(all.iter().filter(|sample| sample.reading["time"].is_string()).count() > 3, "{name}");
    all.extend(STRAYS.map(|text| Sample { bits: None, text: text.into(), reading: Value::Null }));
    let fields = all.iter().filter_map(|sample| sample.reading["fields"].as_object());
    let mut fields: Vec<_> = fields.flat_map(|fields| fields.keys().cloned()).collect();
    fields.sort();
    fields.dedup();
    Samples { kind, bytes: width as usize / 8, fields, all }
}
