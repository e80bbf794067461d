//! The reserve-first protocol, written once for every store.
//!
//! Nothing here reads a clock, draws a number, sleeps or does I/O: all that comes from a [`Host`]. A call on a
//! `Connection` has a host that blocks. A keeper's host, like the simulation's, suspends at every request.

pub(crate) mod advance;
pub(crate) mod alteration;
pub(crate) mod assignment;
mod bounds;
pub(crate) mod catalog;
mod choice;
pub(crate) mod creation;
pub(crate) mod draft;
pub(crate) mod history;
#[cfg(test)]
mod interleavings;
pub(crate) mod lease;
pub(crate) mod memory;
mod nodes;
pub(crate) mod relocation;
pub(crate) mod remote;
pub(crate) mod retirement;
pub(crate) mod roll_call;
#[cfg(test)]
mod scripted;
pub(crate) mod series;
#[cfg(test)]
mod simulation;
mod span;
pub(crate) mod standing;
pub(crate) mod stock;
pub(crate) mod tickets;
mod twins;
mod witness;

use std::time::Duration;

use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Result, Timestamp};

use self::history::View;
use self::memory::Memory;
use crate::record::{self, Holder, Pool, Slot};
use crate::store::{StoreTime, Swap};

/// The pause after a failure.
pub(crate) const RETRY: Duration = Duration::from_millis(250);
/// How many races one turn may lose before it gives way.
const RACES: usize = 16;

/// The world as the protocol sees it. The store calls are [`Store`](crate::store::Store)'s.
pub(crate) trait Host {
    async fn get(&self, key: String) -> Result<Option<String>>;
    async fn list(&self, prefix: String) -> Result<Vec<(String, String)>>;
    async fn swap(&self, key: String, old: Option<String>, new: String) -> Result<bool>;
    async fn store_time(&self) -> Result<Option<StoreTime>>;
    /// A value that cannot be read fails no other. A host that can does this in few trips.
    async fn get_each(&self, keys: Vec<String>) -> Result<Vec<Result<Option<String>>>> {
        let mut values = Vec::new();
        for key in keys {
            values.push(match self.get(key).await {
                Err(fault) if !record::is_unreadable(&fault) => return Err(fault),
                value => value,
            });
        }
        Ok(values)
    }
    /// After an error, any of them may have happened.
    async fn swap_each(&self, swaps: Vec<Swap>) -> Result<Vec<bool>> {
        let mut outcomes = Vec::new();
        for Swap { key, old, new } in swaps {
            outcomes.push(self.swap(key, old, new).await?);
        }
        Ok(outcomes)
    }
    fn now(&self) -> Timestamp;
    fn random(&self) -> u64;
    /// The host's name and the process's ID.
    fn process(&self) -> (String, u32);
    /// Shared by all that use this connection in this process.
    fn memory(&self) -> &Memory;
}

/// What a turn found out.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Report {
    /// The node held, and the tick at which its span ends.
    pub span: Option<(u64, i64)>,
    pub offset_ns: Option<i128>,
    pub history_changed: Option<Timestamp>,
    /// Whether the pool waits to be advanced.
    pub is_stopped: bool,
}

/// The work that keeps a generator supplied, a turn at a time.
pub(crate) trait Keep {
    /// Reserves what is due, and says how long it may rest unless a caller runs short.
    async fn turn(&mut self) -> Result<Duration>;
    /// Whether callers have already used up what the last turn brought.
    fn is_due(&self) -> bool {
        false
    }
    fn report(&self) -> Report;
    /// Stops issuing for good, and gives back what was not used.
    async fn release(&mut self) -> Result<()>;
}

fn random_name(host: &impl Host) -> String {
    format!("{:016x}{:016x}", host.random(), host.random())
}

fn new_holder(host: &impl Host) -> Holder {
    let (name, pid) = host.process();
    Holder { id: random_name(host), host: name, pid }
}

async fn read_slot(host: &impl Host, pool: &Pool, node: u64) -> Result<Slot> {
    let key = record::slot_key(&pool.home(), node);
    Slot::decode(&key, host.get(key.clone()).await?)
}

pub(crate) async fn list_slots(host: &impl Host, pool: &Pool) -> Result<Vec<(u64, Slot)>> {
    let home = pool.home();
    let prefix = record::slots_prefix(&home);
    let decode = |(key, text): (String, String)| {
        let node = key.strip_prefix(&prefix).and_then(|node| node.parse().ok());
        let node = node.filter(|&node| record::slot_key(&home, node) == key);
        Ok((
            node.ok_or_else(|| record::damaged(&key, "its key names no node"))?,
            Slot::decode(&key, Some(text))?,
        ))
    };
    let mut slots = host.list(prefix.clone()).await?.into_iter().map(decode).collect::<Result<Vec<_>>>()?;
    slots.sort_by_key(|&(node, _)| node);
    Ok(slots)
}

fn slot_swap(pool: &Pool, node: u64, old: &Slot, new: &Slot) -> Swap {
    let key = record::slot_key(&pool.home(), node);
    Swap { key, old: old.text.clone(), new: new.text.clone().unwrap_or_default() }
}

/// True only if the store acknowledged the write.
async fn swap_slot(host: &impl Host, pool: &Pool, node: u64, old: &Slot, new: &Slot) -> Result<bool> {
    let Swap { key, old, new } = slot_swap(pool, node, old, new);
    host.swap(key, old, new).await
}

/// A swap that reserves. True only if the store acknowledged it, still has the history that `view` saw before, and
/// still has the pool as it was.
async fn grant(
    host: &impl Host,
    view: &View,
    pool: &Pool,
    node: u64,
    old: &Slot,
    new: &Slot,
) -> Result<bool> {
    if !swap_slot(host, pool, node, old, new).await? {
        return Ok(false);
    }
    // Tickets have one slot, and whoever changes their pool swaps it too.
    if pool.layout.is_some() {
        catalog::confirm(host, pool).await?;
    }
    history::confirm(host, view).await.map(|_| true)
}

fn lost_races(pool: &Pool) -> Error {
    Error::new(ErrorKind::Busy, format!("other processes kept changing {} first", pool.title()))
        .with_retry_after(RETRY)
}

fn check_offset(host: &impl Host, pool: &Pool, view: &View) -> Result<()> {
    let Some(offset_ns) = view.offset_ns.filter(|offset| offset.unsigned_abs() > pool.max_drift().as_nanos())
    else {
        return Ok(());
    };
    let here = host.now();
    let there = Timestamp::from_unix_ns(here.unix_ns() - offset_ns);
    let (gap, side) =
        if here > there { (here.since(there), "ahead of") } else { (there.since(here), "behind") };
    let message =
        format!("this host's clock is {} {side} the store's ({here:.0} here, {there:.0} there)", rough(gap));
    Err(Error::new(ErrorKind::Clock, message).with_help(format!(
        "correct the clock; {} allows {} of drift",
        pool.title(),
        rough(pool.max_drift())
    )))
}
