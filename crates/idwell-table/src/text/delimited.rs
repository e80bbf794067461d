//! CSV and its relatives, and bare lists.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use idwell::Error;

use super::lines::{count_in_brackets, is_fence, line, lines};
use super::parser::{MAX_COLUMNS, MAX_ROW, Part, Piece, Step, ragged};
use crate::Quotes;
use crate::cells::{Cells, Mark, is_null};

#[derive(Clone, Copy, Default)]
pub struct DelimitedShape {
    /// None for a list.
    pub delimiter: Option<u8>,
    pub quotes: Quotes,
    /// Whether spaces were added around the cells.
    pub is_padded: bool,
    pub pads_rows: bool,
    pub header_is_next: bool,
    /// Whether the first record, which gave the table its width, has been read.
    pub has_begun: bool,
    /// The number of columns.
    pub width: usize,
    /// The most cells that a row may have. It exceeds `width` in a file whose rows all end in a delimiter.
    pub widest: usize,
}

impl DelimitedShape {
    /// Whether quotes that may be ordinary characters have joined what would be several cells or lines.
    ///
    /// Most programs that write tabs, pipes or lists do not quote.
    pub fn has_doubtful_quotes(&self, cells: &Cells) -> bool {
        self.quotes == Quotes::Detected
            && matches!(self.delimiter, None | Some(b'\t' | b'|'))
            && cells.text.bytes().any(|c| Some(c) == self.delimiter || matches!(c, b'\n' | b'\r'))
    }
}

pub struct Delimited {
    pub shape: DelimitedShape,
    reader: Box<Reader>,
    unquoted: Vec<u8>,
}

/// csv-core's own `clone` drops part of the reader's state tables, so this builds a new reader.
impl Clone for Delimited {
    fn clone(&self) -> Self {
        Self::new(self.shape)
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
        Self { shape, reader, unquoted: vec![0; 1024] }
    }

    /// `is_first` says that no row has been read yet.
    pub fn step(&mut self, bytes: &[u8], is_all: bool, is_first: bool, cells: &mut Cells) -> Step {
        let Some(mut piece) = self.split(bytes, is_all, cells)? else { return Ok(None) };
        if self.quotes_are_text(&bytes[..piece.body], cells)? {
            cells.clear();
            let Some(shorter) = self.split_with(Quotes::Never, bytes, is_all, cells)? else {
                return Ok(None);
            };
            piece = shorter;
        }
        let DelimitedShape { width, widest, pads_rows, .. } = self.shape;
        let (found, count) = (cells.spans.len(), count_in_brackets(&bytes[..piece.body]));
        let part = if cells.is_blank() {
            Part::Blank
        } else if std::mem::take(&mut self.shape.header_is_next) {
            Part::Header
        } else if found == 1 && (count.is_some() || is_fence(bytes)) {
            Part::End(count)
        } else if is_first && found == width && bytes.starts_with(b"-") && cells.texts().all(is_dashes) {
            Part::Rule
        } else if found < width && !pads_rows {
            return Err(ragged(found, width).with_help("if its last cells are just empty, pass --pad-rows"));
        } else if found > widest || cells.texts().skip(width).any(|text| !text.is_empty()) {
            return Err(ragged(found, width)
                .with_help("quote a cell that holds the delimiter, or pass --delimiter or --header-line"));
        } else {
            Part::Row
        };
        self.shape.has_begun |= part != Part::Blank;
        Ok(Some(Piece { part, ..piece }))
    }

    /// Whether the quotes that made one record of `text` are ordinary characters.
    ///
    /// One cell that begins with a stray quote and a later one that ends with one would swallow the rows between.
    fn quotes_are_text(&self, text: &[u8], cells: &Cells) -> idwell::Result<bool> {
        let DelimitedShape { delimiter, width, widest, pads_rows, .. } = self.shape;
        if !self.shape.has_doubtful_quotes(cells) {
            return Ok(false);
        }
        let counts = lines(text, true).map(|(_, line)| line.split(|&c| Some(c) == delimiter).count());
        // If the first record is misread, so is the width. Its first line then shows the true one.
        let true_width = counts.clone().next().filter(|&count| count > 1 && !self.shape.has_begun);
        let fits = |count: usize| (if pads_rows { width.min(2) } else { width }..=widest).contains(&count);
        let mut are_rows = counts.map(|count| fits(count) || Some(count) == true_width);
        if are_rows.next() != Some(true) {
            return Ok(false);
        }
        if !fits(cells.spans.len()) && !pads_rows {
            return Ok(true);
        }
        if are_rows.any(|is_row| is_row) {
            return Err(Error::id("a quote opens a cell that takes in later lines, which also read as rows")
                .with_help(
                    "pass --no-quotes if quotes are ordinary characters, or --quotes if they enclose cells",
                ));
        }
        Ok(false)
    }

    /// The next record, whatever its width.
    pub fn split(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        self.split_with(self.shape.quotes, bytes, is_all, cells)
    }

    fn split_with(&mut self, quotes: Quotes, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        let delimiter = self.shape.delimiter.unwrap_or(b'\n');
        let mut start = 0;
        loop {
            let opening = start + bytes[start..].iter().take_while(|&&c| c == b' ' && c != delimiter).count();
            let is_quoted = quotes != Quotes::Never && bytes.get(opening) == Some(&b'"');
            let end = match is_quoted.then(|| self.unquote(&bytes[opening..], is_all)) {
                Some(Quoted::Closed(end, length)) => {
                    let text = &self.unquoted[..length];
                    if text.trim_ascii().len() < length
                        || length <= 4 && std::str::from_utf8(text).is_ok_and(is_null)
                    {
                        cells.marks.push((cells.spans.len(), Mark::Quoted));
                    }
                    cells.push_bytes(text, start..opening + end);
                    opening + end
                }
                Some(Quoted::Unfinished) if bytes.len() <= MAX_ROW => return Ok(None),
                // The mysql client and `psql -A` do not quote, so there a stray quote is text.
                Some(_) if quotes == Quotes::Always || !matches!(delimiter, b'\t' | b'|') => {
                    return Err(Error::id("a quote is not closed where its cell ends")
                        .with_help("close it and double any quote inside it, or pass --no-quotes"));
                }
                _ => {
                    let end = memchr::memchr3(delimiter, b'\n', b'\r', &bytes[start..]);
                    let end = end.map_or(bytes.len(), |end| start + end);
                    cells.push_bytes(&bytes[start..end], start..end);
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
            // It also takes any spaces after the closing quote for text.
            [b'"', inner @ .., b'"'] if has_only_doubled_quotes(inner) => {
                Quoted::Closed(end, written - (end - inner.len() - 2))
            }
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

/// Whether a cell is part of the line that sqlcmd puts under the header.
pub fn is_dashes(cell: &str) -> bool {
    !cell.is_empty() && cell.bytes().all(|c| c == b'-')
}
