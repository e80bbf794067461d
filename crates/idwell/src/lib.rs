//! Make and read unique IDs: UUID v1 to v8, MongoDB ObjectId, Snowflakes of any layout, ULID and their kin.
//!
//! The generators need no set-up, and are safe across threads and `fork`.
//!
//! ```
//! let first = idwell::uuid::v7();
//! let second = idwell::uuid::v7();
//! assert!(first < second);
//!
//! let parts = idwell::Layout::DISCORD.decode(175928847299117063)?;
//! assert_eq!(parts.time().unwrap().to_string(), "2016-04-30T11:18:25.796Z");
//! assert_eq!(parts.field("worker"), Some(1));
//!
//! let readings = idwell::inspect(r#"ObjectId("6833e66a1570af6cd0f956fe")"#);
//! assert_eq!(readings[0].kind(), "objectid");
//! # Ok::<(), idwell::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | make one kind that you know in advance | [`uuid`], [`ObjectId`], [`Ulid`], [`Ksuid`], [`Xid`], [`TypeId`], [`NanoId`] |
//! | make a kind chosen at run time, or with options | [`Maker`] |
//! | make Snowflakes on a node number that you assign | [`Snowflakes`] |
//! | make Snowflakes on leased node numbers, or tickets | the `idwell-pool` crate |
//! | make repeatable test data | [`Seeded`] |
//! | give old rows IDs that carry their times | [`backfill`] |
//! | write an ID in another form or byte order | [`convert`] |
//! | show an ID without its time or order | `public`, behind the feature of that name |
//! | find the IDs of a period | [`IdRange`] |
//! | find IDs in a log or other text | [`scan`] |
//! | read an ID | [`inspect`], [`Inspector`], [`Layout::decode`] |
//! | read an ID inside a database | [`sql`] |
//! | check a column of IDs for duplicates and their cause | [`audit`] |
//! | learn a kind's limits, or design a layout | [`explain`], [`plan`] |
//!
//! The `serde` feature makes the ID types serialize as strings.

// The layers, from the lowest up. Each uses only lower ones.
mod base;

mod sys;

mod formats;

mod generators;

mod tools;

#[doc(hidden)]
pub mod internal;

pub use ::uuid::Uuid;

pub use crate::base::error::{Error, ErrorKind, Result};
pub use crate::base::time::Timestamp;
pub use crate::formats::common::fields::{Role, Segment};
pub use crate::formats::common::id::{Id, Id64};
pub use crate::formats::common::kind::Kind;
pub use crate::formats::common::reading::Reading;
pub use crate::formats::ksuid::Ksuid;
pub use crate::formats::layout::Layout;
pub use crate::formats::nanoid::NanoId;
pub use crate::formats::objectid::ObjectId;
pub use crate::formats::tsid::Tsid;
pub use crate::formats::typeid::TypeId;
pub use crate::formats::ulid::Ulid;
pub use crate::formats::uuid;
pub use crate::formats::xid::Xid;
pub use crate::generators::maker::{Maker, MakerOptions, Seeded};
pub use crate::generators::snowflake::Snowflakes;
pub use crate::tools::inspect::{Inspector, inspect};
#[cfg(feature = "public")]
pub use crate::tools::public;
pub use crate::tools::range::IdRange;
pub use crate::tools::{audit, backfill, convert, explain, plan, scan, sql};

/// Tells idwell that this process is a copy: call it first thing after a VM snapshot or a checkpoint resumes.
///
/// It does all that a `fork` does. Entropy is seeded again, per-process values are drawn again, pool generators
/// drop what they reserved and reserve afresh, and each [`Snowflakes`] made before refuses to go on. A call that
/// was under way when the snapshot was taken ends on the old state, so take snapshots between calls.
pub fn after_restore() {
    sys::fork::begin_generation();
}
