//! What the bytes around a candidate say about it. Every look is bounded, and stops at the end of a line.

use std::ops::Range;

use crate::formats::uuid;

/// The escape character, and how loggers spell it.
const ESCAPES: [&[u8]; 8] = [b"\x1b", b"\\u001b", b"\\u001B", b"\\x1b", b"\\033", b"#033", b"\\e", b"^["];
/// Keys whose values only look like IDs.
const OTHER_KEYS: [&str; 14] = [
    "trace", "span", "commit", "sha", "hash", "digest", "checksum", "etag", "nonce", "seed", "bytes", "size",
    "duration", "elapsed",
];
const TIME_KEYS: [&str; 9] = ["ts", "time", "timestamp", "at", "ns", "nano", "nanos", "epoch", "now"];
const UNITS: [&[u8]; 3] = [b"ns", b"nanoseconds", b"bytes"];

/// The bytes that end `text` and pass `test`: `most` at most.
#[inline]
pub(super) fn tail(text: &[u8], most: usize, test: impl Fn(&u8) -> bool) -> &[u8] {
    &text[text.len() - text.iter().rev().take(most).take_while(|c| test(c)).count()..]
}

#[inline]
pub(super) fn head(text: &[u8], most: usize, test: impl Fn(&u8) -> bool) -> &[u8] {
    &text[..text.iter().take(most).take_while(|c| test(c)).count()]
}

/// How many of the letters and digits at `start` finish something else: `%2F`, `\n`, `\u0022` or a colour code.
#[inline]
pub(super) fn escape_length(text: &[u8], start: usize) -> usize {
    let (before, run) = text.split_at(start);
    let is_hex = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
    match (before[start - 1], run) {
        (b'%', [b'2', b'5', b'2' | b'3', b'A'..=b'F' | b'a'..=b'f', ..]) => 4,
        (b'%', _) if is_hex(&run[..2]) => 2,
        (b'\\', [b'n' | b'r' | b't', ..]) => 1,
        (b'\\', [b'x', ..]) if is_hex(&run[1..3]) => 3,
        (b'\\', [b'u', ..]) if is_hex(&run[1..5]) => 5,
        (b'[' | b';', _) => {
            let digits = head(run, 3, u8::is_ascii_digit).len();
            let opening = &before[..start - tail(before, 32, |c| matches!(c, b'0'..=b'9' | b';')).len()];
            let is_code = matches!(run[digits], b'm' | b'K')
                && opening.strip_suffix(b"[").is_some_and(|text| ESCAPES.iter().any(|e| text.ends_with(e)));
            if is_code { digits + 1 } else { 0 }
        }
        _ => 0,
    }
}

/// Whether the byte at `at` may be the second half of a character, as a letter can be in Shift JIS, GBK or Big5.
#[inline]
pub(super) fn may_end_a_character(text: &[u8], at: usize) -> bool {
    text[at - 1] > 0x80 && text[at].is_ascii_alphabetic()
}

/// Whether a token can begin at `start`.
#[inline]
pub(super) fn begins(text: &[u8], start: usize) -> bool {
    let glued = tail(&text[..start], 6, u8::is_ascii_alphanumeric).len();
    glued == 0
        || glued == escape_length(text, start - glued)
        || glued == 1 && may_end_a_character(text, start - 1)
}

/// The letters and digits that one of `joiners` ties to each side of `span`.
#[inline]
fn neighbours<'a>(text: &'a [u8], span: &Range<usize>, joiners: &[u8]) -> [&'a [u8]; 2] {
    let mut sides = [&text[..0]; 2];
    if joiners.contains(&text[span.start - 1]) {
        let piece = tail(&text[..span.start - 1], 32, u8::is_ascii_alphanumeric);
        sides[0] = piece.get(escape_length(text, span.start - 1 - piece.len())..).unwrap_or_default();
    }
    if joiners.contains(&text[span.end]) {
        sides[1] = head(&text[span.end + 1..], 32, u8::is_ascii_alphanumeric);
    }
    sides
}

fn is_hex_group(piece: &[u8]) -> bool {
    piece.len() >= 4 && piece.iter().all(u8::is_ascii_hexdigit)
}

/// Whether a UUID is the whole of its row of hex groups, or is joined to whole UUIDs.
#[inline]
pub(super) fn has_no_more_groups(text: &[u8], span: &Range<usize>) -> bool {
    let [before, after] = neighbours(text, span, b"-");
    let is_uuid = |start: usize| uuid::decode(&text[start..start + span.len()]).is_some();
    (!is_hex_group(before) || is_uuid(span.start - 1 - span.len()))
        && (!is_hex_group(after) || is_uuid(span.end + 1))
}

