//! How a format is recognised when nobody has named it.

use crate::base::time::NS_PER_SECOND;
use crate::{Id, Timestamp};

/// The start of 2000, in Unix seconds. A backfill gives ULIDs and TypeIDs times from before their formats existed.
pub(crate) const MILLENNIUM: i64 = 946_684_800;

/// How a text that stands alone, as for `inspect`, shows that it may be of a format.
pub(crate) struct Alone {
    pub lengths: &'static [usize],
    /// A sign that no other format has. It settles the matter at any length.
    pub mark: Option<fn(&str) -> bool>,
    pub if_number: IfNumber,
    /// For a format that nearly any word of the right length spells: the Unix second before which none was made.
    /// An ID's time must then lie between that and the present.
    pub since: Option<i64>,
}

/// What to make of a text of the right length that is also a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfNumber {
    /// It is of this format: no integer ID has so many digits.
    Format,
    /// It is of this format if it begins with a zero, and else an integer.
    FormatAfterZero,
    /// It may be either.
    Both,
    Integer,
}

/// How a format is found in running text, as for `scan`.
pub(crate) enum InText {
    /// It looks like any word or number.
    Never,
    /// As five groups of hex digits.
    Hyphenated,
    /// As a decimal number whose time is plausible.
    Digits,
    Word(WordRule),
}

/// A format that is one run of letters and digits.
#[derive(Debug)]
pub(crate) struct WordRule {
    /// From 12 to 35.
    pub length: usize,
    /// The ID that a run of that length spells. Most spell none, so a miss should build no error.
    pub read: fn(Token<'_>) -> Option<Id>,
    /// Whether a piece of base 64 could pass for it, so that its neighbours must be looked at.
    pub resembles_base64: bool,
}

/// A run of letters and digits, not all of them digits.
#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub bytes: &'a [u8],
    /// Whether the caller named this format, so that less evidence is needed.
    pub is_asked_for: bool,
    /// Where the future begins, in Unix nanoseconds.
    pub until_ns: i128,
}

impl Token<'_> {
    /// It has no early exit, so that it is vectorised.
    #[inline]
    pub fn has(self, class: impl Fn(&u8) -> bool) -> bool {
        self.bytes.iter().fold(false, |found, c| found | class(c))
    }

    #[inline]
    pub fn is_hex(self) -> bool {
        !self.has(|c| !c.is_ascii_hexdigit())
    }

    #[inline]
    pub fn has_both_cases(self) -> bool {
        self.has(u8::is_ascii_lowercase) && self.has(u8::is_ascii_uppercase)
    }

    /// Whether `time` lies between the Unix second `since` and the present.
    #[inline]
    pub fn is_timely(self, since: i64, time: Timestamp) -> bool {
        (i128::from(since) * NS_PER_SECOND..self.until_ns).contains(&time.unix_ns())
    }

    /// The ID that `decode` reads, for a format that too many tokens spell by chance to be looked for unasked.
    #[inline]
    pub fn on_request(self, since: i64, decode: fn(&[u8]) -> Option<Id>) -> Option<Id> {
        if !self.is_asked_for || self.is_hex() || !self.has(u8::is_ascii_digit) {
            return None;
        }
        let id = decode(self.bytes)?;
        self.is_timely(since, id.format().fields.time(id.bits())?).then_some(id)
    }
}
