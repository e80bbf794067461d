//! Crockford's base 32 by tables: the fallback, and the reference for the vector code.

use super::DIGITS;

/// Each character's value, or 255.
pub(super) static VALUES: [u8; 256] = {
    let (mut values, mut digit) = ([255; 256], 0);
    while digit < 32 {
        values[DIGITS[digit] as usize] = digit as u8;
        values[DIGITS[digit].to_ascii_lowercase() as usize] = digit as u8;
        digit += 1;
    }
    values
};

/// Reads either case. None for a stray character, or for more than 128 bits.
#[inline]
pub(crate) fn decode(text: &[u8; 26]) -> Option<u128> {
    let values = text.map(|c| VALUES[usize::from(c)]);
    let is_valid = values.iter().fold(0, |all, value| all | value) < 32 && values[0] < 8;
    is_valid.then(|| values.iter().fold(0, |number, &value| number << 5 | u128::from(value)))
}

/// The two characters for each ten bits.
static PAIRS: [[u8; 2]; 1024] = {
    let (mut pairs, mut bits) = ([[0; 2]; 1024], 0);
    while bits < 1024 {
        pairs[bits] = [DIGITS[bits >> 5], DIGITS[bits & 31]];
        bits += 1;
    }
    pairs
};

/// In upper case.
#[inline]
pub(crate) fn encode(value: u128) -> [u8; 26] {
    let mut text = [0; 26];
    for (place, pair) in text.as_chunks_mut().0.iter_mut().enumerate() {
        *pair = PAIRS[(value >> (120 - 10 * place)) as usize & 1023];
    }
    text
}
