//! Where the calls on a series wait for their numbers, and where what is left of a block is kept.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use idwell::internal::issuing::Run;
use idwell::{Error, Result};

use crate::lock;
use crate::record::{CounterId, CounterRecord};

/// How many counters may have numbers in hand. The least recently used gives its own back.
const IN_HAND: usize = 1024;

/// One call's request for numbers of one counter.
#[derive(Debug)]
pub(crate) struct CounterOrder {
    pub counter: CounterId,
    pub count: u64,
    filled: OnceLock<Result<Run>>,
}

impl CounterOrder {
    pub(super) fn refuse(&self, fault: &Error) {
        self.filled.get_or_init(|| Err(fault.clone()));
    }
}

/// Numbers that were reserved and are not yet issued.
#[derive(Debug)]
pub(super) struct Block {
    pub key: String,
    pub numbers: Range<u64>,
    /// The counter as the reservation left it.
    pub record: CounterRecord,
}

#[derive(Debug)]
pub(crate) struct Desk {
    /// The least that is reserved at a time.
    pub block: u64,
    papers: Mutex<Papers>,
}

#[derive(Debug, Default)]
struct Papers {
    orders: Vec<Weak<CounterOrder>>,
    /// Each with the value of `uses` at its last use. None is empty.
    in_hand: BTreeMap<CounterId, (Block, u64)>,
    uses: u64,
    is_sealed: bool,
}

impl Papers {
    fn take(&mut self, counter: &CounterId, want: u64) -> Option<Run> {
        let (Block { numbers, .. }, last_use) = self.in_hand.get_mut(counter).filter(|_| !self.is_sealed)?;
        let run = Run { first: numbers.start, count: want.min(numbers.end - numbers.start), step: 1 };
        self.uses += 1;
        (numbers.start, *last_use) = (run.first + run.count, self.uses);
        if numbers.is_empty() {
            self.in_hand.remove(counter);
        }
        Some(run)
    }

    fn fill(&mut self, order: &CounterOrder) -> bool {
        order.filled.get().is_some()
            || self.take(&order.counter, order.count).is_some_and(|run| order.filled.set(Ok(run)).is_ok())
    }
}

impl Desk {
    pub fn new(block: Option<u64>) -> Self {
        Self { block: block.unwrap_or(1), papers: Mutex::default() }
    }

    /// One try at from 1 to `want` numbers, by a call that keeps `order` between tries. `wake` asks for a turn.
    pub fn attempt(
        &self,
        counter: &CounterId,
        want: u64,
        order: &mut Option<Arc<CounterOrder>>,
        wake: impl Fn(),
    ) -> Option<Result<Run>> {
        if order.is_none() {
            let mut papers = lock(&self.papers);
            if let Some(run) = papers.take(counter, want) {
                return Some(Ok(run));
            }
            if papers.orders.len() == papers.orders.capacity() {
                papers.orders.retain(|order| order.strong_count() > 0);
            }
            let placed = CounterOrder { counter: counter.clone(), count: want, filled: OnceLock::new() };
            papers.orders.push(Arc::downgrade(order.insert(Arc::new(placed))));
        }
        let filled = order.as_ref().and_then(|order| order.filled.get()).cloned();
        if filled.is_none() {
            wake();
        }
        filled
    }

    /// The orders that what is in hand cannot fill, by counter, for the `most` counters that have waited longest.
    pub(super) fn open_orders(&self, most: usize) -> Vec<Vec<Arc<CounterOrder>>> {
        let (mut papers, mut open) = (lock(&self.papers), Vec::<Vec<Arc<CounterOrder>>>::new());
        let mut orders = std::mem::take(&mut papers.orders);
        orders.retain(|order| order.upgrade().is_some_and(|order| !papers.is_sealed && !papers.fill(&order)));
        for order in orders.iter().filter_map(Weak::upgrade) {
            match open.iter().position(|alike| alike[0].counter == order.counter) {
                Some(at) => open[at].push(order),
                None if open.len() < most => open.push(vec![order]),
                None => {}
            }
        }
        papers.orders = orders;
        open
    }

    /// Fills `orders` from a confirmed block. With a block size of 1 nothing is left, so a later call gets a number
    /// that is reserved later.
    pub(super) fn deliver(&self, orders: &[Arc<CounterOrder>], block: Block) {
        let mut papers = lock(&self.papers);
        papers.in_hand.insert(orders[0].counter.clone(), (block, 0));
        for order in orders {
            papers.fill(order);
        }
    }

    /// Takes out the blocks for which there is no room.
    pub(super) fn evict(&self) -> Vec<Block> {
        let mut papers = lock(&self.papers);
        let excess = papers.in_hand.len().saturating_sub(IN_HAND);
        let oldest = |_| {
            let counter = papers.in_hand.iter().min_by_key(|(_, (_, last_use))| *last_use)?.0.clone();
            papers.in_hand.remove(&counter).map(|(block, _)| block)
        };
        (0..excess).filter_map(oldest).collect()
    }

    pub fn in_hand(&self) -> u64 {
        let papers = lock(&self.papers);
        papers.in_hand.values().map(|(block, _)| block.numbers.end - block.numbers.start).sum()
    }

    pub(super) fn discard(&self) {
        lock(&self.papers).in_hand.clear();
    }

    /// Stops issuing for good.
    pub fn close(&self) {
        lock(&self.papers).is_sealed = true;
    }

    /// Stops issuing for good, and takes out all that is in hand.
    pub(super) fn seal(&self) -> Vec<Block> {
        self.close();
        std::mem::take(&mut lock(&self.papers).in_hand).into_values().map(|(block, _)| block).collect()
    }
}
