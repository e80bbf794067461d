//! The tables that psql and the mysql client draw.

use idwell::Error;
use unicode_width::UnicodeWidthStr;

use crate::cells::{Cells, decode};
use crate::parser::{Part, Piece, Step, is_row_count, line, ragged};

#[derive(Clone)]
pub struct Aligned {
    /// Whether a bar stands at both ends of each line.
    pub is_boxed: bool,
    /// The width of a line on the screen.
    pub width: usize,
    /// Where on the screen the bars stand.
    bars: Vec<usize>,
    header_is_next: bool,
    is_overflowing: bool,
    has_rows: bool,
    has_ended: bool,
}

/// `----+----`, `+----+----+` or Markdown's `|---|:--|`.
pub fn is_rule(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.iter().all(|c| b"-+|: ".contains(c))
        && memchr::memmem::find(line, b"---").is_some()
        && (line.starts_with(b"|") || !line.contains(&b' '))
}

impl Aligned {
    pub fn new(rule: &[u8], has_header: bool) -> Self {
        let rule = rule.trim_ascii_end();
        Self {
            is_boxed: matches!(rule.trim_ascii_start(), [b'+' | b'|', ..]),
            width: rule.len(),
            bars: memchr::memchr2_iter(b'+', b'|', rule).collect(),
            header_is_next: has_header,
            is_overflowing: false,
            has_rows: false,
            has_ended: false,
        }
    }

    pub fn columns(&self) -> usize {
        if self.is_boxed { self.bars.len().saturating_sub(1) } else { self.bars.len() + 1 }
    }

    pub fn step(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        let Some(mut piece) = line(bytes, 0, is_all) else { return Ok(None) };
        let text = &bytes[..piece.body];
        if self.has_ended {
            if is_rule(text) || text.contains(&b'|') {
                return Err(Error::id("a second table begins").with_help("save each result in its own file"));
            }
            return Ok(Some(piece));
        }
        if is_rule(text) && (self.is_boxed || !self.has_rows) && !self.is_overflowing {
            return Ok(Some(Piece { part: Part::Rule, ..piece }));
        }
        if text.trim_ascii().is_empty() && !self.is_overflowing {
            return Ok(Some(piece));
        }
        if if self.is_boxed { !text.trim_ascii().starts_with(b"|") } else { is_footer(text) } {
            self.has_ended = true;
            return Ok(Some(piece));
        }
        // The mysql client prints a line end in a cell as it is.
        let (mut bars, mut counted) = (0, 0);
        while self.is_boxed && piece.length < bytes.len() + usize::from(!is_all) {
            bars += memchr::memchr_iter(b'|', &bytes[counted..piece.body]).count();
            counted = piece.body;
            if bars >= self.bars.len() || bytes[..piece.body].ends_with(b"|") && bars > 1 {
                break;
            }
            let Some(longer) = line(bytes, piece.length, is_all) else { return Ok(None) };
            piece = longer;
        }
        let text = &bytes[..piece.body];
        self.split(text, cells)?;
        // psql marks a cell that goes on in the next line with a + in place of its padding.
        let goes_on = text.windows(2).any(|pair| pair == b"+|") && !self.is_boxed
            || text.ends_with(b"+") && decode(text).width() >= self.width;
        let part = if std::mem::replace(&mut self.is_overflowing, goes_on) {
            Part::Overflow
        } else if std::mem::take(&mut self.header_is_next) {
            Part::Header
        } else if cells.is_blank() {
            Part::Overflow
        } else {
            self.has_rows = true;
            Part::Row
        };
        Ok(Some(Piece { part, ..piece }))
    }

    fn split(&self, text: &[u8], cells: &mut Cells) -> idwell::Result<()> {
        let mut bars: Vec<_> = memchr::memchr_iter(b'|', text).collect();
        let found = (bars.len() + self.columns()).saturating_sub(self.bars.len());
        if bars.len() > self.bars.len() {
            // Some are text. The true ones stand under the rule's crossings.
            let (mut screen, mut from) = (0, 0);
            bars.retain(|&bar| {
                screen += decode(&text[std::mem::replace(&mut from, bar)..bar]).width();
                self.bars.binary_search(&screen).is_ok()
            });
        }
        if bars.len() != self.bars.len() {
            return Err(ragged(found, self.columns()).with_help("export it as CSV, as psql --csv does"));
        }
        let starts = std::iter::once(0).chain(bars.iter().map(|bar| bar + 1));
        let places = starts.zip(bars.iter().copied().chain([text.len()]));
        for (start, end) in places.skip(self.is_boxed.into()).take(self.columns()) {
            cells.push(&decode(&text[start..end]), start..end);
        }
        Ok(())
    }
}

/// psql begins every row with a space, and none of these.
fn is_footer(line: &[u8]) -> bool {
    !line.starts_with(b" ") && (is_row_count(line) || line.starts_with(b"Time: "))
}
