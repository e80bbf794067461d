//! Telling what a text may be, when nobody has said.

use super::{Inspector, Reading, integer};
use crate::text::quoted;
use crate::time::NS_PER_SECOND;
use crate::{Error, Kind, Result};

/// Nearly any word of the right length spells one of these kinds, so its time must lie between this Unix second and
/// the present. A ULID or TypeID is unmistakable whatever its time.
fn since(kind: &Kind) -> Option<i128> {
    match kind {
        Kind::Xid => Some(1_230_768_000),
        Kind::Ksuid => Some(1_400_000_000),
        Kind::Tsid => Some(1_577_923_200),
        _ => None,
    }
}

impl Inspector {
    pub(super) fn detect(&self, text: &str, readings: &mut Vec<Reading>) -> Result<()> {
        let is_number = || integer::is_number(text);
        let candidates: &[Kind] = match text.len() {
            27.. if text.contains('_') => &[Kind::TypeId],
            36 | 32 => &[Kind::Uuid],
            24 => &[Kind::ObjectId],
            13 if is_number() => &[Kind::Snowflake, Kind::Tsid],
            26 if !is_number() || text.starts_with('0') => &[Kind::Ulid, Kind::TypeId],
            27 if !is_number() || text.starts_with('0') => &[Kind::Ksuid],
            _ if is_number() => &[Kind::Snowflake],
            13 => &[Kind::Tsid],
            20 => &[Kind::Xid],
            _ if text.len() != 21 && text.matches('-').count() >= 3 => &[Kind::Uuid],
            _ => &[],
        };
        let mut first_fault = None;
        for kind in candidates {
            if let Err(fault) =
                self.read_as(kind, text, readings).and_then(|()| self.keep_if_plausible(kind, readings))
            {
                first_fault.get_or_insert(fault);
            }
        }
        if !readings.is_empty() {
            return Ok(());
        }
        let unknown = || Error::id(format!("{} is not an ID of any known kind", quoted(text)));
        Err(match (first_fault, candidates.first().and_then(since)) {
            (Some(fault), None) => fault,
            (Some(fault), Some(_)) => unknown().with_help(format!("it has the length of one, but {fault}")),
            (None, _) if text.parse::<crate::NanoId>().is_ok() => unknown().with_help(
                "it could be a NanoID, which cannot be told from other text; state its kind if it is",
            ),
            (None, _) => unknown(),
        })
    }

    fn keep_if_plausible(&self, kind: &Kind, readings: &mut Vec<Reading>) -> Result<()> {
        let Some((since, time)) = since(kind).and_then(|since| Some((since, readings.last()?.time()?)))
        else {
            return Ok(());
        };
        if (since * NS_PER_SECOND..self.present().unix_ns() + integer::SKEW * NS_PER_SECOND)
            .contains(&time.unix_ns())
        {
            return Ok(());
        }
        readings.pop();
        Err(Error::id(format!("as {kind} its time would be {time}")))
    }
}
