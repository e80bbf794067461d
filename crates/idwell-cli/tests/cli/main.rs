//! The binary, tested from outside.
#![cfg(unix)]

mod convert;
mod design;
mod generate;
mod inspect;
mod pools;
mod processes;
mod range;
mod range_sql;
mod support;
mod test_data;
