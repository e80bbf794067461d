//! What one call does when the gate stalls: how long it waits, and when it moves on without the clock.

use std::time::Duration;

use super::gate::{Gate, Proposal, Run, Stall};
use crate::base::time::duration::rough;
use crate::base::time::scale::Scale;
use crate::sys::clock::Moment;
use crate::{Error, ErrorKind};

/// The outcome of one try.
#[derive(Debug)]
pub enum Attempt<T = Run> {
    /// IDs were issued, or can be.
    Issue(T),
    /// Try again after this long.
    Wait(Duration),
    /// The next ID would be this far ahead of the clock, which is too far.
    Ahead(Duration),
    /// No span covers the tick.
    NoSpan,
    /// The gate is closed for good.
    Sealed,
}

/// One call's memory of the tick that it found full, and when.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    full: Option<(u64, Duration)>,
}

impl Pace {
    /// Tries to issue from 1 to `want` IDs.
    pub fn attempt(&mut self, gate: &Gate, scale: Scale, want: u64, clock: impl Fn() -> Moment) -> Attempt {
        loop {
            return match self.plan(gate, scale, want, &clock) {
                Attempt::Issue(plan) => match gate.commit(plan) {
                    Some(run) => Attempt::Issue(run),
                    None => continue,
                },
                Attempt::Wait(wait) => Attempt::Wait(wait),
                Attempt::Ahead(lead) => Attempt::Ahead(lead),
                Attempt::NoSpan => Attempt::NoSpan,
                Attempt::Sealed => Attempt::Sealed,
            };
        }
    }

    /// The half of [`attempt`](Self::attempt) before the atomic step.
    ///
    /// A tick that stays full for a tick of monotonic time gives way to the next, so a generator ahead of the clock
    /// goes on at the clock's own pace, and never gains on it.
    pub fn plan(
        &mut self,
        gate: &Gate,
        scale: Scale,
        want: u64,
        clock: impl Fn() -> Moment,
    ) -> Attempt<Proposal> {
        // The clock is read second: a thread that was paused must not take its old reading for a step back.
        let seen = gate.read();
        let Moment { steady, wall } = clock();
        let since = self.full.filter(|&(word, _)| word == seen).map_or(steady, |(_, since)| since);
        let left = scale.tick().saturating_sub(steady.saturating_sub(since));
        match gate.plan(seen, scale.tick_of(wall), want, left.is_zero()) {
            Ok(plan) => Attempt::Issue(plan),
            Err(Stall::Full(tick)) => {
                self.full = Some((seen, since));
                Attempt::Wait(left.min(scale.time_of(tick + 1).since(wall)))
            }
            Err(Stall::Ahead(tick)) => Attempt::Ahead(scale.time_of(tick).since(wall)),
            Err(Stall::NoSpan) => Attempt::NoSpan,
            Err(Stall::Sealed) => Attempt::Sealed,
        }
    }
}

/// The error for a next ID that would be `lead` ahead of the clock.
pub fn ahead_of_clock(lead: Duration, max_drift: Duration) -> Error {
    let wait = lead.saturating_sub(max_drift);
    Error::new(
        ErrorKind::Clock,
        format!("the clock is {} behind the IDs already issued or reserved", rough(lead)),
    )
    .with_help(format!(
        "correct the clock, or wait {}: an ID may be at most {} ahead of it",
        rough(wait),
        rough(max_drift)
    ))
    .with_retry_after(wait)
}

/// The error for a call whose wait ran out while the sequence was full.
pub fn tick_is_full(wait: Duration) -> Error {
    Error::new(
        ErrorKind::Exhausted,
        format!("this tick's sequence is used up, and the next begins in {}", rough(wait)),
    )
    .with_help("wait longer, or use more nodes or a wider sequence")
    .with_retry_after(wait)
}
