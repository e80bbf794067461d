//! Results with a line for each cell: psql's `\x` and mysql's `\G`.

use idwell::internal::words::quoted;
use idwell::{Error, Result};

use super::aligned::is_box_line;
use super::lines::{has_a_value, is_fence, line, lines, row_count};
use super::parser::{MAX_COLUMNS, Part, Piece, Step, second_table};
use crate::cells::{Cells, Mark, decode};

const STARS: &str = "***************************";
const BARS: [char; 3] = ['|', '│', '║'];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Psql {
        bar: char,
        is_boxed: bool,
    },
    /// The names end at one place, before a colon. So a line that has none there goes on with a cell.
    Mysql {
        name_width: usize,
    },
}

#[derive(Clone)]
pub struct Expanded {
    pub style: Style,
    pub names: Vec<String>,
    /// The number of the last record.
    record: Option<u64>,
}

fn is_frame(text: &str) -> bool {
    text.trim_end().chars().all(|c| "-+".contains(c) || is_box_line(c) && !BARS.contains(&c))
}

/// The number in `-[ RECORD 1 ]---`, in ASCII or box lines.
fn psql_record(line: &str) -> Option<u64> {
    let (frame, rest) = line.split_once("[ RECORD ")?;
    let (number, rest) = rest.split_once(" ]")?;
    number.parse().ok().filter(|_| !frame.is_empty() && is_frame(frame) && is_frame(rest))
}

fn mysql_record(line: &str) -> Option<u64> {
    line.strip_prefix(STARS)?.trim_end().strip_suffix(STARS)?.trim().strip_suffix(". row")?.parse().ok()
}

impl Expanded {
    /// The parser for a result that begins with the first of `lines`.
    pub fn at(lines: &[&[u8]]) -> Option<Self> {
        let [first, second, ..] = lines else { return None };
        let (first, second) = (decode(first), decode(second));
        let style = if psql_record(&first).is_some() {
            let bar = second.chars().find(|c| BARS.contains(c))?;
            Style::Psql { bar, is_boxed: second.starts_with(bar) }
        } else {
            mysql_record(&first)?;
            Style::Mysql { name_width: second.find(": ").or(second.strip_suffix(':').map(str::len))? }
        };
        Some(Self { style, names: Vec::new(), record: None })
    }

    fn number_in(&self, line: &[u8]) -> Option<u64> {
        if matches!(self.style, Style::Mysql { .. }) {
            mysql_record(&decode(line))
        } else {
            psql_record(&decode(line))
        }
    }

    /// Whether a line is past a record's cells. mysql prints a cell's lines as they are, so nearly any can be one.
    fn ends_record(&self, line: &[u8]) -> bool {
        self.number_in(line).is_some()
            || match self.style {
                Style::Psql { bar, .. } => !decode(line).contains(bar),
                Style::Mysql { .. } => !line.starts_with(b"(") && row_count(line).is_some(),
            }
    }

    pub fn step(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        let Some(mut piece) = line(bytes, 0, is_all) else { return Ok(None) };
        let (text, first_cell) = (&bytes[..piece.body], piece.length);
        let Some(number) = self.number_in(text) else {
            let part = if is_frame(&decode(text)) { Part::Other } else { Part::End(row_count(text)) };
            return Ok(Some(Piece { part, ..piece }));
        };
        let mut end = piece;
        while end.length < bytes.len() || !is_all {
            let Some(next) = line(bytes, end.length, is_all) else { return Ok(None) };
            let text = &bytes[end.length..next.body];
            if self.ends_record(text) {
                break;
            }
            end = next;
            // Empty lines and a fence at the very end follow the result, and are no part of its last cell.
            if !text.is_empty() && !is_fence(text) {
                piece = next;
            }
        }
        if end.length == bytes.len() {
            self.check_tail(&bytes[first_cell..])?;
        }
        if let Some(last) = self.record.filter(|last| last.checked_add(1) != Some(number)) {
            return Err(Error::id(format!("record {number} follows record {last}"))
                .with_help("save each result whole, in its own file"));
        }
        self.read(&bytes[first_cell.min(piece.body)..piece.body], cells)?;
        self.record = Some(number);
        Ok(Some(Piece { part: Part::Row, ..piece }))
    }

    /// With no count to close the last record, another result would pass for further lines of its last cell.
    fn check_tail(&self, record: &[u8]) -> Result<()> {
        let all: Vec<_> = lines(record, true).map(|(_, line)| line).collect();
        let mut tail = all.into_iter().rev().take_while(|line| self.field(&decode(line), 0).is_none());
        let is_mysql = matches!(self.style, Style::Mysql { .. });
        if is_mysql && tail.any(has_a_value) { Err(second_table()) } else { Ok(()) }
    }

    fn read(&mut self, bytes: &[u8], cells: &mut Cells) -> Result<()> {
        let mut names = Vec::new();
        for (_, line) in lines(bytes, true) {
            let text = decode(line);
            match self.field(&text, names.len()) {
                Some((name, value)) if names.len() < MAX_COLUMNS => {
                    if std::str::from_utf8(line).is_err() {
                        cells.marks.push((names.len(), Mark::NotUtf8));
                    }
                    names.push(name.to_owned());
                    cells.push(value, 0..0);
                }
                _ => cells.marks.push((names.len().saturating_sub(1), Mark::Cut)),
            }
        }
        if self.record.is_none() {
            self.names = names;
        } else if let Some(at) =
            (0..names.len().max(self.names.len())).find(|&at| names.get(at) != self.names.get(at))
        {
            let fault = match (self.names.get(at), names.get(at)) {
                (Some(name), _) => format!("lacks the cell {} where the first has it", quoted(name)),
                (None, name) => {
                    format!("has a cell {} that the first lacks", quoted(name.map_or("", String::as_str)))
                }
            };
            return Err(Error::id(format!("the record {fault}")).with_help("export the result as CSV"));
        }
        Ok(())
    }

    /// The name and value on a line that begins a cell, after `count` others.
    pub fn field<'a>(&self, line: &'a str, count: usize) -> Option<(&'a str, &'a str)> {
        match self.style {
            Style::Psql { bar, is_boxed } => {
                let line =
                    if is_boxed { line.strip_prefix(bar)?.trim_end().strip_suffix(bar)? } else { line };
                let (name, value) = line.split_once(bar)?;
                Some((name.trim(), value)).filter(|(name, _)| !name.is_empty())
            }
            Style::Mysql { name_width } => {
                let (name, rest) = line.split_at_checked(name_width)?;
                let value = rest.strip_prefix(": ").or((rest == ":").then_some(""))?;
                // Past the first record the names are known, which rules out a cell's line that looks like one. A
                // known name out of its turn stays a field, so that the record is refused and not misread.
                let is_known =
                    || self.names.get(count).into_iter().chain(&self.names).any(|known| known == name.trim());
                (self.record.is_none() || is_known()).then_some((name.trim(), value))
            }
        }
    }
}
