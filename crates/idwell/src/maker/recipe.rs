//! From a kind and its options to the way each ID is made.

use super::fixed_time::{FixedTime, Shape};
use super::{MakerOptions, present};
use crate::format::Role;
use crate::sys::fork;
use crate::textual::typeid;
use crate::uuid::formats;
use crate::uuid::gregorian::{self, pack_v1, pack_v6};
use crate::uuid::v2::{self, Domain, Subject};
use crate::{Error, ErrorKind, Id, Kind, Layout, NanoId, Result, Timestamp, TypeId, Uuid};
use crate::{entropy, uuid};

/// With fewer, a busy tick would be likely to hold the same ID twice.
const MIN_RANDOM_BITS: u32 = 32;

#[derive(Debug)]
pub(super) enum Recipe {
    Constant(Uuid),
    V1(Option<u64>),
    V2 { domain: Domain, local_id: u32, node: Option<u64>, generation: u64 },
    V4,
    V6(Option<u64>),
    V7,
    V8(Custom),
    ObjectId,
    Ulid,
    Ksuid,
    Xid,
    TypeId(TypeId),
    NanoId,
    FixedTime(FixedTime),
}

impl Recipe {
    pub fn new(kind: &Kind, options: &MakerOptions) -> Result<Self> {
        if kind.is_leased() {
            return Err(Error::argument(format!(
                "{kind} IDs are leased from a store, so that none can repeat"
            )));
        }
        options.check_all_apply_to(kind)?;
        let node = options.node.map(|bytes| bytes.iter().fold(0, |node, &byte| node << 8 | u64::from(byte)));
        let needs = |what: &str| Error::argument(format!("{kind} needs {what}"));
        let live = match (kind, &options.name, options.data) {
            (Kind::Nil, ..) => Self::Constant(Uuid::nil()),
            (Kind::Max, ..) => Self::Constant(Uuid::max()),
            (Kind::Uuid1, ..) => Self::V1(node),
            (Kind::Uuid2, ..) => {
                let (domain, local_id) = options.local.ok_or_else(|| needs("a domain and a local ID"))?;
                Self::V2 { domain, local_id, node, generation: fork::generation() }
            }
            (Kind::Uuid3, Some((namespace, name)), _) => Self::Constant(uuid::v3(*namespace, name)),
            (Kind::Uuid5, Some((namespace, name)), _) => Self::Constant(uuid::v5(*namespace, name)),
            (Kind::Uuid3 | Kind::Uuid5, ..) => return Err(needs("a namespace and a name")),
            (Kind::Uuid4, ..) => Self::V4,
            (Kind::Uuid6, ..) => Self::V6(node),
            (Kind::Uuid | Kind::Uuid7, ..) => Self::V7,
            (Kind::Uuid8, Some((namespace, name)), None) => Self::Constant(uuid::v8_sha256(*namespace, name)),
            (Kind::Uuid8, None, Some(data)) => Self::Constant(uuid::v8(data)),
            (Kind::Uuid8, ..) => {
                return Err(needs("either data or a namespace and a name, or a 122-bit layout as the kind"));
            }
            (Kind::ObjectId, ..) => Self::ObjectId,
            (Kind::Ulid, ..) => Self::Ulid,
            (Kind::Ksuid, ..) => Self::Ksuid,
            (Kind::Xid, ..) => Self::Xid,
            (Kind::TypeId, ..) => {
                Self::TypeId(TypeId::new(options.prefix.as_deref().unwrap_or(""), Uuid::nil())?)
            }
            (Kind::NanoId, ..) => Self::NanoId,
            (Kind::Layout(layout), ..) => Self::V8(Custom::new(layout, &options.fields)?),
            (Kind::Snowflake | Kind::Tsid | Kind::Ticket | Kind::Pool(_), ..) => {
                return Err(needs("a store"));
            }
        };
        let (Some(time), Some(format)) = (options.at, kind.format()) else { return Ok(live) };
        let shape = match live {
            Self::V1(node) => Shape::Gregorian(pack_v1, node),
            Self::V6(node) => Shape::Gregorian(pack_v6, node),
            Self::V2 { domain, local_id, node, .. } => Shape::V2(domain, local_id, node),
            Self::V7 => Shape::V7,
            Self::V8(custom) => Shape::V8(custom),
            Self::ObjectId => Shape::ObjectId,
            Self::Ulid => Shape::Ulid,
            Self::Ksuid => Shape::Ksuid,
            Self::Xid => Shape::Xid,
            Self::TypeId(prefixed) => Shape::TypeId(prefixed),
            untimed => return Ok(untimed),
        };
        Ok(Self::FixedTime(FixedTime::new(shape, format.tick_at(time)?)))
    }

