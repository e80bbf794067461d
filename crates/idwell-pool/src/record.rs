//! What a store holds: the keys, and the JSON under them. Every later release must be able to read all of it.

use std::ops::RangeInclusive;
use std::time::Duration;

use idwell::internal::{IntegerLayout, printable};
use idwell::{Error, ErrorKind, Kind, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) const FORMAT: u64 = 1;
pub(crate) const POOLS: &str = "pool/";
/// Begins the name of a pool that a bare layout leases from. No name that a user can choose has it.
pub(crate) const UNNAMED: char = '@';
pub(crate) const TICKET: &str = "ticket";
/// One past the last ticket, and past any tick.
pub(crate) const LIMIT: u64 = 1 << 63;

pub(crate) const WINDOWS: RangeInclusive<Duration> = Duration::from_millis(100)..=Duration::from_secs(86_400);
pub(crate) const DRIFTS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_secs(86_400);

pub(crate) fn pool_key(name: &str) -> String {
    format!("{POOLS}{name}")
}

pub(crate) fn slots_prefix(name: &str) -> String {
    format!("slot/{name}/")
}

pub(crate) fn slot_key(name: &str, node: u64) -> String {
    format!("slot/{name}/{node}")
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PoolRecord {
    pub format: u64,
    /// Drawn at creation and at each advance, so that a running generator can tell.
    pub identity: String,
    /// A layout's text, or "ticket".
    pub layout: String,
    /// The first and last node number that may be leased.
    pub nodes: (u64, u64),
    pub window_ms: u64,
    pub max_drift_ms: u64,
    /// No reservation starts below this tick or ticket.
    pub floor: u64,
    /// The tick or ticket at which the pool began. An advance leaves it alone.
    pub first_floor: u64,
    /// The ID given at creation, kept to tell whether a second creation is the same.
    pub past: Option<u64>,
}

/// A pool's record, checked, with its layout parsed.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub name: String,
    pub record: PoolRecord,
    /// None for tickets.
    pub layout: Option<IntegerLayout>,
}

impl Pool {
    pub fn decode(name: &str, text: &str) -> Result<Self> {
        let key = pool_key(name);
        let record: PoolRecord = decode(&key, text)?;
        let layout = (record.layout != TICKET).then(|| IntegerLayout::new(&record.layout.parse()?));
        let pool = Self {
            name: name.into(),
            layout: layout.transpose().map_err(|cause| damaged(&key, cause))?,
            record,
        };
        let ((first, last), last_node) =
            (pool.record.nodes, pool.layout.as_ref().map_or(0, IntegerLayout::last_node));
        let in_range =
            first <= last && last <= last_node && pool.record.floor.max(pool.record.first_floor) <= LIMIT;
        if in_range && WINDOWS.contains(&pool.window()) && DRIFTS.contains(&pool.max_drift()) {
            Ok(pool)
        } else {
            Err(damaged(&key, "a number in it is out of range"))
        }
    }

    pub fn window(&self) -> Duration {
        Duration::from_millis(self.record.window_ms)
    }

    pub fn max_drift(&self) -> Duration {
        Duration::from_millis(self.record.max_drift_ms)
    }

    pub fn is_named(&self) -> bool {
        !self.name.starts_with(UNNAMED)
    }

    pub fn kind(&self) -> Kind {
        self.layout.as_ref().map_or(Kind::Ticket, |layout| layout.layout().clone().into())
    }

    /// How a message refers to the pool.
    pub fn title(&self) -> String {
        if self.is_named() {
            format!("pool {:?}", self.name)
        } else {
            format!("this host's pool for {}", self.kind())
        }
    }
}

/// A node number's one permanent record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SlotRecord {
    pub format: u64,
    /// Every tick or ticket below this has been reserved by someone.
    pub end: u64,
    pub holder: Option<Holder>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Holder {
    /// Drawn for each claim. The host and PID are only for people to read.
    pub id: String,
    pub host: String,
    pub pid: u32,
}

