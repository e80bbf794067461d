//! Tables as people save them, read row by row in constant memory.

mod aligned;
mod cells;
mod columns;
mod delimited;
mod detect;
mod json;
mod kind;
mod parser;
mod rewrite;
mod source;
pub mod times;
mod window;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;

use idwell::Error;
use idwell::internal::quoted;

use self::cells::{Cells, names_an_id, value_of};
pub use self::kind::{is_uuid, kind_of};
use self::parser::{MAX_ROW, Parser, Part, Piece};
pub use self::rewrite::{Additions, NewColumn};
pub use self::source::Source;
use self::window::Window;
use crate::failure::{self, Failure, Result};
use crate::output::CHUNK;

/// The form is told from this many bytes, and the sample is taken from them.
const HEAD: usize = 1 << 20;
const SAMPLE_ROWS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Cells between commas, semicolons, tabs or pipes
    #[value(alias = "tsv")]
    Csv,
    /// JSON Lines, a JSON array or mongoexport
    #[value(alias = "jsonl")]
    Json,
    /// A table drawn by psql or mysql
    Aligned,
    /// One value a line
    List,
}

// What settles an ambiguous file.
#[derive(Debug, clap::Args)]
pub struct TableFlags {
    /// The file's form [default: detected]
    #[arg(long, help_heading = HEADING, value_name = "FORM")]
    format: Option<Format>,
    /// What stands between cells: one character, or tab [default: detected]
    #[arg(long, help_heading = HEADING, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The line of the header, from 1 [default: detected]
    #[arg(long, help_heading = HEADING, value_name = "N")]
    header_line: Option<NonZeroUsize>,
    /// The first line is a row; columns go by number, from 1
    #[arg(long, help_heading = HEADING, conflicts_with = "header_line")]
    no_header: bool,
    /// Quotes are ordinary characters
    #[arg(long, help_heading = HEADING)]
    no_quotes: bool,
    /// Read the cells that a short row lacks as empty
    #[arg(long, help_heading = HEADING)]
    pad_rows: bool,
}

const HEADING: &str = "Reading the file";

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !matches!(byte, b'"' | b'\r' | b'\n') && !byte.is_ascii_alphanumeric() => Ok(byte),
        _ => Err("it must be tab, or one ASCII character that is no letter, digit or quote"),
    }
}

pub struct Table {
    window: Window,
    parser: Parser,
    /// The length of what stands above the table, until it has been passed.
    title: usize,
    names: Vec<String>,
    sample: Vec<Cells>,
    cells: Cells,
    rows: u64,
}

pub struct Row<'a> {
    number: u64,
    text: &'a str,
    spans: &'a [Range<usize>],
}

impl Row<'_> {
    /// Counts data rows from 1, without the empty ones.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The value, trimmed and unwrapped. A null or missing one is empty.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        self.spans.get(column).map_or("", |span| value_of(&self.text[span.clone()]))
    }
}

impl Table {
    /// Opens `path`, or standard input for `-`. `wanted` are the column names that the user gave, which help to find the header.
    pub fn open(path: &Path, flags: &TableFlags, wanted: &[&str]) -> Result<Self> {
        Self::of(Source::open_for(path, false)?, flags, wanted)
    }

    pub fn of(source: Source, flags: &TableFlags, wanted: &[&str]) -> Result<Self> {
        let mut window = Window::new(source);
        loop {
            window.fill(HEAD)?;
            let found = detect::detect(window.unread(), window.is_all, flags, wanted);
            let found = found.map_err(|error| error.within(window.source.name()))?;
            let (parser, title) = (found.parser, found.start);
            let (names, sample, cells) = Default::default();
            let mut table = Self { window, parser, title, names, sample, cells, rows: 0 };
            table.take_sample(wanted)?;
            if !table.sample.is_empty() || table.window.is_all || table.window.bytes.len() > MAX_ROW {
                if found.has_title {
                    let line = table.window.line_at(title);
                    failure::note(&format!(
                        "the table begins on line {line}; what stands above is taken for a title"
                    ));
                }
                // A damaged ID at the top of a list looks like a header.
                if let [name] = &table.names[..]
                    && !names_an_id(name)
                    && wanted.is_empty()
                    && flags.header_line.is_none()
                    && matches!(table.parser, Parser::Delimited(_))
                {
                    failure::note(&format!(
                        "{} is taken for a header; if it is a row, pass --no-header",
                        quoted(name)
                    ));
                }
                return Ok(table);
            }
            window = table.window;
        }
    }

