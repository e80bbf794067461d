//! Telling a file's form, delimiter and header from its beginning.

use idwell::internal::words::quoted;
use idwell::{Error, Result};

use super::aligned::Aligned;
use super::delimited::{Delimited, DelimitedShape, is_dashes};
use super::dump::Dump;
use super::expanded::Expanded;
use super::fixed::Fixed;
use super::header::{self, Record, Top};
use super::json::Json;
use super::lines::{count_in_brackets, count_lines, has_a_value, is_fence, is_prompt, lines};
use super::parser::{Form, Parser, Part};
use crate::cells::Cells;
use crate::{FileForm, ReadOptions};

/// How many lines or records are looked at. The header is among them.
const LOOK: usize = 100;
const OTHER_DUMPS: [&str; 5] =
    ["-- MySQL dump", "-- MariaDB dump", "/*M!", "PRAGMA foreign_keys", "INSERT INTO "];

pub struct Found {
    pub form: Form,
    /// The length of what stands above the table.
    pub start: usize,
    /// What was guessed.
    pub notes: Vec<String>,
}

impl Found {
    fn whole(form: Form) -> Self {
        Self { form, start: 0, notes: Vec::new() }
    }

    /// Whether `head`, which is not the whole file, was enough to go by.
    pub fn is_settled(&self, head: &[u8]) -> bool {
        if matches!(self.form, Form::Dump(_) | Form::Json(_)) {
            return true;
        }
        let (mut parser, mut at, mut cells) = (Parser::new(self.form.clone()), self.start, Cells::default());
        loop {
            match parser.step(&head[at..], false, &mut cells) {
                Ok(Some(piece)) if piece.part != Part::Row => at += piece.length,
                step => return !matches!(step, Ok(None)),
            }
        }
    }
}

pub fn detect(head: &[u8], is_all: bool, options: &ReadOptions, wanted: &[&str]) -> Result<Found> {
    if is_all && head.trim_ascii().is_empty() {
        return Err(
            Error::id("the file is empty").with_help("check that the export succeeded and found rows")
        );
    }
    let may_be = |format| options.form.map_or(options.delimiter.is_none(), |stated| stated == format);
    if may_be(FileForm::Json) && (options.form.is_some() || Json::begins(head)) {
        return Ok(Found::whole(Form::Json(Box::new(Json::new(head, is_all, wanted)))));
    }
    let look = LOOK.max(options.header_line.map_or(0, |line| line.get().saturating_add(1)));
    let lines: Vec<_> = lines(head, is_all).take(look).collect();
    let texts: Vec<_> = lines.iter().map(|&(_, text)| text).collect();
    if may_be(FileForm::Dump) && (options.form.is_some() || Dump::begins(&texts)) {
        return Ok(Found::whole(Form::Dump(Dump::new(wanted))));
    }
    texts.iter().find(|text| !text.is_empty()).map_or(Ok(()), |first| refuse_other_forms(first))?;
    let stated_start = options.header_line.map(|number| {
        let missing = || Error::argument(format!("there is no line {number} near the start of the file"));
        lines.get(number.get() - 1).map(|&(start, _)| start).ok_or_else(missing)
    });
    let stated_start = stated_start.transpose()?;
    if may_be(FileForm::Aligned) {
        if let Some((first, form)) = drawn(&texts, options) {
            let has_title = texts[..first].iter().any(|text| !text.trim_ascii().is_empty());
            let start = lines[first].0;
            return Ok(Found {
                form,
                start,
                notes: has_title.then(|| title_note(head, start)).into_iter().collect(),
            });
        }
        if options.form.is_some() {
            return Err(Error::id("no line of dashes stands under a header").with_help("leave out --format"));
        }
    }
    let declared = texts.first().and_then(|text| declared_delimiter(text));
    let from = stated_start.unwrap_or(declared.map_or(0, |_| lines.get(1).map_or(head.len(), |line| line.0)));
    let trial = |delimiter| Trial::new(delimiter, (head, is_all), from, options, wanted);
    let best = match options.delimiter.or(declared) {
        _ if options.form == Some(FileForm::List) => trial(None),
        Some(delimiter) => trial(Some(delimiter)),
        None => {
            let better = |one, other| std::cmp::max_by_key(one, other, |trial: &Trial| trial.score(wanted));
            b",|;\t".map(Some).into_iter().map(trial).fold(trial(None), better)
        }
    };
    best.conclude(head, from, options, wanted)
}

