//! The migration for PostgreSQL.
//!
//! Names and keys reach the server only as literals in temporary tables. The program that uses them is fixed text.

use idwell::backfill::Mapping;
use idwell::internal::output::Dialect::Postgres;
use idwell::internal::output::split_name;
use idwell::internal::words::quoted;
use idwell::{Error, Kind};

use super::Printer;
use crate::failure::Result;

const OPENING: &str = include_str!("opening.sql");
const MIGRATION: &str = include_str!("migration.sql");
const ROWS_PER_INSERT: usize = 1000;

pub struct Migration {
    /// The rows of `idwell_named`.
    columns: Vec<String>,
}

impl Migration {
    pub fn new(table: &str, key: &str, references: &[String]) -> idwell::Result<Self> {
        let bad = |text: &str, form: &str| {
            Error::argument(format!("{} is not {form}", quoted(text)))
                .with_help("a schema may come first; put a name that has a dot in double quotes")
        };
        let parts =
            split_name(table).filter(|parts| parts.len() <= 2).ok_or_else(|| bad(table, "a table's name"))?;
        let mut columns = vec![named(&parts, key, true)?];
        for reference in references {
            match split_name(reference).as_deref() {
                Some([table @ .., column]) if matches!(table.len(), 1 | 2) => {
                    columns.push(named(table, column, false)?);
                }
                _ => return Err(bad(reference, "TABLE.COLUMN")),
            }
        }
        Ok(Self { columns })
    }

    pub fn write(&self, kind: &Kind, mapping: &Mapping, out: &mut Printer) -> Result {
        out.text(OPENING);
        out.text(&format!("INSERT INTO idwell_named VALUES\n{};\n", self.columns.join(",\n")));
        let count = mapping.iter().len();
        for (at, (key, id)) in mapping.iter().enumerate() {
            if at % ROWS_PER_INSERT == 0 {
                out.text("INSERT INTO idwell_map VALUES\n");
            }
            let end = if (at + 1) % ROWS_PER_INSERT == 0 || at + 1 == count { ';' } else { ',' };
            out.row(format!("({}, '{id}'){end}", Postgres.text(&key)))?;
        }
        let column_type = match kind {
            Kind::Uuid | Kind::Uuid7 => "uuid",
            Kind::Snowflake | Kind::Layout(_) => "bigint",
            // Only this collation is sure to sort the text as the IDs sort.
            _ => r#"text COLLATE "C""#,
        };
        out.text(&MIGRATION.replace("{type}", column_type));
        Ok(())
    }
}

fn named(table: &[String], column: &str, is_key: bool) -> idwell::Result<String> {
    let table: Vec<_> = table.iter().map(|part| Postgres.identifier(part)).collect::<idwell::Result<_>>()?;
    Postgres.identifier(column)?;
    Ok(format!("({}, {}, {is_key})", Postgres.text(&table.join(".")), Postgres.text(column)))
}
