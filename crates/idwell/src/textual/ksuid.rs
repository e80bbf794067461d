//! KSUID: 32 bits of seconds from 2014, and 128 random bits.

use std::str::FromStr;

use crate::codec::base62;
use crate::format::{Bits, Format, Role, Segment, format_of};
use crate::text::{self, quoted};
use crate::time::scale::Scale;
use crate::{Error, Result, Timestamp, entropy, sys};

const EPOCH_S: i64 = 1_400_000_000;
const SCALE: Scale = Scale::ms(EPOCH_S * 1000, 1000);

pub(crate) static FORMAT: Format =
    format_of!("ksuid", Some(SCALE), [Segment::time(32), Segment::new("payload", Role::Random, 128)]);

/// A KSUID: 27 characters that sort by time, to the second.
///
/// ```
/// let id: idwell::Ksuid = "0ujtsYcgvSTl8PAuAdqWYSMnLOv".parse()?;
/// assert_eq!(id.time().to_string(), "2017-10-10T04:00:47Z");
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ksuid(pub(crate) Bits);

impl Ksuid {
    /// A new KSUID for the present second.
    ///
    /// A clock before May 2014 or after 2150 gives the nearest time that fits. A [`Maker`](crate::Maker) refuses instead.
    #[inline]
    pub fn generate() -> Self {
        let seconds = (sys::clock::unix_seconds() - EPOCH_S).clamp(0, u32::MAX.into());
        Self(Bits { high: seconds as u32, low: entropy::random_u128() })
    }

    /// A KSUID for `time`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a time before May 2014 or after 2150.
    pub fn generate_at(time: Timestamp) -> Result<Self> {
        Ok(Self(Bits { high: FORMAT.tick_at(time)? as u32, low: entropy::random_u128() }))
    }

    /// The KSUID with these bytes, the highest first.
    pub const fn from_bytes(bytes: [u8; 20]) -> Self {
        let [a, b, c, d, payload @ ..] = bytes;
        Self(Bits { high: u32::from_be_bytes([a, b, c, d]), low: u128::from_be_bytes(payload) })
    }

    /// The bytes, the highest first.
    pub fn to_bytes(self) -> [u8; 20] {
        let mut bytes = [0; 20];
        bytes[..4].copy_from_slice(&self.0.high.to_be_bytes());
        bytes[4..].copy_from_slice(&self.0.low.to_be_bytes());
        bytes
    }

    /// The second in which it was made.
    pub fn time(self) -> Timestamp {
        SCALE.time_of(self.0.high)
    }

    /// The text, in ASCII.
    #[inline]
    pub fn encode(self) -> [u8; 27] {
        base62::encode(self.0)
    }
}

impl FromStr for Ksuid {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self> {
        text.as_bytes().try_into().ok().and_then(base62::decode).map(Self).ok_or_else(|| fault(text))
    }
}

#[cold]
fn fault(text: &str) -> Error {
    if text.len() == 27 && text.bytes().all(|c| c.is_ascii_alphanumeric()) {
        return Error::id(format!(
            "{} is not a KSUID: it overflows the largest, {}",
            quoted(text),
            Ksuid::from_bytes([255; 20])
        ));
    }
    text::misspelt(text, "a KSUID", 27, "a letter or digit", |c| c.is_ascii_alphanumeric())
}

text::printed_by_encode!(Ksuid);
