//! The passes that touch every byte, written without branches so that they are vectorised.

use std::ops::Range;

/// The last group of a UUID. `each` has this number built into its shifts.
pub(super) const SHORTEST: usize = 12;
/// The one shorter run that is visited. `each` has its length built in too.
pub(super) const INSTAGRAM: &[u8] = b"instagram";
/// More than any ID with an escape before it.
const LONGEST: usize = 40;
/// The starts that one block of 64 bytes settles: each needs the byte before it, and the shortest run.
const STEP: usize = 64 - SHORTEST;

/// Visits each whole run of letters and digits that starts within `starts` and has a length that an ID may have.
/// `text` must reach one byte before `starts`, and 64 past it.
#[inline]
pub(super) fn each(text: &[u8], starts: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
    for before in (starts.start - 1..starts.end - 1).step_by(STEP) {
        let Some(block) = text[before..].first_chunk() else { return };
        let one = alphanumerics(block);
        let two = one & one >> 1;
        let four = two & two >> 2;
        let eight = four & four >> 4;
        let just_nine = eight & one >> 8 & !(one >> 9) & ((2 << STEP) - 1);
        let mut long = (eight & four >> 8 | just_nine) & !(one << 1) & !1;
        while long != 0 {
            let start = before + long.trailing_zeros() as usize;
            long &= long - 1;
            if start >= starts.end {
                return;
            }
            let Some(block) = text[start..].first_chunk() else { return };
            if just_nine >> (start - before) & 1 == 1 {
                if block.starts_with(INSTAGRAM) {
                    visit(start..start + INSTAGRAM.len());
                }
                continue;
            }
            let length = alphanumerics(block).trailing_ones() as usize;
            if length <= LONGEST {
                visit(start..start + length);
            }
        }
    }
}

/// A bit for each byte, the first lowest.
#[inline]
fn alphanumerics(block: &[u8; 64]) -> u64 {
    let mut flags = [0; 64];
    for (flag, c) in flags.iter_mut().zip(block) {
        *flag = u8::from((c.wrapping_sub(b'0') < 10) | ((c | 0x20).wrapping_sub(b'a') < 26));
    }
    // The product gathers the low bit of each of eight bytes into its top byte.
    let gather = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, flags| bits << 8 | gather(flags))
}

pub(super) fn line_feeds(text: &[u8]) -> u64 {
    let count = |piece: &[u8]| piece.iter().fold(0u8, |sum, &c| sum.wrapping_add(u8::from(c == b'\n')));
    text.chunks(128).map(|piece| u64::from(count(piece))).sum()
}
