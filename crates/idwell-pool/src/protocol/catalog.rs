//! Reading and writing pools' records.

use std::time::Duration;

use idwell::internal::issuing::IntegerLayout;
use idwell::internal::words::printable;
use idwell::{Error, ErrorKind, Result, Timestamp};

use super::{Host, RETRY};
use crate::record::{self, LIMIT, POOLS, Pool};

/// A floor never comes down, so a mistyped ID must not be able to close a pool for years.
const FURTHEST_PAST: Duration = Duration::from_secs(86_400);

/// The pool `name`, unless it is retired.
pub(crate) async fn read(host: &impl Host, name: &str) -> Result<Pool> {
    let pool = read_any(host, name).await?;
    check_in_service(&pool).map(|()| pool)
}

/// The pool `name`, even if it is retired.
pub(crate) async fn read_any(host: &impl Host, name: &str) -> Result<Pool> {
    find(host, name).await?.ok_or_else(|| missing(name))
}

pub(crate) async fn find(host: &impl Host, name: &str) -> Result<Option<Pool>> {
    host.get(record::pool_key(name)).await?.map(|text| Pool::decode(name, &text)).transpose()
}

pub(crate) fn missing(name: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("the store has no pool {name:?}")).with_help(format!(
        "check the name and the store, or run: idwell pool create {name} KIND; add --past if it once existed"
    ))
}

pub(crate) fn check_in_service(pool: &Pool) -> Result<()> {
    let (name, title) = (&pool.name, pool.title());
    let (message, help) = match pool.moved() {
        Some(moved) if moved.done => {
            (format!("{title} was moved to {}", printable(&moved.to)), "use it in that store".into())
        }
        Some(moved) => (
            format!(
                "{title} is being moved to {}{}",
                printable(&moved.to),
                how_far(pool).unwrap_or_default()
            ),
            format!("if that was cut off, finish it with: idwell pool move {name} --to URL"),
        ),
        None if pool.is_retired() => (
            format!("{title} is retired"),
            format!("to go on above its last ID, run: idwell pool create {name} KIND"),
        ),
        None => return Ok(()),
    };
    Err(Error::new(ErrorKind::NotFound, message).with_help(help))
}

/// For an operator who must start a new pool above this one, because the store that it was going to is gone.
fn how_far(pool: &Pool) -> Option<String> {
    let until = pool.record.retired.as_ref()?.until.filter(|_| pool.layout.is_none())?;
    Some(format!(", and has issued no number above {}", until.saturating_sub(1)))
}

/// Reads `known` again, and fails if a generator built for it would no longer fit.
pub(super) async fn reread(host: &impl Host, known: &Pool) -> Result<Pool> {
    let pool = read(host, &known.name).await?;
    check_fits(&pool, known).map(|()| pool)
}

pub(crate) fn check_fits(pool: &Pool, known: &Pool) -> Result<()> {
    let shape = |Pool { record, .. }: &Pool| {
        (
            record.layout.clone(),
            record.series.as_ref().map(|series| (series.template.clone(), series.tz.clone())),
        )
    };
    if shape(pool) == shape(known) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Conflict, format!("{} was made again with other settings", known.title()))
        .with_help("open it again"))
}

/// Reads `known` again, and fails if it was advanced, altered or retired since.
///
/// A grant counts only after this: whoever retires nodes reads their slots once, and would miss a later write.
pub(super) async fn confirm(host: &impl Host, known: &Pool) -> Result<Pool> {
    let pool = read(host, &known.name).await?;
    if pool.record.identity == known.record.identity {
        return Ok(pool);
    }
    Err(Error::new(ErrorKind::Busy, format!("{} was changed during a request", known.title()))
        .with_retry_after(RETRY))
}

/// Stores `pool` in place of the text that it was read from. Returns it as stored, or None if another was first.
pub(super) async fn write(host: &impl Host, pool: &Pool) -> Result<Option<Pool>> {
    let text = pool.record.encode();
    let is_swapped = host.swap(record::pool_key(&pool.name), pool.text.clone(), text.clone()).await?;
    Ok(is_swapped.then(|| Pool { text: Some(text), ..pool.clone() }))
}

/// As [`list_any`], without the retired pools.
pub(crate) async fn list(host: &impl Host) -> Result<Vec<(String, Result<Pool>)>> {
    let mut pools = list_any(host).await?;
    pools.retain(|(_, pool)| !pool.as_ref().is_ok_and(Pool::is_retired));
    Ok(pools)
}

/// Every pool's name, in order, with the pool or with why its record cannot be read.
pub(crate) async fn list_any(host: &impl Host) -> Result<Vec<(String, Result<Pool>)>> {
    let mut records = host.list(POOLS.into()).await?;
    records.sort();
    let decode = |(key, text): &(String, String)| {
        let name = key.strip_prefix(POOLS).unwrap_or(key);
        (name.to_owned(), Pool::decode(name, text))
    };
    Ok(records.iter().map(decode).collect())
}

/// The lowest floor that keeps every ID above `id`.
pub(super) fn floor_past(layout: Option<&IntegerLayout>, id: u64, now: Timestamp) -> Result<u64> {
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
