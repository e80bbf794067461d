//! What the readers of all forms have in common: each takes the next piece off a buffer.

use std::ops::Range;

use idwell::{Error, Result};

use super::aligned::Aligned;
use super::delimited::Delimited;
use super::dump::Dump;
use super::expanded::Expanded;
use super::fixed::Fixed;
use super::json::Json;
use super::lines::{is_afterword, is_prose, line};
use super::plain;
use crate::cells::{Cells, Fidelity};
use crate::table::Head;

/// The longest row, and so the longest line and cell. It is MongoDB's limit on a document.
pub const MAX_ROW: usize = 16 << 20;
pub const MAX_COLUMNS: usize = 16_384;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Header,
    Row,
    /// A row whose cells are all empty, or an empty line. Either way it is skipped.
    Blank,
    /// A line of dashes.
    Rule,
    /// A further line of a row or header in a drawn table.
    Overflow,
    /// The first line past the table, with the number of rows if it states that.
    End(Option<u64>),
    /// A remark, a dump's other statements, or what stands between JSON rows.
    Other,
}

/// A run of bytes at the start of the buffer.
#[derive(Clone, Copy)]
pub struct Piece {
    pub part: Part,
    /// Its length without a line end.
    pub body: usize,
    pub length: usize,
}

/// None asks for more bytes, and leaves the parser as it was.
pub type Step = Result<Option<Piece>>;

#[derive(Clone)]
pub enum Form {
    Delimited(Delimited),
    Aligned(Aligned),
    Fixed(Fixed),
    Expanded(Expanded),
    Dump(Dump),
    Json(Box<Json>),
}

impl Form {
    pub fn fidelity(&self) -> Fidelity {
        match self {
            Self::Dump(_) | Self::Json(_) => Fidelity::Typed,
            Self::Delimited(form) if !form.shape.is_padded => Fidelity::Plain,
            _ => Fidelity::Padded,
        }
    }

    /// Whether the next piece of `bytes` still precedes the table's header and rows.
    pub fn is_before_table(&self, bytes: &[u8], is_all: bool) -> bool {
        match self {
            Self::Dump(form) => !form.is_at_table(bytes, is_all),
            Self::Json(form) => !form.is_at_rows(),
            _ => false,
        }
    }

    /// Adds what the form knows of the columns, once it has read the sample.
    pub fn describe(&self, head: &mut Head) {
        match self {
            Self::Expanded(form) => head.names.clone_from(&form.names),
            Self::Dump(form) => form.describe(head),
            Self::Json(form) => form.describe(head),
            _ => {}
        }
    }
}

/// A form's parser, and the checks that hold for every form.
#[derive(Clone)]
pub struct Parser {
    pub form: Form,
    /// How many rows have been read.
    pub rows: u64,
    blanks: u64,
    has_ended: bool,
}

impl Parser {
    pub fn new(form: Form) -> Self {
        Self { form, rows: 0, blanks: 0, has_ended: false }
    }

    /// Takes the rows that [`plain::split`] finds, if there are any. Returns their length, and the cells in each.
    pub fn plain_rows(&mut self, bytes: &[u8], spans: &mut Vec<Range<usize>>) -> Option<(usize, usize)> {
        let Form::Delimited(Delimited { shape, .. }) = &self.form else { return None };
        if self.has_ended || !shape.has_begun {
            return None;
        }
        let before = spans.len();
        let length = Some(plain::split(shape, bytes, spans)).filter(|&length| length > 0)?;
        self.rows += ((spans.len() - before) / shape.width) as u64;
        Some((length, shape.width))
    }

    /// `is_all` says that nothing follows `bytes`. None then means that the table is complete.
    pub fn step(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        cells.clear();
        let piece = match &mut self.form {
            Form::Dump(form) if bytes.is_empty() && is_all => return form.finish().map(|()| None),
            Form::Json(form) if bytes.is_empty() && is_all => return form.finish().map(|()| None),
            _ if bytes.is_empty() => return Ok(None),
            _ if self.has_ended => Ok(line(bytes, 0, is_all)),
            Form::Delimited(form) => form.step(bytes, is_all, self.rows == 0, cells),
            Form::Aligned(form) => form.step(bytes, is_all, cells),
            Form::Fixed(form) => form.step(bytes, is_all, cells),
            Form::Expanded(form) => form.step(bytes, is_all, cells),
            Form::Dump(form) => form.step(bytes, is_all, cells),
            Form::Json(form) => form.step(bytes, is_all, cells),
        }?;
        if piece.map_or(bytes.len() - 1, |piece| piece.body) > MAX_ROW {
            let help = match self.form {
                Form::Json(_) => "if the rows are an array inside it, name that, as in --column messages.id",
                _ => "look for a quote that is never closed, or export fewer columns",
            };
            let limit = MAX_ROW >> 20;
            return Err(Error::id(format!("the row is longer than the limit of {limit} MiB")).with_help(help));
        }
        piece.map(|piece| self.account_for(piece, &bytes[..piece.body])).transpose()
    }

    /// Prose may follow a drawn table, as in Markdown, since its rows have bars. In other forms it could be a row.
    fn may_follow_table(&self, text: &[u8]) -> bool {
        is_afterword(text) || matches!(self.form, Form::Aligned(_)) && is_prose(text)
    }

    fn account_for(&mut self, piece: Piece, text: &[u8]) -> Result<Piece> {
        self.has_ended |= matches!(piece.part, Part::End(_));
        match piece.part {
            Part::Row => self.rows += 1,
            Part::Blank => self.blanks += 1,
            Part::End(Some(stated)) if !(self.rows..=self.rows + self.blanks).contains(&stated) => {
                return Err(Error::id(format!(
                    "the line counts {stated} rows, but {} stand above it",
                    self.rows
                ))
                .with_help(
                    "export the result as CSV; or delete this line, if rows were left out on purpose",
                ));
            }
            Part::End(None) | Part::Other if self.has_ended && !self.may_follow_table(text) => {
                return Err(second_table());
            }
            _ => {}
        }
        Ok(piece)
    }
}

pub fn second_table() -> Error {
    Error::id("a second table begins, or something else stands past the end of the first")
        .with_help("save each result by itself, in its own file")
}

pub fn ragged(found: usize, width: usize) -> Error {
    let plural = if found == 1 { "" } else { "s" };
    Error::id(format!("the row has {found} cell{plural}, but the table has {width} columns"))
}
