//! Crockford's base 32 with AVX2.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::DIGITS;
use super::portable::{self, VALUES};

/// Reads either case. None for a stray character, or for more than 128 bits.
#[inline(always)]
pub(crate) fn decode(text: &[u8; 26]) -> Option<u128> {
    if !is_x86_feature_detected!("avx2") {
        return portable::decode(text);
    }
    // SAFETY: the processor has AVX2.
    unsafe { wide(text) }
}

/// One more than the value of each character in a row of the ASCII table, so zero for a stray, in both lanes.
const fn row(first: usize) -> __m256i {
    let (mut row, mut at) = ([0u8; 32], 0);
    while at < 32 {
        row[at] = VALUES[first + at % 16].wrapping_add(1);
        at += 1;
    }
    // SAFETY: arrays and vectors of one size share all values.
    unsafe { transmute(row) }
}

#[target_feature(enable = "avx2")]
fn wide(text: &[u8; 26]) -> Option<u128> {
    // SAFETY: as in `row`. The two halves overlap by six characters.
    let text = unsafe { transmute::<[[u8; 16]; 2], __m256i>([*text.first_chunk()?, *text.last_chunk()?]) };
    let rows = _mm256_and_si256(text, _mm256_set1_epi8(!15));
    let lower_rows = _mm256_or_si256(rows, _mm256_set1_epi8(0x20));
    let look_up = |table, rows, first| {
        _mm256_and_si256(_mm256_shuffle_epi8(table, text), _mm256_cmpeq_epi8(rows, _mm256_set1_epi8(first)))
    };
    let letters = _mm256_or_si256(
        look_up(const { row(0x60) }, lower_rows, 0x60),
        look_up(const { row(0x70) }, lower_rows, 0x70),
    );
    let values = _mm256_sub_epi8(
        _mm256_or_si256(letters, look_up(const { row(0x30) }, rows, 0x30)),
        _mm256_set1_epi8(1),
    );

    let tens = _mm256_maddubs_epi16(values, _mm256_set1_epi16(1 << 8 | 1 << 5));
    let twenties = _mm256_madd_epi16(tens, _mm256_set1_epi32(1 << 16 | 1 << 10));
    let forties = _mm256_or_si256(
        _mm256_mul_epu32(twenties, _mm256_set1_epi64x(1 << 20)),
        _mm256_srli_epi64::<32>(twenties),
    );
    // SAFETY: as in `row`.
    let [first, second, third, fourth] = unsafe { transmute::<__m256i, [u64; 4]>(forties) };
    let high = first << 26 | second >> 30 << 16 | third >> 24;
    (_mm256_movemask_epi8(values) == 0 && first >> 38 == 0)
        .then_some(u128::from(high) << 64 | u128::from(third << 40 | fourth))
}

/// In upper case.
#[inline(always)]
pub(crate) fn encode(value: u128) -> [u8; 26] {
    if !is_x86_feature_detected!("avx2") {
        return portable::encode(value);
    }
    // SAFETY: the processor has AVX2.
    let padded = unsafe { encode_wide(value) };
    std::array::from_fn(|place| padded[place])
}

/// For the eight characters from `first`, and the eight from `first + 16`: the two bytes of the value that hold each,
/// and the factor that lifts its five bits to the top of those two.
const fn windows(first: usize) -> [__m256i; 2] {
    let (mut bytes, mut factors, mut at) = ([[0u8; 2]; 16], [0u16; 16], 0);
    while at < 16 {
        let place = first + at % 8 + at / 8 * 16;
        if place < 26 {
            let bit = 125 - 5 * place as u8;
            // A shuffle gives zero for an index with its top bit set.
            bytes[at] = [bit / 8, if bit < 120 { bit / 8 + 1 } else { 0x80 }];
            factors[at] = 1 << (11 - bit % 8);
        }
        at += 1;
    }
    // SAFETY: as in `row`.
    unsafe { transmute([transmute::<[[u8; 2]; 16], [u16; 16]>(bytes), factors]) }
}

/// The text is padded so that one store writes it: a load that spans two recent stores has to wait for both.
#[target_feature(enable = "avx2")]
fn encode_wide(value: u128) -> [u8; 32] {
    // SAFETY: as in `row`.
    let [low, high] = unsafe { transmute::<[u8; 32], [__m128i; 2]>(*DIGITS) };
    let value = _mm256_broadcastsi128_si256(_mm_set_epi64x((value >> 64) as i64, value as i64));
    let cut = |[bytes, factors]: [__m256i; 2]| {
        _mm256_srli_epi16::<11>(_mm256_mullo_epi16(_mm256_shuffle_epi8(value, bytes), factors))
    };
    let values = _mm256_packus_epi16(cut(const { windows(0) }), cut(const { windows(8) }));
    let look_up = |table| _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), values);
    let text = _mm256_blendv_epi8(look_up(low), look_up(high), _mm256_slli_epi16::<3>(values));
    // SAFETY: as in `row`.
    unsafe { transmute(text) }
}
