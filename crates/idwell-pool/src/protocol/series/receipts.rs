//! Finding out that the store lost numbers of a series, in bounded memory.
//!
//! A store that forgets loses its latest writes. If it has a connection's last few reservations, it has the earlier
//! ones too, so only those few are remembered. One loss then stops every counter.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;

use idwell::Result;

use super::desk::Block;
use crate::lock;
use crate::protocol::history::{self, Seen, View};
use crate::protocol::{Host, RACES, catalog, retirement, roll_call, witness};
use crate::record::{self, CounterRecord, Period, Pool, Shortfall};

/// How many counters of each series are remembered.
const KEPT: usize = 16;

/// How far this connection has reserved in one counter.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Receipt {
    key: String,
    period: Period,
    end: u64,
    /// The counter as that reservation left it, which tells this receipt from a later one with the same end.
    record: CounterRecord,
    seen: Seen,
    /// Whether the counter was below `end` when it was last read.
    is_doubted: bool,
}

impl Receipt {
    fn is_cleared_in(&self, era: Option<&str>) -> bool {
        self.seen.is_in(era) && !self.is_doubted
    }
}

/// For each series, the latest last.
#[derive(Debug, Default)]
pub(in crate::protocol) struct Receipts(Mutex<BTreeMap<String, VecDeque<Receipt>>>);

impl Receipts {
    pub fn pools(&self) -> usize {
        lock(&self.0).len()
    }

    /// The series with a receipt that has not been cleared in `era`.
    pub fn unexamined(&self, era: Option<&str>) -> Vec<String> {
        let pools = lock(&self.0);
        let open =
            pools.iter().filter(|(_, receipts)| receipts.iter().any(|receipt| !receipt.is_cleared_in(era)));
        open.map(|(name, _)| name.clone()).collect()
    }

    fn uncleared(&self, pool: &str, era: Option<&str>) -> Vec<Receipt> {
        lock(&self.0)
            .get(pool)
            .into_iter()
            .flatten()
            .filter(|receipt| !receipt.is_cleared_in(era))
            .cloned()
            .collect()
    }

    fn with<T>(&self, pool: &str, key: &str, work: impl FnOnce(&mut Receipt) -> T) -> Option<T> {
        lock(&self.0).get_mut(pool)?.iter_mut().find(|receipt| receipt.key == key).map(work)
    }

    pub(super) fn keep(
        &self,
        pool: &str,
        Block { key, numbers, record }: &Block,
        period: Period,
        view: &View,
    ) {
        let mut pools = lock(&self.0);
        let receipts = pools.entry(pool.into()).or_default();
        let new = Receipt {
            key: key.clone(),
            period,
            end: numbers.end,
            record: record.clone(),
            seen: Seen::of(view),
            is_doubted: false,
        };
        let old = receipts.iter().position(|receipt| receipt.key == *key).and_then(|at| receipts.remove(at));
        receipts.push_back(old.filter(|old| old.end > new.end).unwrap_or(new));
        if receipts.len() > KEPT {
            receipts.pop_front();
        }
    }

    pub(super) fn end_of(&self, pool: &str, key: &str) -> u64 {
        self.with(pool, key, |receipt| receipt.end).unwrap_or(0)
    }

    pub(super) fn doubt(&self, pool: &str, key: &str) {
        self.with(pool, key, |receipt| receipt.is_doubted = true);
    }

    /// Call it before a block that ends at `end` is given back from `start` on.
    pub(super) fn lower(&self, pool: &str, key: &str, end: u64, start: u64) {
        self.with(pool, key, |receipt| receipt.end = if receipt.end == end { start } else { receipt.end });
    }
}

/// Compares the store with this connection's receipts, and marks any loss in the pool. Returns the pool as it then is.
pub(in crate::protocol) async fn testify(host: &impl Host, view: &View, name: &str) -> Result<Pool> {
    let receipts = &host.memory().receipts;
    for _ in 0..RACES {
        let open = receipts.uncleared(name, view.era_id());
        if open.is_empty() {
            return catalog::read_any(host, name).await;
        }
        roll_call::prolong(host, view).await?;
        let texts = host.get_each(open.iter().map(|receipt| receipt.key.clone()).collect()).await?;
        // Read after the counters, so that a skip seen in the one is seen in the other.
        let pool = catalog::read_any(host, name).await?;
        // A give-back on another thread can rightly lower a counter, but it changes the receipt first.
        if receipts.uncleared(name, view.era_id()) != open {
            continue;
        }
        let shortfalls: Vec<_> =
            open.iter().zip(texts).map(|(receipt, text)| shortfall(&pool, view, receipt, text)).collect();
        let pool = match shortfalls.iter().flatten().max() {
            Some(&short_by) => mark(host, pool, short_by).await?,
            None => Some(pool),
        };
        let Some(pool) = pool else { continue };
        for (compared, short_by) in open.iter().zip(shortfalls) {
            receipts.with(name, &compared.key, |receipt| {
                if receipt == compared {
                    receipt.is_doubted = short_by > Some(0);
                    if receipt.seen.is_before(view) {
                        receipt.seen = Seen::of(view);
                    }
                }
            });
        }
        return Ok(pool);
    }
    Err(history::moved())
}

/// How far the counter is behind `receipt`, if the store lost it. Zero if others have reserved past it since.
fn shortfall(pool: &Pool, view: &View, receipt: &Receipt, text: Result<Option<String>>) -> Option<u64> {
    let is_over = pool.is_retired() && retirement::is_measured(pool);
    let is_own = receipt.key.starts_with(&record::counters_prefix(&pool.home()));
    let series = pool.record.series.as_ref().filter(|_| is_own && !is_over)?;
    // A counter that cannot be read issues nothing.
    let counter = text.ok()?.map(|text| CounterRecord::decode(&receipt.key, &text)).transpose().ok()?;
    let next = series.next_block(receipt.period, counter.as_ref());
    let new_era = view.era_id().filter(|_| receipt.seen.is_before(view));
    let found = counter.zip(new_era).and_then(|(counter, era)| counter.found_in(era));
    (found.unwrap_or(next).min(next) < receipt.end).then(|| receipt.end.saturating_sub(next))
}

/// Returns the pool as marked, or None if it changed first.
async fn mark(host: &impl Host, mut pool: Pool, short_by: u64) -> Result<Option<Pool>> {
    let loss = &mut pool.record.series.get_or_insert_default().loss;
    if loss.as_ref().is_some_and(|loss| loss.short_by >= short_by) {
        return Ok(Some(pool));
    }
    let (name, pid) = host.process();
    *loss = Some(Shortfall { short_by, host: name, pid });
    let marked = catalog::write(host, &pool).await?;
    if marked.is_some() {
        let help = witness::remedy(&pool);
        tracing::error!(pool = pool.name, short_by, help, "the store lost tickets; stopped the pool");
    }
    Ok(marked)
}
