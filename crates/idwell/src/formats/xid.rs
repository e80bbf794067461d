//! xid: an ObjectId's twelve bytes in base 32.

use std::str::FromStr;

use super::common::detection::{Alone, IfNumber, InText, Token, WordRule};
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::{AtTick, Making, Steps, write_each};
use super::objectid::{self, SINCE};
use crate::base::codec::ascii;
use crate::base::text::{self, quoted};
use crate::base::time::scale::Scale;
use crate::{Error, Id, Kind, ObjectId, Result, Timestamp};

static FIELDS: FieldMap = field_map!(
    "xid",
    Some(Scale::UNIX_SECONDS),
    [
        Segment::time(32),
        Segment::new("machine", Role::Node, 24),
        Segment::new("pid", Role::Node, 16),
        Segment::new("counter", Role::Sequence, 24)
    ]
);

pub(crate) static FORMAT: Format = Format {
    name: "xid",
    kind: Some(Kind::Xid),
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: Some(12),
    parse: |text| text.parse().map(Id::Xid),
    carrier: Carrier::Variant(|bits| Id::Xid(Xid(ObjectId::from_bits(bits)))),
    alone: Some(Alone { lengths: &[20], mark: None, if_number: IfNumber::Integer, since: Some(SINCE) }),
    in_text: InText::Word(WordRule { length: 20, read: find, resembles_base64: false }),
    making: Making::Plain(Steps {
        now: || Xid::generate_checked().map(Id::Xid),
        write_many: Some(|count, separator, out| {
            write_each(count, separator, out, || Xid::generate_checked().map(Xid::encode))
        }),
        at: Some(AtTick {
            counter_bits: 63,
            id: |tick, count| Id::Xid(Xid(ObjectId::from_parts(tick as u32, count))),
        }),
        takes_prefix: false,
    }),
    notes: None,
    traits: objectid::TRAITS,
};

/// Any word or hash of the right length nearly spells one, so it must also have an xid's mix of characters.
fn find(token: Token<'_>) -> Option<Id> {
    let is_likely = matches!(token.bytes.last(), Some(b'0' | b'g'))
        && !token.has(|c| !matches!(c, b'0'..=b'9' | b'a'..=b'v'))
        && token.has(u8::is_ascii_digit)
        && !token.is_hex();
    let id: Xid = is_likely.then(|| ascii(token.bytes).parse().ok())??;
    token.is_timely(SINCE, id.time()).then_some(Id::Xid(id))
}

const DIGITS: &[u8; 32] = b"0123456789abcdefghijklmnopqrstuv";
/// Twenty characters hold 100 bits, so the last four are zero.
const PADDING: u32 = 4;

/// An xid: 20 characters that sort by time, to the second. It converts to and from an [`ObjectId`].
///
/// In those made here, the machine and PID are one random value for the process: containers share real ones.
///
/// ```
/// let id: idwell::Xid = "9m4e2mr0ui3e8a215n4g".parse()?;
/// assert_eq!(idwell::ObjectId::from(id).to_string(), "4d88e15b60f486e428412dc9");
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Xid(pub(crate) ObjectId);

impl Xid {
    /// A new xid for the present second.
    ///
    /// A clock before 1970 or after 2106 gives the nearest time that fits. A [`Maker`](crate::Maker) refuses instead.
    #[inline]
    pub fn generate() -> Self {
        Self(ObjectId::generate())
    }

    /// As [`generate`](Self::generate), but a clock that it cannot hold is an error.
    #[doc(hidden)]
    #[inline]
    pub fn generate_checked() -> Result<Self> {
        objectid::checked_second(&FIELDS).map(|seconds| Self(ObjectId::next_in(seconds)))
    }

    /// An xid for `time`, with a random value and counter of its own.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a time before 1970 or after 2106.
    pub fn generate_at(time: Timestamp) -> Result<Self> {
        FIELDS.tick_at(time).and_then(|_| ObjectId::generate_at(time)).map(Self)
    }

    /// The xid with these bytes, the highest first.
    pub const fn from_bytes(bytes: [u8; 12]) -> Self {
        Self(ObjectId::from_bytes(bytes))
    }

    /// The bytes, the highest first.
    pub const fn to_bytes(self) -> [u8; 12] {
        self.0.to_bytes()
    }

    /// The second in which it was made.
    pub fn time(self) -> Timestamp {
        self.0.time()
    }

    /// The text, in lower-case ASCII.
    #[inline]
    pub fn encode(self) -> [u8; 20] {
        let bits = self.0.to_u128() << PADDING;
        std::array::from_fn(|at| DIGITS[(bits >> (95 - 5 * at)) as usize & 31])
    }
}

impl From<ObjectId> for Xid {
    fn from(id: ObjectId) -> Self {
        Self(id)
    }
}

impl From<Xid> for ObjectId {
    fn from(id: Xid) -> Self {
        id.0
    }
}

fn digit(c: u8) -> Option<u32> {
    char::from(c).to_digit(32).filter(|_| !c.is_ascii_uppercase())
}

impl FromStr for Xid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |text: &str| text.bytes().try_fold(0, |bits, c| Some(bits << 5 | u128::from(digit(c)?)));
        match Some(text).filter(|text| text.len() == 20).and_then(read) {
            Some(bits) if bits.trailing_zeros() >= PADDING => {
                Ok(Self(ObjectId::from_parts((bits >> (64 + PADDING)) as u32, (bits >> PADDING) as u64)))
            }
            Some(_) => {
                Err(Error::id(format!("{} is not an xid: the last character must be 0 or g", quoted(text))))
            }
            None => Err(text::misspelt(text, "an xid", 20, "0-9 or lower-case a-v", |c| digit(c).is_some())),
        }
    }
}

text::printed_by_encode!(Xid);
