//! Sharing a stream of jobs among threads, so that they begin and end in order.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

/// Only one thread at a time begins or ends a job, so more than this many would only wait.
const MAX_THREADS: usize = 16;
/// How long a thread waits awake before it sleeps. On a virtual machine, waking one takes about as long as a step.
const AWAKE: Duration = Duration::from_micros(300);

/// How many threads to use on this machine.
pub fn threads() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_THREADS)
}

/// Does what this loop does, with a thread for each of `jobs`, which must not be empty:
///
/// ```text
/// while begin(job) { work(job); end(job)? }
/// ```
///
/// Only `work` runs beside itself, and jobs end in the order in which they began. After an error no job ends, though a
/// few more may have begun. Each thread takes its job through all three steps, so the data stays in its core's cache.
pub fn relay<J: Send, E: Send>(
    jobs: impl IntoIterator<Item = J>,
    begin: impl FnMut(&mut J) -> bool + Send,
    work: impl Fn(&mut J) + Sync,
    end: impl FnMut(&mut J) -> Result<(), E> + Send,
) -> Result<(), E> {
    // The two numbers count the jobs that have begun, and those that have ended.
    let (beginning, ending) = (Mutex::new((begin, 0_u64)), Mutex::new(end));
    let ended = AtomicU64::new(0);
    let (turn, is_stopped) = (Condvar::new(), AtomicBool::new(false));
    let take = |job: &mut J| {
        let mut held = stay_awake_for(|| beginning.try_lock().ok()).or_else(|| beginning.lock().ok())?;
        let (begin, begun) = &mut *held;
        (!is_stopped.load(SeqCst) && begin(job)).then(|| std::mem::replace(begun, *begun + 1))
    };
    let run = |mut job: J| {
        let _guard = OnPanic(|| {
            let _held = ending.lock();
            is_stopped.store(true, SeqCst);
            turn.notify_all();
        });
        while let Some(number) = take(&mut job) {
            work(&mut job);
            let must_wait = || ended.load(SeqCst) != number && !is_stopped.load(SeqCst);
            stay_awake_for(|| (!must_wait()).then_some(()));
            let held = ending.lock().and_then(|held| turn.wait_while(held, |_| must_wait()));
            let Some(mut end) = held.ok().filter(|_| !is_stopped.load(SeqCst)) else { break };
            let outcome = end(&mut job);
            is_stopped.store(outcome.is_err(), SeqCst);
            ended.store(number + 1, SeqCst);
            drop(end);
            turn.notify_all();
            outcome?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let mut jobs = jobs.into_iter();
        let own = jobs.next().expect("a relay has at least one job");
        // If the system refuses a thread, the others do its share.
        let others: Vec<_> =
            jobs.filter_map(|job| thread::Builder::new().spawn_scoped(scope, || run(job)).ok()).collect();
        let mut outcome = run(own);
        for other in others {
            outcome = outcome.and(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        outcome
    })
}

/// Repeats `attempt` until it succeeds or [`AWAKE`] has passed. Any other thread may have the core meanwhile.
fn stay_awake_for<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            None if start.elapsed() < AWAKE => thread::yield_now(),
            outcome => return outcome,
        }
    }
}

/// Runs if its thread panics, since the others would wait for that thread's job for ever.
struct OnPanic<F: Fn()>(F);

impl<F: Fn()> Drop for OnPanic<F> {
    fn drop(&mut self) {
        if thread::panicking() {
            (self.0)();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Relays the numbers below 500, and returns those that ended.
    fn ended(threads: usize, work: impl Fn(&mut u32) + Sync, failing: u32) -> (Vec<u32>, Result<(), u32>) {
        let (mut numbers, mut ended) = (0..500, Vec::new());
        let begin = |job: &mut u32| numbers.next().map(|number| *job = number).is_some();
        let outcome = relay(vec![0; threads], begin, work, |&mut job| {
            ended.push(job);
            if job < failing { Ok(()) } else { Err(job) }
        });
        (ended, outcome)
    }

    fn dawdle(job: &mut u32) {
        (0..*job % 3).for_each(|_| thread::yield_now());
    }

    #[test]
    fn jobs_end_in_order_and_none_after_the_first_error() {
        for threads in [1, 2, 7] {
            assert_eq!(ended(threads, dawdle, 500), ((0..500).collect(), Ok(())));
            assert_eq!(ended(threads, dawdle, 123), ((0..=123).collect(), Err(123)));
        }
    }

    #[test]
    #[should_panic = "job 77"]
    fn a_panic_reaches_the_caller_and_leaves_no_thread_waiting() {
        _ = ended(4, |job| assert!(*job != 77, "job {job}"), 500);
    }
}
