//! A row of the table of formats: all that any tool knows of one.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::detection::{Alone, InText};
use super::fields::FieldMap;
use super::id::OtherId;
use super::making::Making;
use super::reading::Notes;
use super::traits::Traits;
use crate::base::bits::Bits;
use crate::{Id, Kind, Layout, Reading, Result};

/// One format. No member has a default, so the compiler shows what a new format has left unsaid.
pub(crate) struct Format {
    /// What users call it, in lower case. Its `fields` have the same name, unless it stands for several formats.
    pub name: &'static str,
    /// Its variant of the public [`Kind`], if it has one.
    pub kind: Option<Kind>,
    pub family: Family,
    /// The fields of the IDs that it makes: 160 bits at most, and no field across bit 128.
    pub fields: &'static FieldMap,
    /// The fields of an ID that was read, where they are not always those.
    pub fields_of: Option<fn(&Id) -> Cow<'static, FieldMap>>,
    /// How many bytes store an ID. None for a format that is only text.
    pub bytes: Option<usize>,
    pub parse: fn(&str) -> Result<Id>,
    pub carrier: Carrier,
    /// How it is told from other formats when a text stands alone. None if it cannot be.
    pub alone: Option<Alone>,
    pub in_text: InText,
    pub making: Making,
    /// Adds what is worth saying about one ID beyond its fields.
    pub notes: Option<fn(&Reading, &mut Notes)>,
    pub traits: Traits,
}

/// The formats that a tool may have to treat as a group.
pub(crate) enum Family {
    /// A UUID of any version.
    AnyUuid,
    /// A UUID that must be of the version in `fields`.
    UuidVersion,
    /// A v8 UUID whose fields a layout gives.
    UuidLayout,
    /// A UUID of any version in a text of its own, as in a TypeID.
    UuidText,
    /// A decimal integer whose fields a layout gives.
    IntegerLayout,
    /// A decimal integer, read under every preset that is plausible.
    AnyLayout { made_as: &'static Layout },
    /// An integer that has a text of its own, and is read in decimal too.
    IntegerText { read_as: &'static Layout, made_as: &'static Layout },
    /// A decimal integer with no fields.
    Ticket,
    /// Anything else.
    Text,
}

/// How an [`Id`] holds the format's bits.
pub(crate) enum Carrier {
    /// In a variant whose type prints itself.
    Variant(fn(Bits) -> Id),
    /// As bare bits.
    Bits {
        /// Appends the text.
        print: fn(Bits, &mut Vec<u8>),
        /// Whether a text spells these bits, which are no wider than the fields.
        is_valid: fn(Bits) -> bool,
    },
}

impl Format {
    pub fn kind(&'static self) -> Kind {
        self.kind.clone().unwrap_or(Kind::Other(FormatRef(self)))
    }

    /// The ID with these bits.
    #[inline]
    pub fn id(&'static self, bits: Bits) -> Id {
        match self.carrier {
            Carrier::Variant(id) => id(bits),
            Carrier::Bits { .. } => Id::Other(OtherId::new(self, bits)),
        }
    }

    /// `id`, which is of this format, with its fields.
    #[inline]
    pub fn reading(&self, id: Id) -> Reading {
        Reading::new(self.fields_of.map_or(Cow::Borrowed(self.fields), |fields_of| fields_of(&id)), id)
    }

    /// Whether its text is a decimal integer.
    pub fn is_decimal(&self) -> bool {
        matches!(self.family, Family::IntegerLayout | Family::AnyLayout { .. } | Family::Ticket)
    }

    pub fn is_uuid(&self) -> bool {
        matches!(self.family, Family::AnyUuid | Family::UuidVersion | Family::UuidLayout)
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A format that has no variant in [`Kind`] or [`Id`]. It compares by its name.
#[derive(Clone, Copy, Debug)]
pub struct FormatRef(pub(crate) &'static Format);

impl PartialEq for FormatRef {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl Eq for FormatRef {}

impl PartialOrd for FormatRef {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for FormatRef {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.name.cmp(other.0.name)
    }
}

impl Hash for FormatRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name.hash(state);
    }
}
