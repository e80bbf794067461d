//! Printing a 64-bit number eight digits at a time.
//!
//! `itoa` builds its text in a buffer, and copying that out takes as long again. This appends whole words.

const EIGHT_DIGITS: u64 = 100_000_000;
const ASCII_ZEROS: u64 = 0x3030_3030_3030_3030;

/// Appends `number` in decimal.
#[inline(always)]
pub(crate) fn write(number: u64, out: &mut Vec<u8>) {
    if number < EIGHT_DIGITS {
        return write_leading(number, out);
    }
    let high = number / EIGHT_DIGITS;
    if high < EIGHT_DIGITS {
        write_leading(high, out);
    } else {
        write_leading(high / EIGHT_DIGITS, out);
        write_word(digits(high % EIGHT_DIGITS), out);
    }
    write_word(digits(number % EIGHT_DIGITS), out);
}

/// Appends each of `numbers` and then `separator`. Neighbours that differ only in their last eight digits are quickest.
#[inline]
pub(crate) fn write_each(numbers: impl Iterator<Item = u64>, separator: &[u8], out: &mut Vec<u8>) {
    // The last number without those digits, and its text.
    let (mut high, mut head, mut length) = (0, [0; 16], 0);
    for number in numbers {
        let start = out.len();
        if high != 0 && number / EIGHT_DIGITS == high {
            out.extend_from_slice(&head);
            out.truncate(start + length);
            write_word(digits(number % EIGHT_DIGITS), out);
        } else {
            write(number, out);
            (high, length) = (number / EIGHT_DIGITS, (out.len() - start).saturating_sub(8));
            if high != 0 {
                head[..length].copy_from_slice(&out[start..][..length]);
            }
        }
        separator.iter().for_each(|&byte| out.push(byte));
    }
}

/// Appends a number below 10^8, without zeros before it.
#[inline(always)]
fn write_leading(number: u64, out: &mut Vec<u8>) {
    let digits = digits(number);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    write_word(digits >> (8 * zeros), out);
    out.truncate(out.len() - zeros as usize);
}

#[inline(always)]
fn write_word(digits: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(&(digits | ASCII_ZEROS).to_le_bytes());
}

/// The eight digits of a number below 10^8, one in each byte, with the first in the lowest.
#[inline(always)]
fn digits(number: u64) -> u64 {
    // Each step halves every part at once. The products divide by 100 and by 10, exactly at these sizes.
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (twos - 10 * tens) << 8
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    fn check(number: u64) {
        let mut out = b"x".to_vec();
        super::write(number, &mut out);
        assert_eq!(out, format!("x{number}").as_bytes());
    }

    #[test]
    fn every_group_of_four_digits_and_every_length_is_printed() {
        (0..10_000).flat_map(|four| [four, four * 10_000 + 9_999, 99_990_000 + four]).for_each(check);
        (0..20)
            .map(|power| 10_u64.pow(power))
            .flat_map(|round| [round - 1, round, round + 1])
            .for_each(check);
        check(u64::MAX);
    }

    proptest! {
        #[test]
        fn any_number_is_printed_as_the_standard_library_does(bits: u64, dropped in 0..64_u32) {
            check(bits >> dropped);
        }

        #[test]
        fn neighbours_are_printed_as_each_is_alone(
            round in prop_oneof![Just(u64::MAX), (0..20_u32).prop_map(|power| 10_u64.pow(power)), any::<u64>()],
            offsets in proptest::collection::vec(prop_oneof![-2..2_i64, -200_000_000..200_000_000_i64], 0..20),
            separator in "[,\"\n]{0,3}",
        ) {
            let numbers = offsets.iter().map(|&offset| round.wrapping_add_signed(offset));
            let expected: String = numbers.clone().map(|number| number.to_string() + &separator).collect();
            let mut out = b"x".to_vec();
            super::write_each(numbers, separator.as_bytes(), &mut out);
            prop_assert_eq!(out, format!("x{expected}").into_bytes());
        }
    }
}