fn refuse_other_forms(first: &[u8]) -> Result<()> {
    if first.contains(&0) || first.starts_with(b"PGDMP") {
        return Err(Error::id("the file is not text").with_help("export it as CSV, JSON or Parquet"));
    }
    if OTHER_DUMPS.iter().any(|mark| first.starts_with(mark.as_bytes())) {
        return Err(Error::id("the file is a dump of INSERT statements, which idwell does not read")
            .with_help("export the table as CSV, or with mysql --batch"));
    }
    Ok(())
}

/// Excel's `sep=;`.
fn declared_delimiter(line: &[u8]) -> Option<u8> {
    match line.strip_prefix(b"\"").unwrap_or(line) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter @ 1..128, rest @ ..] => {
            rest.iter().all(|c| c == delimiter || b"\" ".contains(c)).then_some(*delimiter)
        }
        _ => None,
    }
}

/// A table that a shell drew, and the index of its first line.
fn drawn(lines: &[&[u8]], options: &ReadOptions) -> Option<(usize, Form)> {
    let mut is_quoted = false;
    for first in 0..lines.len() {
        let rest = &lines[first..];
        let form = (Expanded::at(rest).map(Form::Expanded))
            .or_else(|| Aligned::at(rest, !options.no_header).map(Form::Aligned))
            .or_else(|| Fixed::at(rest, !options.no_header).map(Form::Fixed));
        // A table that is drawn inside a quoted CSV cell is text.
        if let Some(form) = form.filter(|_| !is_quoted) {
            return Some((first, form));
        }
        // The line could be a row of another form, unless the user has said which form the file has.
        if options.form.is_none() && has_a_value(rest[0]) && !is_prompt(rest[0]) {
            return None;
        }
        is_quoted ^= !memchr::memchr_iter(b'"', rest[0]).count().is_multiple_of(2);
    }
    None
}

fn title_note(head: &[u8], start: usize) -> String {
    format!("the table begins on line {}; what stands above is taken for a title", line_of(head, start))
}

fn line_of(head: &[u8], start: usize) -> u64 {
    1 + count_lines(&head[..start])
}

/// The file's first records as one delimiter splits them.
struct Trial {
    shape: DelimitedShape,
    records: Vec<Record>,
    top: Top,
    /// The index of the table's first record.
    first: usize,
}

impl Trial {
    fn new(
        delimiter: Option<u8>,
        head: (&[u8], bool),
        from: usize,
        options: &ReadOptions,
        wanted: &[&str],
    ) -> Self {
        let mut shape = DelimitedShape {
            delimiter,
            quotes: options.quotes,
            pads_rows: options.pad_rows,
            ..Default::default()
        };
        let records = records(shape, head, from);
        let top = match options.header_line {
            Some(_) => Top::Header(0),
            None if options.no_header => Top::Row(0),
            None => header::find(&records, wanted),
        };
        let (Top::Header(first) | Top::Row(first) | Top::Unclear { header: first, .. }) = top;
        let (upper, lower) = (records.get(first), records.get(first + 1));
        shape.header_is_next = !matches!(top, Top::Row(_));
        shape.width = upper.map_or(1, |record| record.cells.len());
        shape.widest = lower.map_or(0, |record| record.cells.len()).max(shape.width);
        let is_ruled = lower.is_some_and(|record| record.cells.iter().all(|cell| is_dashes(cell)));
        shape.is_padded = upper.is_some_and(|record| record.spaces.0 || record.spaces.1 && is_ruled);
        Self { shape, records, top, first }
    }

