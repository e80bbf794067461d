//! Repeatable test data.
//!
//! Users keep fixtures made here, so every draw and its order is fixed for good. The arithmetic is on whole numbers
//! alone, never on bytes or floats, and so is the same on every platform.

use std::borrow::Cow;
use std::time::Duration;

use super::MakerOptions;
use crate::base::bits::{Bits, ones};
use crate::base::time::duration::rough;
use crate::formats::common::fields::{FieldMap, Role, Segment};
use crate::formats::common::format::{Family, Format};
use crate::formats::common::making::Making;
use crate::formats::common::resolved::Resolved;
use crate::formats::uuid::gregorian::MULTICAST;
use crate::formats::uuid::{Domain, fields};
use crate::{Error, Id, Kind, Result, Timestamp, TypeId};

/// Each ID without a time takes two draws, and no draw repeats within 2^64.
const MOST: u64 = (1 << 63) - 1;

/// Test data: IDs that are the same for the same arguments, on every platform and in every release.
///
/// They come in time order, spread evenly over a period, and none repeats within a run. They are predictable and
/// reserved nowhere, so keep them apart from real IDs.
///
/// ```
/// use std::time::Duration;
/// use idwell::{Kind, MakerOptions, Seeded};
///
/// let options = MakerOptions::new().at("2025-01-01".parse()?);
/// let run = || Seeded::new(&Kind::Snowflake, &options, 7, 100, Some(Duration::from_secs(3600)));
/// assert!(run()?.eq(run()?));
/// assert!(run()?.is_sorted());
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Seeded {
    format: &'static Format,
    prefixed: Option<TypeId>,
    mould: Mould,
    period: Option<Period>,
    draws: SplitMix,
    index: u64,
    count: u64,
}

impl Seeded {
    /// `count` IDs of `kind` from `seed`.
    ///
    /// They start at the options' [time](MakerOptions::at), which a kind without one ignores, and end before `over`
    /// has passed. Without `over` they fill as few ticks as hold them. Node fields that are not pinned are drawn.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a pool, an option that cannot be used, a time that
    /// is missing or that the kind cannot hold, and more IDs than the period has room for.
    pub fn new(
        kind: &Kind,
        options: &MakerOptions,
        seed: u64,
        count: u64,
        over: Option<Duration>,
    ) -> Result<Self> {
        let refuse = |why: String, help: &str| Err(Error::argument(why).with_help(help));
        let Some(resolved) = kind.resolved() else {
            return refuse(
                format!("test data could repeat the real IDs of {kind}"),
                "name its layout instead",
            );
        };
        if options.name.is_some() || options.data.is_some() {
            return refuse(
                "a name or data fixes the ID, and leaves nothing to a seed".into(),
                "give one or the other",
            );
        }
        let most = if matches!(resolved.format.making, Making::Constant(_)) { 1 } else { MOST };
        if count > most {
            return refuse(format!("{count} IDs of {kind} would repeat"), &format!("ask for {most} at most"));
        }
        let made =
            resolved.made_as().map_or(resolved.clone(), |layout| Resolved::of_layout(Cow::Borrowed(layout)));
        MakerOptions { at: None, ..options.clone() }.check_all_apply_to(&made)?;
        let is_timed = made.fields().scale.is_some();
        if is_timed && options.at.is_none() {
            return Err(Error::argument(format!("seeded IDs of {kind} need a time to start at")));
        }
        if let Some(layout) = &made.layout {
            layout.check_fields(&options.fields)?;
        }
        let mould = Mould::new(&made, options);
        let period =
            options.at.filter(|_| is_timed).map(|at| Period::new(&made, at, over, count, mould.room()));
        Ok(Self {
            format: resolved.format,
            prefixed: options.prefix_model()?,
            period: period.transpose()?,
            mould,
            draws: SplitMix::new(seed),
            index: 0,
            count,
        })
    }
}

impl Iterator for Seeded {
    type Item = Id;

    fn next(&mut self) -> Option<Id> {
        if self.index == self.count {
            return None;
        }
        let (mut bits, free) = match &self.period {
            Some(period) => period.place(self.index, self.count, self.mould.room(), &mut self.draws),
            None => (Bits::default(), self.draws.wide()),
        };
        bits.low |= self.mould.fill(free);
        self.index += 1;
        let is_counted = matches!(self.format.family, Family::Ticket);
        let id = self.format.id(if is_counted { u128::from(self.index).into() } else { bits });
        Some(id.with_prefix_of(self.prefixed.as_ref()))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = usize::try_from(self.count - self.index).ok();
        (left.unwrap_or(usize::MAX), left)
    }
}

/// An ID's bits apart from its time: those that are the same in the whole run, and the places of the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Mould {
    fixed: u128,
    free: u128,
}

