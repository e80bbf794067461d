//! Public IDs such as `ord_4c9tqk1m0xbv7e2zs8hn`, which carry their kind and a check.

use std::fmt;

use super::cipher::{Cipher, Half, Number};
use super::{Secrets, check_is, check_prefix, echo, parse_unwrapped, refuse_secret};
use crate::base::bits::{Bits, ones};
use crate::base::codec::alphabet::Alphabet;
use crate::base::text::quoted;
use crate::formats::common::format::Format;
use crate::formats::uuid::versions;
use crate::formats::{integer, objectid, ulid};
use crate::tools::inspect::unwrap::{Label, unwrap};
use crate::{Error, Id, Kind, Result};

const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
static BASE32: Alphabet = Alphabet::new(DIGITS, "digits and lower-case letters other than i, l, o and u");

/// A kind of ID in a token. Its number is `tag << bits | id`, in `length` digits, which leaves 32 zero bits or more.
struct Content {
    format: &'static Format,
    tag: u128,
    bits: u32,
    length: u32,
}

static CONTENTS: [Content; 4] = [
    Content { format: &integer::SNOWFLAKE, tag: 1, bits: 64, length: 20 },
    Content { format: &objectid::FORMAT, tag: 2, bits: 96, length: 27 },
    Content { format: &versions::ANY, tag: 3, bits: 128, length: 33 },
    Content { format: &ulid::FORMAT, tag: 4, bits: 128, length: 33 },
];

impl Content {
    fn of(id: &Id) -> Option<&'static Self> {
        CONTENTS.iter().find(|content| std::ptr::eq(content.format, id.format()))
    }

    fn pack(&self, id: u128) -> Number {
        let (high, low) = halves(self.length);
        let value = self.tag << (self.bits - 5 * low) | id >> (5 * low);
        Number(Half { value, digits: high }, Half { value: id & ones(5 * low), digits: low })
    }

    /// None unless the number has this tag, and only zeros above it.
    fn unpack(&self, Number(high, low): Number) -> Option<Id> {
        let above = self.bits - 5 * low.digits;
        let bits = (high.value & ones(above)) << (5 * low.digits) | low.value;
        (high.value >> above == self.tag).then(|| self.format.id(Bits::from(bits)))
    }
}

fn halves(length: u32) -> (u32, u32) {
    (length / 2, length - length / 2)
}

/// Hides integers, UUIDs, ULIDs and ObjectIds as tokens with one prefix, and reveals them.
///
/// After the prefix and `_`, a token has 20 characters for an integer, 27 for an ObjectId, and 33 for a UUID or a ULID.
/// An ID has exactly one token under a secret and a prefix. Clones share their keys, which are wiped with the last.
#[derive(Clone)]
pub struct Tokens {
    prefix: String,
    /// One for each secret.
    ciphers: Vec<Cipher>,
    kind: Option<Kind>,
}

impl Tokens {
    /// Tokens that begin with `prefix` and `_`. Each prefix has its own key, so one's tokens mean nothing under another.
    ///
    /// # Errors
    /// Unless `prefix` is up to 32 ASCII letters, digits and `_`, begins with a letter, and does not end in `_`.
    pub fn new(secrets: &Secrets, prefix: &str) -> Result<Self> {
        check_prefix(prefix)?;
        Ok(Self { prefix: prefix.into(), ciphers: secrets.ciphers("token", prefix, 32), kind: None })
    }

    /// Refuses every ID that is not of `kind`, both ways. The tokens stay the same.
    ///
    /// # Errors
    /// For a pool, or a kind that is not an integer, a UUID, a ULID or an ObjectId.
    pub fn only(self, kind: &Kind) -> Result<Self> {
        Content::of(&kind.resolve()?.format.id(Bits::default())).ok_or_else(|| no_token_for(kind))?;
        Ok(Self { kind: Some(kind.clone()), ..self })
    }

