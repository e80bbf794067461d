//! UUIDs of every version in RFC 9562, as the `uuid` crate's own [`Uuid`].
//!
//! ```
//! use idwell::{Uuid, uuid};
//!
//! let id = uuid::v5(Uuid::NAMESPACE_DNS, "www.example.com");
//! assert_eq!(id.to_string(), "2ed6657d-e927-568b-95e1-2665a8aea6a2");
//!
//! let mut batch = [Uuid::nil(); 100];
//! uuid::fill_v7(&mut batch);
//! assert!(batch.is_sorted());
//! ```
//!
//! Nil and Max are [`Uuid::nil`] and [`Uuid::max`]. For a stated node, a v8 from a layout, or a rising run of IDs
//! for one time, use a [`Maker`](crate::Maker).

pub(crate) mod byte_order;
pub(crate) mod fields;
pub(crate) mod gregorian;
mod name;
mod notes;
pub(crate) mod parts;
pub(crate) mod text;
pub(crate) mod v2;
pub(crate) mod v7;
pub(crate) mod versions;

pub use gregorian::{v1, v1_at, v1_to_v6, v6, v6_at, v6_to_v1};
pub use name::{v3, v5, v8_sha256};
pub(crate) use text::decode;
pub use text::{encode, parse};
pub use v2::{Domain, v2};
pub use v7::{fill_v7, v7, v7_at};

use crate::sys::entropy;
use crate::{Timestamp, Uuid};

/// A random UUID.
#[inline]
pub fn v4() -> Uuid {
    stamp(entropy::bytes(), 4)
}

/// Fills `batch` with random UUIDs.
pub fn fill_v4(batch: &mut [Uuid]) {
    entropy::for_each(batch, |id, random| *id = stamp(random, 4));
}

/// A v8 UUID of `data`, six bits of which are overwritten by the version and variant.
pub const fn v8(data: [u8; 16]) -> Uuid {
    stamp(data, 8)
}

/// The time in a v1, v2, v6 or v7 UUID. For v2 it is the start of a step of about seven minutes.
pub fn time(id: Uuid) -> Option<Timestamp> {
    fields::of(id).time(id.as_u128().into())
}

/// Sets the version and the variant.
#[inline(always)]
pub(crate) const fn stamp(bytes: [u8; 16], version: u8) -> Uuid {
    // Little-endian, so that byte 6 and byte 8 are masked where they lie, without a byte swap.
    let kept = u128::from_le_bytes(bytes) & !(0xf0 << 48 | 0xc0 << 64);
    Uuid::from_bytes((kept | (version as u128) << 52 | 0x80 << 64).to_le_bytes())
}
