//! MySQL and MariaDB: one InnoDB table, and one statement for each read or write.
//!
//! Keys and values are sent as hex literals, which mean the same under any character set and need no prepared
//! statement.

mod commit;
mod dial;
mod faults;
mod features;
mod history;

use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use idwell::{Error, ErrorKind, Result};
use mysql_async::prelude::{FromRow, Queryable};
use mysql_async::{Conn, Row};

use self::commit::Swap;
use self::dial::MySqlSettings;
use self::faults::{NO_TABLE, code, explain, read_only};
use self::features::Features;
use super::net::failed;
use super::net::runtime::{Runtime, until};
use super::{Address, Batching, Store, StoreTime, listed, past_prefix, text};

const COLUMNS: &str = "(`key` VARBINARY(255) NOT NULL PRIMARY KEY, `value` BLOB NOT NULL) ENGINE = InnoDB";

/// Undoes each default that could leave a write uncommitted, cut one short, swap the engine, show an uncommitted
/// write, shorten a list or make the time of the table's creation ambiguous.
const SESSION: [&str; 2] = [
    "SET autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', \
     sql_select_limit = 18446744073709551615, time_zone = '+00:00'",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
];

/// A Galera node applies the others' commits in its own time. This makes it catch up before each read and write.
const CATCH_UP: &str = "SET SESSION wsrep_sync_wait = 7";

/// 1 on a replica. Newer MariaDB gives `read_only` as a word, and Aurora's readers set only the second.
const IS_READ_ONLY: &str = "CONCAT(@@global.read_only) NOT IN ('0', 'OFF') OR @@global.innodb_read_only";

/// 1 if the table is there, but could lose a commit, hold a key twice or take two values for equal.
///
/// The two catalogues are no snapshot: a table that is being created may show no engine or no columns yet. That
/// makes the condition NULL, which selects nothing.
const IS_UNFIT: &str = "EXISTS (SELECT 1 FROM information_schema.tables \
     WHERE table_schema = DATABASE() AND table_name = 'idwell' AND (table_type = 'VIEW' OR engine <> 'InnoDB' OR ( \
         SELECT SUM(CASE column_name \
             WHEN 'key' THEN data_type = 'varbinary' AND column_key = 'PRI' \
             WHEN 'value' THEN data_type = 'blob' AND column_key <> 'PRI' \
             ELSE -(column_key = 'PRI') END) \
         FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'idwell') <> 2))";

/// How long a goodbye may take. Without one, the server logs an aborted connection.
const GOODBYE: Duration = Duration::from_millis(200);

/// A key and its value.
type Entry = (Vec<u8>, Vec<u8>);

struct MySql {
    settings: Arc<MySqlSettings>,
    session: Option<MySqlSession>,
    /// The host to try first.
    first: usize,
    runtime: Runtime,
}

struct MySqlSession {
    db: Conn,
    features: Features,
}

pub(super) fn address(url: &str) -> Result<Address> {
    let settings = Arc::new(MySqlSettings::parse(url)?);
    Ok(Address {
        name: settings.name.clone(),
        local: None,
        is_lossless: settings.is_lossless,
        batching: Batching::Reads,
        make: Arc::new(move || {
            Box::new(MySql {
                settings: Arc::clone(&settings),
                session: None,
                first: 0,
                runtime: Runtime::default(),
            })
        }),
    })
}

impl MySql {
    /// Runs `work` once. A connection that failed is not used again.
    fn once<T>(
        &mut self,
        deadline: Instant,
        work: impl AsyncFn(&mut MySqlSession) -> Result<T>,
    ) -> Result<T> {
        let result = self.runtime.run(deadline, async {
            let session = match &mut self.session {
                Some(session) => session,
                none => none.insert(connect(&self.settings, &mut self.first, deadline).await?),
            };
            work(session).await
        });
        if result.is_err() {
            self.session = None;
            // The client leaves a task behind for a connection that it drops, and that task holds the socket.
            self.runtime = Runtime::default();
        }
        result
    }

