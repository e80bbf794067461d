//! A column of IDs: which of its values are IDs, and how to reach their bits.

use super::digits::{Digits, matches, plain_text};
use super::syntax::{WORD, run, when};
use super::{Dialect, Stored};
use crate::base::bits::ones;
use crate::formats::common::fields::FieldMap;
use crate::formats::common::resolved::Resolved;
use crate::formats::integer::{SERIALS_END, is_serial};
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(super) struct IdColumn {
    pub dialect: Dialect,
    pub fields: FieldMap,
    source: Source,
    /// What an ID meets. Each is safe to evaluate only where those before it hold.
    conditions: Vec<String>,
}

#[derive(Clone, Debug)]
enum Source {
    /// An integer, whose bit 63 may be its sign.
    Integer(String),
    Digits(Digits),
}

impl IdColumn {
    pub fn new(kind: &Resolved<'_>, dialect: Dialect, name: &str, stored: Option<Stored>) -> Result<Self> {
        let (column, format, fields) = (dialect.identifier(name)?, kind.format, kind.fields());
        let stored = stored.unwrap_or_else(|| {
            Stored::usual(format.is_decimal(), format.is_uuid() && dialect.has_uuid_type())
        });
        let bytes = format.bytes.unwrap_or(0) as u32;
        check_stored(kind.name(), bytes, dialect, stored)?;

        let (source, conditions) = match stored {
            Stored::Integer => integer(dialect, &column, fields.width()),
            Stored::Text if format.is_decimal() => decimal_text(dialect, &column, fields.width()),
            Stored::Text | Stored::Uuid | Stored::Binary => {
                let digits = Digits::new(kind, bytes, dialect, &column, stored);
                let condition = digits.condition(fields);
                (Source::Digits(digits), vec![condition])
            }
        };
        let mut column = Self { dialect, fields: fields.clone(), source, conditions };
        if format.is_decimal() {
            column.conditions.extend(column.is_not_serial());
        }
        Ok(column)
    }

    /// The fields other than the time that a reading lists.
    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields.fields().filter(|field| field.listed).map(|field| field.name())
    }

    /// The run of up to 63 `bits` whose lowest is at `place`.
    pub fn run(&self, place: u32, bits: u32) -> String {
        let width = self.fields.width();
        match &self.source {
            Source::Digits(digits) => digits.run(place, bits),
            Source::Integer(id) if self.dialect == Dialect::DuckDb && width > WORD => {
                format!("CAST({} AS BIGINT)", run(id, width, place, bits))
            }
            // Its bit operators give unsigned numbers, and so would any difference that a user takes.
            Source::Integer(id) if self.dialect == Dialect::MySql => {
                format!("CAST({} AS SIGNED)", run(id, width, place, bits))
            }
            Source::Integer(id) => run(id, width, place, bits),
        }
    }

    /// `value` for an ID, and `NULL` for anything else.
    pub fn if_valid(&self, value: String) -> String {
        self.conditions.iter().rev().fold(value, |value, condition| when(condition, &value))
    }

    /// The condition that leaves out the serial numbers from before a layout's Snowflakes, if it had any.
    fn is_not_serial(&self) -> Option<String> {
        let (mut end, mut above) = (0, SERIALS_END.min(ones(self.fields.width().min(WORD)) as u64 + 1));
        while end < above {
            let middle = end.midpoint(above);
            if is_serial(&self.fields, middle) { end = middle + 1 } else { above = middle }
        }
        let last = end.checked_sub(1)?;
        Some(match &self.source {
            Source::Integer(id) => format!("{id} NOT BETWEEN 0 AND {last}"),
            Source::Digits(digits) => {
                format!("{} > {last} OR {} = 1", digits.run(0, WORD), digits.run(WORD, 1))
            }
        })
    }
}

fn check_stored(kind: &str, bytes: u32, dialect: Dialect, stored: Stored) -> Result<()> {
    let column = match stored {
        Stored::Uuid if bytes != 16 => "a uuid",
        Stored::Integer if bytes != 8 => "an integer",
        _ => return stored.check_in(dialect),
    };
    Err(Error::argument(format!("{column} column cannot hold the IDs of {kind}"))
        .with_help("uuid is for IDs of 16 bytes, and integer for those of 8"))
}

/// A number of any exact type. An ID of 64 bits may be unsigned, or have become negative in a signed column.
fn integer(dialect: Dialect, number: &str, width: u32) -> (Source, Vec<String>) {
    let is_wide = width > WORD;
    let id = match dialect {
        Dialect::Postgres if is_wide => {
            let wrapped = format!("({number} - {})::bigint", 1_u128 << 64);
            format!("(CASE WHEN {number} > {} THEN {wrapped} ELSE {number}::bigint END)", i64::MAX)
        }
        Dialect::Postgres => format!("{number}::bigint"),
        Dialect::MySql => format!("CAST({number} AS UNSIGNED)"),
        Dialect::Sqlite => format!("CAST({number} AS INTEGER)"),
        Dialect::DuckDb if is_wide => format!("(CAST({number} AS HUGEINT) & {})", u64::MAX),
        Dialect::DuckDb => format!("CAST({number} AS BIGINT)"),
    };
    let condition = match dialect {
        // Any column can hold any value, and a number past 63 bits has been rounded to a float.
        Dialect::Sqlite => {
            let is_exact = format!("CAST({id} AS TEXT) = CAST({number} AS TEXT)");
            if is_wide { is_exact } else { format!("{is_exact} AND {id} BETWEEN 0 AND {}", ones(width)) }
        }
        _ => format!("{number} BETWEEN {} AND {}", if is_wide { i64::MIN } else { 0 }, ones(width)),
    };
    (Source::Integer(id), vec![condition])
}

/// An unsigned number as its decimal digits.
fn decimal_text(dialect: Dialect, column: &str, width: u32) -> (Source, Vec<String>) {
    let text = plain_text(dialect, column);
    let wide_type = match dialect {
        Dialect::Postgres | Dialect::MySql => "DECIMAL(20)",
        Dialect::DuckDb => "HUGEINT",
        Dialect::Sqlite => return sqlite_decimal_text(&text, width),
    };
    let (source, mut conditions) = integer(dialect, &format!("CAST({text} AS {wide_type})"), width);
    conditions.insert(0, matches(dialect, &text, "[0-9]{1,20}"));
    (source, conditions)
}

fn sqlite_decimal_text(text: &str, width: u32) -> (Source, Vec<String>) {
    let is_number = format!("length({text}) BETWEEN 1 AND 20 AND {text} NOT GLOB '*[^0-9]*'");
    let condition = format!("{is_number} AND substr('{:020}' || {text}, -20) <= '{:020}'", 0, ones(width));
    let id = if width > WORD {
        // A cast stops at 63 bits. Half of the ID fits, and a shift may then set the sign.
        let tens = format!("CAST(substr({text}, 1, length({text}) - 1) AS INTEGER)");
        let units = format!("CAST(substr({text}, -1) AS INTEGER)");
        format!("((({tens} * 5 + {units} / 2) << 1) | ({units} & 1))")
    } else {
        format!("CAST({text} AS INTEGER)")
    };
    (Source::Integer(id), vec![condition])
}
