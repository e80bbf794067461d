//! Creating, reading and advancing pools.

use std::time::Duration;

use idwell::internal::{IntegerLayout, MAX_DRIFT, rough};
use idwell::{Error, ErrorKind, Kind, Result, Timestamp};

use super::{
    Host, RACES, check_offset, clock_offset, list_slots, lost_races, random_name, read_slot, swap_slot,
};
use crate::PoolOptions;
use crate::record::{self, DRIFTS, FORMAT, LIMIT, POOLS, Pool, PoolRecord, Slot, TICKET, UNNAMED, WINDOWS};

const WINDOW: Duration = Duration::from_secs(30);
/// A floor never comes down, so a mistyped ID must not be able to close a pool for years.
const FURTHEST_PAST: Duration = Duration::from_secs(86_400);

pub(crate) async fn read(host: &impl Host, name: &str) -> Result<Pool> {
    Pool::decode(name, &read_text(host, name).await?)
}

async fn read_text(host: &impl Host, name: &str) -> Result<String> {
    host.get(record::pool_key(name)).await?.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("the store has no pool {name:?}"))
            .with_help(format!("check the name and the store, or run: idwell pool create {name} KIND"))
    })
}

/// Reads `known` again, and fails if a generator built for it would no longer fit.
pub(crate) async fn reread(host: &impl Host, known: &Pool) -> Result<Pool> {
    let pool = read(host, &known.name).await?;
    if (&pool.record.layout, pool.max_drift()) == (&known.record.layout, known.max_drift()) {
        return Ok(pool);
    }
    Err(Error::new(ErrorKind::Conflict, format!("{} was made again with other settings", known.title()))
        .with_help("open it again"))
}

pub(crate) async fn list(host: &impl Host) -> Result<Vec<Pool>> {
    let mut records = host.list(POOLS.into()).await?;
    records.sort();
    records.iter().map(|(key, text)| Pool::decode(key.strip_prefix(POOLS).unwrap_or(key), text)).collect()
}

pub(crate) async fn slots(host: &impl Host, pool: &Pool) -> Result<Vec<(u64, Slot)>> {
    list_slots(host, &pool.name).await
}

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
    let floor = options.past.map_or(Ok(0), |id| floor_past(layout.as_ref(), id, now))?.max(floor);
    let record = PoolRecord {
        format: FORMAT,
        identity: random_name(host),
        layout: layout.as_ref().map_or(TICKET.into(), |layout| layout.layout().to_string()),
        nodes: (low, high),
        window_ms: window.as_millis() as u64,
        max_drift_ms: max_drift.as_millis() as u64,
        floor,
        first_floor: floor,
        past: options.past,
    };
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

/// The lowest floor that keeps every ID above `id`.
fn floor_past(layout: Option<&IntegerLayout>, id: u64, now: Timestamp) -> Result<u64> {
    let Some(layout) = layout else {
        return if id < LIMIT - 1 {
            Ok(id + 1)
        } else {
            Err(Error::argument(format!("no ticket is above {id}")))
        };
    };
    let time = layout.scale().time_of(layout.tick_in(id) as u64);
    if time > now.plus(FURTHEST_PAST) {
        return Err(Error::argument(format!(
            "under this layout {id} has the time {time}, more than a day ahead"
        ))
        .with_help("check the ID and the epoch: the pool could issue nothing until then"));
    }
    Ok(layout.tick_in(id) as u64 + 1)
}

/// Stores `draft`, unless a pool of its name exists. Returns the one in the store, and whether it is new.
pub(crate) async fn insert(host: &impl Host, draft: &Pool) -> Result<(Pool, bool)> {
    if host.swap(record::pool_key(&draft.name), None, record::encode(&draft.record)).await? {
        return Ok((draft.clone(), true));
    }
    Ok((read(host, &draft.name).await?, false))
}

