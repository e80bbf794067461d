//! Users' text: echoing it safely, reading counts, and the serde form of anything that prints and parses.

use crate::{Error, Result};

const ECHOED_CHARS: usize = 80;

/// `text` in quotes, cut short, with anything that a terminal would act on escaped.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(ECHOED_CHARS) {
        Some((cut, _)) => format!("{:?}…", &text[..cut]),
        None => format!("{text:?}"),
    }
}

/// `text` with control and direction characters escaped, and nothing else changed.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '"' | '\'' | '\\' => out.push(c),
            _ => out.extend(c.escape_debug()),
        }
    }
    out
}

/// Reads a count such as `1000`, `1,000`, `1_000`, `10k`, `2.5M` or `2^46`.
///
/// # Errors
/// For any other text, and a count that is not whole or below 2^128. Countries swap the roles of the comma and the
/// point, so `1,5` and `2,500k` are refused too.
pub fn parse_count(text: &str) -> Result<u128> {
    let trimmed = text.trim();
    if trimmed.contains(',') && !is_grouped(trimmed) {
        return Err(Error::argument(format!("{} is ambiguous as a count", quoted(text)))
            .with_help("group thousands with commas and no suffix, like 1,500,000, or write 1.5M"));
    }
    let bare = trimmed.replace(['_', ','], "");
    let count = match bare.split_once('^') {
        Some((base, power)) => {
            scaled(base, 1).zip(power.parse().ok()).and_then(|(base, power)| base.checked_pow(power))
        }
        None => {
            let number = bare.trim_end_matches(char::is_alphabetic);
            let unit = match &bare[number.len()..] {
                "" => Some(1),
                "k" | "K" => Some(1_000),
                "m" | "M" => Some(1_000_000),
                "G" | "B" => Some(1_000_000_000),
                "T" => Some(1_000_000_000_000),
                _ => None,
            };
            unit.and_then(|unit| scaled(number, unit))
        }
    };
    count.ok_or_else(|| {
        Error::argument(format!("{} is not a whole count below 2^128", quoted(text)))
            .with_help("write it like 1000, 10k, 5M or 2^46")
    })
}

/// Whether `text` is digits alone, with commas between the thousands.
fn is_grouped(text: &str) -> bool {
    let Some((first, rest)) = text.split_once(',') else { return false };
    text.chars().all(|c| c.is_ascii_digit() || c == ',')
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && rest.split(',').all(|group| group.len() == 3)
}

/// Reads a pinned field such as `worker=3`.
///
/// # Errors
/// For any other text.
pub fn parse_field(text: &str) -> Result<(String, u64)> {
    let pair = text
        .split_once('=')
        .and_then(|(name, value)| Some((name.trim().to_owned(), value.trim().parse().ok()?)));
    pair.ok_or_else(|| {
        Error::argument(format!("{} does not pin a field", quoted(text)))
            .with_help("write NAME=VALUE with a whole number from 0 to 2^64 - 1, like worker=3")
    })
}

/// The decimal `number` times `unit`, if that is a whole number that fits.
pub(crate) fn scaled(number: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|b| b.is_ascii_digit()) {
        return None;
    }
    let product = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(unit)?;
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    (product % divisor == 0).then(|| product / divisor)
}

/// Why `text` is not `length` characters that `allowed` accepts. This is the cold second pass of a parser.
#[cold]
pub(crate) fn misspelt(
    text: &str,
    what: &str,
    length: usize,
    alphabet: &str,
    allowed: impl Fn(u8) -> bool,
) -> Error {
    let stray = text.chars().enumerate().find(|&(_, c)| !u8::try_from(c).is_ok_and(&allowed));
    let reason = match stray {
        Some((at, c)) => format!("{c:?} at position {} is not {alphabet}", at + 1),
        None => format!("it has {} characters, not {length}", text.len()),
    };
    Error::id(format!("{} is not {what}: {reason}", quoted(text)))
}

/// Serializes a type by its `Display`, and deserializes it by its `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
        #[cfg(feature = "serde")]
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        #[cfg(feature = "serde")]
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(source: D) -> std::result::Result<Self, D::Error> {
                String::deserialize(source)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_text;

/// `Display`, `Debug` and serde for an ID whose `encode` gives its text.
macro_rules! printed_by_encode {
    ($type:ident) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::base::codec::ascii(&self.encode()))
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!(stringify!($type), "({})"), self)
            }
        }

        $crate::base::text::serde_as_text!($type);
    };
}
pub(crate) use printed_by_encode;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_exactly() {
        for (text, count) in
            [("0", 0), ("1_000", 1000), ("10k", 10_000), ("2.5M", 2_500_000), ("2^46", 1 << 46)]
        {
            assert_eq!(parse_count(text).unwrap(), count);
        }
        for text in ["", "k", "-1", "1.5", "2^128", "1e3", "5 M", "1.0001k", "2^-1", "1é"] {
            assert!(parse_count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn commas_group_thousands_and_nothing_else() {
        for (text, count) in [("1,000", 1000), (" 100,000 ", 100_000), ("12,345,678", 12_345_678)] {
            assert_eq!(parse_count(text).unwrap(), count);
        }
        let misplaced = ["1,5", "1,50", "1,0000", "1000,000", "0,500", ",100", "100,", "1,,000", "1,00,000"];
        let mixed = ["2,500k", "1,5M", "1,000.0", "1,000_000", "1,024^2"];
        for text in misplaced.into_iter().chain(mixed) {
            assert!(parse_count(text).unwrap_err().to_string().contains("ambiguous"), "{text}");
        }
        assert_eq!(parse_count("1.250k").unwrap(), 1250);
    }

    #[test]
    fn echoed_text_cannot_drive_a_terminal() {
        assert_eq!(quoted("a\u{1b}[2J"), r#""a\u{1b}[2J""#);
        assert_eq!(printable("\"é\"\u{202e}\n"), r#""é"\u{202e}\n"#);
        assert_eq!(quoted(&"é".repeat(500)).chars().count(), ECHOED_CHARS + 3);
    }
}
