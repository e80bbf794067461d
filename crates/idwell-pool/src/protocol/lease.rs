//! Claiming, renewing and releasing a span of ticks on one node number.
//!
//! Only an acknowledged swap opens or extends the gate. A time-out grants nothing, whatever a later read shows.

use std::sync::Arc;
use std::time::Duration;

use idwell::internal::{Gate, IntegerLayout, Pins, ahead_of_clock, rough};
use idwell::{Error, ErrorKind, Result, Timestamp};

use super::nodes::Nodes;
use super::{Host, Keep, RACES, catalog, check_offset, clock_offset, list_slots, lost_races};
use super::{new_holder, read_slot, swap_slot};
use crate::record::{Holder, Pool, Slot};

/// Slots tried at random before all are listed. Either way each free slot is as likely as any other.
const PROBES: u64 = 4;
/// Unacknowledged claims kept in mind. One that is forgotten just runs out.
const REMEMBERED: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub node: u64,
    pub start: i64,
    pub end: i64,
    holder: Holder,
}

impl Span {
    fn is_in(&self, slot: &Slot) -> bool {
        slot.holder.as_ref() == Some(&self.holder)
    }

    fn record(&self) -> Slot {
        Slot::new(self.end as u64, Some(self.holder.clone()))
    }
}

/// Why a slot cannot be claimed now, with the tick from which it is unreserved.
#[derive(Clone, Copy, Debug)]
enum Obstacle {
    Held(i64),
    Ahead(i64),
}

pub(crate) struct Lease<H> {
    host: H,
    gate: Arc<Gate>,
    pool: Pool,
    layout: IntegerLayout,
    pins: Pins,
    held: Option<Span>,
    unacknowledged: Vec<Span>,
    offset_ns: Option<i128>,
}

/// How many of `pool`'s slots agree with `pins`.
pub(crate) fn slots_for(pool: &Pool, pins: Pins) -> u64 {
    Nodes::new(pool.record.nodes, pins).count
}

impl<H: Host> Lease<H> {
    pub fn new(host: H, gate: Arc<Gate>, pool: Pool, layout: IntegerLayout, pins: Pins) -> Self {
        Self { host, gate, pool, layout, pins, held: None, unacknowledged: Vec::new(), offset_ns: None }
    }

    pub fn span(&self) -> Option<&Span> {
        self.held.as_ref()
    }

    /// How far this host's clock was ahead of the store's when last compared.
    pub fn offset_ns(&self) -> Option<i128> {
        self.offset_ns
    }

    /// The end of a span that reaches a window past `tick`. Two ticks at least, or it could not be renewed in time.
    fn end_from(&self, tick: i64) -> i64 {
        tick.saturating_add(self.layout.scale().ticks_in(self.pool.window()).max(2))
            .min(self.layout.end_tick())
    }

    fn drop_span(&mut self, reason: &str) {
        self.gate.close();
        if let Some(span) = self.held.take() {
            tracing::warn!(pool = self.pool.name, node = span.node, reason, "lost a span");
        }
    }

