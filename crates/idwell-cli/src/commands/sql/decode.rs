//! `idwell sql decode`

use idwell::Kind;
use idwell::sql::{Decoder, Dialect};

use crate::commands::range::Column;
use crate::failure::Result;
use crate::store::StoreFlags;
use crate::{args, output};

const EXAMPLES: &str = "\
Examples:
  idwell sql decode discord --dialect postgres
  idwell sql decode twitter --dialect duckdb --column tweet_id --field worker
  idwell sql decode v7 --dialect mysql --stored binary";

/// Print the SQL expression for the time in a column of IDs, or for a field
///
/// The time is a timestamptz in PostgreSQL, a DATETIME in MySQL, a TIMESTAMP in DuckDB, and text such as
/// 2016-04-30T11:18:25.796Z in SQLite; the last three are in UTC. A value that is no ID of the kind gives NULL, as
/// does a time past the database's range. In PostgreSQL the expression can be indexed, or fill a generated column.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A layout, pool:NAME, uuid, v1, v2, v6, v7, objectid, ulid or tsid
    #[arg(value_parser = args::kind)]
    kind: Kind,
    /// Whose SQL to print
    #[arg(long, value_name = "DATABASE", ignore_case = true)]
    dialect: Database,
    /// The column's exact name, which will be quoted
    #[arg(long, value_name = "NAME", default_value = "id")]
    column: String,
    /// The field to read, as `idwell inspect` names it
    #[arg(long, value_name = "NAME", default_value = "time")]
    field: String,
    /// How the column holds the ID [default: the database's own type for it, or else text]
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    stored: Option<Column>,
    #[command(flatten)]
    store: StoreFlags,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Database {
    #[value(alias = "postgresql")]
    Postgres,
    #[value(alias = "mariadb")]
    Mysql,
    Sqlite,
    Duckdb,
}

impl Args {
    pub fn run(self) -> Result {
        let dialect = match self.dialect {
            Database::Postgres => Dialect::Postgres,
            Database::Mysql => Dialect::MySql,
            Database::Sqlite => Dialect::Sqlite,
            Database::Duckdb => Dialect::DuckDb,
        };
        let kind = self.store.resolve(&self.kind)?;
        let decoder = Decoder::new(&kind, dialect, &self.column, self.stored.map(Column::stored))?;
        output::show(&(decoder.field(&self.field)? + "\n"))
    }
}
