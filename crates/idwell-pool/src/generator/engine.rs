//! One process's share of a generator: its gates or its stock, and the keepers that supply them.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use idwell::internal::issuing::{
    Attempt, Gate, Moment, Pace, Pins, Run, Scale, ahead_of_clock, tick_is_full,
};
use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Result};

use super::keeper::{CLOSE_WAIT, Keeper};
use super::signal::{Signal, Wait};
use super::work::Work;
use super::{Crew, roll_call, slots};
use crate::live::Live;
use crate::protocol::RETRY;
use crate::protocol::lease::Lease;
use crate::protocol::series::{Calendar, CounterOrder, Counters, Desk};
use crate::protocol::stock::{Order, Stock};
use crate::protocol::tickets::Tickets;
use crate::record::{CounterId, Pool};
use crate::{OpenOptions, lock};

/// The longest wait for a first turn. One that meets a silent store ends much sooner, at its first request.
const FIRST_TURN: Duration = Duration::from_secs(10);
/// A wait for the next tick that is this short is part of issuing, and is taken whatever the caller's limit.
const BRIEF: Duration = Duration::from_millis(10);
/// With up to this many slots, a call that waits allocates nothing.
const INLINE_PACES: usize = 16;

/// All that an engine is built from, in this process or in a forked child.
pub(super) struct Setup {
    pub host: Live,
    pub crew: Crew,
    pub pool: Pool,
    pub pins: Pins,
    /// Only a series has one.
    pub calendar: Option<Calendar>,
    pub options: OpenOptions,
}

pub(super) enum Supply {
    Spans { scale: Scale, gates: Box<[Arc<Gate>]> },
    Tickets(Arc<Stock>),
    Series(Arc<Desk>),
}

pub(super) struct Engine {
    pub supply: Supply,
    /// One for each gate, or one for the stock.
    pub keepers: Box<[Arc<Keeper>]>,
    /// Raised by each keeper after each turn.
    signal: Arc<Signal>,
    /// How many keepers are on the rota.
    started: Mutex<usize>,
    all_started: AtomicBool,
    made: Instant,
    pub waits: AtomicU64,
}

/// What one call remembers between its attempts.
pub(super) struct Call {
    start: Instant,
    has_waited: bool,
    paces: [Pace; INLINE_PACES],
    /// For any further gates.
    more_paces: Vec<Pace>,
    order: Option<Arc<Order>>,
    /// For a series: the counter to issue from, and the order for it.
    counter: Option<(CounterId, Option<Arc<CounterOrder>>)>,
}

impl Call {
    pub fn new(counter: Option<CounterId>) -> Self {
        Self {
            start: Instant::now(),
            has_waited: false,
            paces: Default::default(),
            more_paces: Vec::new(),
            order: None,
            counter: counter.map(|counter| (counter, None)),
        }
    }
}

pub(super) enum Progress<'a> {
    Issued(Run),
    Wait(Wait<'a>),
}

/// Why an attempt issued nothing.
enum Lack {
    Tick(Duration),
    Reservation,
}

pub(super) fn closed() -> Error {
    Error::new(ErrorKind::Closed, "the generator is closed")
}

impl Engine {
    /// It starts nothing, since racing threads may each make one.
    pub fn new(Setup { crew, pool, options, .. }: &Setup) -> Self {
        let (supply, keepers) = match &pool.layout {
            Some(layout) => {
                let scale = layout.scale();
                let gate = |_| Arc::new(Gate::new(layout, scale.ticks_in(pool.max_drift()), options.spread));
                (Supply::Spans { scale, gates: (0..options.slots).map(gate).collect() }, options.slots)
            }
            None if pool.template.is_some() => (Supply::Series(Arc::new(Desk::new(options.block))), 1),
            None => (Supply::Tickets(Arc::new(Stock::new(options.block))), 1),
        };
        let signal = Arc::<Signal>::default();
        let keepers = (0..keepers).map(|_| Arc::new(Keeper::new(Arc::clone(&signal), crew.rota()))).collect();
        Self {
            supply,
            keepers,
            signal,
            started: Mutex::new(0),
            all_started: false.into(),
            made: Instant::now(),
            waits: 0.into(),
        }
    }

