//! The tables that psql, mysql, SQLite and DuckDB draw with bars between the cells, in ASCII or in box lines.

use idwell::{Error, Result};
use unicode_width::UnicodeWidthStr;

use super::lines::{is_afterword, line, row_count, screen_width};
use super::parser::{Part, Piece, Step, ragged, second_table};
use crate::cells::{Cells, Mark, decode, is_id, is_value, trim};

const DASHES: [char; 6] = ['-', '─', '━', '═', ':', ' '];
const BOX_BARS: [char; 4] = ['│', '┃', '║', '┆'];
/// What psql puts in place of a cell's padding if the cell goes on in the next line.
const GOES_ON: [char; 4] = ['+', '↵', '.', '…'];
/// DuckDB puts a line of types under the names, and Polars two.
const TALLEST_HEADER: usize = 3;

#[derive(Clone)]
pub struct Aligned {
    /// Whether a bar stands at both ends of each line.
    pub is_boxed: bool,
    /// The width of a line on the screen.
    pub width: usize,
    /// What stands between cells.
    pub bar: char,
    /// Where on the screen the bars stand.
    bars: Vec<usize>,
    /// Its rule looks like a row, and its cells need no padding.
    is_markdown: bool,
    header_lines: HeaderLines,
    last: Part,
    is_closed: bool,
    /// The columns whose cells go on in the next line.
    going_on: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HeaderLines {
    Ahead,
    Begun,
    /// The rule under them has been read.
    Past,
}

pub fn is_box_line(c: char) -> bool {
    ('\u{2500}'..='\u{257f}').contains(&c)
}

/// `----+----`, `+----+----+`, Markdown's `|---|:--|`, or the same in box lines.
fn is_rule(line: &str) -> bool {
    let line = line.trim();
    line.chars().all(|c| "-+|: ".contains(c) || is_box_line(c))
        && ["---", "───", "━━━", "═══"].iter().any(|dashes| line.contains(dashes))
        && (line.starts_with('|') || !line.contains(' '))
}

fn is_bar(c: char) -> bool {
    c == '|' || BOX_BARS.contains(&c)
}

impl Aligned {
    /// The parser for a table that begins with the first of `lines`.
    pub fn at(lines: &[&[u8]], may_have_header: bool) -> Option<Self> {
        let lines: Vec<_> = lines.iter().take(TALLEST_HEADER + 3).map(|line| decode(line)).collect();
        let [upper, lower, ..] = &lines[..] else { return None };
        let is_row = |line: &str| line.trim_start().starts_with(is_bar);
        if is_rule(upper) && !upper.trim_start().starts_with(DASHES) && !is_row(upper) && is_row(lower) {
            let tallest = if upper.is_ascii() { 1 } else { TALLEST_HEADER };
            let height = lines[1..].iter().take_while(|line| is_row(line)).count();
            let cells = || lines[1..=height].iter().flat_map(|line| line.split(is_bar));
            let has_rows_below = lines.get(height + 2).is_some_and(|line| is_row(line));
            let has_header = height <= tallest
                && lines.get(height + 1).is_some_and(|line| is_rule(line))
                && !cells().any(if has_rows_below { is_id } else { is_value });
            return Some(Self::new(upper, lower, has_header && may_have_header));
        }
        let fits = match lower.trim() {
            rule if rule.starts_with(['+', '|']) => is_row(upper),
            rule if rule.contains(|c| c != '|' && !DASHES.contains(&c)) => upper.contains(is_bar),
            // psql indents the header of a single column. An underlined title is not indented.
            rule => !rule.contains('|') && upper.starts_with(' ') && !upper.trim().is_empty(),
        };
        (is_rule(lower) && fits).then(|| Self::new(lower, upper, may_have_header))
    }

