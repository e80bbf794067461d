//! A lane: a thread that takes many keepers' turns side by side, and shares trips to the store among them.
//!
//! A turn makes all its requests on one lane, and so on one connection. After a failover two connections can reach
//! two servers, and a swap on one must not be confirmed by the history that the other tells.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use idwell::{ErrorKind, Result};

use super::keeper::{Duty, Keeper, Rest};
use super::relay::{Mailbox, Reply, Request};
use super::rota::{PER_LANE, Rota};
use crate::live::{Live, run};
use crate::lock;
use crate::protocol::Host;
use crate::store::{Batching, Swap};
use crate::thread::spawn;

/// The pause between an extra lane's tries at its store.
const SIT_OUT: Duration = Duration::from_secs(2);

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
    /// Each turn under way with its request, the longest waiting first.
    waiting: VecDeque<(Turn, Request)>,
    /// Whether the last trip met a fault of the store's. An extra lane begins so, since it has yet to connect.
    has_failed: bool,
}

impl Lane {
    pub fn start(rota: &Arc<Rota>, host: Live, is_first: bool) -> Result<()> {
        let rota = Arc::clone(rota);
        spawn("idwell-keeper", move || {
            Self { rota, host, waiting: VecDeque::new(), has_failed: !is_first }.serve(is_first)
        })
    }

    fn serve(mut self, is_first: bool) {
        while !self.rota.is_stale() {
            let sits_out = self.has_failed && !is_first;
            let duties = if self.waiting.is_empty() {
                if sits_out && !self.reach_the_store() {
                    return;
                }
                let duties = self.rota.await_duties(is_first);
                if duties.is_empty() {
                    return;
                }
                duties
            } else {
                self.rota.take(if sits_out { 0 } else { PER_LANE - self.waiting.len() })
            };
            for duty in duties {
                let (keeper, mailbox) = (Arc::clone(&duty.keeper), Arc::clone(&duty.mailbox));
                self.advance(Turn { keeper, mailbox, future: Box::pin(duty.perform()) });
            }
            self.make_a_trip();
        }
    }

    /// Returns false if the lane is to end first.
    ///
    /// An extra lane takes no turn until its connection works. A server may allow no more, and a lane that fails
    /// every request at once would be the quickest to come back for more, releases among them.
    fn reach_the_store(&mut self) -> bool {
        while run(self.host.store_time()).is_err() {
            std::thread::sleep(SIT_OUT);
            if self.rota.dismisses_an_extra_lane() {
                return false;
            }
        }
        self.has_failed = false;
        true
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

    /// Serves the request that has waited longest, and all that can share its trip.
    ///
    /// Each of them was made before the trip begins, so it gets an answer that it could have got alone.
    fn make_a_trip(&mut self) {
        let Some(first) = self.waiting.pop_front() else { return };
        let batching = self.host.link.address.batching;
        let (others, later): (VecDeque<_>, _) =
            self.waiting.drain(..).partition(|(_, request)| can_share_a_trip(&first.1, request, batching));
        self.waiting = later;
        let (mut turns, requests): (Vec<_>, Vec<_>) = std::iter::once(first).chain(others).unzip();
        let is_swap = matches!(requests[0], Request::Swap(_));
        let outcome = ask(&self.host, requests);

        let has_failed = outcome.as_ref().is_err_and(|fault| fault.kind() == ErrorKind::Store);
        let had_failed = std::mem::replace(&mut self.has_failed, has_failed);
        // The rest would each wait out the same silence, so they fail unsent. One swap may just have met a locked row.
        if has_failed && (had_failed || !is_swap) {
            turns.extend(self.waiting.drain(..).map(|(turn, _)| turn));
        }
        let replies = outcome.unwrap_or_else(|fault| vec![Err(fault); turns.len()]);
        for (turn, reply) in turns.into_iter().zip(replies) {
            lock(&turn.mailbox).reply = Some(reply);
            self.advance(turn);
        }
    }
}

fn can_share_a_trip(first: &Request, other: &Request, batching: Batching) -> bool {
    match (first, other) {
        (Request::Get(one), Request::Get(other)) => batching != Batching::None || one == other,
        (Request::Swap(_), Request::Swap(_)) => batching == Batching::ReadsAndSwaps,
        (Request::Time, Request::Time) => true,
        _ => false,
    }
}

/// A reply to each of `requests`, which can share a trip.
fn ask(host: &Live, requests: Vec<Request>) -> Result<Vec<Result<Reply>>> {
    let (count, mut keys, mut swaps) = (requests.len(), Vec::new(), Vec::<Swap>::new());
    let to_all = |reply| vec![Ok(reply); count];
    for request in requests {
        match request {
            Request::Get(key) => keys.push(key),
            Request::Swap(swap) => swaps.push(swap),
            Request::List(prefix) => return run(host.list(prefix)).map(Reply::Entries).map(to_all),
            Request::Time => return run(host.store_time()).map(Reply::Time).map(to_all),
        }
    }
    match keys.first() {
        None => Ok(host.swap_many(swaps)?.into_iter().map(Reply::Swapped).map(Ok).collect()),
        Some(first) if keys.iter().all(|key| key == first) => {
            run(host.get(first.clone())).map(Reply::Value).map(to_all)
        }
        Some(_) => Ok(host.get_many(keys)?.into_iter().map(|value| value.map(Reply::Value)).collect()),
    }
}
