//! A lane: a thread that takes many keepers' turns side by side, and shares trips to the store among them.
//!
//! A turn makes all its requests on one lane, and so on one connection. After a failover two connections can reach
//! two servers, and a swap on one must not be confirmed by the history that the other tells.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use idwell::{Error, ErrorKind, Result};

use super::TIMEOUT;
use super::agenda::Rest;
use super::extra::Extra;
use super::keeper::{Duty, Keeper};
use super::relay::{Mailbox, Reply, Request};
use super::rota::{PER_LANE, Rota};
use super::trip::{ask, can_share_a_trip};
use crate::live::Live;
use crate::lock;
use crate::thread::spawn;

/// What a turn ends in: its duty and that duty's rest, or nothing after a release.
type Outcome = Option<(Box<Duty>, Rest)>;

struct Turn {
    keeper: Arc<Keeper>,
    mailbox: Arc<Mutex<Mailbox>>,
    future: Pin<Box<dyn Future<Output = Outcome>>>,
}

pub(super) struct Lane {
    rota: Arc<Rota>,
    host: Live,
    /// None for the first lane, which shares the main link with the callers.
    extra: Option<Extra>,
    /// Each turn under way with its request, the longest waiting first.
    waiting: VecDeque<(Turn, Request)>,
    /// The time that failed swaps have taken since a trip last went well.
    wasted: Duration,
}

impl Lane {
    pub fn start(rota: &Arc<Rota>, main: &Live, is_first: bool) -> Result<()> {
        let (rota, host, extra) = (Arc::clone(rota), main.clone(), (!is_first).then(|| Extra::beside(main)));
        spawn("idwell-keeper", move || {
            Self { rota, host, extra, waiting: VecDeque::new(), wasted: Duration::ZERO }.serve()
        })
    }

    fn serve(mut self) {
        while !self.rota.is_stale() {
            let duties = match &mut self.extra {
                Some(extra) if extra.is_in_doubt() => {
                    if self.waiting.is_empty() && !extra.connect(&mut self.host, &self.rota) {
                        return;
                    }
                    Vec::new()
                }
                _ if !self.waiting.is_empty() => self.rota.take(PER_LANE - self.waiting.len()),
                extra => match self.rota.await_duties(extra.is_none()) {
                    Some(duties) => duties,
                    None => return,
                },
            };
            for duty in duties {
                let (keeper, mailbox) = (Arc::clone(&duty.keeper), Arc::clone(&duty.mailbox));
                self.advance(Turn { keeper, mailbox, future: Box::pin(duty.perform()) });
            }
            if self.waiting.front().and_then(suspect_key).is_some() {
                self.fail_swaps_of_locked_rows();
            } else {
                self.make_a_trip();
            }
        }
    }

    /// Runs a turn up to its next request, or to its end.
    fn advance(&mut self, mut turn: Turn) {
        let poll = AssertUnwindSafe(|| turn.future.as_mut().poll(&mut Context::from_waker(Waker::noop())));
        match catch_unwind(poll) {
            Ok(Poll::Pending) => {
                let request = lock(&turn.mailbox).request.take().expect("a turn waits only for a request");
                self.waiting.push_back((turn, request));
            }
            Ok(Poll::Ready(Some((duty, rest)))) => self.rota.rest(duty, rest),
            Ok(Poll::Ready(None)) => self.rota.strike_off(),
            Err(_) => {
                turn.keeper.abandon();
                self.rota.strike_off();
            }
        }
    }

    fn answer(&mut self, turn: Turn, reply: Result<Reply>) {
        lock(&turn.mailbox).reply = Some(reply);
        self.advance(turn);
    }

    /// Takes the chosen turns out of the line.
    fn extract(&mut self, is_chosen: impl FnMut(&(Turn, Request)) -> bool) -> VecDeque<(Turn, Request)> {
        let chosen;
        (chosen, self.waiting) = std::mem::take(&mut self.waiting).into_iter().partition(is_chosen);
        chosen
    }

    /// Serves the request that has waited longest, and all that can share its trip.
    ///
    /// Each of them was made before the trip begins, so it gets an answer that it could have got alone.
    fn make_a_trip(&mut self) {
        let Some(first) = self.waiting.pop_front() else { return };
        let batching = self.host.link.address.batching;
        let others = self.extract(|(_, request)| can_share_a_trip(&first.1, request, batching));
        let (was_swap, start) = (is_swap(&first), Instant::now());
        let (turns, requests): (Vec<_>, Vec<_>) = std::iter::once(first).chain(others).unzip();
        let outcome = ask(&self.host, requests);

        match &outcome {
            Err(fault) if fault.kind() == ErrorKind::Store && was_swap => {
                let swaps = self.waiting.iter().filter(|waiting| is_swap(waiting)).map(|(turn, _)| turn);
                swaps.chain(&turns).for_each(|turn| lock(&turn.mailbox).may_be_locked = true);
                self.wasted += start.elapsed();
                // One time-out can be a locked row's. A second was on a row just seen free, so the rest would wait too.
                if self.wasted > TIMEOUT * 3 / 2 {
                    self.fail_unsent(fault, is_swap);
                }
            }
            Err(fault) if fault.kind() == ErrorKind::Store => self.lose_the_store(fault),
            _ => self.wasted = Duration::ZERO,
        }
        let replies = outcome.unwrap_or_else(|fault| vec![Err(fault); turns.len()]);
        turns.into_iter().zip(replies).for_each(|(turn, reply)| self.answer(turn, reply));
    }

    /// A swap of a locked row would hold the whole lane up for a time-out. One trip finds all such rows.
    fn fail_swaps_of_locked_rows(&mut self) {
        let keys: Vec<_> = self.waiting.iter().filter_map(suspect_key).map(String::from).collect();
        let locked = match self.host.link.call(TIMEOUT, move |store, deadline| store.locked(&keys, deadline))
        {
            Ok(locked) => locked,
            Err(fault) => return self.lose_the_store(&fault),
        };
        for waiting in &self.waiting {
            if suspect_key(waiting).is_some_and(|key| !locked.iter().any(|locked| locked == key)) {
                lock(&waiting.0.mailbox).may_be_locked = false;
            }
        }
        for waiting in self.extract(|waiting| suspect_key(waiting).is_some()) {
            let key = suspect_key(&waiting).unwrap_or_default();
            let fault =
                Error::new(ErrorKind::Store, format!("another transaction keeps the row {key} locked"))
                    .with_help(
                        "look in the server for an open transaction, or a commit that waits for a replica",
                    );
            self.answer(waiting.0, Err(self.host.link.at_store(fault)));
        }
    }

    /// After a read has failed, every other request would meet the same fault, or wait out the same silence.
    fn lose_the_store(&mut self, fault: &Error) {
        if let Some(extra) = &mut self.extra {
            extra.has_failed = true;
        }
        self.fail_unsent(fault, |_| true);
    }

    fn fail_unsent(&mut self, fault: &Error, is_chosen: fn(&(Turn, Request)) -> bool) {
        self.extract(is_chosen).into_iter().for_each(|(turn, _)| self.answer(turn, Err(fault.clone())));
    }
}

fn is_swap((_, request): &(Turn, Request)) -> bool {
    matches!(request, Request::Swap(_))
}

/// The key of a swap whose row may be locked.
fn suspect_key((turn, request): &(Turn, Request)) -> Option<&str> {
    match request {
        Request::Swap(swap) if lock(&turn.mailbox).may_be_locked => Some(&swap.key),
        _ => None,
    }
}