/// `span` with the other parts of a composite key: up to two on each side, joined by `-` or `_`.
#[inline]
pub(super) fn whole_key(text: &[u8], span: &Range<usize>, is_part: impl Fn(&[u8]) -> bool) -> Range<usize> {
    let mut whole = span.clone();
    for _ in 0..2 {
        let [before, after] = neighbours(text, &whole, b"-_").map(|piece| match piece {
            [_, ..] if is_part(piece) => piece.len() + 1,
            _ => 0,
        });
        whole = whole.start - before..whole.end + after;
    }
    whole
}

/// Whether `span` is tied to nothing but words, as in `order-…`, and is not the value of a key such as `trace_id`.
pub(super) fn stands_apart(text: &[u8], span: &Range<usize>) -> bool {
    let is_word = |piece: &[u8]| piece.iter().all(u8::is_ascii_alphabetic) && !is_hex_group(piece);
    neighbours(text, span, b"-_").into_iter().all(is_word) && !has_key(text, span.start, &OTHER_KEYS)
}

/// Whether digits are a whole number without a sign or unit, and no part of a name.
pub(super) fn is_bare_integer(text: &[u8], span: &Range<usize>) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let opens = match before {
        [.., b'.', b'.'] => true,
        [.., b'_' | b'.'] => false,
        [.., c, b'-' | b'+'] => c.is_ascii_alphabetic(),
        _ => true,
    };
    opens
        && match after {
            [b'_', ..] | [b'.', b'0'..=b'9', ..] => false,
            [b' ', rest @ ..] => {
                let word = head(rest, 12, u8::is_ascii_alphanumeric);
                !UNITS.contains(&word) || matches!(rest[word.len()], b'=' | b':' | b'_')
            }
            _ => true,
        }
}

/// Whether the value at `start` has a key such as `ts` or `created_at`.
pub(super) fn has_time_key(text: &[u8], start: usize) -> bool {
    has_key(text, start, &TIME_KEYS)
}

/// Whether the key of the value at `start` ends in one of `words`, a closing `id` aside.
fn has_key(text: &[u8], start: usize, words: &[&str]) -> bool {
    let gap = tail(&text[..start], 8, |c| matches!(c, b'=' | b':' | b'"' | b'\'' | b'\\' | b' '));
    if !gap.iter().any(|c| matches!(c, b'=' | b':')) {
        return false;
    }
    let key = match &text[..start - gap.len()] {
        [key @ .., b'_' | b'-' | b'.', b'i' | b'I', b'd' | b'D'] | [key @ .., b'i' | b'I', b'd' | b'D'] => {
            key
        }
        key => key,
    };
    let lower = tail(key, 12, u8::is_ascii_lowercase).len();
    let length = match lower {
        0 => tail(key, 12, u8::is_ascii_uppercase).len(),
        _ => lower + usize::from(key[key.len() - lower - 1].is_ascii_uppercase()),
    };
    words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(&key[key.len() - length..]))
}

/// Whether `span` may be a stretch of base 64 between two of its marks. A path differs in having lower-case words.
pub(super) fn may_be_base64(text: &[u8], span: &Range<usize>) -> bool {
    const REACH: usize = 64;
    let is_digit = |c: &u8| c.is_ascii_alphanumeric() || b"+/-_".contains(c);
    let (before, after) =
        (tail(&text[..span.start], REACH, is_digit), head(&text[span.end..], REACH, is_digit));
    let pieces = |side| <[u8]>::split(side, |c| b"/-_".contains(c));
    // A piece as long as the candidate may be another ID, and one that the reach cuts short may be part of one.
    let is_noise = |piece: &[u8]| {
        piece.len() != span.len() && piece.iter().any(|&c| c.is_ascii_uppercase() || c == b'+')
    };
    let is_word = |piece: &[u8]| piece.len() >= 3 && piece.iter().all(u8::is_ascii_lowercase);
    let is_tied = |c: Option<&u8>| c.is_some_and(|c| !c.is_ascii_alphanumeric());
    let cut = |side: &[u8]| usize::from(side.len() == REACH);

    text[span.end + after.len()] == b'=' && after.len() < REACH
        || (is_tied(before.last()) || is_tied(after.first()))
            && (pieces(before).skip(cut(before)).chain(pieces(after).rev().skip(cut(after))).any(is_noise)
                || !pieces(before).chain(pieces(after)).any(is_word))
}
