//! The IDs of a period, as two bounds.

mod period;
pub(crate) mod predicate;

use std::ops::Range;

use jiff::tz::TimeZone;

use crate::formats::common::fields::Role;
use crate::formats::common::resolved::Resolved;
use crate::formats::common::traits::{Disorder, Order};
use crate::formats::uuid::fields::fixed_value;
use crate::{Error, Id, Kind, Result, Timestamp, TypeId};

/// The bounds of a period's IDs: each has `lower <= id < upper`, and no ID of another tick does.
///
/// The period is widened to whole ticks, and cut to the times that the kind can hold.
///
/// ```
/// use idwell::{IdRange, Layout};
///
/// let day = "2025-05-26T00:00+09:00".parse()?.."2025-05-27T00:00+09:00".parse()?;
/// let range = IdRange::new(&Layout::DISCORD.into(), day)?;
/// assert_eq!(range.lower().to_string(), "1376213218099200000");
/// assert_eq!(range.upper().unwrap().to_string(), "1376575605964800000");
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdRange {
    lower: Id,
    upper: Option<Id>,
    period: Range<Timestamp>,
    notes: Vec<String>,
}

impl IdRange {
    /// The IDs of `kind` in `period`. One that ends before the kind's epoch gives equal bounds.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a kind that does not sort by time, a pool that
    /// was not resolved, and a period that is empty, runs backward or starts after the kind's last tick.
    pub fn new(kind: &Kind, period: Range<Timestamp>) -> Result<Self> {
        let resolved = kind.resolved().ok_or_else(|| {
            Error::argument(format!("{kind} has a layout that only its store knows"))
                .with_help("resolve it with the store first")
        })?;
        let unsorted =
            |why: &Disorder| Error::argument(format!("{kind} {}", why.fault)).with_help(why.remedy);
        if let Order::Not(disorder) = &resolved.format.traits.order {
            return Err(unsorted(disorder));
        }
        let field_map = resolved.fields();
        let scale = field_map.scale.ok_or_else(|| unsorted(&Disorder::TIMELESS))?;
        period::check(&period)?;
        field_map.tick_at(period.start.max(scale.epoch()))?;

        let ticks = i128::from(field_map.last_tick()) + 1;
        let last_instant = Timestamp::from_unix_ns(period.end.unix_ns() - 1);
        let first = scale.wide_tick_of(period.start).max(0);
        let end = scale.wide_tick_of(last_instant).clamp(-1, ticks - 1) + 1;
        let covered = scale.time_of(first)..scale.time_of(end);
        let upper = match field_map.width() {
            _ if end < ticks => Some(least(&resolved, end)),
            width @ ..64 if resolved.format.is_decimal() => Some(Id::Integer(1 << width)),
            _ => None,
        };

        let (name, epoch) = (&field_map.name, scale.epoch());
        let mut notes = Vec::new();
        if end == 0 {
            notes.push(format!("the period ends before {name} begins at {epoch}, so no ID lies in it"));
        } else if period.start < epoch {
            notes.push(format!("the start is clamped to the epoch of {name}, {epoch}"));
        }
        if period.end > covered.end {
            notes.push(format!("the end is clamped to {}, when {name} runs out", covered.end));
        }
        if end > 0 && (covered.start < period.start || covered.end > period.end) {
            let Range { start, end } = covered;
            notes.push(format!("the period is widened to whole ticks of {name}: {start} to {end}"));
        }
        Ok(Self { lower: least(&resolved, first), upper, period: covered, notes })
    }

    /// As [`new`](Self::new), for times as [`Timestamp::parse_in`] reads them. `to` is left out of the period, even
    /// if it is a date. Without it, `from` must be a date, and means that whole day in `zone`.
    ///
    /// # Errors
    /// As those two, and for a time of day without `to`.
    pub fn parse_in(kind: &Kind, from: &str, to: Option<&str>, zone: &TimeZone) -> Result<Self> {
        Self::new(kind, period::parse(from, to, zone)?)
    }

    /// The same range for the TypeIDs with `prefix`.
    ///
    /// # Errors
    /// As [`TypeId::new`], and if the range is of another kind.
    pub fn with_prefix(self, prefix: &str) -> Result<Self> {
        let prefixed = |bound| match bound {
            Id::TypeId(id) => TypeId::new(prefix, id.uuid()).map(Id::TypeId),
            _ => Err(Error::argument("this kind cannot take a prefix").with_help("that is for typeid")),
        };
        Ok(Self { lower: prefixed(self.lower)?, upper: self.upper.map(prefixed).transpose()?, ..self })
    }

    /// The least ID of the period's first tick.
    pub fn lower(&self) -> Id {
        self.lower
    }

    /// The least ID after the period. There is none if the period reaches the greatest value of the ID's type.
    pub fn upper(&self) -> Option<Id> {
        self.upper
    }

    /// The times that the bounds stand for.
    pub fn period(&self) -> Range<Timestamp> {
        self.period.clone()
    }

    /// How that differs from the period asked for, in words that may change between releases.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// The least ID of `tick`. A UUID keeps its version and variant, since MariaDB's `UUID` type orders by them.
fn least(kind: &Resolved<'_>, tick: i128) -> Id {
    kind.format.id(kind.fields().pack(|segment| match segment.role {
        Role::Time => tick as u128,
        Role::Fixed => fixed_value(kind.fields(), segment),
        Role::Node | Role::Sequence | Role::Random | Role::Data => 0,
    }))
}
