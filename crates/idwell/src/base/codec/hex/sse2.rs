//! Hex with SSE2.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

#[inline(always)]
pub(crate) fn encode(bytes: [u8; 16]) -> [u8; 32] {
    // SAFETY: the module is built only with SSE2 on, and byte arrays and vectors of one size share all values.
    unsafe {
        let digits = |nibbles| {
            let letters = _mm_and_si128(_mm_cmpgt_epi8(nibbles, _mm_set1_epi8(9)), _mm_set1_epi8(39));
            _mm_add_epi8(_mm_add_epi8(nibbles, _mm_set1_epi8(b'0' as i8)), letters)
        };
        let bytes = transmute::<[u8; 16], __m128i>(bytes);
        let low = _mm_and_si128(bytes, _mm_set1_epi8(15));
        let high = _mm_and_si128(_mm_srli_epi16::<4>(bytes), _mm_set1_epi8(15));
        transmute([digits(_mm_unpacklo_epi8(high, low)), digits(_mm_unpackhi_epi8(high, low))])
    }
}

#[inline(always)]
pub(crate) fn decode(text: [u8; 32]) -> Option<[u8; 16]> {
    // SAFETY: as in `encode`.
    unsafe {
        // Saturation sends everything outside 0-9 in `digit`, and outside a-f in `letter`, above 15.
        let nibbles = |text| {
            let digit = _mm_subs_epu8(_mm_add_epi8(text, _mm_set1_epi8(!b'9' as i8)), _mm_set1_epi8(6));
            let letter = _mm_sub_epi8(_mm_or_si128(text, _mm_set1_epi8(0x20)), _mm_set1_epi8(b'a' as i8));
            _mm_min_epu8(_mm_add_epi8(digit, _mm_set1_epi8(16)), _mm_adds_epu8(letter, _mm_set1_epi8(10)))
        };
        // Each 16-bit lane holds the high nibble below the low one; the product's top byte has them in order.
        let pairs = |nibbles| _mm_srli_epi16::<8>(_mm_mullo_epi16(nibbles, _mm_set1_epi16(0x1001)));
        let [front, back] = transmute::<[u8; 32], [__m128i; 2]>(text).map(nibbles);
        let strays = _mm_movemask_epi8(_mm_adds_epu8(_mm_or_si128(front, back), _mm_set1_epi8(0x70)));
        (strays == 0).then(|| transmute::<__m128i, [u8; 16]>(_mm_packus_epi16(pairs(front), pairs(back))))
    }
}
