//! How the IDs are spread over time and over shards.

use super::column::Column;
use super::masks::Masks;
use super::{Audit, Imbalance, LISTED};
use crate::Timestamp;

const MODULI: [u32; 8] = [2, 3, 4, 8, 10, 16, 32, 64];
/// The least multiple of them all.
const CYCLE: usize = 960;

/// Notes the period and what lies past `horizon`. Returns the period's first and last ticks.
pub(super) fn times(column: &Column, masks: &Masks, horizon: Timestamp, audit: &mut Audit) -> (u64, u64) {
    let horizon = masks.scale().wide_tick_of(horizon);
    let (mut past, mut future) = ((u64::MAX, 0), (u64::MAX, 0));
    for (row, id) in column.first_heads() {
        let tick = masks.tick(id);
        if i128::from(tick) <= horizon {
            past = (tick.min(past.0), tick.max(past.1));
            continue;
        }
        future = (tick.min(future.0), tick.max(future.1));
        audit.future += 1;
        if audit.future_rows.len() < LISTED {
            audit.future_rows.push((row as u64 + 1, masks.scale().time_of(tick)));
        }
    }
    let span = [past, future].into_iter().find(|(first, last)| first <= last);
    audit.period = span.map(|(first, last)| (masks.scale().time_of(first), masks.scale().time_of(last)));
    span.unwrap_or_default()
}

/// The moduli under which one remainder has half as much again as its share, and not by chance.
pub(super) fn imbalances(column: &Column) -> Vec<Imbalance> {
    let mut counts = [0_u32; CYCLE];
    column.first_heads().for_each(|(_, id)| counts[(id as u64 % CYCLE as u64) as usize] += 1);
    let total = f64::from(counts.iter().sum::<u32>());
    let imbalance = |modulus: u32| {
        let count =
            |remainder: u32| counts[remainder as usize..].iter().step_by(modulus as usize).sum::<u32>();
        let remainder = (0..modulus).rev().max_by_key(|&remainder| count(remainder))?;
        let (most, fair) = (f64::from(count(remainder)), total / f64::from(modulus));
        let is_uneven = fair >= 5.0 && most > 1.5 * fair && most > fair + 6.0 * fair.sqrt();
        is_uneven.then_some(Imbalance { modulus, remainder, share: most / total })
    };
    MODULI.into_iter().filter_map(imbalance).collect()
}
