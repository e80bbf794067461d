//! Choosing a slot to claim, or saying why there is none.

use idwell::internal::issuing::{Pins, ahead_of_clock};
use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Result, Timestamp};

use super::bounds::Bounds;
use super::history::View;
use super::nodes::Nodes;
use super::span::Span;
use super::{Host, list_slots, read_slot};
use crate::record::Slot;

/// Slots tried at random before all are listed. Either way each free slot is as likely as any other.
const PROBES: u64 = 4;

/// Why a slot cannot be claimed now, with the tick from which it is unreserved.
#[derive(Clone, Copy, Debug)]
enum Obstacle {
    Held(i64),
    Assigned,
    Ahead(i64),
}

/// What one generator is looking for.
pub(super) struct Search<'a> {
    pub bounds: Bounds<'a>,
    pub view: &'a View,
    pub pins: Pins,
    /// The tick after the last that the generator has used.
    pub unused: i64,
    /// Its own claims that may be in the store, but of which nothing was used.
    pub unacknowledged: &'a [Span],
}

/// A free slot, and where a span on it would start.
pub(super) struct Choice {
    pub node: u64,
    pub slot: Slot,
    pub start: i64,
}

impl Search<'_> {
    /// The slot that this generator still holds, or else a free one, uniformly at random.
    pub async fn choose(&self, host: &impl Host) -> Result<Choice> {
        if let Some(pause) = self.bounds.pause(self.view, host.now()) {
            return Err(pause);
        }
        let choice = self.pick(host).await?;
        let layout = self.bounds.layout;
        if choice.start < layout.end_tick() { Ok(choice) } else { Err(layout.run_out()) }
    }

    fn nodes(&self) -> Nodes {
        Nodes::new(self.bounds.pool.record.nodes, self.pins)
    }

    /// A span lapses only by both clocks. So a holder can tell by the store's alone that nobody has its slot.
    fn slower_clock(&self, now: Timestamp) -> Timestamp {
        self.view.clock.as_ref().map_or(now, |clock| clock.time.min(now))
    }

    /// The claim rule: where a span on `slot` would start.
    fn start_in(&self, slot: &Slot, now: Timestamp) -> Result<i64, Obstacle> {
        let (Bounds { pool, layout }, stored) = (self.bounds, self.bounds.tick(slot.end));
        let scale = layout.scale();
        let end = match self.unacknowledged.iter().find(|claim| claim.is_in(slot)) {
            // Nobody else can have had its ticks.
            Some(claim) => self.bounds.tick(claim.own_from(slot, 0)),
            None if slot.label().is_some() => return Err(Obstacle::Assigned),
            None if slot.holder.is_some() && stored > scale.tick_of(self.slower_clock(now)) => {
                return Err(Obstacle::Held(stored));
            }
            None => stored,
        };
        let lowest = self.unused.max(self.bounds.tick(pool.record.floor)).max(self.bounds.bar(self.view));
        let start = end.max(lowest).max(scale.tick_of(now));
        if start > scale.tick_of(now) + scale.ticks_in(pool.max_drift()) {
            Err(Obstacle::Ahead(start))
        } else {
            Ok(start)
        }
    }

    async fn pick(&self, host: &impl Host) -> Result<Choice> {
        let (nodes, pool, now) = (self.nodes(), self.bounds.pool, host.now());
        self.start_in(&Slot::default(), now).map_err(|obstacle| self.refusal(Some(obstacle), now))?;
        // Any other choice would leave two slots held.
        if let Some(own) =
            self.unacknowledged.first().filter(|own| nodes.count > 1 && nodes.index_of(own.node).is_some())
        {
            let slot = read_slot(host, pool, own.node).await?;
            if let Some(start) = self.start_in(&slot, host.now()).ok().filter(|_| own.is_in(&slot)) {
                return Ok(Choice { node: own.node, slot, start });
            }
        }
        for _ in 0..PROBES.min(nodes.count) {
            let node = nodes.nth(host.random() % nodes.count);
            let slot = read_slot(host, pool, node).await?;
            let now = host.now();
            match self.start_in(&slot, now) {
                Ok(start) => return Ok(Choice { node, slot, start }),
                Err(obstacle) if nodes.count == 1 => return Err(self.refusal(Some(obstacle), now)),
                Err(_) => {}
            }
        }

        let slots = list_slots(host, pool).await?;
        let now = host.now();
        let taken: Vec<_> = slots
            .iter()
            .filter_map(|(node, slot)| Some((self.start_in(slot, now).err()?, nodes.index_of(*node)?)))
            .collect();
        let Some(choice) = host.random().checked_rem(nodes.count - taken.len() as u64) else {
            // A held slot may be released at any moment, so it is the better hope.
            let hope = |obstacle: &Obstacle| match *obstacle {
                Obstacle::Held(tick) => (0, tick),
                Obstacle::Ahead(tick) => (1, tick),
                Obstacle::Assigned => (2, 0),
            };
            return Err(self.refusal(taken.iter().map(|&(obstacle, _)| obstacle).min_by_key(hope), now));
        };
        let node =
            nodes.nth(taken.iter().fold(choice, |index, &(_, skipped)| index + u64::from(skipped <= index)));
        let slot =
            slots.into_iter().find(|&(listed, _)| listed == node).map(|(_, slot)| slot).unwrap_or_default();
        let start = self.start_in(&slot, now).map_err(|obstacle| self.refusal(Some(obstacle), now))?;
        Ok(Choice { node, slot, start })
    }

    fn refusal(&self, obstacle: Option<Obstacle>, now: Timestamp) -> Error {
        let Bounds { pool, layout } = self.bounds;
        let (title, time_of) = (pool.title(), |tick| layout.scale().time_of(tick));
        match obstacle {
            None => Error::new(
                ErrorKind::Conflict,
                format!("{title} has no node that agrees with the pinned fields"),
            ),
            Some(Obstacle::Assigned) => Error::new(
                ErrorKind::Busy,
                format!("{title} is full: each node that this generator may use is assigned"),
            )
            .with_help("unassign one, or use more nodes"),
            Some(Obstacle::Ahead(tick)) => {
                ahead_of_clock(time_of(tick).since(now), pool.max_drift()).within(title)
            }
            Some(Obstacle::Held(tick)) => {
                let all = match self.nodes().count {
                    1 => "the one slot".into(),
                    count => format!("each of the {count} slots"),
                };
                let wait = time_of(tick).since(self.slower_clock(now));
                let message = format!("{title} is full: {all} that this generator may use is held");
                Error::new(ErrorKind::Busy, message)
                    .with_help(format!(
                        "one frees in {} unless its holder renews it; wait longer, or use more nodes",
                        rough(wait)
                    ))
                    .with_retry_after(wait)
            }
        }
    }
}
