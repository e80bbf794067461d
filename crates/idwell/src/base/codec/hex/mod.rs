//! Sixteen bytes as 32 hex digits: lower case out, either case in.
//!
//! The vector instructions used are part of each architecture's baseline, so they need no detection, and inline.

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;
#[cfg_attr(any(target_feature = "sse2", target_feature = "neon"), allow(dead_code))]
mod portable;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2;

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub(crate) use neon::{decode, encode};
#[cfg(not(any(
    all(target_arch = "aarch64", target_feature = "neon"),
    all(target_arch = "x86_64", target_feature = "sse2")
)))]
pub(crate) use portable::{decode, encode};
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(crate) use sse2::{decode, encode};

/// The encoder in use and its portable twin, for the fuzzer.
#[cfg(fuzzing)]
pub const ENCODERS: [fn([u8; 16]) -> [u8; 32]; 2] = [encode, portable::encode];
/// The decoder in use and its portable twin, for the fuzzer.
#[cfg(fuzzing)]
#[allow(clippy::type_complexity)]
pub const DECODERS: [fn([u8; 32]) -> Option<[u8; 16]>; 2] = [decode, portable::decode];

/// Reads exactly `BYTES` bytes, 16 at most.
#[inline]
pub(crate) fn decode_short<const BYTES: usize>(text: &[u8]) -> Option<[u8; BYTES]> {
    let mut padded = [b'0'; 32];
    if text.len() != BYTES * 2 {
        return None;
    }
    padded[..BYTES * 2].copy_from_slice(text);
    decode(padded)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_code_agrees_with_its_twin_on_every_byte_in_every_place() {
        let base = 0x0123_4567_89ab_cdef_f0e1_d2c3_b4a5_9687_u128.to_be_bytes();
        assert_eq!(&portable::encode(base), b"0123456789abcdeff0e1d2c3b4a59687");
        for (place, byte) in (0..32).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
            let (mut bytes, mut text) = (base, portable::encode(base));
            bytes[place / 2] = byte;
            text[place] = byte;
            assert_eq!(encode(bytes), portable::encode(bytes));
            assert_eq!(decode(encode(bytes)), Some(bytes));
            assert_eq!(decode(text), portable::decode(text));
            assert_eq!(decode(text).is_some(), byte.is_ascii_hexdigit());
        }
    }
}
