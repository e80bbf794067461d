//! A store's file that an application uses as its own database too.
//!
//! SQLite's locks belong to a process, so they do not keep apart two copies of the library in one. Each copy then
//! writes over the other's commits, and a reservation that is lost that way repeats its IDs.

use std::sync::atomic::{AtomicBool, Ordering};

use idwell::{Error, ErrorKind, Result};

static HAS_OTHER_COPY: AtomicBool = AtomicBool::new(false);

/// Says that this process may have a second copy of SQLite, as Python's `sqlite3` is. Cargo links only one.
pub fn expect_another_sqlite() {
    HAS_OTHER_COPY.store(true, Ordering::Relaxed);
}

/// For a file that has an application's tables: refuses it where a second copy may be at work.
pub(super) fn check() -> Result<()> {
    if !HAS_OTHER_COPY.load(Ordering::Relaxed) {
        return Ok(());
    }
    let message = "the file has an application's tables too, and sharing it within a process can repeat IDs";
    Err(Error::new(ErrorKind::Store, message)
        .with_help(
            "give each pool a file that is idwell's alone, with: idwell pool move NAME --to sqlite:FILE",
        )
        .lasting())
}
