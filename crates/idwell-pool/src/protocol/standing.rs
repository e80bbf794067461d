//! How a pool stands, for people: whether it could issue, and what has happened to its store.

use idwell::internal::issuing::Pins;
use idwell::{Error, Result, Timestamp};

use super::bounds::Bounds;
use super::choice::Search;
use super::history::{self, View};
use super::{Host, catalog, check_offset, list_slots, read_slot, tickets, witness};
use crate::record::{self, Era, Pool, Slot};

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
    let slots = list_slots(host, &pool.name).await?;
    let mut standing = Standing { history_changed: view.change().map(Era::since), ..Standing::default() };
    if let Some(layout) = &pool.layout {
        standing.pause = Bounds { pool, layout }.pause(view, host.now());
    } else {
        let unused = Slot::default();
        standing.stop = witness::stop(pool, slots.first().map_or(&unused, |(_, slot)| slot), view);
        standing.pause = witness::roll_call(pool, view, host.now()).filter(|_| standing.stop.is_none());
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

/// How the pool stands, and whether a generator that opened now could issue. It changes no reservation.
pub(crate) async fn check(host: &impl Host, pool: &Pool) -> Result<(Standing, Result<()>)> {
    let view = history::look(host).await?;
    Ok((survey(host, pool, &view).await?, could_issue(host, pool, &view).await))
}

async fn could_issue(host: &impl Host, pool: &Pool, view: &View) -> Result<()> {
    if let Some(layout) = &pool.layout {
        check_offset(host, pool, view)?;
        layout.check_alive(host.now())?;
        let bounds = Bounds { pool, layout };
        Search { bounds, view, pins: Pins::default(), unused: 0, unacknowledged: &[] }.choose(host).await?;
    } else {
        tickets::next_ticket(pool, &read_slot(host, &pool.name, 0).await?, view, host.now())?;
    }
    // A store that can be read may still refuse to write. Losing this race shows as much as winning it.
    let text = catalog::read_text(host, &pool.name).await?;
    host.swap(record::pool_key(&pool.name), Some(text.clone()), text).await.map(drop)
}
