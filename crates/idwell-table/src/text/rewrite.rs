//! Writing a text table again with more columns, and every other byte as it was.

use std::io::{BufRead, BufReader, Read, Seek};

use idwell::Error;
use idwell::internal::words::quoted;

use super::TextRows;
use super::extend::Line;
use super::parser::{Form, Part};
use crate::cells::decode;
use crate::source::cannot_spool;
use crate::{Additions, CHUNK, Destination, Row};

impl TextRows {
    pub fn can_protect_numbers(&self) -> bool {
        matches!(self.parser.form, Form::Delimited(_) | Form::Json(_))
    }

    pub fn rewrite<E: From<Error>>(
        mut self,
        new: &Additions,
        destination: Destination,
        mut write: impl FnMut(&mut Vec<u8>) -> Result<(), E>,
        mut fill: impl FnMut(Row, &mut [String]) -> bool,
    ) -> Result<(), E> {
        let names: Vec<_> = new.columns.iter().map(|column| column.name.clone()).collect();
        // A JSON row past the sample may already have a key of a new column's name, so every row is checked.
        let watched = match &mut self.parser.form {
            Form::Json(json) => names.iter().map(|name| json.columns.add(name)).collect(),
            _ => Vec::new(),
        };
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
        let (mut values, mut out) = (vec![String::new(); names.len()], Vec::with_capacity(2 * CHUNK));
        let mut write_all = || {
            if let Some(mut prelude) = self.prelude.take() {
                prelude.rewind().map_err(|cause| cannot_spool(&cause))?;
                let mut prelude = BufReader::new(prelude);
                while read_characters(&mut prelude, &mut out).map_err(|cause| cannot_spool(&cause))? {
                    flush(&mut out)?;
                }
            }
            while let Some(piece) = self.next_piece()? {
                let (body, ending) =
                    self.window.bytes[self.window.at - piece.length..self.window.at].split_at(piece.body);
                values.iter_mut().for_each(String::clear);
                let is_sound = piece.part == Part::Row && fill(self.row(), &mut values);
                let has = |&column: &usize| self.cells.has(column);
                if let Some(clash) = watched.iter().position(has).filter(|_| piece.part == Part::Row) {
                    let message =
                        format!("row {} already has the key {}", self.parser.rows, quoted(&names[clash]));
                    return Err(Error::id(message)
                        .with_help("name the new columns with --column-prefix")
                        .into());
                }
                let cells = if piece.part == Part::Header { &names } else { &values };
                let protects_id = is_sound && new.protects_numbers;
                Line { table: &self, new, body, ending, cells, protects_id }.write(piece.part, &mut out)?;
                if out.len() >= CHUNK {
                    flush(&mut out)?;
                }
            }
            Ok(())
        };
        let outcome = write_all();
        outcome.and(flush(&mut out))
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
