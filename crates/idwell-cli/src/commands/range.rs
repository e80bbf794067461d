//! `idwell range`

use idwell::internal::output::Predicate;
use idwell::sql::{Dialect, Stored};
use idwell::{IdRange, Kind};
use jiff::tz::TimeZone;
use serde_json::json;

use crate::args::{self, Zone};
use crate::failure::{self, Result};
use crate::output::{self, FAINT, STRONG, labelled};
use crate::store::StoreFlags;

const EXAMPLES: &str = "\
Examples:
  idwell range v7 2025-05-26 --tz Asia/Seoul --sql postgres
  idwell range discord 2025-05-01 2025-06-01 --json
  idwell range objectid \"2025-05-26 09:00\" \"2025-05-26 17:00\" --mongo
  idwell range ulid 2025-05-26 --sql mysql --column order_id --stored binary";

/// Turn a day or a period into ID bounds, or into a condition for a database
///
/// Every ID of the period has from <= id < to, so a primary key can serve as a time index. The period is widened to
/// the kind's whole ticks, and clamped to the times that it can hold.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A kind, layout or pool:NAME that sorts by time
    #[arg(value_parser = args::kind)]
    kind: Kind,
    /// The start; a date alone means that whole day
    from: String,
    /// The end, which is no part of the period, even if it is a date
    to: Option<String>,
    /// Print the condition of a WHERE
    #[arg(long, value_name = "DATABASE", group = "database", ignore_case = true)]
    sql: Option<SqlDialect>,
    /// Print a filter for the MongoDB shell
    #[arg(long, group = "database")]
    mongo: bool,
    /// The column's exact name, which will be quoted [default: id, or _id with --mongo]
    #[arg(long, value_name = "NAME", requires = "database")]
    column: Option<String>,
    /// How the column holds the ID [default: the database's own type for it, or else text]
    #[arg(long, value_name = "TYPE", requires = "database", ignore_case = true)]
    stored: Option<Column>,
    /// The prefix of a TypeID
    #[arg(long, value_name = "TEXT")]
    prefix: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    zone: Zone,
    #[command(flatten)]
    store: StoreFlags,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum SqlDialect {
    #[value(alias = "postgresql")]
    Postgres,
    #[value(alias = "mariadb")]
    Mysql,
    Sqlite,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum Column {
    Uuid,
    Text,
    Binary,
    Integer,
}

impl Column {
    pub(super) fn stored(self) -> Stored {
        match self {
            Self::Uuid => Stored::Uuid,
            Self::Text => Stored::Text,
            Self::Binary => Stored::Binary,
            Self::Integer => Stored::Integer,
        }
    }
}

impl Args {
    pub fn run(self) -> Result {
        let zone = self.zone.stated()?.unwrap_or(TimeZone::UTC);
        let kind = self.store.resolve(&self.kind)?;
        let range = IdRange::parse_in(&kind, &self.from, self.to.as_deref(), &zone)?;
        let range = self.prefix.as_deref().into_iter().try_fold(range, IdRange::with_prefix)?;
        let predicate = self.predicate(&range)?;

        range.notes().iter().for_each(|note| failure::note(note));
        if kind == Kind::TypeId && self.prefix.is_none() && matches!(self.stored, None | Some(Column::Text)) {
            failure::note("these bounds are for TypeIDs without a prefix; give yours with --prefix");
        }
        predicate.iter().filter_map(|predicate| predicate.note).for_each(failure::note);

        let (from, to) = (range.lower().to_string(), range.upper().map(|id| id.to_string()));
        match (predicate, self.json) {
            (Some(predicate), true) => {
                output::show_json(&json!({ "from": from, "to": to, "predicate": predicate.text }))
            }
            (None, true) => output::show_json(&json!({ "from": from, "to": to })),
            (Some(predicate), false) => output::show(&(predicate.text + "\n")),
            (None, false) => {
                let (period, to) = (range.period(), to.unwrap_or_else(|| "no bound".into()));
                let width = from.len().max(to.len());
                let line =
                    |label, id, time| labelled(label, STRONG, format!("{id:width$}  {FAINT}{time}{FAINT:#}"));
                output::show(&(line("from (>=)", from, period.start) + &line("to (<)", to, period.end)))
            }
        }
    }

    fn predicate(&self, range: &IdRange) -> idwell::Result<Option<Predicate>> {
        let column = self.column.as_deref();
        let stored = self.stored.map(Column::stored);
        let dialect = match self.sql {
            Some(SqlDialect::Postgres) => Dialect::Postgres,
            Some(SqlDialect::Mysql) => Dialect::MySql,
            Some(SqlDialect::Sqlite) => Dialect::Sqlite,
            None if self.mongo => return Predicate::mongo(range, column.unwrap_or("_id"), stored).map(Some),
            None => return Ok(None),
        };
        Predicate::sql(range, dialect, column.unwrap_or("id"), stored).map(Some)
    }
}
