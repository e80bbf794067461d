//! Telling what a text may be, when nobody has said.

use super::Inspector;
use super::integer::SKEW;
use crate::base::text::quoted;
use crate::base::time::NS_PER_SECOND;
use crate::formats::common::detection::{Alone, IfNumber};
use crate::formats::common::format::Format;
use crate::formats::integer::{SNOWFLAKE, is_number};
use crate::formats::uuid::versions;
use crate::formats::{TABLE, nanoid};
use crate::{Error, Reading, Result};

/// The formats that can be told from a text alone, with how.
pub(crate) fn detectable() -> impl Iterator<Item = (&'static Format, &'static Alone)> {
    TABLE.iter().filter_map(|&format| Some((format, format.alone.as_ref()?)))
}

/// Calls `try_as` with each format that `text` may be of, the likeliest first.
fn each_candidate(text: &str, mut try_as: impl FnMut(&'static Format)) {
    let (mut has_length, mut fears_numbers) = (false, false);
    for (format, alone) in detectable() {
        if alone.mark.is_some_and(|has_mark| has_mark(text)) {
            return try_as(format);
        }
        if alone.lengths.contains(&text.len()) {
            has_length = true;
            fears_numbers |= alone.if_number != IfNumber::Format;
        }
    }
    // Telling a number is slow, and most texts are spared it.
    let is_number = (!has_length || fears_numbers) && is_number(text);
    let of_this_length =
        || detectable().filter(|(_, alone)| has_length && alone.lengths.contains(&text.len()));
    let is_surely = |alone: &Alone| match alone.if_number {
        IfNumber::Format => true,
        IfNumber::FormatAfterZero => !is_number || text.starts_with('0'),
        IfNumber::Both | IfNumber::Integer => !is_number,
    };
    if is_number && !of_this_length().any(|(_, alone)| is_surely(alone)) {
        try_as(&SNOWFLAKE);
    }
    for (format, alone) in of_this_length() {
        if is_surely(alone) || alone.if_number == IfNumber::Both {
            try_as(format);
        }
    }
    // It is most likely a UUID with a slip in it, which that format's error will point out. A NanoID has 21.
    if !has_length && !is_number && text.len() != 21 && text.matches('-').count() >= 3 {
        try_as(&versions::ANY);
    }
}

fn since(format: &Format) -> Option<i64> {
    format.alone.as_ref()?.since
}

impl Inspector {
    pub(super) fn detect(&self, text: &str, readings: &mut Vec<Reading>) -> Result<()> {
        let mut first_fault = None;
        each_candidate(text, |format| {
            let read = self.read_as(&format.into(), text, readings);
            if let Err(fault) = read.and_then(|()| self.keep_if_plausible(format, readings)) {
                first_fault.get_or_insert((fault, format));
            }
        });
        if !readings.is_empty() {
            return Ok(());
        }
        let unknown = || Error::id(format!("{} is not an ID of any known kind", quoted(text)));
        Err(match first_fault {
            Some((fault, format)) if since(format).is_none() => fault,
            Some((fault, _)) => unknown().with_help(format!("it has the length of one, but {fault}")),
            None if (nanoid::FORMAT.parse)(text).is_ok() => unknown().with_help(
                "it could be a NanoID, which cannot be told from other text; state its kind if it is",
            ),
            None => unknown(),
        })
    }

    fn keep_if_plausible(&self, format: &Format, readings: &mut Vec<Reading>) -> Result<()> {
        let Some((since, time)) = since(format).and_then(|since| Some((since, readings.last()?.time()?)))
        else {
            return Ok(());
        };
        let life = i128::from(since) * NS_PER_SECOND..self.present().unix_ns() + SKEW * NS_PER_SECOND;
        if life.contains(&time.unix_ns()) {
            return Ok(());
        }
        readings.pop();
        Err(Error::id(format!("as {} its time would be {time}", format.name)))
    }
}
