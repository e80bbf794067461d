//! SQL expressions that read the time or a field of an ID inside a database.
//!
//! ```
//! use idwell::Layout;
//! use idwell::sql::{Decoder, Dialect};
//!
//! let decoder = Decoder::new(&Layout::JS53.into(), Dialect::Postgres, "id", None)?;
//! assert_eq!(
//!     decoder.field("worker")?,
//!     r#"CASE WHEN "id" BETWEEN 0 AND 9007199254740991 THEN (("id"::bigint >> 7) & 31) END"#
//! );
//! # Ok::<(), idwell::Error>(())
//! ```

mod column;
mod digits;
mod field;
mod syntax;
mod time;

use self::column::IdColumn;
use self::field::Field;
pub use crate::base::sql::{Dialect, Stored};
use crate::base::text::quoted;
use crate::formats::common::format::Family;
use crate::formats::common::resolved::Resolved;
use crate::{Error, Kind, Result};

/// Writes expressions for a column of IDs.
///
/// They agree with [`Inspector`](crate::Inspector), and depend on no setting of the session. They give `NULL` for
/// `NULL`, and for a value that is no ID of the kind. In PostgreSQL they are immutable, so they can be indexed.
///
/// ```
/// use idwell::Kind;
/// use idwell::sql::{Decoder, Dialect, Stored};
///
/// let decoder = Decoder::new(&Kind::Uuid7, Dialect::MySql, "order id", Some(Stored::Binary))?;
/// assert!(decoder.time().contains("hex(`order id`)"));
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Decoder {
    /// The column as each kind that it may hold: one, or the versions of UUID that have a time.
    columns: Vec<IdColumn>,
    kind: String,
}

impl Decoder {
    /// A decoder for IDs of `kind` in the column whose exact name is `column`.
    ///
    /// Unless `stored` says otherwise, the column holds integers as numbers, UUIDs in the `uuid` type of
    /// PostgreSQL or DuckDB, and all else as text. [`Kind::Uuid`] reads each row by its own version.
    ///
    /// ```
    /// use idwell::Kind;
    /// use idwell::sql::{Decoder, Dialect};
    ///
    /// assert!(Decoder::new(&Kind::Ulid, Dialect::Sqlite, "id", None).is_ok());
    /// assert!(Decoder::new(&Kind::Uuid4, Dialect::Sqlite, "id", None).is_err());
    /// ```
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a kind that is not a layout, a UUID with a time,
    /// an ObjectId, a ULID or a TSID; for a column that cannot hold it; and for a name that is empty or has a
    /// control character.
    pub fn new(kind: &Kind, dialect: Dialect, column: &str, stored: Option<Stored>) -> Result<Self> {
        check_kind(&kind.resolve()?)?;
        let kinds = match kind {
            Kind::Uuid => &[Kind::Uuid7, Kind::Uuid6, Kind::Uuid1, Kind::Uuid2],
            _ => std::slice::from_ref(kind),
        };
        let columns = kinds.iter().map(|kind| IdColumn::new(&kind.resolve()?, dialect, column, stored));
        Ok(Self { columns: columns.collect::<Result<_>>()?, kind: kind.to_string() })
    }

    /// The expression for the start of the ID's tick.
    ///
    /// | Dialect | Type | Rounded down to | `NULL` after the year |
    /// |---|---|---|---|
    /// | PostgreSQL | `timestamptz` | a microsecond | 290,000 |
    /// | MySQL | `DATETIME(6)` in UTC | a microsecond | 9999 |
    /// | SQLite | text, as [`Reading::time_text`](crate::Reading::time_text) | a nanosecond | 9999 |
    /// | DuckDB | `TIMESTAMP` in UTC | a microsecond | 290,000 |
    ///
    /// ```
    /// use idwell::Layout;
    /// use idwell::sql::{Decoder, Dialect};
    ///
    /// let time = Decoder::new(&Layout::JS53.into(), Dialect::Postgres, "id", None)?.time();
    /// assert!(time.contains("TIMESTAMP '2025-01-01 00:00:00.000' + "));
    /// # Ok::<(), idwell::Error>(())
    /// ```
    pub fn time(&self) -> String {
        first_of(self.columns.iter().map(time::expression).collect())
    }

    /// The expression for a field that [`Reading::fields`](crate::Reading::fields) lists, or for `time`.
    ///
    /// A field of up to 63 bits is a 64-bit integer. A wider one is a `numeric`, a `DECIMAL` or a `HUGEINT`.
    ///
    /// ```
    /// use idwell::Kind;
    /// use idwell::sql::{Decoder, Dialect};
    ///
    /// let decoder = Decoder::new(&Kind::ObjectId, Dialect::DuckDb, "_id", None)?;
    /// assert!(decoder.field("counter")?.contains(", 19, 6)"));
    /// assert_eq!(decoder.field("shard").unwrap_err().help(), Some("it has time, random, counter"));
    /// # Ok::<(), idwell::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the kind has no such field, and in SQLite for a
    /// field of more than 63 bits.
    pub fn field(&self, name: &str) -> Result<String> {
        if name == "time" {
            return Ok(self.time());
        }
        let columns = self.columns.iter().filter(|column| column.field_names().any(|known| known == name));
        let values = columns.map(|column| Ok(column.if_valid(Field::new(column, name).value()?)));
        let values: Vec<_> = values.collect::<Result<_>>()?;
        if values.is_empty() { Err(self.no_field(name)) } else { Ok(first_of(values)) }
    }

    fn no_field(&self, name: &str) -> Error {
        let mut known = vec!["time"];
        for name in self.columns.iter().flat_map(IdColumn::field_names) {
            if !known.contains(&name) {
                known.push(name);
            }
        }
        Error::argument(format!("{} has no field {} to read", self.kind, quoted(name)))
            .with_help(format!("it has {}", known.join(", ")))
    }
}

fn check_kind(kind: &Resolved<'_>) -> Result<()> {
    let name = kind.name();
    if kind.fields().scale.is_none() {
        let error = Error::argument(format!("{name} holds no time or field that could be decoded"));
        let is_v8 = kind.kind() == Kind::Uuid8;
        return Err(if is_v8 { error.with_help("if these IDs have a layout, give that") } else { error });
    }
    match kind.format.family {
        Family::AnyLayout { .. } => Err(Error::argument(format!("{name} stands for many layouts"))
            .with_help("name one, such as twitter or discord; `idwell inspect ID` shows which fit")),
        Family::Text | Family::UuidText if !matches!(kind.kind(), Kind::ObjectId | Kind::Ulid) => {
            Err(Error::argument(format!("idwell has no SQL that decodes {name}")).with_help(
                "it has for layouts, UUIDs, objectid, ulid and tsid; `idwell annotate` reads an export of any kind",
            ))
        }
        _ => Ok(()),
    }
}

/// The first of `values` that is not `NULL`.
fn first_of(values: Vec<String>) -> String {
    match &values[..] {
        [only] => only.clone(),
        _ => format!("coalesce({})", values.join(", ")),
    }
}
