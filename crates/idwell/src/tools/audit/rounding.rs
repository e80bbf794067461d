//! Telling whether integers have lost their last digits.
//!
//! That an ID is exactly a double proves nothing: every ID with sequence 0 is. But JavaScript prints a double as the
//! *shortest decimal* that reads back the same, and few true IDs are that. A double that is printed in full shows
//! by a sequence that is not 0 and yet ends in zero bits.

use super::Rounding;
use super::column::Column;
use crate::Role;
use crate::base::bits::ones;

/// A double keeps this many digits whatever they are, and a spreadsheet no more.
const KEPT_DIGITS: u32 = 15;
/// Below this, most doubles are their own shortest decimal.
const TELLING_DOUBLES: u64 = 1 << 55;
/// Odds of about 2^16 to one against chance.
const PROOF_BITS: u32 = 16;
/// So few IDs that nothing need be said of what they have in common.
const FEW: usize = 10;

/// Cells such as `1.37635E+18`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scientific {
    short: usize,
    /// Those with more digits than a spreadsheet writes.
    long: usize,
}

impl Scientific {
    /// Counts `text` if it is a long number in scientific notation.
    pub fn note(&mut self, text: &str) -> bool {
        let Some((mantissa, exponent)) = text.split_once(['e', 'E']) else { return false };
        let is_number = matches!(mantissa.as_bytes(), [b'1'..=b'9'] | [b'1'..=b'9', b'.' | b',', ..])
            && mantissa.bytes().skip(2).all(|c| c.is_ascii_digit())
            && exponent.parse::<u8>().is_ok_and(|exponent| (10..20).contains(&exponent));
        if is_number {
            *(if mantissa.len() > KEPT_DIGITS as usize + 1 { &mut self.long } else { &mut self.short }) += 1;
        }
        is_number
    }
}

#[derive(Default)]
struct Evidence {
    tried: u32,
    matched: u32,
    bits: u32,
}

impl Evidence {
    fn add(&mut self, id: u64, is_match: bool, bits: u32) {
        // With a round time and nothing below it, an ID ends in decimal zeros by itself.
        if !(is_match && id.is_multiple_of(1024)) {
            self.count(is_match, bits);
        }
    }

    fn count(&mut self, is_match: bool, bits: u32) {
        self.tried += 1;
        self.matched += u32::from(is_match);
        self.bits += u32::from(is_match) * bits;
    }

    /// Nearly all match, or so many that a large part of the column must be rounded.
    fn is_proof(&self) -> bool {
        (self.bits >= PROOF_BITS && self.matched * 10 >= self.tried * 9)
            || (self.bits >= 8 * PROOF_BITS && self.bits >= self.tried && self.matched * 3 >= self.tried)
    }
}

pub(super) fn judge(column: &Column, Scientific { short, long }: Scientific) -> Rounding {
    // A stray cell is an invalid value, and casts no doubt on the rest.
    if short + long > 0 && (short + long) * 10 >= column.len() {
        return if long > short { Rounding::JavaScript } else { Rounding::Spreadsheet };
    }
    let (mut sheet, mut double) = (Evidence::default(), Evidence::default());
    for id in column.sample().map(|row| column.head(row) as u64) {
        let lost = (id.checked_ilog10().unwrap_or(0) + 1).saturating_sub(KEPT_DIGITS);
        if lost > 0 {
            sheet.add(id, id.is_multiple_of(10_u64.pow(lost)), 3 * lost);
        }
        if id >= TELLING_DOUBLES {
            double.add(id, (id as f64).to_string().parse() == Ok(id), 1 << lost.saturating_sub(2));
        }
    }
    // What a spreadsheet leaves is also a shortest decimal, but seldom the other way round.
    match (sheet.is_proof(), double.is_proof()) {
        (true, _) if sheet.matched * 10 >= double.matched * 9 => Rounding::Spreadsheet,
        (_, true) => Rounding::JavaScript,
        _ if in_full(column).is_proof() => Rounding::Double,
        _ => Rounding::None,
    }
}

/// How many of an ID's low bits a double drops.
fn dropped_bits(id: u64) -> u32 {
    (u64::BITS - id.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS)
}

fn is_double(id: u64) -> bool {
    id.trailing_zeros() >= dropped_bits(id)
}

/// The evidence for doubles that were printed with all their digits.
fn in_full(column: &Column) -> Evidence {
    let mut evidence = Evidence::default();
    // A node number's zero bits would be counted in row after row, and LinkedIn's unknown field is mostly zeros.
    let lowest = column.kind.fields().segments.last().filter(|segment| segment.role == Role::Sequence);
    let mask = lowest.map_or(0, |segment| ones(segment.bits) as u64);
    for id in column.sample().map(|row| column.head(row) as u64) {
        if id >= TELLING_DOUBLES && id & mask != 0 {
            evidence.count(is_double(id), dropped_bits(id));
        }
    }
    evidence
}

/// Whether every ID is long and exactly a double, which rounding and an idle generator both leave.
pub(super) fn could_hide(column: &Column) -> bool {
    let mut ids = column.firsts().map(|row| column.head(row) as u64).filter(|&id| id >= TELLING_DOUBLES);
    ids.clone().nth(FEW).is_some() && ids.all(is_double)
}
