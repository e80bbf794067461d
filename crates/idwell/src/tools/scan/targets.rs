//! Whether a run of letters and digits spells an ID. Most do not, so a miss builds no error and allocates nothing.

use std::ops::Range;

use super::integers::{Present, Scheme};
use super::runs::{INSTAGRAM, SHORTEST};
use super::{AHEAD, BEHIND, context};
use crate::base::codec::ascii;
use crate::formats::common::detection::{InText, Token, WordRule};
use crate::formats::common::format::Format;
use crate::formats::common::resolved::Resolved;
use crate::formats::uuid::{self, versions};
use crate::formats::{TABLE, typeid};
use crate::tools::inspect::address::{self, Site};
use crate::{Error, Id, Kind, Reading, Result, TypeId};

/// What is looked for.
#[derive(Clone, Debug)]
pub(super) struct Targets {
    uuids: Option<Resolved<'static>>,
    integers: Vec<Scheme>,
    words: Vec<(&'static Format, &'static WordRule)>,
    /// The one kind that the caller named.
    stated: Option<Resolved<'static>>,
}

/// A shorter shortcode dates from 2011, and in running text is more often a placeholder.
const SHORTEST_CODE: usize = 10;

type Span = Range<usize>;

fn word_of(format: &'static Format) -> Option<(&'static Format, &'static WordRule)> {
    if let InText::Word(rule) = &format.in_text { Some((format, rule)) } else { None }
}

impl Targets {
    pub fn any() -> Self {
        let words = TABLE.iter().copied().filter_map(word_of).collect();
        Self { uuids: Some((&versions::ANY).into()), integers: Scheme::presets(), words, stated: None }
    }

    pub fn of(kind: &Kind) -> Result<Self> {
        let resolved = kind.resolve()?.into_owned();
        let format = resolved.format;
        let integers = match (&format.in_text, resolved.read_as()) {
            (InText::Never, _) => {
                return Err(Error::argument(format!("{kind} IDs cannot be told from other text"))
                    .with_help("pick them out by their place in the line, and inspect them"));
            }
            (InText::Digits, None) => Scheme::presets(),
            (InText::Digits | InText::Word(_), Some(layout)) => vec![Scheme::of(layout)],
            (InText::Hyphenated, _) | (InText::Word(_), None) => Vec::new(),
        };
        let uuids = matches!(format.in_text, InText::Hyphenated).then(|| resolved.clone());
        Ok(Self { uuids, integers, words: word_of(format).into_iter().collect(), stated: Some(resolved) })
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
        if run.len() == INSTAGRAM.len() {
            return self.shortcode(text, run, present, readings);
        }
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
        let (kind, id) = (self.uuids.as_ref()?, Id::Uuid(id));
        kind.admits(&id).then(|| {
            readings.push(kind.reading(id));
            span
        })
    }

    fn token(
        &self,
        text: &[u8],
        mut span: Span,
        present: Present,
        readings: &mut Vec<Reading>,
    ) -> Option<Span> {
        let token = &text[span.clone()];
        if let Some(site) = site_before(text, &span) {
            let is_whole = !address::is_cut(&text[span.end..]);
            match self.read_at(site, ascii(token), present).filter(|_| is_whole) {
                Some(reading) => {
                    readings.push(reading);
                    return Some(span);
                }
                None if site.is_certain() => return None,
                None => {}
            }
        }
        let whole = if token.iter().all(u8::is_ascii_digit) {
            self.integer(text, &span, present, readings)
        } else {
            span.start = self.word(text, &span, present, readings);
            let is_twin = |part: &[u8]| {
                let part =
                    Token { bytes: part, is_asked_for: self.stated.is_some(), until_ns: present.until_ns };
                let reads = |rule: &WordRule| rule.length == part.bytes.len() && (rule.read)(part).is_some();
                part.bytes.len() == token.len() && self.words.iter().any(|(_, rule)| reads(rule))
            };
            (!readings.is_empty()).then(|| context::whole_key(text, &span, is_twin))
        };
        let stands = !readings.is_empty() && whole.is_some_and(|whole| context::stands_apart(text, &whole));
        if !stands {
            readings.clear();
        }
        stands.then_some(span)
    }

    /// One of `site`'s IDs, unless the caller asked for a kind that would give it another time.
    fn read_at(&self, site: &Site, text: &str, present: Present) -> Option<Reading> {
        let reading = site.read(text, present.until_ns).ok().filter(|reading| reading.time().is_some())?;
        match &self.stated {
            None => Some(reading),
            Some(kind) if kind.is_any_layout() => matches!(reading.id(), Id::Integer(_)).then_some(reading),
            Some(kind) => kind.parse(text).ok().filter(|_| site.agrees_with(kind)).map(|id| kind.reading(id)),
        }
    }

