//! All the keepers of one connection in one process, and the lanes that wait for their turns.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use idwell::Result;
use idwell::internal::process::generation;

use super::agenda::{Agenda, Rest};
use super::keeper::Duty;
use super::lane::Lane;
use crate::live::Live;
use crate::lock;
use crate::store::Batching;

/// How many keepers share a lane before another is added, and how many turns a lane takes at once.
pub(super) const PER_LANE: usize = 64;
const MOST_LANES: usize = 10;
/// How often an extra lane with nothing to do checks whether it should have its connection.
pub(super) const GLANCE: Duration = Duration::from_millis(250);

/// Each stays in its box from its enrolment on, through the agenda and every turn.
type Duties = Vec<Box<Duty>>;

pub(super) struct Rota {
    state: Mutex<State>,
    changed: Condvar,
    generation: u64,
}

#[derive(Default)]
struct State {
    agenda: Agenda<Box<Duty>>,
    /// The keepers that callers have asked for. It has room for all, so that asking allocates nothing.
    hastened: Vec<usize>,
    /// All duties, those in a turn too.
    duties: usize,
    has_first_lane: bool,
    extra_lanes: usize,
}

impl Default for Rota {
    fn default() -> Self {
        Self { state: Mutex::default(), changed: Condvar::new(), generation: generation() }
    }
}

impl Rota {
    /// Adds a duty whose first turn is now, and a lane if one is needed.
    pub fn enrol(self: &Arc<Self>, host: &Live, duty: Box<Duty>) -> Result<()> {
        let mut state = lock(&self.state);
        if !state.has_first_lane {
            Lane::start(self, host, true)?;
            state.has_first_lane = true;
        }
        state.duties += 1;
        // A store that takes a batch of writes at once has one writer at a time, so more lanes would only queue.
        let can_overlap = host.link.address.batching != Batching::ReadsAndSwaps;
        if can_overlap
            && state.extra_lanes < state.extra_lanes_needed()
            && Lane::start(self, host, false).is_ok()
        {
            state.extra_lanes += 1;
        }
        let room = 2 * state.duties;
        state.hastened.reserve(room);
        state.agenda.add(duty, Instant::now());
        self.changed.notify_one();
        Ok(())
    }

    /// Brings a keeper's turn forward. If it is in a turn, [`rest`](Self::rest) reads its status.
    pub fn hasten(&self, keeper: usize) {
        let mut state = lock(&self.state);
        if state.agenda.holds(keeper) {
            state.hastened.push(keeper);
            self.changed.notify_one();
        }
    }

    /// Takes a duty back after its turn.
    pub fn rest(&self, duty: Box<Duty>, rest: Rest) {
        lock(&self.state).agenda.rest(duty, rest, Instant::now());
        // A lane that waits may have timed its wait by a later turn.
        self.changed.notify_one();
    }

    /// Forgets a duty that has ended.
    pub fn strike_off(&self) {
        let mut state = lock(&self.state);
        state.duties -= 1;
        if state.duties == 0 || state.extra_lanes > state.extra_lanes_needed() {
            self.changed.notify_all();
        }
    }

    /// After a restore, what the keepers hold is the original's too: they must neither renew nor release it.
    pub fn is_stale(&self) -> bool {
        generation() != self.generation
    }

    /// Whether the extra lane that asks is to end.
    pub fn dismisses_an_extra_lane(&self) -> bool {
        self.is_stale() || lock(&self.state).dismiss_an_extra_lane()
    }

    /// Up to `room` duties that are due.
    pub fn take(&self, room: usize) -> Duties {
        lock(&self.state).take(room, Instant::now())
    }

    /// Waits for duties that are due: an extra lane for a [`GLANCE`] at most. Returns None when the lane is to end.
    pub fn await_duties(&self, is_first_lane: bool) -> Option<Duties> {
        let mut state = lock(&self.state);
        let until = Instant::now() + if is_first_lane { Duration::from_secs(60) } else { GLANCE };
        while !self.is_stale() {
            let now = Instant::now();
            let duties = state.take(PER_LANE, now);
            if !duties.is_empty() {
                // Another lane takes over the watch for what is due next.
                self.changed.notify_one();
                return Some(duties);
            }
            if is_first_lane && state.duties == 0 {
                state.has_first_lane = false;
                break;
            }
            if !is_first_lane && state.dismiss_an_extra_lane() {
                self.changed.notify_all();
                break;
            }
            if until <= now {
                return Some(duties);
            }
            let wait = state.agenda.next_due().map_or(until, |due| due.min(until)) - now;
            state = self.changed.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
        None
    }

    /// For an extra lane that stops waiting for duties, and may have been the only one to know when the next is due.
    pub fn hand_over(&self) {
        let _state = lock(&self.state);
        self.changed.notify_all();
    }
}

impl State {
    fn extra_lanes_needed(&self) -> usize {
        (self.duties.saturating_sub(1) / PER_LANE).min(MOST_LANES - 1)
    }

    fn dismiss_an_extra_lane(&mut self) -> bool {
        let is_spare = self.extra_lanes > self.extra_lanes_needed();
        self.extra_lanes -= usize::from(is_spare);
        is_spare
    }

    fn take(&mut self, room: usize, now: Instant) -> Duties {
        self.hastened.drain(..).for_each(|id| self.agenda.review(id, now));
        self.agenda.take(room, self.duties > PER_LANE, now)
    }
}
