//! NanoID in its default form: 126 random bits as 21 characters.

use std::str::FromStr;

use crate::format::{Format, Role, Segment, format_of};
use crate::{Error, Result, entropy, text};

pub(crate) static FORMAT: Format =
    format_of!("nanoid", None, [Segment::new("random", Role::Random, 126).unlisted()]);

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
