//! Moving a pool past all that its store may have lost.

use idwell::{Error, ErrorKind, Result, Timestamp};

use super::bounds::Bounds;
use super::history::{self, View};
use super::{Host, RACES, catalog, check_offset, lost_races, random_name, read_slot, swap_slot, witness};
use crate::AdvanceOptions;
use crate::record::{self, LIMIT, Pool, Slot};

/// Refuses options that cannot advance `pool`. Otherwise returns the floor that `past` asks for, or zero.
pub(crate) fn check(pool: &Pool, options: &AdvanceOptions, now: Timestamp) -> Result<u64> {
    if pool.layout.is_none() && options.past.is_none() && options.skip.is_none() {
        let message = format!("{} issues tickets, which have no clock to advance by", pool.title());
        return Err(Error::argument(message).with_help(
            "pass --skip with more than all the tickets that may be lost, or --past with a number above them",
        ));
    }
    options.past.map_or(Ok(0), |id| catalog::floor_past(pool.layout.as_ref(), id, now))
}

/// Refuses options that cannot advance every one of `pools`.
pub(crate) fn check_all(pools: &[&Pool], options: &AdvanceOptions, now: Timestamp) -> Result<()> {
    let tickets = pools.iter().find(|pool| pool.layout.is_none());
    for pool in pools {
        let floor = check(pool, options, now)?;
        // A floor never comes down, and a Snowflake as a ticket would use up a good part of all there are.
        if let Some(tickets) = tickets.filter(|_| pool.layout.is_some() && floor > pool.record.first_floor) {
            return Err(Error::argument(format!(
                "the ID to be past may be a Snowflake of {}, and {} would jump to it too",
                pool.title(),
                tickets.title()
            ))
            .with_help("advance that pool by name, and the rest with --skip"));
        }
    }
    Ok(())
}

/// Gives a pool a new identity and a higher floor. Returns false if it issues just what it would have.
pub(crate) async fn advance(host: &impl Host, name: &str, options: &AdvanceOptions) -> Result<bool> {
    let mut races = 0;
    let (pool, view, has_changed) = loop {
        let old = catalog::read_text(host, name).await?;
        let mut pool = Pool::decode(name, &old)?;
        let past = check(&pool, options, host.now())?;
        let view = history::look(host).await?;
        let (floor, has_changed) = match &pool.layout {
            Some(layout) => {
                check_offset(host, &pool, &view)?;
                let now = view.clock.as_ref().map_or_else(|| host.now(), |clock| clock.latest());
                let floor = past.max(Bounds { pool: &pool, layout }.bar_from(now, &view) as u64);
                (floor, floor > pool.record.floor)
            }
            None => ticket_floor(host, &pool, &view, past, options.skip.unwrap_or(0)).await?,
        };
        pool.record.floor = pool.record.floor.max(floor);
        pool.record.identity = random_name(host);
        if pool.is_strict() && view.era.is_some() {
            pool.record.confine_to(view.era_id());
        }
        if host.swap(record::pool_key(name), Some(old), record::encode(&pool.record)).await? {
            break (pool, view, has_changed);
        }
        races += 1;
        if races == RACES {
            return Err(lost_races(&pool));
        }
    };
    if pool.layout.is_none() {
        clear_slot(host, &pool).await?;
        witness::settle(host, &view, name, pool.record.floor).await?;
    }
    Ok(has_changed)
}

/// A ticket pool's next floor, and whether that moves it on or lets it go on.
async fn ticket_floor(
    host: &impl Host,
    pool: &Pool,
    view: &View,
    past: u64,
    skip: u64,
) -> Result<(u64, bool)> {
    let slot = read_slot(host, &pool.name, 0).await?;
    let next = slot.end.max(pool.record.floor);
    let skipped =
        next.checked_add(skip).filter(|&skipped| skip == 0 || skipped < LIMIT).ok_or_else(|| {
            Error::argument(format!(
                "{} is at {next}, so skipping {skip} would leave it no tickets",
                pool.title()
            ))
        })?;
    let floor = skipped.max(past);
    Ok((floor, floor > next || witness::stop(pool, &slot, view).is_some()))
}

/// A ticket generator reads the pool only after its swap fails, so the slot must change too. That ends any mark.
async fn clear_slot(host: &impl Host, pool: &Pool) -> Result<()> {
    for _ in 0..RACES {
        let slot = read_slot(host, &pool.name, 0).await?;
        if slot.loss.is_some() && slot.end > pool.record.floor {
            let message =
                format!("a process reported a greater loss while {} was being advanced", pool.title());
            return Err(Error::new(ErrorKind::Damaged, message).with_help("advance it again"));
        }
        if swap_slot(host, &pool.name, 0, &slot, &Slot::new(slot.end.max(pool.record.floor), None)).await? {
            return Ok(());
        }
    }
    Err(lost_races(pool))
}
