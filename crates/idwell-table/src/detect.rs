//! Telling a file's form, delimiter and header from its beginning.

use std::cmp::Reverse;

use idwell::Error;

use crate::aligned::{Aligned, is_rule};
use crate::cells::{Cells, is_same_name, names_an_id, value_of};
use crate::delimited::{Delimited, DelimitedShape};
use crate::json::{Json, is_remark};
use crate::parser::{Parser, is_fence, is_row_count, line};
use crate::{FileForm, ReadOptions};

/// How many lines or records are looked at. The header is among them.
const LOOK: usize = 100;

pub struct Found {
    pub parser: Parser,
    /// The length of what stands above the table.
    pub start: usize,
    /// Whether that is more than blank lines and Excel's `sep=`.
    pub has_title: bool,
}

struct Record {
    start: usize,
    cells: Vec<String>,
    is_after_gap: bool,
}

pub fn detect(head: &[u8], is_all: bool, options: &ReadOptions, wanted: &[&str]) -> idwell::Result<Found> {
    if is_all && head.trim_ascii().is_empty() {
        return Err(
            Error::id("the file is empty").with_help("check that the export succeeded and found rows")
        );
    }
    let may_be = |format| options.form.map_or(options.delimiter.is_none(), |stated| stated == format);
    if may_be(FileForm::Json) && (options.form.is_some() || looks_like_json(head)) {
        return Ok(Found { parser: Parser::Json(Json::default()), start: 0, has_title: false });
    }
    let mut lines = Vec::new();
    let mut at = 0;
    while let Some(piece) = line(head, at, is_all).filter(|_| at < head.len()) {
        lines.push((at, &head[at..piece.body]));
        at = piece.length;
        if lines.len() >= LOOK.max(options.header_line.map_or(0, |line| line.get().saturating_add(1))) {
            break;
        }
    }
    if let Some((_, first)) = lines.iter().find(|(_, text)| !text.is_empty()) {
        refuse_other_forms(first)?;
    }
    let stated_start = options.header_line.map(|number| {
        let missing = || Error::argument(format!("there is no line {number} near the start of the file"));
        lines.get(number.get() - 1).map(|&(start, _)| start).ok_or_else(missing)
    });
    let stated_start = stated_start.transpose()?;
    if may_be(FileForm::Aligned) {
        if let Some(found) = aligned(&lines, options) {
            return Ok(found);
        }
        if options.form.is_some() {
            return Err(Error::id("no line of dashes stands under a header").with_help("leave out --format"));
        }
    }

    let declared = lines.first().and_then(|(_, text)| declared_delimiter(text));
    let from = stated_start.unwrap_or(declared.map_or(0, |_| lines.get(1).map_or(head.len(), |line| line.0)));
    let delimiters = match options.delimiter.or(declared) {
        _ if options.form == Some(FileForm::List) => vec![None],
        Some(delimiter) => vec![Some(delimiter)],
        None => vec![None, Some(b','), Some(b'|'), Some(b';'), Some(b'\t')],
    };
    let judge = |delimiter| {
        let shape = DelimitedShape {
            delimiter,
            has_quotes: !options.no_quotes,
            pads_rows: options.pad_rows,
            ..DelimitedShape::default()
        };
        let records = records(shape, head, from, is_all);
        let (first, has_header) = match stated_start {
            Some(_) => (0, true),
            None if options.no_header => (0, false),
            None => first_record(&records, wanted),
        };
        let (title, table) = records.split_at(first);
        let width = table.first().map_or(1, |record| record.cells.len());
        let widest = table.get(1).map_or(width, |record| record.cells.len().max(width));
        let is_wanted = has_header && table.first().is_some_and(|record| record.has_any(wanted));
        // If the header would be skipped as a title, this is a list whose values happen to hold the delimiter.
        let hides_header = !has_header && title.iter().any(|record| record.is_header(wanted));
        let agreeing = table.iter().filter(|record| record.cells.len() == width).count();
        let is_split = width > 1 && !hides_header && (has_header || 2 * agreeing > table.len());
        let score = (is_wanted, is_split, delimiter.is_none(), agreeing, width);
        let shape = DelimitedShape { header_is_next: has_header, width, widest, ..shape };
        (score, shape, table.first().map_or(from, |record| record.start), first > 0)
    };
    let best = delimiters.into_iter().map(judge).max_by_key(|(score, ..)| *score);
    let (_, shape, start, has_title) = best.unwrap_or_default();
    Ok(Found { parser: Parser::Delimited(Delimited::new(shape)), start, has_title })
}

