//! What to make or read, by the one name that every front end uses.

use std::fmt;
use std::str::FromStr;

use super::format::FormatRef;
use super::id::IntegerForm;
use super::making::Making;
use crate::base::text::quoted;
use crate::formats::TABLE;
use crate::formats::layout::presets;
use crate::{Error, ErrorKind, Layout, Result};

/// A kind of ID: a built-in name in any letter case, a [`Layout`], or `pool:NAME`.
///
/// ```
/// use idwell::{Kind, Layout};
///
/// assert_eq!("V7".parse::<Kind>()?, Kind::Uuid7);
/// assert_eq!("discord".parse::<Kind>()?, Kind::Layout(Layout::DISCORD));
/// assert_eq!("pool:orders".parse::<Kind>()?, Kind::Pool("orders".into()));
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Reads any UUID, and makes a v7.
    Uuid,
    /// UUID v1: time, clock sequence and node.
    Uuid1,
    /// UUID v2: DCE Security.
    Uuid2,
    /// UUID v3: the MD5 of a name.
    Uuid3,
    /// UUID v4: random.
    Uuid4,
    /// UUID v5: the SHA-1 of a name.
    Uuid5,
    /// UUID v6: v1's fields in an order that sorts by time.
    Uuid6,
    /// UUID v7: Unix milliseconds and random bits.
    Uuid7,
    /// UUID v8: custom data, or the SHA-256 of a name.
    Uuid8,
    /// The UUID of all zeros.
    Nil,
    /// The UUID of all ones.
    Max,
    /// MongoDB's ObjectId.
    ObjectId,
    /// ULID.
    Ulid,
    /// KSUID.
    Ksuid,
    /// xid.
    Xid,
    /// TypeID.
    TypeId,
    /// NanoID.
    NanoId,
    /// Reads a TSID as text or as an integer, and makes its text.
    Tsid,
    /// Reads every plausible integer layout, and makes Twitter's.
    Snowflake,
    /// Numbers that count up, from a pool. They hold no time.
    Ticket,
    /// A preset or custom layout.
    Layout(Layout),
    /// Whatever the pool of this name issues, which only its store knows.
    Pool(String),
    #[doc(hidden)]
    Other(FormatRef),
}

impl Kind {
    /// Every kind that has a name of its own, the presets included.
    pub fn built_in() -> impl Iterator<Item = Self> {
        let presets = presets::all().map(|preset| preset.layout.clone());
        let presets = presets
            .filter(|layout| TABLE.iter().all(|format| format.name != layout.name()))
            .map(Self::Layout);
        TABLE.iter().map(|format| format.kind()).chain(presets)
    }

    /// Whether making this kind takes a lease from a store, as every integer does.
    pub fn is_leased(&self) -> bool {
        self.resolved().is_none_or(|kind| matches!(kind.format.making, Making::Leased))
    }

    /// The layout of the integers that this kind makes.
    #[doc(hidden)]
    pub fn integer_layout(&self) -> Option<Layout> {
        self.resolved()?.made_as().filter(|layout| !layout.is_uuid()).cloned()
    }

    /// How this kind shows an integer that was leased for it.
    #[doc(hidden)]
    pub fn integer_form(&self) -> IntegerForm {
        if *self == Self::Tsid { IntegerForm::Tsid } else { IntegerForm::Decimal }
    }

    /// Whether its format is one that idwell cannot make, even as test data.
    #[doc(hidden)]
    pub fn is_only_read(&self) -> bool {
        self.resolved().is_some_and(|kind| matches!(kind.format.making, Making::Never))
    }

    /// Whether its IDs are UUIDs.
    #[doc(hidden)]
    pub fn is_uuid(&self) -> bool {
        self.resolved().is_some_and(|kind| kind.format.is_uuid())
    }
}

fn check_pool_name(name: &str) -> Result<()> {
    if (1..=64).contains(&name.len())
        && name.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
    {
        return Ok(());
    }
    Err(Error::argument(format!("{} cannot name a pool", quoted(name)))
        .with_help("use 1 to 64 of a-z, 0-9, _ and -"))
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(name) = text.strip_prefix("pool:") {
            return check_pool_name(name).map(|()| Self::Pool(name.into()));
        }
        if text.contains([':', ',', '=']) {
            return text.parse().map(Self::Layout);
        }
        let lower = text.to_ascii_lowercase();
        let version = ["uuidv", "uuid-v", "v"].iter().find_map(|prefix| lower.strip_prefix(prefix));
        let name =
            version.filter(|digit| digit.len() == 1).map_or(lower.clone(), |digit| format!("uuid{digit}"));
        let named = TABLE.iter().find(|format| format.name == name).map(|format| format.kind());
        named.or_else(|| presets::named(&name).map(|preset| preset.layout.clone().into())).ok_or_else(|| {
            let names: Vec<_> = Self::built_in().map(|kind| kind.to_string()).collect();
            let pool = if check_pool_name(text).is_ok() { text } else { "NAME" };
            Error::new(ErrorKind::NotFound, format!("there is no kind {}", quoted(text))).with_help(format!(
                "for a pool write pool:{pool}; or use a layout, or one of {}",
                names.join(", ")
            ))
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pool(name) => f.pad(&format!("pool:{name}")),
            _ => self.resolved().map_or(Ok(()), |kind| f.pad(kind.name())),
        }
    }
}

crate::base::text::serde_as_text!(Kind);

impl From<Layout> for Kind {
    fn from(layout: Layout) -> Self {
        Self::Layout(layout)
    }
}
