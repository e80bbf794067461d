//! The background thread that takes a lease's or a stock's turns.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use idwell::internal::process::{generation, random_u64};
use idwell::{Error, Result};

use super::signal::Signal;
use crate::live::run;
use crate::lock;
use crate::protocol::{Keep, RETRY, Report};
use crate::thread::spawn;

#[derive(Debug, Default)]
pub(super) struct Status {
    pub report: Report,
    /// Why the last turn failed.
    pub fault: Option<Error>,
    pub has_turned: bool,
    /// How the release went, once there is nothing more to wait for.
    pub released: Option<Result<()>>,
    is_running: bool,
    is_wanted: bool,
    is_stopped: bool,
}

pub(super) struct Keeper {
    status: Mutex<Status>,
    alarm: Condvar,
    signal: Arc<Signal>,
    generation: u64,
}

impl Keeper {
    pub fn new(signal: Arc<Signal>) -> Self {
        Self { status: Mutex::default(), alarm: Condvar::new(), signal, generation: generation() }
    }

    pub fn status(&self) -> MutexGuard<'_, Status> {
        lock(&self.status)
    }

    pub fn start(self: &Arc<Self>, pool: &str, work: impl Keep + Send + 'static) -> Result<()> {
        let mut status = self.status();
        if !status.is_stopped {
            let (keeper, pool) = (Arc::clone(self), pool.to_owned());
            spawn("idwell-keeper", move || keeper.serve(&pool, work))?;
            status.is_running = true;
        }
        Ok(())
    }

    /// Asks for a turn now. After a failure the keeper still takes its pause, however many callers ask.
    pub fn wake(&self) {
        if !std::mem::replace(&mut self.status().is_wanted, true) {
            self.alarm.notify_one();
        }
    }

    pub fn stop(&self) {
        let mut status = self.status();
        status.is_stopped = true;
        if !status.is_running {
            status.released = Some(Ok(()));
        }
        self.alarm.notify_one();
    }

    fn serve(&self, pool: &str, mut work: impl Keep) {
        // After a restore, what this thread holds is the original's too: it must neither renew nor release it.
        while generation() == self.generation {
            if self.status().is_stopped {
                let released = run(work.release());
                self.status().released = Some(released);
                return self.signal.raise();
            }
            let outcome = run(work.turn());
            let last_fault = {
                let mut status = self.status();
                // Callers who still lack something ask again when they are signalled.
                (status.report, status.has_turned, status.is_wanted) = (work.report(), true, work.is_due());
                std::mem::replace(&mut status.fault, outcome.clone().err()).map(|fault| fault.kind())
            };
            self.signal.raise();
            match &outcome {
                Err(error) if last_fault != Some(error.kind()) => {
                    tracing::warn!(pool, error = format!("{error:#}"), "cannot reserve; trying again");
                }
                Ok(_) if last_fault.is_some() => tracing::info!(pool, "reserving again"),
                _ => {}
            }
            // The jitter keeps a fleet that failed together from coming back in step.
            let retry = || RETRY - Duration::from_micros(random_u64() % 50_000);
            let (pause, can_wake) = outcome.map_or_else(|_| (retry(), false), |rest| (rest, true));
            let resting = |status: &mut Status| !(status.is_stopped || can_wake && status.is_wanted);
            drop(
                self.alarm
                    .wait_timeout_while(self.status(), pause, resting)
                    .unwrap_or_else(PoisonError::into_inner),
            );
        }
    }
}
