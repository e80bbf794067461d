//! The flags that name a table's column of IDs, which `annotate` and `audit` share.

use std::path::PathBuf;

use idwell::convert::Form;
use idwell::internal::columns::{IdCells, Settings};
use idwell::{Kind, Result};
use idwell_table::{ReadOptions, Table};

use crate::args;
use crate::input::Prints;
use crate::store::StoreFlags;

const SETTINGS: Settings = Settings { kind: "--as", form: "--from", column: "--column" };

#[derive(Debug, clap::Args)]
pub struct IdColumnFlags {
    /// The table, or - for standard input
    file: PathBuf,
    /// The column of IDs, by name, number or path, such as tweet.id_str [default: the one likely column]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Read the IDs as this kind, layout or pool:NAME [default: detected]
    #[arg(long = "as", value_name = "KIND", value_parser = args::kind)]
    kind: Option<Kind>,
    /// Read the IDs as written in this form of convert's, such as mysql-swap or guid-bytes
    #[arg(long = "from", value_name = "FORM", value_parser = args::parsed::<Form>)]
    form: Option<Form>,
}

/// An open table, and where and what its IDs are.
pub struct IdColumn {
    pub table: Table,
    pub column: usize,
    pub cells: IdCells,
}

impl IdColumnFlags {
    pub fn open(&self, options: &ReadOptions, store: &StoreFlags, prints: Prints) -> Result<IdColumn> {
        let stated = self.kind.as_ref().map(|kind| store.resolve(kind)).transpose()?;
        let mut table = super::open(&self.file, prints, options, self.column.as_deref().as_slice())?;
        let column = table.id_column(self.column.as_deref())?;
        let cells = IdCells::new(&table.sample(column), stated, self.form.clone(), SETTINGS)?;
        Ok(IdColumn { table, column, cells })
    }
}
