//! UUIDs from the parts that Python's standard library lets a caller state.

use crate::Uuid;
use crate::formats::common::fields::Role;
use crate::sys::entropy;

use super::{fields, v8};

/// A v1 or v6 with `clock_seq` in place of its own, which then cannot change when the clock steps back.
pub fn with_clock_seq(id: Uuid, clock_seq: u16) -> Uuid {
    Uuid::from_u128(id.as_u128() & !(0x3fff << 48) | u128::from(clock_seq & 0x3fff) << 48)
}

/// A v8 from its three free runs, each cut to its width, or random if it is not given.
pub fn v8_from_parts(parts: [Option<u64>; 3]) -> Uuid {
    let mut parts = parts.into_iter().map(|part| part.unwrap_or_else(entropy::random_u64));
    let bits = fields::V8.pack(|run| {
        if run.role == Role::Fixed { 0 } else { u128::from(parts.next().unwrap_or(0)) << run.shift }
    });
    v8(bits.low.to_be_bytes())
}
