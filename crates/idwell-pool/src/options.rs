//! The settings of a pool, of a change to it, and of one generator.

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
    pub(crate) template: Option<String>,
    pub(crate) time_zone: Option<String>,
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

    /// Makes a ticket pool a [`Series`](crate::Series), whose numbers look like `template`.
    ///
    /// It has up to 128 bytes: text, one `{n}` or `{n:WIDTH}`, and any of `{year}`, `{yy}`, `{month}`, `{day}` and
    /// `{scope}`. A [`past`](Self::past) holds for every scope, up to the present period.
    pub fn template(mut self, template: impl Into<String>) -> Self {
        self.template = Some(template.into());
        self
    }

    /// The zone of a template's dates, such as `Asia/Seoul` or `+09:00`. The default is UTC.
    pub fn time_zone(mut self, zone: impl Into<String>) -> Self {
        self.time_zone = Some(zone.into());
        self
    }
}

/// The settings of a pool that are to change. The others stay as they are.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AlterOptions {
    pub(crate) node_range: Option<RangeInclusive<u64>>,
    pub(crate) window: Option<Duration>,
    pub(crate) max_drift: Option<Duration>,
    pub(crate) independent: bool,
    pub(crate) strict: Option<bool>,
}

impl AlterOptions {
    /// No change yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`PoolOptions::node_range`]. Another pool may have the nodes that leave it.
    pub fn node_range(mut self, nodes: RangeInclusive<u64>) -> Self {
        self.node_range = Some(nodes);
        self
    }

    /// As [`PoolOptions::window`].
    pub fn window(mut self, window: Duration) -> Self {
        self.window = Some(window);
        self
    }

    /// As [`PoolOptions::max_drift`].
    pub fn max_drift(mut self, max_drift: Duration) -> Self {
        self.max_drift = Some(max_drift);
        self
    }

    /// Allows the range to gain nodes that another pool of the same layout has.
    pub fn independent(mut self, independent: bool) -> Self {
        self.independent = independent;
        self
    }

    /// As [`PoolOptions::strict`].
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = Some(strict);
        self
    }

    pub(crate) fn has_lease_settings(&self) -> bool {
        self.node_range.is_some() || self.window.or(self.max_drift).is_some()
    }
}

/// How a pool is moved.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MoveOptions {
    pub(crate) independent: bool,
}

impl MoveOptions {
    /// The default: it is refused if a pool in the other store could issue the same IDs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows such a pool.
    pub fn independent(mut self, independent: bool) -> Self {
        self.independent = independent;
        self
    }
}

/// Which node to assign.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AssignOptions {
    pub(crate) fields: Vec<(String, u64)>,
    pub(crate) node: Option<u64>,
}

impl AssignOptions {
    /// Any node, and one that was never leased if there is one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only a node whose field `name` has this value.
    pub fn field(mut self, name: impl Into<String>, value: u64) -> Self {
        self.fields.push((name.into(), value));
        self
    }

    /// This node. A generator that holds it moves to another.
    pub fn node(mut self, node: u64) -> Self {
        self.node = Some(node);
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

    /// Moves a ticket pool, or each counter of a series, on by `count`. Zero lets a stopped pool go on from where it is.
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
    /// One thread can use them all. Threads that call at the same moment move to different slots, so with a slot for
    /// each busy thread, they do not slow each other.
    ///
    /// Tickets have no cap, and ignore it.
    pub fn slots(mut self, slots: usize) -> Self {
        self.slots = slots;
        self
    }

    /// Reserves tickets in blocks of this size. Snowflakes ignore it.
    ///
    /// A block of 1 keeps nothing in hand: each call is a trip to the store, and the whole fleet's IDs are in order.
    /// That is the default of a series.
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
