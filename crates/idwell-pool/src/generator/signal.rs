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
    /// A task that only waits for a brief tick does not subscribe: signals are rare then, and wakers would pile up.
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

    /// As [`block`](Self::block), for a task.
    ///
    /// An earlier wait's alarm must not end this one: each would set another, and they would multiply.
    pub async fn suspend(self) -> Result<()> {
        let (end, mut registered) = (Instant::now() + self.duration, None::<Waker>);
        std::future::poll_fn(|context| {
            let left = end.saturating_duration_since(Instant::now());
            if self.signal.version() != self.version || (left.is_zero() && registered.is_some()) {
                return Poll::Ready(Ok(()));
            }
            if registered.as_ref().is_some_and(|waker| waker.will_wake(context.waker())) {
                return Poll::Pending;
            }
            let waker = registered.insert(context.waker().clone());
            if self.expects_signal {
                let mut tasks = lock(&self.signal.tasks);
                if self.signal.version() != self.version {
                    return Poll::Ready(Ok(()));
                }
                if !tasks.last().is_some_and(|last| last.will_wake(waker)) {
                    tasks.push(waker.clone());
                }
            }
            timer::wake_after(left, waker.clone())
                .map_or_else(|error| Poll::Ready(Err(error)), |()| Poll::Pending)
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use std::task::Context;

    use super::*;

    #[test]
    fn a_stray_poll_does_not_end_a_wait_but_a_signal_does() {
        let (signal, mut context) = (Signal::default(), Context::from_waker(Waker::noop()));
        let mut wait = std::pin::pin!(signal.wait(0, Duration::from_secs(3600), true).suspend());
        assert!((0..3).all(|_| wait.as_mut().poll(&mut context).is_pending()));
        signal.raise();
        assert!(wait.poll(&mut context).is_ready());
    }
}
