//! The migration for PostgreSQL.
//!
//! Names and keys reach the server only as literals in temporary tables. The program that uses them is fixed text.

use idwell::backfill::Mapping;
use idwell::internal::output::Dialect::Postgres;
use idwell::internal::output::{POSTGRES_NAME_BYTES, split_name};
use idwell::internal::words::quoted;
use idwell::{Error, Kind};

use super::Printer;
use crate::failure::Result;

const OPENING: &str = include_str!("sql/opening.sql");
const NAMES: &str = include_str!("sql/names.sql");
const MIGRATION: &str = concat!(
    include_str!("sql/columns.sql"),
    include_str!("sql/aside.sql"),
    include_str!("sql/rewrite.sql"),
    include_str!("sql/closing.sql"),
);
const ROWS_PER_INSERT: usize = 1000;

/// The names that the user gave.
pub struct Names<'a> {
    pub table: &'a str,
    pub key: &'a str,
    pub references: &'a [String],
    pub default: Option<&'a str>,
    pub old_column: Option<&'a str>,
}

pub struct Migration {
    /// The rows of `idwell_named`.
    columns: Vec<String>,
    /// The call that becomes the key's default, as a literal.
    default: Option<String>,
    /// The name of the column for the old key, as a literal.
    old_column: Option<String>,
}

impl Migration {
    pub fn new(names: &Names<'_>) -> idwell::Result<Self> {
        let table = in_schema(names.table, "a table's name")?;
        let mut columns = vec![named(&table, names.key, true)?];
        for reference in names.references {
            match split_name(reference).as_deref() {
                Some([table @ .., column]) if matches!(table.len(), 1 | 2) => {
                    columns.push(named(table, column, false)?);
                }
                _ => return Err(misshapen(reference, "TABLE.COLUMN")),
            }
        }
        Ok(Self {
            columns,
            default: names.default.map(call).transpose()?,
            old_column: names.old_column.map(|column| old_column(column, names.key)).transpose()?,
        })
    }

    pub fn write(&self, kind: &Kind, mapping: &Mapping, out: &mut Printer) -> Result {
        let (new_type, declaration) = match kind {
            Kind::Uuid | Kind::Uuid7 => ("uuid", "uuid"),
            Kind::Snowflake | Kind::Layout(_) => ("bigint", "bigint"),
            // Only this collation is sure to sort the text as the IDs sort.
            _ => ("text", r#"text COLLATE "C""#),
        };
        let [default, old_column] =
            [&self.default, &self.old_column].map(|it| it.as_deref().unwrap_or("NULL"));
        out.text(OPENING);
        out.text(&format!(
            "INSERT INTO idwell_options VALUES ('{new_type}', '{declaration}', {default}, {old_column});\n"
        ));
        out.text(&format!("INSERT INTO idwell_named VALUES\n{};\n", self.columns.join(",\n")));
        out.text(NAMES);
        let count = mapping.iter().len();
        for (at, (key, id)) in mapping.iter().enumerate() {
            if at % ROWS_PER_INSERT == 0 {
                out.text("INSERT INTO idwell_map VALUES\n");
            }
            let end = if (at + 1) % ROWS_PER_INSERT == 0 || at + 1 == count { ';' } else { ',' };
            out.row(format!("({}, '{id}'){end}", Postgres.text(&key)))?;
        }
        out.text(MIGRATION);
        Ok(())
    }
}

fn misshapen(text: &str, form: &str) -> Error {
    Error::argument(format!("{} is not {form}", quoted(text)))
        .with_help("a schema may come first; put a name that has a dot in double quotes")
}

/// The parts of a name that may have a schema.
fn in_schema(text: &str, form: &str) -> idwell::Result<Vec<String>> {
    let is_name = |parts: &Vec<String>| parts.len() <= 2 && !parts.iter().any(String::is_empty);
    split_name(text).filter(is_name).ok_or_else(|| misshapen(text, form))
}

fn qualified(parts: &[String]) -> idwell::Result<String> {
    let parts: Vec<_> = parts.iter().map(|part| Postgres.identifier(part)).collect::<idwell::Result<_>>()?;
    Ok(parts.join("."))
}

fn named(table: &[String], column: &str, is_key: bool) -> idwell::Result<String> {
    Postgres.identifier(column)?;
    Ok(format!("({}, {}, {is_key})", Postgres.text(&qualified(table)?), Postgres.text(column)))
}

fn call(function: &str) -> idwell::Result<String> {
    if function.ends_with(')') {
        return Err(Error::argument(format!("{} is a call, not a function's name", quoted(function)))
            .with_help("give --default the name alone, of a function that takes no arguments"));
    }
    Ok(Postgres.text(&format!("{}()", qualified(&in_schema(function, "a function's name")?)?)))
}

fn old_column(column: &str, key: &str) -> idwell::Result<String> {
    Postgres.identifier(column)?;
    if column == key {
        return Err(Error::argument(format!("{} is the key's own column", quoted(column)))
            .with_help("give --keep-old the name of a new column, such as old_id"));
    }
    if column.len() > POSTGRES_NAME_BYTES {
        return Err(Error::argument(format!("{} is too long for a column's name", quoted(column)))
            .with_help(format!("PostgreSQL allows {POSTGRES_NAME_BYTES} bytes")));
    }
    Ok(Postgres.text(column))
}
