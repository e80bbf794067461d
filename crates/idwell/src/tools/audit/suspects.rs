//! Ruling most rows out as duplicates, where each node's IDs nearly always rise.
//!
//! An ID that is above all its node's earlier ones repeats none of them. So only the IDs of the other rows, the late
//! ones, can stand twice.

use super::column::Column;
use super::links::hasher;

/// Nodes whose numbers agree in this many bits are taken for one, which only makes more rows late.
const NODE_BITS: u32 = 16;
/// Where more than one row in so many is late, it is quicker to suspect them all.
const LATE_SHARE: usize = 16;
/// The filter's bits for each late row. About one other row in so many passes it by chance.
const FILTER_BITS: usize = 64;

/// In order, all the rows whose ID stands twice, and a few more. None if it would be too many.
///
/// `node` is the mask of the node's bits. Any mask gives a true answer.
pub(super) fn find(column: &Column, node: u128) -> Option<Vec<usize>> {
    let low = node.trailing_zeros() % 128;
    let mask = (node >> low) as usize & ((1 << NODE_BITS) - 1);
    let (mut highest, mut late) = (vec![0; mask + 1], Vec::new());
    for (row, id) in column.first_heads() {
        let highest = &mut highest[(id >> low) as usize & mask];
        if id > *highest {
            *highest = id;
        } else if late.len() < column.len() / LATE_SHARE {
            late.push(row);
        } else {
            return None;
        }
    }
    if late.is_empty() {
        return Some(late);
    }
    let (hash, bits) = (hasher(), late.len().next_power_of_two().checked_mul(FILTER_BITS)?);
    let bit_of = |row| hash(column.key(row)) as usize & (bits - 1);
    let mut filter = vec![0_u8; bits / 8];
    for bit in late.into_iter().map(bit_of) {
        filter[bit / 8] |= 1 << (bit % 8);
    }
    let passes = |bit: usize| filter[bit / 8] >> (bit % 8) & 1 == 1;
    Some(column.firsts().filter(|&row| passes(bit_of(row))).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{Kind, Layout};

    proptest! {
        #[test]
        fn every_row_of_a_repeated_id_is_a_suspect(
            copies in prop::collection::vec((0..2000_usize, 0..2000_usize), 0..20),
            node in prop::sample::select(vec![0, 3 << 12, 0x3ff << 12, u128::MAX << 3]),
        ) {
            let mut ids: Vec<u64> = (0..2000).map(|tick| tick << 22 | (tick % 3) << 12).collect();
            for (from, to) in copies {
                ids.insert(to.max(from), ids[to.min(from)]);
            }
            let mut column = Column::new(Kind::from(Layout::TWITTER).resolve().unwrap().into_owned());
            ids.iter().for_each(|id| assert!(column.push(&id.to_string())));
            let suspects = find(&column, node).unwrap();
            prop_assert!(suspects.is_sorted() && suspects.len() < 500);
            let mut rows: Vec<_> = (0..ids.len()).collect();
            rows.sort_by_key(|&row| ids[row]);
            for pair in rows.windows(2).filter(|pair| ids[pair[0]] == ids[pair[1]]) {
                prop_assert!(pair.iter().all(|row| suspects.contains(row)));
            }
        }
    }
}
