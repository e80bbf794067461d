//! The real [`Host`], which joins the protocol to a store, the clock and the system's entropy.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use idwell::internal::process::{ForkLocal, random_u64};
use idwell::{Result, Timestamp};

use crate::protocol::Host;
use crate::protocol::memory::Memory;
use crate::store::link::Link;
use crate::store::{Address, Batching, StoreTime, Swap};

/// The most reads or swaps in one trip, for a store that takes several.
const PER_TRIP: usize = 500;

/// The real clock, entropy and store. Its calls block.
#[derive(Clone)]
pub(crate) struct Live {
    pub link: Arc<Link>,
    /// A forked child starts with nothing in mind: it has reserved nothing.
    memory: Arc<ForkLocal<Memory>>,
    timeout: Duration,
}

impl Live {
    /// Each request may take `timeout`.
    pub fn new(address: Address, timeout: Duration) -> Self {
        Self { link: Arc::new(Link::new(address)), memory: Arc::default(), timeout }
    }

    /// The same connection, with another time for each request.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout, ..self.clone() }
    }

    /// The same store and memory, through another connection to it.
    pub fn on_a_new_link(&self) -> Self {
        Self { link: Arc::new(Link::new(self.link.address.clone())), ..self.clone() }
    }

    pub fn get_many(&self, keys: Vec<String>) -> Result<Vec<Result<Option<String>>>> {
        let values = self.link.call(self.timeout, move |store, deadline| store.get_many(&keys, deadline))?;
        Ok(values.into_iter().map(|value| value.map_err(|fault| self.link.at_store(fault))).collect())
    }

    pub fn swap_many(&self, swaps: Vec<Swap>) -> Result<Vec<bool>> {
        self.link.call(self.timeout, move |store, deadline| store.swap_many(&swaps, deadline))
    }

    /// Gives this host back for as long as anyone else still uses its connection.
    pub fn downgrade(&self) -> impl Fn() -> Option<Self> + Send + use<> {
        let (link, memory, timeout) = (Arc::downgrade(&self.link), Arc::clone(&self.memory), self.timeout);
        move || Some(Self { link: link.upgrade()?, memory: Arc::clone(&memory), timeout })
    }
}

impl Host for Live {
    async fn get(&self, key: String) -> Result<Option<String>> {
        self.link.call(self.timeout, move |store, deadline| store.get(&key, deadline))
    }

    async fn list(&self, prefix: String) -> Result<Vec<(String, String)>> {
        self.link.call(self.timeout, move |store, deadline| store.list(&prefix, deadline))
    }

    async fn swap(&self, key: String, old: Option<String>, new: String) -> Result<bool> {
        self.link.call(self.timeout, move |store, deadline| store.swap(&key, old.as_deref(), &new, deadline))
    }

    async fn store_time(&self) -> Result<Option<StoreTime>> {
        let reading = self.link.call(self.timeout, |store, deadline| store.now(deadline))?;
        let is_watched = !self.link.address.is_lossless;
        Ok(reading.map(|reading| StoreTime { history: reading.history.filter(|_| is_watched), ..reading }))
    }

    async fn get_each(&self, keys: Vec<String>) -> Result<Vec<Result<Option<String>>>> {
        let per_trip = if self.link.address.batching == Batching::None { 1 } else { PER_TRIP };
        let mut values = Vec::new();
        for keys in keys.chunks(per_trip) {
            values.extend(self.get_many(keys.to_vec())?);
        }
        Ok(values)
    }

    async fn swap_each(&self, swaps: Vec<Swap>) -> Result<Vec<bool>> {
        let per_trip = if self.link.address.batching == Batching::ReadsAndSwaps { PER_TRIP } else { 1 };
        let mut outcomes = Vec::new();
        for swaps in swaps.chunks(per_trip) {
            outcomes.extend(self.swap_many(swaps.to_vec())?);
        }
        Ok(outcomes)
    }

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn random(&self) -> u64 {
        random_u64()
    }

    fn process(&self) -> (String, u32) {
        let name = gethostname::gethostname();
        (name.to_string_lossy().chars().filter(char::is_ascii_graphic).take(64).collect(), std::process::id())
    }

    fn memory(&self) -> &Memory {
        self.memory.get_or_init(Memory::default)
    }
}

/// Runs a piece of the protocol on a [`Live`] host.
pub(crate) fn run<T>(work: impl Future<Output = T>) -> T {
    match std::pin::pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("a live host blocks, and never suspends"),
    }
}
