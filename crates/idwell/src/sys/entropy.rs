//! Random bits: AES-128 in counter mode, one stream for each thread, seeded by the operating system.
//!
//! Each refill also yields the next key and counter, and the old ones are overwritten. So memory that leaks later
//! gives away no output from before the current buffer.

use std::cell::{Cell, RefCell};

use aes::Aes128Enc;
use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};

use crate::sys::{self, fork};

/// One AES block of output.
pub(crate) type Block = [u8; 16];

/// Blocks made with one key. It is a multiple of what the widest AES instructions take at once.
const BLOCKS: usize = 512;
/// The first two blocks of each refill are the next key and counter, and are never handed out.
const SECRET: usize = 2;

struct Stream {
    /// In 8-byte units, so that a caller who needs half a block spends half a block.
    next: Cell<usize>,
    generation: Cell<u64>,
    blocks: RefCell<[Block; BLOCKS]>,
}

thread_local! {
    // It has no destructor, so access is a plain offset, and it works while the thread is being torn down.
    static STREAM: Stream = const {
        Stream { next: Cell::new(0), generation: Cell::new(0), blocks: RefCell::new([[0; 16]; BLOCKS]) }
    };
}

impl Stream {
    #[inline(always)]
    fn take<const BYTES: usize>(&self) -> [u8; BYTES] {
        let mut at = self.next.get();
        if at > (BLOCKS * 16 - BYTES) / 8 || !fork::is_current(self.generation.get()) {
            self.refill();
            at = SECRET * 2;
        }
        self.next.set(at + BYTES.div_ceil(8));
        let mut bytes = [0; BYTES];
        bytes.copy_from_slice(&self.blocks.borrow().as_flattened()[at * 8..][..BYTES]);
        bytes
    }

    #[cold]
    fn refill(&self) {
        let mut blocks = self.blocks.borrow_mut();
        if !fork::is_current(self.generation.get()) {
            // Recorded only after seeding, or a caller who caught its panic would go on with no seed.
            let generation = fork::generation();
            sys::seed(blocks[..SECRET].as_flattened_mut());
            self.generation.set(generation);
        }
        keystream([blocks[0], blocks[1]], &mut *blocks);
    }
}

/// Fills `out` with the encryptions of successive counters.
pub(crate) fn keystream([key, counter]: [Block; 2], out: &mut [Block]) {
    let counter = u128::from_le_bytes(counter);
    let (high, low) = ((counter >> 64) as u64, counter as u64);
    for (block, index) in out.iter_mut().zip(0u64..) {
        block[..8].copy_from_slice(&low.wrapping_add(index).to_le_bytes());
        block[8..].copy_from_slice(&high.to_le_bytes());
    }
    Aes128Enc::new(&key.into()).encrypt_blocks(Array::cast_slice_from_core_mut(out));
}

/// A few random bytes.
#[inline(always)]
pub(crate) fn bytes<const BYTES: usize>() -> [u8; BYTES] {
    STREAM.with(Stream::take)
}

/// 64 random bits.
#[inline(always)]
pub fn random_u64() -> u64 {
    u64::from_ne_bytes(bytes())
}

/// 128 random bits.
#[inline(always)]
pub(crate) fn random_u128() -> u128 {
    u128::from_ne_bytes(bytes())
}

/// Calls `put` with each of `items` and `BYTES` random bytes for it. `BYTES` divides 16.
#[inline]
pub(crate) fn for_each<T, const BYTES: usize>(items: &mut [T], mut put: impl FnMut(&mut T, [u8; BYTES])) {
    // A key schedule of its own pays only for a long batch.
    if items.len() < 256 {
        return items.iter_mut().for_each(|item| put(item, bytes()));
    }
    let mut blocks = [[0; 16]; BLOCKS];
    for chunk in items.chunks_mut(BLOCKS * 16 / BYTES) {
        keystream([bytes(), bytes()], &mut blocks[..(chunk.len() * BYTES).div_ceil(16)]);
        for (item, random) in chunk.iter_mut().zip(blocks.as_flattened().as_chunks().0) {
            put(item, *random);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn the_keystream_is_aes_128() {
        // FIPS 197, appendix C.1.
        let key = 0x000102030405060708090a0b0c0d0e0f_u128.to_be_bytes();
        let plain = 0x00112233445566778899aabbccddeeff_u128.to_be_bytes();
        let mut out = [[0; 16]; BLOCKS];
        keystream([key, plain], &mut out);
        assert_eq!(u128::from_be_bytes(out[0]), 0x69c4e0d86a7b0430d8cdb78070b4c55a);
        assert_eq!(HashSet::from(out).len(), BLOCKS);
    }

    #[test]
    fn no_word_is_handed_out_twice_and_no_key_at_all() {
        let (mut seen, mut secrets) = (Vec::new(), HashSet::new());
        for round in 0..20_000 {
            seen.push(random_u64());
            if round % 3 == 0 {
                seen.extend(bytes::<16>().as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)));
            }
            STREAM.with(|stream| {
                let blocks = stream.blocks.borrow();
                secrets.extend(
                    blocks[..SECRET].as_flattened().as_chunks().0.iter().map(|w| u64::from_ne_bytes(*w)),
                );
            });
        }
        for length in [1, 255, 256, 1023, 1025, 5000] {
            let mut batch = vec![0; length];
            for_each(&mut batch, |item, random| *item = u64::from_ne_bytes(random));
            seen.extend(batch);
        }
        assert!(secrets.len() > 100, "the key is replaced as the stream goes");
        assert!(seen.iter().all(|word| !secrets.contains(word)));
        assert_eq!(seen.iter().collect::<HashSet<_>>().len(), seen.len());
    }
}
