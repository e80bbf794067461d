//! Reading one number from each of millions of IDs: its time, or a field.

use super::Leniency;
use crate::base::bits::{Bits, ones};
use crate::base::text::quoted;
use crate::base::time::scale::Scale;
use crate::formats::common::fields::{FieldMap, Role, Segment};
use crate::formats::common::format::Family;
use crate::formats::common::resolved::Resolved;
use crate::formats::uuid::{fields, text};
use crate::formats::{integer, uuid};
use crate::sys::vectors;
use crate::{Error, Id, Inspector, Kind, Reading, Result, Uuid};

/// Reads the same number from each ID of a kind. It agrees with an [`Inspector`], and is quick for the usual spellings.
///
/// None stands for an ID that lacks the number, as a v4 or a serial number lacks a time.
#[derive(Debug)]
pub struct Picker {
    kind: Resolved<'static>,
    inspector: Inspector,
    /// None for the time.
    field: Option<String>,
    /// For a kind whose IDs all have the same fields, where the number is.
    place: Option<Place>,
    /// For a UUID, the same by its version.
    by_version: [Option<Place>; 16],
    /// For a layout of integers, the same in the form that suits a block of them.
    shift: Option<Shift>,
}

/// A number that is one run of an integer's bits: `origin + (id >> place & mask) × unit`.
#[derive(Clone, Copy, Debug)]
struct Shift {
    place: u32,
    mask: u64,
    origin: i64,
    /// Any x86-64 multiplies vectors by 32 bits faster than by 64.
    unit: u32,
    /// An ID below this may be a serial number.
    least: u64,
    /// An ID that has more bits is negative, or too wide for the layout.
    width: u32,
}

impl Shift {
    fn find(kind: &Resolved<'_>, place: &Place) -> Option<Self> {
        let field_map = &kind.read_as().filter(|layout| !layout.is_uuid())?.field_map;
        let (&[(lowest, mask, 0)], 1) = (&place.runs[..], place.divisor) else { return None };
        Some(Self {
            place: lowest,
            mask,
            origin: place.origin,
            unit: place.unit.try_into().ok()?,
            least: if integer::is_serial(field_map, 0) { integer::SERIALS_END } else { 0 },
            width: field_map.width().min(63),
        })
    }
}

/// Where a number's bits lie in an ID, and what it stands for: `origin + number × unit ÷ divisor`.
#[derive(Clone, Debug)]
struct Place {
    /// Each run's lowest bit in the ID, its mask, and its lowest bit in the number.
    runs: Vec<(u32, u64, u32)>,
    origin: i64,
    unit: i64,
    divisor: i64,
}

impl Place {
    /// None if there is no such number, or if some value of it would overflow.
    fn find(field_map: &FieldMap, field: Option<&str>) -> Option<Self> {
        let is_own =
            |run: &Segment| field.map_or(run.role == Role::Time, |name| run.listed && run.name == name);
        let own: Vec<_> = field_map.placed().filter(|(run, _)| is_own(run)).collect();
        let bits = own.iter().map(|(run, _)| run.shift + run.bits).max()?;
        let (origin, unit, divisor) = match field_map.scale.filter(|_| field.is_none()) {
            None => (0, 1, 1),
            Some(Scale { epoch_ms, tick_ns }) if tick_ns % 1000 == 0 => {
                (epoch_ms * 1000, tick_ns as i64 / 1000, 1)
            }
            Some(Scale { epoch_ms, tick_ns: 100 }) => (epoch_ms * 1000, 1, 10),
            Some(_) => return None,
        };
        i64::try_from(ones(bits)).ok()?.checked_mul(unit)?.checked_add(origin)?;
        let runs = own.iter().map(|(run, place)| (*place, ones(run.bits) as u64, run.shift)).collect();
        Some(Self { runs, origin, unit, divisor })
    }

    #[inline(always)]
    fn read(&self, id: Bits) -> i64 {
        let number = self
            .runs
            .iter()
            .fold(0, |number, &(place, mask, shift)| number | (id.run(place, 64) as u64 & mask) << shift)
            as i64;
        self.origin + if self.divisor == 1 { number * self.unit } else { number / self.divisor }
    }
}

