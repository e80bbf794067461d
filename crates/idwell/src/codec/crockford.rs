//! 128 bits as 26 characters of Crockford's base 32, with two zero bits in front.
//!
//! The loops over 32 bytes have no branch and no table, so the compiler turns them into vector instructions.

/// The letter case to write, or to accept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Case {
    Upper,
    Lower,
}

pub(crate) const ALPHABET: &str = "in Crockford's alphabet, which has no I, L, O or U";

/// The digits after which the alphabet skips a letter.
const SKIPS: [u8; 4] = [17, 19, 21, 26];

#[inline(always)]
pub(crate) fn encode(value: u128, case: Case) -> [u8; 26] {
    let mut digits = [0; 32];
    for (eight, shift) in digits.as_chunks_mut().0.iter_mut().zip([120, 80, 40, 0]) {
        *eight = spread((value >> shift) as u64);
    }
    let to_letters = if case == Case::Upper { b'A' } else { b'a' } - b'0' - 10;
    let text = digits.map(|digit| {
        let skipped = SKIPS.iter().fold(0, |count, &last| count + u8::from(digit as i8 > last as i8));
        b'0' + digit + skipped + if digit as i8 > 9 { to_letters } else { 0 }
    });
    std::array::from_fn(|at| text[at + 6])
}

/// Reads either case. None for a stray character, or for more than 128 bits.
#[inline(always)]
pub(crate) fn decode(text: &[u8; 26]) -> Option<u128> {
    // Two overlapping halves, which are loaded straight from the text.
    let (front, back) = (digits(text.first_chunk()?), digits(text.last_chunk()?));
    let (front, back) = (u128::from_be_bytes(front), u128::from_be_bytes(back));
    let is_valid = (front | back) & u128::from_ne_bytes([0x80; 16]) == 0 && front >> 120 < 8;
    let [first, second, third, fourth] =
        [front >> 64, front, back >> 64, back].map(|eight| u128::from(gather(eight as u64)));
    is_valid.then_some(first << 90 | second >> 30 << 80 | third << 40 | fourth)
}

pub(crate) fn is_digit(c: u8) -> bool {
    digits(&[c; 16])[0] < 32
}

/// Each character's value, or 255.
#[inline(always)]
fn digits(text: &[u8; 16]) -> [u8; 16] {
    text.map(|c| {
        let (digit, letter) = (c.wrapping_sub(b'0'), (c | 0x20).wrapping_sub(b'a'));
        let banned = [b'i', b'l', b'o', b'u'].map(|banned| banned - b'a');
        let skipped = banned.iter().fold(0, |count, &banned| count + u8::from(letter as i8 > banned as i8));
        let is_letter = banned.iter().fold(letter < 26, |is_letter, &banned| is_letter & (letter != banned));
        let as_letter = if is_letter { letter.wrapping_add(10).wrapping_sub(skipped) } else { 255 };
        if digit < 10 { digit } else { as_letter }
    })
}

/// The low 40 bits as eight digits, the highest first.
#[inline(always)]
fn spread(bits: u64) -> [u8; 8] {
    let halves = (bits << 12 & 0x000f_ffff_0000_0000) | (bits & 0x000f_ffff);
    let quarters = (halves << 6 & 0x03ff_0000_03ff_0000) | (halves & 0x0000_03ff_0000_03ff);
    ((quarters << 3 & 0x1f00_1f00_1f00_1f00) | (quarters & 0x001f_001f_001f_001f)).to_be_bytes()
}

#[inline(always)]
fn gather(digits: u64) -> u64 {
    let quarters = (digits >> 3 & 0x03e0_03e0_03e0_03e0) | (digits & 0x001f_001f_001f_001f);
    let halves = (quarters >> 6 & 0x000f_fc00_000f_fc00) | (quarters & 0x0000_03ff_0000_03ff);
    (halves >> 12 & 0x00ff_fff0_0000) | (halves & 0x000f_ffff)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_in_every_place_is_read_as_the_alphabet_says() {
        let alphabet = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
        for (place, byte) in (0..26).flat_map(|place| (0..=255u8).map(move |byte| (place, byte))) {
            let mut text = [b'0'; 26];
            text[place] = byte;
            let digit = alphabet
                .iter()
                .position(|&c| c == byte.to_ascii_uppercase())
                .filter(|&digit| place > 0 || digit < 8);
            let expected = digit.map(|digit| (digit as u128) << (5 * (25 - place)));
            assert_eq!(decode(&text), expected);
            if let Some(value) = expected {
                assert_eq!(encode(value, Case::Upper), text.map(|c| c.to_ascii_uppercase()));
                assert_eq!(encode(value, Case::Lower), text.map(|c| c.to_ascii_lowercase()));
            }
        }
    }
}