impl Mould {
    pub fn new(kind: &Resolved<'_>, options: &MakerOptions) -> Self {
        let field_map = kind.fields();
        let (domain, local_id) = options.local.unwrap_or((Domain::Person, 0));
        let node = options.node.map(|bytes| bytes.iter().fold(0, |node, &byte| node << 8 | u128::from(byte)));
        let stated = |field: &Segment| match (field.role, field.name()) {
            (Role::Time, _) => Some(0),
            (Role::Fixed, _) => Some(fields::fixed_value(field_map, field)),
            (Role::Data, "domain") => Some(domain as u128),
            (Role::Data, "local_id") => Some(local_id.into()),
            (Role::Node, "node") if node.is_some() => node,
            (_, name) => {
                options.fields.iter().find(|(given, _)| given == name).map(|&(_, value)| value.into())
            }
        };
        let fixed = field_map.pack(|field| stated(field).unwrap_or(0)).low;
        let free = field_map.pack(|field| stated(field).map_or(u128::MAX, |_| 0)).low;
        // A node that is no real address must say so.
        let mark = if kind.format.making.has_node() && node.is_none() { MULTICAST.into() } else { 0 };
        Self { fixed: fixed | mark, free: free & !mark }
    }

    /// The highest number that the free places hold.
    pub fn room(self) -> u128 {
        ones(self.free.count_ones())
    }

    /// Deals the low bits of `number` into the free places, which keeps numbers in order.
    pub fn fill(self, mut number: u128) -> u128 {
        let (mut bits, mut free) = (self.fixed, self.free);
        while free != 0 {
            let place = free.trailing_zeros();
            let width = (free >> place).trailing_ones();
            bits |= (number & ones(width)) << place;
            free &= !(ones(width) << place);
            number = number.unbounded_shr(width);
        }
        bits
    }
}

/// The ticks that a run is spread over.
#[derive(Clone, Debug)]
struct Period {
    field_map: FieldMap,
    /// The low bits of time that the ID leaves out, as a v2 does. Ticks here are counted without them.
    dropped: u32,
    first: u128,
    ticks: u128,
}

impl Period {
    fn new(
        made: &Resolved<'_>,
        at: Timestamp,
        over: Option<Duration>,
        count: u64,
        room: u128,
    ) -> Result<Self> {
        let (kind, field_map) = (made.name(), made.fields());
        let dropped = field_map.dropped_time_bits();
        let tick_at = |time| field_map.tick_at(time).map(|tick| u128::from(tick >> dropped));
        let (first, per_tick) = (tick_at(at)?, room.saturating_add(1));
        let needed = u128::from(count).div_ceil(per_tick).max(1);
        let ticks = match over {
            Some(over) => tick_at(at.plus(over.saturating_sub(Duration::from_nanos(1))))? - first + 1,
            None => needed,
        };
        if ticks < needed {
            let (period, most) = (rough(over.unwrap_or_default()), ticks * per_tick);
            return Err(Error::argument(format!("{period} has room for {most} IDs of {kind}, not {count}"))
                .with_help("ask for fewer, lengthen the period, or pin fewer fields"));
        }
        let last = match &made.layout {
            Some(layout) => layout.last_tick().into(),
            None => ones(field_map.bits_of("time") - dropped),
        };
        if first + ticks - 1 > last {
            return Err(Error::argument(format!(
                "{kind} runs out of time bits before the last of these IDs"
            ))
            .with_help("start earlier, or ask for fewer IDs or a shorter period"));
        }
        Ok(Self { field_map: field_map.clone(), dropped, first, ticks })
    }

    /// The time bits of ID number `index`, and the number for its free places.
    ///
    /// Each ID draws within a share of its own: of the period, or where IDs outnumber ticks, of its tick's numbers.
    /// So the pairs strictly rise, with nothing to remember or sort.
    fn place(&self, index: u64, count: u64, room: u128, draws: &mut SplitMix) -> (Bits, u128) {
        let (index, count, ticks) = (u128::from(index), u128::from(count), self.ticks);
        let start = index * ticks / count;
        let (tick, rank, peers) = if count <= ticks {
            (start + draws.up_to((index + 1) * ticks / count - start - 1), 0, 1)
        } else {
            let first_in = |tick: u128| (tick * count).div_ceil(ticks);
            (start, index - first_in(start), first_in(start + 1) - first_in(start))
        };
        let top = (room - (peers - 1)) / peers;
        let time = (self.first + tick) << self.dropped;
        let bits = self.field_map.pack(|field| if field.role == Role::Time { time } else { 0 });
        (bits, rank * top + rank + draws.up_to(top))
    }
}

/// SplitMix64. Its output is a one-to-one function of a counter, which is what keeps IDs without a time apart.
#[derive(Clone, Debug)]
pub(super) struct SplitMix(u64);

impl SplitMix {
    pub fn new(seed: u64) -> Self {
        Self(Self(seed).draw())
    }

    pub fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn wide(&mut self) -> u128 {
        u128::from(self.draw()) << 64 | u128::from(self.draw())
    }

    fn up_to(&mut self, top: u128) -> u128 {
        let number = self.wide();
        top.checked_add(1).map_or(number, |bound| number % bound)
    }
}
