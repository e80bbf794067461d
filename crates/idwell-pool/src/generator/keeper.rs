//! A keeper: the turns that supply one gate or stock, and how the last of them went.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use idwell::internal::process::random_u64;
use idwell::{Error, ErrorKind, Result};

use super::agenda::{Entry, Need, Rest};
use super::relay::{Mailbox, Relay};
use super::rota::Rota;
use super::signal::Signal;
use super::work::Work;
use crate::live::Live;
use crate::lock;
use crate::protocol::{Keep, RETRY, Report};

/// How long a close waits for its releases, and so how long they are tried.
pub(super) const CLOSE_WAIT: Duration = Duration::from_secs(5);
/// The longest pause between tries that nobody asks for. A witness must look at the store more often than every 10 s.
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

#[derive(Debug, Default)]
pub(super) struct Status {
    pub report: Report,
    /// Why the last turn failed.
    pub fault: Option<Error>,
    /// When the last turn ended.
    pub turned_at: Option<Instant>,
    /// How the release went, once there is nothing more to wait for.
    pub released: Option<Result<()>>,
    pub is_wanted: bool,
    pub is_stopped: bool,
    is_running: bool,
    /// When it was told to release.
    stopped_at: Option<Instant>,
}

/// The part that callers see.
pub(super) struct Keeper {
    status: Mutex<Status>,
    signal: Arc<Signal>,
    rota: Arc<Rota>,
}

/// The part that waits in the [`Rota`], and that a lane takes for a turn.
pub(super) struct Duty {
    pub keeper: Arc<Keeper>,
    pub mailbox: Arc<Mutex<Mailbox>>,
    work: Work,
    pool: String,
    /// How many turns in a row have failed.
    failures: u32,
    has_tried_to_release: bool,
}

impl Keeper {
    pub fn new(signal: Arc<Signal>, rota: Arc<Rota>) -> Self {
        Self { status: Mutex::default(), signal, rota }
    }

    pub fn status(&self) -> MutexGuard<'_, Status> {
        lock(&self.status)
    }

    /// What the rota knows it by, for as long as its duty lives.
    pub fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn start(self: &Arc<Self>, host: &Live, pool: &str, work: impl FnOnce(Relay) -> Work) -> Result<()> {
        {
            let mut status = self.status();
            if status.is_stopped {
                return Ok(());
            }
            status.is_running = true;
        }
        let relay = Relay::new(host);
        let mailbox = Arc::clone(&relay.mailbox);
        let duty = Duty {
            keeper: Arc::clone(self),
            mailbox,
            work: work(relay),
            pool: pool.into(),
            failures: 0,
            has_tried_to_release: false,
        };
        self.rota.enrol(host, Box::new(duty)).inspect_err(|_| {
            let mut status = self.status();
            (status.is_running, status.released) = (false, status.is_stopped.then_some(Ok(())));
        })
    }

    /// Asks for a turn now. After a failure the keeper still takes a pause, however many callers ask.
    pub fn wake(&self) {
        let was_wanted = std::mem::replace(&mut self.status().is_wanted, true);
        if !was_wanted {
            self.rota.hasten(self.id());
        }
    }

    pub fn stop(&self) {
        {
            let mut status = self.status();
            if std::mem::replace(&mut status.is_stopped, true) {
                return;
            }
            status.stopped_at = Some(Instant::now());
            if !status.is_running {
                status.released = Some(Ok(()));
            }
        }
        self.rota.hasten(self.id());
    }

    /// Ends a keeper whose turn panicked, as a log's subscriber can make it. Its reservation runs out by itself.
    pub fn abandon(&self) {
        let fault = Error::new(ErrorKind::Closed, "the generator's background work panicked")
            .with_help("open it again");
        let mut status = self.status();
        (status.fault, status.turned_at) = (Some(fault.clone()), Some(Instant::now()));
        (status.released, status.is_stopped) = (Some(Err(fault)), true);
        drop(status);
        self.signal.raise();
    }
}

