//! The orders in which databases and drivers store a UUID's bytes.

use super::fields;
use crate::base::time::NS_PER_SECOND;
use crate::{Timestamp, Uuid};

/// The start of 1990 in Unix seconds. UUIDs are hardly older.
const FIRST: i128 = 631_152_000;
/// A year, for a wrong clock.
const AHEAD: i128 = 31_556_952;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ByteOrder {
    /// The name of its form.
    pub name: &'static str,
    pub used_by: &'static str,
    /// For each stored byte, its place in the RFC's order.
    pub places: [usize; 16],
}

pub(crate) const GUID: ByteOrder = ByteOrder {
    name: "guid-bytes",
    used_by: ".NET and SQL Server",
    places: [3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15],
};
pub(crate) const MYSQL_SWAP: ByteOrder = ByteOrder {
    name: "mysql-swap",
    used_by: "MySQL's UUID_TO_BIN(id, 1)",
    places: [6, 7, 4, 5, 0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14, 15],
};
pub(crate) const BSON_JAVA: ByteOrder = ByteOrder {
    name: "bson-java",
    used_by: "MongoDB's legacy Java driver",
    places: [7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8],
};
pub(crate) const ALL: [ByteOrder; 3] = [MYSQL_SWAP, GUID, BSON_JAVA];

impl ByteOrder {
    /// The UUID whose bytes, in this order, are those of `stored`.
    pub fn undo(self, stored: Uuid) -> Uuid {
        let mut bytes = [0; 16];
        for (place, byte) in self.places.into_iter().zip(stored.into_bytes()) {
            bytes[place] = byte;
        }
        Uuid::from_bytes(bytes)
    }
}

/// Whether a generator could have made `id` by `now`: its version is assigned, and any time in it is likely.
pub(crate) fn is_sound(id: Uuid, now: Timestamp) -> bool {
    let life = FIRST * NS_PER_SECOND..now.unix_ns().saturating_add(AHEAD * NS_PER_SECOND);
    matches!(fields::version(id), Some(1..=8))
        && super::time(id).is_none_or(|time| life.contains(&time.unix_ns()))
}
