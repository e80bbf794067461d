//! The fast path for delimited rows that have no quotes, which are split where they lie.

use std::ops::Range;

use super::delimited::DelimitedShape;

/// The bytes that are searched at once: one for each bit of a word.
const BLOCK: usize = 64;

/// Appends the cells of the plain rows that `bytes` begins with, each counted from its row's start. Returns the length
/// of those rows.
///
/// A plain row begins with a letter or digit, so it is no blank, rule or count. It has no quote, has a cell for each
/// column, and ends in LF or CRLF. Any other row is left to the parser, as may be those in the last 63 bytes.
pub fn split(shape: &DelimitedShape, bytes: &[u8], spans: &mut Vec<Range<usize>>) -> usize {
    let delimiter = shape.delimiter.unwrap_or(b'\n');
    // Where the row and the cell begin, and how many spans are of whole rows.
    let (mut row, mut cell, mut whole) = (0, 0, spans.len());
    'rows: for (index, block) in bytes.as_chunks::<BLOCK>().0.iter().enumerate() {
        let mut stops = stops_in(block, delimiter);
        while stops != 0 {
            let at = index * BLOCK + stops.trailing_zeros() as usize;
            stops &= stops - 1;
            match bytes[at] {
                b'\n' => {
                    if !bytes[row].is_ascii_alphanumeric() || spans.len() + 1 != whole + shape.width {
                        break 'rows;
                    }
                    spans.push(cell - row..at - usize::from(bytes[at - 1] == b'\r') - row);
                    (row, cell, whole) = (at + 1, at + 1, spans.len());
                }
                b'\r' if bytes.get(at + 1) == Some(&b'\n') => {}
                b'\r' | b'"' => break 'rows,
                _ => {
                    spans.push(cell - row..at - row);
                    cell = at + 1;
                }
            }
        }
    }
    spans.truncate(whole);
    row
}

/// A bit for each delimiter, quote, CR and LF.
#[inline]
fn stops_in(block: &[u8; BLOCK], delimiter: u8) -> u64 {
    // Without a branch, the compiler turns this into vector instructions.
    let mut flags = [0; BLOCK];
    for (flag, &c) in flags.iter_mut().zip(block) {
        *flag = u8::from((c == delimiter) | (c == b'"') | (c == b'\r') | (c == b'\n'));
    }
    // The product has the lowest bit of each of eight bytes in its top byte.
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks::<8>().0.iter().rev().fold(0, |stops, eight| stops << 8 | gather(eight))
}
