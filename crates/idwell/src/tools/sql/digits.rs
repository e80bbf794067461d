//! IDs as a row of hexadecimal or Crockford digits, which is how text, bytes and `uuid` columns are all read.

use super::syntax::{run, sum, times};
use super::{Dialect, Stored};
use crate::Kind;
use crate::formats::common::fields::{FieldMap, Role};
use crate::formats::common::resolved::Resolved;
use crate::formats::uuid::fields::fixed_value;

const ALPHABET: &str = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const HEX_BITS: u32 = 4;
const CROCKFORD_BITS: u32 = 5;
/// The most bits that are converted at once: a whole number of digits of either size, which fits a signed integer.
const PIECE: u32 = 60;

#[derive(Clone, Debug)]
pub(super) struct Digits {
    dialect: Dialect,
    /// What must come before the condition on `text`, if anything.
    only_ascii: String,
    /// The digits in upper case, with nothing between them.
    text: String,
    count: u32,
    digit_bits: u32,
}

/// `column` as text that no collation of its own has a say in.
pub(super) fn plain_text(dialect: Dialect, column: &str) -> String {
    match dialect {
        Dialect::Postgres => format!("({column}::text COLLATE \"C\")"),
        // A narrower character set would warn of a stray character, and in strict mode that fails a write.
        Dialect::MySql => format!("(CONVERT({column} USING utf8mb4) COLLATE utf8mb4_bin)"),
        Dialect::Sqlite => column.into(),
        Dialect::DuckDb => format!("CAST({column} AS VARCHAR)"),
    }
}

/// The condition that all of `text` matches a regular expression. It is not for SQLite, which has none.
pub(super) fn matches(dialect: Dialect, text: &str, pattern: &str) -> String {
    match dialect {
        Dialect::Postgres => format!("{text} ~ '^{pattern}$'"),
        // Its `$` also matches before a line break.
        Dialect::MySql => format!("{text} REGEXP '^{pattern}$' AND {text} NOT REGEXP '[[:space:]]'"),
        Dialect::Sqlite | Dialect::DuckDb => format!("regexp_full_match({text}, '{pattern}')"),
    }
}

impl Digits {
    /// `bytes` is how many the ID has.
    pub fn new(kind: &Resolved<'_>, bytes: u32, dialect: Dialect, column: &str, stored: Stored) -> Self {
        let plain = plain_text(dialect, column);
        let upper = format!("upper({plain})");
        // These two put all of Unicode in upper case, which makes an S of U+017F and an I of U+0131.
        let only_ascii = match (stored, dialect) {
            (Stored::Text, Dialect::MySql) => format!("octet_length({plain}) = char_length({plain}) AND "),
            (Stored::Text, Dialect::DuckDb) => format!("strlen({plain}) = length({plain}) AND "),
            _ => String::new(),
        };
        let (text, digit_bits) = match (stored, kind.kind()) {
            (Stored::Binary, _) if dialect == Dialect::Postgres => {
                (format!("upper(encode({column}, 'hex'))"), HEX_BITS)
            }
            (Stored::Binary, _) => (format!("hex({column})"), HEX_BITS),
            (Stored::Text, Kind::ObjectId) => (upper, HEX_BITS),
            (Stored::Text, Kind::Ulid) => (upper, CROCKFORD_BITS),
            (Stored::Text, Kind::Tsid) => {
                (format!("replace(replace(replace({upper}, 'O', '0'), 'I', '1'), 'L', '1')"), CROCKFORD_BITS)
            }
            // Under MariaDB's sql_mode EMPTY_STRING_IS_NULL, `''` is NULL.
            _ if dialect == Dialect::MySql => (format!("replace({upper}, '-', space(0))"), HEX_BITS),
            _ => (format!("replace({upper}, '-', '')"), HEX_BITS),
        };
        Self { dialect, text, only_ascii, count: (bytes * 8).div_ceil(digit_bits), digit_bits }
    }

