//! Finding the column that the user means.

use idwell::internal::columns::{is_bare_id, unrounded};
use idwell::internal::words::quoted;
use idwell::{Error, Result};

use crate::Table;
use crate::cells::{after_lead, is_id, is_same_name, names_an_id, trim};
use crate::table::Rows;

/// How many names an error lists, and how many cells of a column are tried as IDs.
const FEW: usize = 20;

impl Table {
    /// The column of this name, whatever its case and surrounding spaces, or else of this number from 1.
    pub fn column(&self, path: &str) -> Result<usize> {
        let (name, names) = (self.without_lead(path), &self.head.names);
        let mut found = self.columns_where(|column| trim(&names[column]) == trim(name));
        if found.is_empty() {
            found = self.columns_where(|column| is_same_name(&names[column], name));
        }
        if found.is_empty() {
            found = self.columns_where(|column| name.parse() == Ok(column + 1));
        }
        let error = match found[..] {
            [column] => return Ok(column),
            [] => Error::argument(format!("{} has no column {}", self.name, quoted(path)))
                .with_help(self.advice(format!("its columns are {}", self.list(0..names.len())))),
            [first, second, ..] => {
                Error::argument(format!("{} has several columns {}", self.name, quoted(name)))
                    .with_help(format!("give the column's number: {} or {}", first + 1, second + 1))
            }
        };
        Err(error)
    }

    /// A column's name without the array or table that leads it, as `messages` does in `messages.id`.
    pub fn without_lead<'a>(&self, path: &'a str) -> &'a str {
        self.head.leads.iter().find_map(|lead| after_lead(path, lead)).unwrap_or(path)
    }

    /// The stated column, or else the one likely column.
    pub fn id_column(&mut self, stated: Option<&str>) -> Result<usize> {
        let column = stated.map_or_else(|| self.likely_column(), |name| self.column(name))?;
        if let Rows::Parquet(rows) = &mut self.rows {
            rows.select(&[column]);
        }
        Ok(column)
    }

    fn likely_column(&self) -> Result<usize> {
        let names = &self.head.names;
        let holds = |column, test: fn(&str) -> bool| {
            let cells: Vec<_> = self.sample_cells(column).take(FEW).collect();
            2 * cells.iter().filter(|text| test(text)).count() >= cells.len().max(1)
        };
        let is_plain_id = |text: &str| is_id(text) && is_bare_id(text) || unrounded(text).is_some();
        let is_named = |column: usize| {
            let is_capitals = names[column].chars().all(char::is_uppercase);
            names_an_id(&names[column]) || is_capitals && names[column].ends_with("ID")
        };
        // Addresses and rarer kinds come last, since they mostly stand beside a table's key.
        let tests: [&dyn Fn(usize) -> bool; 4] = [
            &|_| names.len() == 1 && self.head.elsewhere.is_none(),
            &|column| holds(column, is_plain_id),
            &is_named,
            &|column| holds(column, is_id),
        ];
        let mut found = tests.into_iter().map(|test| self.columns_where(test));
        let mut likely = found.find(|columns| !columns.is_empty()).unwrap_or_default();
        let is_key = |&column: &usize| ["id", "_id"].iter().any(|key| is_same_name(&names[column], key));
        if likely.iter().filter(|column| is_key(column)).count() == 1 {
            likely.retain(is_key);
        }
        let error = match likely[..] {
            [column] => return Ok(column),
            [] => format!("no column of {} looks like IDs: it has {}", self.name, self.list(0..names.len())),
            _ => format!("several columns of {} could be the IDs: {}", self.name, self.list(likely)),
        };
        Err(Error::argument(error).with_help(self.advice("name one with --column".into())))
    }

    pub fn column_name(&self, column: usize) -> &str {
        trim(&self.head.names[column])
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.head.names.iter().chain(&self.head.unread).any(|known| is_same_name(known, name))
    }

    fn columns_where(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.head.names.len()).filter(|&column| test(column)).collect()
    }

    fn list(&self, columns: impl IntoIterator<Item = usize>) -> String {
        list(columns.into_iter().map(|column| self.column_name(column)))
    }

    fn advice(&self, first: String) -> String {
        self.head.elsewhere.iter().fold(first, |first, more| format!("{first}; {more}"))
    }
}

/// The first few `names`, in quotes.
pub fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter().map(quoted);
    let listed = names.by_ref().take(FEW).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}
