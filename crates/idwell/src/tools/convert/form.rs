//! The ways in which an ID can be written.

use std::fmt;
use std::str::FromStr;

use crate::base::text::quoted;
use crate::base::time::scale::Scale;
use crate::formats::TABLE;
use crate::formats::common::format::Family;
use crate::formats::uuid::byte_order::{self, ByteOrder};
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
    (byte_order::GUID.name, Form::GuidBytes),
    (byte_order::MYSQL_SWAP.name, Form::MysqlSwap),
    (byte_order::BSON_JAVA.name, Form::BsonJava),
    ("java-longs", Form::JavaLongs),
    ("shortcode", Form::Shortcode),
];

impl Form {
    /// How many bytes the form holds, unless it takes several sizes.
    pub(super) fn size(&self) -> Option<usize> {
        match self {
            Self::Hex | Self::Int | Self::Base64 => None,
            Self::Kind(kind) => kind.resolved()?.format.bytes,
            Self::Shortcode => Some(8),
            Self::Urn | Self::GuidBytes | Self::MysqlSwap | Self::BsonJava | Self::JavaLongs => Some(16),
        }
    }

    pub(super) fn byte_order(&self) -> Option<ByteOrder> {
        match self {
            Self::GuidBytes => Some(byte_order::GUID),
            Self::MysqlSwap => Some(byte_order::MYSQL_SWAP),
            Self::BsonJava => Some(byte_order::BSON_JAVA),
            _ => None,
        }
    }

    /// How a layout tells the time from its bits: the scale, and the width below the time.
    pub(crate) fn clock(&self) -> Option<(Scale, u32)> {
        let Self::Kind(kind) = self else { return None };
        let kind = kind.resolved()?;
        let is_number_in_text = matches!((&kind.format.family, kind.format.bytes), (Family::Text, Some(8)));
        let field_map = if is_number_in_text { kind.fields() } else { &kind.read_as()?.field_map };
        Some((field_map.scale?, field_map.width() - field_map.bits_of("time")))
    }

    pub(super) fn check_usable(&self) -> Result<()> {
        match self {
            Self::Kind(kind) if kind.resolve()?.format.bytes.is_none() => Err(Error::argument(format!(
                "{kind} IDs are only text: they have no bytes to write in another form"
            ))),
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
            let texts = TABLE
                .iter()
                .filter(|format| format.bytes.is_some() && !format.is_uuid() && !format.is_decimal());
            let texts: Vec<_> = texts.map(|format| format.name).collect();
            Error::new(ErrorKind::NotFound, format!("there is no form {}", quoted(text))).with_help(format!(
                "use {}, or a kind such as uuid, v1, v6, {}",
                names.join(", "),
                texts.join(", ")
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

crate::base::text::serde_as_text!(Form);
