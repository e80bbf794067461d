//! Reads tables as people export them, row by row in constant memory, and writes them back with more columns.
//!
//! A [`Source`] unpacks and decodes the bytes, and a [`Table`] splits them into rows. A [`TimeReader`] and a
//! [`KeyReader`] read the times and the keys in a column. Nothing here prints: errors, notes and output all go to the
//! caller.
//!
//! No row is lost. Each line of a text is a row, a header, or something that a parser knows and skips; for any other
//! line there is an error that names it.
//!
//! The Rust items here serve the `idwell` command, and may change. The advice in errors names that command's flags.
#![doc(hidden)]

mod cells;
mod columns;
mod keys;
mod options;
mod parquet;
mod relay;
mod rewrite;
mod source;
mod table;
mod text;
mod times;

pub use crate::cells::Row;
pub use crate::keys::KeyReader;
pub use crate::options::{DateOrder, FileForm, Quotes, ReadOptions, RepeatedTime, TimeOptions, TimeUnit};
pub use crate::relay::{relay, threads};
pub use crate::rewrite::{Additions, Destination, Filler, NewColumn};
pub use crate::source::{Input, Source, cannot_read};
pub use crate::table::Table;
pub use crate::times::{LoneTime, TimeReader};

/// The unit of reads and writes: large enough that system calls cost little, and small enough to stay in the cache.
const CHUNK: usize = 64 * 1024;
