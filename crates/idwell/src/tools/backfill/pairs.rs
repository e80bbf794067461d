//! Going through a part of a mapping, so that several threads can print it.

use std::ops::Range;

use super::Mapping;
use crate::Id;

/// As [`Mapping::iter`] for some of the rows, without a `String` for each.
pub fn visit_pairs(mapping: &Mapping, rows: Range<usize>, mut visit: impl FnMut(&str, Id)) {
    let (mut seed, mut digits) = (None, itoa::Buffer::new());
    for at in rows {
        visit(mapping.0.rows[at].key.text(&mut digits), mapping.0.id(at, &mut seed));
    }
}
