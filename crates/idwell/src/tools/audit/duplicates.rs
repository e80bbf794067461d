//! Rows whose ID stood in an earlier row.

use super::column::{Column, Mark};
use super::links::{hasher, link};
use super::masks::Masks;
use super::{Audit, Duplicate, LISTED, suspects};

/// Marks and lists the duplicates. Returns whether the IDs never fall.
pub(super) fn find(column: &mut Column, audit: &mut Audit) -> bool {
    // For a duplicate, the number (from 1) of the last row before it with its ID. Untouched pages cost nothing.
    let mut earlier = vec![0_u32; column.len()];
    let mut count = 0;
    let pairs = || column.firsts().skip(1).zip(column.firsts());
    let is_sorted = pairs().all(|(row, before)| column.key(row) >= column.key(before));
    let is_same = |a, b| column.key(a).iter().eq(column.key(b));
    let mut linked = |row: usize, before: usize| {
        earlier[row] = before as u32 + 1;
        count += 1;
    };
    if is_sorted {
        pairs().filter(|&(row, before)| is_same(row, before)).for_each(|(row, before)| linked(row, before));
    } else {
        let hash = hasher();
        let hash = |row| hash(column.key(row));
        match suspects::find(column, Masks::new(column.kind.fields()).node) {
            Some(rows) => link(rows.iter().copied(), hash, is_same, linked),
            None => link(column.firsts(), hash, is_same, linked),
        }
    }
    audit.duplicates = count;
    if count > 0 {
        mark(column, &earlier, &mut audit.duplicate_ids);
    }
    is_sorted && column.len() > 1
}

fn mark(column: &mut Column, earlier: &[u32], list: &mut Vec<Duplicate>) {
    // The place (from 1) of each row's ID in the list.
    let mut places = vec![0_u8; column.len()];
    for (row, &before) in earlier.iter().enumerate().filter(|&(_, &before)| before != 0) {
        column.marks[row] = Mark::Duplicate;
        places[row] = places[before as usize - 1];
        if places[row] == 0 && list.len() < LISTED {
            list.push(Duplicate {
                id: column.id(row),
                count: 1,
                rows: vec![before.into()],
                node: Vec::new(),
            });
            places[row] = list.len() as u8;
        }
        if let Some(listed) = places[row].checked_sub(1).map(|place| &mut list[usize::from(place)]) {
            listed.count += 1;
            if listed.rows.len() < LISTED {
                listed.rows.push(row as u64 + 1);
            }
        }
    }
}
