//! Hex with NEON.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

#[inline(always)]
pub(crate) fn encode(bytes: [u8; 16]) -> [u8; 32] {
    let mut text = [0; 32];
    // SAFETY: the module is built only with NEON on; each load reads 16 bytes of 16, and the store 32 of 32.
    unsafe {
        let (digits, bytes) = (vld1q_u8(b"0123456789abcdef".as_ptr()), vld1q_u8(bytes.as_ptr()));
        let high = vqtbl1q_u8(digits, vshrq_n_u8::<4>(bytes));
        let low = vqtbl1q_u8(digits, vandq_u8(bytes, vdupq_n_u8(15)));
        vst2q_u8(text.as_mut_ptr(), uint8x16x2_t(high, low));
    }
    text
}

#[inline(always)]
pub(crate) fn decode(text: [u8; 32]) -> Option<[u8; 16]> {
    let mut bytes = [0; 16];
    // SAFETY: the module is built only with NEON on; the load reads 32 bytes of 32, and the store 16 of 16.
    unsafe {
        // Saturation sends everything outside 0-9 in `digit`, and outside a-f in `letter`, above 15.
        let nibbles = |text| {
            let digit = vqsubq_u8(vaddq_u8(text, vdupq_n_u8(!b'9')), vdupq_n_u8(6));
            let letter = vsubq_u8(vorrq_u8(text, vdupq_n_u8(0x20)), vdupq_n_u8(b'a'));
            vminq_u8(vaddq_u8(digit, vdupq_n_u8(16)), vqaddq_u8(letter, vdupq_n_u8(10)))
        };
        let uint8x16x2_t(high, low) = vld2q_u8(text.as_ptr());
        let (high, low) = (nibbles(high), nibbles(low));
        vst1q_u8(bytes.as_mut_ptr(), vsliq_n_u8::<4>(low, high));
        (vmaxvq_u8(vorrq_u8(high, low)) < 16).then_some(bytes)
    }
}
