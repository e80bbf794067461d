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

impl Table {
    /// Passes the table with its new columns to `write`, in chunks that `write` must empty. The table must have been
    /// opened with [`keeps_everything`](crate::ReadOptions::keeps_everything).
    ///
    /// `fill` gets each row and its new cells, which are empty. It fills them, and says whether the row's ID is valid.
    pub fn rewrite<E: From<Error> + Send>(
        self,
        new: &Additions,
        destination: Destination,
        write: impl FnMut(&mut Vec<u8>) -> Result<(), E> + Send,
        fill: impl FnMut(Row, &mut [String]) -> bool,
    ) -> Result<(), E> {
        let refuse = |cause, help| Err(Error::argument(cause).with_help(help).into());
        match self.rows {
            Rows::Text(rows) if !new.protects_numbers || rows.can_protect_numbers() => {
                rows.rewrite(new, destination, write, fill)
            }
            _ if new.protects_numbers => refuse(
                "--spreadsheet needs CSV, JSON or a list",
                "export the table as CSV, as psql --csv does",
            ),
            Rows::Parquet(rows) if destination == Destination::File => rows.rewrite(new, write, fill),
            _ => {
                refuse("the output is Parquet, which a terminal cannot show", "send it to a new file with >")
            }
        }
    }
}
