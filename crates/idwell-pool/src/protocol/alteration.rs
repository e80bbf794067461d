//! Changing a pool's settings while generators run.

use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Result, Timestamp};

use super::bounds::Bounds;
use super::history::{self, View};
use super::twins::{self, Note, QUEUE_RACES};
use super::{Host, RACES, catalog, check_offset, creation, draft, lost_races, random_name, retirement};
use super::{new_holder, read_slot, swap_slot, witness};
use crate::AlterOptions;
use crate::record::{Pool, Slot, Spent, without};

/// Alters the pool `name`. Returns false if it had these settings.
pub(crate) async fn alter(
    host: &impl Host,
    name: &str,
    options: &AlterOptions,
    note: Note<'_>,
) -> Result<bool> {
    let mut races = 0;
    let (pool, has_changed) = loop {
        // An alteration that was cut off is finished first.
        let old = retirement::measure(host, catalog::read(host, name).await?).await?;
        catalog::check_in_service(&old)?;
        let view = history::look(host).await?;
        let mut new = with_settings(&old, options, &view)?;
        if new.record == old.record {
            break (old, false);
        }
        let (left, gained) =
            (without(old.record.nodes, new.record.nodes), without(new.record.nodes, old.record.nodes));
        match &old.layout {
            Some(_) => {
                check_offset(host, &new, &view)?;
                retirement::check_can_leave(host, &old, &left, false).await?;
            }
            // Ending `strict` must not let a stopped pool go on.
            None => witness::stop(&old, &read_slot(host, &old, 0).await?, &view).map_or(Ok(()), Err)?,
        }
        let record = &mut new.record;
        record.identity = random_name(host);
        record.floor = record.floor.max(retirement::floor_above(&old, old.layout.as_ref(), &gained));
        let (layout, from) = (&old.record.layout, record.first_floor);
        record.spent.extend(left.into_iter().map(|nodes| Spent {
            layout: layout.clone(),
            nodes,
            from,
            until: None,
        }));
        let accept = |new: &Pool| check_no_new_pause(&old, new, &view, host.now());
        if let Some(stored) = twins::write(host, new, &gained, options.independent, note, accept).await? {
            creation::note_if_strict_is_idle(&stored, &view, note);
            break (retirement::measure(host, stored).await?, true);
        }
        races += 1;
        if races == QUEUE_RACES {
            return Err(lost_races(&old));
        }
    };
    if pool.is_strict() && pool.template.is_none() {
        touch_slot(host, &pool).await?;
    }
    Ok(has_changed)
}

fn with_settings(old: &Pool, options: &AlterOptions, view: &View) -> Result<Pool> {
    draft::check_suits_kind(old.layout.is_some(), options.has_lease_settings(), options.strict.is_some())?;
    let mut new = old.clone();
    let (window, max_drift) =
        (options.window.unwrap_or(old.window()), options.max_drift.unwrap_or(old.max_drift()));
    (new.record.window_ms, new.record.max_drift_ms) = draft::in_milliseconds(window, max_drift)?;
    let widest = draft::in_milliseconds(old.widest().0.max(window), old.widest().1.max(max_drift))?;
    new.record.widest_ms =
        Some(widest).filter(|&widest| widest != (new.record.window_ms, new.record.max_drift_ms));
    if let Some((nodes, layout)) = options.node_range.clone().zip(old.layout.as_ref()) {
        new.record.nodes = draft::within_layout(nodes, layout.last_node(), &old.kind())?;
    }
    match options.strict {
        Some(true) if !old.is_strict() => new.record.confine_to(view.era_id()),
        Some(false) => new.record.strict_era = None,
        _ => {}
    }
    Ok(new)
}

/// Every holder claims afresh, so all of them would wait for a start that the new settings put out of reach.
fn check_no_new_pause(old: &Pool, new: &Pool, view: &View, now: Timestamp) -> Result<()> {
    let Some(layout) = &old.layout else { return Ok(()) };
    let bars = [old, new].map(|pool| Bounds { pool, layout }.bar(view));
    let floors = [old, new].map(|pool| Bounds { pool, layout }.tick(pool.record.floor));
    let now = view.clock.as_ref().map_or(now, |clock| clock.time);
    for ([before, after], cause) in [
        // The bar grows with the window and the drift.
        (bars, "the store's history changed"),
        (floors, "a node that it would gain was reserved"),
    ] {
        let wait = layout.scale().time_of(after).since(now.plus(new.max_drift()));
        if after > before && !wait.is_zero() {
            let message = format!(
                "{cause} so recently that these settings would pause {} for {}",
                old.title(),
                rough(wait)
            );
            return Err(Error::new(ErrorKind::Clock, message)
                .with_help("alter it after that time, or by less")
                .with_retry_after(wait));
        }
    }
    Ok(())
}

/// A lone ticket generator of release 0.1 reads its pool only after a swap on the slot has failed.
async fn touch_slot(host: &impl Host, pool: &Pool) -> Result<()> {
    for _ in 0..RACES {
        let slot = read_slot(host, pool, 0).await?;
        let is_in_use = slot.holder.is_some();
        if !is_in_use || swap_slot(host, pool, 0, &slot, &Slot::new(slot.end, Some(new_holder(host)))).await?
        {
            return Ok(());
        }
    }
    Err(lost_races(pool))
}
