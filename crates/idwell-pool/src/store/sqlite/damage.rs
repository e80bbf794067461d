//! The damage that SQLite reads past, and that would make a used store look like a new one.
//!
//! Nothing here opens the file: closing any descriptor of it would drop this process's locks.

use std::cell::Cell;
use std::path::Path;
use std::time::Instant;

use idwell::{Error, ErrorKind, Result};
use rusqlite::Connection;

use super::{explain, unusable};

/// An extended attribute, which outlives the file's content. Only it tells a file that was cut to nothing from one
/// that `touch` or `mktemp` made for us.
const USED: &str = "user.idwell";

/// Call it only after a commit. A file system without such attributes goes without the check.
pub(super) fn mark_used(path: &Path) {
    if !is_marked(path) {
        xattr::set_deref(path, USED, b"used").ok();
    }
}

fn is_marked(path: &Path) -> bool {
    matches!(xattr::get_deref(path, USED), Ok(Some(_)))
}

/// Refuses a file that is shorter than its header says. The caller holds SQLite's lock.
///
/// SQLite notices whole pages that are missing, but fills a partial one with zeros. Whole pages are left to it,
/// since they may rightly be in a write-ahead log.
pub(super) fn check_length(path: &Path, pages: u32, page_bytes: u32) -> Result<()> {
    let bytes = path.metadata().map_err(|cause| unusable(&cause))?.len();
    let whole = u64::from(pages) * u64::from(page_bytes);
    if bytes == 0 && is_marked(path) {
        Err(damaged("the file held a store, but was cut to 0 bytes"))
    } else if bytes < whole && !bytes.is_multiple_of(page_bytes.into()) {
        Err(damaged(&format!("the file was cut to {bytes} of its {whole} bytes")))
    } else {
        Ok(())
    }
}

/// Refuses a file that was cut and then padded with zeros, as a crash, a sparse copy or a journal's rollback may
/// leave it. This reads every page, so it is only for when a record seems to be absent.
#[derive(Default)]
pub(super) struct PageCheck {
    /// Until when the last verdict stands.
    good_until: Cell<Option<Instant>>,
}

impl PageCheck {
    /// A file with more pages than this takes milliseconds to check, and a series meets an absent record for each
    /// new scope.
    const ALWAYS_PAGES: u32 = 64;
    /// So such a file is checked for no more than one part in this many of the time.
    const SHARE: u32 = 20;

    pub fn run(&self, db: &Connection) -> Result<()> {
        let start = Instant::now();
        if self.good_until.get().is_some_and(|until| start < until) {
            return Ok(());
        }
        let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0)).map_err(explain)?;
        if verdict != "ok" {
            return Err(corrupt());
        }
        let pages: u32 = db.query_row("PRAGMA page_count", [], |row| row.get(0)).map_err(explain)?;
        self.good_until.set((pages > Self::ALWAYS_PAGES).then(|| start + Self::SHARE * start.elapsed()));
        Ok(())
    }
}

pub(super) fn corrupt() -> Error {
    damaged("the file is corrupt or cut short")
}

pub(super) fn no_database() -> Error {
    left("the file is not a database").with_help(
        "name another file; or if this one was the store, restore it from a backup, then advance its pools",
    )
}

pub(super) fn not_ours() -> Error {
    left("it is another program's SQLite database").with_help("name another file")
}

fn damaged(what: &str) -> Error {
    left(what).with_help("restore it from a backup, then advance its pools; a new file would repeat tickets")
}

fn left(what: &str) -> Error {
    Error::new(ErrorKind::Damaged, format!("{what}, and was left as it is"))
}
