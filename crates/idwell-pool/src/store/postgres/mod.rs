//! The store in one PostgreSQL table.
//!
//! Each request is one message of the simple protocol, and so one transaction that the server ends by itself. It
//! leaves no state for PgBouncer to lose, and a client that pauses cannot keep a row locked.

mod explain;
mod history;
mod passfile;
mod session;
mod settings;

use std::sync::Arc;
use std::time::{Duration, Instant};

use idwell::{Error, ErrorKind, Result};
use postgres_protocol::escape::escape_literal as quote;
use tokio_postgres::error::SqlState;

use self::explain::explain;
use self::history::{Told, is_withheld};
use self::session::{PostgresReply, PostgresSession};
use self::settings::PostgresSettings;
use super::net::failed;
use super::net::runtime::Runtime;
use super::{Address, Batching, Store, StoreTime, past_prefix};

/// A standby refuses `READ WRITE`. Each read asks, since a pooler can change the server under a connection.
const READ: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE";

/// At a stricter isolation level a lost race is an error. The warning of a commit that missed its standby must
/// reach us. And the settings of `synchronous_commit` that wait for a standby are left as they are.
const WRITE: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL client_min_messages = warning; \
    SELECT set_config('synchronous_commit', CASE WHEN level IN ('off', 'local') THEN 'on' ELSE level END, true) \
    FROM current_setting('synchronous_commit') AS level";

struct Postgres {
    settings: Arc<PostgresSettings>,
    session: Option<PostgresSession>,
    /// The host to try first.
    host: usize,
    told: Option<Told>,
    runtime: Runtime,
}

pub(super) fn address(url: &str) -> Result<Address> {
    let settings = Arc::new(PostgresSettings::parse(url, &super::net::variable)?);
    Ok(Address {
        name: settings.name.clone(),
        local: None,
        is_lossless: settings.is_lossless,
        batching: Batching::Reads,
        make: Arc::new(move || {
            let settings = Arc::clone(&settings);
            Box::new(Postgres { settings, session: None, host: 0, told: None, runtime: Runtime::default() })
        }),
    })
}

/// The server's answer to a request that may have been sent. The outer error of a request is ours.
type Answer = Result<PostgresReply, tokio_postgres::Error>;

impl Postgres {
    /// Sends one transaction, once.
    fn send(&mut self, mode: &str, sql: &str, deadline: Instant) -> Result<Answer> {
        let Self { settings, session, host, runtime, .. } = self;
        // The time-outs of single hosts say more than that of the whole, so they come first.
        let mut live = runtime.run(deadline + Duration::from_millis(50), async {
            match session.take().and_then(PostgresSession::if_open) {
                Some(live) => Ok(live),
                None => PostgresSession::open(settings, host, deadline).await,
            }
        })?;
        // Else each request that we give up on would keep a server process waiting for the lock.
        let patience =
            deadline.saturating_duration_since(Instant::now()).as_millis().clamp(2, 3_600_000) * 9 / 10;
        let sql = format!("{mode}; SET LOCAL lock_timeout = {patience}; {sql}");
        let answer = runtime.run(deadline, async { Ok(live.query(&sql).await) });
        match &answer {
            Ok(Ok(_)) => *session = Some(live),
            Ok(Err(cause)) if is_withheld(cause) || cause.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => {
                *session = Some(live)
            }
            _ => *host += 1,
        }
        answer
    }

    /// Sends a transaction that writes nothing, and again if an old connection failed it.
    fn ask(&mut self, sql: &str, deadline: Instant) -> Result<Answer> {
        let reused = self.session.is_some();
        let answer = self.send(READ, sql, deadline)?;
        if reused && self.session.is_none() && answer.as_ref().is_err_and(is_stale) {
            return self.send(READ, sql, deadline);
        }
        Ok(answer)
    }

    fn read(&mut self, sql: &str, deadline: Instant) -> Result<Vec<Vec<String>>> {
        match self.ask(sql, deadline)? {
            Ok(reply) => Ok(reply.rows),
            Err(cause) if is_unprepared(&cause) => Ok(Vec::new()),
            Err(cause) => Err(explain(&cause, &self.settings)),
        }
    }

    /// The number of rows that a write changed, if it is durable.
    fn acknowledged(&mut self, answer: Answer) -> Result<u64> {
        let reply = answer.map_err(|cause| explain(&cause, &self.settings))?;
        // A cancelled wait for a standby has no code of its own and its words are translated, so any warning counts.
        let Some(warning) = reply.warning else { return Ok(reply.count) };
        self.session = None;
        Err(failed(format!("the write is not acknowledged, as the server warned: {}", warning.message()))
            .with_help("check the synchronous standbys, and the server's log"))
    }

