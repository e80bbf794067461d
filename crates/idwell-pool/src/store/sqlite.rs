//! The embedded store: one SQLite file, shared by the processes of one host.
//!
//! The file is opened and closed for each operation while forks are held off. A connection that a child inherits
//! believes that it holds locks which it does not, and can then win a swap that its parent wins too.

mod damage;
mod place;
pub(super) mod sharing;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use idwell::internal::process::hold_forks;
use idwell::internal::words::printable;
use idwell::{Error, ErrorKind, Result};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Row, Transaction, TransactionBehavior};

use self::damage::PageCheck;
use self::place::Place;
use super::{Address, Batching, Store, StoreTime, Swap, listed, past_prefix, text};
use crate::record::{FORMAT, newer_format};

/// Marks the file as ours, in its header.
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"idwl");

struct Sqlite {
    place: Place,
    pages: PageCheck,
}

pub(super) fn address(url: &str) -> Result<Address> {
    let place = Place::parse(url)?;
    Ok(Address {
        name: place.name(),
        local: place.is_local.then(|| place.path.clone()),
        is_lossless: false,
        batching: Batching::ReadsAndSwaps,
        make: Arc::new(move || Box::new(Sqlite { place: place.clone(), pages: PageCheck::default() })),
    })
}

impl Sqlite {
    fn open(&self, flags: OpenFlags, deadline: Instant) -> Result<Connection> {
        // SQLite takes a file of one byte for an empty one, and would write over it.
        if self.place.path.metadata().is_ok_and(|file| file.len() == 1) {
            return Err(damage::no_database());
        }
        self.connect(flags, deadline).map_err(explain)
    }

    fn connect(&self, flags: OpenFlags, deadline: Instant) -> rusqlite::Result<Connection> {
        let mut log = self.place.path.clone().into_os_string();
        log.push("-wal");
        let db = Connection::open_with_flags(&self.place.path, flags | OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // A write-ahead log is another program's, and closing would fold it into that program's file.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, Path::new(&log).exists())?;
        wait_until(&db, deadline)?;
        // In rollback mode a commit is the journal's removal, and only EXTRA makes that survive a power cut.
        db.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")?;
        wait_until(&db, deadline)?;
        Ok(db)
    }

    /// Runs `work` on our table. Without one, there is nothing to run it on.
    fn with<T>(&self, deadline: Instant, work: impl FnOnce(&Connection) -> Result<T>) -> Result<Option<T>> {
        if !self.place.path.try_exists().map_err(|cause| unusable(&cause))? {
            return if self.place.is_local { Ok(None) } else { Err(self.place.missing()) };
        }
        hold_forks(|| {
            let db = self.open(OpenFlags::empty(), deadline)?;
            let is_ours = self.is_ours(&db)?;
            wait_until(&db, deadline).map_err(explain)?;
            is_ours.then(|| work(&db)).transpose()
        })
    }

    /// True for our database, false for one never used, and an error for a cut one, anyone else's or one unsafely shared.
    fn is_ours(&self, db: &Connection) -> Result<bool> {
        // Litestream keeps tables in each file that it backs up, but runs in a process of its own.
        let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema), page_count, page_size, \
                     (SELECT count(*) FROM sqlite_schema WHERE type = 'table' \
                      AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_litestream_*') > 1 \
                     FROM pragma_application_id, pragma_user_version, pragma_page_count, pragma_page_size";
        // Until the statement ends, it holds SQLite's read lock: any hot journal has been rolled back, and no
        // writer can change the file's length.
        let marks = db.query_row(query, [], |row| {
            let (id, version, tables, pages, page_bytes, is_shared): (i32, i64, i64, u32, u32, bool) =
                row.try_into()?;
            let fitness = damage::check_length(&self.place.path, pages, page_bytes);
            Ok((
                (id, version, tables),
                if is_shared { fitness.and_then(|()| sharing::check()) } else { fitness },
            ))
        });
        match marks.map_err(explain)? {
            ((APPLICATION_ID, version, _), _) if version > FORMAT as i64 => {
                Err(newer_format("the file", version as u64))
            }
            ((APPLICATION_ID, ..), fitness) => fitness.map(|()| true),
            ((0, 0, 0), fitness) => fitness.map(|()| false),
            _ => Err(damage::not_ours()),
        }
    }

    /// Makes the table, and returns false if it was there.
    fn create(&self, deadline: Instant) -> Result<bool> {
        let flags = if self.place.may_create { OpenFlags::SQLITE_OPEN_CREATE } else { OpenFlags::empty() };
        let mut db = self.open(flags, deadline)?;
        if self.is_ours(&db)? {
            return Ok(false);
        }
        wait_until(&db, deadline).map_err(explain)?;
        let creation = db.transaction_with_behavior(TransactionBehavior::Immediate).map_err(explain)?;
        if self.is_ours(&creation)? {
            return Ok(false);
        }
        let schema = format!(
            "CREATE TABLE idwell (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}"
        );
        creation.execute_batch(&schema).and_then(|()| commit(creation, deadline)).map_err(explain)?;
        Ok(true)
    }
}

impl Store for Sqlite {
    fn prepare(&mut self, deadline: Instant) -> Result<Option<String>> {
        let path = &self.place.path;
        if self.place.is_local {
            std::fs::create_dir_all(path.parent().unwrap_or(Path::new("/")))
                .map_err(|cause| unusable(&cause))?;
        }
        let was_there = path.exists();
        let is_new = hold_forks(|| self.create(deadline)).map_err(|error| self.place.cannot_create(error))?;
        damage::mark_used(path);
        Ok(if is_new { self.place.advice(was_there) } else { None })
    }

