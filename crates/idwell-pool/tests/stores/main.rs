//! What is particular to each store behind a network, tested against its real server.
#![cfg(unix)]

mod etcd;
mod many;
mod mysql;
mod postgres;
mod unreadable;
