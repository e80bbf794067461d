//! `idwell backfill`

mod csv;
mod postgres;

use std::io::IsTerminal;
use std::path::PathBuf;

use idwell::backfill::{Backfill, Mapping};
use idwell::internal::words::printable;
use idwell::{Error, Kind, Timestamp};
use idwell_pool::BackfillFence;
use idwell_table::{KeyReader, ReadOptions};

use self::postgres::{Migration, Names};
use crate::args;
use crate::failure::{self, Result};
use crate::input::Prints;
use crate::output::{self, CHUNK};
use crate::progress::Progress;
use crate::store::StoreFlags;
use crate::table::{self, TableFlags, TimeFlags};

const EXAMPLES: &str = "\
Examples:
  idwell backfill users.csv --key id --time created_at --to v7 --salt users
  idwell backfill users.csv --key id --time created_at --to v7 --sql postgres --table users --fk orders.user_id
  idwell backfill orders.csv --key id --time created_at --to pool:orders --field datacenter=31 --field worker=31
  idwell backfill users.csv --key id --time created_at --to v7 --sql postgres --table users --default uuidv7 --keep-old old_id";

/// Give a table's rows new IDs that carry their creation times
///
/// Prints CSV with the header old,new, or a migration. Rows of one tick sort by key, and the same rows always get
/// the same IDs. If a row is at fault, nothing is printed.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An export of the table, or - for standard input
    file: PathBuf,
    /// The column of the present keys
    #[arg(long, value_name = "COLUMN")]
    key: String,
    /// The column of the creation times
    #[arg(long, value_name = "COLUMN")]
    time: String,
    /// v7, ulid, objectid, a Snowflake's preset or layout, or pool:NAME
    #[arg(long, value_name = "KIND", value_parser = args::kind)]
    to: Kind,
    /// Sets these IDs apart from another table's; a secret one also hides the old keys
    #[arg(long, value_name = "TEXT")]
    salt: Option<String>,
    /// The encoding of the keys, such as shift_jis [default: UTF-8, or else Windows-1252]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Pin a node field; a Snowflake needs all of them
    #[arg(long = "field", value_name = "NAME=VALUE", value_parser = args::field)]
    fields: Vec<(String, u64)>,
    /// Print a migration that changes the keys and their foreign keys in one transaction
    #[arg(long, value_name = "DATABASE", requires = "table", ignore_case = true)]
    sql: Option<Sql>,
    /// The table to migrate, by its exact name
    #[arg(long, value_name = "[SCHEMA.]TABLE", requires = "sql")]
    table: Option<String>,
    /// A column that holds the table's keys; those with a FOREIGN KEY constraint are found without it
    #[arg(long = "fk", value_name = "[SCHEMA.]TABLE.COLUMN", requires = "sql", num_args = 1..)]
    references: Vec<String>,
    /// Make this function the key's default, such as one from `idwell sql generator` [default: the key has none]
    #[arg(long, value_name = "[SCHEMA.]FUNCTION", requires = "sql")]
    default: Option<String>,
    /// Keep each row's old key in a new column of this name
    #[arg(long, value_name = "COLUMN", requires = "sql")]
    keep_old: Option<String>,
    #[command(flatten)]
    store: StoreFlags,
    #[command(flatten, next_help_heading = "Reading times")]
    times: TimeFlags,
    #[command(flatten, next_help_heading = "Reading the file")]
    format: TableFlags,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Sql {
    #[value(alias = "postgresql")]
    Postgres,
}

impl Args {
    pub fn run(self) -> Result {
        if self.table.is_some() && self.key.trim().parse::<usize>().is_ok() {
            let error = Error::argument("a migration needs the key column's name, not its number");
            return Err(error
                .with_help("export the table with its header, and name the column with --key")
                .into());
        }
        // A fault in these names should not wait for the whole file.
        self.migration(self.key.rsplit('.').next().unwrap_or_default())?;
        let fence = self.fence()?;
        let (mapping, key) = self.map(&fence)?;
        let migration = self.migration(key)?;
        if mapping.is_numbered() {
            failure::note(
                "the rows of each tick are numbered, so an ID holds only until a row of its tick is added or removed",
            );
        }
        if self.to.integer_layout().is_some() && !self.store.is_stated() {
            failure::note("no shared store was asked; if a pool issues these IDs, use --to pool:NAME");
        }
        if migration.is_some() && self.default.is_none() {
            failure::note(
                "the migration drops any default or identity of the key, so each INSERT must then give an ID; \
                 --default FUNCTION sets a new default",
            );
        }
        let Some(migration) = migration else { return csv::write(&mapping) };
        let mut out = Printer::new(&mapping);
        migration.write(fence.kind(), &mapping, &mut out)?;
        output::flush(&mut out.buffer)
    }

