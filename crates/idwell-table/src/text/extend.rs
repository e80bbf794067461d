//! A line of each form, with new cells at its end.

use std::ops::Range;

use idwell::internal::output::{Dialect, write_json_string};

use super::aligned::Aligned;
use super::delimited::DelimitedShape;
use super::dump::Dump;
use super::expanded::{Expanded, Style};
use super::fixed::Fixed;
use super::lines::{line, lines, screen_width};
use super::parser::{Form, Part};
use crate::cells::decode;
use crate::{Additions, Quotes, Row};

/// A spreadsheet keeps this many digits of a number.
const SPREADSHEET_DIGITS: usize = 15;

pub struct Line<'a> {
    pub form: &'a Form,
    pub row: Row<'a>,
    /// Each cell in `body`.
    pub places: &'a [Range<usize>],
    pub new: &'a Additions,
    pub body: &'a [u8],
    pub ending: &'a [u8],
    pub cells: &'a [String],
    pub protects_id: bool,
}

impl Line<'_> {
    pub fn write(&self, part: Part, out: &mut Vec<u8>) -> idwell::Result<()> {
        match (self.form, part) {
            (Form::Aligned(form), Part::Blank) if !self.body.trim_ascii().is_empty() => {
                self.aligned(form, out)
            }
            (_, Part::Other | Part::Blank | Part::End(_)) => out.extend_from_slice(self.body),
            (Form::Delimited(form), Part::Rule) => self.dashes(form.shape.delimiter.unwrap_or(b','), out),
            (Form::Delimited(form), _) => self.delimited(form.shape, out),
            (Form::Aligned(form), Part::Rule) => self.rule(form, out),
            (Form::Aligned(form), _) => self.aligned(form, out),
            (Form::Fixed(_), Part::Rule) => self.dashes(b' ', out),
            (Form::Fixed(form), _) => self.fixed(form, out),
            (Form::Expanded(form), _) => self.expanded(form, out),
            (Form::Dump(form), Part::Header) => self.copy_statement(form, out)?,
            (Form::Dump(_), _) => self.copy_row(out),
            (Form::Json(form), _) => self.json(&form.columns.bare_name, out),
        }
        out.extend_from_slice(self.ending);
        Ok(())
    }

    fn delimited(&self, shape: DelimitedShape, out: &mut Vec<u8>) {
        let delimiter = shape.delimiter.unwrap_or(b',');
        let (row, places) = (self.row, self.places);
        let formula = |text: &str, out: &mut Vec<u8>| {
            let (open, close) =
                if shape.quotes != Quotes::Never { ("\"=\"\"", "\"\"\"") } else { ("=\"", "\"") };
            [open, text, close].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        };
        if let Some(last) =
            places.get(shape.width - 1).filter(|_| shape.delimiter.is_some() && !self.protects_id)
        {
            // The cells lie end to end between delimiters, and none of them changes.
            out.extend_from_slice(&self.body[..last.end]);
        } else {
            for column in 0..shape.width {
                if column > 0 {
                    out.push(delimiter);
                }
                let Some(written) = places.get(column).map(|place| &self.body[place.clone()]) else {
                    continue;
                };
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
        }
        for text in self.cells {
            out.push(delimiter);
            let is_long_number =
                || text.len() > SPREADSHEET_DIGITS && text.bytes().all(|c| c.is_ascii_digit());
            if self.new.protects_numbers && is_long_number() {
                formula(text, out);
            } else if matches!(text.as_bytes(), [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r', ..]) {
                write_cell(format!("'{text}").as_bytes(), delimiter, out);
            } else {
                write_cell(text.as_bytes(), delimiter, out);
            }
        }
        out.extend_from_slice(places.get(shape.width - 1).map_or(&[], |last| &self.body[last.end..]));
    }

    fn dashes(&self, separator: u8, out: &mut Vec<u8>) {
        out.extend_from_slice(self.body.trim_ascii_end());
        for column in &self.new.columns {
            out.push(separator);
            out.extend(std::iter::repeat_n(
                b'-',
                if separator == b' ' { column.width } else { column.name.len() },
            ));
        }
    }

    fn rule(&self, table: &Aligned, out: &mut Vec<u8>) {
        let text = decode(self.body);
        let mut rule = text.trim_end().to_owned();
        let corner = table.is_boxed.then(|| rule.pop()).flatten();
        let dash = rule.chars().find(|c| "-─━═".contains(*c)).unwrap_or('-');
        let inner = rule.trim_start().chars().skip(1).find(|&c| c != dash && !" :".contains(c));
        let crossing = inner.unwrap_or(match corner {
            Some(corner) if corner.is_ascii() => corner,
            Some('┐') => '┬',
            Some('┘') => '┴',
            _ if dash == '-' => '+',
            _ => '┼',
        });
        for column in &self.new.columns {
            rule.push(crossing);
            rule.extend(std::iter::repeat_n(dash, column.width + 2));
        }
        rule.extend(corner);
        out.extend_from_slice(rule.as_bytes());
    }

    fn aligned(&self, table: &Aligned, out: &mut Vec<u8>) {
        let bar = table.bar.to_string();
        out.extend_from_slice(self.body);
        if !table.is_boxed {
            pad(out, table.width, &decode(self.body));
        }
        for (text, column) in self.cells.iter().zip(&self.new.columns) {
            out.extend_from_slice(if table.is_boxed { b"" } else { bar.as_bytes() });
            out.extend_from_slice(format!(" {text} ").as_bytes());
            pad(out, column.width, text);
            out.extend_from_slice(if table.is_boxed { bar.as_bytes() } else { b"" });
        }
        out.truncate(out.trim_ascii_end().len());
    }

    fn fixed(&self, table: &Fixed, out: &mut Vec<u8>) {
        let body = self.body.trim_ascii_end();
        out.extend_from_slice(body);
        pad(out, table.columns.last().map_or(0, |last| last.end), &decode(body));
        for (text, column) in self.cells.iter().zip(&self.new.columns) {
            out.extend_from_slice(format!(" {text}").as_bytes());
            pad(out, column.width, text);
        }
    }

    fn expanded(&self, table: &Expanded, out: &mut Vec<u8>) {
        let ending = line(self.body, 0, true)
            .map(|first| decode(&self.body[first.body..first.length]))
            .unwrap_or_default();
        let mut width = self.new.columns.iter().map(|column| column.name.len()).max().unwrap_or(0);
        let mut written = 0;
        // mysql's names must end at one place, so the old ones make room for longer new ones.
        if let Style::Mysql { name_width } = table.style {
            width = width.max(name_width);
            for (start, _) in
                lines(self.body, true).skip(1).filter(|(_, line)| table.field(&decode(line), 0).is_some())
            {
                out.extend_from_slice(&self.body[std::mem::replace(&mut written, start)..start]);
                pad(out, width - name_width, "");
            }
        }
        out.extend_from_slice(&self.body[written..]);
        for (text, column) in self.cells.iter().zip(&self.new.columns) {
            let name = &column.name;
            let line = match table.style {
                Style::Mysql { .. } => format!("{ending}{}{name}: {text}", " ".repeat(width - name.len())),
                Style::Psql { bar, is_boxed: true } => {
                    format!("{ending}{bar} {name:width$} {bar} {text} {bar}")
                }
                Style::Psql { bar, .. } => format!("{ending}{name:width$} {bar} {text}"),
            };
            out.extend_from_slice(line.as_bytes());
        }
    }

    /// A block's first line, after a statement that gives the table the new columns, so that the dump still loads.
    fn copy_statement(&self, dump: &Dump, out: &mut Vec<u8>) -> idwell::Result<()> {
        let (mut names, mut additions) = (String::new(), Vec::new());
        for column in &self.new.columns {
            let name = Dialect::Postgres.identifier(&column.name)?;
            let number = if column.fits_bigint() { "bigint" } else { "numeric" };
            additions.push(format!(
                "ADD COLUMN IF NOT EXISTS {name} {}",
                column.bits.map_or("timestamptz", |_| number)
            ));
            names += &format!(", {name}");
        }
        let table = dump.chosen.as_ref().map_or("", |block| &block.spelling);
        let (list, rest) = self.body.split_at(self.body.iter().rposition(|&c| c == b')').unwrap_or(0));
        let statement = format!("ALTER TABLE {table} {};", additions.join(", "));
        [statement.as_bytes(), self.ending, list, names.as_bytes(), rest]
            .iter()
            .for_each(|part| out.extend_from_slice(part));
        Ok(())
    }

    /// The new cells are times and numbers, which need no escapes.
    fn copy_row(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.body);
        for text in self.cells {
            out.push(b'\t');
            out.extend_from_slice(if text.is_empty() { b"\\N" } else { text.as_bytes() });
        }
    }

    fn json(&self, bare_name: &str, out: &mut Vec<u8>) {
        let places = self.places;
        let id = places.get(self.new.id_column).cloned().unwrap_or_default();
        let is_bare = !self.body.starts_with(b"{") || places.contains(&(0..self.body.len()));
        let (members, closing, indent) = if is_bare {
            out.push(b'{');
            write_json_string(bare_name, out);
            out.push(b':');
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

/// Appends the spaces that fill `text` to `width` on the screen.
fn pad(out: &mut Vec<u8>, width: usize, text: &str) {
    out.extend(std::iter::repeat_n(b' ', width.saturating_sub(screen_width(text))));
}

fn write_cell(text: &[u8], delimiter: u8, out: &mut Vec<u8>) {
    // Without a branch, the compiler turns this into vector instructions.
    let is_special = |c: u8| (c == delimiter) | (c == b'"') | (c == b'\r') | (c == b'\n');
    if !text.iter().fold(false, |has_special, &c| has_special | is_special(c)) {
        return out.extend_from_slice(text);
    }
    out.push(b'"');
    out.extend(text.iter().flat_map(|&c| std::iter::repeat_n(c, 1 + usize::from(c == b'"'))));
    out.push(b'"');
}
