//! Checking pools, and making them safe again after their store has lost writes.

use std::fmt;

use idwell::internal::words::{printable, rough};
use idwell::{Error, Result, Timestamp};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::connection::check_pool_name;
use crate::live::run;
use crate::protocol::{advance, catalog, standing};
use crate::record::{Pool, UNNAMED};
use crate::{AdvanceOptions, Connection, PoolInfo};

/// Whether a pool could issue now.
///
/// It serializes as the JSON of `idwell pool check`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PoolCheck {
    /// None for a pool in the store `local` that a bare layout leases from.
    pub name: Option<String>,
    /// Whether a generator that opened now could issue, or else why not.
    pub ready: Result<()>,
    /// When the store's history last changed, as at a failover.
    pub history_changed: Option<Timestamp>,
    /// What an operator should know although the pool is ready, in words.
    pub notice: Option<String>,
}

/// The outcome of an advance. It displays as a line for people.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Advanced {
    /// The pool afterwards. Its [`paused_until`](PoolInfo::paused_until) says when it issues again.
    pub pool: PoolInfo,
    /// False if the pool was already that far, and not stopped.
    pub has_changed: bool,
}

impl Connection {
    /// Whether a generator that opened the pool `name` now could issue. It uses up no ID and holds no slot.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a name that no pool can have. Any other fault, such as a
    /// pool that is missing, is in [`PoolCheck::ready`].
    pub fn check(&self, name: &str) -> Result<PoolCheck> {
        check_pool_name(name).map(|()| self.check_one(name.into(), self.read(name)))
    }

    /// As [`check`](Self::check), for every pool.
    ///
    /// # Errors
    /// If the pools cannot be listed.
    pub fn check_all(&self) -> Result<Vec<PoolCheck>> {
        Ok(run(catalog::list(&self.host))?
            .into_iter()
            .map(|(name, pool)| self.check_one(name, pool))
            .collect())
    }

    fn check_one(&self, name: String, pool: Result<Pool>) -> PoolCheck {
        let name = Some(name).filter(|name| !name.starts_with(UNNAMED));
        match pool.and_then(|pool| run(standing::check(&self.host, &pool))) {
            Ok((standing, ready)) => {
                PoolCheck { name, ready, history_changed: standing.history_changed, notice: standing.warning }
            }
            Err(error) => PoolCheck { name, ready: Err(error), history_changed: None, notice: None },
        }
    }

    /// As [`advance_with`](Self::advance_with), with only an ID to be past.
    ///
    /// # Errors
    /// As [`advance_with`](Self::advance_with).
    pub fn advance(&self, name: &str, past: Option<u64>) -> Result<()> {
        check_pool_name(name)?;
        run(advance::advance(&self.host, name, &AdvanceOptions { past, skip: None })).map(drop)
    }

    /// Makes a pool safe again after its store has lost writes, and lets a stopped one go on.
    ///
    /// A Snowflake pool skips all the ticks that a lost span could cover, and so issues nothing for its window plus
    /// twice its drift. Running generators notice at their next renewal, or for tickets within 10 s.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for tickets with neither option, a stopped
    /// pool that `past` alone would not move, Snowflakes with `skip`, or
    /// a Snowflake more than a day ahead; [`Clock`](crate::ErrorKind::Clock) if this clock is far from the store's; and
    /// those of [`pool`](Self::pool).
    pub fn advance_with(&self, name: &str, options: &AdvanceOptions) -> Result<Advanced> {
        let pool = self.read_any(name)?;
        if pool.layout.is_some() && options.skip.is_some() {
            return Err(Error::argument(format!(
                "--skip is for tickets, and {} issues Snowflakes",
                pool.title()
            ))
            .with_help("leave it out: the pool skips all that may be lost"));
        }
        self.advance_one(name, options)
    }

    /// As [`advance_with`](Self::advance_with), for every pool. `skip` is for those that issue tickets.
    ///
    /// A pool that fails does not keep the others from being advanced.
    ///
    /// # Errors
    /// If the pools cannot be listed, or the options do not suit them all. Nothing is changed then.
    pub fn advance_all(&self, options: &AdvanceOptions) -> Result<Vec<Result<Advanced>>> {
        let pools = run(catalog::list(&self.host))?;
        let readable: Vec<_> = pools.iter().filter_map(|(_, pool)| pool.as_ref().ok()).collect();
        advance::check_all(&readable, options, Timestamp::now())?;
        let advance = |(name, pool): (String, Result<Pool>)| {
            let title = pool?.title();
            self.advance_one(&name, options).map_err(|error| error.within(format_args!("advancing {title}")))
        };
        Ok(pools.into_iter().map(advance).collect())
    }

    fn advance_one(&self, name: &str, options: &AdvanceOptions) -> Result<Advanced> {
        let has_changed = run(advance::advance(&self.host, name, options))?;
        let pool = run(catalog::read_any(&self.host, name)).and_then(|pool| self.describe(&pool));
        let unshown = |error: Error| {
            error.within("it was advanced, but cannot be shown").with_help("run: idwell pool check")
        };
        Ok(Advanced { pool: pool.map_err(unshown)?, has_changed })
    }
}

impl fmt::Display for Advanced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = match &self.pool.name {
            Some(name) => format!("pool:{}", printable(name)),
            None => format!("this host's pool for {}", self.pool.kind),
        };
        if self.has_changed {
            write!(f, "advanced {title}")?;
        } else {
            write!(f, "nothing changed: {title} was already that far")?;
        }
        if let Some(next) = self.pool.next_ticket {
            write!(f, "; its next block starts at {next}")?;
        }
        if let Some(until) = self.pool.paused_until {
            write!(f, "; it is paused for {}, until {until:.0}", rough(until.since(Timestamp::now())))?;
        }
        Ok(())
    }
}

impl Serialize for PoolCheck {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("ready", &self.ready.is_ok())?;
        if let Err(error) = &self.ready {
            map.serialize_entry("cause", error.kind().as_str())?;
            map.serialize_entry("error", &error.to_string())?;
            map.serialize_entry("help", &error.help())?;
            map.serialize_entry("retry_after_ms", &error.retry_after().map(|wait| wait.as_millis()))?;
        }
        map.serialize_entry("history_changed", &self.history_changed)?;
        map.serialize_entry("notice", &self.notice)?;
        map.end()
    }
}
