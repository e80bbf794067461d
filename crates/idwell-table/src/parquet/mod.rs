//! Parquet files. Only the columns that are asked for are read, and each value is turned into a cell's text.

mod guard;
mod rewrite;
mod values;

use std::fs::File;

use idwell::Result;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use self::guard::guarded;
use self::values::Values;
use crate::Row;
use crate::cells::{Cells, Fidelity};
use crate::table::{Head, SAMPLE_ROWS};

pub struct ParquetRows {
    name: String,
    file: File,
    reader: SerializedFileReader<File>,
    /// For each column, its place among the file's leaves. One inside a list or a map is no column.
    leaves: Vec<usize>,
    /// For each column of unmarked bytes, whether they are text, as its first values showed.
    is_text: Vec<Option<bool>>,
    selected: Vec<usize>,
    /// The selected columns of the row group at hand.
    values: Vec<Values>,
    next_group: usize,
    left_in_group: usize,
    /// The rows of the batch that `values` hold, which have not been given yet.
    batch: std::ops::Range<usize>,
    cells: Cells,
    rows: u64,
}

impl ParquetRows {
    pub fn open(name: &str, file: File) -> Result<(Self, Head)> {
        let reader = guarded(name, || SerializedFileReader::new(file.try_clone()?))?;
        let schema = reader.metadata().file_metadata().schema_descr();
        let leaves: Vec<_> =
            (0..schema.num_columns()).filter(|&leaf| schema.column(leaf).max_rep_level() == 0).collect();
        let head = Head {
            names: leaves.iter().map(|&leaf| schema.column(leaf).path().string()).collect(),
            unread: schema.root_schema().get_fields().iter().map(|field| field.name().into()).collect(),
            elsewhere: (leaves.len() < schema.num_columns()).then(|| "lists and maps are not read".into()),
            ..Head::default()
        };
        let (selected, values, cells) = Default::default();
        let (next_group, left_in_group, batch, rows) = (0, 0, 0..0, 0);
        let (name, is_text) = (name.into(), vec![None; leaves.len()]);
        Ok((
            Self {
                name,
                file,
                reader,
                leaves,
                is_text,
                selected,
                values,
                next_group,
                left_in_group,
                batch,
                cells,
                rows,
            },
            head,
        ))
    }

    /// Goes back to the first row, from which on only `columns` are read.
    pub fn select(&mut self, columns: &[usize]) {
        self.selected = columns.into();
        (self.next_group, self.left_in_group, self.batch, self.rows) = (0, 0, 0..0, 0);
    }

    /// The first rows, of `columns` or else of all, which stay selected.
    pub fn sample(&mut self, columns: &[usize]) -> Result<Vec<Cells>> {
        let columns = if columns.is_empty() { (0..self.leaves.len()).collect() } else { columns.to_vec() };
        self.select(&columns);
        let mut sample = Vec::new();
        while sample.len() < SAMPLE_ROWS && self.next_row()?.is_some() {
            sample.push(std::mem::take(&mut self.cells));
        }
        self.select(&columns);
        Ok(sample)
    }

    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        if self.batch.is_empty() {
            let name = self.name.clone();
            guarded(&name, || self.read_batch())?;
        }
        let Some(at) = self.batch.next() else { return Ok(None) };
        self.cells.clear();
        for (&column, values) in self.selected.iter().zip(&self.values) {
            values.copy_to(at, column, &mut self.cells);
        }
        self.rows += 1;
        Ok(Some(self.cells.row(self.rows, Fidelity::Typed)))
    }

    /// Leaves the batch empty at the file's end.
    fn read_batch(&mut self) -> parquet::errors::Result<()> {
        while self.left_in_group == 0 {
            if self.next_group == self.reader.num_row_groups() {
                let stated = self.reader.metadata().file_metadata().num_rows();
                let fault = format!("it counts {stated} rows, but its row groups have {}", self.rows);
                return if stated.try_into() == Ok(self.rows) {
                    Ok(())
                } else {
                    Err(ParquetError::General(fault))
                };
            }
            let group = self.reader.get_row_group(self.next_group)?;
            let open = |&column: &usize| Values::open(&*group, self.leaves[column]);
            self.values = self.selected.iter().map(open).collect::<parquet::errors::Result<_>>()?;
            (self.left_in_group, self.next_group) =
                (group.metadata().num_rows().try_into()?, self.next_group + 1);
        }
        let count = self.left_in_group.min(SAMPLE_ROWS);
        for (&column, values) in self.selected.iter().zip(&mut self.values) {
            values.read(count, &mut self.is_text[column])?;
        }
        (self.left_in_group, self.batch) = (self.left_in_group - count, 0..count);
        Ok(())
    }
}
