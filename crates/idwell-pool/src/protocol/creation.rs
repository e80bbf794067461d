//! Creating a pool, above all that an earlier one of its name reserved.

use idwell::internal::words::quoted;
use idwell::{Error, ErrorKind, Result};

use super::history::{self, View};
use super::twins::{self, Note, QUEUE_RACES};
use super::{Host, catalog, check_offset, lost_races, retirement, series, witness};
use crate::record::{Pool, Spent};

/// Where a new pool comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Settings,
    /// Another store, in which it had this life.
    Moved(Option<&'a str>),
}

/// Stores `draft`, unless a pool of its name exists. Returns the one in the store.
pub(crate) async fn insert(host: &impl Host, draft: &Pool) -> Result<Pool> {
    match catalog::write(host, draft).await? {
        Some(pool) => Ok(pool),
        None => catalog::read(host, &draft.name).await,
    }
}

/// Creates a named pool. Returns false if the same one exists.
pub(crate) async fn create(
    host: &impl Host,
    draft: &Pool,
    independent: bool,
    note: Note<'_>,
) -> Result<bool> {
    let pool = match catalog::find(host, &draft.name).await?.filter(|pool| !pool.is_retired()) {
        Some(pool) => pool,
        None => {
            let view = look(host, draft).await?;
            install(host, &view, draft, Origin::Settings, independent, note).await?
        }
    };
    check_same_settings(&pool, draft).map(|()| pool.record.identity == draft.record.identity)
}

/// This also records the store's history, so that any backup with a pool in it can be told for one.
pub(super) async fn look(host: &impl Host, draft: &Pool) -> Result<View> {
    let view = history::look_before_creating(host).await?;
    // A floor comes from this clock's time or date, so a wrong clock must not set it.
    if draft.layout.is_some() || draft.template.is_some() {
        check_offset(host, draft, &view)?;
    }
    Ok(view)
}

/// Stores `draft`, unless a pool of its name is in service. Returns the one in the store.
pub(super) async fn install(
    host: &impl Host,
    view: &View,
    draft: &Pool,
    origin: Origin<'_>,
    independent: bool,
    note: Note<'_>,
) -> Result<Pool> {
    for _ in 0..QUEUE_RACES {
        let mut pool = draft.clone();
        match catalog::find(host, &draft.name).await? {
            Some(found) if !found.is_retired() => return Ok(found),
            // Another run of this move has brought it, and it may have been retired or moved on since.
            Some(found) if matches!(origin, Origin::Moved(_)) && found.record.life == draft.record.life => {
                return Ok(found);
            }
            Some(former) => {
                check_may_follow(&former, origin)?;
                if !retirement::is_measured(&former) {
                    retirement::measure(host, former).await?;
                    continue;
                }
                follow(host, view, &mut pool, &former, origin)?;
            }
            None => {}
        }
        if pool.is_strict() {
            pool.record.confine_to(view.era_id());
        }
        let nodes = [pool.record.nodes];
        let Some(pool) = twins::write(host, pool, &nodes, independent, note, |_| Ok(())).await? else {
            continue;
        };
        if matches!(origin, Origin::Settings) {
            note_other_layouts(&pool, note);
        }
        if pool.layout.is_none() {
            note_if_strict_is_idle(&pool, view, note);
            witness::settle(host, view, &pool.name, pool.record.floor).await?;
        }
        return Ok(pool);
    }
    Err(lost_races(draft))
}

/// A floor is a tick, so it cannot keep a pool clear of IDs that another layout or epoch made.
fn note_other_layouts(pool: &Pool, note: Note<'_>) {
    let is_other =
        |spent: &Spent| spent.until > Some(spent.from) && !spent.meets(pool.layout.as_ref(), spent.nodes);
    if let Some(spent) = pool.spent().find(is_other).filter(|_| pool.record.past.is_none()) {
        note(&format!(
            "an earlier {} issued IDs of another kind, {}, and this one could issue the same numbers; if those are \
             still in use, retire it, and create it with --past and the largest of them",
            pool.title(),
            spent.layout
        ));
    }
}

pub(super) fn note_if_strict_is_idle(pool: &Pool, view: &View, note: Note<'_>) {
    if pool.is_strict() && view.era.is_none() {
        note("--strict does nothing here: a SQLite file has no failover, and failover=lossless hides one");
    }
}

/// A pool that was moved away still issues, so only another move may take its name.
pub(super) fn check_may_follow(former: &Pool, origin: Origin<'_>) -> Result<()> {
    match (former.moved(), origin) {
        (None, _) => Ok(()),
        (Some(moved), Origin::Moved(life)) if moved.done || life == Some(&moved.id) => Ok(()),
        _ => catalog::check_in_service(former).map_err(|error| error.with_kind(ErrorKind::Conflict)),
    }
}

/// Makes `pool` the successor of the retired pool of its name.
fn follow(host: &impl Host, view: &View, pool: &mut Pool, former: &Pool, origin: Origin<'_>) -> Result<()> {
    pool.text.clone_from(&former.text);
    match origin {
        // It comes back, and knows all that it did here.
        Origin::Moved(Some(life)) if former.moved().is_some_and(|moved| moved.id == life) => return Ok(()),
        Origin::Moved(_) => {}
        Origin::Settings => pool.record.life = Some(format!("{:016x}", host.random())),
    }
    former.spent().for_each(|spent| spent.join(&mut pool.record.spent));
    let floor = retirement::floor_above(former, pool.layout.as_ref(), &[pool.record.nodes]);
    if pool.template.is_none() {
        pool.record.floor = pool.record.floor.max(floor);
        return Ok(());
    }
    let now = series::latest_period(host, pool, view)?;
    let date_parts = |pool: &Pool| pool.template.as_ref().map(|template| template.date_parts());
    let was_used = former.record.retired.as_ref().is_some_and(|retired| retired.until > Some(0));
    let goes_on = matches!(origin, Origin::Settings) && was_used && date_parts(pool) == date_parts(former);
    match (&mut pool.record.series, &former.record.series) {
        // With the same periods, each counter goes on from where it was.
        (Some(series), Some(earlier)) if goes_on => {
            series.skipped = earlier.skipped;
            earlier.floors.iter().for_each(|&(period, floor)| series.raise(period, floor));
            pool.record.life.clone_from(&former.record.life);
        }
        (series, _) => series.iter_mut().for_each(|series| series.raise(now, floor)),
    }
    Ok(())
}

fn check_same_settings(pool: &Pool, draft: &Pool) -> Result<()> {
    let settings = |pool: &Pool| {
        let (record, series) = (&pool.record, pool.record.series.as_ref());
        [
            format!("the kind {}", record.layout),
            series.map_or("no --template".into(), |series| format!("--template {:?}", series.template)),
            series.map_or(String::new(), |series| format!("--tz {}", quoted(&series.tz))),
            format!("--node-range {}-{}", record.nodes.0, record.nodes.1),
            format!("--window {}ms", record.window_ms),
            format!("--max-drift {}ms", record.max_drift_ms),
            record.past.map_or("no --past".into(), |id| format!("--past {id}")),
            if pool.is_strict() { "--strict" } else { "no --strict" }.into(),
        ]
    };
    let Some((has, asked)) =
        settings(pool).into_iter().zip(settings(draft)).find(|(has, asked)| has != asked)
    else {
        return Ok(());
    };
    let message = format!("{} already exists with {has}; this call has {asked}", pool.title());
    Err(Error::new(ErrorKind::Conflict, message).with_help(
        "give its present settings; or change them with pool alter, or pool retire and then create",
    ))
}
