//! A run of IDs for one stated time. It rises, ends before it would repeat, and never touches the live state.

use super::recipe::{Custom, inherited_node};
use crate::format::{Bits, ones};
use crate::ordered::COUNTER_BITS;
use crate::sys::fork;
use crate::uuid::gregorian::{MULTICAST, NODE, random_tail};
use crate::uuid::v2::{Domain, PER_STEP, Subject};
use crate::uuid::v7;
use crate::{Error, ErrorKind, Id, Ksuid, ObjectId, Result, TypeId, Ulid, Uuid, entropy};

/// How far the counter of a v7 or ULID reaches past the live one, into the top of the random bits.
const SPILL: u32 = 2;

#[derive(Debug)]
pub(super) enum Shape {
    Gregorian(fn(u64, u64) -> Uuid, Option<u64>),
    V2(Domain, u32, Option<u64>),
    V7,
    V8(Custom),
    ObjectId,
    Ulid,
    Ksuid,
    Xid,
    TypeId(TypeId),
}

#[derive(Debug)]
pub(super) struct FixedTime {
    shape: Shape,
    tick: u64,
    /// Counts up within [`Shape::counter_bits`].
    counter: u64,
    /// Random bits that hold for the whole run.
    tail: u64,
    generation: u64,
}

impl Shape {
    fn counter_bits(&self) -> u32 {
        match self {
            Self::Gregorian(_, Some(_)) => 14,
            // The low bits of a random node, below its multicast bit.
            Self::Gregorian(_, None) => 40,
            Self::V2(..) => PER_STEP.ilog2(),
            Self::V7 | Self::Ulid | Self::TypeId(_) => COUNTER_BITS + SPILL,
            Self::Ksuid => 32,
            Self::V8(custom) => custom.random_bits.min(32),
            Self::ObjectId | Self::Xid => 63,
        }
    }

    /// A random start in the lower half. A v2 has so few IDs that it needs them all.
    fn first_count(&self) -> u64 {
        if matches!(self, Self::V2(..)) { 0 } else { entropy::random_u64() >> (65 - self.counter_bits()) }
    }
}

impl FixedTime {
    pub fn new(shape: Shape, tick: u64) -> Self {
        Self {
            counter: shape.first_count(),
            shape,
            tick,
            tail: random_tail(),
            generation: fork::generation(),
        }
    }

    pub fn next(&mut self) -> Result<Id> {
        if !fork::is_current(self.generation) {
            if matches!(self.shape, Shape::Gregorian(_, Some(_)) | Shape::V2(.., Some(_))) {
                return Err(inherited_node());
            }
            (self.counter, self.tail, self.generation) =
                (self.shape.first_count(), random_tail(), fork::generation());
        }
        let (tick, count, bits) = (self.tick, self.counter, self.shape.counter_bits());
        if count >> bits != 0 {
            return Err(Error::new(ErrorKind::Exhausted, "there is no room for another ID at that time")
                .with_help("ask for fewer, or leave the node random, or use uuid7"));
        }
        self.counter += 1;
        let stamp = u128::from(tick) << COUNTER_BITS | u128::from(count >> SPILL);
        let random = count << (64 - SPILL) | entropy::random_u64() >> SPILL;
        Ok(Id::Uuid(match &self.shape {
            Shape::Gregorian(pack, Some(node)) => pack(tick, count << 48 | node),
            Shape::Gregorian(pack, None) => pack(tick, self.tail & !(MULTICAST - 1) | count),
            &Shape::V2(domain, local_id, node) => {
                Subject { domain, local_id, node: node.unwrap_or(self.tail & NODE) }.pack(tick, count)
            }
            Shape::V7 => v7::pack(stamp, random),
            Shape::TypeId(prefixed) => return Ok(Id::TypeId(prefixed.with_uuid(v7::pack(stamp, random)))),
            Shape::Ulid => return Ok(Id::Ulid(Ulid::pack(stamp, random))),
            Shape::Ksuid => {
                let low = u128::from(count) << 96 | entropy::random_u128() >> 32;
                return Ok(Id::Ksuid(Ksuid(Bits { high: tick as u32, low })));
            }
            Shape::Xid => return Ok(Id::Xid(ObjectId::from_parts(tick as u32, count).into())),
            Shape::V8(custom) => {
                let below = custom.random_bits - bits;
                custom.pack(tick, u128::from(count) << below | entropy::random_u128() & ones(below))
            }
            Shape::ObjectId => return Ok(Id::ObjectId(ObjectId::from_parts(tick as u32, count))),
        }))
    }
}
