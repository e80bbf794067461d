//! Repeatable test data.
//!
//! Users keep fixtures made here, so every draw and its order is fixed for good. The arithmetic is on whole numbers
//! alone, never on bytes or floats, and so is the same on every platform.

use std::time::Duration;

use super::MakerOptions;
use crate::format::{Bits, Format, Role, ones};
use crate::time::duration::rough;
use crate::uuid::Domain;
use crate::uuid::gregorian::MULTICAST;
use crate::{Error, Id, Kind, Ksuid, NanoId, ObjectId, Result, Timestamp, TypeId, Ulid, Uuid};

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
    kind: Kind,
    prefixed: TypeId,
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
        if matches!(kind, Kind::Pool(_)) {
            return refuse(
                format!("test data could repeat the real IDs of {kind}"),
                "name its layout instead",
            );
        }
        if options.name.is_some() || options.data.is_some() {
            return refuse(
                "a name or data fixes the ID, and leaves nothing to a seed".into(),
                "give one or the other",
            );
        }
        let most = if matches!(kind, Kind::Nil | Kind::Max) { 1 } else { MOST };
        if count > most {
            return refuse(format!("{count} IDs of {kind} would repeat"), &format!("ask for {most} at most"));
        }
        let shape = kind.integer_layout().map_or_else(|| kind.clone(), Kind::Layout);
        MakerOptions { at: None, ..options.clone() }.check_all_apply_to(&shape)?;
        let timed = shape.format().filter(|format| format.scale.is_some());
        if timed.is_some() && options.at.is_none() {
            return Err(Error::argument(format!("seeded IDs of {kind} need a time to start at")));
        }
        if let Kind::Layout(layout) = &shape {
            layout.check_fields(&options.fields)?;
        }
        let mould = Mould::new(&shape, options);
        let period = timed
            .zip(options.at)
            .map(|(format, at)| Period::new(&shape, format, at, over, count, mould.room()));
        Ok(Self {
            kind: kind.clone(),
            prefixed: TypeId::new(options.prefix.as_deref().unwrap_or(""), Uuid::nil())?,
            period: period.transpose()?,
            mould,
            draws: SplitMix::new(seed),
            index: 0,
            count,
        })
    }

    fn id_of(&self, bits: Bits) -> Id {
        let (id, integer) = (Uuid::from_u128(bits.low), bits.low as u64);
        let object_id = || ObjectId::from_parts((bits.low >> 64) as u32, integer);
        match &self.kind {
            Kind::ObjectId => Id::ObjectId(object_id()),
            Kind::Xid => Id::Xid(object_id().into()),
            Kind::Ulid => Id::Ulid(Ulid(bits.low)),
            Kind::Ksuid => Id::Ksuid(Ksuid(bits)),
            Kind::TypeId => Id::TypeId(self.prefixed.with_uuid(id)),
            Kind::NanoId => Id::NanoId(NanoId(bits.low)),
            Kind::Tsid => Id::Tsid(integer.into()),
            Kind::Snowflake => Id::Integer(integer),
            Kind::Ticket => Id::Integer(self.index),
            Kind::Layout(layout) if !layout.is_uuid() => Id::Integer(integer),
            _ => Id::Uuid(id),
        }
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
        Some(self.id_of(bits))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = usize::try_from(self.count - self.index).ok();
        (left.unwrap_or(usize::MAX), left)
    }
}

/// An ID's bits apart from its time: those that are the same in the whole run, and the places of the rest.
#[derive(Clone, Copy, Debug, Default)]
struct Mould {
    fixed: u128,
    free: u128,
}

impl Mould {
    fn new(kind: &Kind, options: &MakerOptions) -> Self {
        use Kind::{Uuid1, Uuid2, Uuid3, Uuid4, Uuid5, Uuid6, Uuid7, Uuid8};
        let Some(format) = kind.format() else { return Self::default() };
        let versions = [Uuid1, Uuid2, Uuid3, Uuid4, Uuid5, Uuid6, Uuid7, Uuid8];
        let version = match kind {
            Kind::Uuid | Kind::TypeId => 7,
            _ => versions.iter().position(|known| known == kind).map_or(8, |at| at as u128 + 1),
        };
        let (domain, local_id) = options.local.unwrap_or((Domain::Person, 0));
        let node = options.node.map(|bytes| bytes.iter().fold(0, |node, &byte| node << 8 | u128::from(byte)));
        let stated = |name: &str, role| match (role, name) {
            (Role::Time, _) | (Role::Fixed, "nil") => Some(0),
            (Role::Fixed, "version") => Some(version),
            (Role::Fixed, "variant") => Some(0b10),
            (Role::Fixed, _) => Some(u128::MAX),
            (Role::Data, "domain") => Some(domain as u128),
            (Role::Data, "local_id") => Some(local_id.into()),
            (Role::Node, "node") if node.is_some() => node,
            _ => options.fields.iter().find(|(given, _)| given == name).map(|&(_, value)| value.into()),
        };
        let fixed = format.pack(|field| stated(field.name(), field.role).unwrap_or(0)).low;
        let free = format.pack(|field| stated(field.name(), field.role).map_or(u128::MAX, |_| 0)).low;
        // A node that is no real address must say so.
        let mark = if matches!(kind, Uuid1 | Uuid2 | Uuid6) && node.is_none() { MULTICAST.into() } else { 0 };
        Self { fixed: fixed | mark, free: free & !mark }
    }

    /// The highest number that the free places hold.
    fn room(self) -> u128 {
        ones(self.free.count_ones())
    }

    /// Deals the low bits of `number` into the free places, which keeps numbers in order.
    fn fill(self, mut number: u128) -> u128 {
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
    format: Format,
    /// The low bits of time that the ID leaves out, as a v2 does. Ticks here are counted without them.
    dropped: u32,
    first: u128,
    ticks: u128,
}

impl Period {
    fn new(
        kind: &Kind,
        format: &Format,
        at: Timestamp,
        over: Option<Duration>,
        count: u64,
        room: u128,
    ) -> Result<Self> {
        let times = format.segments.iter().filter(|segment| segment.role == Role::Time);
        let dropped = times.map(|segment| segment.shift).min().unwrap_or(0);
        let tick_at = |time| format.tick_at(time).map(|tick| u128::from(tick >> dropped));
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
        let last = match kind {
            Kind::Layout(layout) => layout.last_tick().into(),
            _ => ones(format.bits_of("time") - dropped),
        };
        if first + ticks - 1 > last {
            return Err(Error::argument(format!(
                "{kind} runs out of time bits before the last of these IDs"
            ))
            .with_help("start earlier, or ask for fewer IDs or a shorter period"));
        }
        Ok(Self { format: format.clone(), dropped, first, ticks })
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
        let bits = self.format.pack(|field| if field.role == Role::Time { time } else { 0 });
        (bits, rank * top + rank + draws.up_to(top))
    }
}

/// SplitMix64. Its output is a one-to-one function of a counter, which is what keeps IDs without a time apart.
#[derive(Clone, Debug)]
struct SplitMix(u64);

impl SplitMix {
    fn new(seed: u64) -> Self {
        Self(Self(seed).draw())
    }

    fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn wide(&mut self) -> u128 {
        u128::from(self.draw()) << 64 | u128::from(self.draw())
    }

    fn up_to(&mut self, top: u128) -> u128 {
        let number = self.wide();
        top.checked_add(1).map_or(number, |bound| number % bound)
    }
}
