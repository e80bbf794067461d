//! The binary, tested from outside.
#![cfg(unix)]

mod generate;
mod inspect;
mod pools;
mod processes;
mod support;
