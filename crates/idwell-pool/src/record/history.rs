//! What the store keeps about its own failovers and restores.

use std::collections::BTreeMap;

use idwell::{Error, ErrorKind, Result, Timestamp};
use serde::{Deserialize, Serialize};

use super::{FORMAT, HISTORY, decode};

/// The format of an era whose roll call was made longer.
const PROLONGED_FORMAT: u64 = 2;

/// What changes when a store may have lost writes, and not at a plain restart: a few named parts.
///
/// A server need not tell every user the same parts, so two histories differ only in a part that both have.
pub(crate) type History = BTreeMap<String, String>;

/// The stretch of a store's life under one history. The whole store has one such record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Era {
    pub format: u64,
    pub id: String,
    pub history: History,
    /// How many eras came before this one. The first is trusted: nothing is known to have been lost before it.
    pub changes: u32,
    /// The store's time when this history was first seen, in Unix milliseconds, rounded up.
    pub since_ms: i64,
    /// The store's time until which the roll call goes on, if a witness needed more than the usual.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roll_call_until_ms: Option<i64>,
}

impl Era {
    pub fn decode(text: &str) -> Result<Self> {
        decode(HISTORY, text, PROLONGED_FORMAT).map_err(|error| {
            if_damaged(error, "delete that record, then run: idwell pool advance --all --skip N")
        })
    }

    pub fn with_roll_call_until(self, until_ms: i64) -> Self {
        Self { format: PROLONGED_FORMAT, roll_call_until_ms: Some(until_ms), ..self }
    }

    pub fn since(&self) -> Timestamp {
        Timestamp::from_unix_ms(self.since_ms)
    }
}

/// Where a ticket pool stood when an era began, before anyone had reserved in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Found {
    pub format: u64,
    pub era: String,
    pub end: u64,
    /// Whether the pool was created or advanced in that era, so that nobody needs to be warned of the change.
    pub settled: bool,
}

impl Found {
    pub fn decode(key: &str, text: &str) -> Result<Self> {
        decode(key, text, FORMAT)
            .map_err(|error| if_damaged(error, "advance the pool, which writes it again"))
    }
}

fn if_damaged(error: Error, help: &str) -> Error {
    if error.kind() == ErrorKind::Damaged { error.with_help(help) } else { error }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::encode;

    #[test]
    fn each_format_is_spelt_exactly_so() {
        let era = r#"{"format":1,"id":"ab","history":{"timeline":"2"},"changes":1,"since_ms":5}"#;
        assert_eq!(encode(&Era::decode(era).unwrap()), era);
        assert_eq!(
            encode(&Era::decode(era).unwrap().with_roll_call_until(9)),
            r#"{"format":2,"id":"ab","history":{"timeline":"2"},"changes":1,"since_ms":5,"roll_call_until_ms":9}"#
        );
        let found = r#"{"format":1,"era":"ab","end":9,"settled":false}"#;
        assert_eq!(encode(&Found::decode("found/a", found).unwrap()), found);
    }

    #[test]
    fn a_newer_record_is_refused() {
        assert_eq!(Era::decode(r#"{"format":3}"#).unwrap_err().kind(), ErrorKind::NewerFormat);
        assert_eq!(Found::decode("found/a", r#"{"format":2}"#).unwrap_err().kind(), ErrorKind::NewerFormat);
    }
}