    /// The condition that the digits spell an ID with these fields: no wider, and of the right version and variant.
    pub fn condition(&self, fields: &FieldMap) -> String {
        let (text, any) = (&self.text, self.class(0, 0));
        let fixed = fields.pack(|segment| fixed_value(fields, segment));
        let free = fields.pack(|segment| if segment.role == Role::Fixed { 0 } else { u128::MAX });
        let places = (0..self.count).rev().map(|digit| digit * self.digit_bits);
        let classes: Vec<_> = places
            .map(|place| {
                let mask = !free.run(place, self.digit_bits) & ((1 << self.digit_bits) - 1);
                self.class(mask, fixed.run(place, self.digit_bits) & mask)
            })
            .collect();
        if self.dialect == Dialect::Sqlite {
            let shape: String = classes.iter().map(|class| if *class == any { "?" } else { class }).collect();
            return format!("{text} GLOB '{shape}' AND {text} NOT GLOB '*[^{}*'", &any[1..]);
        }
        let repeated = |same: &[String]| match same.len() {
            1 => same[0].clone(),
            count => format!("{}{{{count}}}", same[0]),
        };
        let pattern: String = classes.chunk_by(|a, b| a == b).map(repeated).collect();
        format!("{}{}", self.only_ascii, matches(self.dialect, text, &pattern))
    }

    /// A pattern for one digit whose bits under `mask` are `value`.
    fn class(&self, mask: u128, value: u128) -> String {
        if mask == 0 {
            return if self.digit_bits == HEX_BITS { "[0-9A-F]" } else { "[0-9A-HJKMNP-TV-Z]" }.into();
        }
        let digits = (0..1 << self.digit_bits).zip(ALPHABET.chars());
        let allowed: String = digits.filter(|(digit, _)| digit & mask == value).map(|(_, c)| c).collect();
        if allowed.len() == 1 { allowed } else { format!("[{allowed}]") }
    }

    /// The run of up to 63 `bits` whose lowest is at `place`.
    pub fn run(&self, place: u32, bits: u32) -> String {
        let below = place % self.digit_bits;
        if below + bits > PIECE {
            let low = PIECE - below;
            return sum([times(&self.run(place + low, bits - low), 1 << low), self.run(place, low)]);
        }
        let count = (below + bits).div_ceil(self.digit_bits);
        let first = self.count - place / self.digit_bits - count + 1;
        run(&self.number(first, count), count * self.digit_bits, below, bits)
    }

    /// The value of `count` digits from the position `first`, which counts from 1.
    fn number(&self, first: u32, count: u32) -> String {
        let digits = format!("substr({}, {first}, {count})", self.text);
        match (self.dialect, self.digit_bits) {
            (Dialect::Postgres, HEX_BITS) => format!("('x' || {digits})::bit({})::bigint", count * HEX_BITS),
            (Dialect::MySql, HEX_BITS) => format!("CAST(conv({digits}, 16, 10) AS SIGNED)"),
            (Dialect::DuckDb, HEX_BITS) => format!("CAST('0x' || {digits} AS BIGINT)"),
            _ => sum((0..count)
                .map(|at| times(&self.digit(first + at), 1 << ((count - 1 - at) * self.digit_bits)))),
        }
    }

    fn digit(&self, position: u32) -> String {
        // The search gives 0 for what it does not find, which is right for the digit 0.
        let (alphabet, text) = (&ALPHABET[1..1 << self.digit_bits], &self.text);
        let digit = format!("substr({text}, {position}, 1)");
        match self.dialect {
            Dialect::Postgres => format!("strpos('{alphabet}', {digit})::bigint"),
            Dialect::MySql => format!("instr(_ascii'{alphabet}', {digit})"),
            Dialect::Sqlite | Dialect::DuckDb => format!("instr('{alphabet}', {digit})"),
        }
    }
}
