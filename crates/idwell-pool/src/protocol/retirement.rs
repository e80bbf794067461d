//! Taking nodes out of service, and finding how far they got.
//!
//! The pool's record is changed first, which voids every grant that is not yet confirmed. Then each slot is closed,
//! and only then are the ends read. Anyone who needs the ends can finish what was cut off.

use idwell::internal::issuing::IntegerLayout;
use idwell::internal::words::quoted;
use idwell::{Error, ErrorKind, Result};

use super::bounds::Bounds;
use super::history::{self, View};
use super::{Host, RACES, catalog, list_slots, lost_races, random_name, series, slot_swap, tickets};
use crate::record::{Move, NodeRange, Pool, Retirement, Slot, Spent, overlap};

/// Retires the pool `name`. Returns false if it was retired already.
pub(crate) async fn retire(host: &impl Host, name: &str) -> Result<bool> {
    let mut races = 0;
    loop {
        let pool = catalog::read_any(host, name).await?;
        if pool.moved().is_some() {
            catalog::check_in_service(&pool)?;
        }
        if pool.is_retired() {
            return measure(host, pool).await.map(|_| false);
        }
        check_can_leave(host, &pool, &[pool.record.nodes], false).await?;
        if let Some(marked) = mark(host, &pool, None).await? {
            return measure(host, marked).await.map(|_| true);
        }
        races += 1;
        if races == RACES {
            return Err(lost_races(&pool));
        }
    }
}

/// Returns the pool as marked, or None if it changed first.
pub(super) async fn mark(host: &impl Host, pool: &Pool, moved: Option<Move>) -> Result<Option<Pool>> {
    let mut marked = pool.clone();
    marked.record.identity = random_name(host);
    marked.record.retired = Some(Box::new(Retirement { until: None, moved }));
    catalog::write(host, &marked).await
}

/// Refuses, before anything is changed, what would keep `nodes` from being measured.
pub(super) async fn check_can_leave(
    host: &impl Host,
    pool: &Pool,
    nodes: &[NodeRange],
    is_moving: bool,
) -> Result<()> {
    let view = history::look(host).await?;
    check_no_obstacle(host, pool, &view, &slots_of(host, pool, nodes).await?, is_moving)?;
    match &pool.record.series {
        Some(record) => series::highest_counter(host, pool, record).await.map(drop),
        None => Ok(()),
    }
}

fn check_no_obstacle(
    host: &impl Host,
    pool: &Pool,
    view: &View,
    slots: &[(u64, Slot)],
    is_moving: bool,
) -> Result<()> {
    if pool.layout.is_none() {
        // Until then, nobody knows how far it got.
        let unused = Slot::default();
        return tickets::check_no_doubt(
            pool,
            slots.first().map_or(&unused, |(_, slot)| slot),
            view,
            host.now(),
        );
    }
    match slots.iter().find_map(|(node, slot)| Some((node, slot.label()?))).filter(|_| !is_moving) {
        Some((node, label)) => {
            let message = format!("node {node} of {} is assigned to {}", pool.title(), quoted(label.text));
            Err(Error::new(ErrorKind::Conflict, message).with_help(format!(
                "stop what issues on it, run: idwell pool unassign {} LABEL, and then this again",
                pool.name
            )))
        }
        None => Ok(()),
    }
}

/// The one slot of plain tickets is among them even if it is absent, since their grants rely on its being closed.
async fn slots_of(host: &impl Host, pool: &Pool, nodes: &[NodeRange]) -> Result<Vec<(u64, Slot)>> {
    let mut slots = list_slots(host, pool).await?;
    slots.retain(|&(node, _)| nodes.iter().any(|&range| overlap(range, (node, node))));
    if slots.is_empty() && pool.layout.is_none() && pool.template.is_none() {
        slots.push((0, Slot::default()));
    }
    Ok(slots)
}

pub(super) fn is_measured(pool: &Pool) -> bool {
    pool.spent().all(|spent| spent.until.is_some())
}

/// The lowest floor above all that `pool` has spent of `layout`, or of tickets, on `nodes`. It must be measured.
pub(super) fn floor_above(pool: &Pool, layout: Option<&IntegerLayout>, nodes: &[NodeRange]) -> u64 {
    let met = pool.spent().filter(|spent| nodes.iter().any(|&nodes| spent.meets(layout, nodes)));
    met.filter_map(|spent| spent.until).max().unwrap_or(0)
}

/// Closes the slots of the nodes that have left `pool`, and records how far they got. Returns its latest record.
pub(super) async fn measure(host: &impl Host, mut pool: Pool) -> Result<Pool> {
    for _ in 0..RACES {
        if is_measured(&pool) {
            return Ok(pool);
        }
        let nodes: Vec<_> =
            pool.spent().filter(|spent| spent.until.is_none()).map(|spent| spent.nodes).collect();
        let view = history::look(host).await?;
        let slots = slots_of(host, &pool, &nodes).await?;
        // Read after the slots: if the nodes have come back meanwhile, those must not be closed.
        let latest = catalog::read_any(host, &pool.name).await?;
        if latest.text != pool.text {
            pool = latest;
            continue;
        }
        check_no_obstacle(host, &pool, &view, &slots, pool.moved().is_some())?;
        let open = slots.iter().filter(|(_, slot)| !slot.is_retired && slot.label().is_none());
        let closings: Vec<_> =
            open.map(|(node, slot)| slot_swap(&pool, *node, slot, &Slot::retired(slot.end))).collect();
        if !closings.is_empty() {
            // The next round lists them again, and so also finds most claims that release 0.1 had under way.
            host.swap_each(closings).await?;
            continue;
        }
        let until = Some(furthest(host, &pool, &view, &slots).await?);
        history::confirm(host, &view).await?;
        let mut measured = pool.clone();
        for spent in std::mem::take(&mut measured.record.spent) {
            Spent { until: spent.until.or(until), ..spent }.join(&mut measured.record.spent);
        }
        measured.record.retired.iter_mut().for_each(|retired| retired.until = until);
        if let Some(stored) = catalog::write(host, &measured).await? {
            return Ok(stored);
        }
    }
    Err(lost_races(&pool))
}

/// One past all that was reserved in `slots`, lost reservations included.
async fn furthest(host: &impl Host, pool: &Pool, view: &View, slots: &[(u64, Slot)]) -> Result<u64> {
    let end = |(_, slot): &(u64, Slot)| slot.label().map_or(slot.end, |label| label.start);
    let (reserved, floor) = match (&pool.layout, &pool.record.series) {
        (Some(layout), _) => (
            slots.iter().map(end).fold(Bounds { pool, layout }.bar(view) as u64, u64::max),
            pool.record.floor,
        ),
        (None, None) => (slots.iter().map(end).fold(0, u64::max), pool.record.floor),
        (None, Some(record)) => (series::highest_counter(host, pool, record).await?, record.floor_of(0)),
    };
    // An advance stands for reservations that the store lost. A mistyped `--past` reserved nothing.
    Ok(if floor > pool.record.first_floor { reserved.max(floor) } else { reserved })
}
