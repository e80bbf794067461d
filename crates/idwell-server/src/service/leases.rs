//! The generators that a server holds: one for each pool and set of pinned fields, opened on demand.
//!
//! Each holds slots, so a server keeps only so many for a pool, and closes the least used to make room.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use idwell::internal::{IntegerLayout, rough};
use idwell::{Error, ErrorKind, Kind, Result, Timestamp};
use idwell_pool::{Connection, Generator, Health, OpenOptions};
use prometheus_client::metrics::counter::Counter;

use super::{Batch, Fields, Service};
use crate::lock;

/// A server takes this share of a pool's slots at most, or one generator's worth if that is more.
const SHARE: u64 = 4;
const MOST_FOR_A_POOL: u64 = 64;
/// Rounds of tending after which an unused generator may be closed.
const IDLE_ROUNDS: u32 = 12;
/// What a batch may take beyond the wait for a reservation. The slowest preset needs 4 s for the largest.
const BATCH_TIME: Duration = Duration::from_secs(10);
/// Opening a generator takes trips to the store, however short the wait for an ID is set.
pub(super) const LEAST_WAIT: Duration = Duration::from_secs(1);

pub(crate) struct Lease {
    pub name: String,
    pub generator: Generator,
    kind: Kind,
    form: fn(u64) -> idwell::Id,
    fields: Fields,
    issued: Counter,
    waits: Counter,
    waits_counted: AtomicU64,
    idle_rounds: AtomicU32,
}

#[derive(Default)]
pub(super) struct Leases {
    /// For each pool, from the least recently asked for.
    open: Mutex<HashMap<Kind, Vec<Arc<Lease>>>>,
    /// Whose turn it is to open a generator for each pool.
    turns: Mutex<HashMap<Kind, std::sync::Weak<tokio::sync::Mutex<()>>>>,
    /// Shared by each release under way, so that a stop can wait for those that it did not start.
    releases: Arc<tokio::sync::RwLock<()>>,
    is_closed: AtomicBool,
}

pub(super) fn can_be_leased(kind: &Kind) -> bool {
    kind.integer_layout().is_some_and(|layout| {
        IntegerLayout::new(&layout).and_then(|layout| layout.check_alive(Timestamp::now())).is_ok()
    })
}

/// Whether the generator was closed to make room, or its pool was made again with other settings.
pub(super) fn is_outdated(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Closed | ErrorKind::Conflict)
}

/// The error of a request that kept finding its generator outdated.
pub(super) fn contested(lease: &Lease, error: Error) -> Error {
    if error.kind() != ErrorKind::Closed {
        return error;
    }
    let message =
        format!("callers are pinning more values in {} than this server may hold slots for", lease.name);
    Error::new(ErrorKind::Busy, message)
        .with_help("ask for fewer at a time, or send each value to its own server")
}

impl Lease {
    pub async fn issue(&self, count: usize, wait: Duration) -> Result<Batch> {
        if self.idle_rounds.load(Relaxed) > 0 {
            self.idle_rounds.store(0, Relaxed);
        }
        let first = self.generator.take_async(count as u64).await?;
        let (mut left, mut more, mut start) = (count as u64 - first.count, Vec::new(), None);
        while left > 0 {
            if start.get_or_insert_with(Instant::now).elapsed() > wait + BATCH_TIME {
                let message =
                    format!("{} cannot issue {count} IDs within {}", self.name, rough(wait + BATCH_TIME));
                return Err(Error::new(ErrorKind::Exhausted, message).with_help("ask for fewer at a time"));
            }
            let run = self.generator.take_async(left).await?;
            left -= run.count;
            more.push(run);
        }
        self.issued.inc_by(count as u64);
        Ok(Batch::leased(first, more, count, self.form))
    }

    /// It also brings the count of waits up to date.
    pub fn health(&self) -> Health {
        let health = self.generator.health();
        self.waits.inc_by(health.waits.saturating_sub(self.waits_counted.fetch_max(health.waits, Relaxed)));
        health
    }

    pub fn is_pinned(&self) -> bool {
        !self.fields.is_empty()
    }

    /// A pool's main generator stays, since its order and its readiness live in it, unless it is of no use.
    fn may_be_closed(&self) -> bool {
        let is_passing = |error: Error| matches!(error.kind(), ErrorKind::Store | ErrorKind::Clock);
        self.is_pinned() || self.health().ready.is_err_and(|error| !is_passing(error))
    }
}

impl Leases {
    pub async fn get(&self, service: &Arc<Service>, kind: Kind, fields: Fields) -> Result<Arc<Lease>> {
        let kind =
            if kind == Kind::Snowflake { kind.integer_layout().map_or(kind, Kind::from) } else { kind };
        if let Some(lease) = self.find(&kind, &fields) {
            return Ok(lease);
        }
        // A task of its own, so that a caller who hangs up cannot leave a slot claimed and forgotten.
        let service = Arc::clone(service);
        let opening = tokio::spawn(async move { service.leases.open(&service, kind, fields).await });
        opening.await.unwrap_or_else(|_| Err(stopping()))
    }