    async fn refresh(&mut self) -> Result<()> {
        let pool = catalog::reread(&self.host, &self.pool).await.inspect_err(|error| {
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Conflict) {
                self.drop_span("the pool is gone");
            }
        })?;
        if pool.record.identity != self.pool.record.identity {
            self.drop_span("the pool was advanced");
        }
        self.pool = pool;
        self.offset_ns = clock_offset(&self.host).await?;
        check_offset(&self.host, &self.pool, self.offset_ns)?;
        self.layout.check_alive(self.host.now())
    }

    async fn renew(&mut self) -> Result<()> {
        for _ in 0..RACES {
            let Some(span) = self.held.clone() else { return Ok(()) };
            let slot = read_slot(&self.host, &self.pool.name, span.node).await?;
            if !span.is_in(&slot) {
                self.drop_span("another process has the slot");
                return Ok(());
            }
            // A gate may be ahead of the clock by more than a window, and a renewal must still give it room.
            let from = self.layout.scale().tick_of(self.host.now()).max(self.gate.last_tick());
            let renewed = Span { end: self.end_from(from).max(span.end).max(self.tick(slot.end)), ..span };
            if renewed.end == span.end && slot.end == span.end as u64 {
                return Ok(());
            }
            if swap_slot(&self.host, &self.pool.name, span.node, &slot, &renewed.record()).await? {
                self.gate.extend(renewed.end);
                tracing::debug!(pool = self.pool.name, node = span.node, end = renewed.end, "renewed a span");
                self.held = Some(renewed);
                return Ok(());
            }
        }
        Err(lost_races(&self.pool))
    }

    async fn claim(&mut self) -> Result<()> {
        // Close before reading the last tick: a thread still issuing could pass it, and the next node may be lower.
        let lowest = (self.gate.close() + 1).max(self.tick(self.pool.record.floor));
        for _ in 0..RACES {
            let (node, slot, start) = self.pick(lowest).await?;
            if start >= self.layout.end_tick() {
                return Err(self.layout.run_out());
            }
            let span = Span { node, start, end: self.end_from(start), holder: new_holder(&self.host) };
            match swap_slot(&self.host, &self.pool.name, node, &slot, &span.record()).await {
                Ok(false) => {}
                Ok(true) => {
                    self.gate.open(self.layout.node_bits(node), span.start, span.end);
                    tracing::info!(pool = self.pool.name, node, start, end = span.end, "claimed a span");
                    self.held = Some(span);
                    return Ok(());
                }
                Err(error) => {
                    self.unacknowledged.insert(0, span);
                    self.unacknowledged.truncate(REMEMBERED);
                    return Err(error);
                }
            }
        }
        Err(lost_races(&self.pool))
    }

    /// A stored tick, which cannot usefully be past the layout's end.
    fn tick(&self, stored: u64) -> i64 {
        stored.min(self.layout.end_tick() as u64) as i64
    }

    /// The claim rule: where a span on `slot` would start.
    fn start_in(&self, slot: &Slot, lowest: i64, now: i64) -> Result<i64, Obstacle> {
        let end = match self.unacknowledged.iter().find(|claim| claim.is_in(slot)) {
            // That claim granted nothing to anyone, so all of its ticks are unused.
            Some(claim) => claim.start,
            None if slot.holder.is_some() && self.tick(slot.end) > now => {
                return Err(Obstacle::Held(self.tick(slot.end)));
            }
            None => self.tick(slot.end),
        };
        let start = end.max(lowest).max(now);
        if start > now + self.layout.scale().ticks_in(self.pool.max_drift()) {
            Err(Obstacle::Ahead(start))
        } else {
            Ok(start)
        }
    }

    /// A free slot, uniformly at random, and where a span on it would start.
    async fn pick(&self, lowest: i64) -> Result<(u64, Slot, i64)> {
        let (nodes, scale) = (Nodes::new(self.pool.record.nodes, self.pins), self.layout.scale());
        let now = self.host.now();
        let unused = self.start_in(&Slot::default(), lowest, scale.tick_of(now));
        unused.map_err(|obstacle| self.refusal(Some(obstacle), nodes, now))?;
        for _ in 0..PROBES.min(nodes.count) {
            let node = nodes.nth(self.host.random() % nodes.count);
            let slot = read_slot(&self.host, &self.pool.name, node).await?;
            let now = self.host.now();
            match self.start_in(&slot, lowest, scale.tick_of(now)) {
                Ok(start) => return Ok((node, slot, start)),
                Err(obstacle) if nodes.count == 1 => return Err(self.refusal(Some(obstacle), nodes, now)),
                Err(_) => {}
            }
        }

        let slots = list_slots(&self.host, &self.pool.name).await?;
        let now = self.host.now();
        let start_in = |slot: &Slot| self.start_in(slot, lowest, scale.tick_of(now));
        let taken: Vec<_> = slots
            .iter()
            .filter_map(|(node, slot)| Some((start_in(slot).err()?, nodes.index_of(*node)?)))
            .collect();
        let Some(choice) = self.host.random().checked_rem(nodes.count - taken.len() as u64) else {
            // A held slot may be released at any moment, so it is the better hope.
            let hope = |obstacle: &Obstacle| match *obstacle {
                Obstacle::Held(tick) => (0, tick),
                Obstacle::Ahead(tick) => (1, tick),
            };
            return Err(self.refusal(
                taken.iter().map(|&(obstacle, _)| obstacle).min_by_key(hope),
                nodes,
                now,
            ));
        };
        let node =
            nodes.nth(taken.iter().fold(choice, |index, &(_, skipped)| index + u64::from(skipped <= index)));
        let slot =
            slots.into_iter().find(|&(listed, _)| listed == node).map(|(_, slot)| slot).unwrap_or_default();
        let start = start_in(&slot).map_err(|obstacle| self.refusal(Some(obstacle), nodes, now))?;
        Ok((node, slot, start))
    }

    fn refusal(&self, obstacle: Option<Obstacle>, nodes: Nodes, now: Timestamp) -> Error {
        let (title, until) = (self.pool.title(), |tick| self.layout.scale().time_of(tick).since(now));
        match obstacle {
            None => Error::new(
                ErrorKind::Conflict,
                format!("{title} has no node that agrees with the pinned fields"),
            ),
            Some(Obstacle::Ahead(tick)) => ahead_of_clock(until(tick), self.pool.max_drift()).within(title),
            Some(Obstacle::Held(tick)) => {
                let all = if nodes.count == 1 {
                    "the one slot".into()
                } else {
                    format!("each of the {} slots", nodes.count)
                };
                let message = format!("{title} is full: {all} that this generator may use is held");
                Error::new(ErrorKind::Busy, message)
                    .with_help(format!(
                        "one frees in {} unless its holder renews it; wait longer, or use more nodes",
                        rough(until(tick))
                    ))
                    .with_retry_after(until(tick))
            }
        }
    }
}

impl<H: Host> Keep for Lease<H> {
    async fn turn(&mut self) -> Result<Duration> {
        self.refresh().await?;
        self.renew().await?;
        if self.held.is_none() {
            self.claim().await?;
        }
        // No turn can bring more, and callers who were told of success would ask again without a pause.
        if self.gate.last_tick() + 1 >= self.layout.end_tick() {
            return Err(self.layout.run_out());
        }
        Ok(self.pool.window() / 3)
    }

    async fn release(&mut self) -> Result<()> {
        // Seal before reading the last tick: a thread still issuing could pass the tick that we hand back.
        self.gate.seal();
        let unused = self.gate.close() + 1;
        let Some(span) = self.held.take().or_else(|| self.unacknowledged.first().cloned()) else {
            return Ok(());
        };
        let released = Slot::new(span.start.max(unused) as u64, None);
        for _ in 0..RACES {
            let slot = read_slot(&self.host, &self.pool.name, span.node).await?;
            if !span.is_in(&slot)
                || swap_slot(&self.host, &self.pool.name, span.node, &slot, &released).await?
            {
                tracing::info!(pool = self.pool.name, node = span.node, "released a span");
                return Ok(());
            }
        }
        Err(lost_races(&self.pool))
    }
}
