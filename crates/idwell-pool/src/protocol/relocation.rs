//! Moving a pool to another store: it is retired here, and then created there above all that it reserved.

use idwell::internal::words::printable;
use idwell::{Error, ErrorKind, Result};

use super::creation::{self, Origin};
use super::twins::{self, Note};
use super::{Host, RACES, catalog, history, list_slots, lost_races, random_name, retirement, slot_swap};
use crate::record::{self, Arrival, Move, Pool, Slot};
use crate::store::Swap;

/// The store that a pool moves to.
pub(crate) struct Destination<'a, H> {
    pub host: &'a H,
    /// For people.
    pub name: &'a str,
    /// Whether the pool may have a twin there.
    pub independent: bool,
}

/// Moves the pool `name`, or finishes its move. Returns false if that was done already.
pub(crate) async fn relocate<H: Host>(
    here: &H,
    name: &str,
    to: &Destination<'_, H>,
    note: Note<'_>,
) -> Result<bool> {
    let mut races = 0;
    loop {
        let mut pool = catalog::read_any(here, name).await?;
        match pool.moved().cloned() {
            None => depart(here, &pool, to).await?,
            Some(moved) if to.host.get(record::arrival_key(name, &moved.id)).await?.is_none() => {
                let message = format!("{} went to another store, {}", pool.title(), printable(&moved.to));
                return Err(Error::new(ErrorKind::Conflict, message).with_help(
                    "give the URL that the first move had, with its options; then move it on from there",
                ));
            }
            Some(moved) if moved.done => return Ok(false),
            Some(_) if !retirement::is_measured(&pool) => {
                drop(retirement::measure(here, pool.clone()).await?)
            }
            Some(moved) => {
                arrive(here, &pool, &moved, to, note).await?;
                pool.record
                    .retired
                    .iter_mut()
                    .for_each(|retired| retired.moved = Some(Move { done: true, ..moved.clone() }));
                if catalog::write(here, &pool).await?.is_some() {
                    return Ok(true);
                }
            }
        }
        races += 1;
        if races == RACES {
            return Err(lost_races(&pool));
        }
    }
}

/// Marks the pool as moved, once both stores have passed every check that can be made first.
async fn depart<H: Host>(here: &H, pool: &Pool, to: &Destination<'_, H>) -> Result<()> {
    catalog::check_in_service(pool)?;
    match catalog::find(to.host, &pool.name).await? {
        Some(former) if former.is_retired() => {
            creation::check_may_follow(&former, Origin::Moved(pool.record.life.as_deref()))?;
            retirement::measure(to.host, former).await?;
        }
        Some(other) => return Err(occupied(pool, &other, to.name)),
        None => {}
    }
    creation::look(to.host, pool).await?;
    if pool.layout.is_some() && !to.independent {
        let others = catalog::list_any(to.host).await?;
        let readable = others.iter().filter_map(|(_, other)| other.as_ref().ok());
        twins::check_no_twin(pool, &[pool.record.nodes], readable)
            .map_err(|error| error.within(format_args!("in {}", to.name)))?;
    }
    retirement::measure(here, pool.clone()).await?;
    retirement::check_can_leave(here, pool, &[pool.record.nodes], true).await?;
    let moved = Move { to: to.name.into(), id: format!("{:016x}", here.random()), done: false };
    to.host.swap(record::arrival_key(&pool.name, &moved.id), None, record::encode(&Arrival::NEW)).await?;
    retirement::mark(here, pool, Some(moved)).await.map(drop)
}

/// Creates the pool there. Its assignments and counters go first, under keys that nobody uses before it exists.
async fn arrive<H: Host>(
    here: &H,
    pool: &Pool,
    moved: &Move,
    to: &Destination<'_, H>,
    note: Note<'_>,
) -> Result<()> {
    let mut draft = Pool { text: None, ..pool.clone() };
    let until = draft.record.retired.take().and_then(|retired| retired.until).unwrap_or(0);
    (draft.record.identity, draft.record.life) = (random_name(here), Some(moved.id.clone()));
    if draft.template.is_none() {
        draft.record.floor = draft.record.floor.max(until);
    }
    let view = creation::look(to.host, &draft).await?;
    to.host.swap_each(belongings(here, pool, &draft).await?).await?;
    let origin = Origin::Moved(pool.record.life.as_deref());
    let found = creation::install(to.host, &view, &draft, origin, to.independent, note).await?;
    if found.record.life != draft.record.life {
        return Err(occupied(pool, &found, to.name));
    }
    // A failover there could have lost the copies and kept the pool.
    history::confirm(to.host, &view).await.map(drop)
}

/// The writes that copy the assignments or counters of `pool` to `draft`, each unless it is there.
async fn belongings(here: &impl Host, pool: &Pool, draft: &Pool) -> Result<Vec<Swap>> {
    if pool.template.is_none() {
        // An unassignment that was under way may have come after the ends were read, so its end must go along too.
        let is_owners = |slot: &Slot| slot.label().is_some() || slot.last_label().is_some();
        let assigned = list_slots(here, pool).await?.into_iter().filter(|(_, slot)| is_owners(slot));
        return Ok(assigned.map(|(node, slot)| slot_swap(draft, node, &Slot::default(), &slot)).collect());
    }
    let [from, to] = [pool, draft].map(|pool| record::counters_prefix(&pool.home()));
    let copy = |(key, new): (String, String)| Swap { key: key.replacen(&from, &to, 1), old: None, new };
    Ok(here.list(from.clone()).await?.into_iter().map(copy).collect())
}

fn occupied(pool: &Pool, other: &Pool, store: &str) -> Error {
    if other.record.identity == pool.record.identity {
        return Error::new(
            ErrorKind::Conflict,
            format!("{store} is the store of {}, or a copy of it", pool.title()),
        )
        .with_help("name another store; in a copy, retire the pool first");
    }
    Error::new(ErrorKind::Conflict, format!("{store} already has a {}", pool.title()))
        .with_help("retire that one, and run this again: the pool then starts above both")
}
