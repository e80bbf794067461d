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
}

impl Cells {
    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
        self.places.clear();
    }

    pub fn push(&mut self, text: &str, place: Range<usize>) {
        self.spans.push(self.text.len()..self.text.len() + text.len());
        self.text.push_str(text);
        self.places.push(place);
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(|span| trim(&self.text[span.clone()]))
    }

    pub fn is_blank(&self) -> bool {
        self.texts().all(str::is_empty)
    }
}

/// UTF-8, or else Latin-1, under which different bytes stay different.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), Cow::Borrowed)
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
    if matches!(text, "NULL" | "null" | "\\N") {
        return "";
    }
    let between = |(open, close): (&str, &str)| text.strip_prefix(open)?.strip_suffix(close);
    let wrappers = [("=\"", "\""), ("ObjectId(\"", "\")"), ("ObjectId('", "')"), ("ObjectId(", ")")];
    // A spreadsheet's mark for text, which some of them export.
    let marked = || text.strip_prefix('\'').filter(|rest| rest.bytes().all(|c| c.is_ascii_digit()));
    wrappers.into_iter().find_map(between).or_else(marked).map_or(text, trim)
}

/// Whether two column names are spellings of one, as `Created At` and `created_at` are.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let folded = |name| trim(name).to_lowercase().replace([' ', '-'], "_");
    folded(one) == folded(other)
}

/// Whether a name is like `id`, `user_id`, `Order ID` or `userId`.
pub fn names_an_id(name: &str) -> bool {
    let last_word = name.rsplit(['_', ' ', '-', '.']).next().unwrap_or(name);
    ["id", "ids", "uuid", "guid", "ulid", "objectid", "snowflake"]
        .iter()
        .any(|word| last_word.eq_ignore_ascii_case(word))
        || (name.ends_with("Id") || name.ends_with("ID")) && name.chars().all(char::is_alphabetic)
}
