//! The tickets that a generator has in hand, and the atomic step that issues them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use idwell::internal::issuing::{Run, Word};

use crate::lock;

/// A cursor that no limit is above.
const STOPPED: u64 = u64::MAX;

/// Issues the numbers from `cursor` to `limit` without a lock.
///
/// Blocks only rise, so a cursor's value never comes back, and a swap on it proves that the limit read was good.
#[derive(Debug)]
#[repr(align(128))]
pub(crate) struct Counter<W = AtomicU64> {
    cursor: W,
    limit: W,
}

impl<W: Word> Counter<W> {
    pub fn new() -> Self {
        Self { cursor: W::new(STOPPED), limit: W::new(0) }
    }

    /// Issues from 1 to `want` tickets, if any are below the limit.
    #[inline(always)]
    pub fn take(&self, want: u64) -> Option<Run> {
        loop {
            let first = self.cursor.load(Acquire);
            let count = self.limit.load(Acquire).saturating_sub(first).min(want);
            if count == 0 {
                return None;
            }
            if self.cursor.swap_if(first, first + count) {
                return Some(Run { first, count, step: 1 });
            }
        }
    }

    /// Moves on from a block that is used up or stopped. The limit is raised after, never before.
    pub fn jump(&self, first: u64) {
        self.cursor.store(first, Release);
    }

    pub fn allow(&self, limit: u64) {
        self.limit.store(limit, Release);
    }

    /// Stops issuing, and returns the first number that was not issued.
    pub fn stop(&self) -> u64 {
        loop {
            let cursor = self.cursor.load(Acquire);
            if self.cursor.swap_if(cursor, STOPPED) {
                return cursor;
            }
        }
    }
}

/// One call's request for tickets reserved after it began, which is what puts a whole fleet in order.
#[derive(Debug)]
pub(crate) struct Order {
    pub count: u64,
    pub filled: OnceLock<Run>,
}

#[derive(Debug, Default)]
struct Shelf {
    /// The block being issued from, then those fetched ahead.
    blocks: VecDeque<Range<u64>>,
    /// With this many left or fewer, another block is due.
    low_water: u64,
    /// The most that a caller has gone short of since the last block.
    wanted: u64,
    orders: Vec<Weak<Order>>,
    sealed: bool,
    /// One past the last ticket issued from the blocks that are gone or stopped.
    issued_below: u64,
}

#[derive(Debug)]
pub(crate) struct Stock {
    pub counter: Counter,
    /// The size of every block, unless they follow the demand.
    pub block: Option<u64>,
    shelf: Mutex<Shelf>,
}

/// What a look at the stock found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Level {
    pub left: u64,
    pub is_low: bool,
    pub is_sealed: bool,
}

impl Stock {
    pub fn new(block: Option<u64>) -> Self {
        Self { counter: Counter::new(), block, shelf: Mutex::default() }
    }

    /// Whether nothing is kept in hand, and each call places an [`Order`].
    pub fn is_made_to_order(&self) -> bool {
        self.block == Some(1)
    }

    /// One try at from 1 to `want` tickets, by a call that keeps `order` between tries. `wake` asks for a turn.
    pub fn attempt(&self, want: u64, order: &mut Option<Arc<Order>>, wake: impl Fn()) -> Option<Run> {
        if self.is_made_to_order() {
            let filled = order.get_or_insert_with(|| self.order(want)).filled.get().copied();
            if filled.is_none() {
                wake();
            }
            return filled;
        }
        loop {
            let level = self.review(want);
            if level.is_low {
                wake();
            }
            let run = self.counter.take(want);
            if run.is_some() || level.left == 0 || level.is_sealed {
                return run;
            }
        }
    }

    /// Moves to the next block if this one is used up, and sets the limit so that a caller comes back in time.
    pub fn review(&self, want: u64) -> Level {
        let mut shelf = lock(&self.shelf);
        let mut cursor = self.counter.cursor.load(Acquire);
        if shelf.blocks.len() > 1 && cursor == shelf.blocks[0].end {
            shelf.blocks.pop_front();
            shelf.issued_below = cursor;
            cursor = shelf.blocks[0].start;
            self.counter.jump(cursor);
        }
        let left =
            shelf.blocks.iter().map(|block| block.end.saturating_sub(block.start.max(cursor))).sum::<u64>();
        let is_low = left <= shelf.low_water;
        if let Some(block) = shelf.blocks.front().filter(|_| !shelf.sealed) {
            self.counter.allow(if is_low {
                block.end
            } else {
                block.end.min(cursor + left - shelf.low_water)
            });
        }
        shelf.wanted = shelf.wanted.max(want.saturating_sub(left));
        Level { left, is_low, is_sealed: shelf.sealed }
    }

    pub fn take_wanted(&self) -> u64 {
        std::mem::take(&mut lock(&self.shelf).wanted)
    }

    /// Adds an acknowledged block. After sealing it is only kept, to be given back.
    pub fn add(&self, block: Range<u64>, low_water: u64) {
        let mut shelf = lock(&self.shelf);
        shelf.low_water = low_water;
        if shelf.blocks.is_empty() && !shelf.sealed {
            self.counter.jump(block.start);
        }
        match shelf.blocks.back_mut() {
            // Nobody's block lies between the two, so they can be given back as one.
            Some(last) if last.end == block.start => last.end = block.end,
            _ => shelf.blocks.push_back(block),
        }
    }

    /// Throws away all that is in hand.
    pub fn discard(&self) {
        let mut shelf = lock(&self.shelf);
        self.stop(&mut shelf);
        shelf.blocks.clear();
    }

    /// Stops issuing for good, and returns what is unissued of the last block.
    pub fn seal(&self) -> Option<Range<u64>> {
        let mut shelf = lock(&self.shelf);
        shelf.sealed = true;
        self.stop(&mut shelf);
        shelf.blocks.back().cloned()
    }

    /// Stops the counter, and cuts what it issued from the current block.
    fn stop(&self, shelf: &mut Shelf) {
        let cursor = self.counter.stop();
        if let Some(current) =
            shelf.blocks.front_mut().filter(|block| cursor != STOPPED && cursor > block.start)
        {
            (current.start, shelf.issued_below) = (cursor, cursor);
        }
    }

    /// After sealing, one past the last ticket issued from any block, or zero.
    pub fn issued_below(&self) -> u64 {
        lock(&self.shelf).issued_below
    }

    fn order(&self, count: u64) -> Arc<Order> {
        let order = Arc::new(Order { count, filled: OnceLock::new() });
        let mut shelf = lock(&self.shelf);
        if shelf.orders.len() == shelf.orders.capacity() {
            shelf.orders.retain(|order| order.strong_count() > 0);
        }
        shelf.orders.push(Arc::downgrade(&order));
        order
    }

    /// The orders whose callers are still waiting.
    pub fn open_orders(&self) -> Vec<Arc<Order>> {
        let mut shelf = lock(&self.shelf);
        shelf.orders.retain(|order| order.upgrade().is_some_and(|order| order.filled.get().is_none()));
        shelf.orders.iter().filter_map(Weak::upgrade).collect()
    }
}
