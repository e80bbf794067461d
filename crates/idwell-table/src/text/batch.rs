//! A copy of some pieces that the parser has read, which a thread works on while another reads on.

use std::ops::Range;

use idwell::{Error, Result};

use super::TextRows;
use super::parser::{Part, Piece};
use crate::cells::{Fidelity, Mark};
use crate::relay::relay;
use crate::{CHUNK, Row};

/// A batch ends once it has about this many bytes, or this many entries. That leaves room for all the rows of one read:
/// a thread that got only their remainder would have nothing to do while another worked on the rest.
const FULL_BYTES: usize = 6 * CHUNK;
const FULL_ENTRIES: usize = 8192;

/// One piece, with all that is needed to write it back.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub part: Part,
    pub row: Row<'a>,
    /// Each cell in `body`.
    pub places: &'a [Range<usize>],
    pub body: &'a [u8],
    pub ending: &'a [u8],
}

pub struct Batch {
    fidelity: Fidelity,
    /// Whether it has the pieces that are no rows too, and each piece's bytes.
    keeps_everything: bool,
    entries: Vec<Entry>,
    text: String,
    bytes: Vec<u8>,
    /// Each is counted from the start of its own row.
    spans: Vec<Range<usize>>,
    marks: Vec<(usize, Mark)>,
    /// The error that follows the last piece.
    pub fault: Option<Error>,
}

/// The ranges are in the batch's buffers. `places` are among its spans.
enum Entry {
    /// Rows whose text is their bytes. The first has this `number`.
    Plain { number: u64, width: usize, start: usize, spans: Range<usize> },
    Parsed {
        piece: Piece,
        number: u64,
        text: Range<usize>,
        bytes: Range<usize>,
        spans: Range<usize>,
        places: Range<usize>,
        marks: Range<usize>,
    },
}

impl Batch {
    pub fn new(fidelity: Fidelity, keeps_everything: bool) -> Self {
        Self {
            fidelity,
            keeps_everything,
            entries: Vec::new(),
            text: String::new(),
            bytes: Vec::new(),
            spans: Vec::new(),
            marks: Vec::new(),
            fault: None,
        }
    }

    fn clear(&mut self) {
        self.entries.clear();
        self.text.clear();
        self.bytes.clear();
        self.spans.clear();
        self.marks.clear();
    }

    fn is_full(&self) -> bool {
        self.text.len() + self.bytes.len() + self.spans.len() >= FULL_BYTES
            || self.entries.len() >= FULL_ENTRIES
    }

    /// Visits each piece in order, up to the first for which `visit` fails.
    #[inline]
    pub fn visit<E>(&self, mut visit: impl FnMut(Record) -> Result<(), E>) -> Result<(), E> {
        let fidelity = self.fidelity;
        for entry in &self.entries {
            match entry {
                Entry::Plain { number, width, start, spans } => {
                    let mut rest = &self.text[*start..];
                    for (number, spans) in (*number..).zip(self.spans[spans.clone()].chunks_exact(*width)) {
                        let (text, after) = rest.split_at(spans[width - 1].end);
                        let ending = if after.starts_with('\r') { "\r\n" } else { "\n" };
                        rest = &after[ending.len()..];
                        let row = Row { number, text, spans, marks: &[], fidelity };
                        let (body, ending) = (text.as_bytes(), ending.as_bytes());
                        visit(Record { part: Part::Row, row, places: spans, body, ending })?;
                    }
                }
                Entry::Parsed { piece, number, text, bytes, spans, places, marks } => {
                    let row = Row {
                        number: *number,
                        text: &self.text[text.clone()],
                        spans: &self.spans[spans.clone()],
                        marks: &self.marks[marks.clone()],
                        fidelity,
                    };
                    let (body, ending) =
                        self.bytes[bytes.clone()].split_at_checked(piece.body).unwrap_or_default();
                    visit(Record {
                        part: piece.part,
                        row,
                        places: &self.spans[places.clone()],
                        body,
                        ending,
                    })?;
                }
            }
        }
        Ok(())
    }
}

fn append<T: Clone>(buffer: &mut Vec<T>, items: &[T]) -> Range<usize> {
    buffer.extend_from_slice(items);
    buffer.len() - items.len()..buffer.len()
}

impl TextRows {
    /// As [`Table::for_each_row`](crate::Table::for_each_row).
    pub fn for_each_row<T: Send, E: From<Error> + Send>(
        &mut self,
        threads: usize,
        prepare: impl Fn(Row) -> T + Sync,
        mut take: impl FnMut(Row, T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let fidelity = self.fidelity;
        relay(
            (0..threads).map(|_| (Batch::new(fidelity, false), Vec::new())),
            |(batch, _)| self.read_batch(batch),
            |(batch, prepared)| {
                let Ok(()) = batch.visit(|record| {
                    prepared.push(prepare(record.row));
                    Ok::<_, std::convert::Infallible>(())
                });
            },
            |(batch, prepared)| {
                let mut prepared = prepared.drain(..);
                batch.visit(|record| take(record.row, prepared.next().expect("each row was prepared")))?;
                batch.fault.take().map_or(Ok(()), |fault| Err(fault.into()))
            },
        )
    }

    /// Replaces the contents of `batch` with the next pieces. Returns false once the table or an error has been given.
    pub fn read_batch(&mut self, batch: &mut Batch) -> bool {
        if self.is_exhausted {
            return false;
        }
        batch.clear();
        let has_more = self.fill_batch(batch);
        self.is_exhausted = !matches!(has_more, Ok(true));
        batch.fault = has_more.err();
        true
    }

    /// Returns whether more may follow.
    fn fill_batch(&mut self, batch: &mut Batch) -> Result<bool> {
        loop {
            self.add_plain_rows(batch);
            if batch.is_full() {
                return Ok(true);
            }
            match self.try_piece()? {
                Some(piece) if batch.keeps_everything || piece.part == Part::Row => {
                    self.add_piece(piece, batch)
                }
                Some(_) => {}
                None if self.window.is_all => return Ok(false),
                // A pipe may be slow, and the rows in hand should not wait for it.
                None if !batch.entries.is_empty() => return Ok(true),
                None => self.window.fill(2 * CHUNK)?,
            }
        }
    }

    fn add_plain_rows(&mut self, batch: &mut Batch) {
        let Some(text) = self.window.text.get(self.window.at..) else { return };
        let (number, start, first) = (self.parser.rows + 1, batch.text.len(), batch.spans.len());
        let bytes = &text.as_bytes()[..text.len().min(FULL_BYTES)];
        if let Some((length, width)) = self.parser.plain_rows(bytes, &mut batch.spans) {
            batch.text.push_str(&text[..length]);
            batch.entries.push(Entry::Plain { number, width, start, spans: first..batch.spans.len() });
            self.window.at += length;
        }
    }

    fn add_piece(&self, piece: Piece, batch: &mut Batch) {
        let (cells, at, start) = (&self.cells, self.window.at, batch.text.len());
        let (bytes, places) = match batch.keeps_everything {
            true => (&self.window.bytes[at - piece.length..at], &cells.places[..]),
            false => Default::default(),
        };
        batch.text.push_str(&cells.text);
        batch.entries.push(Entry::Parsed {
            piece,
            number: self.parser.rows,
            text: start..batch.text.len(),
            bytes: append(&mut batch.bytes, bytes),
            spans: append(&mut batch.spans, &cells.spans),
            places: append(&mut batch.spans, places),
            marks: append(&mut batch.marks, &cells.marks),
        });
    }
}
