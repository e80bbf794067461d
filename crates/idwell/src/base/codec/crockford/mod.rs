//! 128 bits as 26 characters of Crockford's base 32, with two zero bits in front.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::decode;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use portable::decode;

/// The decoder in use and its portable twin, for the fuzzer.
#[cfg(fuzzing)]
#[allow(clippy::type_complexity)]
pub const BASE32_DECODERS: [fn(&[u8; 26]) -> Option<u128>; 2] = [decode, portable::decode];

pub(crate) const ALPHABET: &str = "in Crockford's alphabet, which has no I, L, O or U";
const DIGITS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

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
#[inline(always)]
pub(crate) fn encode(value: u128) -> [u8; 26] {
    let mut text = [0; 26];
    for (place, pair) in text.as_chunks_mut().0.iter_mut().enumerate() {
        *pair = PAIRS[(value >> (120 - 10 * place)) as usize & 1023];
    }
    text
}

pub(crate) fn is_digit(c: u8) -> bool {
    DIGITS.contains(&c.to_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_code_agrees_with_its_twin_on_every_byte_in_every_place() {
        for (place, byte) in (0..26).flat_map(|place| (0..=255u8).map(move |byte| (place, byte))) {
            let mut text = *b"7ZYXWVTSRQPNMKJHGFEDCBA987";
            text[place] = byte;
            let value = decode(&text);
            assert_eq!(value, portable::decode(&text));
            assert_eq!(value.is_some(), is_digit(byte) && (place > 0 || byte < b'8'));
            assert!(value.is_none_or(|value| encode(value).eq_ignore_ascii_case(&text)));
        }
    }
}