    /// The post in the address whose host holds `run`, Instagram's name.
    #[cold]
    fn shortcode(
        &self,
        text: &[u8],
        run: Span,
        present: Present,
        readings: &mut Vec<Reading>,
    ) -> Option<Span> {
        let start = run.end + ".com".len();
        let is_host = text[run.end..].starts_with(b".com/") && text[run.start - 1] != b'-';
        let in_path = |c: &u8| c.is_ascii_alphanumeric() || b"/._-".contains(c);
        let path = ascii(context::head(&text[start..], AHEAD - (start - run.start), in_path));
        let code = address::shortcode_in(path).filter(|code| is_host && code.len() >= SHORTEST_CODE)?;
        let id = address::media_id(&path[code.clone()]).ok()?;
        readings.push(self.read_at(&address::INSTAGRAM, &id, present)?);
        Some(start + code.start..start + code.end)
    }

    /// Reads a run of digits. Returns the composite key that it is a part of, or else its own span.
    fn integer(
        &self,
        text: &[u8],
        span: &Span,
        present: Present,
        readings: &mut Vec<Reading>,
    ) -> Option<Span> {
        let number =
            |digits: &[u8]| ascii(digits).parse::<u64>().ok().filter(|_| digits[0] != b'0' || digits == b"0");
        let id = number(&text[span.clone()])?;
        // The IDs of a narrow layout, such as yitter's, grow into the range of Unix microseconds. They count if the
        // caller named that layout, and a time's key is then what rules one out.
        let is_narrow = matches!(&self.integers[..], [only] if only.is_narrow());
        let is_microseconds = present.is_unix_time(id, 1_000_000);
        if [1, 1_000].into_iter().any(|unit| present.is_unix_time(id, unit)) || is_microseconds && !is_narrow
        {
            return None;
        }
        // Nanoseconds since 1970 are also Twitter's IDs of recent years, so only the setting tells them apart.
        let may_be_time = is_microseconds || present.is_unix_time(id, 1_000_000_000);
        // A small number counts as part of a key only in quotes, as a database or an API prints one. Elsewhere it is
        // more often a date or a process number, beside a time.
        let mut whole = context::whole_key(text, span, |part| number(part).is_some());
        let marks = [text[whole.start - 1], text[whole.end]];
        if &marks != b"''" && (may_be_time || &marks != b"\"\"") {
            whole = context::whole_key(text, span, |part| number(part).is_some_and(|id| id >> 53 != 0));
        }
        if !context::is_bare_integer(text, &whole) || may_be_time && context::has_time_key(text, whole.start)
        {
            return None;
        }
        let schemes = self.integers.iter().filter(|scheme| scheme.could_issue(id, present.until_ns));
        readings.extend(schemes.map(|scheme| scheme.reading(Id::Integer(id))));
        Some(whole)
    }

    /// Reads a run that has a letter as each format of its length. Returns the ID's start, which a prefix moves.
    #[inline]
    fn word(&self, text: &[u8], span: &Span, present: Present, readings: &mut Vec<Reading>) -> usize {
        let token = Token {
            bytes: &text[span.clone()],
            is_asked_for: self.stated.is_some(),
            until_ns: present.until_ns,
        };
        for (format, rule) in self.words.iter().filter(|(_, rule)| rule.length == span.len()) {
            let Some(id) = (rule.read)(token) else { continue };
            if rule.resembles_base64 && context::may_be_base64(text, span) {
                continue;
            }
            if let Id::TypeId(suffix) = id
                && let Some(prefixed) = with_prefix_before(text, span.start, suffix)
            {
                // A prefix rules out any other reading of the suffix.
                readings.clear();
                readings.push(format.reading(Id::TypeId(prefixed)));
                return span.start - prefixed.prefix().len() - 1;
            }
            readings.push(format.reading(id));
        }
        span.start
    }
}

/// `suffix`, which begins at `start`, with the prefix before it, if there is a valid one.
fn with_prefix_before(text: &[u8], start: usize, suffix: TypeId) -> Option<TypeId> {
    let before = text[..start].strip_suffix(b"_")?;
    let word = context::tail(before, 70, |&c| c.is_ascii_alphanumeric() || c == b'_');
    let prefix = word.get(context::escape_length(text, before.len() - word.len())..).unwrap_or_default();
    let is_valid = (1..=typeid::MAX_PREFIX).contains(&prefix.len())
        && prefix.iter().all(|c| matches!(c, b'a'..=b'z' | b'_'))
        && !prefix.starts_with(b"_")
        && !prefix.ends_with(b"_");
    is_valid.then(|| TypeId::new(ascii(prefix), suffix.uuid()).ok())?
}

/// The site in whose address the run at `span` is an ID.
#[inline]
fn site_before(text: &[u8], span: &Span) -> Option<&'static Site> {
    let (before, word) = (&text[..span.start], &text[span.clone()]);
    if !address::may_be_id(word) || matches!(before, [.., b' ' | b'"' | b'\n'] | [.., b'"', b':']) {
        return None;
    }
    let before = context::tail(before, BEHIND, address::is_address_byte);
    if !address::may_name_a_site(before) {
        return None;
    }
    let is_plain_cell = !before.iter().any(|c| b"/%".contains(c)) && !before.windows(4).any(|w| w == b":li:");
    if is_plain_cell { None } else { address::site_before(&address::unescape(before), ascii(word)) }
}
