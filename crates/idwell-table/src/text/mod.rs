//! Tables that are text. `detect` chooses a parser, and that takes one piece after another off a window on the file.

mod aligned;
mod batch;
mod delimited;
mod detect;
mod dump;
mod expanded;
mod extend;
mod fixed;
mod header;
mod json;
mod lines;
mod parser;
mod plain;
mod rewrite;
mod window;

use std::io::Write;

use idwell::{Error, Result};
use tempfile::SpooledTempFile;

use self::parser::{Form, Parser, Part, Piece};
use self::window::Window;
use crate::cells::{Cells, Fidelity};
use crate::source::cannot_spool;
use crate::table::{Head, SAMPLE_ROWS};
use crate::{CHUNK, ReadOptions, Row, Source};

/// How many bytes are read ahead, to detect the file's form and to take the sample.
const HEAD: usize = 1 << 20;

pub struct TextRows {
    window: Window,
    parser: Parser,
    fidelity: Fidelity,
    /// The cells of the row that was read last.
    cells: Cells,
    /// What stands before the table, if it is to be written back. In a dump that can be most of the file.
    prelude: Option<SpooledTempFile>,
    /// Whether the last batch has been read.
    is_exhausted: bool,
}

impl TextRows {
    pub fn open(source: Source, options: &ReadOptions, wanted: &[&str]) -> Result<(Self, Head)> {
        let mut window = Window::new(source);
        let found = loop {
            window.fill(HEAD)?;
            let found = detect::detect(window.unread(), window.is_all, options, wanted);
            let found = found.map_err(|error| error.within(window.source.name()))?;
            if window.is_full() || found.is_settled(window.unread()) {
                break found;
            }
        };
        let mut rows = Self {
            window,
            fidelity: found.form.fidelity(),
            parser: Parser::new(found.form),
            cells: Cells::default(),
            prelude: options.keeps_everything.then(|| SpooledTempFile::new(HEAD)),
            is_exhausted: false,
        };
        rows.window.at = found.start;
        rows.set_aside(found.start)?;
        rows.skip_to_table()?;
        let mut head = loop {
            if !rows.window.is_all && rows.window.unread().len() < HEAD / 2 {
                rows.window.fill(HEAD)?;
            }
            let head = rows.take_sample(wanted)?;
            if !head.sample.is_empty() || rows.window.is_full() {
                break head;
            }
            rows.window.fill(HEAD)?;
        };
        if let (Some(guess), true) = (found.notes.first(), head.sample.is_empty() && rows.window.is_all)
            && matches!(rows.parser.form, Form::Delimited(_))
        {
            return Err(Error::id(format!("{} has no row: {guess}", rows.window.source.name())));
        }
        head.notes.extend(found.notes);
        Ok((rows, head))
    }

    /// Keeps the last `length` bytes that were read, if the table is to be written back.
    fn set_aside(&mut self, length: usize) -> Result<()> {
        let bytes = &self.window.bytes[self.window.at - length..self.window.at];
        let kept = self.prelude.as_mut().map_or(Ok(()), |prelude| prelude.write_all(bytes));
        kept.map_err(|cause| cannot_spool(&cause))
    }

    /// Reads up to the rows of a document or a dump, which may begin far past the head.
    fn skip_to_table(&mut self) -> Result<()> {
        while self.parser.form.is_before_table(self.window.unread(), self.window.is_all) {
            if let Some(piece) = self.try_piece()? {
                self.set_aside(piece.length)?;
            } else if self.window.is_all {
                break;
            } else {
                self.window.fill(2 * CHUNK)?;
            }
        }
        Ok(())
    }

    /// Reads ahead with a copy of the parser, and learns the columns.
    fn take_sample(&mut self, wanted: &[&str]) -> Result<Head> {
        let (mut parser, mut at, bytes) = (self.parser.clone(), 0, self.window.unread());
        let (mut head, mut cells) = (Head::default(), Cells::default());
        if let Form::Json(json) = &mut parser.form {
            json.begin_learning(wanted);
        }
        while head.sample.len() < SAMPLE_ROWS {
            let step = parser.step(&bytes[at..], self.window.is_all, &mut cells);
            let Some(piece) = step.map_err(|error| self.fault(error, at))? else { break };
            match piece.part {
                Part::Header => head.names = cells.texts().map(String::from).collect(),
                Part::Row => head.sample.push(std::mem::take(&mut cells)),
                _ => {}
            }
            at += piece.length;
        }
        parser.form.describe(&mut head);
        if let (Form::Json(json), Form::Json(learned)) = (&mut self.parser.form, parser.form) {
            json.adopt(learned);
        }
        if head.names.is_empty() {
            head.names = match head.sample.first().map_or(1, |row| row.spans.len()) {
                1 if head.sample.is_empty() && !wanted.is_empty() => {
                    head.leads.clear();
                    wanted.iter().map(|&name| name.into()).collect()
                }
                1 => vec!["id".into()],
                width => (1..=width).map(|number| format!("column{number}")).collect(),
            };
        }
        Ok(head)
    }

    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        while let Some(piece) = self.next_piece()? {
            if piece.part == Part::Row {
                return Ok(Some(self.row()));
            }
        }
        Ok(None)
    }

    fn row(&self) -> Row<'_> {
        self.cells.row(self.parser.rows, self.fidelity)
    }

    /// The next row, header or other run of bytes. No byte of the file is skipped, so the pieces can be written back.
    ///
    /// The piece's bytes stay in the window until the next call.
    fn next_piece(&mut self) -> Result<Option<Piece>> {
        loop {
            match self.try_piece()? {
                None if !self.window.is_all => self.window.fill(2 * CHUNK)?,
                piece => return Ok(piece),
            }
        }
    }

    /// The next piece, if the window holds all of it.
    fn try_piece(&mut self) -> Result<Option<Piece>> {
        let step = self.parser.step(self.window.unread(), self.window.is_all, &mut self.cells);
        let piece = step.map_err(|error| self.fault(error, 0))?;
        self.window.at += piece.map_or(0, |piece| piece.length);
        Ok(piece)
    }

    fn fault(&self, error: Error, offset: usize) -> Error {
        error.within(format_args!("{}, line {}", self.window.source.name(), self.window.line_at(offset)))
    }
}
