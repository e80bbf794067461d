//! Creating pools, and keeping two from issuing the same IDs.

use std::time::Duration;

use idwell::internal::issuing::IntegerLayout;
use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Kind, Result};

use super::{Host, catalog, check_offset, history, lost_races, random_name, witness};
use crate::PoolOptions;
use crate::record::{self, Creation, DRIFTS, FORMAT, Pool, PoolRecord, TICKET, UNNAMED, WINDOWS};

const WINDOW: Duration = Duration::from_secs(30);
const MAX_DRIFT: Duration = Duration::from_secs(10);
/// Each lost race is another pool's creation, and a deployment may start many at once.
const CREATION_RACES: usize = 256;

/// Hears what an operator should know of a creation.
pub(crate) type Note<'a> = &'a mut dyn FnMut(&str);

/// The pool that these settings describe. It asks nothing of the store, so a bad call leaves no trace there.
pub(crate) fn draft(host: &impl Host, name: &str, kind: &Kind, options: &PoolOptions) -> Result<Pool> {
    let layout = match (kind, kind.integer_layout()) {
        (_, Some(layout)) => Some(IntegerLayout::new(&layout)?),
        (Kind::Ticket, _)
            if options.node_range.is_none() && options.window.or(options.max_drift).is_none() =>
        {
            None
        }
        (Kind::Ticket, _) => return Err(Error::argument("tickets use no node range, window or drift")),
        _ => {
            return Err(Error::argument(format!("a pool cannot issue {kind}")).with_help(
                "a pool issues tickets, or integers of a preset or layout; other kinds need none",
            ));
        }
    };
    if options.strict && layout.is_some() {
        return Err(Error::argument("only a ticket pool can be strict")
            .with_help("leave it out: a Snowflake pool skips what a failover may have lost by itself"));
    }
    let (window, max_drift) = (options.window.unwrap_or(WINDOW), options.max_drift.unwrap_or(MAX_DRIFT));
    for (what, value, allowed) in [("window", window, WINDOWS), ("drift", max_drift, DRIFTS)] {
        if !allowed.contains(&value) {
            return Err(Error::argument(format!(
                "the {what} must be from {} to 1d",
                rough(*allowed.start())
            )));
        }
    }
    let last_node = layout.as_ref().map_or(0, IntegerLayout::last_node);
    let (low, high) = options.node_range.clone().map_or((0, last_node), |range| range.into_inner());
    if low > high || high > last_node {
        return Err(Error::argument(format!(
            "{low}-{high} is not a range within the nodes of {kind}, 0-{last_node}"
        )));
    }
    let now = host.now();
    let floor = match &layout {
        Some(layout) => {
            layout.check_alive(now).map_err(|error| error.with_kind(ErrorKind::InvalidArgument))?;
            layout.scale().tick_of(now) as u64
        }
        None => 1,
    };
    let floor = options.past.map_or(Ok(0), |id| catalog::floor_past(layout.as_ref(), id, now))?.max(floor);
    let mut record = PoolRecord {
        format: FORMAT,
        identity: random_name(host),
        layout: layout.as_ref().map_or(TICKET.into(), |layout| layout.layout().to_string()),
        nodes: (low, high),
        window_ms: window.as_millis() as u64,
        max_drift_ms: max_drift.as_millis() as u64,
        floor,
        first_floor: floor,
        past: options.past,
        strict_era: None,
    };
    if options.strict {
        record.confine_to(None);
    }
    Ok(Pool { name: name.into(), record, layout })
}

/// The pool that a bare `layout` leases from. Its floor is zero, so that one wild clock cannot spoil it.
pub(crate) fn draft_unnamed(host: &impl Host, layout: &IntegerLayout) -> Result<Pool> {
    layout.check_alive(host.now())?;
    let mut pool = draft(
        host,
        &format!("{UNNAMED}{}", layout.key()),
        &layout.layout().clone().into(),
        &PoolOptions::new(),
    )?;
    pool.record.floor = 0;
    Ok(pool)
}

/// Stores `draft`, unless a pool of its name exists. Returns the one in the store, and whether it is new.
pub(crate) async fn insert(host: &impl Host, draft: &Pool) -> Result<(Pool, bool)> {
    if host.swap(record::pool_key(&draft.name), None, record::encode(&draft.record)).await? {
        return Ok((draft.clone(), true));
    }
    Ok((catalog::read(host, &draft.name).await?, false))
}