    fn migration(&self, key: &str) -> idwell::Result<Option<Migration>> {
        let names = self.table.as_deref().map(|table| Names {
            table,
            key: key.trim(),
            references: &self.references,
            default: self.default.as_deref(),
            old_column: self.keep_old.as_deref(),
        });
        names.as_ref().map(Migration::new).transpose()
    }

    fn fence(&self) -> idwell::Result<BackfillFence> {
        // Connecting checks the URL, and refuses the default store in Kubernetes. Neither should stop a backfill that
        // has no use for that store.
        let uses_store =
            matches!(self.to, Kind::Pool(_)) || self.to.integer_layout().is_some() && self.store.is_stated();
        let store = if uses_store { Some(self.store.connect()?) } else { None };
        BackfillFence::new(&self.to, &self.fields, store.as_ref())
    }

    /// The new IDs, and the key column's name within its table.
    fn map(&self, fence: &BackfillFence) -> Result<(Mapping, &str)> {
        let rows = Backfill::on_node(fence.kind(), &self.fields)?;
        let mut rows = self.salt.as_deref().into_iter().try_fold(rows, Backfill::with_salt)?;
        let mut times = self.times.reader()?;
        let mut keys = KeyReader::default();
        let options = ReadOptions { encoding: self.encoding.clone(), ..self.format.options() };
        let mut table = table::open(&self.file, Prints::AfterReading, &options, &[&self.key, &self.time])?;
        let (key, time) = (table.column(&self.key)?, table.column(&self.time)?);
        let ahead = times.clone();
        table.for_each_row(
            |row| ahead.read_alone(row.cell(time)),
            |row, lone| {
                let at_row = |error: Error| error.within(format_args!("row {}", row.number()));
                let created = times.confirm(row.cell(time), lone).map_err(at_row)?;
                fence.check(created).map_err(at_row)?;
                rows.push(keys.read(&row, key).map_err(at_row)?, created)
                    .map_err(|error| self.advise(error, fence.kind(), created))
            },
        )?;
        keys.notes().for_each(failure::note);
        Ok((rows.finish()?, table.without_lead(&self.key)))
    }

    /// The library advises another layout for a row that is too old, but a pool cannot be given one.
    fn advise(&self, error: Error, kind: &Kind, created: Timestamp) -> Error {
        let is_too_old = kind.integer_layout().is_some_and(|layout| created < layout.epoch());
        if !(is_too_old && matches!(self.to, Kind::Pool(_))) {
            return error;
        }
        error.with_help(
            "a pool's epoch cannot change, so create a pool whose epoch is before the oldest row, such as \
             twitter (November 2010) or a layout of your own; or use --to v7",
        )
    }
}

/// Standard output for a migration, in chunks.
struct Printer {
    buffer: Vec<u8>,
    progress: Progress,
    is_terminal: bool,
}

impl Printer {
    fn new(mapping: &Mapping) -> Self {
        let progress = Progress::of_ids(mapping.iter().len() as u64);
        Self { buffer: Vec::new(), progress, is_terminal: std::io::stdout().is_terminal() }
    }

    fn text(&mut self, text: &str) {
        self.buffer.extend_from_slice(text.as_bytes());
    }

    /// One row's line. Its key is exact, except that a terminal gets control characters escaped.
    fn row(&mut self, line: String) -> Result {
        self.text(&if self.is_terminal { printable(&line) } else { line });
        self.text("\n");
        self.progress.advance(1);
        if self.buffer.len() < CHUNK { Ok(()) } else { output::flush(&mut self.buffer) }
    }
}