impl Duty {
    /// Takes a turn, or releases if the keeper was stopped. Returns itself unless it is done with releasing.
    pub async fn perform(mut self: Box<Self>) -> Option<(Box<Self>, Rest)> {
        let stopped_at = self.keeper.status().stopped_at;
        if let Some(stopped_at) = stopped_at {
            return self.release(stopped_at + CLOSE_WAIT).await.map(|rest| (self, rest));
        }
        let outcome = self.work.turn().await;
        let last_fault = {
            let mut status = self.keeper.status();
            // Callers who still lack something ask again when they are signalled.
            (status.report, status.is_wanted) = (self.work.report(), self.work.is_due() && outcome.is_ok());
            status.turned_at = Some(Instant::now());
            std::mem::replace(&mut status.fault, outcome.clone().err()).map(|fault| fault.kind())
        };
        self.keeper.signal.raise();
        match &outcome {
            Err(error) if last_fault != Some(error.kind()) => {
                tracing::warn!(
                    pool = self.pool,
                    error = format!("{error:#}"),
                    "cannot reserve; trying again"
                );
            }
            Ok(_) if last_fault.is_some() => tracing::info!(pool = self.pool, "reserving again"),
            _ => {}
        }
        self.failures = if outcome.is_ok() { 0 } else { self.failures.saturating_add(1) };
        let rest = match outcome {
            Ok(most) => Rest { least: Duration::ZERO, most, slack: self.work.slack(most) },
            Err(fault) => Rest::after(&fault, self.failures, retry()),
        };
        Some((self, rest))
    }

    /// Returns the rest before another try, if this one fails and there is hope and time for one.
    async fn release(&mut self, deadline: Instant) -> Option<Rest> {
        self.has_tried_to_release = true;
        let (released, pause) = (self.work.release().await, retry());
        let may_pass =
            |fault: &Error| matches!(fault.kind(), ErrorKind::Store | ErrorKind::Busy) && !fault.is_lasting();
        // The last try ends before the caller stops waiting, so that the caller hears the cause.
        if released.as_ref().is_err_and(may_pass) && Instant::now() + pause + RETRY < deadline {
            return Some(Rest { least: pause, most: pause, slack: Duration::ZERO });
        }
        self.keeper.status().released = Some(released);
        self.keeper.signal.raise();
        None
    }
}

impl Entry for Box<Duty> {
    fn id(&self) -> usize {
        self.keeper.id()
    }

    fn need(&self) -> Need {
        let status = self.keeper.status();
        if self.has_tried_to_release {
            // Nothing may cut the pause before its next try short.
            Need::Routine
        } else if status.is_stopped {
            Need::Release
        } else if status.is_wanted {
            Need::Caller
        } else {
            Need::Routine
        }
    }
}

/// The pause after a failure. The jitter keeps a fleet that failed together from coming back in step.
fn retry() -> Duration {
    RETRY - Duration::from_micros(random_u64() % 50_000)
}

impl Rest {
    /// A store may be back at any moment, and a span is running out meanwhile. Any other fault waits for a person or
    /// for a time, so its pauses double.
    fn after(fault: &Error, failures: u32, retry: Duration) -> Self {
        let may_pass_at_once = fault.kind() == ErrorKind::Store && !fault.is_lasting();
        let doubled = retry.saturating_mul(2_u32.saturating_pow(failures - 1)).min(LONGEST_PAUSE);
        let most = if may_pass_at_once {
            retry
        } else {
            fault.retry_after().unwrap_or(doubled).clamp(retry, doubled)
        };
        Self { least: retry, most, slack: Duration::ZERO }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fault_that_will_not_pass_by_itself_is_tried_less_and_less_often() {
        let pauses = |fault: Error| {
            [1, 2, 4, 5, 1000].map(|failures| Rest::after(&fault, failures, RETRY).most.as_millis())
        };
        let of = |kind| Error::new(kind, "");
        assert_eq!(pauses(of(ErrorKind::Store)), [250; 5]);
        for lasting in [of(ErrorKind::Store).lasting(), of(ErrorKind::NotFound), of(ErrorKind::Damaged)] {
            assert_eq!(pauses(lasting), [250, 500, 2000, 4000, 4000]);
        }
        assert_eq!(
            pauses(of(ErrorKind::Clock).with_retry_after(Duration::from_secs(1))),
            [250, 500, 1000, 1000, 1000]
        );
    }
}
