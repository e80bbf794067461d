//! Columns of fixed width with only spaces between them, as sqlcmd and SQLite's column mode print.

use std::ops::Range;

use idwell::Error;
use unicode_width::UnicodeWidthChar;

use super::lines::{line, row_count};
use super::parser::{Part, Piece, Step, second_table};
use crate::cells::{Cells, decode};

#[derive(Clone)]
pub struct Fixed {
    /// The runs of dashes under the header.
    pub columns: Vec<Range<usize>>,
    header_is_next: bool,
    has_rule: bool,
    /// The count stands after an empty line, and so is told from a row.
    is_after_gap: bool,
}

/// The runs of `---- -----`, if the line has several and nothing else.
fn runs(line: &[u8]) -> Option<Vec<Range<usize>>> {
    let mut at = 0;
    let mut runs = Vec::new();
    for run in line.chunk_by(|a, b| a == b) {
        match run[0] {
            b'-' => runs.push(at..at + run.len()),
            b' ' => {}
            _ => return None,
        }
        at += run.len();
    }
    (runs.len() > 1).then_some(runs)
}

impl Fixed {
    /// The parser for a table that begins with the first of `lines`.
    pub fn at(lines: &[&[u8]], has_header: bool) -> Option<Self> {
        let [header, rule, first, ..] = lines else { return None };
        let table =
            Self { columns: runs(rule)?, header_is_next: has_header, has_rule: false, is_after_gap: false };
        // A title may be underlined word by word, but an empty line or another form then follows it.
        let is_table = !first.is_empty() || lines.get(3).is_some_and(|next| row_count(next).is_some());
        (is_table && !header.trim_ascii().is_empty() && table.split(&decode(header)).is_some())
            .then_some(table)
    }

    pub fn step(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        let Some(piece) = line(bytes, 0, is_all) else { return Ok(None) };
        let text = &bytes[..piece.body];
        let part = if text.trim_ascii().is_empty() {
            Part::Blank
        } else if runs(text).is_some_and(|runs| !self.has_rule || runs == self.columns) {
            if std::mem::replace(&mut self.has_rule, true) {
                return Err(second_table());
            }
            Part::Rule
        } else if text == b"```" || self.is_after_gap && row_count(text).is_some() {
            Part::End(row_count(text))
        } else {
            let line = decode(text);
            let split = self.split(&line).ok_or_else(|| {
                Error::id("the row's cells do not stand under the header's dashes")
                    .with_help("export it as CSV")
            })?;
            split.iter().for_each(|cell| cells.push(cell, 0..0));
            if std::mem::take(&mut self.header_is_next) { Part::Header } else { Part::Row }
        };
        self.is_after_gap = part == Part::Blank;
        Ok(Some(Piece { part, ..piece }))
    }

    /// sqlcmd pads by characters and SQLite by their width on the screen. With `-W`, sqlcmd does not pad.
    fn split<'a>(&self, line: &'a str) -> Option<Vec<&'a str>> {
        let words =
            || Some(line.split(' ').collect()).filter(|words: &Vec<_>| words.len() == self.columns.len());
        let by_screen = || self.split_by(line, |c| c.width().unwrap_or(1));
        let by_characters = || self.split_by(line, |_| 1);
        // A wrong measure can still find spaces at every gap, but only the right one makes a padded line end flush.
        let is_flush = line.chars().count() == self.columns[self.columns.len() - 1].end;
        if is_flush { by_characters().or_else(by_screen) } else { by_screen().or_else(by_characters) }
            .or_else(words)
    }

    fn split_by<'a>(&self, line: &'a str, width_of: fn(char) -> usize) -> Option<Vec<&'a str>> {
        let (mut cells, mut start, mut screen) = (Vec::new(), 0, 0);
        for (at, c) in line.char_indices() {
            if let Some(next) = self.columns.get(cells.len() + 1) {
                if screen >= next.start {
                    cells.push(&line[std::mem::replace(&mut start, at)..at]);
                } else if screen >= self.columns[cells.len()].end && c != ' ' && width_of(c) > 0 {
                    return None;
                }
            }
            screen += width_of(c);
        }
        cells.push(&line[start..]);
        cells.resize(self.columns.len(), "");
        Some(cells)
    }
}
