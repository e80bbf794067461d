//! The generators that a server holds: one for each pool and set of pinned fields, opened on demand.
//!
//! Each holds slots, so a server keeps only so many for a pool, and closes the least used to make room. It does so
//! only once the new one can issue, or else one request in an outage would throw away a reservation that still works.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use idwell::internal::issuing::IntegerLayout;
use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Kind, Result, Timestamp};
use idwell_pool::Generator;

use super::{Fields, Service, Supplier};
use crate::lock;

/// A server takes this share of a pool's slots at most, or one generator's worth if that is more.
const SHARE: u64 = 4;
const MOST_FOR_A_POOL: u64 = 64;
/// The pause between tries at a generator that would take another's place.
const RETRY: Duration = Duration::from_millis(250);
/// Opening a generator takes trips to the store, however short the wait for an ID is set.
pub(super) const LEAST_WAIT: Duration = Duration::from_secs(1);
/// How long a stop waits in all. The releases take 5 s at most.
const CLOSING_TIME: Duration = Duration::from_secs(6);

/// For each pool, from the least recently asked for.
type Open = HashMap<Kind, Vec<Arc<Supplier>>>;

#[derive(Default)]
pub(super) struct Suppliers {
    open: Mutex<Open>,
    /// Whose turn it is to open a generator for each pool.
    turns: Mutex<HashMap<Kind, std::sync::Weak<tokio::sync::Mutex<()>>>>,
    /// Shared by each release under way, so that a stop can wait for those that it did not start.
    releases: Arc<tokio::sync::RwLock<()>>,
    /// The kinds for which the log has said that `--spread` falls short.
    warned: Mutex<HashSet<Kind>>,
    is_closed: AtomicBool,
}

enum Opening {
    Done(Arc<Supplier>),
    /// There is no room for another generator, and the new one got no reservation, for this reason.
    Deferred(Error),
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
pub(super) fn contested(supplier: &Supplier, error: Error) -> Error {
    if error.kind() != ErrorKind::Closed {
        return error;
    }
    let message =
        format!("callers are pinning more values in {} than this server may hold slots for", supplier.name);
    Error::new(ErrorKind::Busy, message)
        .with_help("ask for fewer at a time, or send each value to its own server")
}

impl Suppliers {
    pub async fn get(&self, service: &Arc<Service>, kind: Kind, fields: Fields) -> Result<Arc<Supplier>> {
        let kind =
            if kind == Kind::Snowflake { kind.integer_layout().map_or(kind, Kind::from) } else { kind };
        if let Some(supplier) = self.find(&kind, &fields) {
            return Ok(supplier);
        }
        // Equal presets share a generator. Its name in the metrics must not depend on which was asked for first.
        let kind = Kind::built_in().find(|first| *first == kind).unwrap_or(kind);
        let (start, wait) = (Instant::now(), service.config.options.longest_wait());
        loop {
            // A task of its own, so that a caller who hangs up cannot leave a slot claimed and forgotten.
            let (service, kind, fields) = (Arc::clone(service), kind.clone(), fields.clone());
            let opening = tokio::spawn(async move { service.suppliers.open(&service, kind, fields).await });
            let cause = match opening.await.unwrap_or_else(|_| Err(stopping()))? {
                Opening::Done(supplier) => return Ok(supplier),
                Opening::Deferred(cause) => cause,
            };
            let left = wait.saturating_sub(start.elapsed());
            if !may_pass_within(&cause, left) {
                return Err(cause);
            }
            tokio::time::sleep(RETRY.min(left)).await;
        }
    }

    pub async fn replace(&self, service: &Arc<Service>, outdated: &Arc<Supplier>) -> Result<Arc<Supplier>> {
        self.close_where(|supplier| std::ptr::eq(supplier, &**outdated)).await;
        self.get(service, outdated.kind.clone(), outdated.fields.clone()).await
    }

    fn find(&self, kind: &Kind, fields: &Fields) -> Option<Arc<Supplier>> {
        let mut open = lock(&self.open);
        let suppliers = open.get_mut(kind)?;
        let at = suppliers.iter().rposition(|supplier| supplier.fields == *fields)?;
        suppliers[at..].rotate_left(1);
        suppliers.last().cloned()
    }

