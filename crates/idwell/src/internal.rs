//! What idwell's other crates share with this one. It may change in any release.

#[cfg(fuzzing)]
pub use crate::base::codec::crockford::BASE32_DECODERS;
#[cfg(fuzzing)]
pub use crate::base::codec::hex::{DECODERS, ENCODERS};
pub use crate::base::json::write_json_string;
pub use crate::base::sql::Dialect;
pub use crate::base::text::{parse_count, parse_field, printable, quoted};
pub use crate::base::time::duration::{MAX_DRIFT, parse_duration, rough};
pub use crate::base::time::parse::parse_zone;
pub use crate::base::time::scale::Scale;
pub use crate::formats::common::id::IntegerForm;
pub use crate::formats::common::kind::check_pool_name;
pub use crate::formats::layout::integer::{IntegerLayout, Pins};
pub use crate::formats::uuid::parts::{v8_from_parts, with_clock_seq};
pub use crate::formats::uuid::v7::checked_v7;
pub use crate::generators::snowflake::gate::{Gate, Run, Word};
pub use crate::generators::snowflake::pace::{Attempt, Pace, ahead_of_clock, tick_is_full};
pub use crate::sys::clock::Moment;
pub use crate::sys::entropy::random_u64;
pub use crate::sys::fork::{ForkLocal, generation, hold_forks};
pub use crate::sys::thread::spawn;
pub use crate::tools::inspect::column::{kind_of_column, unrounded};
pub use crate::tools::inspect::json::write_inspection;
pub use crate::tools::range::predicate::{Predicate, Stored};
