//! Snowflake layouts, as data.

pub(crate) mod caveats;
pub(crate) mod integer;
mod parse;
pub(crate) mod presets;

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use crate::base::bits::ones;
use crate::base::text::quoted;
use crate::base::time::duration::exact;
use crate::base::time::scale::Scale;
use crate::formats::common::fields::{FieldMap, Role};
use crate::{Error, Id, Reading, Result, Segment, Timestamp, Uuid};

/// What the odds of a repeat assume for a layout that has random bits.
pub(crate) const ONE_TICK: &str = "all are made in one tick, with every other field equal";

/// The fields of a time-ordered ID from the top bit down, with its epoch and tick.
///
/// `time` comes first. Fields other than `time`, `sequence` and `random` are *node fields*: together they make
/// the node number. Up to 64 bits make an integer, and exactly 122 make a v8 UUID.
///
/// ```
/// use idwell::Layout;
///
/// let layout: Layout = "time:41,worker:10,sequence:12,epoch=2026-01-01".parse()?;
/// let parts = layout.decode(1000 << 22 | 7 << 12 | 3)?;
/// assert_eq!(parts.time().unwrap().to_string(), "2026-01-01T00:00:01Z");
/// assert_eq!(parts.field("worker"), Some(7));
///
/// assert_eq!("discord".parse::<Layout>()?, Layout::DISCORD);
/// # Ok::<(), idwell::Error>(())
/// ```
///
/// It prints as its fields and options, which parse back to an equal layout: a preset's name is no part of it.
#[derive(Clone)]
pub struct Layout {
    pub(crate) field_map: FieldMap,
}

impl Layout {
    /// The preset's name, or else the layout's text.
    pub fn name(&self) -> &str {
        &self.field_map.name
    }

    /// The instant of tick zero.
    pub fn epoch(&self) -> Timestamp {
        self.scale().epoch()
    }

    /// The unit of the time field.
    pub fn tick(&self) -> Duration {
        self.scale().tick()
    }

    /// The runs of bits from the top down. In a UUID they include the version and variant.
    pub fn segments(&self) -> &[Segment] {
        &self.field_map.segments
    }

    /// Whether the layout makes v8 UUIDs, and not integers.
    pub fn is_uuid(&self) -> bool {
        self.field_map.width() == 128
    }

    /// The start of the last tick that can be generated. An integer layout ends before bit 63 would be set.
    pub fn ends(&self) -> Timestamp {
        self.scale().time_of(self.last_tick())
    }

    /// The time and fields of `id`.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if `id` is wider than the layout, or the layout is a UUID's.
    pub fn decode(&self, id: u64) -> Result<Reading> {
        let (name, width) = (self.name(), self.field_map.width());
        if self.is_uuid() {
            return Err(Error::id(format!("{id} is an integer, and {name} makes UUIDs")));
        }
        if u128::from(id) > ones(width) {
            return Err(Error::id(format!("{id} has {} bits, and {name} only {width}", id.ilog2() + 1)));
        }
        Ok(Reading::new(Cow::Owned(self.field_map.clone()), Id::Integer(id)))
    }

    /// The time and fields of a v8 UUID.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if `id` is not a v8, or the layout is an integer's.
    pub fn decode_uuid(&self, id: Uuid) -> Result<Reading> {
        if !self.is_uuid() {
            return Err(Error::id(format!("{id} is a UUID, and {} makes integers", self.name())));
        }
        if crate::formats::uuid::fields::version(id) != Some(8) {
            return Err(Error::id(format!("{id} is not a uuid8, which is what a 122-bit layout makes")));
        }
        Ok(Reading::new(Cow::Owned(self.field_map.clone()), Id::Uuid(id)))
    }

    pub(crate) fn scale(&self) -> Scale {
        self.field_map.scale.unwrap_or(Scale::UNIX_MS)
    }

    pub(crate) fn last_tick(&self) -> u64 {
        ones(self.field_map.bits_of("time") - u32::from(self.field_map.width() == 64)) as u64
    }

    pub(crate) fn node_fields(&self) -> impl Iterator<Item = &str> {
        self.field_map.fields().filter(|field| field.role == Role::Node).map(Segment::name)
    }

    /// Checks that each of `fields` is a node field, is given once and fits.
    pub(crate) fn check_fields(&self, fields: &[(impl AsRef<str>, u64)]) -> Result<()> {
        for (at, (name, value)) in fields.iter().enumerate() {
            let name = name.as_ref();
            if !self.node_fields().any(|field| field == name) {
                let known = self.node_fields().collect::<Vec<_>>().join(", ");
                return Err(Error::argument(format!("{} has no node field {}", self.name(), quoted(name)))
                    .with_help(if known.is_empty() {
                        "it has none".into()
                    } else {
                        format!("it has {known}")
                    }));
            }
            if fields[..at].iter().any(|(earlier, _)| earlier.as_ref() == name) {
                return Err(Error::argument(format!("the field {name} is given twice")));
            }
            let bits = self.field_map.bits_of(name);
            if u128::from(*value) > ones(bits) {
                return Err(Error::argument(format!("{name}={value} does not fit the field's {bits} bits"))
                    .with_help(format!("use 0 to {}", ones(bits))));
            }
        }
        Ok(())
    }

    /// Checks `fields`, and that they leave no node field out.
    pub(crate) fn check_whole_node(&self, fields: &[(impl AsRef<str>, u64)]) -> Result<()> {
        self.check_fields(fields)?;
        match self.node_fields().find(|name| fields.iter().all(|(given, _)| given.as_ref() != *name)) {
            None => Ok(()),
            Some(name) => {
                let all: Vec<_> = self.node_fields().map(|field| format!("{field}=N")).collect();
                Err(Error::argument(format!("the node field {name} needs a value"))
                    .with_help(format!("pin each field: {}", all.join(", "))))
            }
        }
    }
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        (self.segments(), self.scale()) == (other.segments(), other.scale())
    }
}

impl Eq for Layout {}

impl std::hash::Hash for Layout {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.segments(), self.scale()).hash(state);
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for field in self.field_map.fields().filter(|field| field.role != Role::Fixed) {
            write!(f, "{}:{},", field.name, self.field_map.bits_of(&field.name))?;
        }
        write!(f, "epoch={}", self.epoch().to_string().trim_end_matches("T00:00:00Z"))?;
        match self.scale().tick_ns {
            1_000_000 => Ok(()),
            ns => write!(f, ",tick={}", exact(ns)),
        }
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Layout({self})")
    }
}

crate::base::text::serde_as_text!(Layout);