/// Looks at two characters, since a UUID in braces and a title in brackets also begin with `{` or `[`.
fn looks_like_json(mut head: &[u8]) -> bool {
    while is_remark(head) {
        head = line(head, 0, true).map_or(&[], |piece| head[piece.length..].trim_ascii_start());
    }
    let mut marks = head.iter().filter(|c| !c.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'}'))
            | (Some(b'['), Some(b'{' | b'[' | b']' | b'"' | b'-' | b'0'..=b'9') | None)
    )
}

fn refuse_other_forms(first: &[u8]) -> idwell::Result<()> {
    if first.starts_with(b"-[ RECORD ") || first.starts_with(b"*************************** 1. row") {
        return Err(Error::id("the result is in the expanded form, with a line for each cell")
            .with_help("export it without psql's \\x or mysql's \\G"));
    }
    if first.contains(&0) {
        return Err(Error::id("the file is not text").with_help("export it as CSV or JSON"));
    }
    Ok(())
}

fn declared_delimiter(line: &[u8]) -> Option<u8> {
    match line.strip_prefix(b"\"").unwrap_or(line) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter @ 1..128, rest @ ..] => {
            rest.iter().all(|c| c == delimiter || b"\" ".contains(c)).then_some(*delimiter)
        }
        _ => None,
    }
}

fn aligned(lines: &[(usize, &[u8])], options: &ReadOptions) -> Option<Found> {
    let fits = |rule: &[u8], header: &[u8]| match rule.trim_ascii() {
        [b'+' | b'|', ..] => header.trim_ascii().starts_with(b"|"),
        _ if rule.contains(&b'+') => header.contains(&b'|'),
        // psql indents the header of a single column. An underlined title is not indented.
        _ => header.starts_with(b" ") && !header.trim_ascii().is_empty(),
    };
    let (first, parser) = lines.windows(2).enumerate().find_map(|(at, pair)| {
        let (upper, lower) = (pair[0].1, pair[1].1);
        if upper.starts_with(b"+") && is_rule(upper) && fits(upper, lower) {
            let is_ruled_off = lines.get(at + 2).is_some_and(|(_, text)| is_rule(text));
            let has_id = crate::cells::decode(lower).split('|').any(is_id);
            Some((at, Aligned::new(upper, is_ruled_off && !has_id && !options.no_header)))
        } else {
            (is_rule(lower) && fits(lower, upper)).then(|| (at, Aligned::new(lower, !options.no_header)))
        }
    })?;
    // A table that is drawn inside a quoted CSV cell is text.
    let quotes: usize = lines[..first].iter().map(|(_, text)| memchr::memchr_iter(b'"', text).count()).sum();
    let has_title = lines[..first].iter().any(|(_, text)| !text.trim_ascii().is_empty());
    quotes.is_multiple_of(2).then_some(Found {
        parser: Parser::Aligned(parser),
        start: lines[first].0,
        has_title,
    })
}

fn records(shape: DelimitedShape, head: &[u8], mut start: usize, is_all: bool) -> Vec<Record> {
    let (mut parser, mut cells) = (Delimited::new(shape), Cells::default());
    let (mut records, mut is_after_gap) = (Vec::new(), false);
    while start < head.len() && records.len() < LOOK {
        cells.clear();
        let Ok(Some(piece)) = parser.split(&head[start..], is_all, &mut cells) else { break };
        let text = &head[start..start + piece.body];
        let is_gap = cells.is_blank() || is_row_count(text) || is_fence(text);
        if !is_gap {
            records.push(Record { start, cells: cells.texts().map(String::from).collect(), is_after_gap });
        }
        (start, is_after_gap) = (start + piece.length, is_gap);
    }
    records
}

