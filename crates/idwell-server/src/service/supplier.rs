//! A supplier: one generator that a server holds, with its counters.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use idwell::internal::issuing::{IntegerForm, IntegerLayout};
use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Kind, Result};
use idwell_pool::{Connection, Generator, Health, OpenOptions, Series};
use prometheus_client::metrics::counter::Counter;

use super::suppliers::LEAST_WAIT;
use super::{Batch, Fields, Form, Service};

/// Rounds of tending after which an unused generator may be closed.
const IDLE_ROUNDS: u32 = 12;
/// The same for a pool's main generator, which its next caller would have to wait for.
const LONG_IDLE_ROUNDS: u32 = 10 * IDLE_ROUNDS;
/// What a batch may take beyond the wait for a reservation. The slowest preset needs 4 s for the largest.
const BATCH_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Supplier {
    pub name: String,
    /// What the metrics call it.
    pub label: String,
    pub generator: Generator,
    pub(super) kind: Kind,
    form: IntegerForm,
    pub(super) fields: Fields,
    issued: Counter,
    waits: Counter,
    waits_counted: AtomicU64,
    idle_rounds: AtomicU32,
}

impl Supplier {
    /// It returns after the first try at a reservation, which may have failed.
    pub(super) async fn open(service: &Service, kind: &Kind, fields: &Fields) -> Result<Self> {
        let options = fields
            .iter()
            .fold(service.config.options.clone(), |options, (name, value)| options.field(name, *value));
        let (wanted, name) = (kind.clone(), kind.to_string());
        let generator = service.errand(move |store| open_generator(store, &wanted, options)).await?;
        let label = service.metrics.label(&name);
        Ok(Self {
            issued: service.metrics.issued(&label),
            waits: service.metrics.waits(&label),
            name,
            label,
            generator,
            kind: kind.clone(),
            form: kind.integer_form(),
            fields: fields.clone(),
            waits_counted: 0.into(),
            idle_rounds: 0.into(),
        })
    }

    pub async fn issue(
        &self,
        count: usize,
        scope: Option<&str>,
        form: Form,
        wait: Duration,
    ) -> Result<Batch> {
        if self.idle_rounds.load(Relaxed) > 0 {
            self.idle_rounds.store(0, Relaxed);
        }
        if let Some(series) = self.generator.series_for(scope)? {
            // Refused before it issues, since each lost number is a gap.
            if form == Form::Integer {
                return Err(Error::argument("INCR is only for integers, and a series issues text")
                    .with_help("use GET"));
            }
            // Boxed, so that the usual call's future stays small.
            return Box::pin(self.issue_series(&series, count, scope)).await;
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

    /// A part is what was in hand, or else all the rest.
    async fn issue_series(&self, series: &Series, count: usize, scope: Option<&str>) -> Result<Batch> {
        let (mut left, mut parts) = (count, VecDeque::new());
        while left > 0 {
            let part = series.take_async(scope, left as u64).await?;
            left -= part.len();
            parts.push_back(part);
        }
        self.issued.inc_by(count as u64);
        Ok(Batch::series(parts, count))
    }

    /// What to make of a refusal. The generator judges a request by its pool as it was when opened, so before the
    /// caller is blamed, the store is asked whether that pool is gone or was made again.
    pub(super) async fn reconsider(&self, service: &Service, refusal: Error) -> Error {
        let (Kind::Pool(name), ErrorKind::InvalidArgument) = (self.kind.clone(), refusal.kind()) else {
            return refusal;
        };
        if self.has_lost_store() {
            return refusal;
        }
        match tokio::time::timeout(LEAST_WAIT, service.errand(move |store| store.pool(&name))).await {
            Ok(Ok(pool))
                if pool.kind != self.generator.kind()
                    || pool.template.as_deref() != self.generator.template() =>
            {
                Error::new(ErrorKind::Conflict, format!("{} was made again with other settings", self.name))
            }
            Ok(Err(gone)) if gone.kind() == ErrorKind::NotFound => gone,
            _ => refusal,
        }
    }

    pub(super) fn has_lost_store(&self) -> bool {
        self.health().fault.is_some_and(|fault| fault.kind() == ErrorKind::Store)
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

    /// None for tickets.
    pub(super) fn layout(&self) -> Option<IntegerLayout> {
        IntegerLayout::of(&self.generator.kind())
    }

    /// Whether closing it would free a slot that agrees with `fields`.
    pub(super) fn can_give_way_to(&self, fields: &Fields) -> bool {
        let Some(pins) = self.layout().and_then(|layout| layout.pins(fields).ok()) else { return false };
        let health = self.health();
        // A store that takes no renewal would take no release either.
        let can_release = health.fault.is_none_or(|fault| fault.kind() == ErrorKind::Busy);
        can_release && health.spans.iter().any(|span| span.node & pins.mask == pins.value)
    }

    /// Counts a round of tending, and says whether it has now gone unused for long enough to be closed.
    pub(super) fn has_idled_out(&self) -> bool {
        let rounds = self.idle_rounds.fetch_add(1, Relaxed);
        rounds >= IDLE_ROUNDS && may_close(self.is_pinned(), &self.health(), rounds >= LONG_IDLE_ROUNDS)
    }

    /// How many rounds of tending it has gone unused.
    pub(super) fn idle_rounds(&self) -> u32 {
        self.idle_rounds.load(Relaxed)
    }

    /// Whether it may be closed for the sake of another pool's.
    pub(super) fn can_make_room(&self) -> bool {
        self.idle_rounds.load(Relaxed) >= IDLE_ROUNDS && may_close(self.is_pinned(), &self.health(), true)
    }
}

/// Whether an idle generator may go. A pool's main one stays until it `is_dispensable`, unless it is of no use.
fn may_close(is_pinned: bool, health: &Health, is_dispensable: bool) -> bool {
    let is_passing = |error: &Error| matches!(error.kind(), ErrorKind::Store | ErrorKind::Clock);
    // In an outage it could not be opened again. And closing one whose pool is stopped would end the alert, although
    // the pool still waits for an operator.
    let is_needed =
        health.is_stopped || health.fault.iter().chain(health.ready.as_ref().err()).any(is_passing);
    is_pinned || !is_needed && (is_dispensable || health.ready.is_err())
}

/// `--slots` is for all pools alike, so one that has too few for it gets a single slot.
fn open_generator(store: &Connection, kind: &Kind, options: OpenOptions) -> Result<Generator> {
    match store.open_any(kind, &options) {
        Err(error) if error.kind() == ErrorKind::InvalidArgument => store.open_any(kind, &options.slots(1)),
        opened => opened,
    }
}
