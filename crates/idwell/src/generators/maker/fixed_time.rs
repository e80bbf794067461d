//! A run of IDs for one stated time. It rises, ends before it would repeat, and never touches the live state.

use super::recipe::{Custom, inherited_node};
use crate::base::bits::ones;
use crate::formats::common::making::AtTick;
use crate::formats::uuid::gregorian::{MULTICAST, NODE, random_tail};
use crate::formats::uuid::v2::{Domain, PER_STEP, Subject};
use crate::sys::{entropy, fork};
use crate::{Error, ErrorKind, Id, Result, TypeId, Uuid};

/// How a tick and a count become an ID.
#[derive(Debug)]
pub(super) enum Packing {
    Plain(&'static AtTick, Option<TypeId>),
    Gregorian(fn(u64, u64) -> Uuid, Option<u64>),
    V2(Domain, u32, Option<u64>),
    V8(Custom),
}

#[derive(Debug)]
pub(super) struct FixedTime {
    packing: Packing,
    tick: u64,
    /// Counts up within [`Packing::counter_bits`].
    counter: u64,
    /// Random bits that hold for the whole run.
    tail: u64,
    generation: u64,
}

impl Packing {
    fn counter_bits(&self) -> u32 {
        match self {
            Self::Gregorian(_, Some(_)) => 14,
            // The low bits of a random node, below its multicast bit.
            Self::Gregorian(_, None) => 40,
            Self::V2(..) => PER_STEP.ilog2(),
            Self::V8(custom) => custom.random_bits.min(32),
            Self::Plain(at, _) => at.counter_bits,
        }
    }

    /// A random start in the lower half. A v2 has so few IDs that it needs them all.
    fn first_count(&self) -> u64 {
        if matches!(self, Self::V2(..)) { 0 } else { entropy::random_u64() >> (65 - self.counter_bits()) }
    }
}

impl FixedTime {
    pub fn new(packing: Packing, tick: u64) -> Self {
        Self {
            counter: packing.first_count(),
            packing,
            tick,
            tail: random_tail(),
            generation: fork::generation(),
        }
    }

    pub fn next(&mut self) -> Result<Id> {
        if !fork::is_current(self.generation) {
            if matches!(self.packing, Packing::Gregorian(_, Some(_)) | Packing::V2(.., Some(_))) {
                return Err(inherited_node());
            }
            (self.counter, self.tail, self.generation) =
                (self.packing.first_count(), random_tail(), fork::generation());
        }
        let (tick, count, bits) = (self.tick, self.counter, self.packing.counter_bits());
        if count >> bits != 0 {
            return Err(Error::new(ErrorKind::Exhausted, "there is no room for another ID at that time")
                .with_help("ask for fewer, or leave the node random, or use uuid7"));
        }
        self.counter += 1;
        Ok(Id::Uuid(match &self.packing {
            Packing::Gregorian(pack, Some(node)) => pack(tick, count << 48 | node),
            Packing::Gregorian(pack, None) => pack(tick, self.tail & !(MULTICAST - 1) | count),
            &Packing::V2(domain, local_id, node) => {
                Subject { domain, local_id, node: node.unwrap_or(self.tail & NODE) }.pack(tick, count)
            }
            Packing::Plain(at, None) => return Ok((at.id)(tick, count)),
            Packing::Plain(at, prefixed) => return Ok((at.id)(tick, count).with_prefix_of(prefixed.as_ref())),
            Packing::V8(custom) => {
                let below = custom.random_bits - bits;
                custom.pack(tick, u128::from(count) << below | entropy::random_u128() & ones(below))
            }
        }))
    }
}