    fn has_table(&mut self, deadline: Instant) -> Result<bool> {
        let table = &self.settings.table;
        let sql = format!("SELECT relpersistence FROM pg_class WHERE oid = to_regclass({})", quote(table));
        let unlogged =
            Error::new(ErrorKind::Damaged, format!("the table {table} is unlogged: a crash would empty it"))
                .with_help(format!("run: ALTER TABLE {table} SET LOGGED"));
        match self.read(&sql, deadline)?.concat().pop().as_deref() {
            Some("u") => Err(unlogged),
            found => Ok(found.is_some()),
        }
    }
}

fn is_one_of(keys: &[String]) -> String {
    format!(r#"key COLLATE "C" IN ({})"#, keys.iter().map(|key| quote(key)).collect::<Vec<_>>().join(", "))
}

fn is_unprepared(cause: &tokio_postgres::Error) -> bool {
    cause.code() == Some(&SqlState::UNDEFINED_TABLE)
}

/// Whether a fresh connection might do better.
fn is_stale(cause: &tokio_postgres::Error) -> bool {
    cause.as_db_error().is_none_or(|refusal| {
        explain::is_standby(refusal)
            || ["08", "57P"].iter().any(|class| refusal.code().code().starts_with(class))
    })
}

impl Store for Postgres {
    fn prepare(&mut self, deadline: Instant) -> Result<Option<String>> {
        // Even with IF NOT EXISTS, CREATE needs the right to create.
        if self.has_table(deadline)? {
            return Ok(None);
        }
        let sql = format!(
            r#"CREATE TABLE IF NOT EXISTS {} (key text COLLATE "C" PRIMARY KEY, value text COLLATE "C" NOT NULL)"#,
            self.settings.table
        );
        match self.send(WRITE, &sql, deadline)? {
            // The loser of a race to create it gets one of several errors.
            Err(_) if self.has_table(deadline).unwrap_or(false) => Ok(None),
            Err(cause) if cause.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
                Err(explain::cannot_create(&self.settings))
            }
            answer => self.acknowledged(answer).map(|_| self.settings.advice()),
        }
    }

    fn get(&mut self, key: &str, deadline: Instant) -> Result<Option<String>> {
        let sql =
            format!(r#"SELECT value FROM {} WHERE key COLLATE "C" = {}"#, self.settings.table, quote(key));
        Ok(self.read(&sql, deadline)?.concat().pop())
    }

    fn get_many(&mut self, keys: &[String], deadline: Instant) -> Result<Vec<Result<Option<String>>>> {
        let sql = format!("SELECT key, value FROM {} WHERE {}", self.settings.table, is_one_of(keys));
        let rows = self.read(&sql, deadline)?;
        let value_of = |key| rows.iter().find(|row| row.first() == Some(key)).and_then(|row| row.get(1));
        Ok(keys.iter().map(|key| Ok(value_of(key).cloned())).collect())
    }

    fn list(&mut self, prefix: &str, deadline: Instant) -> Result<Vec<(String, String)>> {
        let sql = format!(
            r#"SELECT key, value FROM {} WHERE key COLLATE "C" >= {} AND key COLLATE "C" < {}"#,
            self.settings.table,
            quote(prefix),
            quote(&past_prefix(prefix))
        );
        let rows = self.read(&sql, deadline)?;
        Ok(rows.into_iter().filter_map(|row| <[String; 2]>::try_from(row).ok()).map(Into::into).collect())
    }

    fn swap(&mut self, key: &str, old: Option<&str>, new: &str, deadline: Instant) -> Result<bool> {
        let (table, key, new) = (&self.settings.table, quote(key), quote(new));
        // The row is written even if `new` is `old`. That value may be on the primary alone, and only a commit
        // that wrote something waits for the standby.
        let sql = match old.map(quote) {
            Some(old) => format!(
                r#"UPDATE {table} SET value = {new} WHERE key COLLATE "C" = {key} AND value COLLATE "C" = {old}"#
            ),
            None => {
                format!("INSERT INTO {table} (key, value) VALUES ({key}, {new}) ON CONFLICT (key) DO NOTHING")
            }
        };
        let answer = self.send(WRITE, &sql, deadline)?;
        Ok(self.acknowledged(answer)? == 1)
    }

    fn locked(&mut self, keys: &[String], deadline: Instant) -> Result<Vec<String>> {
        let rows = format!("SELECT key FROM {} WHERE {}", self.settings.table, is_one_of(keys));
        // To lock the free rows is a write, whose commit would otherwise keep them locked until a standby answers.
        let sql = format!(
            "SET LOCAL synchronous_commit = off; {rows} AND key NOT IN ({rows} FOR NO KEY UPDATE SKIP LOCKED)"
        );
        match self.ask(&sql, deadline)? {
            Ok(reply) => Ok(reply.rows.concat()),
            Err(cause) if is_withheld(&cause) => Ok(Vec::new()),
            Err(cause) => Err(explain(&cause, &self.settings)),
        }
    }

    fn now(&mut self, deadline: Instant) -> Result<Option<StoreTime>> {
        self.reading(deadline).map(Some)
    }
}
