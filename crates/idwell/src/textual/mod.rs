//! The formats that are known by their text: ULID, KSUID, xid, TypeID, NanoID and TSID.

pub(crate) mod ksuid;
pub(crate) mod nanoid;
pub(crate) mod tsid;
pub(crate) mod typeid;
pub(crate) mod ulid;
pub(crate) mod xid;
