//! Reading pools.

use std::time::Duration;

use idwell::internal::issuing::IntegerLayout;
use idwell::{Error, ErrorKind, Result, Timestamp};

use super::Host;
use crate::record::{self, LIMIT, POOLS, Pool};

/// A floor never comes down, so a mistyped ID must not be able to close a pool for years.
const FURTHEST_PAST: Duration = Duration::from_secs(86_400);

pub(crate) async fn read(host: &impl Host, name: &str) -> Result<Pool> {
    Pool::decode(name, &read_text(host, name).await?)
}

pub(super) async fn read_text(host: &impl Host, name: &str) -> Result<String> {
    host.get(record::pool_key(name)).await?.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("the store has no pool {name:?}"))
            .with_help(format!("check the name and the store, or run: idwell pool create {name} KIND; add --past if it once existed"))
    })
}

/// Reads `known` again, and fails if a generator built for it would no longer fit.
pub(super) async fn reread(host: &impl Host, known: &Pool) -> Result<Pool> {
    let pool = read(host, &known.name).await?;
    check_fits(&pool, known).map(|()| pool)
}

pub(super) fn check_fits(pool: &Pool, known: &Pool) -> Result<()> {
    if (&pool.record.layout, pool.max_drift()) == (&known.record.layout, known.max_drift()) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Conflict, format!("{} was made again with other settings", known.title()))
        .with_help("open it again"))
}

/// Every pool's name, in order, with the pool or with why its record cannot be read.
pub(crate) async fn list(host: &impl Host) -> Result<Vec<(String, Result<Pool>)>> {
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
