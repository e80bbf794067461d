//! The store: records, a clock, and failovers to a replica that may be behind.

use std::collections::BTreeMap;
use std::time::Duration;

use idwell::Timestamp;

use super::changes::Place;
use crate::record::{self, Pool, Slot};
use crate::store::StoreTime;

/// The server holds two stores, whose keys begin so. A pool starts in the first.
pub const STORES: [&str; 2] = ["a:", "b:"];

type Records = BTreeMap<String, String>;

#[derive(Default)]
pub struct Server {
    pub records: Records,
    /// The step of its clock, in microseconds. None if it has no clock, and so no history.
    pub resolution: Option<u64>,
    /// How far its clock is ahead of the true time, in microseconds.
    offset: i64,
    /// Each write that a replica may lack: when it came, its key, and what it replaced.
    undo: Vec<(u64, String, Option<String>)>,
    /// What each earlier primary held at its end.
    former: Vec<Records>,
    pub has_lost_writes: bool,
}

impl Server {
    /// Which primary this is.
    pub fn timeline(&self) -> usize {
        self.former.len()
    }

    pub fn swap(&mut self, time: u64, key: &str, old: Option<&String>, new: &str) -> bool {
        let is_swapped = self.records.get(key) == old;
        if is_swapped {
            self.undo.push((time, key.into(), self.records.insert(key.into(), new.into())));
        }
        is_swapped
    }

    pub fn read_clock(&self, true_us: i64) -> Option<StoreTime> {
        let (resolution, us) = (self.resolution?, true_us + self.offset);
        Some(StoreTime {
            time: Timestamp::from_unix_ns(i128::from(us - us % resolution as i64) * 1000),
            resolution: Duration::from_micros(resolution),
            history: Some([("timeline".into(), self.timeline().to_string())].into()),
        })
    }

    /// Every replica has all that was written so far.
    pub fn replicate(&mut self) {
        self.undo.clear();
    }

    /// Promotes a replica that has the writes up to `time`, and whose clock is `offset` ahead.
    pub fn fail_over(&mut self, time: u64, offset: i64) {
        self.former.push(self.records.clone());
        self.offset = offset;
        while let Some((_, key, old)) = self.undo.pop_if(|(written, ..)| *written > time) {
            self.has_lost_writes = true;
            match old {
                Some(old) => self.records.insert(key, old),
                None => self.records.remove(&key),
            };
        }
    }

    pub fn pool(&self, Place { store, name }: Place) -> Option<Pool> {
        let text = self.records.get(&format!("{store}{}", record::pool_key(name)))?;
        Some(Pool::decode(name, text).unwrap())
    }

    /// Whether a slot of `node` reaches past `tick`, here or on an earlier primary.
    pub fn has_reserved(&self, node: u64, tick: i64) -> bool {
        let ending = format!("/{node}");
        let records = self.records.iter().chain(self.former.iter().flatten());
        let mut slots = records.filter(|(key, _)| key.ends_with(&ending) && key.contains(":slot/"));
        slots.any(|(key, text)| Slot::decode(key, Some(text.clone())).unwrap().end > tick as u64)
    }
}
