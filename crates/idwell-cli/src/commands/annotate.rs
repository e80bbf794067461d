//! `idwell annotate`

use std::io::IsTerminal;

use idwell::Error;
use idwell::internal::columns::{Annotator, NewField};
use idwell::internal::words::quoted;
use idwell_table::{Additions, Destination, Filler, NewColumn, ReadOptions, Row, Table};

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
        let IdColumn { table, column: id_column, cells: ids } =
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

        let (mut bad, mut serials, mut doubtful) = (0, 0, 0);
        let destination =
            if std::io::stdout().is_terminal() { Destination::Terminal } else { Destination::File };
        let filler =
            IdFiller { annotator: Annotator::new(ids, &fields), id_column, bad: 0, faults: Vec::new() };
        table.rewrite(&new, destination, output::flush, filler, |filler| {
            for fault in filler.faults.drain(..).take(REPORTED.saturating_sub(bad) as usize) {
                failure::complain(&fault);
            }
            bad += std::mem::take(&mut filler.bad);
            let counts = filler.annotator.take_serial_numbers();
            (serials, doubtful) = (serials + counts.0, doubtful + counts.1);
        })?;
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

/// Fills rows from their IDs, and keeps the bad ones until it is their turn to be reported.
#[derive(Clone)]
struct IdFiller {
    annotator: Annotator,
    id_column: usize,
    bad: u64,
    /// The errors of the first bad IDs.
    faults: Vec<Error>,
}

impl Filler for IdFiller {
    fn fill(&mut self, row: Row, cells: &mut [String]) -> bool {
        let id = row.cell(self.id_column);
        if id.is_empty() {
            return false;
        }
        let Err(error) = self.annotator.fill(id, cells) else { return true };
        self.bad += 1;
        if self.bad <= REPORTED {
            self.faults.push(error.within(format_args!("row {}", row.number())));
        }
        false
    }

    #[inline]
    fn append(&mut self, row: Row, delimiter: u8, out: &mut Vec<u8>) -> bool {
        self.annotator.append(row.cell(self.id_column), delimiter, out)
    }
}
