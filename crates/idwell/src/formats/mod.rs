//! The formats, each in a file or folder of its own, and the table from which every tool knows them.
//!
//! To add one, describe it in a [`Format`] and list that here. `example.rs` is a whole format that is only read.

pub(crate) mod common;
pub(crate) mod cuid;
#[cfg(test)]
mod example;
pub(crate) mod integer;
pub(crate) mod ksuid;
pub(crate) mod layout;
pub(crate) mod misskey;
pub(crate) mod nanoid;
pub(crate) mod objectid;
pub(crate) mod pushid;
pub(crate) mod scru128;
pub(crate) mod shortuuid;
pub(crate) mod tid;
pub(crate) mod timeflake;
pub(crate) mod tsid;
pub(crate) mod typeid;
pub(crate) mod ulid;
pub mod uuid;
pub(crate) mod xid;

use self::common::format::Format;
use self::uuid::versions;

/// Every format that has a name. Where a text could be several, it is read as each in this order.
pub(crate) static TABLE: &[&Format] = &[
    &versions::ANY,
    &versions::V1,
    &versions::V2,
    &versions::V3,
    &versions::V4,
    &versions::V5,
    &versions::V6,
    &versions::V7,
    &versions::V8,
    &versions::NIL,
    &versions::MAX,
    &objectid::FORMAT,
    &ulid::FORMAT,
    &ksuid::FORMAT,
    &xid::FORMAT,
    &typeid::FORMAT,
    &nanoid::FORMAT,
    &tsid::FORMAT,
    &integer::SNOWFLAKE,
    &integer::TICKET,
    &cuid::FORMAT,
    &tid::FORMAT,
    &pushid::FORMAT,
    &misskey::AID,
    &misskey::AIDX,
    &shortuuid::FORMAT,
    &scru128::FORMAT,
    &timeflake::FORMAT,
    #[cfg(test)]
    &example::FORMAT,
];
