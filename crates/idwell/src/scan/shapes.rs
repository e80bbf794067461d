//! Whether a run of letters and digits spells an ID. Most do not, so a miss builds no error and allocates nothing.

use std::ops::Range;

use super::context;
use super::integers::{Present, Scheme};
use super::runs::SHORTEST;
use crate::codec::{ascii, base62, crockford};
use crate::format::Format;
use crate::textual::{ksuid, typeid, ulid, xid};
use crate::time::NS_PER_SECOND;
use crate::uuid::formats;
use crate::{
    Error, Id, Kind, Ksuid, Layout, ObjectId, Reading, Result, Timestamp, Tsid, TypeId, Ulid, Uuid, Xid,
};
use crate::{objectid, uuid};

/// The start of 2000, in Unix seconds. A backfill gives ULIDs and TypeIDs times from before their formats existed.
const MILLENNIUM: i128 = 946_684_800;
/// The start of 2009, when MongoDB appeared. xid is younger.
const FIRST_OBJECTID: i128 = 1_230_768_000;

/// What is looked for.
#[derive(Clone, Debug)]
pub(super) struct Shapes {
    kind: Option<Kind>,
    integers: Vec<Scheme>,
    tsid: Scheme,
}

type Span = Range<usize>;

impl Shapes {
    pub fn any() -> Self {
        Self { kind: None, integers: Scheme::presets(), tsid: Scheme::of(&Layout::TSID) }
    }

    pub fn of(kind: &Kind) -> Result<Self> {
        let integers = match kind {
            Kind::Pool(_) => return Err(kind.unresolved()),
            Kind::NanoId | Kind::Ticket => {
                return Err(Error::argument(format!("a {kind} cannot be told from other text"))
                    .with_help("pick them out by their place in the line, and inspect them"));
            }
            Kind::Snowflake => Scheme::presets(),
            Kind::Tsid => vec![Scheme::of(&Layout::TSID)],
            Kind::Layout(layout) if !layout.is_uuid() => vec![Scheme::of(layout)],
            _ => Vec::new(),
        };
        Ok(Self { kind: Some(kind.clone()), integers, ..Self::any() })
    }

    /// Where the ID that ends with `run` lies, if there is one. Its readings are added.
    #[inline]
    pub fn read(
        &self,
        text: &[u8],
        run: Span,
        present: Present,
        readings: &mut Vec<Reading>,
    ) -> Option<Span> {
        if run.len() == SHORTEST
            && let Some(span) = self.uuid(text, run.end, readings)
        {
            return Some(span);
        }
        let mut from = |skip: usize| self.token(text, run.start + skip..run.end, present, readings);
        match context::escape_length(text, run.start) {
            0 if context::may_end_a_character(text, run.start) => from(0).or_else(|| from(1)),
            0 => from(0),
            skip => from(skip).or_else(|| from(0)),
        }
    }

    fn wants(&self, kind: &Kind) -> bool {
        self.kind.as_ref().is_none_or(|wanted| wanted == kind)
    }

    /// Only the hyphenated form counts: 32 bare digits are more often an MD5 or a trace ID.
    #[inline]
    fn uuid(&self, text: &[u8], end: usize, readings: &mut Vec<Reading>) -> Option<Span> {
        let span = end - 36..end;
        if text[end - SHORTEST - 1] != b'-' {
            return None;
        }
        let id = uuid::decode(&text[span.clone()])?;
        if !context::begins(text, span.start) || !context::has_no_more_groups(text, &span) {
            return None;
        }
        let format = formats::of(id);
        readings.push(match &self.kind {
            None | Some(Kind::Uuid) => Reading::new(format, Id::Uuid(id)),
            Some(Kind::Layout(layout)) if layout.is_uuid() && formats::version(id) == Some(8) => {
                layout.decode_uuid(id).ok()?
            }
            Some(kind) if kind.format()?.name == format.name => Reading::new(format, Id::Uuid(id)),
            Some(_) => return None,
        });
        Some(span)
    }

    fn token(
        &self,
        text: &[u8],
        mut span: Span,
        present: Present,
        readings: &mut Vec<Reading>,
    ) -> Option<Span> {
        let token = &text[span.clone()];
        if token.iter().all(u8::is_ascii_digit) {
            self.integer(text, &span, present, readings);
        } else if let Ok(token) = token.try_into() {
            span.start = self.base32(text, token, &span, present, readings)?;
        } else {
            readings.push(self.other(text, &span, present)?);
        }
        let stands = !readings.is_empty() && context::stands_apart(text, &span);
        if !stands {
            readings.clear();
        }
        stands.then_some(span)
    }

    fn integer(&self, text: &[u8], span: &Span, present: Present, readings: &mut Vec<Reading>) {
        let digits = &text[span.clone()];
        let Ok(id) = ascii(digits).parse::<u64>() else { return };
        // Nanoseconds since 1970 are also Twitter's IDs of recent years, so only a key tells them apart.
        if digits[0] == b'0'
            || [1, 1_000, 1_000_000].into_iter().any(|unit| present.is_unix_time(id, unit))
            || !context::is_bare_integer(text, span)
            || present.is_unix_time(id, 1_000_000_000) && context::has_time_key(text, span.start)
        {
            return;
        }
        let schemes = self.integers.iter().filter(|scheme| scheme.could_issue(id, present.until_ns));
        readings.extend(schemes.map(|scheme| scheme.reading(Id::Integer(id))));
    }

