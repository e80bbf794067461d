//! Writing a table again with more columns, and all else as it was.

use idwell::Error;

use crate::table::Rows;
use crate::{Row, Table};

#[derive(Debug)]
pub struct NewColumn {
    pub name: String,
    /// The usual length of its values, for a table that is aligned.
    pub width: usize,
    /// The width of its numbers, for a form that has types. None for a time.
    pub bits: Option<u32>,
}

impl NewColumn {
    pub(crate) fn fits_bigint(&self) -> bool {
        self.bits.is_some_and(|bits| bits < 64)
    }
}

#[derive(Debug)]
pub struct Additions {
    pub columns: Vec<NewColumn>,
    pub id_column: usize,
    /// Whether long numbers, the IDs among them, are written so that nothing rounds them.
    pub protects_numbers: bool,
}

/// Where the rewritten table goes, which decides how its text is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A file or a pipe, which gets the encoding that the table came in.
    File,
    /// A terminal, which gets UTF-8 with control characters escaped.
    Terminal,
}

/// Fills the new cells. Each thread works with a clone.
pub trait Filler: Clone + Send {
    /// Fills a row's new cells, which are empty, and says whether the row's ID is valid.
    fn fill(&mut self, row: Row, cells: &mut [String]) -> bool;

    /// A quicker way for a valid ID: appends each new cell after `delimiter`. Each must begin with a digit, and have
    /// only letters, digits and `-:.`. If it returns false, it has done nothing, and the row goes to `fill`.
    fn append(&mut self, _row: Row, _delimiter: u8, _out: &mut Vec<u8>) -> bool {
        false
    }
}

impl Table {
    /// Passes the table with its new columns to `write`, in chunks that `write` must empty. The table must have been
    /// opened with [`keeps_everything`](crate::ReadOptions::keeps_everything).
    ///
    /// `settle` gets a filler after each run of rows that it filled, in the rows' order and before they are written.
    pub fn rewrite<F: Filler, E: From<Error> + Send>(
        self,
        new: &Additions,
        destination: Destination,
        write: impl FnMut(&mut Vec<u8>) -> Result<(), E> + Send,
        mut filler: F,
        mut settle: impl FnMut(&mut F) + Send,
    ) -> Result<(), E> {
        let refuse = |cause, help| Err(Error::argument(cause).with_help(help).into());
        match self.rows {
            Rows::Text(rows) if !new.protects_numbers || rows.can_protect_numbers() => {
                rows.rewrite(new, destination, self.threads, write, filler, settle)
            }
            _ if new.protects_numbers => refuse(
                "--spreadsheet needs CSV, JSON or a list",
                "export the table as CSV, as psql --csv does",
            ),
            Rows::Parquet(rows) if destination == Destination::File => {
                rows.rewrite(new, write, |row, cells| {
                    filler.fill(row, cells);
                    settle(&mut filler);
                })
            }
            _ => {
                refuse("the output is Parquet, which a terminal cannot show", "send it to a new file with >")
            }
        }
    }
}
