//! A row's old key.

use std::fmt;

use crate::base::text::quoted;
use crate::{Error, Result};

/// Integers sort as numbers and before all text, which sorts by its bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    /// A signed or unsigned 64-bit number.
    Integer(i128),
    Text(Box<str>),
}

impl Key {
    /// Only a number's plainest spelling is an integer: in a text column, `007` and `7` are two keys.
    pub fn parse(text: &str) -> Result<Self> {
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
        let is_plain = text == "0" || text.trim_start_matches('-').starts_with(|c| matches!(c, '1'..='9'));
        let number =
            text.parse().ok().filter(|n| is_plain && (i128::from(i64::MIN)..=u64::MAX.into()).contains(n));
        Ok(number.map_or_else(|| Self::Text(text.into()), Self::Integer))
    }
}

/// Whether `text` is like `1.37635E+18`.
fn is_rounded(text: &str) -> bool {
    (text.contains("E+") || text.contains("e+")) && text.replace(',', ".").parse::<f64>().is_ok()
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