/// Creates a named pool. Returns false if the same one exists.
pub(crate) async fn create(
    host: &impl Host,
    draft: &Pool,
    independent: bool,
    note: Note<'_>,
) -> Result<bool> {
    let (pool, is_new) = match host.get(record::pool_key(&draft.name)).await? {
        Some(text) => (Pool::decode(&draft.name, &text)?, false),
        None => create_missing(host, draft.clone(), independent, note).await?,
    };
    let settings = |pool: &Pool| {
        let Pool { record, .. } = pool;
        [
            format!("the kind {}", record.layout),
            format!("--node-range {}-{}", record.nodes.0, record.nodes.1),
            format!("--window {}ms", record.window_ms),
            format!("--max-drift {}ms", record.max_drift_ms),
            record.past.map_or("no --past".into(), |id| format!("--past {id}")),
            if pool.is_strict() { "--strict" } else { "no --strict" }.into(),
        ]
    };
    match settings(&pool).into_iter().zip(settings(draft)).find(|(has, asked)| has != asked) {
        None => Ok(is_new),
        Some((has, asked)) => {
            let message = format!("{} already exists with {has}; this call has {asked}", pool.title());
            Err(Error::new(ErrorKind::Conflict, message)
                .with_help("a pool's settings never change; choose another name"))
        }
    }
}

async fn create_missing(
    host: &impl Host,
    mut draft: Pool,
    independent: bool,
    note: Note<'_>,
) -> Result<(Pool, bool)> {
    // This also records the store's history, so that any backup with a pool in it can be told for one.
    let view = history::look_before_creating(host).await?;
    let Some(layout) = &draft.layout else {
        if draft.is_strict() {
            draft.record.confine_to(view.era_id());
            if view.era.is_none() {
                note(
                    "--strict does nothing here: a SQLite file has no failover, and failover=lossless hides one",
                );
            }
        }
        let (pool, is_new) = insert(host, &draft).await?;
        if is_new {
            witness::settle(host, &view, &pool.name, pool.record.floor).await?;
        }
        return Ok((pool, is_new));
    };
    // The floor is this clock's time, so a wrong clock must not set it.
    check_offset(host, &draft, &view)?;
    if independent {
        insert(host, &draft).await
    } else {
        insert_without_twin(host, &draft, &layout.key(), note).await
    }
}

/// A swap covers one key, so the creators of a layout's pools queue at one. Each first finishes the work of the one
/// before it, which may have died, and only then looks for twins.
async fn insert_without_twin(
    host: &impl Host,
    draft: &Pool,
    layout_key: &str,
    note: Note<'_>,
) -> Result<(Pool, bool)> {
    let key = record::creation_key(layout_key);
    for _ in 0..CREATION_RACES {
        let old = host.get(key.clone()).await?;
        let last = old.as_deref().map(|text| Creation::decode(&key, text)).transpose()?;
        if let Some((name, text)) = last.and_then(|last| last.pending) {
            host.swap(record::pool_key(&name), None, text).await?;
        }
        let pools = catalog::list(host).await?;
        if let Some((_, pool)) = pools.iter().find(|(name, _)| *name == draft.name) {
            return Ok((pool.clone()?, false));
        }
        check_no_twin(draft, pools.iter().filter_map(|(_, pool)| pool.as_ref().ok()))?;

        let pending = Some((draft.name.clone(), record::encode(&draft.record)));
        let mine = Creation { format: FORMAT, id: random_name(host), pending };
        if host.swap(key.clone(), old, record::encode(&mine)).await? {
            let (pool, is_new) = insert(host, draft).await?;
            // Only tidiness: left pending, a pool that someone deleted by hand would come back.
            let done = record::encode(&Creation { pending: None, ..mine.clone() });
            host.swap(key, Some(record::encode(&mine)), done).await.ok();
            for unreadable in pools.iter().filter_map(|(_, pool)| pool.as_ref().err()) {
                note(&format!("could not check that one other pool issues different IDs: {unreadable}"));
            }
            let is_mine = is_new || pool.record == draft.record;
            return Ok((pool, is_mine));
        }
    }
    Err(lost_races(draft))
}

fn check_no_twin<'a>(draft: &Pool, mut pools: impl Iterator<Item = &'a Pool>) -> Result<()> {
    let key = |pool: &Pool| pool.layout.as_ref().map(IntegerLayout::key);
    let (low, high) = draft.record.nodes;
    let overlaps = |pool: &Pool| pool.record.nodes.0 <= high && low <= pool.record.nodes.1;
    let Some(twin) = pools.find(|pool| pool.is_named() && key(pool) == key(draft) && overlaps(pool)) else {
        return Ok(());
    };
    let message = format!(
        "{} has the same layout and some of the same nodes, so the two could issue equal IDs",
        twin.title()
    );
    Err(Error::new(ErrorKind::Conflict, message).with_help(
        "share that pool, give each a node range of its own, or pass --independent if their IDs never meet",
    ))
}