    pub fn start(&self, Setup { host, pool, pins, calendar, .. }: &Setup) -> Result<()> {
        if self.all_started.load(Acquire) {
            return Ok(());
        }
        let mut started = lock(&self.started);
        while let Some(keeper) = self.keepers.get(*started) {
            keeper.start(host, &pool.name, |relay| {
                match (&self.supply, pool.layout.clone(), calendar.clone()) {
                    (Supply::Spans { gates, .. }, Some(layout), _) => Work::Lease(Lease::new(
                        relay,
                        Arc::clone(&gates[*started]),
                        pool.clone(),
                        layout,
                        *pins,
                    )),
                    (Supply::Tickets(stock), ..) => {
                        Work::Tickets(Tickets::new(relay, Arc::clone(stock), pool.clone()))
                    }
                    (Supply::Series(desk), _, Some(calendar)) => {
                        Work::Series(Counters::new(relay, Arc::clone(desk), calendar, pool.clone()))
                    }
                    _ => unreachable!("the supply was made for this pool"),
                }
            })?;
            *started += 1;
        }
        self.all_started.store(true, Release);
        Ok(())
    }

    /// Until then, nothing is known of the store in this process.
    pub fn await_first_turn(&self) {
        let is_done = |keeper: &Arc<Keeper>| {
            let status = keeper.status();
            status.turned_at.is_some() || status.released.is_some()
        };
        self.signal
            .until(FIRST_TURN.saturating_sub(self.made.elapsed()), || self.keepers.iter().all(is_done));
    }

    #[inline(always)]
    pub fn take(&self, want: u64) -> Option<Run> {
        match &self.supply {
            Supply::Spans { scale, gates } => slots::take(gates, scale.now(), want),
            Supply::Tickets(stock) => stock.counter.take(want),
            Supply::Series(_) => None,
        }
    }

