//! The atomic step that issues a Snowflake.
//!
//! One word holds the last ID issued, and so its tick, node and sequence, with bit 63 set while no span is open.
//! IDs only rise, so a word never comes back, and a compare-and-swap on it proves that the span is open, that it
//! is the one whose node was read, and that nobody else took the sequence number.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use crate::Id64;
use crate::formats::layout::integer::IntegerLayout;
use crate::sys::{entropy, vectors};

const CLOSED: u64 = 1 << 63;
/// Closed for good. No other word is all zeros below the flag, since tick 0 is never issued.
const SEALED: u64 = CLOSED;
/// How many spin-loop hints a call sits out after a lost race: about a microsecond.
const BACK_OFF: u32 = 32;

/// An atomic 64-bit word. A model checker puts its own in place of the standard one.
#[allow(missing_docs)]
pub trait Word {
    fn new(value: u64) -> Self;
    fn load(&self, order: Ordering) -> u64;
    fn store(&self, value: u64, order: Ordering);
    /// Acquires and releases.
    fn swap_if(&self, expected: u64, new: u64) -> bool;
}

impl Word for AtomicU64 {
    fn new(value: u64) -> Self {
        Self::new(value)
    }

    #[inline(always)]
    fn load(&self, order: Ordering) -> u64 {
        self.load(order)
    }

    fn store(&self, value: u64, order: Ordering) {
        self.store(value, order);
    }

    #[inline(always)]
    fn swap_if(&self, expected: u64, new: u64) -> bool {
        self.compare_exchange(expected, new, AcqRel, Acquire).is_ok()
    }
}

/// IDs at even steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Run {
    pub first: u64,
    pub count: u64,
    pub step: u64,
}

impl Run {
    /// The IDs in order.
    #[inline]
    pub fn ids(self) -> impl Iterator<Item = u64> {
        (0..self.count).map(move |place| self.first + place * self.step)
    }

    /// Puts the IDs at the front of `batch`, and returns the rest of it.
    #[inline]
    pub fn put(self, batch: &mut [Id64]) -> &mut [Id64] {
        let (front, rest) = batch.split_at_mut(self.count as usize);
        let mut next = self.first;
        vectors::widest(
            #[inline(always)]
            move || {
                for place in front {
                    *place = Id64::issued(next);
                    next += self.step;
                }
            },
        );
        rest
    }
}

/// What may be issued if the gate has not changed since it was read.
#[derive(Clone, Copy, Debug)]
pub struct Proposal {
    seen: u64,
    run: Run,
}

/// Why nothing can be issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    /// This tick's sequence is used up.
    Full(i64),
    /// The next ID would have this tick, which is too far ahead of the clock.
    Ahead(i64),
    /// No span is open, or the open one does not reach the tick.
    NoSpan,
    /// The gate is closed for good.
    Sealed,
}

/// Issues IDs from one span of ticks at a time. Any thread may issue or seal; one owner opens, extends and closes.
#[derive(Debug)]
#[repr(align(128))]
pub struct Gate<W = AtomicU64> {
    word: W,
    end: W,
    /// The last tick, once sealing has wiped the word.
    sealed_at: W,
    time_shift: u32,
    sequence_shift: u32,
    sequence_mask: u64,
    max_lead: AtomicI64,
    spread: bool,
}

impl<W: Word> Gate<W> {
    /// A closed gate, whose IDs may be up to `max_lead` ticks ahead of the clock.
    pub fn new(layout: &IntegerLayout, max_lead: i64, spread: bool) -> Self {
        let sequence_mask = ((1 << layout.sequence_bits) - 1) << layout.sequence_shift;
        Self {
            word: W::new(CLOSED | sequence_mask),
            end: W::new(0),
            sealed_at: W::new(0),
            time_shift: layout.time_shift,
            sequence_shift: layout.sequence_shift,
            sequence_mask,
            max_lead: max_lead.into(),
            spread,
        }
    }

    /// Issues from 1 to `want` IDs at the tick `now`, unless that takes a wait or an error.
    #[inline(always)]
    pub fn take(&self, now: i64, want: u64) -> Option<Run> {
        self.take_noting(now, want, || ())
    }

    /// As [`take`](Self::take), and calls `on_race` once if another thread gets in first.
    #[inline(always)]
    pub fn take_noting(&self, now: i64, want: u64, on_race: impl FnOnce()) -> Option<Run> {
        let mut on_race = Some(on_race);
        loop {
            if let Some(run) = self.commit(self.plan(self.read(), now, want, false).ok()?) {
                return Some(run);
            }
            if let Some(on_race) = on_race.take() {
                on_race();
                back_off();
            }
        }
    }

