//! One field of a column's IDs, joined from its runs of bits.

use super::Dialect;
use super::column::IdColumn;
use super::syntax::{WORD, sum, times};
use crate::{Error, Result};

/// Where a field of up to 121 bits is cut, so that both parts fit an integer.
const CUT: u32 = 60;

pub(super) struct Field<'a> {
    column: &'a IdColumn,
    name: &'a str,
    pub bits: u32,
}

impl<'a> Field<'a> {
    pub fn new(column: &'a IdColumn, name: &'a str) -> Self {
        Self { column, name, bits: column.fields.bits_of(name) }
    }

    /// The field's bits from `low` up to but not including `high`, which are at most 63.
    pub fn part(&self, low: u32, high: u32) -> String {
        let own = self.column.fields.placed().filter(|(segment, _)| segment.name == self.name);
        sum(own.filter_map(|(segment, place)| {
            let (from, to) = (low.max(segment.shift), high.min(segment.shift + segment.bits));
            (from < to)
                .then(|| times(&self.column.run(place + from - segment.shift, to - from), 1 << (from - low)))
        }))
    }

    /// The whole field, in a wider type than an integer if it needs one.
    pub fn value(&self) -> Result<String> {
        let wide_type = match self.column.dialect {
            _ if self.bits <= WORD => return Ok(self.part(0, self.bits)),
            Dialect::Postgres => "numeric",
            Dialect::MySql => "DECIMAL(20)",
            Dialect::DuckDb => "HUGEINT",
            Dialect::Sqlite => {
                let message = format!(
                    "the field {} has {} bits, and SQLite's integers hold {WORD}",
                    self.name, self.bits
                );
                return Err(
                    Error::argument(message).with_help("read it from an export, with `idwell annotate`")
                );
            }
        };
        let high = format!("CAST({} AS {wide_type})", self.part(CUT, self.bits));
        Ok(sum([times(&high, 1 << CUT), self.part(0, CUT)]))
    }
}