    #[inline]
    pub fn next(&mut self) -> Result<Id> {
        let gregorian = |format, pack: fn(u64, u64) -> Uuid, node| {
            present::gregorian(format, node).map(|(tick, tail)| pack(tick, tail))
        };
        Ok(Id::Uuid(match self {
            Self::Constant(id) => *id,
            Self::V1(node) => gregorian(&formats::V1, pack_v1, *node)?,
            &mut Self::V2 { domain, local_id, node, generation } => {
                if node.is_some() && !fork::is_current(generation) {
                    return Err(inherited_node());
                }
                let node = node.unwrap_or_else(gregorian::process_node);
                v2::next(Subject { domain, local_id, node }, Timestamp::now())?
            }
            Self::V4 => uuid::v4(),
            Self::V6(node) => gregorian(&formats::V6, pack_v6, *node)?,
            Self::V7 => present::v7()?,
            Self::V8(custom) => custom.pack(custom.tick_now()?, entropy::random_u128()),
            Self::ObjectId => return Ok(Id::ObjectId(present::objectid()?)),
            Self::Ulid => return Ok(Id::Ulid(present::ulid()?)),
            Self::Ksuid => return Ok(Id::Ksuid(present::ksuid()?)),
            Self::Xid => return Ok(Id::Xid(present::xid()?)),
            Self::TypeId(prefixed) => {
                let id = present::checked_v7(&typeid::FORMAT, uuid::v7())?;
                return Ok(Id::TypeId(prefixed.with_uuid(id)));
            }
            Self::NanoId => return Ok(Id::NanoId(NanoId::generate())),
            Self::FixedTime(run) => return run.next(),
        }))
    }
}

/// A stated node with a coarse or fixed time leaves too few free bits to keep a child apart from its parent.
#[cold]
pub(super) fn inherited_node() -> Error {
    Error::new(
        ErrorKind::Closed,
        "this node belongs to the process that this one was forked or restored from",
    )
    .with_help("give each process a node of its own, or leave the node random")
}

/// A 122-bit layout with its node fields filled in.
#[derive(Debug)]
pub(super) struct Custom {
    layout: Layout,
    node: u128,
    pub random_bits: u32,
}

impl Custom {
    fn new(layout: &Layout, fields: &[(String, u64)]) -> Result<Self> {
        let (format, random_bits) = (&layout.format, layout.format.bits_of("random"));
        if random_bits < MIN_RANDOM_BITS || format.bits_of("sequence") > 0 {
            return Err(Error::argument(format!("{} can be read but not generated", layout.name())).with_help(format!(
                "a 122-bit layout is kept unique by a random field of {MIN_RANDOM_BITS} bits or more, and has no sequence"
            )));
        }
        layout.check_whole_node(fields)?;
        let pinned =
            |name: &str| fields.iter().find(|(given, _)| given == name).map_or(0, |(_, value)| *value);
        Ok(Self {
            layout: layout.clone(),
            node: format.pack(|field| pinned(field.name()).into()).low,
            random_bits,
        })
    }

    fn tick_now(&self) -> Result<u64> {
        let now = Timestamp::now();
        let kind = if now < self.layout.epoch() { ErrorKind::Clock } else { ErrorKind::Exhausted };
        self.layout.format.tick_at(now).map_err(|error| error.with_kind(kind))
    }

    pub fn pack(&self, tick: u64, random: u128) -> Uuid {
        let bits = self.layout.format.pack(|field| match field.role {
            Role::Time => tick.into(),
            Role::Random => random,
            _ => 0,
        });
        uuid::v8((bits.low | self.node).to_be_bytes())
    }
}
