//! The ways in which an ID can be written.

use std::fmt;
use std::str::FromStr;

use crate::text::quoted;
use crate::time::scale::Scale;
use crate::{Error, ErrorKind, Kind, Result};

/// A way to write an ID, for a [`Converter`](crate::convert::Converter). It parses from its name, or from any [`Kind`]'s.
///
/// ```
/// use idwell::convert::Form;
/// use idwell::Kind;
///
/// assert_eq!("guid-bytes".parse::<Form>()?, Form::GuidBytes);
/// assert_eq!("v6".parse::<Form>()?, Form::Kind(Kind::Uuid6));
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// The canonical text of a kind.
    Kind(Kind),
    /// `urn`: a UUID after `urn:uuid:`.
    Urn,
    /// `hex`: the bytes, the highest first.
    Hex,
    /// `int`: an unsigned decimal number of up to 128 bits.
    Int,
    /// `base64`: the bytes, the highest first, in the standard alphabet with padding.
    Base64,
    /// `guid-bytes`: a UUID in hex, in the byte order of .NET and SQL Server.
    GuidBytes,
    /// `mysql-swap`: a UUID in hex, in the byte order of MySQL's `UUID_TO_BIN(id, 1)`.
    MysqlSwap,
    /// `bson-java`: a UUID in hex, in the byte order of MongoDB's legacy Java driver.
    BsonJava,
    /// `java-longs`: a UUID as two signed numbers, `msb,lsb`.
    JavaLongs,
    /// `shortcode`: a 64-bit integer as in Instagram's links.
    Shortcode,
}

const NAMES: &[(&str, Form)] = &[
    ("urn", Form::Urn),
    ("hex", Form::Hex),
    ("int", Form::Int),
    ("base64", Form::Base64),
    ("guid-bytes", Form::GuidBytes),
    ("mysql-swap", Form::MysqlSwap),
    ("bson-java", Form::BsonJava),
    ("java-longs", Form::JavaLongs),
    ("shortcode", Form::Shortcode),
];

impl Form {
    /// How many bytes the form holds, unless it takes several sizes.
    pub(super) fn size(&self) -> Option<usize> {
        match self {
            Self::Hex | Self::Int | Self::Base64 => None,
            Self::Shortcode | Self::Kind(Kind::Ticket) => Some(8),
            Self::Kind(Kind::ObjectId | Kind::Xid) => Some(12),
            Self::Kind(Kind::Ksuid) => Some(20),
            Self::Kind(Kind::Layout(layout)) if !layout.is_uuid() => Some(8),
            Self::Kind(Kind::Snowflake | Kind::Tsid) => Some(8),
            _ => Some(16),
        }
    }

    /// For each stored byte, its place in the RFC's order.
    pub(super) fn byte_order(&self) -> Option<[usize; 16]> {
        match self {
            Self::GuidBytes => Some([3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15]),
            Self::MysqlSwap => Some([6, 7, 4, 5, 0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14, 15]),
            Self::BsonJava => Some([7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8]),
            _ => None,
        }
    }

    /// How a layout tells the time from its bits: the scale, and the width below the time.
    pub(super) fn clock(&self) -> Option<(Scale, u32)> {
        let format = match self {
            Self::Kind(kind @ (Kind::Layout(_) | Kind::Tsid)) => kind.format()?,
            _ => return None,
        };
        Some((format.scale?, format.width() - format.bits_of("time")))
    }

    pub(super) fn check_usable(&self) -> Result<()> {
        match self {
            Self::Kind(Kind::NanoId) => {
                Err(Error::argument("a NanoID is only text: it has no bytes to write in another form"))
            }
            Self::Kind(kind @ Kind::Pool(_)) => Err(kind.unresolved()),
            _ => Ok(()),
        }
    }
}

impl From<Kind> for Form {
    fn from(kind: Kind) -> Self {
        Self::Kind(kind)
    }
}

impl FromStr for Form {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some((_, form)) = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
            return Ok(form.clone());
        }
        text.parse().map(Self::Kind).map_err(|error: Error| {
            if error.kind() != ErrorKind::NotFound {
                return error;
            }
            let names: Vec<_> = NAMES.iter().map(|(name, _)| *name).collect();
            Error::new(ErrorKind::NotFound, format!("there is no form {}", quoted(text))).with_help(format!(
                "use {}, or a kind such as uuid, v1, v6, ulid, typeid, objectid, xid, ksuid or tsid",
                names.join(", ")
            ))
        })
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kind(kind) => kind.fmt(f),
            _ => f.pad(NAMES.iter().find(|(_, form)| form == self).map_or("", |(name, _)| name)),
        }
    }
}

crate::text::serde_as_text!(Form);
