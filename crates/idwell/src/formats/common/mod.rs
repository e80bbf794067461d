//! What the formats share: how one is described, and the types that stand for any of them.

pub(crate) mod base36;
pub(crate) mod detection;
pub(crate) mod fields;
pub(crate) mod format;
pub(crate) mod id;
pub(crate) mod kind;
pub(crate) mod making;
pub(crate) mod ordered;
pub(crate) mod present;
pub(crate) mod reading;
pub(crate) mod resolved;
pub(crate) mod traits;
