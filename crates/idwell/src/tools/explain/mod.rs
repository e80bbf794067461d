//! What a kind of ID can hold, what it gives away, and where it can be kept.

#[cfg(feature = "serde")]
mod json;
mod notes;
mod odds;
mod verdict;

use std::time::Duration;

pub use self::odds::Odds;
pub use self::verdict::{Answer, Verdict};
use crate::formats::common::fields::{FieldMap, Role};
use crate::formats::common::format::Format;
use crate::formats::common::making::Making;
use crate::formats::common::traits::Traits;
use crate::{Kind, Layout, Result, Segment, Timestamp};

/// A kind's bits and limits. With the `serde` feature, it serializes as the JSON of `idwell explain`.
///
/// ```
/// use idwell::explain::Explanation;
/// use idwell::Kind;
///
/// let twitter = Explanation::of(&"twitter".parse()?)?;
/// assert_eq!((twitter.nodes(), twitter.ids_per_second()), (Some(1024), Some(4_096_000.0)));
///
/// let v4 = Explanation::of(&Kind::Uuid4)?.with_count(1 << 46);
/// assert!(v4.odds().unwrap().probability() < 1e-9);
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Explanation {
    format: &'static Format,
    field_map: FieldMap,
    layout: Option<Layout>,
    count: Option<u128>,
}

impl Explanation {
    /// Explains `kind`. One that reads several formats, such as `uuid`, is explained as the one that it makes.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a [`Kind::Pool`], which its store must resolve.
    pub fn of(kind: &Kind) -> Result<Self> {
        let kind = kind.resolve()?;
        let layout = kind.made_as().cloned();
        let field_map = layout.as_ref().map_or(kind.fields(), |layout| &layout.field_map).clone();
        Ok(Self { format: kind.format, field_map, layout, count: None })
    }

    /// Adds the [`odds`](Self::odds) of a repeat among `count` IDs.
    #[must_use]
    pub fn with_count(self, count: u128) -> Self {
        Self { count: Some(count), ..self }
    }

    /// The kind's name, or the text of a layout that has none.
    pub fn kind(&self) -> &str {
        &self.field_map.name
    }

    /// The layout, if the kind has one.
    pub fn layout(&self) -> Option<&Layout> {
        self.layout.as_ref()
    }

    /// How many bits an ID takes.
    pub fn bits(&self) -> u32 {
        self.field_map.width()
    }

    /// The runs of bits from the top down. An integer is filled to 64 bits by a first run named `unused`.
    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        let unused =
            Segment::new("unused", Role::Fixed, if self.is_integer() { 64 - self.bits() } else { 0 });
        std::iter::once(unused)
            .filter(|unused| unused.bits > 0)
            .chain(self.field_map.segments.iter().cloned())
    }

    /// The first time that an ID can hold. None if it holds no time.
    pub fn begins(&self) -> Option<Timestamp> {
        Some(self.field_map.scale?.epoch())
    }

    /// The start of the last tick that can be generated. None if an ID holds no time.
    pub fn ends(&self) -> Option<Timestamp> {
        match &self.layout {
            Some(layout) => Some(layout.ends()),
            None => self.field_map.time(self.field_map.pack(|segment| segment.last() << segment.shift)),
        }
    }

    /// The smallest step of time that an ID shows. None if it holds no time.
    pub fn tick(&self) -> Option<Duration> {
        Some(Duration::from_nanos(self.field_map.scale?.tick_ns << self.field_map.dropped_time_bits()))
    }

    /// How many nodes the IDs tell apart. None for a kind that has no need of them.
    pub fn nodes(&self) -> Option<u128> {
        (self.bits_for(Role::Node) > 0 || self.has_sequence_for_each_tick())
            .then(|| self.values_of(Role::Node))
    }

    /// The most IDs that one node can make in a second. None where the format sets no limit.
    pub fn ids_per_second(&self) -> Option<f64> {
        if !self.has_sequence_for_each_tick() && !self.traits().is_one_per_tick {
            return None;
        }
        let each_tick = if self.traits().is_one_per_tick { 1 } else { self.values_of(Role::Sequence) };
        Some(each_tick as f64 * 1e9 / self.tick()?.as_nanos() as f64)
    }

    /// What anyone who sees an ID can learn from it, in words.
    pub fn reveals(&self) -> Vec<String> {
        notes::reveals(self)
    }

    /// Why the kind cannot be generated now, if it cannot.
    pub fn obstacle(&self) -> Option<String> {
        match self.format.making {
            Making::Never => Some(format!("{} can be read but not generated", self.kind())),
            _ => notes::obstacle(self.layout.as_ref()?),
        }
    }

    /// Whether the IDs fit a signed `bigint`, and a `javascript` number.
    pub fn fits(&self) -> Vec<Verdict> {
        verdict::fits(self)
    }

    /// Whether the IDs sort by time, in each place where that matters for the kind.
    pub fn sorts(&self) -> Vec<Verdict> {
        verdict::sorts(self)
    }

    /// The odds of a repeat among the IDs of [`with_count`](Self::with_count). None without a count.
    pub fn odds(&self) -> Option<Odds> {
        self.count.map(|count| Odds::new(self, count))
    }

    /// The bits as a Mermaid `packet-beta` diagram. Bit 0 is the top one.
    pub fn mermaid(&self) -> String {
        let (mut text, mut first) = (String::from("packet-beta\n"), 0);
        for Segment { name, bits, .. } in self.segments() {
            let place = if bits == 1 { first.to_string() } else { format!("{first}-{}", first + bits - 1) };
            text += &format!("{place}: \"{name}\"\n");
            first += bits;
        }
        text
    }

    fn traits(&self) -> &'static Traits {
        &self.format.traits
    }

    fn having(&self, role: Role) -> impl Iterator<Item = &Segment> {
        self.field_map.segments.iter().filter(move |segment| segment.role == role)
    }

    fn bits_for(&self, role: Role) -> u32 {
        self.having(role).map(Segment::bits).sum()
    }

    /// How many values the fields of `role` have together. They must be narrower than 128 bits.
    fn values_of(&self, role: Role) -> u128 {
        self.having(role).map(|segment| segment.last() + 1).product()
    }

    fn has_sequence_for_each_tick(&self) -> bool {
        self.field_map.scale.is_some() && self.bits_for(Role::Sequence) > 0
    }

    fn is_integer(&self) -> bool {
        self.bits() <= 64 && !self.is_only_text()
    }

    fn is_only_text(&self) -> bool {
        self.format.bytes.is_none()
    }

    /// When an ID first has one of its `top` highest bits set. The time must be its first field.
    fn outgrows(&self, top: u32) -> Option<Timestamp> {
        let tick = self.bits_for(Role::Time).checked_sub(top).map_or(0, |bits| 1_i128 << bits);
        Some(self.field_map.scale?.time_of(tick))
    }
}
