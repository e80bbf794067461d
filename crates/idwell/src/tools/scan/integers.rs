//! Which layouts could have issued an integer, by a shift and two comparisons each.

use std::borrow::Cow;

use crate::base::time::NS_PER_SECOND;
use crate::base::time::scale::Scale;
use crate::formats::common::fields::FieldMap;
use crate::formats::layout::presets::{self, Preset};
use crate::tools::inspect::integer::{SKEW, unix_times};
use crate::{Id, Layout, Reading, Timestamp};

/// A custom layout's IDs count from this long after its epoch, so that a serial number is not taken for one.
const INFANCY_NS: i128 = 86_400 * NS_PER_SECOND;

/// A layout, and when it began to issue.
#[derive(Clone, Debug)]
pub(super) struct Scheme {
    field_map: Cow<'static, FieldMap>,
    scale: Scale,
    width: u32,
    time_shift: u32,
    since_ns: i128,
}

impl Scheme {
    pub fn presets() -> Vec<Self> {
        presets::GUESSED.iter().map(Self::preset).collect()
    }

    pub fn of(layout: &Layout) -> Self {
        let custom =
            || Self::new(Cow::Owned(layout.field_map.clone()), layout, layout.epoch().unix_ns() + INFANCY_NS);
        presets::named(layout.name()).map_or_else(custom, Self::preset)
    }

    fn preset(preset: &'static Preset) -> Self {
        Self::new(
            Cow::Borrowed(&preset.layout.field_map),
            &preset.layout,
            i128::from(preset.since) * NS_PER_SECOND,
        )
    }

    fn new(field_map: Cow<'static, FieldMap>, layout: &Layout, since_ns: i128) -> Self {
        let width = field_map.width();
        Self {
            scale: layout.scale(),
            width,
            time_shift: width - field_map.bits_of("time"),
            since_ns,
            field_map,
        }
    }

    /// Whether so few bits lie below its time that its IDs have 16 digits at most for decades.
    pub fn is_narrow(&self) -> bool {
        self.time_shift <= 12
    }

    /// Whether `id` fits, with a time from the scheme's start until `until_ns`.
    #[inline]
    pub fn could_issue(&self, id: u64, until_ns: i128) -> bool {
        u128::from(id) >> self.width == 0
            && (self.since_ns..until_ns).contains(&self.scale.time_of(id >> self.time_shift).unix_ns())
    }

    #[inline]
    pub fn reading(&self, id: Id) -> Reading {
        Reading::new(self.field_map.clone(), id)
    }
}

/// The present, as the two limits that depend on it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Present {
    seconds: i128,
    /// Where the future begins.
    pub until_ns: i128,
}

impl Present {
    pub fn at(now: Timestamp) -> Self {
        let seconds = now.unix_ns() / NS_PER_SECOND;
        Self { seconds, until_ns: (seconds + SKEW).saturating_mul(NS_PER_SECOND) }
    }

    /// Whether `number` is a likely Unix time in a unit of which a second has `per_second`.
    #[inline]
    pub fn is_unix_time(self, number: u64, per_second: u64) -> bool {
        unix_times(self.seconds).contains(&i128::from(number / per_second))
    }
}
