//! Virtual time, chance, machines and the tasks that run on them.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use idwell::Timestamp;

use super::server::Server;
use crate::protocol::memory::Memory;

/// Virtual time is in microseconds.
pub const MS: u64 = 1000;
/// The true time at the start, in Unix microseconds.
const START: i64 = 1_750_000_000_000_000;

/// How often each thing happened.
pub type Tally = BTreeMap<&'static str, u64>;

#[derive(Default)]
pub struct World {
    time: Cell<u64>,
    chance: Cell<u64>,
    /// When, which task, and for which of its naps.
    alarms: RefCell<BinaryHeap<Reverse<(u64, usize, u64)>>>,
    tasks: RefCell<Vec<Task>>,
    running: Cell<usize>,
    pub tally: RefCell<Tally>,
    pub server: RefCell<Server>,
    /// One request in this many meets a fault. Zero once the faults have ended.
    pub trouble: Cell<u64>,
}

struct Task {
    work: Option<Pin<Box<dyn Future<Output = ()>>>>,
    process: Option<Rc<Process>>,
    nap: u64,
}

/// A host's wall clock and its link to the store, which forked processes share.
#[derive(Default)]
pub struct Machine {
    /// A true time, what the clock read then, and its rate since in thousandths. None while it is right.
    pub clock: Cell<Option<(u64, i64, i64)>>,
    pub cut_until: Cell<u64>,
}

#[derive(Default)]
pub struct Process {
    pub machine: Rc<Machine>,
    /// Its connection's.
    pub memory: Rc<Memory>,
    pub is_operator: bool,
    /// A change to a pool that the store loses is not promised against, so no failover loses this process's writes.
    pub changes_pools: bool,
    pub paused_until: Cell<u64>,
    pub is_dead: Cell<bool>,
    pub is_closing: Cell<bool>,
    /// Whether it exited or crashed among the faults, and so is no witness to what the store lost.
    pub has_left: Cell<bool>,
    /// The keeper's task, while a caller may cut its rest short.
    pub resting: Cell<Option<usize>>,
}

impl World {
    pub fn new(seed: u64) -> Rc<Self> {
        Rc::new(Self { chance: seed.into(), ..Self::default() })
    }

    pub fn time(&self) -> u64 {
        self.time.get()
    }

    pub fn clock_us(&self, machine: &Machine) -> i64 {
        match machine.clock.get() {
            Some((at, read, rate)) => read + (self.time() - at) as i64 * rate / 1000,
            None => START + self.time() as i64,
        }
    }

    pub fn wall(&self, machine: &Machine) -> Timestamp {
        Timestamp::from_unix_ns(i128::from(self.clock_us(machine)) * 1000)
    }

    /// SplitMix64.
    pub fn random(&self) -> u64 {
        self.chance.set(self.chance.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
        let mixed = (self.chance.get() ^ self.chance.get() >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn within(&self, range: Range<u64>) -> u64 {
        range.start + self.random() % (range.end - range.start)
    }

    pub fn one_in(&self, count: u64) -> bool {
        count > 0 && self.random().is_multiple_of(count)
    }

    pub fn choose<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.within(0..choices.len() as u64) as usize].clone()
    }

    pub fn count(&self, event: &'static str, times: u64) {
        *self.tally.borrow_mut().entry(event).or_default() += times;
    }

    /// Starts a thread of `process`, or with none, something that no fault can stop.
    pub fn spawn(&self, process: Option<&Rc<Process>>, work: impl Future<Output = ()> + 'static) {
        let mut tasks = self.tasks.borrow_mut();
        self.alarms.borrow_mut().push(Reverse((self.time(), tasks.len(), 0)));
        tasks.push(Task { work: Some(Box::pin(work)), process: process.cloned(), nap: 0 });
    }

    pub fn current_task(&self) -> usize {
        self.running.get()
    }

    /// Ends `task`'s nap after `delay`, unless it has ended by then.
    pub fn wake(&self, task: usize, delay: u64) {
        self.alarms.borrow_mut().push(Reverse((self.time() + delay, task, self.tasks.borrow()[task].nap)));
    }

    pub async fn sleep(&self, duration: u64) {
        self.wake(self.current_task(), duration);
        let mut has_slept = false;
        std::future::poll_fn(|_| {
            if std::mem::replace(&mut has_slept, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await
    }

    /// Runs `main`, and every task that it starts, until it ends.
    pub fn run(&self, main: impl Future<Output = ()> + 'static) -> Tally {
        self.spawn(None, main);
        while self.tasks.borrow()[0].work.is_some() {
            let Reverse((time, id, nap)) = self.alarms.borrow_mut().pop().expect("every task is stuck");
            self.time.set(time);
            let Some(mut work) = self.resume(id, nap) else { continue };
            self.running.set(id);
            if work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
                self.tasks.borrow_mut()[id].work = Some(work);
            }
        }
        // The tasks hold the world, and would keep it alive.
        drop(self.tasks.take());
        self.tally.take()
    }

    fn resume(&self, id: usize, nap: u64) -> Option<Pin<Box<dyn Future<Output = ()>>>> {
        let task = &mut self.tasks.borrow_mut()[id];
        match &task.process {
            _ if task.nap != nap => None,
            Some(process) if process.is_dead.get() => None,
            Some(process) if process.paused_until.get() > self.time() => {
                self.alarms.borrow_mut().push(Reverse((
                    process.paused_until.get() + self.within(0..MS),
                    id,
                    nap,
                )));
                None
            }
            _ => {
                task.nap += 1;
                task.work.take()
            }
        }
    }
}
