//! What a store holds: the keys, and the JSON under them. Every later release must be able to read all of it.
//!
//! Each kind of record counts its own formats, and is written in the oldest one that can hold it. So an older
//! release shares a store until a pool uses something that it would get wrong.

mod history;
mod pool;
mod retirement;
mod series;
mod slot;
mod template;

use idwell::internal::words::printable;
use idwell::{Error, ErrorKind, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::history::{Era, Found, History};
pub(crate) use self::pool::{Creation, DRIFTS, Pool, PoolRecord, TICKET, UNNAMED, WINDOWS};
pub(crate) use self::retirement::{Arrival, Move, NodeRange, Retirement, Spent, overlap, without};
pub(crate) use self::series::{CounterId, CounterRecord, SeriesRecord, Shortfall};
pub(crate) use self::slot::{Holder, Label, Loss, Slot};
pub(crate) use self::template::{Period, Template, check_text};

/// The first format of every record, and of a SQLite file.
pub(crate) const FORMAT: u64 = 1;
/// One past the last ticket, and past any tick.
pub(crate) const LIMIT: u64 = 1 << 63;

pub(crate) const POOLS: &str = "pool/";
pub(crate) const HISTORY: &str = "history";

pub(crate) fn pool_key(name: &str) -> String {
    format!("{POOLS}{name}")
}

/// `home` is from [`Pool::home`].
pub(crate) fn slots_prefix(home: &str) -> String {
    format!("slot/{home}/")
}

pub(crate) fn slot_key(home: &str, node: u64) -> String {
    format!("slot/{home}/{node}")
}

pub(crate) fn counters_prefix(home: &str) -> String {
    format!("counter/{home}/")
}

pub(crate) fn arrival_key(name: &str, move_id: &str) -> String {
    format!("arrival/{name}/{move_id}")
}

pub(crate) fn found_key(name: &str) -> String {
    format!("found/{name}")
}

pub(crate) fn creation_key(layout_key: &str) -> String {
    format!("creating/{layout_key}")
}

pub(crate) fn encode(record: &impl Serialize) -> String {
    serde_json::to_string(record).expect("a record has only strings and integers")
}

/// The version is read on its own first, since a newer record may differ in everything else.
fn decode<T: DeserializeOwned>(key: &str, text: &str, newest: u64) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }

    match serde_json::from_str::<Versioned>(text).map_err(|cause| damaged(key, cause))?.format {
        0 => Err(damaged(key, "there is no format 0")),
        newer if newer > newest => Err(newer_format(&format!("the record {key:?}"), newer)),
        _ => serde_json::from_str(text).map_err(|cause| damaged(key, cause)),
    }
}

pub(crate) fn newer_format(what: &str, version: u64) -> Error {
    Error::new(
        ErrorKind::NewerFormat,
        format!("{what} has format {version}, which is newer than this idwell"),
    )
    .with_help("upgrade idwell; nothing was changed")
}

pub(crate) fn damaged(key: &str, cause: impl std::fmt::Display) -> Error {
    let cause: String = printable(&cause.to_string()).chars().take(200).collect();
    Error::new(ErrorKind::Damaged, format!("the record {key:?} is damaged: {cause}"))
        .with_help("nothing was changed; restore the store from a backup, then advance the pool")
}

fn wrong_members(key: &str) -> Error {
    damaged(key, "its members are not those of its format")
}

/// Whether the fault lies in one record, and says nothing about the store's other pools.
pub(crate) fn is_unreadable(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Damaged | ErrorKind::NewerFormat)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_keys_are_spelt_exactly_so() {
        assert_eq!(
            [pool_key("a"), slot_key("a", 3), found_key("a"), creation_key("n2"), HISTORY.into()],
            ["pool/a", "slot/a/3", "found/a", "creating/n2", "history"]
        );
        assert_eq!([counters_prefix("a.1f"), arrival_key("a", "1f")], ["counter/a.1f/", "arrival/a/1f"]);
    }
}
