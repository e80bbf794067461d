//! A pool's settings.

use std::ops::RangeInclusive;
use std::time::Duration;

use idwell::internal::issuing::IntegerLayout;
use idwell::{Kind, Result};
use serde::{Deserialize, Serialize};

use super::{FORMAT, LIMIT, damaged, decode, encode, pool_key, wrong_members};
use super::{Move, NodeRange, Retirement, SeriesRecord, Spent, Template};

/// The format of a strict pool. A release that knows only the first would issue after a failover.
const STRICT_FORMAT: u64 = 2;
/// The format of a series, and of a pool with a past that an earlier release would overlook.
const LIFECYCLE_FORMAT: u64 = 3;
/// The format of a [`Creation`] that replaces a record.
const REPLACING_FORMAT: u64 = 2;

/// Begins the name of a pool that a bare layout leases from. No name that a user can choose has it.
pub(crate) const UNNAMED: char = '@';
pub(crate) const TICKET: &str = "ticket";

pub(crate) const WINDOWS: RangeInclusive<Duration> = Duration::from_millis(100)..=Duration::from_secs(86_400);
pub(crate) const DRIFTS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_secs(86_400);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PoolRecord {
    /// As it was read. [`encode`](Self::encode) writes the one that the members need.
    pub format: u64,
    /// Drawn at creation and at each advance, alteration and retirement, so that a running generator can tell.
    pub identity: String,
    /// A layout's text, or "ticket".
    pub layout: String,
    /// The first and last node number that may be leased.
    pub nodes: NodeRange,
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
    /// Sets this pool's slots and counters apart from those of an earlier pool of its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub life: Option<String>,
    /// The largest window and drift that it has had, once either has been made smaller.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub widest_ms: Option<(u64, u64)>,
    /// The nodes that have left its range, and those of earlier pools of its name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spent: Vec<Spent>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retired: Option<Box<Retirement>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<Box<SeriesRecord>>,
}

impl PoolRecord {
    /// Makes the pool strict, and lets it issue in `era`.
    pub fn confine_to(&mut self, era: Option<&str>) {
        self.strict_era = Some(era.unwrap_or_default().into());
    }

    pub fn encode(&self) -> String {
        encode(&Self { format: self.oldest_format(), ..self.clone() })
    }

    fn oldest_format(&self) -> u64 {
        let has_past = self.life.is_some() || self.widest_ms.is_some() || !self.spent.is_empty();
        if has_past || self.retired.is_some() || self.series.is_some() {
            LIFECYCLE_FORMAT
        } else if self.strict_era.is_some() {
            STRICT_FORMAT
        } else {
            FORMAT
        }
    }
}

/// A pool's record, checked, with its layout or template parsed.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub name: String,
    pub record: PoolRecord,
    /// The exact text that a swap must name. None for a pool that is not stored yet.
    pub text: Option<String>,
    /// None for tickets.
    pub layout: Option<IntegerLayout>,
    /// Only a series has one.
    pub template: Option<Template>,
}

pub(super) fn parse_layout(text: &str) -> Result<Option<IntegerLayout>> {
    (text != TICKET).then(|| IntegerLayout::new(&text.parse()?)).transpose()
}

impl Pool {
    pub fn decode(name: &str, text: &str) -> Result<Self> {
        let key = pool_key(name);
        let record: PoolRecord = decode(&key, text, LIFECYCLE_FORMAT)?;
        if record.format != record.oldest_format() {
            return Err(wrong_members(&key));
        }
        let layout = parse_layout(&record.layout).map_err(|cause| damaged(&key, cause))?;
        let template = record.series.as_ref().map(|series| Template::parse(&series.template));
        let template = template.transpose().map_err(|cause| damaged(&key, cause))?;
        let pool = Self { name: name.into(), text: Some(text.into()), layout, template, record };
        if pool.is_sound() { Ok(pool) } else { Err(damaged(&key, "a value in it is out of range")) }
    }

