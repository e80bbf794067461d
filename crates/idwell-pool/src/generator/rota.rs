//! Whose turn is next, among all the keepers of one connection in one process.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use idwell::Result;
use idwell::internal::process::generation;

use super::keeper::{Duty, Rest};
use super::lane::Lane;
use crate::live::Live;
use crate::lock;
use crate::store::Batching;

/// How many keepers share a lane before another is added, and how many turns a lane takes at once.
pub(super) const PER_LANE: usize = 64;
const MOST_LANES: usize = 10;
/// To fill a batch, a turn may be taken early by one part in this many of its rest.
const EARLY: u32 = 10;

pub(super) struct Rota {
    state: Mutex<State>,
    changed: Condvar,
    generation: u64,
}

/// A time, and a keeper's ID to tell equal times apart.
type Place = (Instant, usize);

#[derive(Default)]
struct State {
    /// By when each is due.
    resting: BTreeMap<Place, Resting>,
    due_at: HashMap<usize, Instant>,
    /// Those that are due, by when each must be served. So a short window goes before a long one.
    due: BTreeMap<Place, Box<Duty>>,
    /// The keepers that callers have asked for. It has room for all, so that asking allocates nothing.
    hastened: Vec<usize>,
    /// All duties, those in a turn too.
    duties: usize,
    has_first_lane: bool,
    extra_lanes: usize,
}

struct Resting {
    duty: Box<Duty>,
    /// The soonest that a caller can have its turn.
    not_before: Instant,
    slack: Duration,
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
            Lane::start(self, host.clone(), true)?;
            state.has_first_lane = true;
        }
        state.duties += 1;
        // A store that takes a batch of writes at once has one writer at a time, so more lanes would only queue.
        let can_overlap = host.link.address.batching != Batching::ReadsAndSwaps;
        if can_overlap
            && state.extra_lanes < state.extra_lanes_needed()
            && Lane::start(self, host.on_a_new_link(), false).is_ok()
        {
            state.extra_lanes += 1;
        }
        let room = 2 * state.duties;
        state.hastened.reserve(room);
        state.due.insert((Instant::now(), duty.keeper.id()), duty);
        self.changed.notify_one();
        Ok(())
    }

    /// Brings a keeper's turn forward, if it is resting. If it is in a turn, [`rest`](Self::rest) reads its status.
    pub fn hasten(&self, keeper: usize) {
        let mut state = lock(&self.state);
        if state.due_at.contains_key(&keeper) {
            state.hastened.push(keeper);
            self.changed.notify_one();
        }
    }

    /// Takes a duty back after its turn.
    pub fn rest(&self, duty: Box<Duty>, rest: Rest) {
        let (mut state, now) = (lock(&self.state), Instant::now());
        state.put(now + rest.most, Resting { duty, not_before: now + rest.least, slack: rest.slack }, now);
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
    pub fn take(&self, room: usize) -> VecDeque<Box<Duty>> {
        lock(&self.state).take(room, Instant::now())
    }

    /// Waits for duties that are due. Returns none when the lane is to end.
    pub fn await_duties(&self, is_first_lane: bool) -> VecDeque<Box<Duty>> {
        let mut state = lock(&self.state);
        while !self.is_stale() {
            let now = Instant::now();
            let duties = state.take(PER_LANE, now);
            if !duties.is_empty() {
                // Another lane takes over the watch for what is due next.
                self.changed.notify_one();
                return duties;
            }
            if is_first_lane && state.duties == 0 {
                state.has_first_lane = false;
                break;
            }
            if !is_first_lane && state.dismiss_an_extra_lane() {
                self.changed.notify_one();
                break;
            }
            let next =
                state.resting.first_key_value().map_or(Duration::from_secs(60), |(&(due, _), _)| due - now);
            state = self.changed.wait_timeout(state, next).unwrap_or_else(PoisonError::into_inner).0;
        }
        VecDeque::new()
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

    /// Lets a duty rest until `due`, or less if it is wanted or stopped.
    fn put(&mut self, due: Instant, mut resting: Resting, now: Instant) {
        let (id, status) = (resting.duty.keeper.id(), resting.duty.keeper.status());
        let asked =
            if status.is_stopped { Some(now) } else { status.is_wanted.then(|| resting.not_before.max(now)) };
        drop(status);
        if asked.is_some() {
            resting.slack = Duration::ZERO;
        }
        let due = asked.map_or(due, |asked| asked.min(due));
        self.due_at.insert(id, due);
        self.resting.insert((due, id), resting);
    }

    fn take(&mut self, room: usize, now: Instant) -> VecDeque<Box<Duty>> {
        while let Some(id) = self.hastened.pop() {
            if let Some(((due, _), resting)) =
                self.due_at.get(&id).and_then(|&due| self.resting.remove_entry(&(due, id)))
            {
                self.put(due, resting, now);
            }
        }
        // Among many keepers, those that are nearly due share the trips of one that is.
        let mut spare = 0;
        while let Some(first) = self.resting.first_entry() {
            let (&(due, id), slack) = (first.key(), first.get().slack);
            spare = match spare {
                _ if due <= now && self.duties > PER_LANE => room.saturating_sub(self.due.len() + 1),
                _ if due <= now => 0,
                1.. if due <= now + slack / EARLY => spare - 1,
                _ => break,
            };
            self.due_at.remove(&id);
            self.due.insert((due + slack, id), first.remove().duty);
        }
        std::iter::from_fn(|| self.due.pop_first()).take(room).map(|(_, duty)| duty).collect()
    }
}
