//! The rows of one `COPY` block in a plain dump of PostgreSQL's.

use idwell::internal::words::quoted;
use idwell::{Error, Result};

use super::lines::line;
use super::parser::{Part, Piece, Step, ragged};
use crate::cells::{Cells, after_lead, decode, is_same_name, is_value};
use crate::columns::list;
use crate::table::Head;

const ENDING: &str = ") FROM stdin;";

#[derive(Clone)]
pub struct Dump {
    wanted: Vec<String>,
    place: Place,
    /// The block whose rows are read.
    pub chosen: Option<Block>,
    /// The tables that were passed over.
    others: Vec<String>,
    is_in_another_database: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Outside,
    InChosen,
    InOther,
    /// Within a long row of another table, which is passed over piece by piece.
    InOthersRow,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Block {
    /// The table as the dump spells it, quotes and all.
    pub spelling: String,
    /// Its schema, if any, and its name.
    table: Vec<String>,
    columns: Vec<String>,
}

/// Splits SQL names at `separator`, and takes their quotes off.
fn names(text: &str, separator: char) -> Vec<String> {
    let mut is_quoted = false;
    let parts = text.split(|c| {
        is_quoted ^= c == '"';
        c == separator && !is_quoted
    });
    let unquote = |name: &str| match name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => name.into(),
    };
    parts.map(|name| unquote(name.trim())).collect()
}

fn is_copy(line: &[u8]) -> bool {
    line.starts_with(b"COPY ") && line.ends_with(b" FROM stdin;")
}

impl Block {
    fn parse(line: &[u8]) -> Option<Self> {
        let line = decode(Some(line).filter(|line| is_copy(line))?);
        let rest = line.strip_prefix("COPY ")?.strip_suffix(ENDING)?;
        let mut is_quoted = false;
        let (spelling, columns) = rest.split_once(|c| {
            is_quoted ^= c == '"';
            c == '(' && !is_quoted
        })?;
        Some(Self {
            spelling: spelling.trim().into(),
            table: names(spelling, '.'),
            columns: names(columns, ','),
        })
    }

    fn name(&self) -> String {
        self.table.join(".")
    }

    /// The table's name with its schema, and without.
    fn leads(&self) -> Vec<String> {
        (0..self.table.len()).map(|skipped| self.table[skipped..].join(".")).collect()
    }

    fn has(&self, path: &str) -> bool {
        self.leads().iter().any(|lead| after_lead(path, lead).is_some())
            || path.parse::<usize>().is_ok()
            || self.columns.iter().any(|column| is_same_name(column, path))
    }
}

impl Dump {
    pub fn begins(lines: &[&[u8]]) -> bool {
        let openings = ["--", "\\", "SET ", "SELECT ", "BEGIN", "CREATE ", "COPY "];
        let is_sql = |line: &&[u8]| openings.iter().any(|opening| line.starts_with(opening.as_bytes()));
        lines.iter().find(|line| !line.is_empty()).is_some_and(is_sql)
            && lines.iter().any(|line| is_copy(line) || line.starts_with(b"-- PostgreSQL database "))
    }

    pub fn new(wanted: &[&str]) -> Self {
        let wanted = wanted.iter().map(|&name| name.into()).collect();
        Self {
            wanted,
            place: Place::Outside,
            chosen: None,
            others: Vec::new(),
            is_in_another_database: false,
        }
    }

    fn wanted_block(&self, line: &[u8]) -> Option<Block> {
        Block::parse(line).filter(|block| self.wanted.iter().all(|path| block.has(path)))
    }

    /// Whether `bytes` begin with the first line of the block to read.
    pub fn is_at_table(&self, bytes: &[u8], is_all: bool) -> bool {
        self.place == Place::Outside
            && line(bytes, 0, is_all).is_some_and(|piece| self.wanted_block(&bytes[..piece.body]).is_some())
    }

    pub fn describe(&self, head: &mut Head) {
        let Some(block) = &self.chosen else { return };
        head.leads = block.leads();
        head.elsewhere =
            Some(format!("that is the table {}; name another as TABLE.COLUMN", quoted(&block.name())));
    }

    pub fn finish(&self) -> Result<()> {
        let wanted = list(self.wanted.iter().map(String::as_str));
        match (self.place, &self.chosen) {
            (Place::Outside, Some(_)) => Ok(()),
            (Place::Outside, None) if self.others.is_empty() => Err(Error::id("the dump has no COPY block")
                .with_help("dump the rows too, and without --inserts; or export the table as CSV")),
            (Place::Outside, None) => Err(Error::argument(format!("no table of the dump has {wanted}"))
                .with_help(format!("its tables are {}", list(self.others.iter().map(String::as_str))))),
            _ => Err(Error::id("the dump is cut short: a COPY block has no end").with_help("dump it again")),
        }
    }

