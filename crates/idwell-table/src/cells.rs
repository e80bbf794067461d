//! The cells of one row, and the value that each stands for.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Default)]
pub struct Cells {
    pub text: String,
    /// Each cell in `text`.
    pub spans: Vec<Range<usize>>,
    /// Each cell in the row as it was written, quotes and padding included.
    pub places: Vec<Range<usize>>,
    /// The few cells of which there is more to know, by column.
    pub marks: Vec<(usize, Mark)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Only its beginning was read, or is shown.
    Cut,
    NotUtf8,
    /// Quotes show that it is text, although it spells a null or has white space at an end.
    Quoted,
}

/// How faithfully a form keeps a cell's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fidelity {
    /// Wholly, and it has a null of its own.
    Typed,
    /// Wholly, but a null may be written as a word.
    Plain,
    /// It adds spaces.
    Padded,
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub(crate) number: u64,
    pub(crate) text: &'a str,
    pub(crate) spans: &'a [Range<usize>],
    pub(crate) marks: &'a [(usize, Mark)],
    pub(crate) fidelity: Fidelity,
}

impl<'a> Row<'a> {
    /// Counts data rows from 1, without the empty ones.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The value, trimmed and unwrapped. A null or missing one is empty.
    #[inline]
    pub fn cell(&self, column: usize) -> &'a str {
        value_of(self.raw(column))
    }

    #[inline]
    pub(crate) fn raw(&self, column: usize) -> &'a str {
        self.spans.get(column).map_or("", |span| &self.text[span.clone()])
    }
}

impl Cells {
    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
        self.places.clear();
        self.marks.clear();
    }

    pub fn push(&mut self, text: &str, place: Range<usize>) {
        self.spans.push(self.text.len()..self.text.len() + text.len());
        self.text.push_str(text);
        self.places.push(place);
    }

    pub fn push_bytes(&mut self, bytes: &[u8], place: Range<usize>) {
        let text = decode(bytes);
        if matches!(text, Cow::Owned(_)) {
            self.marks.push((self.spans.len(), Mark::NotUtf8));
        }
        self.push(&text, place);
    }

    /// Sets the cell of `column`, for a form whose cells may come in any order.
    pub fn set(&mut self, column: usize, text: &str, place: Range<usize>) {
        self.spans.resize(self.spans.len().max(column + 1), 0..0);
        self.places.resize(self.spans.len(), 0..0);
        (self.spans[column], self.places[column]) = (self.text.len()..self.text.len() + text.len(), place);
        self.text.push_str(text);
    }

    /// Whether the row has a cell in `column`, if only a null.
    pub fn has(&self, column: usize) -> bool {
        self.places.get(column).is_some_and(|place| !place.is_empty())
    }

    pub fn raw_texts(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(|span| &self.text[span.clone()])
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.raw_texts().map(trim)
    }

    pub fn is_blank(&self) -> bool {
        self.texts().all(str::is_empty)
    }

    pub fn row(&self, number: u64, fidelity: Fidelity) -> Row<'_> {
        Row { number, text: &self.text, spans: &self.spans, marks: &self.marks, fidelity }
    }
}

/// UTF-8, which is borrowed, or else Windows-1252, under which different bytes stay different.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes)
        .map_or_else(|_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::Borrowed)
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

/// The text without what exporters put around it. A null is empty.
#[inline]
pub fn value_of(text: &str) -> &str {
    match text.as_bytes() {
        [b'0'..=b'9' | b'a'..=b'f', .., last] if last.is_ascii_alphanumeric() => text,
        _ => unwrap(trim(text)),
    }
}

fn unwrap(text: &str) -> &str {
    if is_null(text) {
        return "";
    }
    // A spreadsheet's mark for text, which some of them export.
    let marked = || text.strip_prefix('\'').filter(|rest| rest.bytes().all(|c| c.is_ascii_digit()));
    inside_wrapper(text).or_else(marked).map_or(text, trim)
}

pub fn is_null(text: &str) -> bool {
    matches!(text, "NULL" | "null" | "\\N")
}

/// What is in Excel's `="…"` or mongoexport's `ObjectId(…)`.
pub fn inside_wrapper(text: &str) -> Option<&str> {
    let wrappers = [("=\"", "\""), ("ObjectId(\"", "\")"), ("ObjectId('", "')"), ("ObjectId(", ")")];
    wrappers.into_iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
}

/// Whether `text` reads as an ID. It must hold a digit, since an ordinary word of 13 letters can be a valid TSID.
pub fn is_id(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && idwell::internal::columns::is_id(value_of(text))
}

/// Whether `text` is a number, a date, an ID or the like, which a column's name seldom is.
pub fn is_value(text: &str) -> bool {
    let text = value_of(text);
    let is_figure = text.bytes().all(|c| c.is_ascii_digit() || b" +-.,:/eETZ".contains(&c));
    // A long name may have a number in it, as `shipping_address_line1` does, but seldom two.
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let is_token = text.len() >= 20
        && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
        && numbers.map(|digits| 1 + digits.len() / 5).sum::<usize>() > 1;
    text.contains(|c: char| c.is_ascii_digit()) && (is_figure || is_token) || is_id(text)
}

/// Whether two column names are spellings of one, as `Created At` and `created_at` are.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let folded = |name| trim(name).chars().flat_map(char::to_lowercase);
    let alike = |c| if matches!(c, ' ' | '-') { '_' } else { c };
    folded(one).map(alike).eq(folded(other).map(alike))
}

/// What follows `lead` and a dot in `path`, if it begins so.
pub fn after_lead<'a>(path: &'a str, lead: &str) -> Option<&'a str> {
    let mut dots = path.match_indices('.');
    dots.find(|&(dot, _)| is_same_name(&path[..dot], lead)).map(|(dot, _)| &path[dot + 1..])
}

/// Whether a name is like `id`, `user_id`, `Order ID` or `userId`, and not merely like `PAID`.
pub fn names_an_id(name: &str) -> bool {
    let last_word = name.rsplit(['_', ' ', '-', '.']).next().unwrap_or(name);
    let stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    ["id", "ids", "uuid", "guid", "ulid", "objectid", "snowflake"]
        .iter()
        .any(|word| last_word.eq_ignore_ascii_case(word))
        || stem
            .is_some_and(|stem| stem.ends_with(char::is_lowercase) && stem.chars().all(char::is_alphabetic))
}
