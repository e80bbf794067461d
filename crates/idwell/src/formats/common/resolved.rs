//! A [`Kind`] as the tools work with it: a row of the table, and a layout if it has one.

use std::borrow::Cow;

use super::fields::FieldMap;
use super::format::{Carrier, Family, Format};
use crate::base::bits::Bits;
use crate::formats::uuid::{fields, versions};
use crate::formats::{integer, ksuid, nanoid, objectid, tsid, typeid, ulid, xid};
use crate::{Error, Id, Id64, Kind, Layout, Reading, Result};

#[derive(Clone, Debug)]
pub(crate) struct Resolved<'a> {
    pub format: &'static Format,
    /// The layout that the kind is, if it is one.
    pub layout: Option<Cow<'a, Layout>>,
}

impl Kind {
    /// None for a pool, whose format only its store knows.
    #[inline]
    pub(crate) fn resolved(&self) -> Option<Resolved<'_>> {
        let format = match self {
            Self::Uuid => &versions::ANY,
            Self::Uuid1 => &versions::V1,
            Self::Uuid2 => &versions::V2,
            Self::Uuid3 => &versions::V3,
            Self::Uuid4 => &versions::V4,
            Self::Uuid5 => &versions::V5,
            Self::Uuid6 => &versions::V6,
            Self::Uuid7 => &versions::V7,
            Self::Uuid8 => &versions::V8,
            Self::Nil => &versions::NIL,
            Self::Max => &versions::MAX,
            Self::ObjectId => &objectid::FORMAT,
            Self::Ulid => &ulid::FORMAT,
            Self::Ksuid => &ksuid::FORMAT,
            Self::Xid => &xid::FORMAT,
            Self::TypeId => &typeid::FORMAT,
            Self::NanoId => &nanoid::FORMAT,
            Self::Tsid => &tsid::FORMAT,
            Self::Snowflake => &integer::SNOWFLAKE,
            Self::Ticket => &integer::TICKET,
            Self::Other(format) => format.0,
            Self::Layout(layout) => return Some(Resolved::of_layout(Cow::Borrowed(layout))),
            Self::Pool(_) => return None,
        };
        Some(format.into())
    }

    /// As [`resolved`](Self::resolved), with the usual error for a pool.
    pub(crate) fn resolve(&self) -> Result<Resolved<'_>> {
        self.resolved().ok_or_else(|| {
            Error::argument(format!("only its store knows what {self} issues"))
                .with_help("give the pool's own kind, which its connection or generator can tell")
        })
    }
}

impl From<&'static Format> for Resolved<'_> {
    #[inline]
    fn from(format: &'static Format) -> Self {
        Self { format, layout: None }
    }
}

impl<'a> Resolved<'a> {
    pub fn of_layout(layout: Cow<'a, Layout>) -> Self {
        Self {
            format: if layout.is_uuid() { &versions::LAYOUT } else { &integer::LAYOUT },
            layout: Some(layout),
        }
    }

    pub fn into_owned(self) -> Resolved<'static> {
        Resolved { format: self.format, layout: self.layout.map(|layout| Cow::Owned(layout.into_owned())) }
    }

    /// The name that the kind was asked for by.
    pub fn name(&self) -> &str {
        self.layout.as_ref().map_or(self.format.name, |layout| layout.name())
    }

    pub fn kind(&self) -> Kind {
        self.layout.as_deref().map_or_else(|| self.format.kind(), |layout| layout.clone().into())
    }

    /// Whether it stands for every preset, and so names no one layout.
    #[inline]
    pub fn is_any_layout(&self) -> bool {
        matches!(self.format.family, Family::AnyLayout { .. })
    }

    pub fn fields(&self) -> &FieldMap {
        self.layout.as_ref().map_or(self.format.fields, |layout| &layout.field_map)
    }

    /// The one layout under which its IDs are read.
    pub fn read_as(&self) -> Option<&Layout> {
        match self.format.family {
            Family::IntegerText { read_as, .. } => Some(read_as),
            _ => self.layout.as_deref(),
        }
    }

    /// The layout under which its IDs are made.
    pub fn made_as(&self) -> Option<&Layout> {
        match self.format.family {
            Family::AnyLayout { made_as } | Family::IntegerText { made_as, .. } => Some(made_as),
            _ => self.layout.as_deref(),
        }
    }

    /// Reads a bare ID. Every tool parses through this or [`try_parse`](Self::try_parse).
    #[inline]
    pub fn parse(&self, text: &str) -> Result<Id> {
        let id = (self.format.parse)(text)?;
        if self.admits(&id) { Ok(id) } else { Err(self.refusal(&id)) }
    }

    /// As [`parse`](Self::parse), but gives the ID to `take`, and words no error for one of another version or width.
    #[inline(always)]
    pub fn try_parse<T>(&self, text: &str, take: impl FnOnce(&Id) -> Option<T>) -> Option<T> {
        match &(self.format.parse)(text) {
            Ok(id) if self.admits(id) => take(id),
            _ => None,
        }
    }

    /// Whether an ID of the format's type is one of this kind: of its version, or no wider than its fields.
    #[inline(always)]
    pub fn admits(&self, id: &Id) -> bool {
        match (&self.format.family, id) {
            (Family::UuidVersion, &Id::Uuid(id)) => versions::is_of(self.format, id),
            (Family::UuidLayout, &Id::Uuid(id)) => fields::version(id) == Some(8),
            (Family::Ticket | Family::IntegerLayout, Id::Integer(_)) | (_, Id::Other(_)) => {
                self.holds(id.bits())
            }
            _ => true,
        }
    }

    fn holds(&self, bits: Bits) -> bool {
        let is_valid = match self.format.carrier {
            Carrier::Bits { is_valid, .. } => is_valid,
            Carrier::Variant(_) => |_| true,
        };
        bits.width() <= self.fields().width() && is_valid(bits)
    }

    /// Why an ID is not [admitted](Self::admits).
    #[cold]
    pub fn refusal(&self, id: &Id) -> Error {
        let fault = match (&self.layout, *id) {
            (Some(layout), Id::Integer(id)) => layout.decode(id).err(),
            (Some(layout), Id::Uuid(id)) => layout.decode_uuid(id).err(),
            (None, Id::Integer(id)) => Id64::try_from(id).err(),
            (None, Id::Uuid(id)) => {
                Some(Error::id(format!("{id} is of the kind {}, not {}", fields::of(id).name, self.name())))
            }
            _ => None,
        };
        fault.unwrap_or_else(|| Error::id(format!("no {} has these bits", self.name())))
    }

    /// As [`reading`](Self::reading), except that a serial number from before a layout's Snowflakes gets no time.
    #[inline]
    pub fn reading_or_serial(&self, id: Id) -> Reading {
        match (&self.layout, id) {
            (Some(layout), Id::Integer(number)) if integer::is_serial(&layout.field_map, number) => {
                Reading::new(Cow::Borrowed(&integer::SERIAL), id)
            }
            _ => self.reading(id),
        }
    }

    /// `id`, which is of this kind, with its fields.
    #[inline]
    pub fn reading(&self, id: Id) -> Reading {
        match &self.layout {
            Some(layout) => Reading::new(Cow::Owned(layout.field_map.clone()), id),
            None => self.format.reading(id),
        }
    }
}
