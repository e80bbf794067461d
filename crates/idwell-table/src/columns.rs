//! Finding the column that the user means.

use idwell::internal::columns::unrounded;
use idwell::internal::words::quoted;
use idwell::{Error, Result};

use crate::Table;
use crate::cells::{is_same_name, names_an_id, trim};
use crate::detect::{is_id, is_made_id};

/// How many names an error lists, and how many cells of a column are tried as IDs.
const FEW: usize = 20;

impl Table {
    /// The column of this name, whatever its case and surrounding spaces, or else of this number from 1.
    pub fn column(&self, name: &str) -> Result<usize> {
        let mut found = self.columns_where(|column| trim(&self.names[column]) == trim(name));
        if found.is_empty() {
            found = self.columns_where(|column| is_same_name(&self.names[column], name));
        }
        if found.is_empty() {
            found = self.columns_where(|column| name.parse() == Ok(column + 1));
        }
        let error = match found[..] {
            [column] => return Ok(column),
            [] => Error::argument(format!("{} has no column {}", self.name(), quoted(name)))
                .with_help(format!("its columns are {}", self.list(0..self.names.len()))),
            [first, second, ..] => {
                Error::argument(format!("{} has several columns {}", self.name(), quoted(name)))
                    .with_help(format!("give the column's number: {} or {}", first + 1, second + 1))
            }
        };
        Err(error)
    }

    /// The stated column, or else the one likely column.
    pub fn id_column(&self, stated: Option<&str>) -> Result<usize> {
        if let Some(name) = stated {
            return self.column(name);
        }
        let holds = |column, test: fn(&str) -> bool| {
            let cells: Vec<_> = self.sample_cells(column).take(FEW).collect();
            2 * cells.iter().filter(|text| test(text) || unrounded(text).is_some()).count()
                >= cells.len().max(1)
        };
        let mut likely = self.columns_where(|column| self.names.len() == 1 || holds(column, is_made_id));
        if likely.is_empty() {
            likely = self.columns_where(|column| names_an_id(&self.names[column]));
        }
        // Kinds that are only read come last, so that a new one does not change which column a script gets.
        if likely.is_empty() {
            likely = self.columns_where(|column| holds(column, is_id));
        }
        let is_key = |&column: &usize| ["id", "_id"].iter().any(|key| is_same_name(&self.names[column], key));
        if likely.iter().filter(|column| is_key(column)).count() == 1 {
            likely.retain(is_key);
        }
        let error = match likely[..] {
            [column] => return Ok(column),
            [] => format!(
                "no column of {} looks like IDs: it has {}",
                self.name(),
                self.list(0..self.names.len())
            ),
            _ => format!("several columns of {} could be the IDs: {}", self.name(), self.list(likely)),
        };
        Err(Error::argument(error).with_help("name one with --column"))
    }

    pub fn column_name(&self, column: usize) -> &str {
        trim(&self.names[column])
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.names.iter().any(|known| is_same_name(known, name))
    }

    fn columns_where(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.names.len()).filter(|&column| test(column)).collect()
    }

    fn list(&self, columns: impl IntoIterator<Item = usize>) -> String {
        let mut columns = columns.into_iter().map(|column| quoted(self.column_name(column)));
        let listed = columns.by_ref().take(FEW).collect::<Vec<_>>().join(", ");
        match columns.count() {
            0 => listed,
            more => format!("{listed} and {more} more"),
        }
    }
}
