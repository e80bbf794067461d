//! An ID of any kind, and the integer IDs that generators issue.

use std::fmt;
use std::str::FromStr;

use super::format::{Carrier, Format, FormatRef};
use crate::base::bits::Bits;
use crate::base::codec::{ascii, decimal};
use crate::formats::{integer, ksuid, nanoid, objectid, tsid, typeid, ulid, uuid, xid};
use crate::{Error, Ksuid, NanoId, ObjectId, Result, Tsid, TypeId, Ulid, Uuid, Xid};

/// An ID of any kind. It prints as its canonical text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Id {
    /// A UUID of any version or variant.
    Uuid(Uuid),
    /// A MongoDB ObjectId.
    ObjectId(ObjectId),
    /// A Snowflake or a ticket.
    Integer(u64),
    /// A ULID.
    Ulid(Ulid),
    /// A KSUID.
    Ksuid(Ksuid),
    /// An xid.
    Xid(Xid),
    /// A TypeID.
    TypeId(TypeId),
    /// A NanoID.
    NanoId(NanoId),
    /// A TSID, as text.
    Tsid(Tsid),
    #[doc(hidden)]
    Other(OtherId),
}

/// An ID of a format that has no type of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OtherId {
    format: FormatRef,
    bits: Bits,
}

impl OtherId {
    pub(super) fn new(format: &'static Format, bits: Bits) -> Self {
        Self { format: FormatRef(format), bits }
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self.format.0.carrier {
            Carrier::Bits { print, .. } => print(self.bits, out),
            Carrier::Variant(id) => id(self.bits).write(out),
        }
    }
}

/// How an integer that was leased for a kind is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerForm {
    /// As a number.
    Decimal,
    /// As a TSID's text.
    Tsid,
}

impl IntegerForm {
    /// `integer` in this form.
    #[inline]
    pub fn id(self, integer: u64) -> Id {
        match self {
            Self::Decimal => Id::Integer(integer),
            Self::Tsid => Id::Tsid(integer.into()),
        }
    }

    /// Appends the text of each of `integers`, and then `separator`.
    #[inline]
    pub fn write_each(self, integers: impl Iterator<Item = u64>, separator: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Decimal => decimal::write_each(integers, separator, out),
            Self::Tsid => integers.for_each(|integer| {
                self.id(integer).write(out);
                out.extend_from_slice(separator);
            }),
        }
    }
}

impl Id {
    /// Appends the canonical text, which is ASCII.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Uuid(id) => out.extend_from_slice(&uuid::encode(*id)),
            Self::ObjectId(id) => out.extend_from_slice(&id.encode()),
            Self::Integer(id) => decimal::write(*id, out),
            Self::Ulid(id) => out.extend_from_slice(&id.encode()),
            Self::Ksuid(id) => out.extend_from_slice(&id.encode()),
            Self::Xid(id) => out.extend_from_slice(&id.encode()),
            Self::TypeId(id) => out.extend(id.text()),
            Self::NanoId(id) => out.extend_from_slice(&id.encode()),
            Self::Tsid(id) => out.extend_from_slice(&id.encode()),
            Self::Other(id) => id.write(out),
        }
    }

    #[inline]
    pub(crate) fn bits(&self) -> Bits {
        match self {
            Self::Uuid(id) => id.as_u128().into(),
            Self::ObjectId(id) => id.to_u128().into(),
            Self::Integer(id) => u128::from(*id).into(),
            Self::Ulid(Ulid(bits)) | Self::NanoId(NanoId(bits)) => (*bits).into(),
            Self::Ksuid(id) => id.0,
            Self::Xid(id) => id.0.to_u128().into(),
            Self::TypeId(id) => id.uuid().as_u128().into(),
            Self::Tsid(id) => u128::from(u64::from(*id)).into(),
            Self::Other(id) => id.bits,
        }
    }

    /// The widest format that it is of: any UUID for a UUID, and any layout for an integer.
    pub(crate) fn format(&self) -> &'static Format {
        match self {
            Self::Uuid(_) => &uuid::versions::ANY,
            Self::ObjectId(_) => &objectid::FORMAT,
            Self::Integer(_) => &integer::SNOWFLAKE,
            Self::Ulid(_) => &ulid::FORMAT,
            Self::Ksuid(_) => &ksuid::FORMAT,
            Self::Xid(_) => &xid::FORMAT,
            Self::TypeId(_) => &typeid::FORMAT,
            Self::NanoId(_) => &nanoid::FORMAT,
            Self::Tsid(_) => &tsid::FORMAT,
            Self::Other(id) => id.format.0,
        }
    }

    /// The message leaves the ID out: it may have been revealed from a token, for someone who must not see it.
    fn is_not(&self, wanted: &str) -> Error {
        Error::id(format!("an ID of the kind {} is not {wanted}", self.format().name))
    }

    /// If it is a TypeID, the same with the prefix of `model`. Bits alone do not carry one.
    #[inline]
    pub(crate) fn with_prefix_of(mut self, model: Option<&TypeId>) -> Self {
        if let (Self::TypeId(id), Some(model)) = (&mut self, model) {
            *id = model.with_uuid(id.uuid());
        }
        self
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::with_capacity(36);
        self.write(&mut text);
        f.pad(ascii(&text))
    }
}

