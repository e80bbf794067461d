//! A generator's state, for readiness probes and metrics.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use idwell::internal::issuing::{Attempt, Moment, Pace};
use idwell::{Error, Result, Timestamp};

use super::engine::{Engine, Setup, Supply, closed, no_reservation, too_far_ahead};

/// A generator's state at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Health {
    /// Whether an ID could be issued without a new reservation, or else why not.
    pub ready: Result<()>,
    /// Why the last try at a reservation failed. IDs are still issued for as long as the one in hand lasts.
    pub fault: Option<Error>,
    /// The spans held.
    pub spans: Vec<SpanHealth>,
    /// The tickets in hand. None for Snowflakes.
    pub tickets_in_hand: Option<u64>,
    /// The least by which this clock was ahead of the store's, or behind it if negative, at the last renewal.
    pub clock_offset_ms: Option<i64>,
    /// How many calls have had to wait, in this process.
    pub waits: u64,
    /// When the store's history last changed, as at a failover.
    pub history_changed: Option<Timestamp>,
    /// Whether the pool issues nothing until it is advanced, because tickets were lost or may have been.
    pub is_stopped: bool,
}

/// A span that a generator holds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SpanHealth {
    /// The node number.
    pub node: u64,
    /// How long it lasts without a renewal.
    pub time_left: Duration,
}

impl Engine {
    pub(super) fn health(&self, setup: &Setup) -> Health {
        let reports: Vec<_> = self.keepers.iter().map(|keeper| keeper.status().report).collect();
        let fault = self.fault();
        let lacking = || fault.clone().unwrap_or_else(|| no_reservation(setup));
        let (ready, spans, tickets_in_hand) = match &self.supply {
            Supply::Spans { scale, gates } => {
                let can_issue = gates.iter().zip(&self.keepers).map(|(gate, keeper)| {
                    match Pace::default().plan(gate, *scale, 1, || Moment::since(Instant::now())) {
                        Attempt::Issue(_) | Attempt::Wait(_) => Ok(()),
                        Attempt::Ahead(lead) => Err(too_far_ahead(gate, *scale, lead)),
                        Attempt::Sealed => Err(closed()),
                        Attempt::NoSpan => {
                            keeper.wake();
                            Err(lacking())
                        }
                    }
                });
                let span =
                    |(node, end)| SpanHealth { node, time_left: scale.time_of(end).since(Timestamp::now()) };
                let spans = reports.iter().filter_map(|report| report.span).map(span).collect();
                (can_issue.reduce(Result::or).unwrap_or(Ok(())), spans, None)
            }
            Supply::Tickets(stock) => {
                let left = stock.review(0).left;
                // An empty stock is no fault in itself: a block of 1 never has any.
                (fault.clone().filter(|_| left == 0).map_or(Ok(()), Err), Vec::new(), Some(left))
            }
            Supply::Series(desk) => (fault.clone().map_or(Ok(()), Err), Vec::new(), Some(desk.in_hand())),
        };
        let clock_offset_ms =
            reports.iter().find_map(|report| report.offset_ns).map(|ns| (ns / 1_000_000) as i64);
        Health {
            ready,
            fault,
            spans,
            tickets_in_hand,
            clock_offset_ms,
            waits: self.waits.load(Relaxed),
            history_changed: reports.iter().filter_map(|report| report.history_changed).max(),
            is_stopped: reports.iter().any(|report| report.is_stopped),
        }
    }
}
