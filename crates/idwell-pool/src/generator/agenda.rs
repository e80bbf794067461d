//! The order in which duties take their turns. It reads no clock and takes no turn itself.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

/// To fill a batch, a turn may be taken early by one part in this many of its slack.
const EARLY: u32 = 10;

/// When a duty's next turn is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Rest {
    /// Until then no caller can bring it forward.
    pub least: Duration,
    pub most: Duration,
    /// How much later still it could be, with no harm done.
    pub slack: Duration,
}

/// What a duty's next turn is for. Each has a queue, and they are served in rotation, so that thousands in one hold up
/// nobody in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    /// Someone waits for it, or soon will.
    Caller,
    Release,
    Routine,
}

pub(super) trait Entry {
    fn id(&self) -> usize;
    fn need(&self) -> Need;
}

/// A time, and an entry's ID to tell equal times apart.
type Place = (Instant, usize);

pub(super) struct Agenda<T> {
    /// By when each is due.
    resting: BTreeMap<Place, Resting<T>>,
    /// Those that are due, for each [`Need`], by when each must be served. So a short window goes before a long one.
    due: [BTreeMap<Place, T>; 3],
    /// The queue to serve next.
    next: usize,
    /// Each entry's queue, unless it is resting, and its time there.
    places: HashMap<usize, (Option<Need>, Instant)>,
}

struct Resting<T> {
    entry: T,
    /// The soonest that a caller can have its turn.
    not_before: Instant,
    slack: Duration,
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self { resting: BTreeMap::new(), due: Default::default(), next: 0, places: HashMap::new() }
    }
}

impl<T: Entry> Agenda<T> {
    /// Adds an entry whose turn a caller waits for.
    pub fn add(&mut self, entry: T, now: Instant) {
        self.queue(Need::Caller, now, entry);
    }

    /// Adds an entry after its turn.
    pub fn rest(&mut self, entry: T, rest: Rest, now: Instant) {
        self.put(now + rest.most, Resting { entry, not_before: now + rest.least, slack: rest.slack }, now);
    }

    pub fn holds(&self, id: usize) -> bool {
        self.places.contains_key(&id)
    }

    /// When the first of those that rest is due.
    pub fn next_due(&self) -> Option<Instant> {
        self.resting.first_key_value().map(|(&(due, _), _)| due)
    }

    /// Moves an entry whose need may have changed.
    pub fn review(&mut self, id: usize, now: Instant) {
        let Some(&(queue, at)) = self.places.get(&id) else { return };
        if let Some(queue) = queue {
            let entry = self.due[queue as usize].remove(&(at, id)).expect(PLACED);
            match entry.need() {
                need if need == queue || need == Need::Routine => self.queue(queue, at, entry),
                need => self.queue(need, now, entry),
            }
        } else {
            let resting = self.resting.remove(&(at, id)).expect(PLACED);
            self.put(at, resting, now);
        }
    }

    /// Up to `room` entries that are due. If it `may_fill`, those that are nearly due share the trips of one that is.
    pub fn take(&mut self, room: usize, may_fill: bool, now: Instant) -> Vec<T> {
        let mut spare = 0;
        while let Some(first) = self.resting.first_entry() {
            let (&(due, _), slack) = (first.key(), first.get().slack);
            spare = match spare {
                _ if due <= now && may_fill => {
                    room.saturating_sub(self.due.iter().map(BTreeMap::len).sum::<usize>() + 1)
                }
                _ if due <= now => 0,
                1.. if due <= now + slack / EARLY => spare - 1,
                _ => break,
            };
            let entry = first.remove().entry;
            self.queue(entry.need(), due + slack, entry);
        }
        std::iter::from_fn(|| self.pop()).take(room).collect()
    }

    fn pop(&mut self) -> Option<T> {
        for _ in 0..self.due.len() {
            let queue = self.next;
            self.next = (queue + 1) % self.due.len();
            if let Some(((_, id), entry)) = self.due[queue].pop_first() {
                self.places.remove(&id);
                return Some(entry);
            }
        }
        None
    }

    fn queue(&mut self, need: Need, by: Instant, entry: T) {
        self.places.insert(entry.id(), (Some(need), by));
        self.due[need as usize].insert((by, entry.id()), entry);
    }

    /// Lets an entry rest until `due`, or less if it is needed.
    fn put(&mut self, due: Instant, mut resting: Resting<T>, now: Instant) {
        let asked = match resting.entry.need() {
            Need::Caller => Some(resting.not_before.max(now)),
            Need::Release => Some(now),
            Need::Routine => None,
        };
        if asked.is_some() {
            resting.slack = Duration::ZERO;
        }
        let (due, id) = (asked.map_or(due, |asked| asked.min(due)), resting.entry.id());
        self.places.insert(id, (None, due));
        self.resting.insert((due, id), resting);
    }
}

const PLACED: &str = "an entry is where its place says";

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const RENEWAL: Rest = Rest { least: Duration::ZERO, most: SECOND, slack: SECOND };

    impl Entry for (usize, &Cell<Need>) {
        fn id(&self) -> usize {
            self.0
        }

        fn need(&self) -> Need {
            self.1.get()
        }
    }

    type Numbered<'a> = Agenda<(usize, &'a Cell<Need>)>;

    fn resting(needs: &[Cell<Need>], rest: Rest, now: Instant) -> Numbered<'_> {
        let mut agenda = Agenda::default();
        needs.iter().enumerate().for_each(|entry| agenda.rest(entry, rest, now));
        agenda
    }

    /// One at a time, as a lane that is nearly full takes them.
    fn take(agenda: &mut Numbered<'_>, count: usize, now: Instant) -> Vec<usize> {
        (0..count).flat_map(|_| agenda.take(1, false, now)).map(|(id, _)| id).collect()
    }

    #[test]
    fn a_caller_or_a_release_passes_thousands_that_were_due_first() {
        let (needs, start) = (vec![Cell::new(Need::Routine); 5000], Instant::now());
        // The second time, they are all past their slack.
        for now in [start + SECOND, start + 60 * SECOND] {
            needs.iter().for_each(|need| need.set(Need::Routine));
            let mut agenda = resting(&needs, RENEWAL, start);
            assert_eq!(take(&mut agenda, 2, now), [0, 1]);
            for (id, need) in [(4000, Need::Caller), (3000, Need::Release)] {
                needs[id].set(need);
                agenda.review(id, now);
            }
            assert_eq!(take(&mut agenda, 3, now), [4000, 3000, 2]);
            assert_eq!(take(&mut agenda, 5000, now).len(), 4995);
        }
    }

    #[test]
    fn thousands_of_callers_and_releases_hold_up_no_renewal() {
        let mut needs = vec![Cell::new(Need::Caller); 2000];
        needs.extend(vec![Cell::new(Need::Release); 2000]);
        needs.push(Cell::new(Need::Routine));
        let start = Instant::now();
        assert_eq!(take(&mut resting(&needs, RENEWAL, start), 3, start + SECOND), [0, 2000, 4000]);
    }

    #[test]
    fn the_pause_after_a_failure_holds_for_a_caller_but_not_for_a_release() {
        let (needs, start) = ([Need::Caller, Need::Release].map(Cell::new), Instant::now());
        let mut agenda = resting(&needs, Rest { least: SECOND, most: 4 * SECOND, ..Rest::default() }, start);
        assert_eq!(take(&mut agenda, 2, start), [1]);
        assert_eq!(take(&mut agenda, 2, start + SECOND), [0]);
    }
}