/// Creates a named pool. Returns false if the same one exists.
pub(crate) async fn create(host: &impl Host, draft: &Pool, independent: bool) -> Result<bool> {
    let (pool, is_new) = match host.get(record::pool_key(&draft.name)).await? {
        Some(text) => (Pool::decode(&draft.name, &text)?, false),
        None => {
            if draft.layout.is_some() {
                // The floor is this clock's time, so a wrong clock must not set it.
                check_offset(host, draft, clock_offset(host).await?)?;
                if !independent {
                    check_no_twin(draft, &list(host).await?)?;
                }
            }
            insert(host, draft).await?
        }
    };
    let settings = |Pool { record, .. }: &Pool| {
        [
            format!("the kind {}", record.layout),
            format!("the node range {}-{}", record.nodes.0, record.nodes.1),
            format!("a window of {}ms", record.window_ms),
            format!("a drift of {}ms", record.max_drift_ms),
            record.past.map_or("no ID to be past".into(), |id| format!("a start past {id}")),
        ]
    };
    match settings(&pool).into_iter().zip(settings(draft)).find(|(has, asked)| has != asked) {
        None => Ok(is_new),
        Some((has, asked)) => {
            Err(Error::new(ErrorKind::Conflict, format!("{} exists with {has}, not {asked}", pool.title()))
                .with_help("a pool's settings never change; choose another name"))
        }
    }
}

fn check_no_twin(draft: &Pool, pools: &[Pool]) -> Result<()> {
    let key = |pool: &Pool| pool.layout.as_ref().map(IntegerLayout::key);
    let (low, high) = draft.record.nodes;
    let overlaps = |pool: &Pool| pool.record.nodes.0 <= high && low <= pool.record.nodes.1;
    match pools.iter().find(|pool| pool.is_named() && pool.name != draft.name && key(pool) == key(draft) && overlaps(pool)) {
        None => Ok(()),
        Some(twin) => Err(Error::new(
            ErrorKind::Conflict,
            format!("{} has the same layout and some of the same nodes, so the two could issue equal IDs", twin.title()),
        )
        .with_help("share that pool, give each a node range of its own, or pass --independent if their IDs never meet")),
    }
}

/// Gives a pool a new identity, and raises its floor past `past`, or past all that a lost reservation can cover.
pub(crate) async fn advance(host: &impl Host, name: &str, past: Option<u64>) -> Result<()> {
    let mut lost = 0;
    let pool = loop {
        let old = read_text(host, name).await?;
        let mut pool = Pool::decode(name, &old)?;
        let floor = match (&pool.layout, past) {
            (layout, Some(id)) => floor_past(layout.as_ref(), id, host.now())?,
            (Some(layout), None) => {
                check_offset(host, &pool, clock_offset(host).await?)?;
                // A span has two ticks at least, however short the window.
                let reach = pool.window().max(2 * layout.scale().tick()) + 2 * pool.max_drift();
                layout.scale().tick_of(host.now().plus(reach)).max(0) as u64 + 2
            }
            (None, None) => {
                return Err(Error::argument(format!(
                    "{} issues tickets, which have no clock to advance by",
                    pool.title()
                ))
                .with_help("pass --past with a number above every ticket issued or reserved"));
            }
        };
        pool.record.floor = pool.record.floor.max(floor);
        pool.record.identity = random_name(host);
        if host.swap(record::pool_key(name), Some(old), record::encode(&pool.record)).await? {
            break pool;
        }
        lost += 1;
        if lost == RACES {
            return Err(lost_races(&pool));
        }
    };
    if pool.layout.is_some() {
        return Ok(());
    }
    // A ticket generator reads the pool only after its swap fails, so the slot must change too.
    for _ in 0..RACES {
        let slot = read_slot(host, name, 0).await?;
        if swap_slot(host, name, 0, &slot, &Slot::new(slot.end.max(pool.record.floor), None)).await? {
            return Ok(());
        }
    }
    Err(lost_races(&pool))
}
