//! Public IDs: an ID encrypted under a secret, so that it tells nobody when it was made or how many came before.
//!
//! The database keeps its one ordered key, and the outside sees another face of it. This needs the feature `public`.
//!
//! ```
//! use idwell::Id64;
//! use idwell::public::{Secrets, Tokens};
//!
//! let secrets = Secrets::generate(); // in a real program: Secrets::read("/run/secrets/ids")?
//! let orders = Tokens::new(&secrets, "ord")?;
//!
//! let id: Id64 = "175928847299117063".parse()?;
//! let token = orders.hide(id)?; // such as ord_4c9tqk1m0xbv7e2zs8hn
//! assert_eq!(Id64::try_from(orders.reveal(&token)?)?, id);
//! assert!(orders.reveal("ord_00000000000000000000").is_err());
//! # Ok::<(), idwell::Error>(())
//! ```
//!
//! | Form | For | Refuses a typo or a guess |
//! |---|---|---|
//! | [`Tokens`] | URLs and APIs | yes |
//! | [`SameShape`] | a field whose type cannot change | no |
//!
//! A public ID is no substitute for checking permissions: whoever has seen one can use it. The cipher is FF1, from
//! NIST SP 800-38G, and the format never changes.

mod cipher;
mod secrets;
mod shape;
mod tokens;

use std::mem::{Discriminant, discriminant};

pub use self::secrets::Secrets;
pub use self::shape::SameShape;
pub use self::tokens::Tokens;
use crate::base::bits::Bits;
use crate::base::text::quoted;
use crate::formats::common::format::Format;
use crate::tools::inspect::unwrap::{Label, unwrap};
use crate::{Error, Id, Kind, Result};

const LONGEST_PREFIX: usize = 32;

fn check_prefix(prefix: &str) -> Result<()> {
    let is_plain = prefix.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
    let starts_well = prefix.starts_with(|c: char| c.is_ascii_alphabetic());
    if prefix.len() <= LONGEST_PREFIX && is_plain && starts_well && !prefix.ends_with('_') {
        return Ok(());
    }
    Err(Error::argument(format!("{} cannot be a prefix", echo(prefix))).with_help(format!(
        "use up to {LONGEST_PREFIX} ASCII letters, digits and _, such as ord; begin with a letter, and leave out the last _"
    )))
}

/// Which of [`Id`]'s variants a format's IDs are.
fn type_of(format: &'static Format) -> Discriminant<Id> {
    discriminant(&format.id(Bits::default()))
}

/// Fails unless `id` is one of `kind`.
fn check_is(kind: &Kind, id: &Id) -> Result<()> {
    let kind = kind.resolve()?;
    if discriminant(id) != type_of(kind.format) {
        return Err(Error::id(format!("{id} is not of the kind {}", kind.name())));
    }
    if kind.admits(id) { Ok(()) } else { Err(kind.refusal(id)) }
}

/// Reads `text` as `kind`, without any quotes or call around it.
fn parse_as(kind: &Kind, text: &str) -> Result<Id> {
    refuse_secret(text)?;
    parse_unwrapped(kind, text, unwrap(text))
}

/// Reads what was inside `text` as `kind`. A wrapper that names another type is refused.
fn parse_unwrapped(kind: &Kind, text: &str, (bare, label): (&str, Option<Label>)) -> Result<Id> {
    let kind = kind.resolve()?;
    if label.is_some_and(|label| type_of(label.format()) != type_of(kind.format)) {
        return Err(Error::id(format!("{} is not of the kind {}", quoted(text), kind.name())));
    }
    kind.parse(bare)
}

/// A secret that was put in an ID's place must not come back in a message.
fn refuse_secret(text: &str) -> Result<()> {
    if Secrets::may_be_in(text) { Err(Error::id(format!("{} is not an ID", echo(text)))) } else { Ok(()) }
}

fn echo(text: &str) -> String {
    if Secrets::may_be_in(text) { "a text that looks like a secret".into() } else { quoted(text) }
}