    pub async fn replace(&self, service: &Arc<Service>, outdated: &Arc<Lease>) -> Result<Arc<Lease>> {
        self.close_where(|lease| std::ptr::eq(lease, &**outdated)).await;
        self.get(service, outdated.kind.clone(), outdated.fields.clone()).await
    }

    fn find(&self, kind: &Kind, fields: &Fields) -> Option<Arc<Lease>> {
        let mut open = lock(&self.open);
        let leases = open.get_mut(kind)?;
        let at = leases.iter().rposition(|lease| lease.fields == *fields)?;
        leases[at..].rotate_left(1);
        leases.last().cloned()
    }

    async fn open(&self, service: &Service, kind: Kind, fields: Fields) -> Result<Arc<Lease>> {
        let (turn, wait) = (self.turn(&kind), service.config.options.longest_wait().max(LEAST_WAIT));
        let crowded =
            |_| Error::new(ErrorKind::Busy, format!("{kind} was still being opened after {}", rough(wait)));
        let _turn = tokio::time::timeout(wait, turn.lock()).await.map_err(crowded)?;
        if self.is_closed.load(Relaxed) {
            return Err(stopping());
        }
        if let Some(lease) = self.find(&kind, &fields) {
            return Ok(lease);
        }
        self.make_room(&kind, &fields, service.config.options.slot_count()).await?;

        let options = fields
            .iter()
            .fold(service.config.options.clone(), |options, (name, value)| options.field(name, *value));
        let (wanted, name) = (kind.clone(), kind.to_string());
        let generator = service.errand(move |store| open_generator(store, &wanted, options)).await?;
        let (issued, waits) = (service.metrics.issued(&name), service.metrics.waits(&name));
        let lease = Arc::new(Lease {
            name,
            generator,
            kind: kind.clone(),
            form: kind.integer_form(),
            fields,
            issued,
            waits,
            waits_counted: 0.into(),
            idle_rounds: 0.into(),
        });
        lock(&self.open).entry(kind).or_default().push(Arc::clone(&lease));
        Ok(lease)
    }

    fn turn(&self, kind: &Kind) -> Arc<tokio::sync::Mutex<()>> {
        let mut turns = lock(&self.turns);
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(kind).and_then(std::sync::Weak::upgrade).unwrap_or_default();
        turns.insert(kind.clone(), Arc::downgrade(&turn));
        turn
    }

    async fn make_room(&self, kind: &Kind, fields: &Fields, slots: usize) -> Result<()> {
        let held = lock(&self.open).get(kind).cloned().unwrap_or_default();
        let Some(oldest) = held.iter().find(|lease| lease.is_pinned()).or(held.first()) else {
            return Ok(());
        };
        // A request that is going to be refused must not cost another its generator.
        let pool_slots = oldest.generator.slots_in_pool(fields)?;
        if held.len() as u64 >= (pool_slots / SHARE / slots as u64).clamp(1, MOST_FOR_A_POOL) {
            self.close_where(|lease| std::ptr::eq(lease, &**oldest)).await;
        }
        Ok(())
    }

    pub fn all(&self) -> Vec<Arc<Lease>> {
        lock(&self.open).values().flatten().cloned().collect()
    }

    pub async fn close_idle(&self) {
        self.close_where(|lease| {
            lease.idle_rounds.fetch_add(1, Relaxed) >= IDLE_ROUNDS && lease.may_be_closed()
        })
        .await;
    }

    pub async fn close_all(&self) {
        self.is_closed.store(true, Relaxed);
        let turns: Vec<_> = lock(&self.turns).values().filter_map(std::sync::Weak::upgrade).collect();
        for turn in turns {
            drop(turn.lock().await);
        }
        self.close_where(|_| true).await;
        drop(self.releases.write().await);
    }

    async fn close_where(&self, is_doomed: impl Fn(&Lease) -> bool) {
        let releasing = Arc::new(Arc::clone(&self.releases).read_owned().await);
        let doomed: Vec<_> = lock(&self.open)
            .values_mut()
            .flat_map(|leases| leases.extract_if(.., |lease| is_doomed(lease)))
            .collect();
        let close = |lease: Arc<Lease>| {
            let releasing = Arc::clone(&releasing);
            tokio::task::spawn_blocking(move || {
                let _releasing = releasing;
                lease.health();
                if let Err(error) = lease.generator.close() {
                    tracing::warn!(kind = lease.name, %error, "could not give back a reservation");
                }
            })
        };
        for closing in doomed.into_iter().map(close).collect::<Vec<_>>() {
            closing.await.ok();
        }
    }
}

/// `--slots` is for all pools alike, so one that has too few for it gets a single slot.
fn open_generator(store: &Connection, kind: &Kind, options: OpenOptions) -> Result<Generator> {
    match store.open_with(kind, &options) {
        Err(error) if error.kind() == ErrorKind::InvalidArgument => store.open_with(kind, &options.slots(1)),
        opened => opened,
    }
}

fn stopping() -> Error {
    Error::new(ErrorKind::Busy, "the server is stopping")
}