    async fn open(&self, service: &Service, kind: Kind, fields: Fields) -> Result<Opening> {
        let (turn, wait) = (self.turn(&kind), service.config.options.longest_wait().max(LEAST_WAIT));
        let crowded =
            |_| Error::new(ErrorKind::Busy, format!("{kind} was still being opened after {}", rough(wait)));
        let _turn = tokio::time::timeout(wait, turn.lock()).await.map_err(crowded)?;
        if self.is_closed.load(Relaxed) {
            return Err(stopping());
        }
        if let Some(supplier) = self.find(&kind, &fields) {
            return Ok(Opening::Done(supplier));
        }
        let outgoing = self.outgoing(&kind, &fields, service.config.options.slot_count())?;
        // One that takes another's place needs no room of its own.
        let limit = if outgoing.is_some() { u32::MAX } else { service.config.limits.generators };
        if !self.could_hold_another(limit) {
            return Err(too_many(limit));
        }
        let mut supplier = Arc::new(Supplier::open(service, &kind, &fields).await?);
        if let Some(outgoing) = outgoing {
            let is_outgoing = |supplier: &Supplier| std::ptr::eq(supplier, &*outgoing);
            match supplier.health().ready {
                Ok(()) => self.close_where(is_outgoing).await,
                Err(cause) => {
                    self.close(|| vec![supplier]).await;
                    // The store has just answered, and a slot that the request could use is this server's own.
                    if cause.kind() != ErrorKind::Busy || !outgoing.can_give_way_to(&fields) {
                        return Ok(Opening::Deferred(cause));
                    }
                    self.close_where(is_outgoing).await;
                    supplier = Arc::new(Supplier::open(service, &kind, &fields).await?);
                }
            }
        }
        if service.config.spread {
            self.warn_of_spread(&supplier);
        }
        let (ready, mut is_kept) = (supplier.health().ready, false);
        self.close(|| {
            let doomed;
            (is_kept, doomed) = self.keep(&supplier, limit, ready.is_ok());
            Vec::from_iter(doomed)
        })
        .await;
        match ready {
            _ if is_kept => Ok(Opening::Done(supplier)),
            Ok(()) => Err(too_many(limit)),
            Err(cause) => Ok(Opening::Deferred(cause)),
        }
    }

    fn could_hold_another(&self, limit: u32) -> bool {
        let open = lock(&self.open);
        !is_full(&open, limit) || longest_idle(&open).is_some()
    }

    /// Whether `new` stays, and the generator to close for want of room: an idle one, or `new` itself.
    fn keep(&self, new: &Arc<Supplier>, limit: u32, can_issue: bool) -> (bool, Option<Arc<Supplier>>) {
        let (mut open, mut idle) = (lock(&self.open), None);
        if is_full(&open, limit) {
            let Some(longest) = longest_idle(&open).filter(|_| can_issue) else {
                return (false, Some(Arc::clone(new)));
            };
            idle = extract(&mut open, |supplier| std::ptr::eq(supplier, &*longest)).pop();
        }
        open.entry(new.kind.clone()).or_default().push(Arc::clone(new));
        (true, idle)
    }

    fn warn_of_spread(&self, supplier: &Supplier) {
        if let Some(caveat) = supplier.layout().and_then(|layout| layout.spread_caveat())
            && lock(&self.warned).insert(supplier.kind.clone())
        {
            tracing::warn!(kind = supplier.name, "{caveat}");
        }
    }

    fn turn(&self, kind: &Kind) -> Arc<tokio::sync::Mutex<()>> {
        let mut turns = lock(&self.turns);
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(kind).and_then(std::sync::Weak::upgrade).unwrap_or_default();
        turns.insert(kind.clone(), Arc::downgrade(&turn));
        turn
    }

    /// The generator that must go if one for `fields` is to stay.
    fn outgoing(&self, kind: &Kind, fields: &Fields, slots: usize) -> Result<Option<Arc<Supplier>>> {
        let held = lock(&self.open).get(kind).cloned().unwrap_or_default();
        let Some(oldest) = held.iter().find(|supplier| supplier.is_pinned()).or(held.first()) else {
            return Ok(None);
        };
        // The store judges the pins if it can, since the pool may have changed since this generator opened.
        let pins = if oldest.has_lost_store() { &fields[..] } else { &[] };
        let most = (oldest.generator.slots_in_pool(pins)? / SHARE / slots as u64).clamp(1, MOST_FOR_A_POOL);
        Ok((held.len() as u64 >= most).then(|| Arc::clone(oldest)))
    }

    /// What the pool `kind` issues, if a generator of it is open.
    pub fn issued_by(&self, kind: &Kind) -> Option<Kind> {
        Some(lock(&self.open).get(kind)?.first()?.generator.kind())
    }

    pub fn all(&self) -> Vec<Arc<Supplier>> {
        lock(&self.open).values().flatten().cloned().collect()
    }

    pub async fn close_idle(&self) {
        self.close_where(Supplier::has_idled_out).await;
    }

    pub async fn close_all(&self) {
        self.is_closed.store(true, Relaxed);
        let turns: Vec<_> = lock(&self.turns).values().filter_map(std::sync::Weak::upgrade).collect();
        let closing = async {
            self.close_where(|_| true).await;
            // Then those that were being opened, or closed by someone else.
            for turn in turns {
                drop(turn.lock().await);
            }
            self.close_where(|_| true).await;
            drop(self.releases.write().await);
        };
        if tokio::time::timeout(CLOSING_TIME, closing).await.is_err() {
            tracing::warn!(
                "stopped waiting for the store; each slot that is still held frees within its window"
            );
        }
    }

    async fn close_where(&self, is_doomed: impl Fn(&Supplier) -> bool) {
        self.close(|| extract(&mut lock(&self.open), is_doomed)).await;
    }

