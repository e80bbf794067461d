//! Formats whose text is their fields in turn, each a fixed count of lower-case digits of base 36.
//!
//! Such a format has no bytes. Here each field takes the bits that its greatest value needs.

use super::fields::{FieldMap, Role, Segment};
use crate::Result;
use crate::base::bits::Bits;
use crate::base::codec::alphabet::Alphabet;

pub(crate) static DIGITS: Alphabet =
    Alphabet::new(b"0123456789abcdefghijklmnopqrstuvwxyz", "0-9 or lower-case a-z");

/// A field of so many `digits`: 12 at most.
pub(crate) const fn field(name: &'static str, role: Role, digits: u32) -> Segment {
    let last = 36_u64.pow(digits) - 1;
    Segment::new(name, role, last.ilog2() + 1).up_to(last)
}

fn digits_of(field: &Segment) -> usize {
    field.last().ilog(36) as usize + 1
}

/// None unless `text` is just the digits of `fields`.
pub(crate) fn decode(fields: &FieldMap, mut text: &[u8]) -> Option<Bits> {
    let mut bits = 0;
    for field in fields.segments.iter() {
        let (digits, rest) = text.split_at_checked(digits_of(field))?;
        (bits, text) = (bits << field.bits | DIGITS.decode(digits)?, rest);
    }
    text.is_empty().then(|| bits.into())
}

/// As [`decode`], with an error that calls the text `what`.
pub(crate) fn parse(fields: &FieldMap, text: &str, what: &str) -> Result<Bits> {
    let length = || fields.segments.iter().map(digits_of).sum();
    decode(fields, text.as_bytes()).ok_or_else(|| DIGITS.fault(text, what, length()))
}

pub(crate) fn print(fields: &FieldMap, bits: Bits, out: &mut Vec<u8>) {
    for (field, value) in fields.split(bits) {
        DIGITS.encode(value, digits_of(field), out);
    }
}

/// Whether each field's digits can spell its value.
pub(crate) fn is_valid(fields: &FieldMap, bits: Bits) -> bool {
    fields.split(bits).all(|(field, value)| value <= field.last())
}
