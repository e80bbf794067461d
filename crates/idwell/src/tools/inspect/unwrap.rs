//! Taking off what people paste around an ID.

use crate::formats::common::format::Format;
use crate::formats::uuid::versions;
use crate::formats::{integer, objectid};

/// What a wrapper says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    Uuid,
    ObjectId,
    Integer,
}

impl Label {
    pub fn format(self) -> &'static Format {
        match self {
            Self::Uuid => &versions::ANY,
            Self::ObjectId => &objectid::FORMAT,
            Self::Integer => &integer::SNOWFLAKE,
        }
    }
}

const PAIRS: [(char, char); 6] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('{', '}')];
const CALLS: [(&str, Label); 6] = [
    ("ObjectId(", Label::ObjectId),
    ("new ObjectId(", Label::ObjectId),
    ("UUID(", Label::Uuid),
    ("new UUID(", Label::Uuid),
    ("NumberLong(", Label::Integer),
    ("Long(", Label::Integer),
];
const KEYS: [(&str, Label); 3] =
    [("$oid", Label::ObjectId), ("$uuid", Label::Uuid), ("$numberLong", Label::Integer)];
/// Enough for a quoted JSON object that holds a quoted, braced UUID.
const MAX_LAYERS: usize = 6;

/// The bare ID in `text`. A wrapper comes off only whole, so an unmatched brace stays, and is reported.
#[inline]
pub(crate) fn unwrap(text: &str) -> (&str, Option<Label>) {
    let (mut text, mut label) = (trim(text), None);
    for _ in 0..MAX_LAYERS {
        match peel(text) {
            Some((inner, said)) => (text, label) = (trim(inner), said.or(label)),
            None => break,
        }
    }
    (text, label)
}

#[inline]
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

#[inline]
fn peel(text: &str) -> Option<(&str, Option<Label>)> {
    if text.as_bytes().last()?.is_ascii_alphanumeric() {
        return after(text, "urn:uuid:").map(|inner| (inner, Some(Label::Uuid)));
    }
    if let Some(call) = text.strip_suffix(')') {
        return CALLS.iter().find_map(|&(name, label)| Some((after(call, name)?, Some(label))));
    }
    // A spreadsheet keeps a long number whole as ="…".
    let text = text.strip_prefix('=').filter(|rest| rest.starts_with('"')).unwrap_or(text);
    let inner = between_pair(text)?;
    let keyed = inner.split_once(':').filter(|_| text.starts_with('{')).and_then(|(key, value)| {
        let key = between_pair(key.trim()).unwrap_or(key.trim());
        KEYS.iter().find(|(name, _)| *name == key).map(|&(_, label)| (value, Some(label)))
    });
    keyed.or(Some((inner, None)))
}

fn between_pair(text: &str) -> Option<&str> {
    PAIRS.iter().find_map(|&(open, close)| text.strip_prefix(open)?.strip_suffix(close))
}

/// What follows `prefix`, in any letter case.
#[inline]
fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len())
        .filter(|(head, _)| head.eq_ignore_ascii_case(prefix))
        .map(|(_, rest)| rest)
}
