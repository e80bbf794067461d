//! `idwell audit`.

mod json;
mod text;

use idwell::Timestamp;

use crate::failure::{Failure, Result, Status};
use crate::input::Prints;
use crate::output;
use crate::store::StoreFlags;
use crate::table::{IdColumn, IdColumnFlags, TableFlags};

const EXAMPLES: &str = "\
Examples:
  idwell audit orders.csv --column id --as twitter
  idwell audit ids.txt.gz --json";

/// Find duplicates, clock steps, shared node numbers and rounding in an export
///
/// Export the rows in their order of arrival, not sorted by ID: only then can a clock step show.
///
/// The exit status is 1 if there is a finding. Disorder, a full sequence and an uneven id % N are only remarks.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_args = reword)]
pub struct Args {
    #[command(flatten)]
    ids: IdColumnFlags,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    store: StoreFlags,
}

/// Gives the flags of [`IdColumnFlags`] this command's own help.
fn reword(arg: clap::Arg) -> clap::Arg {
    match arg.get_id().as_str() {
        "file" => arg.help("A table or a list of IDs, or - for standard input"),
        "column" => arg.help("The column of IDs, by name, number or path, such as tweet.id_str [default: the one likely column]"),
        "kind" => arg.help("The kind, layout or pool:NAME of the IDs [default: the one that fits]"),
        _ => arg,
    }
}

impl Args {
    pub fn run(self) -> Result {
        let IdColumn { mut table, column, cells } =
            self.ids.open(&self.table.options(), &self.store, Prints::AfterReading)?;
        let mut auditor = cells.auditor()?;
        table.for_each_row(|_| (), |row, ()| auditor.push(row.cell(column)))?;
        // This clears the progress bar before the report is printed.
        drop(table);
        let audit = auditor.finish(Timestamp::now());
        if self.json {
            output::show_json(&json::of(&audit))?;
        } else {
            output::show(&text::of(&audit))?;
        }
        if audit.has_findings() { Err(Failure::quiet(Status::BadData)) } else { Ok(()) }
    }
}
