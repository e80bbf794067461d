//! False clocks, through libfaketime.

use std::path::PathBuf;
use std::process::Command;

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
