//! The embedded store: one SQLite file, shared by the processes of one host.
//!
//! The file is opened and closed for each operation while forks are held off. A connection that a child inherits
//! believes that it holds locks which it does not, and can then win a swap that its parent wins too.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use idwell::internal::{hold_forks, printable};
use idwell::{Error, ErrorKind, Result};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, TransactionBehavior};

use super::{Address, Store, StoreTime, past_prefix};
use crate::record::{FORMAT, newer_format};

/// Marks the file as ours, in its header.
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"idwl");

#[derive(Clone)]
struct Sqlite {
    path: PathBuf,
    is_local: bool,
}

pub(super) fn address(url: &str) -> Result<Address> {
    let is_local = url == "local";
    let path = match url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:")) {
        Some(":memory:") => {
            return Err(
                Error::argument("a store in memory would forget what it reserved").with_help("use a file")
            );
        }
        Some(path) if !path.is_empty() => PathBuf::from(path),
        _ if is_local => state_folder()?.join("idwell").join("local.db"),
        _ => return Err(Error::argument("an embedded store is local or sqlite:PATH")),
    };
    // Made absolute so that a change of folder cannot change the store, and SQLite cannot take it for a URI.
    let path = std::path::absolute(path)
        .map_err(|cause| Error::argument(format!("the store's path is unusable: {cause}")))?;
    let shown = printable(&path.to_string_lossy());
    let store = Sqlite { path, is_local };
    Ok(Address {
        name: if is_local { format!("local ({shown})") } else { format!("sqlite:{shown}") },
        local: is_local.then(|| store.path.clone()),
        is_lossless: false,
        make: Arc::new(move || Box::new(store.clone())),
    })
}

fn state_folder() -> Result<PathBuf> {
    let named = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let usual = || {
        if cfg!(windows) { named("LOCALAPPDATA") } else { Some(std::env::home_dir()?.join(".local/state")) }
    };
    named("XDG_STATE_HOME").or_else(usual).ok_or_else(|| {
        Error::new(ErrorKind::Store, "the store local has no place: this user has no home folder")
            .with_help("set XDG_STATE_HOME, or use sqlite:PATH")
    })
}

impl Sqlite {
    fn open(&self, flags: OpenFlags, deadline: Instant) -> Result<Connection> {
        // SQLite takes a file of one byte for an empty one, and would write over it.
        if self.path.metadata().is_ok_and(|file| file.len() == 1) {
            return Err(not_ours("the file is not a database"));
        }
        self.connect(flags, deadline).map_err(explain)
    }

    fn connect(&self, flags: OpenFlags, deadline: Instant) -> rusqlite::Result<Connection> {
        let mut log = self.path.clone().into_os_string();
        log.push("-wal");
        let db = Connection::open_with_flags(&self.path, flags | OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // A write-ahead log is another program's, and closing would fold it into that program's file.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, Path::new(&log).exists())?;
        db.busy_timeout(
            deadline.saturating_duration_since(Instant::now()).min(std::time::Duration::from_secs(3600)),
        )?;
        // In rollback mode a commit is the journal's removal, and only EXTRA makes that survive a power cut.
        db.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")?;
        Ok(db)
    }

    /// Runs `work` on our table. Without one, there is nothing to run it on.
    fn with<T>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        if !self.path.try_exists().map_err(|cause| unusable(&cause))? {
            let missing = Error::new(ErrorKind::NotFound, "there is no such file");
            return if self.is_local {
                Ok(None)
            } else {
                Err(missing.with_help("check the path; idwell pool create makes a new store"))
            };
        }
        hold_forks(|| {
            let db = self.open(OpenFlags::empty(), deadline)?;
            is_ours(&db)?.then(|| work(&db).map_err(explain)).transpose()
        })
    }
}

/// True for our database, false for an empty one, and an error for anyone else's.
fn is_ours(db: &Connection) -> Result<bool> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    let marks: (i32, i64, i64) = db.query_row(query, [], |row| row.try_into()).map_err(explain)?;
    match marks {
        (APPLICATION_ID, version, _) if version > FORMAT as i64 => {
            Err(newer_format("the file", version as u64))
        }
        (APPLICATION_ID, ..) => Ok(true),
        (0, 0, 0) => Ok(false),
        _ => Err(not_ours("it is another program's SQLite database")),
    }
}

impl Store for Sqlite {
    fn prepare(&mut self, deadline: Instant) -> Result<Option<String>> {
        if self.is_local {
            std::fs::create_dir_all(self.path.parent().unwrap_or(Path::new("/")))
                .map_err(|cause| unusable(&cause))?;
        }
        hold_forks(|| {
            let mut db = self.open(OpenFlags::SQLITE_OPEN_CREATE, deadline)?;
            if is_ours(&db)? {
                return Ok(None);
            }
            let creation = db.transaction_with_behavior(TransactionBehavior::Immediate).map_err(explain)?;
            if !is_ours(&creation)? {
                let schema = format!(
                    "CREATE TABLE idwell (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
                     PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}"
                );
                creation.execute_batch(&schema).map_err(explain)?;
            }
            creation.commit().map(|()| None).map_err(explain)
        })
    }

    fn get(&mut self, key: &str, deadline: Instant) -> Result<Option<String>> {
        let read = |db: &Connection| {
            db.query_row("SELECT value FROM idwell WHERE key = ?", [key], |row| row.get(0)).optional()
        };
        Ok(self.with(deadline, read)?.flatten())
    }

    fn list(&mut self, prefix: &str, deadline: Instant) -> Result<Vec<(String, String)>> {
        let read = |db: &Connection| {
            let mut query = db.prepare("SELECT key, value FROM idwell WHERE key >= ? AND key < ?")?;
            query.query_map([prefix, &past_prefix(prefix)], |row| row.try_into())?.collect()
        };
        Ok(self.with(deadline, read)?.unwrap_or_default())
    }

    fn swap(&mut self, key: &str, old: Option<&str>, new: &str, deadline: Instant) -> Result<bool> {
        let write = |db: &Connection| match old {
            Some(old) => {
                db.execute("UPDATE idwell SET value = ? WHERE key = ? AND value = ?", [new, key, old])
            }
            None => db.execute("INSERT INTO idwell VALUES (?, ?) ON CONFLICT DO NOTHING", [key, new]),
        };
        let changed = self.with(deadline, write)?;
        changed
            .map(|rows| rows == 1)
            .ok_or_else(|| Error::new(ErrorKind::Damaged, "the file was removed or emptied"))
    }

    fn now(&mut self, _: Instant) -> Result<Option<StoreTime>> {
        Ok(None)
    }
}

fn not_ours(what: &str) -> Error {
    Error::new(ErrorKind::Damaged, format!("{what}, and was left as it is")).with_help("name another file")
}

fn unusable(cause: &dyn std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Store,
        format!("the file cannot be opened or written: {}", printable(&cause.to_string())),
    )
    .with_help("its folder must exist, and both must be writable; or name another store")
}

fn explain(cause: rusqlite::Error) -> Error {
    let failed = |message: &str| Error::new(ErrorKind::Store, message);
    match cause.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => not_ours("the file is not a database"),
        Some(ErrorCode::DatabaseCorrupt) => Error::new(ErrorKind::Damaged, "the file is corrupt")
            .with_help("restore it from a backup, then advance its pools"),
        Some(ErrorCode::DiskFull) => {
            failed("the disk is full").with_help("free some space, or name another store")
        }
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            failed("another process keeps the file locked")
                .with_help("look for one that is stopped, or an open sqlite3 shell")
        }
        _ => unusable(&cause),
    }
}
