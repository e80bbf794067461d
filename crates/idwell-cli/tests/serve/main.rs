//! `idwell serve`, tested from outside, on loopback.
#![cfg(unix)]

mod changes;
mod client;
mod deploy;
mod fleet;
mod http;
mod leases;
mod lifecycle;
mod limits;
mod recovery;
mod resp;
mod secrets;
mod series;
mod server;
mod spans;
#[allow(dead_code, reason = "it is shared with the other commands' tests")]
#[path = "../cli/support.rs"]
mod support;