    fn is_sound(&self) -> bool {
        let (record, last_node) = (&self.record, self.layout.as_ref().map_or(0, IntegerLayout::last_node));
        let ((first, last), (widest_window, widest_drift)) = (record.nodes, self.widest());
        let mut names = record.life.iter().chain(self.moved().map(|moved| &moved.id));
        first <= last
            && last <= last_node
            && record.floor.max(record.first_floor) <= LIMIT
            && [self.window(), widest_window].iter().all(|window| WINDOWS.contains(window))
            && [self.max_drift(), widest_drift].iter().all(|drift| DRIFTS.contains(drift))
            && names.all(|name| name.len() <= 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit()))
            && self.spent().all(|spent| spent.is_sound())
            && record.series.as_ref().is_none_or(|series| self.layout.is_none() && series.is_sound())
    }

    /// The part of its slots' and counters' keys that names the pool.
    pub fn home(&self) -> String {
        match &self.record.life {
            Some(life) => format!("{}.{life}", self.name),
            None => self.name.clone(),
        }
    }

    pub fn is_retired(&self) -> bool {
        self.record.retired.is_some()
    }

    pub fn moved(&self) -> Option<&Move> {
        self.record.retired.as_ref()?.moved.as_ref()
    }

    /// All that was issued under this name on nodes that it no longer leases.
    pub fn spent(&self) -> impl Iterator<Item = Spent> {
        let PoolRecord { layout, nodes, first_floor, retired, spent, .. } = &self.record;
        let last = retired.as_ref().map(|retired| Spent {
            layout: layout.clone(),
            nodes: *nodes,
            from: *first_floor,
            until: retired.until,
        });
        spent.iter().cloned().chain(last)
    }

    /// The largest window and drift that it has had.
    pub fn widest(&self) -> (Duration, Duration) {
        let (window_ms, drift_ms) = self.record.widest_ms.unwrap_or_default();
        (
            self.window().max(Duration::from_millis(window_ms)),
            self.max_drift().max(Duration::from_millis(drift_ms)),
        )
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

/// Puts in order the changes that give one layout's pools nodes, so that each sees all that came before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Creation {
    format: u64,
    /// Drawn for each creation, so that the record never has one value twice.
    id: String,
    /// The name and the record's text of a pool that has passed its checks, and may not be stored yet.
    pub pending: Option<(String, String)>,
    /// The text of the record that the pending one takes the place of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
}

impl Creation {
    pub fn of(id: String, pool: &Pool) -> Self {
        let format = if pool.text.is_some() { REPLACING_FORMAT } else { FORMAT };
        let pending = Some((pool.name.clone(), pool.record.encode()));
        Self { format, id, pending, replaces: pool.text.clone() }
    }

    pub fn done(&self) -> Self {
        Self { format: FORMAT, id: self.id.clone(), pending: None, replaces: None }
    }

    pub fn decode(key: &str, text: &str) -> Result<Self> {
        decode(key, text, REPLACING_FORMAT)
            .map_err(|error| error.with_help("upgrade idwell if it is too old; otherwise delete that record"))
    }
}

#[cfg(test)]
mod tests {
    use idwell::ErrorKind;

    use super::*;

    const POOL: &str = r#"{"format":1,"identity":"ab","layout":"time:41,worker:2,sequence:12,epoch=2025-01-01","nodes":[0,3],"window_ms":30000,"max_drift_ms":10000,"floor":7,"first_floor":5,"past":null}"#;

    #[test]
    fn each_format_is_spelt_exactly_so() {
        let mut record = Pool::decode("a", POOL).unwrap().record;
        assert_eq!(record.encode(), POOL);
        record.confine_to(Some("ef"));
        assert_eq!(record.encode(), with_members(2, r#""strict_era":"ef""#));
        for members in [
            r#""strict_era":"ef","life":"1f""#,
            r#""widest_ms":[60000,10000]"#,
            r#""spent":[{"layout":"ticket","nodes":[0,0],"from":1,"until":501}]"#,
            r#""retired":{"until":null,"moved":null}"#,
            r#""retired":{"until":9,"moved":{"to":"etcd://a:2379","id":"1f","done":true}}"#,
        ] {
            let text = with_members(3, members);
            assert_eq!(Pool::decode("a", &text).unwrap().record.encode(), text);
        }
        let series = r#"{"format":3,"identity":"ab","layout":"ticket","nodes":[0,0],"window_ms":30000,"max_drift_ms":10000,"floor":8,"first_floor":1,"past":null,"series":{"template":"{year}-{n}","tz":"UTC","skipped":7,"floors":[[20260000,8]],"loss":{"short_by":2,"host":"web","pid":4}}}"#;
        assert_eq!(Pool::decode("a", series).unwrap().record.encode(), series);

        for creation in [
            r#"{"format":1,"id":"cd","pending":["a","{}"]}"#,
            r#"{"format":2,"id":"cd","pending":["a","{}"],"replaces":"{}"}"#,
        ] {
            assert_eq!(encode(&Creation::decode("creating/n2", creation).unwrap()), creation);
        }
    }

    fn with_members(format: u64, members: &str) -> String {
        POOL.replace(r#""format":1"#, &format!(r#""format":{format}"#)).replace('}', &format!(",{members}}}"))
    }

    #[test]
    fn a_newer_record_is_told_from_a_damaged_one() {
        let kind = |text: &str| Pool::decode("a", text).unwrap_err().kind();
        assert_eq!(kind(r#"{"format":4,"anything":[]}"#), ErrorKind::NewerFormat);
        for (format, members) in [
            (1, r#""life":"1f""#),
            (3, r#""life":"../b""#),
            (3, r#""widest_ms":[999999999999,1]"#),
            (3, r#""spent":[{"layout":"time","nodes":[0,0],"from":1,"until":1}]"#),
            (3, r#""retired":{"until":18446744073709551615,"moved":null}"#),
            (3, r#""series":{"template":"{n}","tz":"UTC","skipped":0,"floors":[],"loss":null}"#),
        ] {
            assert_eq!(kind(&with_members(format, members)), ErrorKind::Damaged, "{members}");
        }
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
