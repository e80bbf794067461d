//! The generator: what callers hold, and how their calls wait.

mod agenda;
mod engine;
mod extra;
mod health;
mod keeper;
mod lane;
mod relay;
pub(crate) mod roll_call;
mod rota;
mod series;
mod signal;
pub(crate) mod slots;
mod timer;
mod trip;
mod work;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use idwell::internal::issuing::{IntegerForm, Pins, Run};
use idwell::internal::process::ForkLocal;
use idwell::{Error, Id64, Kind, Result};

use self::engine::{Call, Engine, Progress, Setup, closed};
pub use self::health::{Health, SpanHealth};
use self::rota::Rota;
pub use self::series::{Serials, Series};
use crate::OpenOptions;
use crate::live::Live;
use crate::protocol::lease::slots_for;
use crate::protocol::series::Calendar;
use crate::record::{CounterId, Pool};

/// How long each request of a background turn may take: short, so that a dead connection is soon replaced.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(2);

/// What keeps all the generators of one connection supplied. A forked child gets its own.
#[derive(Clone, Default)]
pub(crate) struct Crew(Arc<ForkLocal<Arc<Rota>>>);

impl Crew {
    fn rota(&self) -> Arc<Rota> {
        Arc::clone(self.0.get_or_init(Arc::default))
    }
}

/// Issues a pool's IDs. Clones share one reservation, and the IDs strictly increase across all of them.
///
/// While it holds a reservation, a call does no I/O and takes no lock; its connection's threads renew it. In a forked
/// child it leaves the parent's reservation alone, and makes one of its own at the next call.
///
/// Dropping the last clone does what [`close`](Self::close) does.
#[derive(Clone)]
pub struct Generator(Arc<Shared>);

struct Shared {
    engine: ForkLocal<Engine>,
    /// Outside the engine, so that a child forked after a close finds it closed.
    is_closed: AtomicBool,
    setup: Setup,
    /// How the kind asked for shows an integer.
    form: IntegerForm,
}

impl Generator {
    /// Checks `options` against `pool`, and returns what they pin.
    pub(crate) fn check(pool: &Pool, options: &OpenOptions) -> Result<Pins> {
        options.check()?;
        let Some(layout) = &pool.layout else {
            let stray = || Error::argument(format!("{} issues tickets, which have no fields", pool.title()));
            return options.fields.is_empty().then(Pins::default).ok_or_else(stray);
        };
        let pins = layout.pins(&options.fields)?;
        let (available, (low, high)) = (slots_for(pool, pins), pool.record.nodes);
        if available < options.slots as u64 {
            let (title, wanted) = (pool.title(), options.slots);
            return Err(Error::argument(format!(
                "{title} leases the nodes {low}-{high}, of which {available} agree with the pinned fields, not the {wanted} needed"
            )));
        }
        Ok(pins)
    }

    pub(crate) fn open(
        host: &Live,
        crew: &Crew,
        pool: Pool,
        options: &OpenOptions,
        form: IntegerForm,
    ) -> Result<Self> {
        let pins = Self::check(&pool, options)?;
        let setup = Setup {
            host: host.with_timeout(TIMEOUT),
            crew: crew.clone(),
            calendar: pool.template.as_ref().map(|_| Calendar::of(&pool)).transpose()?,
            pool,
            pins,
            options: options.clone(),
        };
        let generator = Self(Arc::new(Shared {
            engine: ForkLocal::new(),
            is_closed: AtomicBool::new(false),
            setup,
            form,
        }));
        generator.engine().start(&generator.0.setup)?;
        generator.engine().await_first_turn();
        Ok(generator)
    }

    /// The next ID. It waits for a new tick if this one is full, and for a reservation if none is held.
    ///
    /// # Errors
    /// After [`wait`](OpenOptions::wait) at most, with the cause: [`Busy`](crate::ErrorKind::Busy),
    /// [`Store`](crate::ErrorKind::Store), [`Clock`](crate::ErrorKind::Clock),
    /// [`Exhausted`](crate::ErrorKind::Exhausted), [`Closed`](crate::ErrorKind::Closed), or a record that cannot
    /// be read. A failed call issues nothing, and the generator works again once the cause has passed.
    #[inline(always)]
    pub fn generate(&self) -> Result<Id64> {
        // Not through `take`, whose two arms meet in a `Run` in memory: copying that costs as much as the atomic step.
        match self.engine().take(1) {
            Some(run) => Ok(Id64::issued(run.first)),
            None => self.wait_for(1, None).map(|run| Id64::issued(run.first)),
        }
    }

    /// As [`generate`](Self::generate), but a wait suspends the task. It works on any runtime, and can be cancelled.
    ///
    /// # Errors
    /// As [`generate`](Self::generate).
    pub async fn generate_async(&self) -> Result<Id64> {
        self.take_async(1).await.map(|run| Id64::issued(run.first))
    }

    /// Fills `batch`, taking as many IDs as a tick or block has in each atomic step.
    ///
    /// # Errors
    /// As [`generate`](Self::generate). After an error, use none of the batch.
    #[inline]
    pub fn fill(&self, mut batch: &mut [Id64]) -> Result<()> {
        while !batch.is_empty() {
            batch = self.take(batch.len() as u64)?.put(batch);
        }
        Ok(())
    }

