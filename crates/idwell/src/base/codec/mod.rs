//! Bytes to text and back.

pub(crate) mod alphabet;
pub(crate) mod base62;
pub(crate) mod crockford;
pub(crate) mod decimal;
pub(crate) mod hex;

/// Text that a codec wrote, which is always ASCII.
pub(crate) fn ascii(text: &[u8]) -> &str {
    std::str::from_utf8(text).unwrap_or_default()
}

/// Appends `number` in decimal.
#[inline]
pub(crate) fn write_decimal(number: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}
