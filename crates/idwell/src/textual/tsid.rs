//! TSID's text: a 64-bit Snowflake in Crockford's base 32.

use std::str::FromStr;

use crate::codec::crockford;
use crate::format::{Role, Segment, format_of};
use crate::text::{self, quoted};
use crate::time::scale::Scale;
use crate::{Error, Layout, Result, Timestamp};

/// What is leased to make TSIDs: the format's default split of its low 22 bits.
pub(crate) const LEASED: Layout = Layout {
    format: format_of!(
        "tsid",
        Some(Scale::ms(1_577_836_800_000, 1)),
        [
            Segment::time(42),
            Segment::new("node", Role::Node, 10),
            Segment::new("sequence", Role::Sequence, 12)
        ]
    ),
};

/// A TSID: 13 characters for a 64-bit integer that sorts by time. Like any integer ID, it is made by a pool.
///
/// ```
/// let id: idwell::Tsid = "0123456789ABC".parse()?;
/// assert_eq!(id.time().to_string(), "2020-04-15T22:31:02.458Z");
/// assert_eq!(idwell::Tsid::from(u64::from(id)), id);
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tsid(u64);

impl Tsid {
    /// The millisecond in which it was made.
    pub fn time(self) -> Timestamp {
        LEASED.scale().time_of(self.0 >> 22)
    }

    /// The text, in upper-case ASCII.
    #[inline]
    pub fn encode(self) -> [u8; 13] {
        let text = crockford::encode(self.0.into());
        std::array::from_fn(|at| text[at + 13])
    }
}

impl From<u64> for Tsid {
    fn from(id: u64) -> Self {
        Self(id)
    }
}

impl From<Tsid> for u64 {
    fn from(id: Tsid) -> Self {
        id.0
    }
}

/// Unlike a ULID, the format reads these letters as the digits that they look like.
fn digit_for(c: u8) -> u8 {
    match c.to_ascii_uppercase() {
        b'I' | b'L' => b'1',
        b'O' => b'0',
        c => c,
    }
}

impl FromStr for Tsid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |text: &[u8; 13]| {
            crockford::decode(&std::array::from_fn(|at| {
                at.checked_sub(13).map_or(b'0', |at| digit_for(text[at]))
            }))
        };
        let misspelt = || {
            text::misspelt(text, "a TSID", 13, "a digit or a letter other than U", |c| {
                crockford::is_digit(digit_for(c))
            })
        };
        let bits = text.as_bytes().try_into().ok().and_then(read).ok_or_else(misspelt)?;
        let overflow = |_| {
            Error::id(format!("{} is not a TSID: a first character above F overflows 64 bits", quoted(text)))
        };
        bits.try_into().map(Self).map_err(overflow)
    }
}

text::printed_by_encode!(Tsid);
