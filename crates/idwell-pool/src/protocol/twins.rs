//! Keeping two pools from issuing the same IDs. Two that share a layout and a node are *twins*.

use idwell::internal::issuing::IntegerLayout;
use idwell::internal::words::printable;
use idwell::{Error, ErrorKind, Result};

use super::{Host, catalog, random_name, retirement};
use crate::record::{self, Creation, NodeRange, Pool, overlap};

/// Each lost race is another pool's creation, and a deployment may start many at once.
pub(super) const QUEUE_RACES: usize = 256;

/// Hears what an operator should know of a change.
pub(crate) type Note<'a> = &'a mut dyn FnMut(&str);

/// Stores `pool`, which is to lease the nodes `gained` from now on, above all that retired twins reserved on them.
/// `accept` may refuse the record that results. Returns it as stored, or None if the caller must read it again.
///
/// A swap covers one key, so those who give a layout's pools nodes queue at one. Each first finishes the work of the
/// one before it, which may have died, and only then looks for twins.
pub(super) async fn write(
    host: &impl Host,
    mut pool: Pool,
    gained: &[NodeRange],
    independent: bool,
    note: Note<'_>,
    accept: impl Fn(&Pool) -> Result<()>,
) -> Result<Option<Pool>> {
    let Some(layout) = pool.layout.clone().filter(|_| !independent && !gained.is_empty()) else {
        accept(&pool)?;
        return catalog::write(host, &pool).await;
    };
    let key = record::creation_key(&layout.key());
    let old = host.get(key.clone()).await?;
    let last = old.as_deref().map(|text| Creation::decode(&key, text)).transpose()?;
    if let Some(Creation { pending: Some((name, text)), replaces, .. }) = last {
        host.swap(record::pool_key(&name), replaces, text).await?;
    }
    let (own, others): (Vec<_>, Vec<_>) =
        catalog::list_any(host).await?.into_iter().partition(|(name, _)| *name == pool.name);
    if own.into_iter().next().map(|(_, own)| own).transpose()?.and_then(|own| own.text) != pool.text {
        return Ok(None);
    }
    let readable = || others.iter().filter_map(|(_, other)| other.as_ref().ok());
    check_no_twin(&pool, gained, readable())?;
    for other in readable() {
        let meets = |spent: &record::Spent| gained.iter().any(|&nodes| spent.meets(Some(&layout), nodes));
        if other.spent().any(|spent| spent.until.is_none() && meets(&spent)) {
            return retirement::measure(host, other.clone()).await.map(|_| None);
        }
        pool.record.floor = pool.record.floor.max(retirement::floor_above(other, Some(&layout), gained));
    }

    accept(&pool)?;
    let mine = Creation::of(random_name(host), &pool);
    if !host.swap(key.clone(), old, record::encode(&mine)).await? {
        return Ok(None);
    }
    let stored = catalog::write(host, &pool).await?;
    // Only tidiness: left pending, a pool that someone deleted by hand would come back.
    host.swap(key, Some(record::encode(&mine)), record::encode(&mine.done())).await.ok();
    for unreadable in others.iter().filter_map(|(_, other)| other.as_ref().err()) {
        note(&format!("could not check that one other pool issues different IDs: {unreadable}"));
    }
    match stored {
        Some(stored) => Ok(Some(stored)),
        // The next in the queue may have written it for us.
        None => Ok(catalog::find(host, &pool.name)
            .await?
            .filter(|found| found.record.identity == pool.record.identity)),
    }
}

/// A pool that was moved away still issues, and so is still a twin.
pub(super) fn check_no_twin<'a>(
    pool: &Pool,
    gained: &[NodeRange],
    mut others: impl Iterator<Item = &'a Pool>,
) -> Result<()> {
    let key = |pool: &Pool| pool.layout.as_ref().map(IntegerLayout::key);
    let is_twin = |other: &&Pool| {
        other.is_named()
            && other.name != pool.name
            && (!other.is_retired() || other.moved().is_some())
            && key(other) == key(pool)
            && gained.iter().any(|&nodes| overlap(nodes, other.record.nodes))
    };
    let Some(twin) = others.find(is_twin) else { return Ok(()) };
    let place = twin.moved().map(|moved| format!(", which was moved to {},", printable(&moved.to)));
    let message = format!(
        "{}{} has the same layout and some of the same nodes, so the two could issue equal IDs",
        twin.title(),
        place.unwrap_or_default()
    );
    Err(Error::new(ErrorKind::Conflict, message).with_help(
        "share that pool, give each a node range of its own, or pass --independent if their IDs never meet",
    ))
}
