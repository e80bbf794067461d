//! Lines, and the ones that database shells print around a result.

use unicode_width::UnicodeWidthChar;

use super::parser::{Part, Piece};
use crate::cells::{decode, is_id, is_value};

/// The line that goes on from `from` to the next LF, CRLF or CR, or None if it may not be whole.
pub fn line(bytes: &[u8], from: usize, is_all: bool) -> Option<Piece> {
    let body = memchr::memchr2(b'\n', b'\r', &bytes[from..]).map_or(bytes.len(), |at| from + at);
    let ending = match bytes[body..] {
        [] | [b'\r'] if !is_all => return None,
        [] => 0,
        [b'\r', b'\n', ..] => 2,
        _ => 1,
    };
    Some(Piece { part: Part::Other, body, length: body + ending })
}

/// Each whole line of `bytes`, without its end, and where it starts.
pub fn lines(bytes: &[u8], is_all: bool) -> impl Iterator<Item = (usize, &[u8])> + Clone {
    let mut at = 0;
    std::iter::from_fn(move || {
        let piece = line(bytes, at, is_all).filter(|_| at < bytes.len())?;
        let start = std::mem::replace(&mut at, piece.length);
        Some((start, &bytes[start..piece.body]))
    })
}

pub fn count_lines(bytes: &[u8]) -> u64 {
    let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

fn leading_number(text: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().take_while(|c| c.is_ascii_digit()).count());
    Some((decode(digits).parse().ok()?, rest))
}

/// The number in psql's `(3 rows)` or sqlcmd's `(3 rows affected)`, in any language.
pub fn count_in_brackets(line: &[u8]) -> Option<u64> {
    let (count, words) = leading_number(line.trim_ascii_end().strip_prefix(b"(")?.strip_suffix(b")")?)?;
    (!words.is_empty() && !words.iter().any(u8::is_ascii_digit)).then_some(count)
}

/// The number in that, or in mysql's `3 rows in set`, DuckDB's `3 rows  2 columns` and their like.
pub fn row_count(line: &[u8]) -> Option<u64> {
    let in_words = || {
        let (count, words) = leading_number(line.trim_ascii())?;
        let words = words.strip_prefix(b" rows").or(words.strip_prefix(b" row"))?;
        let has_columns = words.starts_with(b" ") && memchr::memmem::find(words, b" column").is_some();
        let is_footer = words.is_empty() || words.starts_with(b" in set") || words.starts_with(b" selected");
        (is_footer || has_columns).then_some(count)
    };
    count_in_brackets(line).or_else(in_words)
}

/// A line that opens or closes a block of code in Markdown.
pub fn is_fence(line: &[u8]) -> bool {
    line.starts_with(b"```")
}

/// Whether the line, split at any usual delimiter, has a number, a date or an ID for a cell.
pub fn has_a_value(line: &[u8]) -> bool {
    decode(line).split([',', ';', '\t', '|', '│']).any(is_value)
}

/// Whether the line begins with the prompt of psql, mysql, sqlcmd, SQLite, DuckDB or a Unix shell.
pub fn is_prompt(line: &[u8]) -> bool {
    let text = decode(line);
    let mut words = text.split_whitespace();
    let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    let is_mark = first.ends_with(['>', '$']) || first.len() > 2 && first.ends_with('#');
    is_mark && !first.contains([',', ';', '|'])
        || second.ends_with("]>")
        || second == "D" && first == "memory"
}

/// Whether a line is one that a shell prints after a result.
pub fn is_afterword(line: &[u8]) -> bool {
    let openings = ["Time: ", "Run Time: ", "Completion time: ", "Bye", "└"];
    line.trim_ascii().is_empty()
        || is_fence(line)
        || is_prompt(line)
        || openings.iter().any(|opening| line.starts_with(opening.as_bytes()))
}

/// Whether a line is prose, and so could be no part of a drawn table, nor a sign that one was cut short.
pub fn is_prose(line: &[u8]) -> bool {
    let text = decode(line);
    text.trim_start().starts_with(|c: char| c.is_alphabetic() || c == '#')
        && !text.starts_with("ERROR")
        && !text.contains(['|', '│', '║'])
        && !has_a_value(line)
        && !text.split(' ').any(is_id)
}

/// The columns that `text` takes on a screen, counted by character as psql, mysql and SQLite do.
pub fn screen_width(text: &str) -> usize {
    text.chars().map(|c| c.width().unwrap_or(1)).sum()
}
