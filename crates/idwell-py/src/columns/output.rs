//! Reading one number from each cell.

use idwell::internal::columns::Picker;
use idwell::{Error, Result};

use super::cells::{Cell, Cells, Nulls};
use super::numbers::{NULL, Numbers};

/// Integers are read so many at a time. One odd value sends only its own block the slow way.
const BLOCK: usize = 256;

/// The times, or one field, of the rows so far.
#[derive(Debug)]
pub struct Output {
    /// None for the time.
    field: Option<String>,
    picker: Picker,
    values: Vec<i64>,
    has_nulls: bool,
}

impl Output {
    pub fn new(field: Option<String>, picker: Picker) -> Self {
        Self { field, picker, values: Vec::new(), has_nulls: false }
    }

    pub fn reserve(&mut self, count: usize) -> Result<()> {
        let former = self.values.capacity();
        self.values
            .try_reserve(count)
            .map_err(|_| Error::argument(format!("no memory for {count} more rows")))?;
        if self.values.capacity() != former {
            super::ffi::prefer_huge_pages(self.values.spare_capacity_mut());
        }
        Ok(())
    }

    pub fn extend(&mut self, cells: &Cells<'_>) -> Result<()> {
        self.reserve(cells.count)?;
        let words = cells.words();
        for start in (0..cells.count).step_by(BLOCK) {
            let rows = start..cells.count.min(start + BLOCK);
            if !words.is_some_and(|words| self.extend_by_words(cells, start, &words[rows.clone()])) {
                for row in rows {
                    self.push(cells.get(row))?;
                }
            }
        }
        Ok(())
    }

    /// False if it added nothing, because the block needs a closer look.
    fn extend_by_words(&mut self, cells: &Cells<'_>, start: usize, words: &[[u8; 8]]) -> bool {
        if matches!(cells.nulls, Nulls::None) {
            return self.picker.integers(words, &mut self.values);
        }
        // A null's word may be anything, so a neighbour's stands in for it.
        let Some(valid) = (0..words.len()).find(|row| !cells.is_null(start + row)) else { return false };
        let (mut filled, mut is_null) = ([words[valid]; BLOCK], [false; BLOCK]);
        for (row, word) in words.iter().enumerate() {
            is_null[row] = cells.is_null(start + row);
            if !is_null[row] {
                filled[row] = *word;
            }
        }
        let first = self.values.len();
        if !self.picker.integers(&filled[..words.len()], &mut self.values) {
            return false;
        }
        for (value, _) in self.values[first..].iter_mut().zip(is_null).filter(|(_, is_null)| *is_null) {
            (*value, self.has_nulls) = (NULL, true);
        }
        true
    }

    #[inline(always)]
    pub fn push(&mut self, cell: Result<Cell<'_>>) -> Result<()> {
        let number = match cell {
            Ok(Cell::Null) => Ok(None),
            Ok(Cell::Integer(id)) => self.picker.integer(id),
            Ok(Cell::Text(text)) => self.picker.text(text),
            Ok(Cell::Bytes(bytes)) => self.picker.bytes(bytes),
            Ok(Cell::Padded(bytes)) => self.picker.padded(bytes),
            Ok(Cell::Wide(units)) => self.wide(units.as_chunks().0),
            Err(error) => Err(error),
        };
        let number = number.map_err(|error| error.within(format_args!("row {}", self.values.len())))?;
        self.has_nulls |= number.is_none();
        self.values.push(number.unwrap_or(NULL));
        Ok(())
    }

    fn wide(&self, units: &[[u8; 4]]) -> Result<Option<i64>> {
        let units = &units[..units.iter().rposition(|unit| *unit != [0; 4]).map_or(0, |last| last + 1)];
        let codes = units.iter().map(|unit| u32::from_ne_bytes(*unit));
        let (mut ascii, mut seen) = ([0; 64], 0);
        for (byte, code) in ascii.iter_mut().zip(codes.clone()) {
            (*byte, seen) = (code as u8, seen | code);
        }
        if let Some(text) = ascii.get(..units.len()).filter(|_| seen < 128) {
            return self.picker.text(text);
        }
        let text: String =
            codes.map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
        self.picker.text(text.as_bytes())
    }

    pub fn finish(self) -> (String, Numbers) {
        let numbers = Numbers::new(self.values, self.field.is_none(), self.has_nulls);
        (self.field.unwrap_or_else(|| "time".into()), numbers)
    }
}
