//! UUID v2 (DCE Security): a v1 whose low time bits gave way to a local ID, which leaves 64 IDs a step.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use super::{fields, gregorian, stamp};
use crate::base::text::quoted;
use crate::base::time::scale::Scale;
use crate::formats::common::present;
use crate::sys::entropy;
use crate::sys::fork::ForkLocal;
use crate::{Error, ErrorKind, Result, Timestamp, Uuid};

pub(crate) const PER_STEP: u64 = 64;

/// What a v2 UUID's local ID identifies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Domain {
    /// A POSIX user ID.
    Person = 0,
    /// A POSIX group ID.
    Group = 1,
    /// An organisation's number.
    Org = 2,
}

impl FromStr for Domain {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "person" => Ok(Self::Person),
            "group" => Ok(Self::Group),
            "org" => Ok(Self::Org),
            _ => Err(Error::argument(format!("{} is not a domain", quoted(text)))
                .with_help("use person, group or org")),
        }
    }
}

/// Whom a v2 UUID is about, and where it was made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subject {
    pub domain: Domain,
    pub local_id: u32,
    pub node: u64,
}

impl Subject {
    pub fn pack(self, tick: u64, clock_seq: u64) -> Uuid {
        let bits = fields::V2.pack(|segment| match segment.name() {
            "local_id" => self.local_id.into(),
            "time" => tick.into(),
            "clock_seq" => clock_seq.into(),
            "domain" => self.domain as u128,
            "node" => self.node.into(),
            _ => 0,
        });
        stamp(bits.low.to_be_bytes(), 2)
    }
}

/// How many IDs each subject has had in each step. Old steps are kept, since the clock may return to them.
struct Ledger {
    first_clock_seq: u64,
    used: HashMap<Uuid, u8>,
}

static LEDGER: ForkLocal<Mutex<Ledger>> = ForkLocal::new();

/// A v2 UUID with this process's random node.
///
/// # Errors
/// [`Exhausted`](ErrorKind::Exhausted) after 64 IDs for one domain and local ID in a step of about seven minutes;
/// [`Clock`](ErrorKind::Clock) if the clock reads before 1582 or after 5236.
pub fn v2(domain: Domain, local_id: u32) -> Result<Uuid> {
    next(Subject { domain, local_id, node: gregorian::process_node() }, Timestamp::now())
}

pub(crate) fn next(subject: Subject, now: Timestamp) -> Result<Uuid> {
    let tick = present::tick_of(&fields::V2, now)?;
    let open =
        || Mutex::new(Ledger { first_clock_seq: entropy::random_u64() % PER_STEP, used: HashMap::new() });
    let mut ledger = LEDGER.get_or_init(open).lock().unwrap_or_else(PoisonError::into_inner);
    let first = ledger.first_clock_seq;
    let used = ledger.used.entry(subject.pack(tick, 0)).or_default();
    if u64::from(*used) == PER_STEP {
        let next_step = Scale::GREGORIAN.time_of(((tick >> 32) + 1) << 32);
        return Err(Error::new(
            ErrorKind::Exhausted,
            "uuid2 has only 64 IDs for a node, domain and local ID in each 7m 9s",
        )
        .with_help(format!("the next step begins at {next_step:.0}; uuid7 has no such limit"))
        .with_retry_after(next_step.since(now)));
    }
    *used += 1;
    Ok(subject.pack(tick, first + u64::from(*used)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;
    use std::time::Duration;

    #[test]
    fn a_step_holds_64_ids_even_when_the_clock_returns_to_it() {
        let subject = Subject { domain: Domain::Group, local_id: 1000, node: 0x8c88_2b40_7a1c };
        let now = Timestamp::from_unix_ms(1_750_000_000_000);
        let ids: HashSet<_> = (0..64).map(|_| next(subject, now).unwrap()).collect();
        assert_eq!(ids.len(), 64);

        let wait = next(subject, now).unwrap_err().retry_after().unwrap();
        assert!(wait < Duration::from_secs(430));
        assert!(!ids.contains(&next(subject, now.plus(wait)).unwrap()));
        assert_eq!(next(subject, now).unwrap_err().kind(), ErrorKind::Exhausted);
        assert!(next(Subject { local_id: 1001, ..subject }, now).is_ok());
    }
}
