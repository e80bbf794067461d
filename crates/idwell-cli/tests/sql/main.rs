//! `idwell sql generator`, with its scripts run on each PostgreSQL that the tests have.
#![cfg(unix)]

mod clocks;
mod installing;
mod sessions;
mod site;
