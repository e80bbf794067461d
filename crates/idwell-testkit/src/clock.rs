//! False clocks, through libfaketime.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const OFFSET_FILE: &str = "FAKETIME_TIMESTAMP_FILE";

/// Shifts the wall clock alone, by an offset such as `-3s`.
pub fn with_clock<'a>(command: &'a mut Command, offset: &str) -> &'a mut Command {
    let folders = ["/usr/lib", "/usr/lib64", "/usr/local/lib"].map(PathBuf::from);
    let below = std::fs::read_dir("/usr/lib").unwrap().map(|entry| entry.unwrap().path());
    let library = below
        .chain(folders)
        .map(|folder| folder.join("faketime/libfaketimeMT.so.1"))
        .find(|path| path.exists());
    let library = library.expect("this test needs libfaketime, which scripts/test installs");
    command.env("LD_PRELOAD", library).env("FAKETIME", offset).env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
}

/// Gives the program a wall clock that it can move with [`step_clock`]. Keep the folder until it ends.
pub fn with_stepping_clock(command: &mut Command) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    with_clock_in(command, &folder.path().join("offset"));
    folder
}

/// Gives the program a wall clock whose offset is in `file`.
pub(crate) fn with_clock_in(command: &mut Command, file: &Path) {
    set_offset(file, 0);
    // The variable would outrank the file.
    with_clock(command, "").env_remove("FAKETIME").env(OFFSET_FILE, file).env("FAKETIME_NO_CACHE", "1");
}

/// Sets this process's wall clock so many seconds from the true one.
pub fn step_clock(seconds: i64) {
    set_offset(
        Path::new(&std::env::var_os(OFFSET_FILE).expect("this process has no stepping clock")),
        seconds,
    );
}

pub(crate) fn set_offset(file: &Path, seconds: i64) {
    // Renamed into place, since any thread may read it at any time.
    let draft = file.with_extension("new");
    std::fs::write(&draft, format!("{seconds:+}")).unwrap();
    std::fs::rename(draft, file).unwrap();
}
