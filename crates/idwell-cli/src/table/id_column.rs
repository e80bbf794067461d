//! The flags that name a table's column of IDs, which `annotate` and `audit` share.

use std::path::PathBuf;

use idwell::internal::columns::kind_of_column;
use idwell::{Kind, Result};
use idwell_table::Table;

use super::TableFlags;
use crate::args;
use crate::input::Prints;
use crate::store::StoreFlags;

#[derive(Debug, clap::Args)]
pub struct IdColumnFlags {
    /// The table, or - for standard input
    file: PathBuf,
    /// The column of IDs, by name or number [default: the one likely column]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Read the IDs as this kind, layout or pool:NAME [default: detected]
    #[arg(long = "as", value_name = "KIND", value_parser = args::kind)]
    kind: Option<Kind>,
}

/// An open table, and where and what its IDs are.
pub struct IdColumn {
    pub table: Table,
    pub column: usize,
    /// The kind that `--as` names or, without it, the one that the first rows show. Never a pool.
    pub kind: Kind,
}

impl IdColumnFlags {
    pub fn open(&self, reading: &TableFlags, store: &StoreFlags, prints: Prints) -> Result<IdColumn> {
        let stated = self.kind.as_ref().map(|kind| store.resolve(kind)).transpose()?;
        let table = reading.open(&self.file, prints, self.column.as_deref().as_slice())?;
        let column = table.id_column(self.column.as_deref())?;
        let kind = kind_of_column(&table.sample(column), stated, "--as", "--column")?;
        Ok(IdColumn { table, column, kind })
    }

    pub fn is_kind_stated(&self) -> bool {
        self.kind.is_some()
    }
}
