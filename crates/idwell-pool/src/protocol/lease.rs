//! Claiming, renewing and releasing a span of ticks on one node number.
//!
//! Only an acknowledged swap opens or extends the gate. A time-out grants nothing, whatever a later read shows.

use std::sync::Arc;
use std::time::Duration;

use idwell::internal::issuing::{Gate, IntegerLayout, Pins};
use idwell::{Error, ErrorKind, Result};

use super::bounds::Bounds;
use super::choice::{Choice, Search};
use super::history::{self, View};
use super::nodes::Nodes;
use super::{Host, Keep, RACES, RETRY, Report, advance, catalog, check_offset, lost_races};
use super::{grant, new_holder, read_slot, swap_slot};
use crate::AdvanceOptions;
use crate::record::{Era, Holder, Pool, Slot};

/// Unacknowledged claims kept in mind. One that is forgotten just runs out.
const REMEMBERED: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Span {
    node: u64,
    pub start: i64,
    end: i64,
    holder: Holder,
    /// The era of its last grant.
    era: Option<String>,
    /// The highest end of another's that it was written over. Those ticks are not this holder's to give back.
    overwritten: u64,
}

impl Span {
    pub fn is_in(&self, slot: &Slot) -> bool {
        slot.holder.as_ref() == Some(&self.holder)
    }

    fn record(&self, lowest_end: u64) -> Slot {
        Slot::new(lowest_end.max(self.end as u64), Some(self.holder.clone()))
    }
}

pub(crate) struct Lease<H> {
    host: H,
    gate: Arc<Gate>,
    pool: Pool,
    layout: IntegerLayout,
    pins: Pins,
    held: Option<Span>,
    /// Claims that may be in the store, and of which nothing was used, the latest first.
    unacknowledged: Vec<Span>,
    /// As of this turn.
    view: View,
    /// Set from when the store is seen to have lost this span unannounced, until the pool has been advanced.
    owes_advance: bool,
}

/// How many of `pool`'s slots agree with `pins`.
pub(crate) fn slots_for(pool: &Pool, pins: Pins) -> u64 {
    Nodes::new(pool.record.nodes, pins).count
}

impl<H: Host> Lease<H> {
    pub fn new(host: H, gate: Arc<Gate>, pool: Pool, layout: IntegerLayout, pins: Pins) -> Self {
        let (unacknowledged, view) = Default::default();
        Self { host, gate, pool, layout, pins, held: None, unacknowledged, view, owes_advance: false }
    }