    /// As `once`, with a second try if the connection was an old one.
    fn read<T>(
        &mut self,
        deadline: Instant,
        work: impl AsyncFn(&mut MySqlSession) -> Result<T>,
    ) -> Result<T> {
        let was_open = self.session.is_some();
        match self.once(deadline, &work) {
            Err(_) if was_open && Instant::now() < deadline => self.once(deadline, &work),
            result => result,
        }
    }

    /// The rows that meet `condition`, or None if there is no table.
    fn select(&mut self, condition: &str, deadline: Instant) -> Result<Option<Vec<Entry>>> {
        // A primary can be demoted under an open connection, so each read asks, even one that finds no row.
        let query = format!(
            "SELECT {IS_READ_ONLY}, `key`, `value` FROM (SELECT 1) AS one LEFT JOIN idwell ON {condition}"
        );
        self.read(deadline, async |MySqlSession { db, .. }| {
            let rows = match db.query(&query).await {
                Err(cause) if code(&cause) == Some(NO_TABLE) => return Ok(None),
                rows => rows.map_err(|cause| explain(&cause, db.opts()))?,
            };
            let mut found = Vec::new();
            for row in rows {
                match decode::<(bool, Option<Vec<u8>>, Option<Vec<u8>>)>(Some(row))? {
                    (true, ..) => return Err(read_only()),
                    (_, Some(key), Some(value)) => found.push((key, value)),
                    _ => {}
                }
            }
            Ok(Some(found))
        })
    }
}

/// Tries each host once, with an equal share of the time that is left.
async fn connect(settings: &MySqlSettings, first: &mut usize, deadline: Instant) -> Result<MySqlSession> {
    let count = settings.hosts.len();
    let mut faults: Vec<Error> = Vec::new();
    let start = *first;
    // The last in line gets all the time that the others leave, so the order turns if none is reached.
    *first = (start + 1) % count;
    for tried in 0..count {
        let (index, now) = ((start + tried) % count, Instant::now());
        let host = &settings.hosts[index];
        let share = deadline.saturating_duration_since(now) / (count - tried) as u32;
        match until(now + share, async { set_up(settings.dial(host).await?).await }).await {
            Ok(session) => {
                *first = index;
                return Ok(session);
            }
            Err(error) if count == 1 => return Err(error),
            Err(error) => faults.push(error.within(format_args!("{host}"))),
        }
    }
    let faults: Vec<_> = faults.iter().map(Error::to_string).collect();
    Err(failed(format!("no host can be used: {}", faults.join("; "))))
}

async fn set_up(mut db: Conn) -> Result<MySqlSession> {
    let features = Features::read(&mut db).await?;
    for statement in SESSION.into_iter().chain(features.has_galera.then_some(CATCH_UP)) {
        db.query_drop(statement).await.map_err(|cause| explain(&cause, db.opts()))?;
    }
    match one_row(&mut db, &format!("SELECT {IS_READ_ONLY}, {IS_UNFIT}")).await? {
        (true, _) => Err(read_only()),
        (_, true) => {
            Err(Error::new(ErrorKind::Damaged, "the table idwell has another shape, and was left as it is")
                .with_help(format!("name another database, or alter the table to {COLUMNS}")))
        }
        _ => Ok(MySqlSession { db, features }),
    }
}

impl Store for MySql {
    fn prepare(&mut self, deadline: Instant) -> Result<Option<String>> {
        // Even with IF NOT EXISTS, the statement needs the right to create.
        if self.select("FALSE", deadline)?.is_some() {
            return Ok(None);
        }
        let creation = format!("CREATE TABLE IF NOT EXISTS idwell {COLUMNS}");
        self.once(deadline, async |MySqlSession { db, .. }| {
            db.query_drop(&creation).await.map(|()| None).map_err(|cause| explain(&cause, db.opts()))
        })
    }

