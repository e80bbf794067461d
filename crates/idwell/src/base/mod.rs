//! The lowest layer: errors, times, encodings and text. It knows no format, and reads no clock.

pub(crate) mod bits;
pub(crate) mod codec;
pub(crate) mod error;
pub(crate) mod json;
pub(crate) mod sql;
pub(crate) mod text;
pub(crate) mod time;