/// The index of the table's first record, and whether that record is a header.
///
/// The table never begins below a record that holds an ID, so no row of IDs is skipped as a title.
fn first_record(records: &[Record], wanted: &[&str]) -> (usize, bool) {
    let count = |width| records.iter().filter(|record| record.cells.len() == width).count();
    let widths = records.iter().map(|record| record.cells.len());
    let width = widths.max_by_key(|&width| (count(width), width > 1, Reverse(width))).unwrap_or(1);
    let first_id = records.iter().position(|record| record.cells.iter().any(|cell| is_id(cell)));
    let top = &records[..first_id.unwrap_or(records.len())];
    let fits = |record: &Record| record.cells.len() == width;
    let named = (top.iter().position(|record| fits(record) && record.has_any(wanted)))
        .or_else(|| top.iter().position(|record| record.has_any(wanted)))
        .or_else(|| {
            top.iter().position(|record| fits(record) && record.is_header(wanted) && record.is_full())
        });
    if let Some(header) = named {
        return (header, true);
    }
    let is_data = |at: usize| records.get(at).is_none_or(|record| fits(record) && record.has_value());
    let data = (0..top.len()).find(|&at| is_data(at) && is_data(at + 1)).unwrap_or(top.len());
    let block = top[..data].iter().rposition(|record| record.is_after_gap).unwrap_or(0);
    let header =
        (block..data).chain(0..block).find(|&at| fits(&top[at]) && top[at].is_full() && !top[at].has_value());
    // A header of another width is still the header, and the first row is then refused as ragged.
    let last = data.checked_sub(1).filter(|&at| top[at].cells.len() > 1 && !top[at].has_value());
    match header.or(last) {
        Some(header) => (header, true),
        None => (top[..data].iter().position(Record::has_value).unwrap_or(data), false),
    }
}

impl Record {
    fn has_any(&self, names: &[&str]) -> bool {
        // A column may be wanted by its number, which names no header.
        let mut names = names.iter().filter(|name| name.parse::<usize>().is_err());
        names.any(|name| self.cells.iter().any(|cell| is_same_name(cell, name)))
    }

    fn is_header(&self, wanted: &[&str]) -> bool {
        self.has_any(wanted)
            || self.cells.iter().any(|cell| names_an_id(cell) && cell.split(' ').count() <= 2)
    }

    /// False for a title, which a spreadsheet pads with empty cells. The first cell does not count, since a header
    /// leaves it empty above an index column.
    fn is_full(&self) -> bool {
        self.cells.len() == 1 || self.cells[1..].iter().any(|cell| !cell.is_empty())
    }

    fn has_value(&self) -> bool {
        self.cells.iter().map(|cell| value_of(cell)).any(|text| {
            let has = |class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
            let is_figure = text.bytes().all(|c| c.is_ascii_digit() || b" +-.,:/eETZ".contains(&c));
            let is_token =
                text.len() >= 20 && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c));
            has(u8::is_ascii_digit) && (is_figure || is_token) || is_id(text)
        })
    }
}

/// Whether `text` reads as an ID. It must hold a digit, since an ordinary word of 13 letters can be a valid TSID.
pub fn is_id(text: &str) -> bool {
    text.len() < 200
        && text.contains(|c: char| c.is_ascii_digit())
        && !idwell::inspect(value_of(text)).is_empty()
}

/// As [`is_id`], but not for a format that idwell only reads.
pub fn is_made_id(text: &str) -> bool {
    let is_only_read = |reading: &idwell::Reading| {
        reading.kind().parse().is_ok_and(|kind: idwell::Kind| kind.is_only_read())
    };
    is_id(text) && !idwell::inspect(value_of(text)).iter().all(is_only_read)
}
