//! An open table of any form: its columns, a sample of its first rows, and each row in turn.

use std::fmt;
use std::num::NonZeroUsize;

use idwell::{Error, Result};

use crate::cells::{Cells, value_of};
use crate::parquet::ParquetRows;
use crate::source::Content;
use crate::text::TextRows;
use crate::{Input, ReadOptions, Row};

pub const SAMPLE_ROWS: usize = 1000;

pub struct Table {
    pub(crate) name: String,
    pub(crate) head: Head,
    pub(crate) rows: Rows,
    pub(crate) threads: usize,
}

/// What the beginning of a file shows.
#[derive(Default)]
pub struct Head {
    pub names: Vec<String>,
    /// Other names that are taken, by columns that cannot be read.
    pub unread: Vec<String>,
    pub sample: Vec<Cells>,
    /// What may lead a column's name: the array or the table that holds the rows.
    pub leads: Vec<String>,
    /// What to tell a user who does not find a column among `names`.
    pub elsewhere: Option<String>,
    pub notes: Vec<String>,
}

pub enum Rows {
    Text(Box<TextRows>),
    Parquet(Box<ParquetRows>),
}

impl Table {
    /// Reads the beginning of `input`. `wanted` are the columns that the user named, which help to find the rows.
    ///
    /// Rows have the cells of those columns, or of the one that [`id_column`](Self::id_column) chooses.
    pub fn open(input: Input, options: &ReadOptions, wanted: &[&str]) -> Result<Self> {
        let name = input.name.clone();
        let (rows, head) = match input.into_content(options.encoding.as_deref())? {
            Content::Text(source) => {
                let (rows, head) = TextRows::open(source, options, wanted)?;
                (Rows::Text(Box::new(rows)), head)
            }
            Content::Parquet(file) => {
                let (rows, head) = ParquetRows::open(&name, file)?;
                (Rows::Parquet(Box::new(rows)), head)
            }
        };
        let threads = options.threads.map_or_else(crate::threads, NonZeroUsize::get);
        let mut table = Self { name, head, rows, threads };
        if matches!(table.rows, Rows::Parquet(_)) {
            let columns = wanted.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
            if let Rows::Parquet(rows) = &mut table.rows {
                table.head.sample = rows.sample(&columns)?;
            }
        }
        Ok(table)
    }

    /// The guesses that [`open`](Self::open) made and that the user should hear of.
    pub fn notes(&self) -> &[String] {
        &self.head.notes
    }

    /// The column's non-empty cells in the first rows. [`next_row`](Self::next_row) still returns those rows.
    pub fn sample(&self, column: usize) -> Vec<String> {
        self.sample_cells(column).map(String::from).collect()
    }

    pub(crate) fn sample_cells(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.head.sample.iter().filter_map(move |row| row.raw_texts().nth(column));
        cells.map(value_of).filter(|text| !text.is_empty())
    }

    /// The next row that is not empty.
    #[inline]
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        match &mut self.rows {
            Rows::Text(rows) => rows.next_row(),
            Rows::Parquet(rows) => rows.next_row(),
        }
    }

    /// Gives `take` each row in order, with what `prepare` made of it, and stops at the first error of either the
    /// table or `take`.
    ///
    /// It is quicker than [`next_row`](Self::next_row): in a text, other threads read and prepare rows meanwhile.
    pub fn for_each_row<T: Send, E: From<Error> + Send>(
        &mut self,
        prepare: impl Fn(Row) -> T + Sync,
        mut take: impl FnMut(Row, T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        if let Rows::Text(rows) = &mut self.rows {
            return rows.for_each_row(self.threads, prepare, take);
        }
        while let Some(row) = self.next_row()? {
            take(row, prepare(row))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("name", &self.name)
            .field("columns", &self.head.names)
            .finish_non_exhaustive()
    }
}
