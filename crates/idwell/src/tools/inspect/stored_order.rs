//! Noticing that a column of UUIDs is stored in another byte order.
//!
//! Read in the wrong order, a UUID's version digit comes from its random or time bits. So the right order is the one
//! under which the rows agree on a version, and have likely times.

use std::collections::HashSet;

use super::unwrap::unwrap;
use crate::formats::uuid::byte_order::{self, ByteOrder, is_sound};
use crate::formats::uuid::{self, fields};
use crate::tools::convert::{self, Form};
use crate::{Timestamp, Uuid};

/// Another order must be about 2^10 times likelier than the RFC's.
const MARGIN_BITS: i64 = 10;
/// What one UUID shows by having the usual version and the RFC's variant, and what more by having a likely time.
const VERSION_BITS: i64 = 3;
const TIME_BITS: i64 = 7;

/// The order that `sample` is likely stored in, if that is not the RFC's.
pub(super) fn likely(sample: &[String], now: Timestamp) -> Option<ByteOrder> {
    let mut stored: Vec<Uuid> = sample.iter().filter_map(|cell| bytes_of(cell)).collect();
    if 2 * stored.len() <= sample.len() {
        return None;
    }
    // A foreign key repeats, and a repeat is no further evidence.
    stored.sort_unstable();
    stored.dedup();
    let plain = evidence(stored.iter().copied(), now).1;
    let judge = |order: ByteOrder| (evidence(stored.iter().map(|&id| order.undo(id)), now), order);
    let ((sound, bits), order) = byte_order::ALL.into_iter().map(judge).max_by_key(|((_, bits), _)| *bits)?;
    (10 * sound >= 9 * stored.len() && bits >= plain + MARGIN_BITS).then_some(order)
}

fn bytes_of(cell: &str) -> Option<Uuid> {
    let text = unwrap(cell).0;
    let form = if convert::is_base64_uuid(text) { Form::Base64 } else { Form::Hex };
    let (bits, size) = convert::read_bits(&form, text).ok()?;
    (size == Some(16)).then(|| Uuid::from_u128(bits.low))
}

/// How many of `ids` are sound and of the two commonest versions, and the bits of evidence that those give.
///
/// Two versions count, since a table may have moved from one to another.
fn evidence(ids: impl Iterator<Item = Uuid>, now: Timestamp) -> (usize, i64) {
    let (mut versions, mut seen) = ([(0, 0); 16], HashSet::new());
    for id in ids.filter(|&id| is_sound(id, now)) {
        let (count, bits) = &mut versions[usize::from(fields::version(id).unwrap_or(0))];
        *count += 1;
        if uuid::time(id).is_some() {
            *bits += VERSION_BITS + TIME_BITS;
        } else if seen.insert([id.as_bytes()[6], id.as_bytes()[8]]) {
            // Bytes that are the same in every row, as in Oracle's GUIDs, can spell a version by chance.
            *bits += VERSION_BITS;
        }
    }
    versions.sort_unstable();
    let [.., second, first] = versions;
    (first.0 + second.0, first.1 + second.1)
}
