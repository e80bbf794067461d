//! 128 bits as 26 characters of Crockford's base 32, with two zero bits in front.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::{decode, encode};
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use portable::{decode, encode};

/// The decoder in use and its portable twin, for the fuzzer.
#[cfg(fuzzing)]
#[allow(clippy::type_complexity)]
pub const BASE32_DECODERS: [fn(&[u8; 26]) -> Option<u128>; 2] = [decode, portable::decode];

pub(crate) const ALPHABET: &str = "in Crockford's alphabet, which has no I, L, O or U";
const DIGITS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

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
            assert_eq!(value.map(encode), value.map(portable::encode));
            assert!(value.is_none_or(|value| encode(value).eq_ignore_ascii_case(&text)));
        }
    }
}
