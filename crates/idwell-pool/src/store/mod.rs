//! Where reservations are kept: the contract, and the choice of a store by its URL.

#[cfg(all(test, unix, feature = "sqlite", feature = "postgres", feature = "mysql", feature = "etcd"))]
mod contract;
#[cfg(feature = "etcd")]
mod etcd;
pub(crate) mod link;
#[cfg(feature = "mysql")]
mod mysql;
#[cfg(feature = "_net")]
mod net;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use idwell::{Error, Result, Timestamp};

#[cfg(feature = "sqlite")]
pub use self::sqlite::sharing::expect_another_sqlite;
use crate::record::History;

/// A reading of a store's clock. The true time is from `time` to `resolution` after it.
#[derive(Clone, Debug)]
pub(crate) struct StoreTime {
    pub time: Timestamp,
    pub resolution: Duration,
    /// From the same server as `time`. None for a store that is said to keep every write.
    pub history: Option<History>,
}

impl StoreTime {
    /// The latest that the true time can have been.
    pub fn latest(&self) -> Timestamp {
        self.time.plus(self.resolution)
    }
}

/// A map of ASCII keys to short texts, both compared byte for byte.
///
/// Each call runs on a thread of ours, connects if it must, and ends by its deadline. A store that was never
/// prepared reads as empty. An error never holds a password.
pub(crate) trait Store {
    /// Makes the file or table if it is missing. Only this call may need the right to.
    ///
    /// Returns what an operator should hear about the one that it made, if anything.
    fn prepare(&mut self, deadline: Instant) -> Result<Option<String>>;

    /// The latest acknowledged value.
    fn get(&mut self, key: &str, deadline: Instant) -> Result<Option<String>>;

    /// Every key that begins with `prefix`, with its value, in any order. One that is not text fails no other.
    fn list(&mut self, prefix: &str, deadline: Instant) -> Result<Vec<(String, String)>>;

    /// Sets `key` to `new` if its whole value is `old`, or if it is absent and `old` is `None`.
    ///
    /// True means that the write is durable, and false that it did not happen. An error means either, and the
    /// write may even happen later; so a swap is never sent twice.
    fn swap(&mut self, key: &str, old: Option<&str>, new: &str, deadline: Instant) -> Result<bool>;

    /// As [`get`](Self::get), for each of `keys` in turn. A value that is not text fails no other.
    ///
    /// A store whose [`Batching`] says so does this in one trip.
    fn get_many(&mut self, keys: &[String], deadline: Instant) -> Result<Vec<Result<Option<String>>>> {
        let get = |key: &String| match self.get(key, deadline) {
            Err(fault) if !crate::record::is_unreadable(&fault) => Err(fault),
            value => Ok(value),
        };
        keys.iter().map(get).collect()
    }

    /// As [`swap`](Self::swap), for each of `swaps` in turn. After an error, any of them may have happened.
    ///
    /// A store whose [`Batching`] says so does this in one trip.
    fn swap_many(&mut self, swaps: &[Swap], deadline: Instant) -> Result<Vec<bool>> {
        swaps.iter().map(|Swap { key, old, new }| self.swap(key, old.as_deref(), new, deadline)).collect()
    }

    /// Those of `keys` whose rows another transaction has locked, as far as the store can tell. It waits for no lock.
    fn locked(&mut self, _keys: &[String], _deadline: Instant) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The store's clock and history, if it is a server.
    fn now(&mut self, deadline: Instant) -> Result<Option<StoreTime>>;
}

/// The arguments of [`Store::swap`].
#[derive(Clone, Debug)]
pub(crate) struct Swap {
    pub key: String,
    pub old: Option<String>,
    pub new: String,
}

/// Which requests a store can take many of in one trip.
///
/// A server takes one swap at a time, so that a locked row or an unconfirmed commit costs only its own pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "each store is behind a feature")]
pub(crate) enum Batching {
    None,
    Reads,
    ReadsAndSwaps,
}