    fn get(&mut self, key: &str, deadline: Instant) -> Result<Option<String>> {
        let rows = self.select(&format!("`key` = {}", hex(key)), deadline)?;
        rows.unwrap_or_default().pop().map(|(_, value)| text(key, value)).transpose()
    }

    fn get_many(&mut self, keys: &[String], deadline: Instant) -> Result<Vec<Result<Option<String>>>> {
        let rows = self.select(&is_one_of(keys), deadline)?.unwrap_or_default();
        let value_of = |key: &String| {
            rows.iter().find(|(found, _)| found == key.as_bytes()).map(|(_, value)| text(key, value.clone()))
        };
        Ok(keys.iter().map(|key| value_of(key).transpose()).collect())
    }

    fn list(&mut self, prefix: &str, deadline: Instant) -> Result<Vec<(String, String)>> {
        let range = format!("`key` >= {} AND `key` < {}", hex(prefix), hex(&past_prefix(prefix)));
        let rows = self.select(&range, deadline)?.unwrap_or_default();
        Ok(rows.iter().map(|(key, value)| listed(key, value)).collect())
    }

    fn swap(&mut self, key: &str, old: Option<&str>, new: &str, deadline: Instant) -> Result<bool> {
        let (swap, is_lossless) = (Swap { key, old, new }, self.settings.is_lossless);
        self.once(deadline, async |session| swap.commit(session, is_lossless).await)
    }

    fn locked(&mut self, keys: &[String], deadline: Instant) -> Result<Vec<String>> {
        let query = format!("SELECT `key` FROM idwell WHERE {}", is_one_of(keys));
        self.read(deadline, async |MySqlSession { db, .. }| {
            let keys_in = |rows: Vec<Row>| {
                rows.into_iter().map(|row| decode(Some(row))).collect::<Result<Vec<Vec<u8>>>>()
            };
            let free = match db.query(format!("{query} FOR UPDATE SKIP LOCKED")).await {
                // MySQL before 8.0 and MariaDB before 10.6 cannot tell, nor can a user who may not write.
                Err(cause) if code(&cause).is_some() => return Ok(Vec::new()),
                rows => keys_in(rows.map_err(|cause| explain(&cause, db.opts()))?)?,
            };
            let present = keys_in(db.query(&query).await.map_err(|cause| explain(&cause, db.opts()))?)?;
            let is_in = |rows: &[Vec<u8>], key: &str| rows.iter().any(|row| row == key.as_bytes());
            Ok(keys.iter().filter(|key| is_in(&present, key) && !is_in(&free, key)).cloned().collect())
        })
    }

    fn now(&mut self, deadline: Instant) -> Result<Option<StoreTime>> {
        if self.settings.is_lossless {
            return self.read(deadline, history::clock).map(Some);
        }
        self.read(deadline, history::reading).map(Some)
    }
}

impl Drop for MySql {
    fn drop(&mut self) {
        if let Some(MySqlSession { db, .. }) = self.session.take() {
            self.runtime.run(Instant::now() + GOODBYE, async { Ok(db.disconnect().await) }).ok();
        }
    }
}

async fn one_row<T: FromRow>(db: &mut Conn, query: &str) -> Result<T> {
    decode(db.query_first(query).await.map_err(|cause| explain(&cause, db.opts()))?)
}

/// The client's own conversions panic on a row of another shape.
fn decode<T: FromRow>(row: Option<Row>) -> Result<T> {
    row.and_then(|row| T::from_row_opt(row).ok()).ok_or_else(|| failed("the server's answer makes no sense"))
}

fn is_one_of(keys: &[String]) -> String {
    format!("`key` IN ({})", keys.iter().map(|key| hex(key)).collect::<Vec<_>>().join(", "))
}

fn hex(text: &str) -> String {
    let mut literal = String::from("X'");
    for byte in text.bytes() {
        write!(literal, "{byte:02x}").ok();
    }
    literal + "'"
}