    fn get(&mut self, key: &str, deadline: Instant) -> Result<Option<String>> {
        self.get_many(&[key.into()], deadline)?.pop().unwrap_or(Ok(None))
    }

    fn get_many(&mut self, keys: &[String], deadline: Instant) -> Result<Vec<Result<Option<String>>>> {
        let read = |db: &Connection| {
            // One transaction, so that the wait for a writer is made once.
            let _reading = Transaction::new_unchecked(db, TransactionBehavior::Deferred).map_err(explain)?;
            let mut query = db.prepare("SELECT value FROM idwell WHERE key = ?").map_err(explain)?;
            let bytes = |row: &Row<'_>| Ok(row.get_ref(0)?.as_bytes()?.to_vec());
            let values = keys.iter().map(|key| query.query_row([key], bytes).optional().map_err(explain));
            let values = values.collect::<Result<Vec<_>>>()?;
            if values.contains(&None) {
                self.pages.run(db)?;
            }
            Ok(values)
        };
        let values = self.with(deadline, read)?.unwrap_or_else(|| vec![None; keys.len()]);
        Ok(keys
            .iter()
            .zip(values)
            .map(|(key, value)| value.map(|value| text(key, value)).transpose())
            .collect())
    }

    fn list(&mut self, prefix: &str, deadline: Instant) -> Result<Vec<(String, String)>> {
        let select = |db: &Connection| -> rusqlite::Result<Vec<_>> {
            let mut query = db.prepare("SELECT key, value FROM idwell WHERE key >= ? AND key < ?")?;
            let entry = |row: &Row<'_>| Ok(listed(row.get_ref(0)?.as_bytes()?, row.get_ref(1)?.as_bytes()?));
            query.query_map([prefix, &past_prefix(prefix)], entry)?.collect()
        };
        let read = |db: &Connection| match select(db).map_err(explain)? {
            rows if rows.is_empty() => self.pages.run(db).map(|()| rows),
            rows => Ok(rows),
        };
        Ok(self.with(deadline, read)?.unwrap_or_default())
    }

    fn swap(&mut self, key: &str, old: Option<&str>, new: &str, deadline: Instant) -> Result<bool> {
        let swap = Swap { key: key.into(), old: old.map(String::from), new: new.into() };
        Ok(self.swap_many(&[swap], deadline)? == [true])
    }

