//! CSV and its relatives, and bare lists.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use idwell::Error;

use crate::cells::{Cells, decode};
use crate::parser::{MAX_COLUMNS, MAX_ROW, Part, Piece, Step, is_fence, is_row_count, line, ragged};

#[derive(Clone, Copy, Default)]
pub struct DelimitedShape {
    /// None for a list.
    pub delimiter: Option<u8>,
    pub has_quotes: bool,
    pub pads_rows: bool,
    pub header_is_next: bool,
    /// The number of columns.
    pub width: usize,
    /// The most cells that a row may have. It exceeds `width` in a file whose rows all end in a delimiter.
    pub widest: usize,
}

pub struct Delimited {
    pub shape: DelimitedShape,
    reader: Box<Reader>,
    unquoted: Vec<u8>,
    is_past_footer: bool,
}

/// csv-core's own `clone` drops part of the reader's state tables, so this builds a new reader.
impl Clone for Delimited {
    fn clone(&self) -> Self {
        Self { is_past_footer: self.is_past_footer, ..Self::new(self.shape) }
    }
}

enum Quoted {
    /// Where the cell ends, and the length of its text.
    Closed(usize, usize),
    Unfinished,
    Malformed,
}

impl Delimited {
    pub fn new(shape: DelimitedShape) -> Self {
        let reader = Box::new(ReaderBuilder::new().delimiter(shape.delimiter.unwrap_or(b'\n')).build());
        Self { shape, reader, unquoted: vec![0; 1024], is_past_footer: false }
    }

    /// The fast path for a row without quotes, which needs no copy. Returns its length without and with its line end.
    #[inline]
    pub fn plain_row(&self, bytes: &[u8], spans: &mut Vec<Range<usize>>) -> Option<(usize, usize)> {
        if self.shape.header_is_next || self.is_past_footer || !bytes.first()?.is_ascii_alphanumeric() {
            return None;
        }
        let body = memchr::memchr3(b'\n', b'\r', b'"', bytes).filter(|&body| body <= MAX_ROW)?;
        let ending = match bytes[body..] {
            [b'\n', ..] => 1,
            [b'\r', b'\n', ..] => 2,
            _ => return None,
        };
        spans.clear();
        let mut start = 0;
        if let Some(delimiter) = self.shape.delimiter {
            for end in memchr::memchr_iter(delimiter, &bytes[..body]).take(self.shape.width) {
                spans.push(start..end);
                start = end + 1;
            }
        }
        spans.push(start..body);
        (spans.len() == self.shape.width).then_some((body, body + ending))
    }

    pub fn step(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        let Some(piece) = self.split(bytes, is_all, cells)? else { return Ok(None) };
        let DelimitedShape { width, widest, pads_rows, .. } = self.shape;
        let found = cells.spans.len();
        let is_timing = self.is_past_footer && bytes.starts_with(b"Time: ");
        let part = if cells.is_blank() {
            Part::Other
        } else if std::mem::take(&mut self.shape.header_is_next) {
            Part::Header
        } else if found == 1 && (is_timing || is_fence(bytes) || is_row_count(&bytes[..piece.body])) {
            self.is_past_footer = true;
            Part::Other
        } else if found < width && !pads_rows {
            return Err(ragged(found, width).with_help("if its last cells are just empty, pass --pad-rows"));
        } else if found > widest || cells.texts().skip(width).any(|text| !text.is_empty()) {
            return Err(ragged(found, width)
                .with_help("quote a cell that holds the delimiter, or pass --delimiter or --header-line"));
        } else {
            Part::Row
        };
        Ok(Some(Piece { part, ..piece }))
    }

    /// The next record, whatever its width.
    pub fn split(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        let delimiter = self.shape.delimiter.unwrap_or(b'\n');
        let mut start = 0;
        loop {
            let opening = start + bytes[start..].iter().take_while(|&&c| c == b' ' && c != delimiter).count();
            let is_quoted = self.shape.has_quotes && bytes.get(opening) == Some(&b'"');
            let end = match is_quoted.then(|| self.unquote(&bytes[opening..], is_all)) {
                Some(Quoted::Closed(end, length)) => {
                    cells.push(&decode(&self.unquoted[..length]), start..opening + end);
                    opening + end
                }
                Some(Quoted::Unfinished) if bytes.len() <= MAX_ROW => return Ok(None),
                // The mysql client and `psql -A` do not quote, so there a stray quote is text.
                Some(_) if !matches!(delimiter, b'\t' | b'|') => {
                    return Err(Error::id("a quote is not closed where its cell ends")
                        .with_help("close it and double any quote inside it, or pass --no-quotes"));
                }
                _ => {
                    let end = memchr::memchr3(delimiter, b'\n', b'\r', &bytes[start..]);
                    let end = end.map_or(bytes.len(), |end| start + end);
                    cells.push(&decode(&bytes[start..end]), start..end);
                    end
                }
            };
            if self.shape.delimiter.is_none() || bytes.get(end) != Some(&delimiter) {
                return Ok(line(bytes, end, is_all));
            }
            if cells.spans.len() >= MAX_COLUMNS {
                return Err(Error::id(format!("the row has more than the limit of {MAX_COLUMNS} cells")));
            }
            start = end + 1;
        }
    }

    fn unquote(&mut self, bytes: &[u8], is_all: bool) -> Quoted {
        self.reader.reset();
        let (mut read, mut written) = (0, 0);
        let end = loop {
            let (result, taken, given) =
                self.reader.read_field(&bytes[read..], &mut self.unquoted[written..]);
            (read, written) = (read + taken, written + given);
            match result {
                ReadFieldResult::OutputFull => self.unquoted.resize(2 * self.unquoted.len(), 0),
                ReadFieldResult::Field { .. } => break read - 1,
                _ if is_all => break read,
                _ => return Quoted::Unfinished,
            }
        };
        // csv-core forgives any quoting, and would join two rows at a quote that was left open.
        match bytes[..end].trim_ascii_end() {
            [b'"', inner @ .., b'"'] if has_only_doubled_quotes(inner) => Quoted::Closed(end, written),
            _ => Quoted::Malformed,
        }
    }
}

fn has_only_doubled_quotes(text: &[u8]) -> bool {
    let mut quotes = memchr::memchr_iter(b'"', text);
    while let Some(first) = quotes.next() {
        if quotes.next() != Some(first + 1) {
            return false;
        }
    }
    true
}
