//! Taking off what people paste around an ID.

use crate::formats::common::format::Format;
use crate::formats::uuid::versions;
use crate::formats::{integer, objectid};
use crate::tools::convert::is_base64_uuid;

/// What a wrapper says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    Uuid,
    /// A UUID's bytes in the RFC's order, in base64 or hex.
    UuidBytes,
    ObjectId,
    Integer,
    /// Discord's markup for a user, a role, a channel or an emoji.
    Mention,
}

impl Label {
    pub fn format(self) -> &'static Format {
        match self {
            Self::Uuid | Self::UuidBytes => &versions::ANY,
            Self::ObjectId => &objectid::FORMAT,
            Self::Integer | Self::Mention => &integer::SNOWFLAKE,
        }
    }
}

const PAIRS: [(char, char); 9] = [
    ('"', '"'),
    ('\'', '\''),
    ('`', '`'),
    ('“', '”'),
    ('‘', '’'),
    ('{', '}'),
    ('<', '>'),
    ('(', ')'),
    ('[', ']'),
];
const CALLS: [(&str, Label); 10] = [
    ("ObjectId(", Label::ObjectId),
    ("new ObjectId(", Label::ObjectId),
    ("UUID(", Label::Uuid),
    ("new UUID(", Label::Uuid),
    // MongoDB's tools print these once they have put a legacy driver's bytes in order.
    ("JUUID(", Label::Uuid),
    ("CSUUID(", Label::Uuid),
    ("NUUID(", Label::Uuid),
    ("PYUUID(", Label::Uuid),
    ("NumberLong(", Label::Integer),
    ("Long(", Label::Integer),
];
const BINARY_CALLS: [&str; 5] =
    ["BinData(", "new BinData(", "HexData(", "Binary.createFromBase64(", "Binary.createFromHexString("];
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
    // What ends a sentence, a statement or an item of a list.
    if let Some(inner) = text.strip_suffix([',', ';', '.']).filter(|_| !text.ends_with("..")) {
        return Some((inner, None));
    }
    let call = |&(name, label): &(&str, Label)| Some((after(text.strip_suffix(')')?, name)?, Some(label)));
    if let Some(peeled) = CALLS.iter().find_map(call).or_else(|| binary(text)).or_else(|| mention(text)) {
        return Some(peeled);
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

/// The 16 bytes in one of MongoDB's binary wrappers. Only subtype 4 says which order they are in.
fn binary(text: &str) -> Option<(&str, Option<Label>)> {
    let is_call = text.ends_with(')') && BINARY_CALLS.iter().any(|name| text.starts_with(name));
    let is_json = text.starts_with('{') && text.ends_with('}') && text.contains("$binary");
    if !is_call && !is_json {
        return None;
    }
    let words = || text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
    let is_ordered = words().any(|word| matches!(word, "4" | "04"));
    // Bare hex would be taken for the RFC's order, so hex of another subtype stays wrapped.
    let bytes = words().find(|word| is_base64_uuid(word) || is_ordered && word.len() == 32)?;
    Some((bytes, is_ordered.then_some(Label::UuidBytes)))
}

/// `<@ID>`, `<@!ID>`, `<@&ID>`, `<#ID>` or `<:name:ID>`.
fn mention(text: &str) -> Option<(&str, Option<Label>)> {
    let inner = text.strip_prefix('<')?.strip_suffix('>')?;
    let mark = inner.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_emoji = (mark.starts_with(':') || mark.starts_with("a:")) && mark.ends_with(':');
    (is_emoji || matches!(mark, "@" | "@!" | "@&" | "#"))
        .then(|| (&inner[mark.len()..], Some(Label::Mention)))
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
