//! `idwell annotate`

use std::fmt::Write;
use std::io::IsTerminal;

use idwell::internal::columns::NewField;
use idwell::internal::words::quoted;
use idwell::{Error, Reading};
use idwell_table::{Additions, Destination, NewColumn, ReadOptions, Table};

use crate::failure::{self, Result};
use crate::input::Prints;
use crate::output;
use crate::store::StoreFlags;
use crate::table::{IdColumn, IdColumnFlags, TableFlags};

/// Past this many, bad IDs are only counted.
const REPORTED: u64 = 100;

const EXAMPLES: &str = "\
Examples:
  idwell annotate orders.csv > annotated.csv
  idwell annotate messages.jsonl.gz --column message_id --as discord
  idwell annotate tweets.csv --as twitter --spreadsheet > for-excel.csv";

/// Add the time and fields of each ID to a table
///
/// The table is printed in the form that it came in, with COLUMN_time and a COLUMN_FIELD for each field. It may be
/// CSV, JSON, Parquet, a pg_dump, the output of a database's shell, or a bare list.
///
/// A bad ID leaves its new cells empty and makes the exit status 1; the other rows are still annotated.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    ids: IdColumnFlags,
    /// Name the new columns PREFIX_time and so on [default: the ID column's name]
    #[arg(long = "column-prefix")]
    prefix: Option<String>,
    /// Write IDs as ="…", which a spreadsheet does not round; in JSON, as strings
    #[arg(long)]
    spreadsheet: bool,
    #[command(flatten)]
    store: StoreFlags,
    #[command(flatten)]
    table: TableFlags,
}

impl Args {
    pub fn run(self) -> Result {
        let options = ReadOptions { keeps_everything: true, ..self.table.options() };
        let IdColumn { table, column: id_column, cells: mut ids } =
            self.ids.open(&options, &self.store, Prints::WhileReading)?;
        let sample = table.sample(id_column);
        if ids.look_rounded(&sample) {
            failure::note("these IDs have lost their last digits to rounding, so trust only their times");
        }
        let fields = ids.fields(&sample);
        let prefix = self.free_prefix(&table, id_column, &fields)?;
        let column = |field: &NewField| {
            let name = format!("{prefix}_{}", field.name);
            NewColumn { width: name.len().max(field.length), bits: field.bits, name }
        };
        let new = Additions {
            columns: fields.iter().map(column).collect(),
            id_column,
            protects_numbers: self.spreadsheet,
        };

        let mut bad = 0;
        let destination =
            if std::io::stdout().is_terminal() { Destination::Terminal } else { Destination::File };
        table.rewrite(&new, destination, output::flush, |row, cells| {
            let id = row.cell(id_column);
            if id.is_empty() {
                return false;
            }
            let outcome = ids.read(id).map(|reading| fill(reading, &fields, cells));
            let report = |error: Error| {
                bad += 1;
                if bad <= REPORTED {
                    failure::complain(&error.within(format_args!("row {}", row.number())));
                }
            };
            outcome.map_err(report).is_ok()
        })?;
        let (serials, doubtful) = ids.serial_numbers();
        if serials > 0 {
            failure::note(&format!(
                "rows with a serial number from before Snowflakes, and so no time: {serials}"
            ));
        }
        if doubtful > 0 {
            failure::note(&format!(
                "rows dated to the first minute of the layout's epoch, as any serial number would be: {doubtful}"
            ));
        }
        match bad {
            0 => Ok(()),
            1 => Err(Error::id("1 row has a bad ID, so its new cells are empty").into()),
            _ => Err(Error::id(format!("{bad} rows have a bad ID, so their new cells are empty")).into()),
        }
    }

    /// A prefix under which no new column has the name of an old one.
    fn free_prefix(&self, table: &Table, id_column: usize, fields: &[NewField]) -> Result<String> {
        let clash = |prefix: &str| {
            fields.iter().map(|field| format!("{prefix}_{}", field.name)).find(|name| table.has_column(name))
        };
        let wanted = self.prefix.as_deref().unwrap_or(table.column_name(id_column));
        let Some(taken) = clash(wanted) else { return Ok(wanted.into()) };
        let taken = format!("the table already has a column {}", quoted(&taken));
        if self.prefix.is_some() {
            return Err(Error::argument(taken).with_help("choose another --column-prefix").into());
        }
        let free = (2..)
            .map(|number| format!("{wanted}_{number}"))
            .find(|prefix| clash(prefix).is_none())
            .unwrap_or_default();
        failure::note(&format!(
            "{taken}, so the new ones begin with {}; --column-prefix names them",
            quoted(&free)
        ));
        Ok(free)
    }
}

fn fill(reading: &Reading, fields: &[NewField], cells: &mut [String]) {
    cells[0] = reading.time_text().unwrap_or_default();
    for (name, value) in reading.fields() {
        if let Some(place) = fields.iter().position(|field| field.name == name) {
            write!(cells[place], "{value}").ok();
        }
    }
}