    /// Issues, or says how to wait, or gives up with the cause.
    pub fn attempt(&self, setup: &Setup, call: &mut Call, want: u64) -> Result<Progress<'_>> {
        // Read before looking, so that a turn which ends in between cuts the wait short.
        let version = self.signal.version();
        let outcome = match &self.supply {
            Supply::Spans { scale, gates } => self.attempt_spans(setup, *scale, gates, call, want)?,
            Supply::Tickets(stock) => {
                stock.attempt(want, &mut call.order, || self.keepers[0].wake()).ok_or(Lack::Reservation)
            }
            Supply::Series(desk) => {
                let (counter, order) =
                    call.counter.as_mut().ok_or_else(|| Error::argument("a series issues text"))?;
                desk.attempt(counter, want, order, || self.keepers[0].wake())
                    .transpose()?
                    .ok_or(Lack::Reservation)
            }
        };
        let (limit, waited) = (setup.options.wait, call.start.elapsed());
        let left = limit.saturating_sub(waited);
        let wait = match outcome {
            Ok(run) => return Ok(Progress::Issued(run)),
            Err(Lack::Tick(wait)) if wait <= left || (wait <= BRIEF && waited < limit + 100 * BRIEF) => {
                self.signal.wait(version, wait, wait > BRIEF)
            }
            Err(Lack::Tick(wait)) => return Err(tick_is_full(wait)),
            Err(Lack::Reservation) => match self.fault() {
                Some(fault)
                    if left.is_zero()
                        || !may_pass_within(&fault, left) && self.has_turned_near(call.start) =>
                {
                    return Err(fault);
                }
                None if left.is_zero() => {
                    return Err(no_reservation(setup).within(format_args!("after {}", rough(limit))));
                }
                _ => self.signal.wait(version, left.min(RETRY), true),
            },
        };
        if !std::mem::replace(&mut call.has_waited, true) {
            self.waits.fetch_add(1, Relaxed);
        }
        Ok(Progress::Wait(wait))
    }

    fn attempt_spans(
        &self,
        setup: &Setup,
        scale: Scale,
        gates: &[Arc<Gate>],
        call: &mut Call,
        want: u64,
    ) -> Result<Result<Run, Lack>> {
        call.more_paces.resize(gates.len().saturating_sub(INLINE_PACES), Pace::default());
        let (start, mut soonest, mut ahead) = (call.start, None::<Duration>, None);
        let paces = call.paces.iter_mut().chain(&mut call.more_paces);
        for ((gate, keeper), pace) in gates.iter().zip(&self.keepers).zip(paces) {
            match pace.attempt(gate, scale, want, || Moment::since(start)) {
                Attempt::Issue(run) => return Ok(Ok(run)),
                Attempt::Wait(wait) => soonest = Some(soonest.map_or(wait, |other| other.min(wait))),
                Attempt::Ahead(lead) => ahead = Some(too_far_ahead(gate, scale, lead)),
                Attempt::NoSpan => keeper.wake(),
                Attempt::Sealed => return Err(closed()),
            }
        }
        match (soonest, ahead) {
            (Some(wait), _) => Ok(Err(Lack::Tick(wait))),
            (None, Some(error)) => Err(error.within(setup.pool.title())),
            (None, None) => Ok(Err(Lack::Reservation)),
        }
    }

    /// Why the last turn of some keeper failed.
    pub fn fault(&self) -> Option<Error> {
        self.keepers.iter().find_map(|keeper| keeper.status().fault.clone())
    }

    /// Whether each keeper's last turn ended after, or just before, `start`. An older fault may have been mended.
    fn has_turned_near(&self, start: Instant) -> bool {
        self.keepers.iter().all(|keeper| {
            let status = keeper.status();
            status.fault.is_none()
                || status.is_stopped
                || status.turned_at.is_some_and(|at| at + 2 * RETRY >= start)
        })
    }

    /// Stops issuing, and has the keepers give back what is unused.
    pub fn begin_closing(&self) {
        match &self.supply {
            Supply::Spans { gates, .. } => gates.iter().for_each(|gate| gate.seal()),
            Supply::Tickets(stock) => drop(stock.seal()),
            Supply::Series(desk) => desk.close(),
        }
        self.keepers.iter().for_each(|keeper| keeper.stop());
        self.signal.raise();
    }

    /// Waits for the releases, until [`CLOSE_WAIT`] after `start`.
    pub fn finish_closing(&self, setup: &Setup, start: Instant) -> Result<()> {
        self.signal.until(CLOSE_WAIT.saturating_sub(start.elapsed()), || {
            self.keepers.iter().all(|keeper| keeper.status().released.is_some())
        });
        roll_call::start(&setup.host);
        let late = || {
            Err(Error::new(
                ErrorKind::Store,
                format!("the store took no release within {}", rough(CLOSE_WAIT)),
            ))
        };
        self.keepers.iter().try_for_each(|keeper| keeper.status().released.clone().unwrap_or_else(late))
    }
}

/// The drift is the gate's, since the pool's may have been altered since it was opened.
pub(super) fn too_far_ahead(gate: &Gate, scale: Scale, lead: Duration) -> Error {
    ahead_of_clock(lead, scale.time_of(gate.max_lead()).since(scale.epoch()))
}

/// Whether waiting could help. A full pool always can: a holder may release its slot early.
fn may_pass_within(fault: &Error, left: Duration) -> bool {
    match fault.kind() {
        ErrorKind::Store | ErrorKind::Busy => true,
        ErrorKind::Clock => fault.retry_after().is_none_or(|wait| wait <= left + RETRY),
        _ => false,
    }
}

pub(super) fn no_reservation(Setup { host, pool, .. }: &Setup) -> Error {
    let store = &host.link.address.name;
    Error::new(
        ErrorKind::Store,
        format!("the store {store} has not yet granted a reservation in {}", pool.title()),
    )
    .with_retry_after(RETRY)
}
