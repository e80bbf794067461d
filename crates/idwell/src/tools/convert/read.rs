//! From a text in a known form to its value.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Form;
use super::value::{Value, sizes, sizes_in_words};
use crate::base::bits::{Bits, WIDEST};
use crate::base::text::{misspelt, quoted};
use crate::formats::{integer, uuid};
use crate::{Error, Result};

pub(super) const SHORTCODE_DIGITS: &[u8; 64] =
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
/// The characters of a shortcode that hold the ID.
pub(crate) const SHORTCODE_LENGTH: usize = 11;

/// The bits of a text in `form`, and how many bytes they fill. A plain number has no size.
pub(crate) fn read_bits(form: &Form, text: &str) -> Result<(Bits, Option<usize>)> {
    // A tool that takes any 16 bytes for a UUID prints them with hyphens, whatever their order.
    let is_bytes = *form == Form::Hex || form.byte_order().is_some();
    if let Some(id) = uuid::decode(text.as_bytes()).filter(|_| is_bytes) {
        return Ok((form.byte_order().map_or(id, |order| order.undo(id)).as_u128().into(), Some(16)));
    }
    read(form, text).map(|value| (value.bits, value.size))
}

/// Whether `text` has the shape of 16 bytes in base64.
pub(crate) fn is_base64_uuid(text: &str) -> bool {
    text.len() == 24 && text.ends_with("==")
}

pub(super) fn read(form: &Form, text: &str) -> Result<Value> {
    let sized = |bits| Value::new(bits, form.size());
    match form {
        Form::Urn => uuid::parse(text).map(|id| sized(id.as_u128())),
        Form::Kind(kind) => {
            let kind = kind.resolve()?;
            Ok(Value::of(kind.parse(text)?, kind.format.bytes))
        }
        Form::Hex => hex(text),
        Form::Base64 => base64(text),
        Form::Int => int(text).map(sized),
        Form::JavaLongs => java_longs(text).map(sized),
        Form::Shortcode => shortcode(text).map(|id| sized(id.into())),
        Form::GuidBytes | Form::MysqlSwap | Form::BsonJava => {
            let stored = if text.ends_with('=') { base64(text) } else { hex(text) }?;
            if let Some(size) = stored.size.filter(|&size| size != 16) {
                return Err(Error::id(format!("{} has {size} bytes, and {form} has 16", quoted(text))));
            }
            let id = form.byte_order().map_or(stored.uuid(), |order| order.undo(stored.uuid()));
            Ok(sized(id.as_u128()))
        }
    }
}

/// Without the mark that MySQL, SQL Server, PostgreSQL or SQLite puts on bytes.
pub(crate) fn hex_digits(text: &str) -> &str {
    let marks = [("0x", ""), ("0X", ""), ("\\x", ""), ("X'", "'"), ("x'", "'")];
    marks.iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close)).unwrap_or(text)
}

fn hex(text: &str) -> Result<Value> {
    let digits = hex_digits(text);
    if !digits.bytes().all(|c| c.is_ascii_hexdigit()) {
        return Err(misspelt(digits, "bytes in hex", digits.len(), "a hex digit", |c| c.is_ascii_hexdigit()));
    }
    if !sizes().any(|size| size * 2 == digits.len()) {
        return Err(Error::id(format!(
            "{} has {} hex digits, not {}",
            quoted(text),
            digits.len(),
            sizes_in_words(|size| size * 2)
        )));
    }
    let mut bytes = [0; WIDEST];
    for (at, digit) in digits.chars().filter_map(|c| c.to_digit(16)).enumerate() {
        bytes[at / 2] = bytes[at / 2] << 4 | digit as u8;
    }
    Ok(Value::from_bytes(&bytes[..digits.len() / 2]))
}

fn base64(text: &str) -> Result<Value> {
    let not = |why: String| Error::id(format!("{} is not an ID in base64: {why}", quoted(text)));
    if !sizes().any(|size| size.div_ceil(3) * 4 == text.len()) {
        return Err(not(format!(
            "it has {} characters, not {} with the padding",
            text.chars().count(),
            sizes_in_words(|size| size.div_ceil(3) * 4)
        )));
    }
    let is_allowed = |c: u8| c.is_ascii_alphanumeric() || b"+/=".contains(&c);
    if !text.bytes().all(is_allowed) {
        return Err(misspelt(text, "base64", text.len(), "a letter, a digit, + or /", is_allowed));
    }
    let mut bytes = [0; WIDEST + 1];
    match STANDARD.decode_slice(text, &mut bytes) {
        Ok(size) if sizes().any(|known| known == size) => Ok(Value::from_bytes(&bytes[..size])),
        Ok(size) => Err(not(format!("it holds {size} bytes, not {}", sizes_in_words(|size| size)))),
        Err(_) => Err(not("its padding is misplaced, or its last character has bits to spare set".into())),
    }
}

fn int(text: &str) -> Result<u128> {
    if text.is_empty() || !text.bytes().all(|c| c.is_ascii_digit()) {
        return integer::parse(text).map(u128::from);
    }
    text.parse().map_err(|_| Error::id(format!("{} does not fit 128 bits", quoted(text))))
}

fn java_longs(text: &str) -> Result<u128> {
    let half = |half: &str| half.trim().parse::<i64>().ok().map(|half| u128::from(half as u64));
    text.split_once(',').and_then(|(msb, lsb)| Some(half(msb)? << 64 | half(lsb)?)).ok_or_else(|| {
        Error::id(format!("{} is not java-longs: two signed 64-bit numbers, as msb,lsb", quoted(text)))
    })
}

fn shortcode(text: &str) -> Result<u64> {
    let is_digit = |c: u8| SHORTCODE_DIGITS.contains(&c);
    if text.is_empty() || !text.bytes().all(is_digit) {
        return Err(misspelt(text, "a shortcode", SHORTCODE_LENGTH, "a letter, a digit, - or _", is_digit));
    }
    let digits =
        text.bytes().take(SHORTCODE_LENGTH).filter_map(|c| SHORTCODE_DIGITS.iter().position(|&d| d == c));
    digits.fold(0, |id, digit| id << 6 | digit as u128).try_into().map_err(|_| {
        Error::id(format!("{} is not a shortcode: a first character above P overflows 64 bits", quoted(text)))
    })
}