/// As its text. It does not deserialize, since a text alone does not tell its kind.
#[cfg(feature = "serde")]
impl serde::Serialize for Id {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A Snowflake or a ticket. It is below 2^63, so it fits a database's `bigint`.
///
/// It serializes as a string, because JavaScript rounds numbers above 2^53.
///
/// ```
/// let id: idwell::Id64 = "175928847299117063".parse()?;
/// assert_eq!(i64::from(id), 175928847299117063);
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id64(u64);

impl Id64 {
    /// `id` is below 2^63.
    #[doc(hidden)]
    #[inline(always)]
    pub const fn issued(id: u64) -> Self {
        Self(id)
    }
}

impl From<Id64> for i64 {
    #[inline]
    fn from(id: Id64) -> Self {
        id.0 as i64
    }
}

impl From<Id64> for u64 {
    #[inline]
    fn from(id: Id64) -> Self {
        id.0
    }
}

impl From<Id64> for Id {
    #[inline]
    fn from(id: Id64) -> Self {
        Self::Integer(id.0)
    }
}

impl From<u64> for Id {
    #[inline]
    fn from(id: u64) -> Self {
        Self::Integer(id)
    }
}

impl TryFrom<Id> for Id64 {
    type Error = Error;

    fn try_from(id: Id) -> Result<Self> {
        match id {
            Id::Integer(id) => id.try_into().map_err(|_| Error::id("the ID does not fit 63 bits")),
            _ => Err(id.is_not("an integer")),
        }
    }
}

macro_rules! conversions {
    ($($kind:ident $what:literal),+) => {$(
        impl From<$kind> for Id {
            #[inline]
            fn from(id: $kind) -> Self {
                Self::$kind(id)
            }
        }

        impl TryFrom<Id> for $kind {
            type Error = Error;

            fn try_from(id: Id) -> Result<Self> {
                if let Id::$kind(id) = id { Ok(id) } else { Err(id.is_not($what)) }
            }
        }
    )+};
}

conversions!(Uuid "a UUID", ObjectId "an ObjectId", Ulid "a ULID");

impl TryFrom<i64> for Id64 {
    type Error = Error;

    fn try_from(id: i64) -> Result<Self> {
        u64::try_from(id).map(Self).map_err(|_| Error::id(format!("{id} is negative, and no ID is")))
    }
}

impl TryFrom<u64> for Id64 {
    type Error = Error;

    fn try_from(id: u64) -> Result<Self> {
        i64::try_from(id).map(|_| Self(id)).map_err(|_| Error::id(format!("{id} does not fit 63 bits")))
    }
}

impl FromStr for Id64 {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        integer::parse(text)?.try_into()
    }
}

impl fmt::Display for Id64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

crate::base::text::serde_as_text!(Id64);
