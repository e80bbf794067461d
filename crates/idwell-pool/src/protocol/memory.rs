//! What one connection remembers of its store, so that it can tell when the store has forgotten.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::series::Receipts;
use super::witness::Reached;
use crate::lock;
use crate::record::Era;

#[derive(Debug, Default)]
pub(crate) struct Memory {
    era: Mutex<Option<Era>>,
    /// For each pool, how far the ticket generators that are now closed had issued.
    closed: Mutex<BTreeMap<String, Reached>>,
    pub(super) receipts: Receipts,
    /// Each open ticket generator holds a clone.
    open: Arc<()>,
    has_watcher: AtomicBool,
}

impl Memory {
    /// The latest era that was seen in the store.
    pub fn era(&self) -> Option<Era> {
        lock(&self.era).clone()
    }

    pub(super) fn learn(&self, era: &Era) {
        let mut known = lock(&self.era);
        if known.as_ref().is_some_and(|known| known.changes > era.changes) {
            return;
        }
        let is_news = known.replace(era.clone()).is_some_and(|known| known.id != era.id);
        drop(known);
        if is_news {
            tracing::warn!(
                since = %era.since(),
                help = "new reservations pause, and resume by themselves; run: idwell pool check",
                "the store's history changed, as at a failover or a restore, so it may have lost writes"
            );
        }
    }

    pub(super) fn closed(&self, pool: &str) -> Option<Reached> {
        lock(&self.closed).get(pool).cloned()
    }

    /// Keeps `reached`, unless a higher one is kept.
    pub(super) fn keep(&self, pool: &str, reached: Reached) {
        let mut closed = lock(&self.closed);
        if reached.end >= closed.get(pool).map_or(1, |kept| kept.end) {
            closed.insert(pool.into(), reached);
        }
    }

    /// The pools whose closed generators have not been compared with the store in `era`.
    pub(super) fn unexamined(&self, era: Option<&str>) -> Vec<String> {
        let closed = lock(&self.closed);
        closed
            .iter()
            .filter(|(_, reached)| !reached.is_cleared_in(era))
            .map(|(pool, _)| pool.clone())
            .collect()
    }

    pub(super) fn enlist(&self) -> Arc<()> {
        Arc::clone(&self.open)
    }

    /// How many generators and pools this connection answers for at a roll call.
    pub(super) fn witnesses(&self) -> usize {
        Arc::strong_count(&self.open) - 1 + self.closed_pools()
    }

    fn closed_pools(&self) -> usize {
        let plain = lock(&self.closed).len();
        plain + self.receipts.pools()
    }

    /// Whether a change of history would give this connection something to say, with no generator open.
    pub(super) fn is_witness(&self) -> bool {
        self.era().is_some() && self.closed_pools() > 0
    }

    /// True once, for the first to ask after it has become a witness.
    pub fn needs_watcher(&self) -> bool {
        self.is_witness() && !self.has_watcher.swap(true, Relaxed)
    }
}