/// A parsed URL, from which each process makes a store of its own.
#[derive(Clone)]
pub(crate) struct Address {
    /// The URL without its password or options, for messages.
    pub name: String,
    /// The file of the store `local`.
    pub local: Option<PathBuf>,
    /// Whether the URL says that the store keeps every write through a failover.
    pub is_lossless: bool,
    pub batching: Batching,
    /// Makes the store, without I/O.
    pub make: Arc<dyn Fn() -> Box<dyn Store> + Send + Sync>,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        // Only the scheme is ever echoed: the rest may hold a password.
        let scheme = url.split_once(':').map_or(url, |(scheme, _)| scheme);
        let (scheme, driver) =
            scheme.split_once('+').map_or((scheme, None), |(base, rest)| (base, Some(rest)));
        if scheme != "sqlite" && driver.is_some_and(|driver| !drivers(scheme).contains(&driver)) {
            return Err(Error::argument("the store's URL has a + in its scheme that names no known driver")
                .with_help(FORMS));
        }
        let missing = |feature: &str| {
            Err(Error::argument(format!("this build has no {feature} store"))
                .with_help(format!("turn on idwell-pool's feature {feature:?}")))
        };
        #[allow(unreachable_patterns)]
        match Database::of(scheme) {
            #[cfg(feature = "sqlite")]
            Some(Database::Sqlite) => sqlite::address(url),
            Some(Database::Sqlite) => missing("sqlite"),
            #[cfg(feature = "postgres")]
            Some(Database::Postgres) => postgres::address(url),
            Some(Database::Postgres) => missing("postgres"),
            #[cfg(feature = "mysql")]
            Some(Database::MySql) => mysql::address(url),
            Some(Database::MySql) => missing("mysql"),
            #[cfg(feature = "etcd")]
            Some(Database::Etcd) => etcd::address(url),
            Some(Database::Etcd) => missing("etcd"),
            Some(Database::Redis) => {
                Err(Error::argument("Redis cannot be a store: it can lose writes that it acknowledged")
                    .with_help(FORMS))
            }
            None if scheme == "jdbc" => {
                Err(Error::argument("the store's URL is written for JDBC").with_help(FORMS))
            }
            None => Err(Error::argument("the store's URL is of no known kind").with_help(FORMS)),
        }
    }
}

/// What a URL's scheme names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Database {
    Sqlite,
    Postgres,
    MySql,
    Etcd,
    /// Known only so that it can be refused with a reason.
    Redis,
}

const SCHEMES: &[(Database, &[&str])] = &[
    (Database::Sqlite, &["local", "sqlite"]),
    (Database::Postgres, &["postgres", "postgresql", "postgis"]),
    (Database::MySql, &["mysql", "mariadb", "mysql2"]),
    (Database::Etcd, &["etcd", "etcds"]),
    (Database::Redis, &["redis", "rediss"]),
];

impl Database {
    fn of(scheme: &str) -> Option<Self> {
        SCHEMES.iter().find(|(_, schemes)| schemes.contains(&scheme)).map(|&(database, _)| database)
    }
}

/// The schemes of the URLs that name a database server, and so may hold a password.
pub fn server_schemes() -> impl Iterator<Item = &'static str> {
    let servers = SCHEMES.iter().filter(|(database, _)| *database != Database::Sqlite);
    servers.flat_map(|(_, schemes)| schemes.iter().copied())
}

const FORMS: &str = "use local, sqlite:PATH, postgres://HOST/DATABASE?schema=idwell, mysql://HOST/DATABASE, \
                     etcd://HOST or etcds://HOST";

/// The clients that SQLAlchemy names after a `+`. Anything else there, such as `srv` or `ssl`, may choose the
/// server or the checks.
fn drivers(scheme: &str) -> &'static [&'static str] {
    match scheme {
        "postgres" | "postgresql" => {
            &["asyncpg", "pg8000", "psycopg", "psycopg_async", "psycopg2", "psycopg2cffi"]
        }
        "mysql" | "mariadb" => {
            &["aiomysql", "asyncmy", "cymysql", "mariadbconnector", "mysqlconnector", "mysqldb", "pymysql"]
        }
        _ => &[],
    }
}

/// The least key above all that begin with `prefix`, which ends in a slash.
#[cfg(any(feature = "sqlite", feature = "_net"))]
fn past_prefix(prefix: &str) -> String {
    format!("{}0", prefix.strip_suffix('/').unwrap_or(prefix))
}

/// The value of a record that was asked for by its key.
#[cfg(any(feature = "sqlite", feature = "mysql", feature = "etcd"))]
fn text(key: &str, value: Vec<u8>) -> Result<String> {
    String::from_utf8(value).map_err(|_| crate::record::damaged(key, "it is not UTF-8 text"))
}

/// An entry of a list. One that is not text gets a value that is no record, and so spoils its own pool alone.
///
/// To replace only the bad bytes could leave a valid record, which no swap would ever match.
#[cfg(any(feature = "sqlite", feature = "mysql", feature = "etcd"))]
fn listed(key: &[u8], value: &[u8]) -> (String, String) {
    match (str::from_utf8(key), str::from_utf8(value)) {
        (Ok(key), Ok(value)) => (key.into(), value.into()),
        _ => (String::from_utf8_lossy(key).into(), r#""not UTF-8 text""#.into()),
    }
}