impl Picker {
    /// For the time, in microseconds since 1970, rounded down.
    ///
    /// # Errors
    /// For a pool, and a kind that holds no time or names no one layout.
    pub fn time(kind: &Kind) -> Result<Self> {
        let picker = Self::new(kind, None)?;
        if maps_of(&picker.kind).iter().all(|field_map| field_map.scale.is_none()) {
            return Err(Error::argument(format!("{kind} holds no time")));
        }
        Ok(picker)
    }

    /// One for each of `names`, or without any, for each field that a [`Reading`] lists.
    ///
    /// # Errors
    /// For a pool, a kind that names no one layout or has no fields, and a field that it lacks or that has over 63 bits.
    pub fn fields(kind: &Kind, names: &[String]) -> Result<Vec<(String, Self)>> {
        let resolved = kind.resolve()?;
        let (mut known, mut wide) = (Vec::new(), Vec::new());
        for field_map in maps_of(&resolved) {
            for field in field_map.fields().filter(|field| field.listed) {
                let list = if field_map.bits_of(field.name()) > 63 { &mut wide } else { &mut known };
                if !list.contains(&field.name().to_owned()) {
                    list.push(field.name().to_owned());
                }
            }
        }
        if known.is_empty() {
            let why = if wide.is_empty() { "" } else { " that fit 63 bits" };
            return Err(Error::argument(format!("{kind} has no fields{why}")));
        }
        if let Some(name) = names.iter().find(|name| !known.contains(name)) {
            let why = if wide.contains(name) { " that fits 63 bits" } else { "" };
            return Err(Error::argument(format!("{kind} has no field {}{why}", quoted(name)))
                .with_help(format!("it has {}", known.join(", "))));
        }
        let names = if names.is_empty() { &known } else { names };
        names.iter().map(|name| Ok((name.clone(), Self::new(kind, Some(name))?))).collect()
    }

    fn new(kind: &Kind, field: Option<&str>) -> Result<Self> {
        let resolved = kind.resolve()?.into_owned();
        if resolved.is_any_layout() {
            return Err(Error::argument(
                "snowflake stands for every layout, and each reads other times and fields",
            )
            .with_help("name the layout, such as twitter or discord"));
        }
        let by_version = std::array::from_fn(|version| {
            let id = of_version(version);
            let is_admitted = resolved.format.is_uuid() && resolved.admits(&id.into());
            is_admitted.then(|| Place::find(&resolved.reading(id.into()).field_map, field))?
        });
        let is_uniform = resolved.format.fields_of.is_none() && !resolved.format.is_uuid();
        let place = is_uniform.then(|| Place::find(resolved.fields(), field)).flatten();
        Ok(Self {
            inspector: Inspector::new().leniency(Leniency::Cell).kind(kind.clone()),
            field: field.map(Into::into),
            shift: place.as_ref().and_then(|place| Shift::find(&resolved, place)),
            place,
            by_version,
            kind: resolved,
        })
    }

    /// Appends the number of each of `ids`, which are in the machine's byte order, and returns true. It appends nothing
    /// if any needs a closer look.
    ///
    /// The caller then reads each [alone](Self::integer). That is so for every ID with its top bit set, which in a signed
    /// column is a negative number.
    #[inline]
    pub fn integers(&self, ids: &[[u8; 8]], out: &mut Vec<i64>) -> bool {
        let Some(Shift { place, mask, origin, unit, least, width }) = self.shift else { return false };
        let first = out.len();
        // One loop without a branch, which the compiler turns into vector instructions.
        let seen = vectors::widest(
            #[inline(always)]
            || {
                let mut seen = 0;
                out.extend(ids.iter().map(|id| {
                    let id = u64::from_ne_bytes(*id);
                    // The difference has its top bit set if the ID is below `least`.
                    seen |= id | id.wrapping_sub(least);
                    origin + (id >> place & mask) as i64 * i64::from(unit)
                }));
                seen
            },
        );
        if seen >> width != 0 {
            out.truncate(first);
        }
        seen >> width == 0
    }

