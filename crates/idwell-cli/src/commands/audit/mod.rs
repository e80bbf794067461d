//! `idwell audit`.

mod json;
mod text;

use std::path::PathBuf;

use idwell::audit::Auditor;
use idwell::{Kind, Timestamp};

use crate::failure::{Failure, Result, Status};
use crate::store::Store;
use crate::table::{Table, TableFlags, kind_of};
use crate::{args, output};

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
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A table or a list of IDs, or - for standard input
    file: PathBuf,
    /// The column of IDs [default: the one likely column]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The kind, layout or pool:NAME of the IDs [default: the one that fits]
    #[arg(long = "as", value_name = "KIND", value_parser = args::kind)]
    kind: Option<Kind>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    store: Store,
}

impl Args {
    pub fn run(self) -> Result {
        let stated = self.kind.as_ref().map(|kind| self.store.resolve(kind)).transpose()?;
        let mut table = Table::open(&self.file, &self.table, self.column.as_deref().as_slice())?;
        let column = table.id_column(self.column.as_deref())?;
        let mut auditor = Auditor::new(kind_of(&table.sample(column), stated)?)?;
        while let Some(row) = table.next()? {
            auditor.push(row.cell(column))?;
        }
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
