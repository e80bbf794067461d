//! The binary, tested from outside.
#![cfg(unix)]

mod annotate;
mod audit;
mod backfill;
mod backfill_sql;
mod convert;
mod design;
mod exports;
mod generate;
mod inspect;
mod lifecycle;
mod man;
mod other_systems;
mod pools;
mod processes;
mod public;
mod range;
mod range_sql;
mod recovery;
mod scan;
mod series;
mod sql_decode;
mod support;
mod tables;
mod test_data;
