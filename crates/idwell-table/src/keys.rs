//! Reading a key from a cell, character for character.

use idwell::internal::words::quoted;
use idwell::{Error, Result};

use crate::Row;
use crate::cells::{Fidelity, Mark, inside_wrapper, is_null, trim};

/// Reads the cells of one column, and keeps a note of each kind of key that may not be what the user expects.
#[derive(Debug, Default)]
pub struct KeyReader {
    notes: [Option<String>; 5],
}

impl KeyReader {
    /// The key in `column`. A null is empty.
    #[inline]
    pub fn read<'a>(&mut self, row: &Row<'a>, column: usize) -> Result<&'a str> {
        let raw = row.raw(column);
        // Nothing that is refused, noted or unwrapped is made of these alone.
        let is_usual = raw.bytes().fold(true, |is_usual, c| is_usual & (c.is_ascii_hexdigit() | (c == b'-')));
        if is_usual && row.marks.is_empty() { Ok(raw) } else { self.read_any(row, column) }
    }

    fn read_any<'a>(&mut self, row: &Row<'a>, column: usize) -> Result<&'a str> {
        let has = |mark| row.marks.contains(&(column, mark));
        let (raw, is_typed) = (row.raw(column), row.fidelity == Fidelity::Typed);
        let key = if row.fidelity == Fidelity::Padded && !has(Mark::Quoted) { trim(raw) } else { raw };
        let refuse = |fault, help| Err(Error::id(format!("the key {} {fault}", quoted(key))).with_help(help));
        if has(Mark::Cut) {
            return refuse("is cut short, or has several lines", "export the table as CSV");
        }
        // These are the bytes that Windows-1252 leaves unassigned.
        if has(Mark::NotUtf8) && key.contains(|c| ('\u{80}'..='\u{9f}').contains(&c)) {
            return refuse("is neither UTF-8 nor Windows-1252", "name the file's encoding with --encoding");
        }
        if !is_typed && is_null(key) && !has(Mark::Quoted) {
            return refuse(
                "may stand for a null",
                "export a column that every row has, or quote a key that is text",
            );
        }
        let doubts = [
            (has(Mark::NotUtf8), "is not UTF-8, and is read as Windows-1252; --encoding names another"),
            (trim(key).len() < key.len(), "begins or ends with white space, which is kept"),
            (
                key.strip_suffix(".0").is_some_and(|whole| whole.parse::<i128>().is_ok()),
                "ends in .0, which is kept",
            ),
            (!is_typed && key.starts_with('\''), "begins with an apostrophe, which is kept"),
            (
                !is_typed && key.contains('\\'),
                "has a backslash, which is kept; if it is an escape, export as CSV",
            ),
        ];
        for (note, (_, doubt)) in self.notes.iter_mut().zip(doubts).filter(|(_, (is_so, _))| *is_so) {
            note.get_or_insert_with(|| format!("row {}: the key {} {doubt}", row.number(), quoted(key)));
        }
        Ok(inside_wrapper(key).filter(|_| !is_typed).unwrap_or(key))
    }

    /// A note on the first key of each such kind.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.notes.iter().flatten().map(String::as_str)
    }
}