/// A slot as it was read, with the exact text that a swap must name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub text: Option<String>,
    pub end: u64,
    pub holder: Option<Holder>,
}

impl Slot {
    pub fn new(end: u64, holder: Option<Holder>) -> Self {
        let record = SlotRecord { format: FORMAT, end, holder };
        Self { text: Some(encode(&record)), end, holder: record.holder }
    }

    pub fn decode(key: &str, text: Option<String>) -> Result<Self> {
        let Some(value) = &text else { return Ok(Self::default()) };
        match decode(key, value)? {
            SlotRecord { end: end @ ..=LIMIT, holder, .. } => Ok(Self { text, end, holder }),
            _ => Err(damaged(key, "its end is out of range")),
        }
    }
}

pub(crate) fn encode(record: &impl Serialize) -> String {
    serde_json::to_string(record).expect("a record has only strings and integers")
}

/// The version is read on its own first, since a newer record may differ in everything else.
fn decode<T: DeserializeOwned>(key: &str, text: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }

    match serde_json::from_str::<Versioned>(text).map_err(|cause| damaged(key, cause))?.format {
        FORMAT => serde_json::from_str(text).map_err(|cause| damaged(key, cause)),
        0 => Err(damaged(key, "there is no format 0")),
        newer => Err(newer_format(&format!("the record {key:?}"), newer)),
    }
}

pub(crate) fn newer_format(what: &str, version: u64) -> Error {
    Error::new(
        ErrorKind::NewerFormat,
        format!("{what} has format {version}, and this idwell knows format {FORMAT}"),
    )
    .with_help("upgrade idwell; nothing was changed")
}

pub(crate) fn damaged(key: &str, cause: impl std::fmt::Display) -> Error {
    let cause: String = printable(&cause.to_string()).chars().take(200).collect();
    Error::new(ErrorKind::Damaged, format!("the record {key:?} is damaged: {cause}"))
        .with_help("nothing was changed; restore the store from a backup, then advance the pool")
}

#[cfg(test)]
mod tests {
    use super::*;

    const POOL: &str = r#"{"format":1,"identity":"ab","layout":"time:41,worker:2,sequence:12,epoch=2025-01-01","nodes":[0,3],"window_ms":30000,"max_drift_ms":10000,"floor":7,"first_floor":5,"past":null}"#;

    #[test]
    fn format_1_is_spelt_exactly_so() {
        assert_eq!(encode(&Pool::decode("a", POOL).unwrap().record), POOL);
        let slot = Slot::new(9, Some(Holder { id: "cd".into(), host: "web".into(), pid: 4 }));
        assert_eq!(slot.text.unwrap(), r#"{"format":1,"end":9,"holder":{"id":"cd","host":"web","pid":4}}"#);
        assert_eq!([pool_key("a"), slot_key("a", 3)], ["pool/a", "slot/a/3"]);
    }

    #[test]
    fn a_newer_record_is_told_from_a_damaged_one() {
        let kind = |text: &str| Pool::decode("a", text).unwrap_err().kind();
        assert_eq!(kind(r#"{"format":2,"anything":[]}"#), ErrorKind::NewerFormat);
        for (good, bad) in [
            ("[0,3]", "[0,4]"),
            ("[0,3]", "[3,2]"),
            ("30000", "0"),
            ("time:41", "time"),
            ("}", ""),
            (":7", ":-7"),
        ] {
            assert_eq!(kind(&POOL.replace(good, bad)), ErrorKind::Damaged, "{bad}");
        }
        let slot = |text: &str| Slot::decode("slot/a/0", Some(text.into())).unwrap_err().kind();
        assert_eq!(slot(r#"{"format":2}"#), ErrorKind::NewerFormat);
        assert_eq!(slot(r#"{"format":1,"end":18446744073709551615,"holder":null}"#), ErrorKind::Damaged);
    }
}
