//! Whether a run of letters and digits spells an ID. Most do not, so a miss builds no error and allocates nothing.

use std::ops::Range;

use super::context;
use super::integers::{Present, Scheme};
use super::runs::SHORTEST;
use crate::base::codec::ascii;
use crate::formats::common::detection::{InText, Token, WordRule};
use crate::formats::common::format::Format;
use crate::formats::common::resolved::Resolved;
use crate::formats::uuid::{self, versions};
use crate::formats::{TABLE, typeid};
use crate::{Error, Id, Kind, Reading, Result, TypeId};

/// What is looked for.
#[derive(Clone, Debug)]
pub(super) struct Targets {
    uuids: Option<Resolved<'static>>,
    integers: Vec<Scheme>,
    words: Vec<(&'static Format, &'static WordRule)>,
    /// Whether the caller named one kind.
    is_stated: bool,
}

type Span = Range<usize>;

fn word_of(format: &'static Format) -> Option<(&'static Format, &'static WordRule)> {
    if let InText::Word(rule) = &format.in_text { Some((format, rule)) } else { None }
}

impl Targets {
    pub fn any() -> Self {
        let words = TABLE.iter().copied().filter_map(word_of).collect();
        Self { uuids: Some((&versions::ANY).into()), integers: Scheme::presets(), words, is_stated: false }
    }

    pub fn of(kind: &Kind) -> Result<Self> {
        let resolved = kind.resolve()?;
        let format = resolved.format;
        let integers = match (&format.in_text, resolved.read_as()) {
            (InText::Never, _) => {
                return Err(Error::argument(format!("a {kind} cannot be told from other text"))
                    .with_help("pick them out by their place in the line, and inspect them"));
            }
            (InText::Digits, None) => Scheme::presets(),
            (InText::Digits | InText::Word(_), Some(layout)) => vec![Scheme::of(layout)],
            (InText::Hyphenated, _) | (InText::Word(_), None) => Vec::new(),
        };
        let uuids = matches!(format.in_text, InText::Hyphenated).then(|| resolved.into_owned());
        Ok(Self { uuids, integers, words: word_of(format).into_iter().collect(), is_stated: true })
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
        if token.iter().all(u8::is_ascii_digit) {
            self.integer(text, &span, present, readings);
        } else {
            span.start = self.word(text, &span, present, readings);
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

    /// Reads a run that has a letter as each format of its length. Returns the ID's start, which a prefix moves.
    #[inline]
    fn word(&self, text: &[u8], span: &Span, present: Present, readings: &mut Vec<Reading>) -> usize {
        let token =
            Token { bytes: &text[span.clone()], is_asked_for: self.is_stated, until_ns: present.until_ns };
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