    /// Reads a ULID or a TypeID, and returns its start, which a prefix moves.
    fn base32(
        &self,
        text: &[u8],
        token: &[u8; 26],
        span: &Span,
        present: Present,
        readings: &mut Vec<Reading>,
    ) -> Option<usize> {
        let bits = crockford::decode(token)?;
        let (uuid, is_lower) = (Uuid::from_u128(bits), !has(token, u8::is_ascii_uppercase));
        let is_timely = is_between(MILLENNIUM, Ulid(bits).time(), present);
        if is_hex(token) || !is_lower && has(token, u8::is_ascii_lowercase) {
            return None;
        }
        let is_typeid = is_lower
            && match formats::version(uuid) {
                Some(7) => is_timely && self.wants(&Kind::TypeId),
                Some(1..=8) => self.kind == Some(Kind::TypeId),
                _ => false,
            };
        let prefix = if is_typeid { prefix_before(text, span.start) } else { "" };
        if prefix.is_empty() && is_timely && self.wants(&Kind::Ulid) {
            readings.push(Reading::new(&ulid::FORMAT, Id::Ulid(Ulid(bits))));
        }
        if is_typeid {
            readings
                .push(Reading::owning(typeid::format_of(uuid), Id::TypeId(TypeId::new(prefix, uuid).ok()?)));
        }
        Some(span.start - prefix.len() - usize::from(!prefix.is_empty()))
    }

    /// Any word or hash of the right length spells these kinds, so each must also have their mix of characters.
    fn other(&self, text: &[u8], span: &Span, present: Present) -> Option<Reading> {
        let token = &text[span.clone()];
        let timely = |format: &'static Format, id: Id, time: Timestamp| {
            is_between(FIRST_OBJECTID, time, present).then(|| Reading::new(format, id))
        };
        let has_both_cases = || has(token, u8::is_ascii_lowercase) && has(token, u8::is_ascii_uppercase);
        match token.len() {
            24 if self.wants(&Kind::ObjectId) && is_hex(token) && !has_both_cases() => {
                let id: ObjectId = ascii(token).parse().ok()?;
                timely(&objectid::FORMAT, Id::ObjectId(id), id.time())
            }
            20 if self.wants(&Kind::Xid) && is_xid(token) => {
                let id: Xid = ascii(token).parse().ok()?;
                timely(&xid::FORMAT, Id::Xid(id), id.time())
            }
            27 if self.wants(&Kind::Ksuid) && token[0].is_ascii_digit() && has_both_cases() => {
                let id = Ksuid(base62::decode(token.try_into().ok()?)?);
                timely(&ksuid::FORMAT, Id::Ksuid(id), id.time())
                    .filter(|_| !context::may_be_base64(text, span))
            }
            13 if self.wants(&Kind::Tsid) && token[0].is_ascii_digit() && !is_hex(token) => {
                let is_cased =
                    if self.kind.is_some() { !has_both_cases() } else { !has(token, u8::is_ascii_lowercase) };
                if !is_cased || !token.iter().all(|&c| crockford::is_digit(c)) {
                    return None;
                }
                let id: Tsid = ascii(token).parse().ok()?;
                (self.tsid.could_issue(id.into(), present.until_ns) && !context::may_be_base64(text, span))
                    .then(|| self.tsid.reading(Id::Tsid(id)))
            }
            _ => None,
        }
    }
}

#[inline]
fn has(token: &[u8], class: impl Fn(&u8) -> bool) -> bool {
    token.iter().fold(false, |found, c| found | class(c))
}

#[inline]
fn is_hex(token: &[u8]) -> bool {
    !has(token, |c| !c.is_ascii_hexdigit())
}

fn is_xid(token: &[u8]) -> bool {
    matches!(token.last(), Some(b'0' | b'g'))
        && !has(token, |c| !matches!(c, b'0'..=b'9' | b'a'..=b'v'))
        && has(token, u8::is_ascii_digit)
        && !is_hex(token)
}

fn is_between(since_s: i128, time: Timestamp, present: Present) -> bool {
    (since_s * NS_PER_SECOND..present.until_ns).contains(&time.unix_ns())
}

/// The valid TypeID prefix before a suffix at `start`, or nothing.
fn prefix_before(text: &[u8], start: usize) -> &str {
    let Some(before) = text[..start].strip_suffix(b"_") else { return "" };
    let word = context::tail(before, 70, |&c| c.is_ascii_alphanumeric() || c == b'_');
    let prefix = word.get(context::escape_length(text, before.len() - word.len())..).unwrap_or_default();
    let is_valid = prefix.len() <= typeid::MAX_PREFIX
        && prefix.iter().all(|c| matches!(c, b'a'..=b'z' | b'_'))
        && !prefix.starts_with(b"_")
        && !prefix.ends_with(b"_");
    if is_valid { ascii(prefix) } else { "" }
}
