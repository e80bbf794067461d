//! How a tick and a row's place in it become an ID. Users keep these IDs, so no release may change a bit of this.

use sha2::{Digest, Sha256};

use super::key::Key;
use crate::base::bits::ones;
use crate::formats::common::id::IntegerForm;
use crate::formats::layout::integer::IntegerLayout;
use crate::formats::uuid::versions;
use crate::formats::{objectid, ulid};
use crate::{Error, Id, Kind, ObjectId, Result, Timestamp, Ulid, Uuid};

#[derive(Clone, Debug)]
pub(super) enum Target {
    V7,
    Ulid,
    ObjectId,
    Integer { layout: IntegerLayout, node: u64, form: IntegerForm },
}

impl Target {
    pub fn new(kind: &Kind, fields: &[(impl AsRef<str>, u64)]) -> Result<Self> {
        let target = match (kind, kind.integer_layout()) {
            (_, Some(layout)) => {
                let integers = IntegerLayout::new(&layout)?;
                layout.check_whole_node(fields)?;
                let node = integers.pins(fields)?.value;
                return Ok(Self::Integer { layout: integers, node, form: kind.integer_form() });
            }
            (Kind::Uuid | Kind::Uuid7, _) => Self::V7,
            (Kind::Ulid, _) => Self::Ulid,
            (Kind::ObjectId, _) => Self::ObjectId,
            _ => {
                return Err(Error::argument(format!("rows cannot be backfilled to {kind}"))
                    .with_help("use uuid7, ulid, objectid, or a Snowflake's preset or layout"));
            }
        };
        if fields.is_empty() {
            Ok(target)
        } else {
            Err(Error::argument(format!("{kind} has no node fields")))
        }
    }

    #[inline]
    pub fn tick_at(&self, time: Timestamp) -> Result<u64> {
        match (self, u64::try_from(time.unix_ns())) {
            // Any such time is less than 2^48 ms.
            (Self::V7 | Self::Ulid, Ok(ns)) => Ok(ns / 1_000_000),
            _ => self.checked_tick_at(time),
        }
    }

    fn checked_tick_at(&self, time: Timestamp) -> Result<u64> {
        let layout = match self {
            Self::V7 => return versions::V7.fields.tick_at(time),
            Self::Ulid => return ulid::FORMAT.fields.tick_at(time),
            Self::ObjectId => return objectid::FORMAT.fields.tick_at(time),
            Self::Integer { layout, .. } => layout,
        };
        let (tick, named) = (layout.scale().tick_of(time), layout.layout());
        if tick < 0 {
            Err(Error::id(format!("{time} is before the epoch of {}, {}", named.name(), named.epoch()))
                .with_help("use a layout with an earlier epoch, or uuid7"))
        } else if tick >= layout.end_tick() {
            Err(Error::id(format!("{time} is after the last time of {}, {}", named.name(), named.ends())))
        } else {
            Ok(tick as u64)
        }
    }

    /// Whether the ID of `key` comes from its rank in its tick.
    pub fn numbers(&self, key: &Key) -> bool {
        matches!(self, Self::Integer { .. }) || matches!(key, Key::Text(_))
    }

    /// Checks that so many rows, which share `tick`, fit in it.
    pub fn check_room(&self, tick: u64, rows: usize) -> Result<()> {
        let Self::Integer { layout, .. } = self else { return Ok(()) };
        let (room, time) = (1_u128 << layout.sequence_bits, layout.scale().time_of(tick));
        if rows as u128 <= room {
            return Ok(());
        }
        let name = layout.layout().name();
        Err(Error::id(format!("{rows} rows share the tick at {time}, and a tick of {name} holds {room}"))
            .with_help("export finer times, or use a layout with a wider sequence, or uuid7"))
    }

    /// What a tick's IDs start from: a hash of the salt and the tick, so that a secret salt hides the keys.
    pub fn seed(&self, salt: &str, tick: u64) -> u128 {
        if matches!(self, Self::Integer { .. }) {
            return 0;
        }
        let hash = Sha256::new().chain_update("idwell backfill 1").chain_update(tick.to_be_bytes());
        let digest = hash.chain_update(salt).finalize();
        digest[..16].iter().fold(0, |seed, &byte| seed << 8 | u128::from(byte))
    }

    /// The ID of `key`, which has `rank` numbered rows before it in `tick`. `seed` is that tick's.
    #[inline]
    pub fn id(&self, salt: &str, seed: u128, tick: u64, key: &Key, rank: u64) -> Id {
        let start = |bits: u32| seed & ones(bits);
        // Below 2^66, so adding it to a start in the lower half of 74 bits or more cannot carry into the time.
        let place = match key.integer() {
            Some(number) => (number + (1 << 63)) as u128,
            None => 1 << 65 | u128::from(rank),
        };
        match self {
            Self::V7 => {
                let tail = start(73) + place;
                let (high, low) = ((tail >> 62) as u64, (tail & ones(62)) as u64);
                Id::Uuid(Uuid::from_u64_pair(tick << 16 | 0x7000 | high, 1 << 63 | low))
            }
            Self::Ulid => {
                Id::Ulid(Ulid::from_bytes((u128::from(tick) << 80 | (start(79) + place)).to_be_bytes()))
            }
            Self::ObjectId => {
                // Signed keys fill all 64 bits, so any shift makes the largest wrap. Without a salt there is none.
                let shift = if salt.is_empty() { 0 } else { start(61) as u64 };
                let place = if self.numbers(key) { 3 << 62 | rank } else { place as u64 };
                Id::ObjectId(ObjectId::from_parts(tick as u32, place.wrapping_add(shift)))
            }
            Self::Integer { layout, node, form } => {
                form.id(tick << layout.time_shift | layout.node_bits(*node) | rank << layout.sequence_shift)
            }
        }
    }
}
