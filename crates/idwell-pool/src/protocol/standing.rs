//! How a pool stands, for people: whether it could issue, and what has happened to its store.

use std::time::Duration;

use idwell::internal::issuing::Pins;
use idwell::{Error, Result, Timestamp};

use super::bounds::Bounds;
use super::choice::Search;
use super::history::{self, View};
use super::{Host, catalog, check_offset, list_slots, read_slot, roll_call, series, tickets, witness};
use crate::record::{self, Era, Pool, Slot};

const WARNING_TIME: Duration = Duration::from_secs(86_400);

#[derive(Debug, Default)]
pub(crate) struct Standing {
    pub slots: Vec<(u64, Slot)>,
    pub history_changed: Option<Timestamp>,
    /// Why the pool issues nothing until it is advanced.
    pub stop: Option<Error>,
    /// Why it grants nothing for a while.
    pub pause: Option<Error>,
    /// What an operator should know, although the pool goes on.
    pub warning: Option<String>,
}

pub(crate) async fn survey(host: &impl Host, pool: &Pool, view: &View) -> Result<Standing> {
    let slots = list_slots(host, pool).await?;
    let mut standing = Standing { history_changed: view.change().map(Era::since), ..Standing::default() };
    if let Some(layout) = &pool.layout {
        standing.pause = Bounds { pool, layout }.pause(view, host.now());
    } else {
        let unused = Slot::default();
        standing.stop = witness::stop(pool, slots.first().map_or(&unused, |(_, slot)| slot), view);
        standing.pause = roll_call::pause(pool, view, host.now()).filter(|_| standing.stop.is_none());
        if standing.stop.is_none() && !witness::is_settled(host, view, &pool.name).await? {
            standing.warning = standing.history_changed.map(|since| unwitnessed(pool, since));
        }
    }
    Ok(Standing { slots, ..standing })
}

fn unwitnessed(pool: &Pool, since: Timestamp) -> String {
    format!(
        "the store's history changed at {since:.0}. No running process has reported a loss, but one that had exited \
         or was cut off could not. If writes were lost, {}; if none were, --skip 0 ends this notice",
        witness::remedy(pool)
    )
}

/// A lost assignment leaves no trace, so every Snowflake pool that is older than a change of history warns for a time.
fn lost_assignments(pool: &Pool, view: &View, now: Timestamp) -> Option<String> {
    let (layout, since) = (pool.layout.as_ref()?, view.change()?.since());
    let is_due = pool.is_named()
        && layout.scale().time_of(pool.record.first_floor) < since
        && now.since(since) < WARNING_TIME;
    is_due.then(|| {
        format!(
            "the store's history changed at {since:.0}. If this pool was altered or had a node assigned shortly before, \
             compare it with: idwell pool show {}; assign --node puts a lost assignment back",
            pool.name
        )
    })
}

/// How the pool stands, and whether a generator that opened now could issue. It changes no reservation.
pub(crate) async fn check(host: &impl Host, pool: &Pool) -> Result<(Standing, Result<()>)> {
    let view = history::look(host).await?;
    let mut standing = survey(host, pool, &view).await?;
    standing.warning = standing.warning.or_else(|| lost_assignments(pool, &view, host.now()));
    Ok((standing, could_issue(host, pool, &view).await))
}

async fn could_issue(host: &impl Host, pool: &Pool, view: &View) -> Result<()> {
    if let Some(layout) = &pool.layout {
        check_offset(host, pool, view)?;
        layout.check_alive(host.now())?;
        let bounds = Bounds { pool, layout };
        Search { bounds, view, pins: Pins::default(), unused: 0, unacknowledged: &[] }.choose(host).await?;
    } else {
        if pool.template.is_some() {
            series::Calendar::of(pool)?;
        }
        tickets::next_ticket(pool, &read_slot(host, pool, 0).await?, view, host.now())?;
    }
    // A store that can be read may still refuse to write. Losing this race shows as much as winning it.
    let text = catalog::read(host, &pool.name).await?.text.unwrap_or_default();
    host.swap(record::pool_key(&pool.name), Some(text.clone()), text).await.map(drop)
}
