//! Pools on the SQLite store, through the public API.

#[path = "../common/mod.rs"]
mod common;

mod catalog;
mod fence;
mod files;
mod lifecycle;
mod series;
mod snowflakes;
mod tasks;
mod tickets;
