//! Public IDs of the same type as the ID, for a field that can hold nothing else.

use std::fmt;

use super::cipher::{Cipher, FEWEST_BITS, Half, Number};
use super::{Secrets, check_is, check_prefix, parse_as};
use crate::base::bits::ones;
use crate::{Error, Id, Kind, Result, Uuid};

/// A UUID's bits other than its version and variant.
const FREE_BITS: u32 = 122;

/// Hides IDs of one kind as others of the same type, and reveals them.
///
/// | Kind | Public ID |
/// |---|---|
/// | UUID v1, v6, v7 or v8 | a UUID v4 |
/// | ObjectId, ULID | another, whose time means nothing |
/// | a layout, or a ticket | an integer no wider than the layout, and below 2^63 |
///
/// There is no room for a check, so a typo, a guess or another secret reveals some other ID with no error. For the same
/// reason the secret cannot be rotated. Prefer [`Tokens`](super::Tokens) where you can choose.
///
/// ```
/// use idwell::public::{SameShape, Secrets};
/// use idwell::{Kind, Uuid};
///
/// let users = SameShape::new(&Secrets::generate(), "usr", &Kind::Uuid7)?;
/// let id = idwell::uuid::v7();
/// let public = Uuid::try_from(users.hide(id)?)?;
/// assert_eq!(public.get_version_num(), 4);
/// assert_eq!(users.reveal(public)?, id.into());
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone)]
pub struct SameShape {
    cipher: Cipher,
    kind: Kind,
    /// What a public ID looks like.
    public: Kind,
    /// How many bits are encrypted.
    bits: u32,
    /// For a UUID, its version.
    version: Option<u128>,
}

impl SameShape {
    /// Public IDs for `kind`. The `prefix` does not show in them, and only chooses the key.
    ///
    /// # Errors
    /// For a bad [prefix](super::Tokens::new), a pool, a kind that is not listed above, or a layout of under 20 bits.
    /// Also for several secrets, since nothing would tell which made a public ID.
    pub fn new(secrets: &Secrets, prefix: &str, kind: &Kind) -> Result<Self> {
        check_prefix(prefix)?;
        kind.resolve()?;
        let (bits, version) = match kind {
            Kind::Uuid1 => (FREE_BITS, Some(1)),
            Kind::Uuid6 => (FREE_BITS, Some(6)),
            Kind::Uuid7 => (FREE_BITS, Some(7)),
            Kind::Uuid8 => (FREE_BITS, Some(8)),
            Kind::Layout(layout) if layout.is_uuid() => (FREE_BITS, Some(8)),
            Kind::Layout(layout) => (layout.field_map.width().min(63), None),
            Kind::Snowflake | Kind::Ticket => (63, None),
            Kind::ObjectId => (96, None),
            Kind::Ulid => (128, None),
            _ => {
                return Err(Error::argument(format!("{kind} has no public ID of the same shape")).with_help(
                    "name one of uuid1, uuid6, uuid7, uuid8, objectid, ulid, ticket, or a layout; for a TSID's integer, snowflake",
                ));
            }
        };
        if bits < FEWEST_BITS {
            return Err(Error::argument(format!(
                "this layout has {bits} bits, and FF1 needs {FEWEST_BITS} or more"
            ))
            .with_help("use tokens"));
        }
        let Ok([cipher]) = <[Cipher; 1]>::try_from(secrets.ciphers("shape", prefix, 2)) else {
            return Err(Error::argument(
                "there are several secrets, and an ID of the same shape does not show which hid it",
            )
            .with_help("give these IDs a file with their one secret"));
        };
        let public = if version.is_some() { Kind::Uuid4 } else { kind.clone() };
        Ok(Self { cipher, kind: kind.clone(), public, bits, version })
    }

    /// The public ID of `id`.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if `id` is not of the kind, or is an integer of 2^63 or more.
    pub fn hide(&self, id: impl Into<Id>) -> Result<Id> {
        self.map(id.into(), &self.kind, 4, Cipher::encrypt)
    }

    /// The ID that `public` stands for.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if it does not have the shape.
    pub fn reveal(&self, public: impl Into<Id>) -> Result<Id> {
        self.map(public.into(), &self.public, self.version.unwrap_or(0), Cipher::decrypt)
    }

    /// Reads the text of an ID to hide.
    #[doc(hidden)]
    pub fn parse(&self, text: &str) -> Result<Id> {
        parse_as(&self.kind, text)
    }

    /// Reads the text of a public ID.
    #[doc(hidden)]
    pub fn parse_public(&self, text: &str) -> Result<Id> {
        parse_as(&self.public, text)
    }

    /// Puts the free bits of `id`, which must be of `kind`, through `work`. A UUID comes out with `version`.
    fn map(&self, id: Id, kind: &Kind, version: u128, work: fn(&Cipher, Number) -> Number) -> Result<Id> {
        check_is(kind, &id)?;
        let free = if self.version.is_some() { free_bits(id.bits().low) } else { id.bits().low };
        if free > ones(self.bits) {
            return Err(Error::id(format!("{id} does not fit {} bits", self.bits)));
        }
        let (high, low) = (self.bits / 2, self.bits - self.bits / 2);
        let number =
            Number(Half { value: free >> low, digits: high }, Half { value: free & ones(low), digits: low });
        let Number(high, low) = work(&self.cipher, number);
        let free = high.value << low.digits | low.value;
        Ok(if self.version.is_some() {
            Id::Uuid(uuid_of(free, version))
        } else {
            id.format().id(free.into())
        })
    }
}

fn free_bits(uuid: u128) -> u128 {
    (uuid >> 80) << 74 | (uuid >> 64 & ones(12)) << 62 | uuid & ones(62)
}

fn uuid_of(free: u128, version: u128) -> Uuid {
    Uuid::from_u128(
        (free >> 74) << 80 | version << 76 | (free >> 62 & ones(12)) << 64 | 0b10 << 62 | free & ones(62),
    )
}

impl fmt::Debug for SameShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SameShape").field("kind", &self.kind).finish_non_exhaustive()
    }
}