    fn bounds(&self) -> Bounds<'_> {
        Bounds { pool: &self.pool, layout: &self.layout }
    }

    /// The end of a span that reaches a window past `tick`. Two ticks at least, or it could not be renewed in time.
    fn end_from(&self, tick: i64) -> i64 {
        tick.saturating_add(self.layout.scale().ticks_in(self.pool.window()).max(2))
            .min(self.layout.end_tick())
            .min(self.bounds().cap(&self.view))
    }

    fn drop_span(&mut self, reason: &str) {
        self.gate.close();
        if let Some(span) = self.held.take() {
            tracing::warn!(pool = self.pool.name, node = span.node, reason, "lost a span");
        }
    }

    /// Closes the span, but keeps its unused ticks in mind: in a full pool, its slot is the only one to claim again.
    fn set_span_aside(&mut self) {
        let unused = self.gate.close() + 1;
        if let Some(span) = self.held.take() {
            tracing::info!(pool = self.pool.name, node = span.node, "the pool changed; claiming afresh");
            self.remember(Span { start: span.start.max(unused).max(span.overwritten as i64), ..span });
        }
    }

    fn remember(&mut self, unused: Span) {
        self.unacknowledged.insert(0, unused);
        self.unacknowledged.truncate(REMEMBERED);
    }

    async fn refresh(&mut self) -> Result<()> {
        let pool = catalog::reread(&self.host, &self.pool).await.inspect_err(|error| {
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Conflict) {
                self.drop_span("the pool is gone");
            }
        })?;
        if pool.record.identity != self.pool.record.identity {
            self.set_span_aside();
            self.gate.set_max_lead(self.layout.scale().ticks_in(pool.max_drift()));
            self.owes_advance = false;
        }
        self.pool = pool;
        self.view = history::look(&self.host).await?;
        check_offset(&self.host, &self.pool, &self.view)?;
        self.layout.check_alive(self.host.now())
    }

    /// Whether `span` has lapsed on no server, by a fresh reading of the store's clock. It fails if the history has
    /// changed during this turn.
    async fn confirm_running(&self, span: &Span) -> Result<bool> {
        let clock = history::confirm(&self.host, &self.view).await?;
        Ok(clock.is_some_and(|clock| self.bounds().is_running(span.end, &clock)))
    }

    /// The span, if its holder may go on in `slot`, which was just read. Otherwise it is dropped.
    async fn continue_in(&mut self, mut span: Span, slot: &Slot) -> Result<Option<Span>> {
        if slot.is_operators() {
            self.drop_span("its node was assigned or retired");
            return Ok(None);
        }
        if span.era.as_deref() != self.view.era_id() {
            // The clock is read after the slot: by a later reading, a newcomer may be in it.
            if !self.confirm_running(&span).await? {
                self.drop_span("it had nearly run out when the store's history changed");
                return Ok(None);
            }
            if !span.is_in(slot) {
                span.overwritten = span.overwritten.max(slot.end);
            }
            return Ok(Some(self.held.insert(span).clone()));
        }
        // Whoever follows a holder starts at its end, so only a loss puts a lower one there.
        let is_lower = slot.end < span.end as u64;
        if span.is_in(slot) && !is_lower {
            return Ok(Some(span));
        }
        // If the slot came from a later server than the history did, the next turn may keep the span.
        let is_running = self.confirm_running(&span).await?;
        // Nor does anyone follow a holder before its span has lapsed.
        let went_back = is_lower || is_running;
        self.owes_advance = went_back;
        self.drop_span(if went_back { "the store went backwards" } else { "another process has the slot" });
        Ok(None)
    }

    async fn renew(&mut self) -> Result<()> {
        for _ in 0..RACES {
            let Some(span) = self.held.clone() else { return Ok(()) };
            let slot = read_slot(&self.host, &self.pool, span.node).await?;
            let Some(span) = self.continue_in(span, &slot).await? else { return Ok(()) };
            // A gate may be ahead of the clock by more than a window, and a renewal must still give it room.
            let from = self.layout.scale().tick_of(self.host.now()).max(self.gate.last_tick());
            let (end, era) = (self.end_from(from).max(span.end), self.view.era_id().map(String::from));
            if end == span.end && era == span.era {
                return Ok(());
            }
            let renewed = Span { end, era, ..span };
            if grant(&self.host, &self.view, &self.pool, span.node, &slot, &renewed.record(slot.end)).await? {
                self.gate.extend(end);
                tracing::debug!(pool = self.pool.name, node = span.node, end, "renewed a span");
                self.held = Some(renewed);
                return Ok(());
            }
        }
        Err(lost_races(&self.pool))
    }

    /// Other holders' spans may be lost too, and no change of history holds newcomers back.
    async fn advance_after_loss(&mut self) -> Result<()> {
        // A change to the pool can explain it too.
        catalog::confirm(&self.host, &self.pool).await?;
        advance::advance(&self.host, &self.pool.name, &AdvanceOptions::new()).await?;
        self.owes_advance = false;
        tracing::warn!(
            pool = self.pool.name,
            help = "IDs since the loss may repeat; after a restore, run: idwell pool advance --all --skip N",
            "the store lost a span without a change of history, so the pool was advanced"
        );
        self.refresh().await
    }

    async fn claim(&mut self) -> Result<()> {
        // Close before reading the last tick: a thread still issuing could pass it, and the next node may be lower.
        let unused = self.gate.close() + 1;
        for _ in 0..RACES {
            let Self { view, pins, unacknowledged, .. } = &*self;
            let search = Search { bounds: self.bounds(), view, pins: *pins, unused, unacknowledged };
            let Choice { node, slot, start } = search.choose(&self.host).await?;
            if slot.is_retired {
                // Only a node that has come back into the range may be opened again.
                catalog::confirm(&self.host, &self.pool).await?;
            }
            let (end, era) = (self.end_from(start), view.era_id().map(String::from));
            if end <= start {
                let message = "this host's clock moved on too far after the store's was read";
                return Err(Error::new(ErrorKind::Clock, message).with_retry_after(RETRY));
            }
            let span = Span { node, start, end, holder: new_holder(&self.host), era, overwritten: 0 };
            match grant(&self.host, view, &self.pool, node, &slot, &span.record(0)).await {
                Ok(false) => {}
                Ok(true) => {
                    self.gate.open(self.layout.node_bits(node), start, end);
                    tracing::info!(pool = self.pool.name, node, start, end, "claimed a span");
                    self.held = Some(span);
                    return Ok(());
                }
                Err(error) => {
                    self.remember(span);
                    return Err(error);
                }
            }
        }
        Err(lost_races(&self.pool))
    }
}

impl<H: Host> Keep for Lease<H> {
    async fn turn(&mut self) -> Result<Duration> {
        self.refresh().await?;
        self.renew().await?;
        if self.owes_advance {
            self.advance_after_loss().await?;
        }
        if self.held.is_none() {
            self.claim().await?;
        }
        // No turn can bring more, and callers who were told of success would ask again without a pause.
        if self.gate.last_tick() + 1 >= self.layout.end_tick() {
            return Err(self.layout.run_out());
        }
        Ok(self.pool.window() / 3)
    }

    fn report(&self) -> Report {
        Report {
            span: self.held.as_ref().map(|span| (span.node, span.end)),
            offset_ns: self.view.offset_ns,
            history_changed: self.view.change().map(Era::since),
            is_stopped: false,
        }
    }

    async fn release(&mut self) -> Result<()> {
        // Seal before reading the last tick: a thread still issuing could pass the tick that we hand back.
        self.gate.seal();
        let unused = self.gate.close() + 1;
        let Some(span) = self.held.clone().or_else(|| self.unacknowledged.first().cloned()) else {
            return Ok(());
        };
        let released = Slot::new(span.overwritten.max(span.start.max(unused) as u64), None);
        for _ in 0..RACES {
            let slot = read_slot(&self.host, &self.pool, span.node).await?;
            if !span.is_in(&slot) || swap_slot(&self.host, &self.pool, span.node, &slot, &released).await? {
                tracing::info!(pool = self.pool.name, node = span.node, "released a span");
                return Ok(());
            }
        }
        Err(lost_races(&self.pool))
    }
}
