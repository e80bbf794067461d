//! `idwell annotate`

use std::fmt::Write;
use std::io::IsTerminal;

use idwell::internal::words::quoted;
use idwell::{Error, Inspector, Kind, Reading};
use idwell_table::{Additions, Destination, NewColumn, Table};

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
/// CSV, JSON, the output of psql or mysql, or a bare list.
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
        let IdColumn { table, column: id_column, kind } =
            self.ids.open(&self.table, &self.store, Prints::WhileReading)?;
        let sample = table.sample(id_column);
        let inspector = Inspector::new().kind(match kind {
            // The rows past the sample may hold UUIDs of another version.
            kind if !self.ids.is_kind_stated() && kind.is_uuid() => Kind::Uuid,
            kind => kind,
        });
        let fields = fields_of(&inspector, &sample);
        let prefix = self.free_prefix(&table, id_column, &fields)?;
        let column = |(field, width): &(String, usize)| {
            let name = format!("{prefix}_{field}");
            NewColumn { width: name.len().max(*width), name }
        };
        let new = Additions {
            columns: fields.iter().map(column).collect(),
            id_column,
            protects_numbers: self.spreadsheet,
        };

        let (mut readings, mut bad) = (Vec::new(), 0);
        let destination =
            if std::io::stdout().is_terminal() { Destination::Terminal } else { Destination::File };
        table.rewrite(&new, destination, output::flush, |row, cells| {
            let id = row.cell(id_column);
            if id.is_empty() {
                return false;
            }
            let outcome = inspector.read_into(id, &mut readings).map(|()| fill(&readings[0], &fields, cells));
            let report = |error: Error| {
                bad += 1;
                if bad <= REPORTED {
                    failure::complain(&error.within(format_args!("row {}", row.number())));
                }
            };
            outcome.map_err(report).is_ok()
        })?;
        match bad {
            0 => Ok(()),
            1 => Err(Error::id("1 row has a bad ID, so its new cells are empty").into()),
            _ => Err(Error::id(format!("{bad} rows have a bad ID, so their new cells are empty")).into()),
        }
    }

    /// A prefix under which no new column has the name of an old one.
    fn free_prefix(&self, table: &Table, id_column: usize, fields: &[(String, usize)]) -> Result<String> {
        let clash = |prefix: &str| {
            fields.iter().map(|(field, _)| format!("{prefix}_{field}")).find(|name| table.has_column(name))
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

/// The time and then each field, with the length of its longest value in the sample.
fn fields_of(inspector: &Inspector, sample: &[String]) -> Vec<(String, usize)> {
    // The sample may have no valid ID. All zeros is a valid integer, xid or ObjectId, and so still shows the fields.
    let zeros = [1, 20, 24].map(|length| "0".repeat(length));
    let mut fields = vec![("time".to_string(), 0)];
    for reading in sample.iter().chain(&zeros).flat_map(|id| inspector.read(id).unwrap_or_default()) {
        fields[0].1 = fields[0].1.max(reading.time_text().map_or(0, |time| time.len()));
        for (name, value) in reading.fields() {
            let length = value.to_string().len();
            match fields.iter_mut().find(|(known, _)| known == name) {
                Some((_, width)) => *width = length.max(*width),
                None => fields.push((name.into(), length)),
            }
        }
    }
    fields
}

fn fill(reading: &Reading, fields: &[(String, usize)], cells: &mut [String]) {
    cells[0] = reading.time_text().unwrap_or_default();
    for (name, value) in reading.fields() {
        if let Some(place) = fields.iter().position(|(known, _)| known == name) {
            write!(cells[place], "{value}").ok();
        }
    }
}
