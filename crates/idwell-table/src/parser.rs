//! What the readers of all forms have in common: each takes the next piece off a buffer.

use idwell::Error;

use crate::aligned::Aligned;
use crate::cells::Cells;
use crate::delimited::Delimited;
use crate::json::Json;

/// The longest row, and so the longest line and cell. It is MongoDB's limit on a document.
pub const MAX_ROW: usize = 16 << 20;
pub const MAX_COLUMNS: usize = 16_384;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Header,
    Row,
    /// A line of dashes in an aligned table.
    Rule,
    /// A further line of a row in an aligned table.
    Overflow,
    /// A title, a footer, an empty row, or what stands between JSON values.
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
pub type Step = idwell::Result<Option<Piece>>;

#[derive(Clone)]
pub enum Parser {
    Delimited(Delimited),
    Aligned(Aligned),
    Json(Json),
}

impl Parser {
    /// `bytes` is not empty. `is_all` says that nothing follows it.
    pub fn step(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        cells.clear();
        let piece = match self {
            Self::Delimited(parser) => parser.step(bytes, is_all, cells),
            Self::Aligned(parser) => parser.step(bytes, is_all, cells),
            Self::Json(parser) => parser.step(bytes, is_all, cells),
        }?;
        if piece.map_or(bytes.len() - 1, |piece| piece.body) > MAX_ROW {
            return Err(Error::id(format!("the row is longer than the limit of {} MiB", MAX_ROW >> 20))
                .with_help("look for a quote that is never closed, or export fewer columns"));
        }
        Ok(piece)
    }
}

/// The line that goes on from `from` to the next LF, CRLF or CR, or None if it may not be whole.
pub fn line(bytes: &[u8], from: usize, is_all: bool) -> Option<Piece> {
    let body = memchr::memchr2(b'\n', b'\r', &bytes[from..]).map_or(bytes.len(), |at| from + at);
    let ending = match bytes[body..] {
        [] | [b'\r'] if !is_all => return None,
        [] => 0,
        [b'\r', b'\n', ..] => 2,
        _ => 1,
    };
    Some(Piece { part: Part::Other, body, length: body + ending })
}

pub fn count_lines(bytes: &[u8]) -> u64 {
    let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

/// psql's `(3 rows)`, in any language.
pub fn is_row_count(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [b'(', b'0'..=b'9', .., last, b')'] if !last.is_ascii_digit())
}

/// A line that opens or closes a block of code in Markdown.
pub fn is_fence(line: &[u8]) -> bool {
    line.starts_with(b"```")
}

pub fn ragged(found: usize, width: usize) -> Error {
    let plural = if found == 1 { "" } else { "s" };
    Error::id(format!("the row has {found} cell{plural}, but the table has {width} columns"))
}
