//! Writing a text table again with more columns, and every other byte as it was.

use std::io::{BufRead, BufReader, Read, Seek};

use idwell::Error;
use idwell::internal::words::quoted;

use super::TextRows;
use super::batch::{Batch, Record};
use super::delimited::Delimited;
use super::extend::Line;
use super::parser::{Form, Part};
use crate::cells::decode;
use crate::relay::relay;
use crate::source::cannot_spool;
use crate::{Additions, CHUNK, Destination, Filler};

/// Turns pieces into lines with their new cells.
#[derive(Clone)]
struct Extender<'a, F> {
    new: &'a Additions,
    names: &'a [String],
    filler: F,
    values: Vec<String>,
    out: Vec<u8>,
}

impl<F: Filler> Extender<'_, F> {
    #[inline(always)]
    fn extend(&mut self, form: &Form, record: Record) -> idwell::Result<()> {
        if self.append(form, record) { Ok(()) } else { self.extend_any(form, record) }
    }

    /// The fast path, for a delimited row whose new cells need no quotes and go at its very end.
    #[inline(always)]
    fn append(&mut self, form: &Form, Record { part, row, places, body, ending }: Record) -> bool {
        let Form::Delimited(Delimited { shape, .. }) = form else { return false };
        let Some(delimiter @ (b',' | b';' | b'\t' | b'|')) = shape.delimiter else { return false };
        if part != Part::Row || self.new.protects_numbers || places.len() != shape.width {
            return false;
        }
        let before = self.out.len();
        self.out.extend_from_slice(body);
        if !self.filler.append(row, delimiter, &mut self.out) {
            self.out.truncate(before);
            return false;
        }
        ending.iter().for_each(|&byte| self.out.push(byte));
        true
    }

    fn extend_any(&mut self, form: &Form, record: Record) -> idwell::Result<()> {
        let Record { part, row, places, body, ending } = record;
        self.values.iter_mut().for_each(String::clear);
        let is_sound = part == Part::Row && self.filler.fill(row, &mut self.values);
        let cells = if part == Part::Header { self.names } else { &self.values };
        let protects_id = is_sound && self.new.protects_numbers;
        Line { form, row, places, new: self.new, body, ending, cells, protects_id }.write(part, &mut self.out)
    }
}

impl TextRows {
    pub fn can_protect_numbers(&self) -> bool {
        matches!(self.parser.form, Form::Delimited(_) | Form::Json(_))
    }

    pub fn rewrite<F: Filler, E: From<Error> + Send>(
        mut self,
        new: &Additions,
        destination: Destination,
        threads: usize,
        mut write: impl FnMut(&mut Vec<u8>) -> Result<(), E> + Send,
        filler: F,
        settle: impl FnMut(&mut F) + Send,
    ) -> Result<(), E> {
        let encoding = self.window.source.encoding();
        let mut mark = encoding.mark.to_vec();
        let mut flush = |out: &mut Vec<u8>| {
            if destination == Destination::Terminal {
                *out = for_terminal(&decode(out)).into_bytes();
                return write(out);
            }
            if let Some(bytes_of) = encoding.utf16 {
                *out = decode(out).encode_utf16().flat_map(bytes_of).collect();
            }
            out.splice(..0, std::mem::take(&mut mark));
            write(out)
        };
        let names: Vec<_> = new.columns.iter().map(|column| column.name.clone()).collect();
        let values = vec![String::new(); names.len()];
        let mut extender = Extender { new, names: &names, filler, values, out: Vec::new() };
        let write_all = || {
            if let Some(mut prelude) = self.prelude.take() {
                prelude.rewind().map_err(|cause| cannot_spool(&cause))?;
                let mut prelude = BufReader::new(prelude);
                while read_characters(&mut prelude, &mut extender.out)
                    .map_err(|cause| cannot_spool(&cause))?
                {
                    flush(&mut extender.out)?;
                }
            }
            // How the other forms write a line depends on their parser's state. A terminal is too slow to gain.
            if matches!(self.parser.form, Form::Delimited(_)) && destination == Destination::File {
                self.extend_batches(threads, &mut extender, settle, &mut flush)
            } else {
                self.extend_pieces(&mut extender, settle, &mut flush)
            }
        };
        let outcome = write_all();
        outcome.and(flush(&mut extender.out))
    }

    fn extend_batches<F: Filler, E: From<Error> + Send>(
        &mut self,
        threads: usize,
        extender: &mut Extender<F>,
        mut settle: impl FnMut(&mut F) + Send,
        mut flush: impl FnMut(&mut Vec<u8>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        flush(&mut extender.out)?;
        let (form, fidelity) = (self.parser.form.clone(), self.fidelity);
        relay(
            (0..threads).map(|_| (Batch::new(fidelity, true), extender.clone())),
            |(batch, _)| self.read_batch(batch),
            |(batch, extender)| {
                if let Err(fault) = batch.visit(|record| extender.extend(&form, record)) {
                    batch.fault = Some(fault);
                }
            },
            |(batch, extender)| {
                settle(&mut extender.filler);
                let flushed = flush(&mut extender.out);
                batch.fault.take().map_or(flushed, |fault| Err(fault.into()))
            },
        )
    }

    fn extend_pieces<F: Filler, E: From<Error>>(
        &mut self,
        extender: &mut Extender<F>,
        mut settle: impl FnMut(&mut F),
        mut flush: impl FnMut(&mut Vec<u8>) -> Result<(), E>,
    ) -> Result<(), E> {
        // A JSON row past the sample may already have a key of a new column's name, so every row is checked.
        let watched = match &mut self.parser.form {
            Form::Json(json) => extender.names.iter().map(|name| json.columns.add(name)).collect(),
            _ => Vec::new(),
        };
        while let Some(piece) = self.next_piece()? {
            let (body, ending) =
                self.window.bytes[self.window.at - piece.length..self.window.at].split_at(piece.body);
            let record =
                Record { part: piece.part, row: self.row(), places: &self.cells.places, body, ending };
            let before = extender.out.len();
            extender.extend(&self.parser.form, record)?;
            settle(&mut extender.filler);
            let has = |&column: &usize| self.cells.has(column);
            if let Some(clash) = watched.iter().position(has).filter(|_| piece.part == Part::Row) {
                extender.out.truncate(before);
                let message = format!(
                    "row {} already has the key {}",
                    self.parser.rows,
                    quoted(&extender.names[clash])
                );
                return Err(Error::id(message).with_help("name the new columns with --column-prefix").into());
            }
            if extender.out.len() >= CHUNK {
                flush(&mut extender.out)?;
            }
        }
        Ok(())
    }
}

/// Appends about a chunk of `text`, up to the end of a character. Returns whether more follows.
fn read_characters(text: &mut impl BufRead, out: &mut Vec<u8>) -> std::io::Result<bool> {
    text.take(CHUNK as u64).read_to_end(out)?;
    while let Some(&byte @ 0x80..0xc0) = text.fill_buf()?.first() {
        out.push(byte);
        text.consume(1);
    }
    Ok(!text.fill_buf()?.is_empty())
}

/// `text` with its tabs and line ends, and every other control character escaped.
fn for_terminal(text: &str) -> String {
    let cells =
        |line: &str| line.split('\t').map(idwell::internal::words::printable).collect::<Vec<_>>().join("\t");
    text.replace("\r\n", "\n").split('\n').map(cells).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cell_cannot_drive_a_terminal() {
        assert_eq!(super::for_terminal("a\t\"é\u{1b}]0;x\u{7}\"\r\nb\n"), "a\t\"é\\u{1b}]0;x\\u{7}\"\nb\n");
    }
}
