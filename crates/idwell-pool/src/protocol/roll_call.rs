//! The pause after a change of history in which every witness looks at the store, and a connection's part in it.

use std::time::Duration;

use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Result, Timestamp};

use super::history::{self, Recent, View};
use super::witness::{Evidence, Reached, testify};
use super::{Host, series};
use crate::record::{self, Era, Found, HISTORY, Pool, Slot};

/// How often a process that has reserved tickets looks at the store's history.
pub(crate) const WATCH: Duration = Duration::from_secs(10);
/// How long nobody reserves after a change of history, so that every such process has had a look.
const ROLL_CALL: Duration = Duration::from_secs(15);
/// A connection that answers for more pools than this may need longer.
const MANY: usize = 8;
/// While it is at work, it keeps the roll call's end from this far ahead to twice as far.
const MARGIN: Duration = Duration::from_secs(4);
/// How many pools are compared with the store in one set of trips.
const BATCH: usize = 64;

fn end_of(era: &Era) -> Timestamp {
    era.since().plus(ROLL_CALL).max(Timestamp::from_unix_ms(era.roll_call_until_ms.unwrap_or(i64::MIN)))
}

/// Why nobody reserves just yet, if the history has only just changed.
pub(super) fn pause(pool: &Pool, view: &View, now: Timestamp) -> Option<Error> {
    let (era, clock) = view.change().zip(view.clock.as_ref())?;
    let wait = Some(end_of(era).since(clock.time)).filter(|wait| !wait.is_zero())?;
    let message = format!(
        "{} reserves no tickets for {}, until {:.0}, because the store's history changed at {:.0}, as at a failover",
        pool.title(),
        rough(wait),
        now.plus(wait),
        era.since()
    );
    let help = "wait: running processes are checking that the store still has their reservations";
    Some(Error::new(ErrorKind::Clock, message).with_help(help).with_retry_after(wait))
}

/// Keeps the roll call from ending, if it is about to and this connection may have more pools to answer for.
pub(super) async fn prolong(host: &impl Host, view: &View) -> Result<()> {
    let Some((era, clock)) = view.change().zip(view.clock.as_ref()) else { return Ok(()) };
    let is_ending = |era: &Era| (clock.time..clock.latest().plus(MARGIN)).contains(&end_of(era));
    if !is_ending(era) || host.memory().witnesses() <= MANY {
        return Ok(());
    }
    let text = host.get(HISTORY.into()).await?;
    let stored = text.as_deref().map(Era::decode).transpose()?;
    if let Some(stored) = stored.filter(|stored| stored.id == era.id && is_ending(stored)) {
        let longer =
            stored.with_roll_call_until(history::unix_ms_rounded_up(clock.latest().plus(2 * MARGIN)));
        // Whoever wins this race has most likely done the same, and the next pool's turn checks again.
        host.swap(HISTORY.into(), text, record::encode(&longer)).await?;
    }
    Ok(())
}

/// A view that is taken again whenever the work has made it old.
struct Vigil {
    view: View,
    recent: Recent,
}

impl Vigil {
    async fn view(&mut self, host: &impl Host) -> Result<&View> {
        let (now, era) = (host.now(), self.view.era_id().map(String::from));
        let taken = self.recent.take(now);
        if taken.is_none() {
            self.view = history::look(host).await?;
            if self.view.era_id() != era.as_deref() {
                return Err(history::moved());
            }
        }
        self.recent.put(taken.unwrap_or(now));
        prolong(host, &self.view).await.map(|()| &self.view)
    }
}

/// One look by a connection, on behalf of its closed generators.
pub(crate) async fn answer(host: &impl Host) -> Result<()> {
    let mut vigil = Vigil { view: history::look(host).await?, recent: Recent::default() };
    let (mut doubtful, mut outcome) = (Vec::new(), Ok(()));
    for names in host.memory().unexamined(vigil.view.era_id()).chunks(BATCH) {
        doubtful.extend(clear_the_whole(host, vigil.view(host).await?, names).await?);
    }
    for pool in doubtful {
        let view = vigil.view(host).await?;
        let testimony = async {
            let evidence = Evidence::gather(host, &pool, view).await?;
            if !has_plain_tickets(&evidence.pool) {
                return Ok(());
            }
            testify(host, view, evidence, &mut Reached::new(0, view))
                .await?
                .map(drop)
                .ok_or_else(history::moved)
        };
        outcome = outcome.and(only_the_stores(testimony.await));
    }
    for name in host.memory().receipts.unexamined(vigil.view.era_id()) {
        let testimony = series::testify(host, vigil.view(host).await?, &name).await;
        outcome = outcome.and(only_the_stores(testimony.map(drop)));
    }
    outcome
}

/// A fault of one pool's leaves it unexamined, and is no reason to try again sooner.
fn only_the_stores(outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::Store { Err(error) } else { Ok(()) })
}

fn has_plain_tickets(pool: &Pool) -> bool {
    pool.layout.is_none() && pool.template.is_none()
}

/// Clears those of the pools `names` that have lost nothing, by reads alone, and returns those that may have.
///
/// A pool that is gone or cannot be read is neither: it may be created again, so it stays unexamined.
async fn clear_the_whole(host: &impl Host, view: &View, names: &[String]) -> Result<Vec<Pool>> {
    let texts = host.get_each(names.iter().map(|name| record::pool_key(name)).collect()).await?;
    let decoded = names.iter().zip(texts).filter_map(|(name, text)| Pool::decode(name, &text.ok()??).ok());
    let pools: Vec<_> = decoded.filter(has_plain_tickets).collect();
    let closed: Vec<_> = pools.iter().map(|pool| host.memory().closed(&pool.name)).collect();
    let slots = host.get_each(pools.iter().map(|pool| record::slot_key(&pool.home(), 0)).collect()).await?;
    // Read after the slots. If this era has no such record yet, nobody had reserved in it when they were read.
    let found = host.get_each(pools.iter().map(|pool| record::found_key(&pool.name)).collect()).await?;

    let mut doubtful = Vec::new();
    for (((pool, closed), slot), found) in pools.into_iter().zip(closed).zip(slots).zip(found) {
        let slot = slot.and_then(|text| Slot::decode(&pool.name, text));
        let found = found.and_then(|text| text.map(|text| Found::decode(&pool.name, &text)).transpose());
        let (Some(mut closed), Ok(slot), Ok(found)) = (closed, slot, found) else { continue };
        let found = found.filter(|found| Some(&*found.era) == view.era_id()).map(|found| found.end);
        match closed.compare(&pool, &slot, found, view) {
            None => host.memory().keep(&pool.name, closed),
            Some(_) => doubtful.push(pool),
        }
    }
    Ok(doubtful)
}