    /// `choose` runs once the release is counted, so that a stop cannot miss a generator that is on its way out.
    async fn close(&self, choose: impl FnOnce() -> Vec<Arc<Supplier>>) {
        let releasing = Arc::clone(&self.releases).read_owned().await;
        let suppliers = choose();
        if suppliers.is_empty() {
            return;
        }
        let close = move || {
            let _releasing = releasing;
            // This brings their counts of waits up to date.
            suppliers.iter().for_each(|supplier| drop(supplier.health()));
            if let Err(error) = Generator::close_all(suppliers.iter().map(|supplier| &supplier.generator)) {
                tracing::warn!(generators = suppliers.len(), %error, "could not give back a reservation");
            }
        };
        tokio::task::spawn_blocking(close).await.ok();
    }
}

fn is_full(open: &Open, limit: u32) -> bool {
    open.values().map(Vec::len).sum::<usize>() >= limit as usize
}

/// Of those that may be closed for another pool's sake.
fn longest_idle(open: &Open) -> Option<Arc<Supplier>> {
    let mut all: Vec<_> = open.values().flatten().collect();
    // Cached, since a request can reset a count during the sort.
    all.sort_by_cached_key(|supplier| Reverse(supplier.idle_rounds()));
    all.into_iter().find(|supplier| supplier.can_make_room()).cloned()
}

fn extract(open: &mut Open, is_chosen: impl Fn(&Supplier) -> bool) -> Vec<Arc<Supplier>> {
    let mut chosen = Vec::new();
    open.retain(|_, suppliers| {
        chosen.extend(suppliers.extract_if(.., |supplier| is_chosen(supplier)));
        !suppliers.is_empty()
    });
    chosen
}

fn too_many(limit: u32) -> Error {
    Error::new(
        ErrorKind::Busy,
        format!("this server has {limit} generators open and in use, which is its limit"),
    )
    .with_help("raise --max-generators, or share the pools out among several servers")
}

/// Whether another try could succeed in the time left. A full pool always can: a holder may release its slot early.
fn may_pass_within(cause: &Error, left: Duration) -> bool {
    match cause.kind() {
        _ if left.is_zero() => false,
        ErrorKind::Store | ErrorKind::Busy => true,
        ErrorKind::Clock => cause.retry_after().is_none_or(|wait| wait <= left + RETRY),
        _ => false,
    }
}

fn stopping() -> Error {
    Error::new(ErrorKind::Busy, "the server is stopping")
}

#[cfg(test)]
mod tests {
    use idwell::Layout;
    use idwell_pool::{OpenOptions, PoolOptions};

    use super::*;
    use crate::{Config, Limits};

    #[tokio::test]
    async fn at_the_limit_only_the_longest_idle_generator_closes_and_only_for_one_that_can_issue() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let store = idwell_pool::connect(&format!("sqlite:{}", file.path().display())).unwrap();
        for name in ["a", "b", "c", "d", "e", "f"] {
            store.create(name, &Kind::Ticket, &PoolOptions::new()).unwrap();
        }
        store.create("full", &Layout::TWITTER.into(), &PoolOptions::new().node_range(0..=0)).unwrap();
        let _holder = store.open("full").unwrap();
        let limits = Limits { connections: 1, generators: 3, idle: RETRY, resp_idle: RETRY };
        let (http, options) = (([127, 0, 0, 1], 0).into(), OpenOptions::new().wait(Duration::ZERO));
        let config = Config {
            http,
            resp: None,
            token: None,
            tls: None,
            store,
            options,
            spread: false,
            spans: false,
            limits,
        };
        let service = Arc::new(Service::new(config));
        let ask = async |pool: &str, fields: &[(&str, u64)]| {
            let fields = fields.iter().map(|&(name, value)| (name.into(), value)).collect();
            let asked = service.suppliers.get(&service, Kind::Pool(pool.into()), fields).await;
            asked.map(drop).map_err(|error| error.kind())
        };
        let open = || {
            let mut names =
                Vec::from_iter(service.suppliers().iter().map(|one| one.name.replace("pool:", "")));
            names.sort();
            names.join(" ")
        };
        for pool in ["b", "a", "c"] {
            ask(pool, &[]).await.unwrap();
            for _ in 0..12 {
                service.suppliers.close_idle().await;
            }
        }

        assert_eq!((ask("missing", &[]).await, open()), (Err(ErrorKind::NotFound), "a b c".into()));
        assert_eq!((ask("d", &[("x", 1)]).await, open()), (Err(ErrorKind::InvalidArgument), "a b c".into()));
        assert_eq!((ask("full", &[]).await, open()), (Err(ErrorKind::Busy), "a b c".into()));
        assert_eq!((ask("d", &[]).await, open()), (Ok(()), "a c d".into()));
        assert_eq!((tokio::join!(ask("e", &[]), ask("f", &[])), open()), ((Ok(()), Ok(())), "d e f".into()));
        assert_eq!((ask("a", &[]).await, open()), (Err(ErrorKind::Busy), "d e f".into()));
    }
}
