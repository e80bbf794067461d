//! The manual, tested: its commands run, and its links lead somewhere.
#![cfg(unix)]

mod commands;
mod links;
mod page;
mod shell;
#[allow(dead_code, reason = "it is shared with the other commands' tests")]
#[path = "../cli/support.rs"]
mod support;
