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
//! | find the IDs of a period | [`IdRange`] |
//! | find IDs in a log or other text | [`scan`] |
//! | read an ID | [`inspect`], [`Inspector`], [`Layout::decode`] |
//! | check a column of IDs for duplicates and their cause | [`audit`] |
//! | learn a kind's limits, or design a layout | [`explain`], [`plan`] |
//!
//! The `serde` feature makes the ID types serialize as strings.

pub mod audit;
pub mod backfill;
mod codec;
pub mod convert;
mod entropy;
mod error;
pub mod explain;
mod format;
mod id;
mod inspect;
mod kind;
mod layout;
mod maker;
mod objectid;
mod ordered;
pub mod plan;
mod range;
pub mod scan;
mod snowflake;
mod sql;
mod sys;
mod text;
mod textual;
mod time;
pub mod uuid;

pub use ::uuid::Uuid;

pub use crate::error::{Error, ErrorKind, Result};
pub use crate::format::{Role, Segment};
pub use crate::id::{Id, Id64};
pub use crate::inspect::{Inspector, Reading, inspect};
pub use crate::kind::Kind;
pub use crate::layout::Layout;
pub use crate::maker::{Maker, MakerOptions, Seeded};
pub use crate::objectid::ObjectId;
pub use crate::range::IdRange;
pub use crate::snowflake::Snowflakes;
pub use crate::textual::ksuid::Ksuid;
pub use crate::textual::nanoid::NanoId;
pub use crate::textual::tsid::Tsid;
pub use crate::textual::typeid::TypeId;
pub use crate::textual::ulid::Ulid;
pub use crate::textual::xid::Xid;
pub use crate::time::Timestamp;

/// Tells idwell that this process is a copy: call it first thing after a VM snapshot or a checkpoint resumes.
///
/// It does all that a `fork` does. Entropy is seeded again, per-process values are drawn again, pool generators
/// drop what they reserved and reserve afresh, and each [`Snowflakes`] made before refuses to go on. A call that
/// was under way when the snapshot was taken ends on the old state, so take snapshots between calls.
pub fn after_restore() {
    sys::fork::begin_generation();
}

/// What idwell's other crates share with this one. It may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(fuzzing)]
    pub use crate::codec::crockford::BASE32_DECODERS;
    #[cfg(fuzzing)]
    pub use crate::codec::hex::{DECODERS, ENCODERS};
    pub use crate::entropy::random_u64;
    pub use crate::inspect::json::{write_inspection, write_json_string};
    pub use crate::kind::check_pool_name;
    pub use crate::layout::integer::{IntegerLayout, Pins};
    pub use crate::maker::present;
    pub use crate::range::predicate::{Predicate, Stored};
    pub use crate::snowflake::gate::{Gate, Run, Word};
    pub use crate::snowflake::pace::{Attempt, Moment, Pace, ahead_of_clock, tick_is_full};
    pub use crate::sql::Dialect;
    pub use crate::sys::fork::{ForkLocal, generation, hold_forks};
    pub use crate::sys::thread::spawn;
    pub use crate::text::{parse_count, parse_field, printable, quoted};
    pub use crate::time::duration::{MAX_DRIFT, parse_duration, rough};
    pub use crate::time::parse::parse_zone;
    pub use crate::time::scale::Scale;
    pub use crate::uuid::parts::{v8_from_parts, with_clock_seq};
}
