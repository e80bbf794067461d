//! A UUID's 8-4-4-4-12 text.

use crate::base::codec::hex;
use crate::base::text::{misspelt, quoted};
use crate::{Error, Result, Uuid};

/// Each group of digits: its place in the text, its place among the digits, and its length.
const GROUPS: [(usize, usize, usize); 5] = [(0, 0, 8), (9, 8, 4), (14, 12, 4), (19, 16, 4), (24, 20, 12)];
/// The most bytes that are searched for a fault.
const EXAMINED: usize = 400;

/// The hyphenated text of `id`, in lower-case ASCII.
///
/// ```
/// assert_eq!(&idwell::uuid::encode(idwell::Uuid::max()), b"ffffffff-ffff-ffff-ffff-ffffffffffff");
/// ```
#[inline]
pub fn encode(id: Uuid) -> [u8; 36] {
    let (digits, mut text) = (hex::encode(id.into_bytes()), [b'-'; 36]);
    for (to, from, length) in GROUPS {
        text[to..to + length].copy_from_slice(&digits[from..from + length]);
    }
    text
}

/// Reads the hyphenated text or 32 bare digits, in either case. [`inspect`](crate::inspect()) takes looser forms.
///
/// # Errors
/// [`InvalidId`](crate::ErrorKind::InvalidId), naming the first fault.
#[inline]
pub fn parse(text: impl AsRef<[u8]>) -> Result<Uuid> {
    decode(text.as_ref()).ok_or_else(|| fault(text.as_ref()))
}

#[inline(always)]
pub(crate) fn decode(text: &[u8]) -> Option<Uuid> {
    let digits = match <&[u8; 36]>::try_from(text) {
        Ok(text) if [text[8], text[13], text[18], text[23]] == [b'-'; 4] => {
            let mut digits = [0; 32];
            for (from, to, length) in GROUPS {
                digits[to..to + length].copy_from_slice(&text[from..from + length]);
            }
            digits
        }
        _ => text.try_into().ok()?,
    };
    hex::decode(digits).map(Uuid::from_bytes)
}

#[cold]
fn fault(text: &[u8]) -> Error {
    let (length, text) = (text.len(), String::from_utf8_lossy(&text[..text.len().min(EXAMINED)]));
    if length > EXAMINED {
        return Error::id(format!("{} is not a UUID: it has {length} bytes, not 36 or 32", quoted(&text)));
    }
    if text.contains('-') && text.bytes().all(|c| c == b'-' || c.is_ascii_hexdigit()) {
        let groups: Vec<_> = text.split('-').take(9).map(|group| group.len().to_string()).collect();
        return Error::id(format!(
            "{} is not a UUID: its groups are {}, not 8-4-4-4-12",
            quoted(&text),
            groups.join("-")
        ));
    }
    misspelt(&text, "a UUID", 32, "a hex digit", |c| c == b'-' || c.is_ascii_hexdigit())
}
