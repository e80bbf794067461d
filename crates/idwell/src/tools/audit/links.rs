//! Finding, for each row, the last earlier row with the same key.
//!
//! One table of all the keys would miss the cache on every row. So the rows are first dealt by their hashes into
//! piles, each with a table small enough to stay in it.

use crate::sys::entropy::random_u64;

const PILE_ROWS: usize = 16 * 1024;
/// Dealing into more piles than this misses the cache itself.
const MAX_PILES: usize = 1024;

/// A hash with secret constants, so that no file can be made to collide.
pub(super) fn hasher() -> impl Fn(&[u64]) -> u64 {
    let (seed, first, second) = (random_u64(), random_u64() | 1, random_u64() | 1);
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    move |words| fold(words.iter().fold(seed, |hash, word| fold(hash ^ word, first)), second)
}

/// Calls `linked(row, earlier)` for each of `rows` whose key stood before. Rows of one key are given in order.
pub(super) fn link(
    rows: impl Iterator<Item = usize> + Clone,
    hash: impl Fn(usize) -> u64,
    is_same: impl Fn(usize, usize) -> bool,
    mut linked: impl FnMut(usize, usize),
) {
    let most = rows.size_hint().1.unwrap_or(0);
    let piles = (most / PILE_ROWS).next_power_of_two().min(MAX_PILES);
    let mut ends = vec![0; piles];
    rows.clone().for_each(|row| ends[hash(row) as usize & (piles - 1)] += 1);
    let mut total = 0;
    for end in &mut ends {
        (*end, total) = (total, total + *end);
    }
    // An entry is half a hash above a row.
    let mut entries = vec![0_u64; total];
    for row in rows {
        let hash = hash(row);
        let end = &mut ends[hash as usize & (piles - 1)];
        entries[*end] = hash >> 32 << 32 | row as u64;
        *end += 1;
    }
    let (mut start, mut table) = (0, Vec::<u32>::new());
    for end in ends {
        let pile = &entries[start..end];
        start = end;
        // A pile far above the average is one of repeats, which take no room.
        let slots = (pile.len().min(total / piles * 2 + PILE_ROWS) * 4).next_power_of_two();
        table.clear();
        table.resize(slots, 0);
        for (place, &entry) in pile.iter().enumerate() {
            let (row, mut slot) = (entry as u32 as usize, (entry >> 32) as usize & (slots - 1));
            while let Some(other) = table[slot].checked_sub(1).map(|place| pile[place as usize]) {
                if other >> 32 == entry >> 32 && is_same(row, other as u32 as usize) {
                    linked(row, other as u32 as usize);
                    break;
                }
                slot = (slot + 1) & (slots - 1);
            }
            table[slot] = place as u32 + 1;
        }
    }
}
