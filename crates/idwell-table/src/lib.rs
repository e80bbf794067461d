//! Reads tables as people export them, row by row in constant memory, and writes them back with more columns.
//!
//! A [`Source`] unpacks and decodes the bytes, a [`Table`] splits them into rows, and a [`TimeReader`] reads the
//! times in a column. Nothing here opens a file or prints: errors, notes and output all go to the caller.
//!
//! The Rust items here serve the `idwell` command, and may change. The advice in errors names that command's flags.
#![doc(hidden)]

mod aligned;
mod cells;
mod columns;
mod delimited;
mod detect;
mod json;
mod options;
mod parser;
mod rewrite;
mod source;
mod table;
mod times;
mod window;

pub use crate::options::{DateOrder, FileForm, ReadOptions, RepeatedTime, TimeOptions, TimeUnit};
pub use crate::rewrite::{Additions, Destination, NewColumn};
pub use crate::source::{Source, cannot_read};
pub use crate::table::{Row, Table};
pub use crate::times::TimeReader;

/// The unit of reads and writes: large enough that system calls cost little, and small enough to stay in the cache.
const CHUNK: usize = 64 * 1024;
