//! What idwell's other crates share with this one, by purpose. It may change in any release.

/// Wording errors and notes.
pub mod words {
    pub use crate::base::text::{printable, quoted};
    pub use crate::base::time::duration::rough;
}

/// Reading the values of flags and parameters, the same way in every front end.
pub mod values {
    pub use crate::base::text::{parse_count, parse_field};
    pub use crate::base::time::duration::parse_duration;
    pub use crate::base::time::parse::{parse_rough_time, parse_zone};
}

/// Showing readings, and writing JSON and SQL.
pub mod output {
    pub use crate::base::json::write_json_string;
    pub use crate::base::sql::{Dialect, POSTGRES_NAME_BYTES, split_name};
    pub use crate::tools::backfill::pairs::visit_pairs;
    pub use crate::tools::inspect::disagree;
    pub use crate::tools::inspect::json::write_inspection;
    pub use crate::tools::range::predicate::Predicate;
}

/// Telling what a column holds, and reading it.
pub mod columns {
    pub use crate::tools::inspect::annotation::Annotator;
    pub use crate::tools::inspect::bulk::Picker;
    pub use crate::tools::inspect::column::{IdCells, NewField, Settings, is_bare_id, is_id, unrounded};
}

/// Issuing from the spans that a pool has reserved.
pub mod issuing {
    pub use crate::base::time::scale::Scale;
    pub use crate::formats::common::id::IntegerForm;
    pub use crate::formats::layout::integer::{IntegerLayout, Pins};
    pub use crate::generators::snowflake::gate::{Gate, Run, Word};
    pub use crate::generators::snowflake::pace::{Attempt, Pace, ahead_of_clock, tick_is_full};
    pub use crate::sys::clock::Moment;
}

/// State, threads and entropy that are safe across a fork.
pub mod process {
    pub use crate::sys::entropy::random_u64;
    pub use crate::sys::fork::{ForkLocal, generation, hold_forks};
    pub use crate::sys::thread::spawn;
}

/// What only the Python package offers.
pub mod python {
    pub use crate::formats::uuid::parts::{v8_from_parts, with_clock_seq};
    pub use crate::formats::uuid::v7::checked_v7;
    pub use crate::generators::maker::fakes::Fakes;
}

/// Each vector codec beside its portable version.
#[cfg(fuzzing)]
pub mod codecs {
    pub use crate::base::codec::crockford::BASE32_DECODERS;
    pub use crate::base::codec::hex::{DECODERS, ENCODERS};
}
