//! The thread that does all of a connection's I/O, and the real [`Host`] that waits for it.
//!
//! Database clients block, and some panic inside an async runtime, so none ever runs on a caller's thread.

use std::future::Future;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use idwell::internal::{ForkLocal, random_u64, rough};
use idwell::{Error, ErrorKind, Result, Timestamp};

use super::{Address, Store, StoreTime};
use crate::lock;
use crate::protocol::Host;
use crate::protocol::memory::Memory;
use crate::thread::spawn;

/// Time for a store to report its own time-out, which says more than ours.
const GRACE: Duration = Duration::from_millis(250);

type Job = Box<dyn FnOnce(&mut dyn Store) + Send>;

pub(crate) struct Link {
    pub address: Address,
    /// A forked child leaks the parent's, and with it the parent's sockets, and starts a thread of its own.
    jobs: ForkLocal<Mutex<Option<Sender<Job>>>>,
    memory: ForkLocal<Memory>,
}

impl Link {
    pub fn new(address: Address) -> Self {
        Self { address, jobs: ForkLocal::new(), memory: ForkLocal::new() }
    }

    /// Runs `work` on the store's thread, and waits for it no longer than `timeout`.
    pub fn call<T: Send + 'static>(
        &self,
        timeout: Duration,
        work: impl FnOnce(&mut dyn Store, Instant) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let deadline = Instant::now() + timeout;
        let (reply, replied) = mpsc::sync_channel(1);
        self.send(Box::new(move |store| {
            // A request that waited out its deadline in the queue is dropped unsent.
            if Instant::now() < deadline {
                reply.send(work(store, deadline)).ok();
            }
        }))?;
        let silent = |_| Err(Error::new(ErrorKind::Store, format!("no answer within {}", rough(timeout))));
        replied
            .recv_timeout(timeout + GRACE)
            .unwrap_or_else(silent)
            .map_err(|error| error.within(format_args!("store {}", self.address.name)))
    }

    fn send(&self, job: Job) -> Result<()> {
        let mut sender = lock(self.jobs.get_or_init(Mutex::default));
        let job = match &*sender {
            Some(jobs) => match jobs.send(job) {
                Ok(()) => return Ok(()),
                // The thread is gone only if a client library panicked on it.
                Err(unsent) => unsent.0,
            },
            None => job,
        };
        let (jobs, queue) = mpsc::channel::<Job>();
        let make = Arc::clone(&self.address.make);
        spawn("idwell-store", move || {
            let mut store = make();
            std::iter::once(job).chain(queue).for_each(|job| job(&mut *store));
        })?;
        *sender = Some(jobs);
        Ok(())
    }
}

/// The real clock, entropy and store. Its calls block.
#[derive(Clone)]
pub(crate) struct Live {
    pub link: Arc<Link>,
    pub timeout: Duration,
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
        self.link.memory.get_or_init(Memory::default)
    }
}

/// Runs a piece of the protocol on a [`Live`] host.
pub(crate) fn run<T>(work: impl Future<Output = T>) -> T {
    match std::pin::pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("a live host blocks, and never suspends"),
    }
}