    /// The token of `id`, under the first secret.
    ///
    /// # Errors
    /// If `id` is not an integer, a UUID, a ULID or an ObjectId, or not of the [only](Self::only) kind.
    pub fn hide(&self, id: impl Into<Id>) -> Result<String> {
        let id = id.into();
        let content = Content::of(&id).ok_or_else(|| no_token_for(id.format().name))?;
        self.check_kind(&id)?;
        let Number(high, low) = self.ciphers[0].encrypt(content.pack(id.bits().low));
        let mut text = Vec::with_capacity(self.prefix.len() + 1 + content.length as usize);
        text.extend_from_slice(self.prefix.as_bytes());
        text.push(b'_');
        for Half { value, digits } in [high, low] {
            text.extend((0..digits).rev().map(|place| DIGITS[(value >> (5 * place)) as usize & 31]));
        }
        Ok(String::from_utf8(text).expect("the prefix and the digits are ASCII"))
    }

    /// The ID in `token`, which must be spelt exactly as it was made, under any of the secrets.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) for a typo, a guess, or a token of another prefix, secret or kind.
    /// With one secret, a guess gets through at most once in 2^36 tries.
    pub fn reveal(&self, token: &str) -> Result<Id> {
        let refusal = |why: &str| Error::id(format!("{} is not a token: {why}", echo(token)));
        let Some(digits) = token.strip_prefix(&*self.prefix).and_then(|rest| rest.strip_prefix('_')) else {
            return Err(refusal(&format!("it does not begin with {}_", self.prefix)));
        };
        let contents = CONTENTS.iter().filter(|content| content.length as usize == digits.len());
        if contents.clone().next().is_none() {
            return Err(refusal("it does not have 20, 27 or 33 characters after its prefix"));
        }
        let half = |text: &[u8]| Some(Half { value: BASE32.decode(text)?, digits: text.len() as u32 });
        let (high, low) = digits.as_bytes().split_at(digits.len() / 2);
        let Some((high, low)) = half(high).zip(half(low)) else {
            return Err(refusal(
                "only digits and lower-case letters other than i, l, o and u may follow its prefix",
            ));
        };
        let mut numbers = self.ciphers.iter().map(|cipher| cipher.decrypt(Number(high, low)));
        let id = numbers.find_map(|number| contents.clone().find_map(|content| content.unpack(number)));
        let id = id.ok_or_else(|| refusal("it is mistyped, or was made with another secret"))?;
        // The usual reason would show the ID, which whoever sent the token must not learn.
        self.check_kind(&id).map(|()| id).map_err(|_| refusal("it holds another kind of ID"))
    }

    /// Reads an ID's text: as the only kind if there is one, and otherwise by its wrapper or its length.
    #[doc(hidden)]
    pub fn parse(&self, text: &str) -> Result<Id> {
        refuse_secret(text)?;
        let (bare, label) = unwrap(text);
        let kind = match (&self.kind, label, bare.len()) {
            (Some(kind), ..) => kind,
            (_, Some(Label::Integer | Label::Mention), _) => &Kind::Snowflake,
            (_, Some(Label::ObjectId), _) | (_, None, 24) => &Kind::ObjectId,
            (_, Some(Label::Uuid | Label::UuidBytes), _) | (_, None, 36) => &Kind::Uuid,
            (_, None, 26) => &Kind::Ulid,
            // Any longer, and it may be a UUID without hyphens, or with a digit too few.
            (_, None, ..24) if integer::is_number(bare) => &Kind::Snowflake,
            _ => {
                let message =
                    format!("{} is not an integer, a UUID with hyphens, a ULID or an ObjectId", quoted(text));
                return Err(Error::id(message).with_help("name its kind, or convert it to one of these"));
            }
        };
        parse_unwrapped(kind, text, (bare, label))
    }

    fn check_kind(&self, id: &Id) -> Result<()> {
        self.kind.as_ref().map_or(Ok(()), |kind| check_is(kind, id))
    }
}

fn no_token_for(kind: impl fmt::Display) -> Error {
    Error::argument(format!("{kind} has no token")).with_help(
        "hide an integer, a UUID, a ULID or an ObjectId; for a TSID's integer, the kind is snowflake",
    )
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokens")
            .field("prefix", &self.prefix)
            .field("kind", &self.kind)
            .finish_non_exhaustive()
    }
}