    pub fn step(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        let Some(piece) = line(bytes, 0, is_all) else { return Ok(self.part_of_a_long_row(bytes)) };
        let text = &bytes[..piece.body];
        let part = match (self.place, &self.chosen) {
            (Place::InOthersRow, _) => {
                self.place = Place::InOther;
                Part::Other
            }
            (Place::Outside, _) => self.statement(text, cells)?,
            _ if text == b"\\." => {
                self.place = Place::Outside;
                Part::Other
            }
            (Place::InChosen, Some(block)) => {
                for cell in text.split(|&c| c == b'\t') {
                    cells.push_bytes(&unescape(cell), 0..0);
                }
                if cells.spans.len() != block.columns.len() {
                    return Err(ragged(cells.spans.len(), block.columns.len()).with_help("dump it again"));
                }
                Part::Row
            }
            _ => Part::Other,
        };
        Ok(Some(Piece { part, ..piece }))
    }

    /// Up to the start of the last character in `bytes`, if they are the beginning of a long row that nobody wants.
    fn part_of_a_long_row(&mut self, bytes: &[u8]) -> Option<Piece> {
        let length = bytes.iter().rposition(|c| !(0x80..0xc0).contains(c))?;
        (matches!(self.place, Place::InOther | Place::InOthersRow) && length > crate::CHUNK).then(|| {
            self.place = Place::InOthersRow;
            Piece { part: Part::Other, body: length, length }
        })
    }

    /// A line outside the blocks.
    fn statement(&mut self, text: &[u8], cells: &mut Cells) -> Result<Part> {
        let Some(block) = self.wanted_block(text) else {
            let line = decode(text);
            let inserts_into = |block: &Block| line.starts_with(&format!("INSERT INTO {} ", block.spelling));
            let is_row = !line.starts_with([' ', '\t']) && line.split('\t').any(is_value);
            self.is_in_another_database |= self.chosen.is_some() && text.starts_with(b"\\connect ");
            if is_copy(text) {
                self.place = Place::InOther;
                self.others.extend(Block::parse(text).map(|block| block.name()));
            } else if self.chosen.as_ref().is_some_and(|block| is_row || inserts_into(block)) {
                return Err(
                    Error::id("a row stands outside the COPY block").with_help("dump the table again")
                );
            }
            return Ok(Part::Other);
        };
        if self.is_in_another_database {
            return Err(Error::id(format!("another database has a table {} too", quoted(&block.name())))
                .with_help("dump one database"));
        }
        // The partitions of one table may each have a block.
        if let Some(first) = self.chosen.as_ref().filter(|first| **first != block) {
            let (first, second) = (first.name(), block.name());
            let column = self.wanted.first().map_or("id", |path| path.rsplit('.').next().unwrap_or(path));
            return Err(Error::argument(format!(
                "the dump has several tables: {}",
                list([&*first, &*second])
            ))
            .with_help(format!("put the table before the column's name, as in {first}.{column}")));
        }
        block.columns.iter().for_each(|name| cells.push(name, 0..0));
        (self.place, self.chosen) = (Place::InChosen, Some(block));
        Ok(Part::Header)
    }
}

/// A cell of COPY's text format. A null is empty.
fn unescape(cell: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    if cell == b"\\N" || !cell.contains(&b'\\') {
        return if cell == b"\\N" { &[][..] } else { cell }.into();
    }
    let (mut plain, mut bytes) = (Vec::new(), cell.iter().copied().peekable());
    while let Some(byte) = bytes.next() {
        let Some(escaped) = (byte == b'\\').then(|| bytes.next()).flatten() else {
            plain.push(byte);
            continue;
        };
        let is_hex = escaped == b'x' && bytes.peek().is_some_and(u8::is_ascii_hexdigit);
        let mut number = |first: u32, radix: u32| {
            let digits = std::iter::from_fn(|| bytes.next_if(|&c| char::from(c).is_digit(radix))).take(2);
            digits.filter_map(|c| char::from(c).to_digit(radix)).fold(first, |sum, digit| sum * radix + digit)
                as u8
        };
        plain.push(match escaped {
            b'b' => 8,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 11,
            b'f' => 12,
            b'r' => b'\r',
            b'0'..=b'7' => number((escaped - b'0').into(), 8),
            _ if is_hex => number(0, 16),
            other => other,
        });
    }
    plain.into()
}
