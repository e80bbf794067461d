//! Writing a table again with more columns, and every other byte as it was.

use idwell::Error;
use idwell::internal::output::write_json_string;
use idwell::internal::words::quoted;
use unicode_width::UnicodeWidthStr;

use crate::aligned::Aligned;
use crate::cells::decode;
use crate::delimited::DelimitedShape;
use crate::parser::{Parser, Part};
use crate::{CHUNK, Row, Table};

/// A spreadsheet keeps this many digits of a number.
const SPREADSHEET_DIGITS: usize = 15;

#[derive(Debug)]
pub struct NewColumn {
    pub name: String,
    /// The usual length of its values, for a table that is aligned.
    pub width: usize,
}

#[derive(Debug)]
pub struct Additions {
    pub columns: Vec<NewColumn>,
    pub id_column: usize,
    /// Whether long numbers, the IDs among them, are written so that nothing rounds them.
    pub protects_numbers: bool,
}

/// Where the rewritten table goes, which decides how its text is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A file or a pipe, which gets the encoding that the table came in.
    File,
    /// A terminal, which gets UTF-8 with control characters escaped.
    Terminal,
}

impl Table {
    /// Passes the table with its new columns to `write`, in chunks that `write` must empty.
    ///
    /// `fill` gets each row and its new cells, which are empty. It fills them, and says whether the row's ID is valid.
    pub fn rewrite<E: From<Error>>(
        mut self,
        new: &Additions,
        destination: Destination,
        mut write: impl FnMut(&mut Vec<u8>) -> Result<(), E>,
        mut fill: impl FnMut(Row, &mut [String]) -> bool,
    ) -> Result<(), E> {
        if new.protects_numbers && matches!(self.parser, Parser::Aligned(_)) {
            return Err(Error::argument("--spreadsheet needs CSV, JSON or a list, but the table is aligned")
                .with_help("export it as CSV, as psql --csv does")
                .into());
        }
        let names: Vec<_> = new.columns.iter().map(|column| column.name.clone()).collect();
        // A JSON row past the sample may already have a key of a new column's name, so every row is checked.
        let watched = match &mut self.parser {
            Parser::Json(json) => names.iter().map(|name| json.add_column(name)).collect(),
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
            while let Some(piece) = self.next_piece()? {
                let (body, ending) =
                    self.window.bytes[self.window.at - piece.length..self.window.at].split_at(piece.body);
                values.iter_mut().for_each(String::clear);
                let is_sound = piece.part == Part::Row && fill(self.row(), &mut values);
                let has =
                    |&column: &usize| self.cells.places.get(column).is_some_and(|place| !place.is_empty());
                if let Some(clash) = watched.iter().position(has).filter(|_| piece.part == Part::Row) {
                    let message = format!("row {} already has the key {}", self.rows, quoted(&names[clash]));
                    return Err(Error::id(message)
                        .with_help("name the new columns with --column-prefix")
                        .into());
                }
                let cells = if piece.part == Part::Header { &names } else { &values };
                let line =
                    Line { table: &self, new, body, cells, protects_id: is_sound && new.protects_numbers };
                match (&self.parser, piece.part) {
                    (_, Part::Other) => out.extend_from_slice(body),
                    (Parser::Delimited(parser), _) => line.delimited(parser.shape, &mut out),
                    (Parser::Aligned(parser), Part::Rule) => line.rule(parser, &mut out),
                    (Parser::Aligned(parser), _) => line.aligned(parser, &mut out),
                    (Parser::Json(_), _) => line.json(&mut out),
                }
                out.extend_from_slice(ending);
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

struct Line<'a> {
    table: &'a Table,
    new: &'a Additions,
    body: &'a [u8],
    cells: &'a [String],
    protects_id: bool,
}

impl Line<'_> {
    fn delimited(&self, shape: DelimitedShape, out: &mut Vec<u8>) {
        let delimiter = shape.delimiter.unwrap_or(b',');
        let (row, places) = (self.table.row(), &self.table.cells.places);
        let formula = |text: &str, out: &mut Vec<u8>| {
            let (open, close) = if shape.has_quotes { ("\"=\"\"", "\"\"\"") } else { ("=\"", "\"") };
            [open, text, close].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        };
        for column in 0..shape.width {
            if column > 0 {
                out.push(delimiter);
            }
            let Some(written) = places.get(column).map(|place| &self.body[place.clone()]) else { continue };
            let is_plain = |id: &str| id.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c));
            if self.protects_id && column == self.new.id_column && is_plain(row.cell(column)) {
                formula(row.cell(column), out);
            } else if shape.delimiter.is_none() && !written.trim_ascii().starts_with(b"\"") {
                // A list becomes CSV, where a comma no longer stands for itself.
                write_cell(written, delimiter, out);
            } else {
                out.extend_from_slice(written);
            }
        }
        for text in self.cells {
            out.push(delimiter);
            let is_long_number = text.len() > SPREADSHEET_DIGITS && text.bytes().all(|c| c.is_ascii_digit());
            if self.new.protects_numbers && is_long_number {
                formula(text, out);
            } else if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
                write_cell(format!("'{text}").as_bytes(), delimiter, out);
            } else {
                write_cell(text.as_bytes(), delimiter, out);
            }
        }
        out.extend_from_slice(places.get(shape.width - 1).map_or(&[], |last| &self.body[last.end..]));
    }

    fn rule(&self, table: &Aligned, out: &mut Vec<u8>) {
        let rule = self.body.trim_ascii_end();
        out.extend_from_slice(rule);
        for column in &self.new.columns {
            out.extend((!table.is_boxed).then_some(b'+'));
            out.extend(std::iter::repeat_n(b'-', column.width + 2));
            out.extend(rule.last().filter(|_| table.is_boxed));
        }
    }

    fn aligned(&self, table: &Aligned, out: &mut Vec<u8>) {
        let pad = |out: &mut Vec<u8>, width: usize, text: &str| {
            out.extend(std::iter::repeat_n(b' ', width.saturating_sub(text.width())))
        };
        out.extend_from_slice(self.body);
        if !table.is_boxed {
            pad(out, table.width, &decode(self.body));
            out.push(b'|');
        }
        for (text, column) in self.cells.iter().zip(&self.new.columns) {
            out.push(b' ');
            out.extend_from_slice(text.as_bytes());
            pad(out, column.width, text);
            out.extend_from_slice(b" |");
        }
        if !table.is_boxed {
            out.pop();
            out.truncate(out.trim_ascii_end().len());
        }
    }

    fn json(&self, out: &mut Vec<u8>) {
        let places = &self.table.cells.places;
        let id = places.get(self.new.id_column).cloned().unwrap_or_default();
        let is_bare = places.contains(&(0..self.body.len()));
        let (members, closing, indent) = if is_bare {
            out.extend_from_slice(b"{\"id\":");
            (self.body, &b"}"[..], &b""[..])
        } else {
            let (members, closing) =
                self.body.split_at(self.body[..self.body.len() - 1].trim_ascii_end().len());
            (members, closing, &members[1..members.len() - members[1..].trim_ascii_start().len()])
        };
        if self.protects_id && members[id.start].is_ascii_digit() {
            let parts = [&members[..id.start], b"\"", &members[id.clone()], b"\"", &members[id.end..]];
            parts.iter().for_each(|part| out.extend_from_slice(part));
        } else {
            out.extend_from_slice(members);
        }
        for (text, column) in self.cells.iter().zip(&self.new.columns) {
            out.push(b',');
            out.extend_from_slice(indent);
            write_json_string(&column.name, out);
            out.extend_from_slice(if indent.is_empty() { b":" } else { b": " });
            if text.is_empty() { out.extend_from_slice(b"null") } else { write_json_string(text, out) }
        }
        out.extend_from_slice(closing);
    }
}

fn write_cell(text: &[u8], delimiter: u8, out: &mut Vec<u8>) {
    if !text.iter().any(|&c| c == delimiter || matches!(c, b'"' | b'\r' | b'\n')) {
        return out.extend_from_slice(text);
    }
    out.push(b'"');
    out.extend(text.iter().flat_map(|&c| std::iter::repeat_n(c, 1 + usize::from(c == b'"'))));
    out.push(b'"');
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
