//! An open table: its columns, a sample of its first rows, and each row in turn.

use std::fmt;
use std::ops::Range;

use idwell::internal::words::quoted;
use idwell::{Error, Result};

use crate::cells::{Cells, names_an_id, value_of};
use crate::parser::{MAX_ROW, Parser, Part, Piece};
use crate::window::Window;
use crate::{CHUNK, ReadOptions, Source, detect};

/// How many bytes are read ahead, to detect the file's form and to take the sample.
const HEAD: usize = 1 << 20;
const SAMPLE_ROWS: usize = 1000;

pub struct Table {
    pub(crate) window: Window,
    pub(crate) parser: Parser,
    /// The length in bytes of any text above the table. It becomes 0 once that text has been read.
    title: usize,
    pub(crate) names: Vec<String>,
    sample: Vec<Cells>,
    /// The cells of the row that was read last.
    pub(crate) cells: Cells,
    /// How many rows have been read.
    pub(crate) rows: u64,
    notes: Vec<String>,
}

#[derive(Debug)]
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
    /// Reads the beginning of `source`. `wanted` are the column names that the user gave, which help to find the header.
    pub fn open(source: Source, options: &ReadOptions, wanted: &[&str]) -> Result<Self> {
        let mut window = Window::new(source);
        loop {
            window.fill(HEAD)?;
            let found = detect::detect(window.unread(), window.is_all, options, wanted);
            let found = found.map_err(|error| error.within(window.source.name()))?;
            let (parser, title) = (found.parser, found.start);
            let (names, sample, cells, notes) = Default::default();
            let mut table = Self { window, parser, title, names, sample, cells, rows: 0, notes };
            table.take_sample(wanted)?;
            if !table.sample.is_empty() || table.window.is_all || table.window.bytes.len() > MAX_ROW {
                if found.has_title {
                    let line = table.window.line_at(title);
                    table.notes.push(format!(
                        "the table begins on line {line}; what stands above is taken for a title"
                    ));
                }
                // A damaged ID at the top of a list looks like a header.
                if let [name] = &table.names[..]
                    && !names_an_id(name)
                    && wanted.is_empty()
                    && options.header_line.is_none()
                    && matches!(table.parser, Parser::Delimited(_))
                {
                    table.notes.push(format!(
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
    fn take_sample(&mut self, wanted: &[&str]) -> Result<()> {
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

    /// The guesses that [`open`](Self::open) made and that the user should hear of.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn name(&self) -> &str {
        self.window.source.name()
    }

    /// The column's non-empty cells in the first rows. [`next_row`](Self::next_row) still returns those rows.
    pub fn sample(&self, column: usize) -> Vec<String> {
        self.sample_cells(column).map(String::from).collect()
    }

    pub(crate) fn sample_cells(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.sample.iter().filter_map(move |row| Some(&row.text[row.spans.get(column)?.clone()]));
        cells.map(value_of).filter(|text| !text.is_empty())
    }

    /// The next row that is not empty.
    #[inline]
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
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

    pub(crate) fn row(&self) -> Row<'_> {
        Row { number: self.rows, text: &self.cells.text, spans: &self.cells.spans }
    }

    /// The next row, header or other run of bytes. No byte of the file is skipped, so the pieces can be written back.
    ///
    /// The piece's bytes stay in the window until the next call.
    pub(crate) fn next_piece(&mut self) -> Result<Option<Piece>> {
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

    fn fault(&self, error: Error, offset: usize) -> Error {
        error.within(format_args!("{}, line {}", self.name(), self.window.line_at(offset)))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("name", &self.name())
            .field("columns", &self.names)
            .finish_non_exhaustive()
    }
}
