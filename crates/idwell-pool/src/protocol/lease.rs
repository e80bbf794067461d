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
use super::span::{Span, client_id, first_tick_in, overwritten_in};
use super::{Host, Keep, RACES, RETRY, Report, advance, catalog, check_offset, lost_races};
use super::{grant, new_holder, read_slot, swap_slot};
use crate::AdvanceOptions;
use crate::record::{Era, Pool, Slot};

/// Unacknowledged claims kept in mind. One that is forgotten just runs out.
const REMEMBERED: usize = 8;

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
    /// Whether the span is a [client's](super::remote), who may still be issuing from it, or may have released it.
    is_remote: bool,
}

/// How many of `pool`'s slots agree with `pins`.
pub(crate) fn slots_for(pool: &Pool, pins: Pins) -> u64 {
    Nodes::new(pool.record.nodes, pins).count
}

impl<H: Host> Lease<H> {
    pub fn new(host: H, gate: Arc<Gate>, pool: Pool, layout: IntegerLayout, pins: Pins) -> Self {
        let (unacknowledged, view) = Default::default();
        Self {
            host,
            gate,
            pool,
            layout,
            pins,
            held: None,
            unacknowledged,
            view,
            owes_advance: false,
            is_remote: false,
        }
    }

    /// Makes it a client's lease, which last had `span`. Unless that `is_current`, it is treated as after a change to
    /// the pool.
    pub(super) fn for_client(mut self, span: Option<Span>, is_current: bool) -> Self {
        (self.held, self.is_remote) = (span, true);
        if !is_current {
            self.set_span_aside();
        }
        self
    }

    pub(super) fn held(&self) -> Option<(&Pool, &Span)> {
        Some((&self.pool, self.held.as_ref()?))
    }

    /// After a turn that failed, gives back a claim that it may have made: no later turn will know of it. A claim under
    /// the holder `in_use` stays, since the client is still issuing from that slot.
    pub(super) async fn withdraw(&mut self, in_use: Option<&str>) {
        let is_new = |claim: &Span| Some(&*claim.holder.id) != in_use;
        if self.held.is_none() && self.unacknowledged.first().is_some_and(is_new) {
            self.release().await.ok();
        }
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
            self.remember(Span { start: span.start.max(unused), ..span });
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
        if span.is_in(slot) {
            span.overwritten = span.overwritten.max(overwritten_in(slot));
        }
        // A client's last server may have kept a history, although this one is told that the store loses nothing.
        let is_exempt = self.is_remote && self.view.era.is_none();
        if span.era.as_deref() != self.view.era_id() && !is_exempt {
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
        let went_back = if self.is_remote {
            self.is_loss_for_client(&span, slot)
        } else {
            // Nor does anyone follow a holder before its span has lapsed, but a client's late renewal can write over it.
            is_lower || (is_running && overwritten_in(slot) == 0)
        };
        self.owes_advance = went_back;
        self.drop_span(if went_back { "the store went backwards" } else { "another process has the slot" });
        Ok(None)
    }

    /// Whether only lost writes explain `slot`, which has another holder than `span`, or a lower end.
    fn is_loss_for_client(&self, span: &Span, slot: &Slot) -> bool {
        if !span.is_in(slot) {
            // The client's own release may have overtaken this request, but went no lower than its first tick.
            return first_tick_in(&span.holder.id).is_some_and(|first| slot.end < first);
        }
        // Just after a failover, a late request can write a holder that has released back in, with an earlier end.
        let is_before_bar = self.layout.scale().tick_of(self.host.now()) < self.bounds().bar(&self.view);
        !(is_before_bar && overwritten_in(slot) > 0)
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

    /// A span on `slot`, and the record that claims it.
    fn new_span(&self, node: u64, slot: &Slot, start: i64, end: i64) -> (Span, Slot) {
        let (holder, era) = (new_holder(&self.host), self.view.era_id().map(String::from));
        let (mut span, mut lowest_end) = (Span { node, start, end, holder, era, overwritten: 0 }, 0);
        if self.is_remote {
            span.holder.id = client_id(&span.holder.id, start);
            // If the reply is lost, the client goes on with its old span and token. Both must stay good.
            if let Some(old) = self.unacknowledged.iter().find(|old| old.is_in(slot)) {
                span.holder.id.clone_from(&old.holder.id);
                (span.overwritten, lowest_end) =
                    (old.overwritten.max(overwritten_in(slot)).min(slot.end), slot.end);
            }
        }
        let record = span.record(lowest_end);
        (span, record)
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
            let end = self.end_from(start);
            if end <= start {
                let message = "this host's clock moved on too far after the store's was read";
                return Err(Error::new(ErrorKind::Clock, message).with_retry_after(RETRY));
            }
            let (span, record) = self.new_span(node, &slot, start, end);
            match grant(&self.host, view, &self.pool, node, &slot, &record).await {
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
        for _ in 0..RACES {
            let slot = read_slot(&self.host, &self.pool, span.node).await?;
            // Whatever a client says, a release reserves nothing new.
            let highest = if self.is_remote { slot.end.max(span.end as u64) } else { u64::MAX };
            let released = Slot::new(span.own_from(&slot, unused).min(highest), None);
            if !span.is_in(&slot) || swap_slot(&self.host, &self.pool, span.node, &slot, &released).await? {
                tracing::info!(pool = self.pool.name, node = span.node, "released a span");
                return Ok(());
            }
        }
        Err(lost_races(&self.pool))
    }
}