    /// # Errors
    /// If `id` is not of the kind.
    #[inline]
    pub fn integer(&self, id: i128) -> Result<Option<i64>> {
        match (u64::try_from(id).map(Id::Integer), self.kind.read_as()) {
            (Ok(id), Some(layout)) if !layout.is_uuid() && self.kind.admits(&id) => self.id(id),
            _ => self.inspect(&id.to_string()),
        }
    }

    /// # Errors
    /// If `text` is no ID of the kind.
    #[inline]
    pub fn text(&self, text: &[u8]) -> Result<Option<i64>> {
        if self.kind.format.is_uuid()
            && let Some(number) = text::decode(text).and_then(|id| self.uuid(id))
        {
            return Ok(Some(number));
        }
        self.other_text(text)
    }

    /// Reads an ID's own bytes, the highest first, or else its text.
    ///
    /// # Errors
    /// If `bytes` are neither.
    #[inline]
    pub fn bytes(&self, bytes: &[u8]) -> Result<Option<i64>> {
        let format = self.kind.format;
        if format.bytes != Some(bytes.len()) || format.is_decimal() {
            return self.text(bytes);
        }
        let (high, low) = bytes.split_at(bytes.len().saturating_sub(16));
        let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
        let id = format.id(Bits { high: number(high) as u32, low: number(low) });
        if self.kind.admits(&id) { self.id(id) } else { Err(self.kind.refusal(&id)) }
    }

    /// As [`bytes`](Self::bytes), where a text may have zeros after it.
    ///
    /// # Errors
    /// If `bytes` are neither an ID nor its text.
    #[inline]
    pub fn padded(&self, bytes: &[u8]) -> Result<Option<i64>> {
        let format = self.kind.format;
        match bytes.iter().rposition(|&byte| byte != 0) {
            None => Ok(None),
            Some(_) if format.bytes == Some(bytes.len()) && !format.is_decimal() => self.bytes(bytes),
            Some(last) => self.text(&bytes[..=last]),
        }
    }

    #[inline(always)]
    fn uuid(&self, id: Uuid) -> Option<i64> {
        Some(self.by_version[usize::from(fields::version(id)?)].as_ref()?.read(id.as_u128().into()))
    }

    fn other_text(&self, text: &[u8]) -> Result<Option<i64>> {
        let text = std::str::from_utf8(text).map_err(|_| {
            Error::id(format!(
                "these {} bytes are neither text nor an ID of the kind {}",
                text.len(),
                self.kind.name()
            ))
        })?;
        match self.kind.try_parse(text, |id| Some(*id)) {
            Some(id) => self.id(id),
            None if text.trim().is_empty() => Ok(None),
            None => self.inspect(text),
        }
    }

    #[inline]
    fn id(&self, id: Id) -> Result<Option<i64>> {
        let quick = match id {
            Id::Integer(..integer::SERIALS_END) => None,
            Id::Uuid(id) => self.uuid(id),
            _ => self.place.as_ref().map(|place| place.read(id.bits())),
        };
        quick.map_or_else(|| self.pick(&self.kind.reading_or_serial(id)), |number| Ok(Some(number)))
    }

    #[cold]
    fn inspect(&self, text: &str) -> Result<Option<i64>> {
        self.pick(&self.inspector.read(text)?[0])
    }

    fn pick(&self, reading: &Reading) -> Result<Option<i64>> {
        let Some(name) = &self.field else {
            let far =
                |_| Error::id(format!("the time of {} is too far off for a column of times", reading.id()));
            return reading
                .time()
                .map(|time| time.unix_ns().div_euclid(1000).try_into().map_err(far))
                .transpose();
        };
        Ok(reading.field(name).map(|value| value as i64))
    }
}

fn of_version(version: usize) -> Uuid {
    Uuid::from_u128(uuid::v8([0; 16]).as_u128() & !(0xf << 76) | (version as u128) << 76)
}

/// The fields of each sort of ID that `kind` admits.
fn maps_of(kind: &Resolved<'_>) -> Vec<FieldMap> {
    let map_of = |bits: u128| kind.reading(kind.format.id(bits.into())).field_map.into_owned();
    match kind.format.family {
        Family::AnyUuid | Family::UuidText => {
            (1..=8).map(|version| map_of(of_version(version).as_u128())).collect()
        }
        Family::Ticket => vec![map_of(0)],
        _ => vec![kind.fields().clone()],
    }
}
