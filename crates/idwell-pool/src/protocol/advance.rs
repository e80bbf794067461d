//! Moving a pool past all that its store may have lost.

use idwell::{Error, ErrorKind, Result, Timestamp};

use super::bounds::Bounds;
use super::history::{self, View};
use super::{
    Host, RACES, catalog, check_offset, lost_races, random_name, read_slot, retirement, series, swap_slot,
    witness,
};
use crate::AdvanceOptions;
use crate::record::{LIMIT, Pool, Slot};

/// Few counters get this far, and few Snowflakes are this small.
const LIKELY_SNOWFLAKE: u64 = 1 << 40;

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
        let may_be_snowflake = floor > pool.record.first_floor || options.past > Some(LIKELY_SNOWFLAKE);
        // A floor never comes down, and a Snowflake as a ticket would use up a good part of all there are.
        if let Some(tickets) = tickets.filter(|_| pool.layout.is_some() && may_be_snowflake) {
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

/// What an advance does to a pool.
struct Step {
    floor: u64,
    /// Whether the operator has answered for any tickets that the store may have lost.
    is_vouched: bool,
    has_changed: bool,
}

/// The pool `name`, if it can be advanced. A retirement of tickets that a failover overtook may wait for that.
pub(crate) async fn read(host: &impl Host, name: &str) -> Result<Pool> {
    let pool = catalog::read_any(host, name).await?;
    if pool.layout.is_some() || retirement::is_measured(&pool) {
        catalog::check_in_service(&pool)?;
    }
    Ok(pool)
}

/// Gives a pool a new identity and a higher floor. Returns false if it issues just what it would have.
pub(crate) async fn advance(host: &impl Host, name: &str, options: &AdvanceOptions) -> Result<bool> {
    let mut races = 0;
    let (pool, view, step) = loop {
        let mut pool = read(host, name).await?;
        let past = check(&pool, options, host.now())?;
        let view = history::look(host).await?;
        let step = match &pool.layout {
            Some(layout) => {
                check_offset(host, &pool, &view)?;
                let now = view.clock.as_ref().map_or_else(|| host.now(), |clock| clock.latest());
                let floor = past.max(Bounds { pool: &pool, layout }.bar_from(now, &view) as u64);
                Step { floor, is_vouched: false, has_changed: floor > pool.record.floor }
            }
            None if pool.template.is_some() => {
                series_step(host, &mut pool, &view, past, options.skip).await?
            }
            None => ticket_step(host, &pool, &view, past, options.skip).await?,
        };
        pool.record.floor = pool.record.floor.max(step.floor);
        pool.record.identity = random_name(host);
        if pool.is_strict() && step.is_vouched && view.era.is_some() {
            pool.record.confine_to(view.era_id());
        }
        if catalog::write(host, &pool).await?.is_some() {
            break (pool, view, step);
        }
        races += 1;
        if races == RACES {
            return Err(lost_races(&pool));
        }
    };
    if pool.layout.is_none() && pool.template.is_none() {
        clear_slot(host, &pool).await?;
    }
    if step.is_vouched {
        witness::settle(host, &view, name, pool.record.floor).await?;
    }
    Ok(step.has_changed)
}

async fn ticket_step(
    host: &impl Host,
    pool: &Pool,
    view: &View,
    past: u64,
    skip: Option<u64>,
) -> Result<Step> {
    let slot = read_slot(host, pool, 0).await?;
    let (next, is_stopped) = (pool.next_block(slot.end), witness::stop(pool, &slot, view).is_some());
    // The largest ID in a database that has just lost writes is as stale as the store, and proves nothing.
    if skip.is_none() && past <= next {
        if is_stopped {
            let message =
                format!("{} is stopped, and already at {next}, so that ID moves it nowhere", pool.title());
            return Err(Error::argument(message).with_help(
                "the lost tickets are above it: pass --skip, or a higher --past; --skip 0 says that none were lost",
            ));
        }
        return Ok(Step { floor: past, is_vouched: false, has_changed: false });
    }
    let skip = skip.unwrap_or(0);
    let skipped =
        next.checked_add(skip).filter(|&skipped| skip == 0 || skipped < LIMIT).ok_or_else(|| {
            Error::argument(format!(
                "{} is at {next}, so skipping {skip} would leave it no tickets",
                pool.title()
            ))
        })?;
    let floor = skipped.max(past);
    let has_changed =
        floor > next || is_stopped || !witness::is_settled(host, view, &pool.name).await.unwrap_or(false);
    Ok(Step { floor, is_vouched: true, has_changed })
}

/// Changes only the pool's record, which moves every counter at once.
async fn series_step(
    host: &impl Host,
    pool: &mut Pool,
    view: &View,
    past: u64,
    skip: Option<u64>,
) -> Result<Step> {
    let (now, title) = (series::latest_period(host, pool, view)?, pool.title());
    let is_stopped = witness::stop(pool, &Slot::default(), view).is_some();
    let is_settled = witness::is_settled(host, view, &pool.name).await.unwrap_or(false);
    let series = pool.record.series.get_or_insert_default();
    let (before, short_by) = (series.clone(), series.loss.take().map_or(0, |loss| loss.short_by));
    match skip {
        None if is_stopped => {
            return Err(Error::argument(format!(
                "{title} is stopped, and one ID cannot speak for all its counters"
            ))
            .with_help("pass --skip, with more than any one counter may have lost"));
        }
        Some(skip) if skip < short_by => {
            return Err(Error::argument(format!(
                "a counter of {title} has lost at least {short_by}, and not only {skip}"
            ))
            .with_help("pass --skip with well more than that: others may have lost more"));
        }
        Some(skip) if series.skipped.saturating_add(skip) >= LIMIT - 1 => {
            return Err(Error::argument(format!("skipping {skip} would leave {title} no numbers")));
        }
        _ => series.skip(now, skip.unwrap_or(0)),
    }
    series.raise(now, past);
    let has_changed = *series != before || skip.is_some() && (is_stopped || !is_settled);
    Ok(Step { floor: 0, is_vouched: skip.is_some(), has_changed })
}

/// A ticket generator reads the pool only after its swap fails, so the slot must change too. That ends any mark.
async fn clear_slot(host: &impl Host, pool: &Pool) -> Result<()> {
    for _ in 0..RACES {
        let slot = read_slot(host, pool, 0).await?;
        if slot.is_retired {
            return Ok(());
        }
        if slot.loss.is_some() && slot.end > pool.record.floor {
            let message =
                format!("a process reported a greater loss while {} was being advanced", pool.title());
            return Err(Error::new(ErrorKind::Damaged, message).with_help("advance it again"));
        }
        if swap_slot(host, pool, 0, &slot, &Slot::new(pool.next_block(slot.end), None)).await? {
            return Ok(());
        }
    }
    Err(lost_races(pool))
}
