//! Telling what a text may be, when nobody has said.

use super::Inspector;
use crate::base::text::quoted;
use crate::base::time::NS_PER_SECOND;
use crate::formats::common::detection::{Alone, IfNumber};
use crate::formats::common::format::Format;
use crate::formats::integer::{SNOWFLAKE, is_number};
use crate::formats::uuid::versions;
use crate::formats::{TABLE, nanoid, objectid};
use crate::{Error, Reading, Result};

/// No format's text is detected at this length or more.
const LONGEST: usize = 64;

/// Sets of the table's rows, a bit for each, so that a text is not held up against them all.
struct Index {
    by_length: [u64; LONGEST],
    with_mark: u64,
}

static INDEX: Index = {
    let (mut index, mut row) = (Index { by_length: [0; LONGEST], with_mark: 0 }, 0);
    while row < TABLE.len() {
        if let Some(alone) = &TABLE[row].alone {
            index.with_mark |= (alone.mark.is_some() as u64) << row;
            let mut at = 0;
            while at < alone.lengths.len() {
                index.by_length[alone.lengths[at]] |= 1 << row;
                at += 1;
            }
        }
        row += 1;
    }
    index
};

#[inline]
fn rows(mut set: u64) -> impl Iterator<Item = (&'static Format, &'static Alone)> + Clone {
    std::iter::from_fn(move || {
        let format = *TABLE.get(set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some((format, format.alone.as_ref()?))
    })
}

/// The formats that are detected in a text of `length` bytes, with how.
#[inline]
pub(crate) fn of_length(length: usize) -> impl Iterator<Item = (&'static Format, &'static Alone)> + Clone {
    rows(INDEX.by_length.get(length).copied().unwrap_or(0))
}

/// Calls `try_as` with each format that `text` may be of, in the order of its readings.
#[inline]
fn each_candidate(text: &str, mut try_as: impl FnMut(&'static Format)) {
    if let Some((format, _)) =
        rows(INDEX.with_mark).find(|(_, alone)| alone.mark.is_some_and(|is_in| is_in(text)))
    {
        return try_as(format);
    }
    let of_this_length = of_length(text.len());
    let has_length = of_this_length.clone().next().is_some();
    // Telling a number is slow, and most texts are spared it.
    let may_matter =
        !has_length || of_this_length.clone().any(|(_, alone)| alone.if_number != IfNumber::Format);
    let is_number = may_matter && is_number(text);
    let is_surely = |alone: &Alone| match alone.if_number {
        IfNumber::Format => true,
        IfNumber::FormatAfterZero => !is_number || text.starts_with('0'),
        IfNumber::Both | IfNumber::Integer => !is_number,
    };
    if is_number && !of_this_length.clone().any(|(_, alone)| is_surely(alone)) {
        try_as(&SNOWFLAKE);
    }
    for (format, alone) in of_this_length {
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
        // An ObjectId's bytes after 0x also spell a ULID, of the year 2980.
        if text.len() == 26
            && text.strip_prefix("0x").is_some_and(|hex| hex.bytes().all(|c| c.is_ascii_hexdigit()))
        {
            return self.read_as(&(&objectid::FORMAT).into(), &text[2..], readings);
        }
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

    pub(super) fn keep_if_plausible(&self, format: &Format, readings: &mut Vec<Reading>) -> Result<()> {
        let Some((since, time)) = since(format).and_then(|since| Some((since, readings.last()?.time()?)))
        else {
            return Ok(());
        };
        let life = i128::from(since) * NS_PER_SECOND..self.until_ns();
        if life.contains(&time.unix_ns()) {
            return Ok(());
        }
        readings.pop();
        Err(Error::id(format!("as {} its time would be {time}", format.name)))
    }
}