    fn score(&self, wanted: &[&str]) -> (bool, bool, bool, usize, usize) {
        let DelimitedShape { header_is_next: has_header, width, delimiter, .. } = self.shape;
        let (title, table) = self.records.split_at(self.first);
        let is_wanted = has_header && table.first().is_some_and(|record| record.has_any(wanted));
        // If the header would be skipped as a title, this is a list whose values happen to hold the delimiter.
        let hides_header = !has_header && title.iter().any(|record| record.has_known_name(wanted));
        let agreeing = table.iter().filter(|record| record.cells.len() == width).count();
        let is_split = width > 1 && !hides_header && (has_header || 2 * agreeing > table.len());
        (is_wanted, is_split, delimiter.is_none(), agreeing, width)
    }

    fn conclude(self, head: &[u8], from: usize, options: &ReadOptions, wanted: &[&str]) -> Result<Found> {
        let line = |record: usize| line_of(head, self.records[record].start);
        if let Top::Unclear { row, header } = self.top {
            let (row, header) = (line(row), line(header));
            return Err(Error::id(format!(
                "line {row} looks like a row, but the header seems to be line {header}"
            ))
            .with_help(format!("if all above it is a title, pass --header-line {header}")));
        }
        let start = self.records.get(self.first).map_or(from, |record| record.start);
        let mut notes: Vec<_> = (self.first > 0).then(|| title_note(head, start)).into_iter().collect();
        if let [header, below @ ..] = &self.records[self.first..]
            && self.shape.header_is_next
            && options.header_line.is_none()
            && !header.has_any(wanted)
            && may_be_a_row(header, below)
        {
            let cells = quoted(&header.cells.join(", "));
            notes.push(format!("{cells} is taken for a header; if it is a row, pass --no-header"));
        }
        Ok(Found { form: Form::Delimited(Delimited::new(self.shape)), start, notes })
    }
}

/// A row whose ID is missing or damaged looks like a header, and so does one with a cell such as `id`.
fn may_be_a_row(header: &Record, below: &[Record]) -> bool {
    let recurs =
        |(column, cell): (usize, &String)| below.iter().any(|row| row.cells.get(column) == Some(cell));
    let is_unlike_rows = header.cells.len() > 1
        && !header.cells.iter().any(|cell| cell.is_empty() || cell.starts_with('#'))
        && !header.cells.iter().enumerate().any(recurs)
        && below.iter().any(Record::has_value);
    header.has_value() || !header.has_known_name(&[]) && !is_unlike_rows
}

fn records(shape: DelimitedShape, (head, is_all): (&[u8], bool), mut start: usize) -> Vec<Record> {
    let (mut parser, mut cells) = (Delimited::new(shape), Cells::default());
    let (mut records, mut is_after_gap) = (Vec::new(), false);
    while start < head.len() && records.len() < LOOK {
        cells.clear();
        let Ok(Some(piece)) = parser.split(&head[start..], is_all, &mut cells) else { break };
        let text = &head[start..start + piece.body];
        let is_footer = !records.is_empty() && count_in_brackets(text).is_some();
        let is_gap = cells.is_blank() || cells.spans.len() == 1 && (is_footer || is_fence(text));
        if !is_gap {
            let is_spaced = |place: &std::ops::Range<usize>| text[place.clone()].starts_with(b" ");
            let spaces = (
                cells.spans.len() > 1 && cells.places[1..].iter().all(is_spaced),
                cells.raw_texts().any(|cell| cell.ends_with(' ')),
            );
            records.push(Record {
                start,
                cells: cells.texts().map(String::from).collect(),
                is_after_gap,
                has_doubtful_quotes: shape.has_doubtful_quotes(&cells),
                spaces,
            });
        }
        (start, is_after_gap) = (start + piece.length, is_gap);
    }
    records
}
