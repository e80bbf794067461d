//! The one description of an ID's bits, which drives packing, decoding and diagrams.

use std::borrow::Cow;

use crate::base::bits::{Bits, ones};
use crate::base::time::scale::Scale;
use crate::{Error, Result, Timestamp};

/// What a field of an ID is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Ticks since the epoch.
    Time,
    /// Which machine, process or shard made the ID.
    Node,
    /// Tells apart the IDs of one node and tick.
    Sequence,
    /// Drawn at random.
    Random,
    /// A hash, or the maker's own data.
    Data,
    /// The same in every ID of the kind: a UUID's version and variant.
    Fixed,
}

impl Role {
    /// The role's name in lower case.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::Node => "node",
            Self::Sequence => "sequence",
            Self::Random => "random",
            Self::Data => "data",
            Self::Fixed => "fixed",
        }
    }
}

/// A run of bits in an ID. A field that other bits interrupt has several, which share its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Segment {
    pub(crate) name: Cow<'static, str>,
    pub(crate) role: Role,
    pub(crate) bits: u32,
    /// The place of this run's lowest bit within its field.
    pub(crate) shift: u32,
    /// Whether a reading lists the field. Time has a place of its own, and some bits mean nothing to a reader.
    pub(crate) listed: bool,
    /// The greatest value, for a field that does not use all that its bits can hold.
    pub(crate) limit: Option<u64>,
}

impl Segment {
    pub(crate) const fn new(name: &'static str, role: Role, bits: u32) -> Self {
        let listed = !matches!(role, Role::Time | Role::Fixed);
        Self { name: Cow::Borrowed(name), role, bits, shift: 0, listed, limit: None }
    }

    pub(crate) const fn time(bits: u32) -> Self {
        Self::new("time", Role::Time, bits)
    }

    pub(crate) const fn at(mut self, shift: u32) -> Self {
        self.shift = shift;
        self
    }

    pub(crate) const fn unlisted(mut self) -> Self {
        self.listed = false;
        self
    }

    pub(crate) const fn up_to(mut self, limit: u64) -> Self {
        self.limit = Some(limit);
        self
    }

    /// The greatest value of the run.
    pub(crate) fn last(&self) -> u128 {
        self.limit.map_or(ones(self.bits), u128::from)
    }

    /// The name of the field that these bits belong to.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the field is for.
    pub fn role(&self) -> Role {
        self.role
    }

    /// How many bits the run has.
    pub fn bits(&self) -> u32 {
        self.bits
    }
}

/// Which bits of an ID hold which field: its segments from the top bit down, and the scale of its time.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FieldMap {
    pub name: Cow<'static, str>,
    pub segments: Cow<'static, [Segment]>,
    pub scale: Option<Scale>,
}

/// A [`FieldMap`] as a constant.
macro_rules! field_map {
    ($name:literal, $scale:expr, [$($segment:expr),+ $(,)?]) => {{
        const SEGMENTS: &[$crate::formats::common::fields::Segment] = &[$($segment),+];
        $crate::formats::common::fields::FieldMap {
            name: std::borrow::Cow::Borrowed($name),
            segments: std::borrow::Cow::Borrowed(SEGMENTS),
            scale: $scale,
        }
    }};
}
pub(crate) use field_map;

impl FieldMap {
    pub fn width(&self) -> u32 {
        self.segments.iter().map(|segment| segment.bits).sum()
    }

    /// Each segment with the place of its lowest bit in the ID.
    pub fn placed(&self) -> impl Iterator<Item = (&Segment, u32)> {
        self.segments.iter().scan(self.width(), |top, segment| {
            *top -= segment.bits;
            Some((segment, *top))
        })
    }

    /// Each segment with its bits in `id`.
    pub fn split(&self, id: Bits) -> impl Iterator<Item = (&Segment, u128)> {
        self.placed().map(move |(segment, place)| (segment, id.run(place, segment.bits)))
    }

    /// The first segment of each field.
    pub fn fields(&self) -> impl Iterator<Item = &Segment> {
        let is_first =
            |at: usize| self.segments[..at].iter().all(|earlier| earlier.name != self.segments[at].name);
        self.segments.iter().enumerate().filter(move |&(at, _)| is_first(at)).map(|(_, segment)| segment)
    }

    /// The width of the field `name`: zero if there is none.
    pub fn bits_of(&self, name: &str) -> u32 {
        let own = self.segments.iter().filter(|segment| segment.name == name);
        own.map(|segment| segment.shift + segment.bits).max().unwrap_or(0)
    }

    pub fn get(&self, id: Bits, name: &str) -> Option<u128> {
        self.join(id, |segment| segment.name == name)
    }

    /// The value of the field whose segments `is_own` picks. It counts from the lowest bit, so one pass is enough.
    #[inline]
    fn join(&self, id: Bits, is_own: impl Fn(&Segment) -> bool) -> Option<u128> {
        let (mut place, mut value) = (0, None);
        for segment in self.segments.iter().rev() {
            if is_own(segment) {
                value = Some(value.unwrap_or(0) | id.run(place, segment.bits) << segment.shift);
            }
            place += segment.bits;
        }
        value
    }

    /// The ID whose fields have the values that `value_of` gives, each cut to its width.
    pub fn pack(&self, mut value_of: impl FnMut(&Segment) -> u128) -> Bits {
        self.placed().fold(Bits::default(), |mut id, (segment, place)| {
            let value = (value_of(segment) >> segment.shift) & ones(segment.bits);
            match place.checked_sub(128) {
                None => id.low |= value << place,
                Some(place) => id.high |= (value as u32) << place,
            }
            id
        })
    }

    /// How many low bits of the time an ID leaves out, as a v2 does.
    pub fn dropped_time_bits(&self) -> u32 {
        let times = self.segments.iter().filter(|segment| segment.role == Role::Time);
        times.map(|segment| segment.shift).min().unwrap_or(0)
    }

    pub fn time(&self, id: Bits) -> Option<Timestamp> {
        Some(self.scale?.time_of(self.join(id, |segment| segment.role == Role::Time)? as i128))
    }

    /// The greatest value of the time field.
    pub fn last_tick(&self) -> u64 {
        let limit =
            self.segments.iter().find(|segment| segment.role == Role::Time).and_then(|time| time.limit);
        limit.unwrap_or_else(|| ones(self.bits_of("time")) as u64)
    }

    /// The value of the time field for `time`.
    pub fn tick_at(&self, time: Timestamp) -> Result<u64> {
        let scale = self.scale.ok_or_else(|| Error::argument(format!("{} holds no time", self.name)))?;
        let last = self.last_tick();
        u64::try_from(scale.wide_tick_of(time)).ok().filter(|&tick| tick <= last).ok_or_else(|| {
            let (name, first, last) = (&self.name, scale.epoch(), scale.time_of(last));
            Error::argument(format!("{name} cannot hold {time}: its times run from {first} to {last}"))
        })
    }
}