    fn new(rule: &str, row: &str, has_header: bool) -> Self {
        let rule = rule.trim_end();
        let in_box_lines = || row.chars().rfind(|c| BOX_BARS.contains(c)).unwrap_or('│');
        Self {
            is_boxed: !rule.trim_start().starts_with(DASHES),
            width: rule.chars().count(),
            bar: if rule.is_ascii() { '|' } else { in_box_lines() },
            bars: rule.chars().enumerate().filter(|(_, c)| !DASHES.contains(c)).map(|(at, _)| at).collect(),
            is_markdown: rule.trim_start().starts_with('|'),
            header_lines: if has_header { HeaderLines::Ahead } else { HeaderLines::Past },
            last: Part::Other,
            is_closed: false,
            going_on: Vec::new(),
        }
    }

    fn columns(&self) -> usize {
        if self.is_boxed { self.bars.len().saturating_sub(1) } else { self.bars.len() + 1 }
    }

    fn is_own_bar(&self, c: char) -> bool {
        if self.bar == '|' { c == '|' } else { BOX_BARS.contains(&c) }
    }

    pub fn step(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        let Some(mut piece) = line(bytes, 0, is_all) else { return Ok(None) };
        piece.part = match self.frame(&decode(&bytes[..piece.body]))? {
            Some(part) => part,
            None if self.is_closed => return Err(second_table()),
            None => {
                let Some(whole) = self.whole_row(bytes, piece, is_all) else { return Ok(None) };
                piece = whole;
                self.row(&bytes[..piece.body], cells)?
            }
        };
        self.last = piece.part;
        Ok(Some(piece))
    }

    /// What the line is, if it holds no cells.
    fn frame(&mut self, text: &str) -> Result<Option<Part>> {
        if !self.going_on.is_empty()
            && (self.is_boxed || text.is_empty() || text.starts_with([' ', '.', '…']))
        {
            return Ok(None);
        }
        let is_barred = text.trim_start().starts_with(|c| self.is_own_bar(c));
        // Where a rule could be a row of dashes, only its place tells.
        let may_be_row = self.is_markdown || !self.is_boxed && text.starts_with(' ') || is_barred;
        if is_rule(text) && (!may_be_row || self.header_lines == HeaderLines::Begun) {
            // Two rules in a row close an empty result, and no row may follow them.
            if self.last == Part::Rule && !text.starts_with('└') {
                self.is_closed = true;
            }
            if self.header_lines == HeaderLines::Begun {
                self.header_lines = HeaderLines::Past;
            } else if !self.is_boxed && self.last != Part::Row {
                return Err(second_table());
            }
            return Ok(Some(Part::Rule));
        }
        // Some versions of DuckDB draw the count inside the box.
        let inside = text.trim_matches(BOX_BARS);
        let boxed_count =
            row_count(inside.as_bytes()).filter(|_| self.last == Part::Rule && !inside.contains(BOX_BARS));
        let count = row_count(text.as_bytes());
        Ok(match self.is_boxed {
            _ if text.trim().is_empty() => Some(Part::Blank),
            true if is_barred => boxed_count.map(|count| Part::End(Some(count))),
            true => Some(Part::End(count)),
            // psql begins every row with a space.
            false if text.starts_with(' ') => None,
            false => (count.is_some() || is_afterword(text.as_bytes())).then_some(Part::End(count)),
        })
    }

    /// The mysql client prints a line end in a cell as it is, so a row goes on until it has all its bars.
    fn whole_row(&self, bytes: &[u8], mut piece: Piece, is_all: bool) -> Option<Piece> {
        let (mut bars, mut counted) = (0, 0);
        while self.is_boxed && self.bar == '|' && piece.length < bytes.len() + usize::from(!is_all) {
            bars += memchr::memchr_iter(b'|', &bytes[counted..piece.body]).count();
            let is_closed = bytes[std::mem::replace(&mut counted, piece.body)..piece.body]
                .trim_ascii_end()
                .ends_with(b"|");
            if is_closed && bars >= self.bars.len() || self.is_markdown {
                break;
            }
            let longer = line(bytes, piece.length, is_all)?;
            // A row with too few cells must not take in the next row.
            if is_closed && matches!(bytes[piece.length..longer.body], [b'|', b' ', ..] | [b'+', b'-', ..]) {
                break;
            }
            piece = longer;
        }
        Some(piece)
    }

