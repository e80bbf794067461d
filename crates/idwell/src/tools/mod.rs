//! What reads, checks and plans IDs. A tool learns what a format is like from its row in the table of formats.

pub mod audit;
pub mod backfill;
pub mod convert;
pub mod explain;
pub(crate) mod inspect;
pub mod plan;
#[cfg(feature = "public")]
pub mod public;
pub(crate) mod range;
pub mod scan;
pub mod sql;
#[cfg(test)]
mod tests;