    /// Reads ahead with a copy of the parser, and learns the columns.
    fn take_sample(&mut self, wanted: &[&str]) -> Result {
        let (mut parser, mut at, bytes) = (self.parser.clone(), self.title, self.window.unread());
        if let Parser::Json(json) = &mut parser {
            json.is_learning = true;
        }
        let mut cells = Cells::default();
        while at < bytes.len() && self.sample.len() < SAMPLE_ROWS {
            let step = parser.step(&bytes[at..], self.window.is_all, &mut cells);
            let Some(piece) = step.map_err(|error| self.fault(error, at))? else { break };
            match piece.part {
                Part::Header => self.names = cells.texts().map(String::from).collect(),
                Part::Row => self.sample.push(std::mem::take(&mut cells)),
                _ => {}
            }
            at += piece.length;
        }
        let width = match parser {
            Parser::Delimited(parser) => parser.shape.width,
            Parser::Aligned(parser) => parser.columns(),
            Parser::Json(json) => {
                if at == bytes.len() && self.window.is_all {
                    json.finish().map_err(|error| self.fault(error, at))?;
                }
                self.names.clone_from(&json.names);
                self.parser = Parser::Json(json.rewound());
                1
            }
        };
        if self.names.is_empty() {
            self.names = match width {
                1 if self.sample.is_empty() && !wanted.is_empty() => {
                    wanted.iter().map(|&name| name.into()).collect()
                }
                1 => vec!["id".into()],
                _ => (1..=width).map(|number| format!("column{number}")).collect(),
            };
        }
        Ok(())
    }

    pub fn name(&self) -> &str {
        self.window.source.name()
    }

    /// The column's non-empty cells in the first rows, which are still to be read.
    pub fn sample(&self, column: usize) -> Vec<String> {
        self.sample_cells(column).map(String::from).collect()
    }

    fn sample_cells(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.sample.iter().filter_map(move |row| Some(&row.text[row.spans.get(column)?.clone()]));
        cells.map(value_of).filter(|text| !text.is_empty())
    }

    /// The next row that is not empty.
    #[inline]
    pub fn next(&mut self) -> Result<Option<Row<'_>>> {
        let at = self.window.at;
        if let Parser::Delimited(parser) = &self.parser
            && self.title == 0
            && let Some(bytes) = self.window.text.as_bytes().get(at..)
            && let Some((body, length)) = parser.plain_row(bytes, &mut self.cells.spans)
        {
            self.window.at += length;
            self.rows += 1;
            return Ok(Some(Row {
                number: self.rows,
                text: &self.window.text[at..at + body],
                spans: &self.cells.spans,
            }));
        }
        while let Some(piece) = self.next_piece()? {
            if piece.part == Part::Row {
                return Ok(Some(self.row()));
            }
        }
        Ok(None)
    }

    fn row(&self) -> Row<'_> {
        Row { number: self.rows, text: &self.cells.text, spans: &self.cells.spans }
    }

    /// Every byte of the file is in one piece. The piece stays in the window until the next call.
    fn next_piece(&mut self) -> Result<Option<Piece>> {
        loop {
            let (bytes, is_all) = (self.window.unread(), self.window.is_all);
            let step = match (std::mem::take(&mut self.title), &mut self.parser) {
                (length @ 1.., _) => Ok(Some(Piece { part: Part::Other, body: length, length })),
                (_, parser) if !bytes.is_empty() => parser.step(bytes, is_all, &mut self.cells),
                (_, Parser::Json(json)) if is_all => json.finish().map(|()| None),
                _ => Ok(None),
            };
            match step.map_err(|error| self.fault(error, 0))? {
                Some(piece) => {
                    self.window.at += piece.length;
                    self.rows += u64::from(piece.part == Part::Row);
                    return Ok(Some(piece));
                }
                None if is_all => return Ok(None),
                None => self.window.fill(2 * CHUNK)?,
            }
        }
    }

    fn fault(&self, error: Error, offset: usize) -> Failure {
        error.within(format_args!("{}, line {}", self.name(), self.window.line_at(offset))).into()
    }
}
