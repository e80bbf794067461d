//! Telling waiting threads and tasks that something has changed.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex, PoisonError};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use idwell::Result;

use super::timer;
use crate::lock;

#[derive(Debug, Default)]
pub(super) struct Signal {
    /// Changes only while `tasks` is locked, so a waiter that checks it under the lock misses nothing.
    version: AtomicU64,
    tasks: Mutex<Vec<Waker>>,
    threads: Condvar,
}

/// A wait that ends after a time, or when the signal moves on from a version.
pub(super) struct Wait<'a> {
    signal: &'a Signal,
    version: u64,
    duration: Duration,
    /// A task that only waits for a tick does not subscribe: signals are rare then, and wakers would pile up.
    expects_signal: bool,
}

impl Signal {
    pub fn version(&self) -> u64 {
        self.version.load(SeqCst)
    }

    pub fn raise(&self) {
        let woken = {
            let mut tasks = lock(&self.tasks);
            self.version.fetch_add(1, SeqCst);
            std::mem::take(&mut *tasks)
        };
        self.threads.notify_all();
        woken.into_iter().for_each(Waker::wake);
    }

    pub fn wait(&self, version: u64, duration: Duration, expects_signal: bool) -> Wait<'_> {
        Wait { signal: self, version, duration, expects_signal }
    }

    /// Blocks until `is_done`, which is checked at each signal, or for `limit`.
    pub fn until(&self, limit: Duration, is_done: impl Fn() -> bool) {
        let start = Instant::now();
        loop {
            let (version, left) = (self.version(), limit.saturating_sub(start.elapsed()));
            if is_done() || left.is_zero() {
                return;
            }
            self.wait(version, left, true).block();
        }
    }
}

impl Wait<'_> {
    pub fn block(self) {
        let Self { signal, version, duration, .. } = self;
        let waited =
            signal.threads.wait_timeout_while(lock(&signal.tasks), duration, |_| signal.version() == version);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
    }

    /// Yields until the task is next polled, for whatever reason: the caller tries again, and waits again if it must.
    pub async fn suspend(self) -> Result<()> {
        let mut has_yielded = false;
        std::future::poll_fn(|context| {
            if std::mem::replace(&mut has_yielded, true) {
                return Poll::Ready(Ok(()));
            }
            if self.expects_signal {
                let mut tasks = lock(&self.signal.tasks);
                if self.signal.version() != self.version {
                    return Poll::Ready(Ok(()));
                }
                if !tasks.last().is_some_and(|last| last.will_wake(context.waker())) {
                    tasks.push(context.waker().clone());
                }
            }
            timer::wake_after(self.duration, context.waker().clone())
                .map_or_else(|error| Poll::Ready(Err(error)), |()| Poll::Pending)
        })
        .await
    }
}