    fn row(&mut self, bytes: &[u8], cells: &mut Cells) -> Result<Part> {
        let text = decode(bytes);
        let (is_utf8, mut going_on) = (matches!(text, std::borrow::Cow::Borrowed(_)), Vec::new());
        for (column, cell) in self.split(&text)?.into_iter().enumerate() {
            // The last cell of an open table has no padding to give up, so its mark shows by how far out it stands.
            let is_open_end = !self.is_boxed && column + 1 == self.columns();
            let can_be_marked = !self.is_markdown && (!is_open_end || screen_width(&text) == self.width);
            let unmarked = cell.strip_suffix(GOES_ON).filter(|_| can_be_marked);
            going_on.extend(unmarked.map(|_| column));
            if unmarked.is_some() || self.bar != '|' && trim(cell).ends_with('…') {
                cells.marks.push((column, Mark::Cut));
            }
            if !is_utf8 && !cell.is_ascii() {
                cells.marks.push((column, Mark::NotUtf8));
            }
            cells.push(unmarked.unwrap_or(cell), 0..0);
        }
        if self.bar != '|'
            && self.header_lines == HeaderLines::Past
            && cells.texts().all(|cell| matches!(cell, "·" | "…"))
        {
            return Err(Error::id("the program left out rows here").with_help(
                "export the result as CSV or Parquet; or show every row, as with DuckDB's .maxrows -1",
            ));
        }
        // A further line of a row has text only in the cells that were marked, which checks that they were marks.
        let marked = std::mem::replace(&mut self.going_on, going_on);
        let is_further_line = !marked.is_empty()
            && cells.texts().enumerate().all(|(column, cell)| cell.is_empty() || marked.contains(&column));
        Ok(match (is_further_line, self.header_lines) {
            (true, _) | (_, HeaderLines::Begun) => Part::Overflow,
            (_, HeaderLines::Ahead) => {
                self.header_lines = HeaderLines::Begun;
                Part::Header
            }
            _ if cells.is_blank() && self.going_on.is_empty() => Part::Blank,
            _ => Part::Row,
        })
    }

    fn split<'a>(&self, text: &'a str) -> Result<Vec<&'a str>> {
        let is_escaped = |at: usize| self.is_markdown && text[..at].ends_with('\\');
        let all: Vec<_> = text.match_indices(|c| self.is_own_bar(c)).collect();
        // If some are text, the true ones stand under the rule's crossings. DuckDB measures whole emoji.
        let under_crossings = |width_of: fn(&str) -> usize| -> Vec<_> {
            let (mut screen, mut from) = (0, 0);
            let is_true = |&(bar, _): &(usize, &str)| {
                screen += width_of(&text[std::mem::replace(&mut from, bar)..bar]);
                self.bars.binary_search(&screen).is_ok()
            };
            all.iter().copied().filter(is_true).collect()
        };
        let choices: [&dyn Fn() -> Vec<_>; 4] = [
            &|| all.clone(),
            &|| under_crossings(screen_width),
            &|| under_crossings(UnicodeWidthStr::width),
            &|| all.iter().copied().filter(|&(at, _)| !is_escaped(at)).collect(),
        ];
        let help = "export it as CSV, as psql --csv does";
        let Some(bars) =
            choices.into_iter().map(|choice| choice()).find(|bars| bars.len() == self.bars.len())
        else {
            return Err(ragged((all.len() + self.columns()).saturating_sub(self.bars.len()), self.columns())
                .with_help(help));
        };
        let starts = std::iter::once(0).chain(bars.iter().map(|(at, bar)| at + bar.len()));
        let ends = bars.iter().map(|&(at, _)| at).chain([text.len()]);
        let mut cells: Vec<_> = starts.zip(ends).map(|(start, end)| &text[start..end]).collect();
        if self.is_boxed && cells.pop().is_some_and(|rest| !rest.trim().is_empty()) {
            return Err(Error::id("the row goes on past its last bar").with_help(help));
        }
        Ok(cells.split_off(self.is_boxed.into()))
    }
}