    /// The gate's state, for [`plan`](Self::plan).
    #[inline(always)]
    pub fn read(&self) -> u64 {
        self.word.load(Acquire)
    }

    /// The tick that the gate has reached. It may move on at once, so nothing is given back on its word.
    pub fn last_tick(&self) -> i64 {
        self.tick_in(self.read())
    }

    /// The issue rule. With `move_on`, a full tick gives way to the next without waiting for the clock.
    ///
    /// # Errors
    /// The reason that nothing can be issued.
    #[inline(always)]
    pub fn plan(&self, seen: u64, now: i64, want: u64, move_on: bool) -> Result<Proposal, Stall> {
        if seen & CLOSED != 0 {
            return Err(if seen == SEALED { Stall::Sealed } else { Stall::NoSpan });
        }
        let (last, step) = (self.tick_in(seen), 1 << self.sequence_shift);
        let is_full = seen & self.sequence_mask == self.sequence_mask;
        let tick = now.max(last + i64::from(is_full && move_on));
        if tick - self.max_lead() > now {
            return Err(Stall::Ahead(tick));
        }
        let first = if tick == last {
            // This tick was checked against the span's end when it was entered.
            if is_full { return Err(Stall::Full(last)) } else { seen + step }
        } else {
            // If this end is a later span's, the word has changed, and the commit fails.
            if tick >= self.end.load(Acquire) as i64 {
                return Err(Stall::NoSpan);
            }
            let node = seen & !self.sequence_mask & ((1 << self.time_shift) - 1);
            (tick as u64) << self.time_shift | node | self.first_sequence()
        };
        let after_first = (!first & self.sequence_mask) >> self.sequence_shift;
        Ok(Proposal { seen, run: Run { first, count: 1 + after_first.min(want - 1), step } })
    }

    /// Issues what was planned, unless the gate has changed since.
    #[inline(always)]
    pub fn commit(&self, Proposal { seen, run }: Proposal) -> Option<Run> {
        self.word.swap_if(seen, run.first + (run.count - 1) * run.step).then_some(run)
    }

    /// Opens the ticks `start..end` on a node. `start` is above the last tick. Returns false if it is sealed.
    pub fn open(&self, node_bits: u64, start: i64, end: i64) -> bool {
        let closed = self.read();
        if closed == SEALED {
            return false;
        }
        debug_assert!(closed & CLOSED != 0 && start > self.tick_in(closed));
        self.end.store(end as u64, Release);
        // As if the tick before the span were full, so that the first ID enters a tick like any other.
        self.word.swap_if(closed, ((start - 1) as u64) << self.time_shift | node_bits | self.sequence_mask)
    }

    /// How many ticks ahead of the clock an ID may be.
    #[inline(always)]
    pub fn max_lead(&self) -> i64 {
        self.max_lead.load(Relaxed)
    }

    /// Changes [`max_lead`](Self::max_lead), for certain from the next span on.
    pub fn set_max_lead(&self, ticks: i64) {
        self.max_lead.store(ticks, Relaxed);
    }

    /// Moves the open span's end forward.
    pub fn extend(&self, end: i64) {
        self.end.store(end as u64, Release);
    }

    /// Closes the span, and returns a tick that no ID has passed or will pass until another span opens.
    pub fn close(&self) -> i64 {
        loop {
            match self.read() {
                SEALED => return self.sealed_at.load(Acquire) as i64,
                seen if self.word.swap_if(seen, seen | CLOSED) => return self.tick_in(seen),
                _ => {}
            }
        }
    }

    /// Closes the span, and lets no other open.
    pub fn seal(&self) {
        loop {
            let (seen, noted) = (self.read(), self.sealed_at.load(Acquire));
            if seen == SEALED {
                return;
            }
            // Racing sealers only raise the note, so it is never below the tick of the word that gets wiped.
            let tick = (self.tick_in(seen) as u64).max(noted);
            if self.sealed_at.swap_if(noted, tick) && self.word.swap_if(seen, SEALED) {
                return;
            }
        }
    }

    #[inline(always)]
    fn tick_in(&self, word: u64) -> i64 {
        ((word & !CLOSED) >> self.time_shift) as i64
    }

    /// Spreading starts in the lower half, so that at least half of each tick can still be used.
    #[cold]
    fn first_sequence(&self) -> u64 {
        if self.spread { entropy::random_u64() & self.sequence_mask & self.sequence_mask >> 1 } else { 0 }
    }
}

/// Threads that take turns ID by ID spend their time passing the word between cores, so the loser of a race lets the
/// winner run on. It does so only once: a thread that paused at each loss would seldom beat one that never pauses.
#[cold]
fn back_off() {
    (0..BACK_OFF).for_each(|_| std::hint::spin_loop());
}
