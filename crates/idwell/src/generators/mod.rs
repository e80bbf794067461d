//! What makes IDs for a caller who chooses the kind at run time, and what makes Snowflakes.

pub(crate) mod maker;
pub(crate) mod snowflake;
