//! The `fpe` crate's FF1 over AES-256, on numbers that fit two machine words, so that it allocates nothing.

use std::sync::Arc;

use aes::Aes256Enc;
use aes::cipher::consts::{U16, U32};
use aes::cipher::{BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, Key, KeyInit, KeySizeUser};
use fpe::ff1::{FF1, NumeralString, Operations};

/// FF1 needs a million values at least.
pub(super) const FEWEST_BITS: u32 = 20;

/// Half of a number, in so many digits. Its values are fewer than 2^96, so FF1's sums fit a `u128`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Half {
    pub value: u128,
    pub digits: u32,
}

/// A number as FF1 splits it: the high half, and then the low half, which has any odd digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Number(pub Half, pub Half);

/// FF1 under one key and radix, with no tweak.
#[derive(Clone)]
pub(super) struct Cipher(Arc<FF1<SharedKey>>);

impl Cipher {
    pub fn new(key: &[u8; 32], radix: u32) -> Self {
        Self(Arc::new(FF1::new(key, radix).expect("the radix is 2 or 32")))
    }

    pub fn encrypt(&self, number: Number) -> Number {
        self.0.encrypt(&[], &number).expect("the callers keep to FF1's least length")
    }

    pub fn decrypt(&self, number: Number) -> Number {
        self.0.decrypt(&[], &number).expect("the callers keep to FF1's least length")
    }
}

/// FF1 clones its block cipher in every round. Sharing the round keys is quicker, and leaves one copy to wipe.
#[derive(Clone)]
struct SharedKey(Arc<Aes256Enc>);

impl KeySizeUser for SharedKey {
    type KeySize = U32;
}

impl KeyInit for SharedKey {
    fn new(key: &Key<Self>) -> Self {
        Self(Arc::new(Aes256Enc::new(key)))
    }
}

impl BlockSizeUser for SharedKey {
    type BlockSize = U16;
}

impl BlockCipherEncrypt for SharedKey {
    #[inline]
    fn encrypt_with_backend(&self, work: impl BlockCipherEncClosure<BlockSize = U16>) {
        self.0.encrypt_with_backend(work);
    }
}

impl NumeralString for Number {
    type Ops = Half;

    fn is_valid(&self, radix: u32) -> bool {
        [self.0, self.1].iter().all(|half| half.value < modulus(radix, half.digits))
    }

    fn numeral_count(&self) -> usize {
        (self.0.digits + self.1.digits) as usize
    }

    fn split(&self) -> (Half, Half) {
        (self.0, self.1)
    }

    fn concat(high: Half, low: Half) -> Self {
        Self(high, low)
    }
}

/// The lowest bytes of a `u128`, from this place on.
pub(super) struct Tail([u8; 16], usize);

impl AsRef<[u8]> for Tail {
    fn as_ref(&self) -> &[u8] {
        &self.0[self.1..]
    }
}

impl Operations for Half {
    type Bytes = Tail;

    fn numeral_count(&self) -> usize {
        self.digits as usize
    }

    fn to_be_bytes(&self, _: u32, length: usize) -> Tail {
        Tail(self.value.to_be_bytes(), 16 - length)
    }

    #[inline]
    fn add_mod_exp(self, other: impl Iterator<Item = u8>, radix: u32, digits: usize) -> Self {
        let modulus = modulus(radix, digits as u32);
        Self { value: reduce(self.value + reduce(number(other), modulus), modulus), ..self }
    }

    #[inline]
    fn sub_mod_exp(self, other: impl Iterator<Item = u8>, radix: u32, digits: usize) -> Self {
        let modulus = modulus(radix, digits as u32);
        Self { value: reduce(self.value + modulus - reduce(number(other), modulus), modulus), ..self }
    }
}

#[inline]
fn number(bytes: impl Iterator<Item = u8>) -> u128 {
    bytes.fold(0, |number, byte| number << 8 | u128::from(byte))
}

#[inline]
fn modulus(radix: u32, digits: u32) -> u128 {
    if radix.is_power_of_two() { 1 << (radix.ilog2() * digits) } else { u128::from(radix).pow(digits) }
}

#[inline]
fn reduce(number: u128, modulus: u128) -> u128 {
    if modulus.is_power_of_two() { number & (modulus - 1) } else { number % modulus }
}

#[cfg(test)]
mod tests {
    use aes::{Aes128Enc, Aes192Enc};

    use super::*;

    /// The samples' keys are the first 16, 24 and 32 of these bytes.
    const KEY: &[u8; 32] = b"\x2b\x7e\x15\x16\x28\xae\xd2\xa6\xab\xf7\x15\x88\x09\xcf\x4f\x3c\
        \xef\x43\x59\xd8\xd5\x80\xaa\x4f\x7f\x03\x6d\x6f\x04\xfc\x6a\x94";

    fn check<C: KeyInit + BlockCipherEncrypt + Clone>(ciphertexts: [&str; 3]) {
        let cases: [(u32, &[u8], &str); 3] = [
            (10, b"", "0123456789"),
            (10, b"9876543210", "0123456789"),
            (36, b"7777pqrs777", "0123456789abcdefghi"),
        ];
        for ((radix, tweak, plain), hidden) in cases.into_iter().zip(ciphertexts) {
            let half = |text: &str| Half {
                value: u128::from_str_radix(text, radix).unwrap(),
                digits: text.len() as u32,
            };
            let [plain, hidden] = [plain, hidden].map(|text| {
                let (high, low) = text.split_at(text.len() / 2);
                Number(half(high), half(low))
            });
            let cipher = FF1::<C>::new(&KEY[..C::key_size()], radix).unwrap();
            assert_eq!(
                (cipher.encrypt(tweak, &plain).unwrap(), cipher.decrypt(tweak, &hidden).unwrap()),
                (hidden, plain)
            );
        }
    }

    #[test]
    fn nists_nine_ff1_samples_pass() {
        check::<Aes128Enc>(["2433477484", "6124200773", "a9tv40mll9kdu509eum"]);
        check::<Aes192Enc>(["2830668132", "2496655549", "xbj3kv35jrawxv32ysr"]);
        check::<SharedKey>(["6657667009", "1001623463", "xs8a0azh2avyalyzuwd"]);
    }
}
