//! The settings of a pool, and of one generator.

use std::ops::RangeInclusive;
use std::time::Duration;

use idwell::{Error, Result};

use crate::protocol::tickets::MAX_BLOCK;

const MAX_SLOTS: usize = 256;

/// The settings of a new pool. They are kept in the store, so its generators cannot disagree.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PoolOptions {
    pub(crate) past: Option<u64>,
    pub(crate) node_range: Option<RangeInclusive<u64>>,
    pub(crate) window: Option<Duration>,
    pub(crate) max_drift: Option<Duration>,
    pub(crate) independent: bool,
    pub(crate) strict: bool,
}

impl PoolOptions {
    /// The defaults: every node, a window of 30 s and a drift of 10 s.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes over from an older generator: every ID will be above `id`.
    pub fn past(mut self, id: u64) -> Self {
        self.past = Some(id);
        self
    }

    /// Leases only these node numbers, and leaves the rest to another system.
    pub fn node_range(mut self, nodes: RangeInclusive<u64>) -> Self {
        self.node_range = Some(nodes);
        self
    }

    /// How far ahead a generator reserves, from 100 ms to a day.
    ///
    /// It rides out a store outage of half this long, and a crashed generator's slot is free after this long.
    pub fn window(mut self, window: Duration) -> Self {
        self.window = Some(window);
        self
    }

    /// How far an ID may be ahead of its clock, and a clock from the store's, from 1 ms to a day.
    pub fn max_drift(mut self, max_drift: Duration) -> Self {
        self.max_drift = Some(max_drift);
        self
    }

    /// Allows a pool that can issue the same IDs as another.
    pub fn independent(mut self, independent: bool) -> Self {
        self.independent = independent;
        self
    }

    /// For tickets: after every failover or restore, and in a copy of the database, stops until it is advanced.
    ///
    /// Without it, a pool stops only if a running process finds that the store lost its reservation.
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = strict;
        self
    }
}

/// How far to advance a pool. Tickets need one of the two; with both, the further counts.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AdvanceOptions {
    pub(crate) past: Option<u64>,
    pub(crate) skip: Option<u64>,
}

impl AdvanceOptions {
    /// Enough for Snowflakes: past all that a lost span could cover.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every later reservation is also above `id`.
    pub fn past(mut self, id: u64) -> Self {
        self.past = Some(id);
        self
    }

    /// Moves a ticket pool on by `count`. Zero lets a stopped pool go on from where it is.
    pub fn skip(mut self, count: u64) -> Self {
        self.skip = Some(count);
        self
    }
}

/// The settings of one generator.
#[derive(Clone, Debug)]
#[must_use]
pub struct OpenOptions {
    pub(crate) fields: Vec<(String, u64)>,
    pub(crate) wait: Duration,
    pub(crate) spread: bool,
    pub(crate) slots: usize,
    pub(crate) block: Option<u64>,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self { fields: Vec::new(), wait: Duration::from_secs(5), spread: false, slots: 1, block: None }
    }
}

impl OpenOptions {
    /// The defaults: one slot with nothing pinned, or ticket blocks sized to the demand, and a wait of 5 s.
    pub fn new() -> Self {
        Self::default()
    }

    /// Pins a node field. The others are leased.
    pub fn field(mut self, name: impl Into<String>, value: u64) -> Self {
        self.fields.push((name.into(), value));
        self
    }

    /// The longest that a call waits for a slot, a renewal or a block, and that opening keeps trying the store.
    pub fn wait(mut self, wait: Duration) -> Self {
        self.wait = wait.min(Duration::from_secs(365 * 86_400));
        self
    }

    /// Starts each tick's sequence at random, so that `id % shards` is even. It costs up to half of each tick.
    ///
    /// Tickets are even as they are, and ignore it.
    pub fn spread(mut self, spread: bool) -> Self {
        self.spread = spread;
        self
    }

    /// Leases from 1 to 256 slots, to pass one slot's cap. IDs then increase only within each slot.
    ///
    /// Tickets have no cap, and ignore it.
    pub fn slots(mut self, slots: usize) -> Self {
        self.slots = slots;
        self
    }

    /// Reserves tickets in blocks of this size. Snowflakes ignore it.
    ///
    /// A block of 1 keeps nothing in hand: each call is a trip to the store, and the whole fleet's IDs are in order.
    pub fn block(mut self, block: u64) -> Self {
        self.block = Some(block);
        self
    }

    /// Checks what can be checked without a pool.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if !(1..=MAX_SLOTS).contains(&self.slots) {
            return Err(Error::argument(format!("a generator leases from 1 to {MAX_SLOTS} slots")));
        }
        if self.block.is_some_and(|block| !(1..=MAX_BLOCK).contains(&block)) {
            return Err(Error::argument("a block has from 1 to 2^40 tickets"));
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn longest_wait(&self) -> Duration {
        self.wait
    }

    #[doc(hidden)]
    pub fn slot_count(&self) -> usize {
        self.slots
    }
}
