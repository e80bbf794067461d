//! NanoID in its default form: 126 random bits as 21 characters.

use std::str::FromStr;

use super::common::detection::InText;
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::{Making, Steps, write_each};
use super::common::traits::{Chance, Order, Traits};
use crate::base::text;
use crate::sys::entropy;
use crate::{Error, Id, Kind, Result};

static FIELDS: FieldMap = field_map!("nanoid", None, [Segment::new("random", Role::Random, 126).unlisted()]);

pub(crate) static FORMAT: Format = Format {
    name: "nanoid",
    kind: Some(Kind::NanoId),
    family: Family::Text,
    fields: &FIELDS,
    fields_of: None,
    bytes: None,
    parse: |text| text.parse().map(Id::NanoId),
    carrier: Carrier::Variant(|bits| Id::NanoId(NanoId(bits.low))),
    alone: None,
    in_text: InText::Never,
    making: Making::Plain(Steps {
        now: || Ok(Id::NanoId(NanoId::generate())),
        write_many: Some(|count, separator, out| {
            write_each(count, separator, out, || Ok(NanoId::generate().encode()))
        }),
        at: None,
        takes_prefix: false,
    }),
    notes: None,
    traits: Traits {
        order: Order::TIMELESS,
        reveals: &[],
        chance: Chance::Random { made: "each is drawn on its own" },
        is_one_per_tick: false,
    },
};

/// In ASCII order, so that the numbers sort as the texts do.
const DIGITS: &[u8; 64] = b"-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";

/// A NanoID: 21 random characters that are safe in a URL. It holds no time, and may begin with `-`.
///
/// ```
/// assert_eq!(idwell::NanoId::generate().to_string().len(), 21);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NanoId(pub(crate) u128);

impl NanoId {
    /// A new NanoID.
    #[inline]
    pub fn generate() -> Self {
        Self(entropy::random_u128() >> 2)
    }

    /// The text, in ASCII.
    #[inline]
    pub fn encode(self) -> [u8; 21] {
        std::array::from_fn(|at| DIGITS[(self.0 >> (120 - 6 * at)) as usize & 63])
    }
}

impl FromStr for NanoId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |text: &str| {
            text.bytes().try_fold(0, |bits, c| Some(bits << 6 | DIGITS.binary_search(&c).ok()? as u128))
        };
        let misspelt =
            || text::misspelt(text, "a NanoID", 21, "a letter, a digit, _ or -", |c| DIGITS.contains(&c));
        Some(text).filter(|text| text.len() == 21).and_then(read).map(Self).ok_or_else(misspelt)
    }
}

text::printed_by_encode!(NanoId);
