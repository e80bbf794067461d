//! 160 bits as 27 digits of base 62, worked ten digits to a word.

use crate::base::bits::Bits;

pub(crate) const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const FOUR: u64 = 62u64.pow(4);
const TEN: u128 = 62u128.pow(10);

/// Each character's value, or 255.
static VALUES: [u8; 256] = {
    let (mut values, mut digit) = ([255; 256], 0);
    while digit < 62 {
        values[DIGITS[digit] as usize] = digit as u8;
        digit += 1;
    }
    values
};

/// The two characters for each number below 62².
static PAIRS: [[u8; 2]; 62 * 62] = {
    let (mut pairs, mut number) = ([[0; 2]; 62 * 62], 0);
    while number < pairs.len() {
        pairs[number] = [DIGITS[number / 62], DIGITS[number % 62]];
        number += 1;
    }
    pairs
};

#[inline]
pub(crate) fn encode(Bits { high, low }: Bits) -> [u8; 27] {
    let divide = |number: u128| (number / TEN, number % TEN);
    let (upper, carried) = divide(u128::from(high) << 64 | low >> 64);
    let (lower, last) = divide(carried << 64 | u128::from(low as u64));
    let (first, middle) = divide(upper << 64 | lower);

    let (first, middle, last) = (first as u64, middle as u64, last as u64);
    let mut text = [0; 27];
    text[..3].copy_from_slice(&four((first / FOUR) as u32)[1..]);
    text[3..7].copy_from_slice(&four((first % FOUR) as u32));
    for (ten, word) in text[7..].as_chunks_mut::<10>().0.iter_mut().zip([middle, last]) {
        ten[..2].copy_from_slice(&PAIRS[(word / FOUR / FOUR) as usize]);
        ten[2..6].copy_from_slice(&four((word / FOUR % FOUR) as u32));
        ten[6..].copy_from_slice(&four((word % FOUR) as u32));
    }
    text
}

#[inline(always)]
fn four(number: u32) -> [u8; 4] {
    let ([a, b], [c, d]) = (PAIRS[number as usize / PAIRS.len()], PAIRS[number as usize % PAIRS.len()]);
    [a, b, c, d]
}

/// None for a stray character, or for more than 160 bits.
#[inline]
pub(crate) fn decode(text: &[u8; 27]) -> Option<Bits> {
    let mut strays = 0;
    let [first, middle, last] = [&text[..7], &text[7..17], &text[17..]].map(|digits| {
        let values = digits.iter().map(|&c| VALUES[usize::from(c)]).inspect(|value| strays |= value);
        u128::from(values.fold(0u64, |word, value| word.wrapping_mul(62).wrapping_add(value.into())))
    });
    if strays > 63 {
        return None;
    }
    let upper = first * TEN + middle;
    let lower = u128::from(upper as u64) * TEN + last;
    let top = (upper >> 64) * TEN + (lower >> 64);
    Some(Bits { high: (top >> 64).try_into().ok()?, low: top << 64 | u128::from(lower as u64) })
}
