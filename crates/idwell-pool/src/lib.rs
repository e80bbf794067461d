//! Snowflakes and tickets that cannot repeat, whatever clocks, pauses, crashes, forks and partitions do.
//!
//! A *pool* is a named ID space in a store. A [`Generator`] reserves a span of ticks on a node number, or a block
//! of tickets, and only then issues from it, in memory. Reservations never overlap, so clocks decide whether an ID
//! can be issued, never whether it is unique.
//!
//! ```
//! # #[cfg(feature = "sqlite")] {
//! use idwell_pool::{Layout, PoolOptions};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let url = format!("sqlite:{}/ids.db", folder.path().display());
//! let store = idwell_pool::connect(&url)?;
//! store.create("orders", &Layout::TWITTER.into(), &PoolOptions::new())?;
//!
//! let orders = store.open("orders")?;
//! assert!(orders.generate()? < orders.generate()?);
//! orders.close()?;
//! # }
//! # Ok::<(), idwell_pool::Error>(())
//! ```
//!
//! A [`Series`] issues numbers such as `INV-2026-000123`. A [`Connection`] also alters, retires and moves pools.
//!
//! Each store is behind a Cargo feature, and none is on by default; [`connect`] lists them.
//!
//! The promise rests on two assumptions. One is that nobody clones a live process's memory without calling
//! [`idwell::after_restore`]. The other is that the store keeps what it acknowledged, or loses it in a way that shows,
//! as a failover to a lagging replica does. Snowflake pools then pause and resume by themselves. A ticket pool stops
//! if a running process finds its reservation gone, or always if it is [strict](PoolOptions::strict), until it is
//! [advanced](Connection::advance_with).

mod bare_name;
mod connection;
mod fake;
mod fence;
#[cfg(fuzzing)]
pub mod fuzzing;
mod generator;
mod info;
mod lending;
mod lifecycle;
mod live;
mod options;
mod protocol;
mod record;
mod recovery;
mod sql;
mod store;
mod suggestion;
mod thread;

pub use idwell::{Error, ErrorKind, Id64, Kind, Layout, Result, Timestamp};

pub use crate::connection::{Connection, connect};
#[doc(hidden)]
pub use crate::fake::FakeStore;
pub use crate::fence::BackfillFence;
#[doc(hidden)]
pub use crate::generator::Serials;
pub use crate::generator::{Generator, Health, Series, SpanHealth};
pub use crate::info::{Assignment, PoolInfo, SlotInfo};
pub use crate::options::{
    AdvanceOptions, AlterOptions, AssignOptions, MoveOptions, OpenOptions, PoolOptions,
};
#[doc(hidden)]
pub use crate::protocol::remote::{LentSpan, SpanRequest};
pub use crate::recovery::{Advanced, PoolCheck};
pub use crate::sql::sql_uuid7_generator;
#[cfg(feature = "sqlite")]
#[doc(hidden)]
pub use crate::store::expect_another_sqlite;
#[doc(hidden)]
pub use crate::store::server_schemes;

/// Locks `mutex`. No state here is left half changed by a panic, so poison is ignored.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
