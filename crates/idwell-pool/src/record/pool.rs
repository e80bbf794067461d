//! A pool's settings.

use std::ops::RangeInclusive;
use std::time::Duration;

use idwell::internal::issuing::IntegerLayout;
use idwell::{Kind, Result};
use serde::{Deserialize, Serialize};

use super::{FORMAT, LIMIT, damaged, decode, pool_key};

/// The format of a strict pool. A release that knows only the first would issue after a failover.
const STRICT_FORMAT: u64 = 2;

/// Begins the name of a pool that a bare layout leases from. No name that a user can choose has it.
pub(crate) const UNNAMED: char = '@';
pub(crate) const TICKET: &str = "ticket";

pub(crate) const WINDOWS: RangeInclusive<Duration> = Duration::from_millis(100)..=Duration::from_secs(86_400);
pub(crate) const DRIFTS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_secs(86_400);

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
    /// For a strict pool, the one [`Era`](super::Era) in which it issues. Empty if the store had none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strict_era: Option<String>,
}

impl PoolRecord {
    /// Makes the pool strict, and lets it issue in `era`.
    pub fn confine_to(&mut self, era: Option<&str>) {
        (self.format, self.strict_era) = (STRICT_FORMAT, Some(era.unwrap_or_default().into()));
    }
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
        let record: PoolRecord = decode(&key, text, STRICT_FORMAT)?;
        let layout = (record.layout != TICKET).then(|| IntegerLayout::new(&record.layout.parse()?));
        let pool = Self {
            name: name.into(),
            layout: layout.transpose().map_err(|cause| damaged(&key, cause))?,
            record,
        };
        if pool.is_strict() != (pool.record.format == STRICT_FORMAT) {
            return Err(damaged(&key, "its members are not those of its format"));
        }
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

    /// Where the next block of tickets starts, if the pool's one slot ends at `end`.
    pub fn next_block(&self, end: u64) -> u64 {
        end.max(self.record.floor)
    }

    pub fn is_strict(&self) -> bool {
        self.record.strict_era.is_some()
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

/// Puts the creations of one layout's pools in order, so that each sees all that came before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Creation {
    pub format: u64,
    /// Drawn for each creation, so that the record never has one value twice.
    pub id: String,
    /// The name and the record's text of a pool that has passed its checks, and may not be stored yet.
    pub pending: Option<(String, String)>,
}

impl Creation {
    pub fn decode(key: &str, text: &str) -> Result<Self> {
        decode(key, text, FORMAT)
            .map_err(|error| error.with_help("upgrade idwell if it is too old; otherwise delete that record"))
    }
}

#[cfg(test)]
mod tests {
    use idwell::ErrorKind;

    use super::*;
    use crate::record::encode;

    const POOL: &str = r#"{"format":1,"identity":"ab","layout":"time:41,worker:2,sequence:12,epoch=2025-01-01","nodes":[0,3],"window_ms":30000,"max_drift_ms":10000,"floor":7,"first_floor":5,"past":null}"#;

    #[test]
    fn each_format_is_spelt_exactly_so() {
        let mut record = Pool::decode("a", POOL).unwrap().record;
        assert_eq!(encode(&record), POOL);
        record.confine_to(Some("ef"));
        let strict = POOL.replace(r#""format":1"#, r#""format":2"#).replace('}', r#","strict_era":"ef"}"#);
        assert_eq!(encode(&record), strict);
        assert_eq!(Pool::decode("a", &strict).unwrap().record, record);

        let creation = r#"{"format":1,"id":"cd","pending":["a","{}"]}"#;
        assert_eq!(encode(&Creation::decode("creating/n2", creation).unwrap()), creation);
    }

    #[test]
    fn a_newer_record_is_told_from_a_damaged_one() {
        let kind = |text: &str| Pool::decode("a", text).unwrap_err().kind();
        assert_eq!(kind(r#"{"format":3,"anything":[]}"#), ErrorKind::NewerFormat);
        for (good, bad) in [
            ("[0,3]", "[0,4]"),
            ("[0,3]", "[3,2]"),
            ("30000", "0"),
            ("time:41", "time"),
            ("}", ""),
            (":7", ":-7"),
            (r#""format":1"#, r#""format":2"#),
        ] {
            assert_eq!(kind(&POOL.replace(good, bad)), ErrorKind::Damaged, "{bad}");
        }
    }
}
