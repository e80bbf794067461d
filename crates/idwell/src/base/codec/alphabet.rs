//! A number as a fixed count of digits in any alphabet, the highest first.

use crate::base::text::{misspelt, quoted};
use crate::{Error, Result};

const STRAY: u8 = u8::MAX;

pub(crate) struct Alphabet {
    digits: &'static [u8],
    /// Each character's value, or [`STRAY`].
    values: [u8; 256],
    /// What a digit is, for errors.
    in_words: &'static str,
}

impl Alphabet {
    pub const fn new(digits: &'static [u8], in_words: &'static str) -> Self {
        let (mut values, mut value) = ([STRAY; 256], 0);
        while value < digits.len() {
            values[digits[value] as usize] = value as u8;
            value += 1;
        }
        Self { digits, values, in_words }
    }

    /// The same lower-case alphabet, but it reads upper case too.
    pub const fn in_either_case(&self, in_words: &'static str) -> Self {
        let (mut values, mut c) = (self.values, b'a');
        while c <= b'z' {
            values[c.to_ascii_uppercase() as usize] = values[c as usize];
            c += 1;
        }
        Self { digits: self.digits, values, in_words }
    }

    fn has(&self, c: u8) -> bool {
        self.values[usize::from(c)] != STRAY
    }

    /// None for a stray character, or for more than 128 bits.
    #[inline]
    pub fn decode(&self, text: &[u8]) -> Option<u128> {
        text.iter().try_fold(0_u128, |number, &c| {
            let value = self.has(c).then_some(self.values[usize::from(c)])?;
            number.checked_mul(self.digits.len() as u128)?.checked_add(value.into())
        })
    }

    /// The number that `text` spells in `length` digits. Errors call it `what`.
    #[inline]
    pub fn parse(&self, text: &str, what: &str, length: usize) -> Result<u128> {
        let number = (text.len() == length).then(|| self.decode(text.as_bytes())).flatten();
        number.ok_or_else(|| self.fault(text, what, length))
    }

    /// Why `text` is not a number of `length` digits.
    #[cold]
    pub fn fault(&self, text: &str, what: &str, length: usize) -> Error {
        if text.len() == length && text.bytes().all(|c| self.has(c)) {
            return Error::id(format!("{} is not {what}: its value overflows 128 bits", quoted(text)));
        }
        misspelt(text, what, length, self.in_words, |c| self.has(c))
    }

    /// Appends the lowest `length` digits of `number`.
    pub fn encode(&self, mut number: u128, length: usize, out: &mut Vec<u8>) {
        let (start, radix) = (out.len(), self.digits.len() as u128);
        out.resize(start + length, 0);
        for digit in out[start..].iter_mut().rev() {
            *digit = self.digits[(number % radix) as usize];
            number /= radix;
        }
    }
}