    /// As [`fill`](Self::fill), but a wait suspends the task.
    ///
    /// # Errors
    /// As [`fill`](Self::fill).
    pub async fn fill_async(&self, mut batch: &mut [Id64]) -> Result<()> {
        while !batch.is_empty() {
            batch = self.take_async(batch.len() as u64).await?.put(batch);
        }
        Ok(())
    }

    /// Appends from 1 to `most` IDs to `out` as text, each followed by `separator`, and returns how many.
    ///
    /// It waits only for the first, so a stream can pass on each tick's IDs before it waits for the next.
    ///
    /// # Errors
    /// As [`generate`](Self::generate).
    #[inline]
    pub fn write_some(&self, most: usize, separator: &[u8], out: &mut Vec<u8>) -> Result<usize> {
        if most == 0 {
            return Ok(0);
        }
        let run = self.take(most as u64)?;
        self.0.form.write_each(run.ids(), separator, out);
        Ok(run.count as usize)
    }

    /// What it issues: a [`Kind::Layout`], or [`Kind::Ticket`].
    pub fn kind(&self) -> Kind {
        self.0.setup.pool.kind()
    }

    /// Whether an ID could be issued now, and what is in hand. It does no I/O.
    ///
    /// In a forked child, the first call waits for the child's first try at a reservation.
    pub fn health(&self) -> Health {
        let started = self.ensure_running().inspect(|()| self.engine().await_first_turn());
        let mut health = self.engine().health(&self.0.setup);
        health.ready = started.and(health.ready);
        health
    }

    /// Stops issuing, for every clone, and gives back what is unused. Calls that are waiting end at once.
    ///
    /// It blocks for a store trip or two. If the store fails, it tries again for 5 s at most.
    ///
    /// # Errors
    /// [`Store`](crate::ErrorKind::Store) if nothing could be given back. The generator is closed all the same, and
    /// its slot frees by itself within a window.
    pub fn close(&self) -> Result<()> {
        Self::close_all([self])
    }

    /// Closes many generators side by side, in 5 s at most for them all.
    ///
    /// # Errors
    /// The first of those that [`close`](Self::close) would give. Every generator is closed all the same.
    pub fn close_all<'a>(generators: impl IntoIterator<Item = &'a Self>) -> Result<()> {
        let (start, generators) = (Instant::now(), Vec::from_iter(generators));
        for generator in &generators {
            generator.0.is_closed.store(true, SeqCst);
            generator.engine().begin_closing();
        }
        let mut outcome = Ok(());
        for generator in generators {
            outcome = outcome.and(generator.engine().finish_closing(&generator.0.setup, start));
        }
        outcome
    }

    /// How many slots the pool has, if a generator with one slot could be opened on it with `fields`.
    #[doc(hidden)]
    pub fn slots_in_pool(&self, fields: &[(String, u64)]) -> Result<u64> {
        let pool = &self.0.setup.pool;
        Self::check(pool, &OpenOptions { fields: fields.into(), ..OpenOptions::new() })?;
        Ok(slots_for(pool, Pins::default()))
    }

    #[inline(always)]
    fn engine(&self) -> &Engine {
        self.0.engine.get_or_init(|| Engine::new(&self.0.setup))
    }

    fn ensure_running(&self) -> Result<()> {
        if self.0.is_closed.load(SeqCst) { Err(closed()) } else { self.engine().start(&self.0.setup) }
    }

    #[inline(always)]
    fn take(&self, want: u64) -> Result<Run> {
        match self.engine().take(want) {
            Some(run) => Ok(run),
            None => self.wait_for(want, None),
        }
    }

    #[cold]
    fn wait_for(&self, want: u64, counter: Option<CounterId>) -> Result<Run> {
        let mut call = Call::new(counter);
        loop {
            self.ensure_running()?;
            match self.engine().attempt(&self.0.setup, &mut call, want)? {
                Progress::Issued(run) => return Ok(run),
                Progress::Wait(wait) => wait.block(),
            }
        }
    }

    /// From 1 to `want` IDs, for the server, which makes their text only as its client reads.
    #[doc(hidden)]
    #[inline]
    pub async fn take_async(&self, want: u64) -> Result<Run> {
        match self.engine().take(want) {
            Some(run) => Ok(run),
            None => self.suspend_for(want, None).await,
        }
    }

    async fn suspend_for(&self, want: u64, counter: Option<CounterId>) -> Result<Run> {
        let mut call = Call::new(counter);
        loop {
            self.ensure_running()?;
            match self.engine().attempt(&self.0.setup, &mut call, want)? {
                Progress::Issued(run) => return Ok(run),
                Progress::Wait(wait) => wait.suspend().await?,
            }
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // After a close that timed out, another wait would only block whoever drops the last clone.
        let Some(engine) = self.engine.get().filter(|_| !self.is_closed.load(SeqCst)) else { return };
        engine.begin_closing();
        if let Err(error) = engine.finish_closing(&self.setup, Instant::now()) {
            tracing::warn!(pool = self.setup.pool.name, %error, "could not give back a reservation");
        }
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Generator({})", self.0.setup.pool.title())
    }
}
