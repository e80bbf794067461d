//! A layout that can be generated as integers, reduced to shifts and masks.

use super::Layout;
use crate::base::bits::ones;
use crate::base::time::duration::rough;
use crate::base::time::scale::{FAR, Scale};
use crate::formats::common::fields::Role;
use crate::{Error, ErrorKind, Kind, Result, Timestamp};

/// A layout of up to 64 bits with a `sequence` and no `random`.
#[derive(Clone, Debug)]
pub struct IntegerLayout {
    layout: Layout,
    /// How many bits lie below the time field.
    pub time_shift: u32,
    /// How many bits lie below the sequence field.
    pub sequence_shift: u32,
    /// The width of the sequence field.
    pub sequence_bits: u32,
}

/// The bits of a node number that the caller has fixed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pins {
    /// Which bits are fixed.
    pub mask: u64,
    /// Their values.
    pub value: u64,
}

impl IntegerLayout {
    /// The shifts and masks of `layout`.
    ///
    /// # Errors
    /// If `layout` cannot be generated as integers.
    pub fn new(layout: &Layout) -> Result<Self> {
        let (name, field_map) = (layout.name(), &layout.field_map);
        if layout.is_uuid() {
            return Err(Error::argument(format!(
                "{name} makes UUIDs, which need no node number to be leased"
            )));
        }
        match field_map.placed().find(|(segment, _)| segment.role == Role::Sequence) {
            Some((sequence, sequence_shift)) if field_map.bits_of("random") == 0 => Ok(Self {
                layout: layout.clone(),
                time_shift: field_map.width() - field_map.bits_of("time"),
                sequence_shift,
                sequence_bits: sequence.bits,
            }),
            _ => Err(Error::argument(format!("{name} can be read but not generated"))
                .with_help("to never repeat, an integer layout needs a sequence field and no random field")),
        }
    }

    /// The layout itself.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The layout's epoch and tick.
    pub fn scale(&self) -> Scale {
        self.layout.scale()
    }

    /// The highest node number.
    pub fn last_node(&self) -> u64 {
        ones(self.time_shift - self.sequence_bits) as u64
    }

    /// The first tick that cannot be generated.
    pub fn end_tick(&self) -> i64 {
        (self.layout.last_tick() as i64 + 1).min(FAR)
    }

    /// The tick in `id`.
    pub fn tick_in(&self, id: u64) -> i64 {
        (id >> self.time_shift) as i64
    }

    /// The layout on which a pool issues `kind`, if there is one.
    pub fn of(kind: &Kind) -> Option<Self> {
        Self::new(&kind.integer_layout()?).ok()
    }

    /// A note for whoever asks to spread the sequence, if that cannot make `id % n` even in this layout.
    pub fn spread_caveat(&self) -> Option<String> {
        let (name, bits) = (self.layout.name(), self.sequence_shift);
        (bits > 0).then(|| {
            format!(
                "--spread cannot make id % n even for {name}, whose sequence lies above a node field: \
                 one node's IDs all leave the same id % 2^{bits}; shard by a hash of the ID instead"
            )
        })
    }

    /// The bits that `node` sets in an ID. Node fields may lie on both sides of the sequence.
    pub fn node_bits(&self, node: u64) -> u64 {
        let below = node & ones(self.sequence_shift) as u64;
        (node - below) << self.sequence_bits | below
    }

    /// The node fields' values in `node`.
    pub fn node_fields(&self, node: u64) -> Vec<(String, u64)> {
        let parts = self.layout.field_map.split(u128::from(self.node_bits(node)).into());
        parts
            .filter(|(field, _)| field.role == Role::Node)
            .map(|(field, value)| (field.name().into(), value as u64))
            .collect()
    }

    /// A name that two layouts share just when they pack the same tick, node and sequence into the same ID.
    ///
    /// Stores keep it, so its spelling is fixed.
    pub fn key(&self) -> String {
        let Scale { epoch_ms, tick_ns } = self.scale();
        let above = self.time_shift - self.sequence_bits - self.sequence_shift;
        format!("n{above}.s{}.n{}.e{epoch_ms}.t{tick_ns}", self.sequence_bits, self.sequence_shift)
    }

    /// The node bits that `fields` fix.
    ///
    /// # Errors
    /// For a field that is unknown, repeated or too large, and for a `shard` left out.
    pub fn pins(&self, fields: &[(impl AsRef<str>, u64)]) -> Result<Pins> {
        self.layout.check_fields(fields)?;
        self.layout.node_fields().try_fold(Pins::default(), |pins, name| {
            let bits = self.layout.field_map.bits_of(name);
            let (mask, value) = match fields.iter().find(|(given, _)| given.as_ref() == name) {
                Some(&(_, value)) => (ones(bits) as u64, value),
                None if name == "shard" => {
                    return Err(Error::argument(
                        "the field shard routes rows, so it cannot be leased at random",
                    )
                    .with_help("pin the field, as in shard=0"));
                }
                None => (0, 0),
            };
            Ok(Pins { mask: pins.mask << bits | mask, value: pins.value << bits | value })
        })
    }

    /// Checks that the layout can be generated at `now`.
    ///
    /// # Errors
    /// If `now` is before the epoch or after the layout's last tick.
    pub fn check_alive(&self, now: Timestamp) -> Result<()> {
        let (name, epoch) = (self.layout.name(), self.layout.epoch());
        if now < epoch {
            let wait = epoch.since(now);
            return Err(Error::new(
                ErrorKind::Clock,
                format!("the epoch of {name}, {epoch}, is {} in the future", rough(wait)),
            )
            .with_help(format!("choose an epoch in the past, or correct the clock, which reads {now:.0}"))
            .with_retry_after(wait));
        }
        if self.scale().tick_of(now) == 0 {
            return Err(Error::new(
                ErrorKind::Clock,
                format!("{name} is still in its first tick, which is never issued"),
            )
            .with_help("choose an epoch at least one tick ago")
            .with_retry_after(self.scale().time_of(1).since(now)));
        }
        if self.scale().tick_of(now) >= self.end_tick() { Err(self.run_out()) } else { Ok(()) }
    }

    /// The error for a layout whose time field is used up.
    pub fn run_out(&self) -> Error {
        Error::new(
            ErrorKind::Exhausted,
            format!(
                "{} ran out of time bits at {}",
                self.layout.name(),
                self.scale().time_of(self.end_tick() - 1)
            ),
        )
        .with_help("use a layout with a later epoch or a wider time field")
    }
}
