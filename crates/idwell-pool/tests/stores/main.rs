//! What is particular to each store behind a network, tested against its real server.
#![cfg(unix)]

#[cfg(feature = "sqlite")]
#[path = "../common/mod.rs"]
mod common;

mod etcd;
mod many;
#[cfg(feature = "sqlite")]
mod moves;
mod mysql;
mod postgres;
mod unreadable;