    fn swap_many(&mut self, swaps: &[Swap], deadline: Instant) -> Result<Vec<bool>> {
        let write = |db: &Connection| {
            // SQLite's pauses grow within a statement, to 100 ms. A commit keeps everyone out while it waits for
            // readers to leave, so it gets a statement of its own, whose pauses start again at 1 ms.
            let writing = Transaction::new_unchecked(db, TransactionBehavior::Immediate).map_err(explain)?;
            if swaps.iter().any(|swap| swap.old.is_none()) {
                self.pages.run(db)?;
            }
            let swap = |Swap { key, old, new }: &Swap| match old {
                Some(old) => {
                    db.execute("UPDATE idwell SET value = ? WHERE key = ? AND value = ?", [new, key, old])
                }
                None => db.execute("INSERT INTO idwell VALUES (?, ?) ON CONFLICT DO NOTHING", [key, new]),
            };
            let changed = swaps.iter().map(swap).collect::<rusqlite::Result<Vec<_>>>();
            changed.and_then(|rows| commit(writing, deadline).map(|()| rows)).map_err(explain)
        };
        let changed = self.with(deadline, write)?;
        let rows =
            changed.ok_or_else(|| Error::new(ErrorKind::Damaged, "the file was removed or emptied"))?;
        // Release 0.1 set no mark, and a copy may lack it.
        damage::mark_used(&self.place.path);
        Ok(rows.into_iter().map(|rows| rows == 1).collect())
    }

    fn now(&mut self, _: Instant) -> Result<Option<StoreTime>> {
        Ok(None)
    }
}

/// Lets the next statement wait for a lock until `deadline`. SQLite counts its timeout anew for each statement.
fn wait_until(db: &Connection, deadline: Instant) -> rusqlite::Result<()> {
    db.busy_timeout(deadline.saturating_duration_since(Instant::now()).min(Duration::from_secs(3600)))
}

fn commit(transaction: Transaction<'_>, deadline: Instant) -> rusqlite::Result<()> {
    wait_until(&transaction, deadline)?;
    transaction.commit()
}

fn unusable(cause: &dyn std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Store,
        format!("the file cannot be opened or written: {}", printable(&cause.to_string())),
    )
    .with_help("its folder must exist, and both must be writable; or name another store")
    .lasting()
}

fn explain(cause: rusqlite::Error) -> Error {
    let failed = |message: &str| Error::new(ErrorKind::Store, message);
    match cause.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => damage::no_database(),
        Some(ErrorCode::DatabaseCorrupt) => damage::corrupt(),
        Some(ErrorCode::DiskFull) => {
            failed("the disk is full").with_help("free some space, or name another store")
        }
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => failed(
            "another process keeps the file locked",
        )
        .with_help(
            "with many processes, raise --wait; or look for one that is stopped, or an open sqlite3 shell",
        ),
        _ => unusable(&cause),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_swap_that_waits_for_a_writer_and_then_for_a_reader_ends_by_its_deadline() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ids.db");
        let mut store = (address(&format!("sqlite:{}", path.display())).unwrap().make)();
        let after = |seconds| Instant::now() + Duration::from_secs(seconds);
        store.prepare(after(60)).unwrap();
        let [reader, writer] = ["BEGIN; SELECT * FROM idwell", "BEGIN IMMEDIATE"].map(|statements| {
            let db = Connection::open(&path).unwrap();
            db.execute_batch(statements).unwrap();
            db
        });

        let deadline = after(4);
        let error = std::thread::scope(|scope| {
            scope.spawn(move || {
                std::thread::sleep(Duration::from_millis(3500));
                drop(writer);
            });
            store.swap("key", None, "value", deadline).unwrap_err()
        });
        // A second full wait would end 3.5 s late.
        assert!(deadline.elapsed() < Duration::from_secs(3), "{:?} late", deadline.elapsed());
        assert!(error.to_string().contains("keeps the file locked"), "{error}");
        drop(reader);
        assert_eq!(store.get("key", after(60)).unwrap(), None);
    }
}
