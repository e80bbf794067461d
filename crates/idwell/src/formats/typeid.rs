//! TypeID 0.3: a prefix that names a type, and a UUID in lower-case base 32.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::common::detection::{Alone, IfNumber, InText, MILLENNIUM, Token, WordRule};
use super::common::fields::FieldMap;
use super::common::format::{Carrier, Family, Format};
use super::common::making::{AtTick, Making, Steps};
use super::common::ordered;
use super::common::reading::Notes;
use super::common::traits::{Chance, Order, Traits};
use super::uuid::{self, fields, v7};
use crate::base::codec::{ascii, crockford};
use crate::base::text::{self, quoted};
use crate::base::time::scale::Scale;
use crate::{Error, ErrorKind, Id, Kind, Reading, Result, Timestamp, Uuid};

pub(crate) const MAX_PREFIX: usize = 63;

/// What is made: a v7.
static FIELDS: FieldMap = FieldMap {
    name: Cow::Borrowed("typeid"),
    segments: Cow::Borrowed(fields::V7_SEGMENTS),
    scale: Some(Scale::UNIX_MS),
};

pub(crate) static FORMAT: Format = Format {
    name: "typeid",
    kind: Some(Kind::TypeId),
    family: Family::UuidText,
    fields: &FIELDS,
    fields_of: Some(|id| Cow::Owned(FieldMap { name: "typeid".into(), ..fields::of(inside(id)).clone() })),
    bytes: Some(16),
    parse: |text| text.parse().map(Id::TypeId),
    carrier: Carrier::Variant(|bits| bare(Uuid::from_u128(bits.low))),
    // It is unmistakable whatever its time.
    alone: Some(Alone {
        lengths: &[26],
        mark: Some(|text| text.len() > 26 && text.contains('_')),
        if_number: IfNumber::FormatAfterZero,
        since: None,
    }),
    in_text: InText::Word(WordRule { length: 26, read: find, resembles_base64: false }),
    making: Making::Plain(Steps {
        now: || v7::checked(&FIELDS).map(bare),
        write_many: None,
        at: Some(AtTick {
            counter_bits: ordered::FIXED_TIME_BITS,
            id: |tick, count| bare(v7::counted(tick, count)),
        }),
        takes_prefix: true,
    }),
    notes: Some(notes),
    traits: Traits {
        order: Order::ByTime { as_text: "within one prefix, in a byte-order collation" },
        reveals: &[ordered::REVEALS, "its type, in the prefix"],
        chance: Chance::Counted,
        is_one_per_tick: false,
    },
};

/// The TypeID of `uuid` with no prefix.
#[inline]
fn bare(uuid: Uuid) -> Id {
    Id::TypeId(TypeId { prefix: [0; MAX_PREFIX], prefix_length: 0, uuid })
}

fn inside(id: &Id) -> Uuid {
    Uuid::from_u128(id.bits().low)
}

fn notes(reading: &Reading, notes: &mut Notes) {
    notes.push(format!("holds the UUID {}", inside(&reading.id())).into());
}

/// Reads a suffix. Unless TypeIDs were asked for, it must hold a v7.
fn find(token: Token<'_>) -> Option<Id> {
    if token.has(u8::is_ascii_uppercase) || token.is_hex() {
        return None;
    }
    let id = Uuid::from_u128(crockford::decode(token.bytes.try_into().ok()?)?);
    let is_likely = match fields::version(id)? {
        7 => token.is_timely(MILLENNIUM, Scale::UNIX_MS.time_of((id.as_u128() >> 80) as u64)),
        1..=8 => token.is_asked_for,
        _ => false,
    };
    is_likely.then(|| bare(id))
}

/// A TypeID, such as `user_01h455vb4pex5vsknk084sn02q`. They order as their texts do.
///
/// ```
/// use idwell::TypeId;
///
/// let id: TypeId = "user_01h455vb4pex5vsknk084sn02q".parse()?;
/// assert_eq!((id.prefix(), id.uuid().get_version_num()), ("user", 7));
/// assert!(TypeId::generate("order")?.to_string().starts_with("order_0"));
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId {
    /// Padded with zeros.
    prefix: [u8; MAX_PREFIX],
    prefix_length: u8,
    uuid: Uuid,
}

impl TypeId {
    /// A new TypeID that holds a [v7 UUID](uuid::v7()).
    ///
    /// # Errors
    /// As [`new`](Self::new); [`Clock`](ErrorKind::Clock) if the clock reads before 1970 or after 10889.
    pub fn generate(prefix: &str) -> Result<Self> {
        Self::new(prefix, v7::checked(&FIELDS)?)
    }

    /// The TypeID of `uuid`. The prefix may be empty.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) unless it is up to 63 of `a-z` and `_`, with a letter at each end.
    pub fn new(prefix: &str, uuid: Uuid) -> Result<Self> {
        let fault = match prefix.bytes().all(|c| matches!(c, b'a'..=b'z' | b'_')) {
            false => "it may have only lower-case a-z and _",
            true if prefix.len() > MAX_PREFIX => "it may have 63 characters at most",
            true if prefix.starts_with('_') || prefix.ends_with('_') => "it must begin and end with a letter",
            true => {
                let mut id = Self { prefix: [0; MAX_PREFIX], prefix_length: prefix.len() as u8, uuid };
                id.prefix[..prefix.len()].copy_from_slice(prefix.as_bytes());
                return Ok(id);
            }
        };
        Err(Error::argument(format!("{} cannot be a TypeID's prefix: {fault}", quoted(prefix))))
    }

    pub(crate) fn with_uuid(self, uuid: Uuid) -> Self {
        Self { uuid, ..self }
    }

    /// The type's name, without the separator.
    pub fn prefix(&self) -> &str {
        ascii(&self.prefix[..self.prefix_length.into()])
    }

    /// The UUID inside.
    pub fn uuid(&self) -> Uuid {
        self.uuid
    }

    /// The time in the UUID, if it holds one.
    pub fn time(&self) -> Option<Timestamp> {
        uuid::time(self.uuid)
    }

    pub(crate) fn text(&self) -> impl Iterator<Item = u8> {
        let prefix = self.prefix[..self.prefix_length.into()].iter().copied();
        prefix
            .chain((self.prefix_length > 0).then_some(b'_'))
            .chain(crockford::encode(self.uuid.as_u128()).map(|c| c.to_ascii_lowercase()))
    }
}

impl Ord for TypeId {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.prefix == other.prefix { self.uuid.cmp(&other.uuid) } else { self.text().cmp(other.text()) }
    }
}

impl PartialOrd for TypeId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FromStr for TypeId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let not = |why: &str| Error::id(format!("{} is not a TypeID: {why}", quoted(text)));
        let (prefix, suffix) = match text.rsplit_once('_') {
            Some(("", _)) => return Err(not("without a prefix there is no _")),
            parts => parts.unwrap_or(("", text)),
        };
        let bits = suffix.as_bytes().try_into().ok().and_then(crockford::decode);
        let bits = bits.ok_or_else(|| super::ulid::fault(suffix, "a TypeID's suffix"))?;
        if suffix.bytes().any(|c| c.is_ascii_uppercase()) {
            return Err(not("it must be in lower case"));
        }
        Self::new(prefix, Uuid::from_u128(bits)).map_err(|error| error.with_kind(ErrorKind::InvalidId))
    }
}

impl fmt::Display for TypeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(ascii(&self.text().collect::<Vec<_>>()))
    }
}

impl fmt::Debug for TypeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TypeId({self})")
    }
}

text::serde_as_text!(TypeId);
