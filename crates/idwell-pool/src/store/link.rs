//! The thread that does all of a connection's I/O.
//!
//! Database clients block, and some panic inside an async runtime, so none ever runs on a caller's thread.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use idwell::internal::process::ForkLocal;
use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Result};

use super::{Address, Store};
use crate::lock;
use crate::thread::spawn;

/// Time for a store to report its own time-out, which says more than ours.
const GRACE: Duration = Duration::from_millis(250);

type Job = Box<dyn FnOnce(&mut dyn Store) + Send>;

pub(crate) struct Link {
    pub address: Address,
    /// A forked child leaks the parent's, and with it the parent's sockets, and starts a thread of its own.
    jobs: ForkLocal<Mutex<Option<Sender<Job>>>>,
    has_failed: AtomicBool,
}

impl Link {
    pub fn new(address: Address) -> Self {
        Self { address, jobs: ForkLocal::new(), has_failed: AtomicBool::new(false) }
    }

    /// Whether the last call met a fault of the store's.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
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
        let outcome = replied.recv_timeout(timeout + GRACE).unwrap_or_else(silent);
        self.has_failed.store(outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Store), Relaxed);
        outcome.map_err(|error| self.at_store(error))
    }

    pub fn at_store(&self, error: Error) -> Error {
        error.within(format_args!("store {}", self.address.name))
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
