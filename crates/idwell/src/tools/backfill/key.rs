//! A row's old key.

use std::fmt;

use crate::base::text::quoted;
use crate::formats::integer;
use crate::{Error, Result};

/// Integers sort as numbers and before all text, which sorts by its bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Negative(i64),
    Unsigned(u64),
    Text(Box<str>),
}

impl Key {
    /// Only a number's plainest spelling is an integer: in a text column, `007` and `7` are two keys.
    #[inline]
    pub fn parse(text: &str) -> Result<Self> {
        match integer::decimal(text) {
            Some(number) if text == "0" || !text.starts_with('0') => Ok(Self::Unsigned(number)),
            _ => Self::parse_other(text),
        }
    }

    fn parse_other(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(Error::id("the key is empty").with_help("export a column that every row has"));
        }
        if text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
            return Err(Error::id(format!("the key {} is not intact text", quoted(text)))
                .with_help("export the table as UTF-8"));
        }
        if is_rounded(text) {
            return Err(Error::id(format!("the key {} has been rounded", quoted(text)))
                .with_help("export the table again, and keep it out of a spreadsheet"));
        }
        let is_negative = matches!(text.as_bytes(), [b'-', b'1'..=b'9', ..]);
        Ok(text.parse().ok().filter(|_| is_negative).map_or_else(|| Self::Text(text.into()), Self::Negative))
    }

    #[inline]
    pub fn integer(&self) -> Option<i128> {
        match *self {
            Self::Negative(number) => Some(number.into()),
            Self::Unsigned(number) => Some(number.into()),
            Self::Text(_) => None,
        }
    }

    /// The text that it was parsed from.
    #[inline]
    pub fn text<'a>(&'a self, digits: &'a mut itoa::Buffer) -> &'a str {
        match self {
            Self::Negative(number) => digits.format(*number),
            Self::Unsigned(number) => digits.format(*number),
            Self::Text(text) => text,
        }
    }
}

/// Whether `text` is like `1.37635E+18`.
fn is_rounded(text: &str) -> bool {
    (text.contains("E+") || text.contains("e+")) && text.replace(',', ".").parse::<f64>().is_ok()
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text(&mut itoa::Buffer::new()).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn only_the_plainest_spelling_of_64_bits_is_an_integer(text in "[-+]{0,2}0?[0-9]{1,21}[ .x]?") {
            let range = i128::from(i64::MIN)..=u64::MAX.into();
            let number = text.parse().ok().filter(|number: &i128| range.contains(number) && number.to_string() == text);
            let key = Key::parse(&text).unwrap();
            prop_assert_eq!((key.integer(), key.to_string()), (number, text));
        }
    }
}
