//! From a kind and its options to the way each ID is made.

use super::MakerOptions;
use super::fixed_time::{FixedTime, Packing};
use crate::formats::common::fields::{FieldMap, Role};
use crate::formats::common::making::{Making, Steps};
use crate::formats::common::present;
use crate::formats::uuid::v2::{self, Domain, Subject};
use crate::formats::uuid::{self, gregorian};
use crate::sys::{entropy, fork};
use crate::{Error, ErrorKind, Id, Kind, Layout, Result, Timestamp, TypeId, Uuid};

/// With fewer, a busy tick would be likely to hold the same ID twice.
const MIN_RANDOM_BITS: u32 = 32;

#[derive(Debug)]
pub(super) enum Recipe {
    Constant(Uuid),
    /// With the TypeID whose prefix they are to have, if any.
    Plain(&'static Steps, Option<TypeId>),
    Gregorian {
        field_map: &'static FieldMap,
        pack: fn(u64, u64) -> Uuid,
        node: Option<u64>,
    },
    V2 {
        domain: Domain,
        local_id: u32,
        node: Option<u64>,
        generation: u64,
    },
    V8(Custom),
    FixedTime(FixedTime),
}

impl Recipe {
    pub fn new(kind: &Kind, options: &MakerOptions) -> Result<Self> {
        let leased =
            || Error::argument(format!("{kind} IDs are leased from a store, so that none can repeat"));
        let resolved = kind.resolved().filter(|_| !kind.is_leased()).ok_or_else(leased)?;
        options.check_all_apply_to(&resolved)?;
        let node = options.node.map(|bytes| bytes.iter().fold(0, |node, &byte| node << 8 | u64::from(byte)));
        let needs = |what: &str| Error::argument(format!("{kind} needs {what}"));
        let live = match (&resolved.format.making, &options.name, options.data) {
            (Making::Never | Making::Leased, ..) => return Err(leased()),
            (Making::Plain(steps), ..) => Self::Plain(steps, options.prefix_model()?),
            (&Making::Constant(id), ..) => Self::Constant(id),
            (Making::Hashed(hash) | Making::HashedOrGiven(hash), Some((namespace, name)), None) => {
                Self::Constant(hash(*namespace, name))
            }
            (Making::Hashed(_), ..) => return Err(needs("a namespace and a name")),
            (Making::HashedOrGiven(_), None, Some(data)) => Self::Constant(uuid::v8(data)),
            (Making::HashedOrGiven(_), ..) => {
                return Err(needs("either data or a namespace and a name, or a 122-bit layout as the kind"));
            }
            (&Making::Gregorian(pack), ..) => {
                Self::Gregorian { field_map: resolved.format.fields, pack, node }
            }
            (Making::Dce, ..) => {
                let (domain, local_id) = options.local.ok_or_else(|| needs("a domain and a local ID"))?;
                Self::V2 { domain, local_id, node, generation: fork::generation() }
            }
            (Making::FromLayout, ..) => {
                Self::V8(Custom::new(resolved.made_as().ok_or_else(|| needs("a layout"))?, &options.fields)?)
            }
        };
        let Some(time) = options.at else { return Ok(live) };
        let packing = match live {
            Self::Plain(Steps { at: Some(at), .. }, prefixed) => Packing::Plain(at, prefixed),
            Self::Gregorian { pack, node, .. } => Packing::Gregorian(pack, node),
            Self::V2 { domain, local_id, node, .. } => Packing::V2(domain, local_id, node),
            Self::V8(custom) => Packing::V8(custom),
            Self::Plain(Steps { at: None, .. }, _) | Self::Constant(_) | Self::FixedTime(_) => {
                return Err(Error::argument(format!("{kind} cannot take a time")));
            }
        };
        Ok(Self::FixedTime(FixedTime::new(packing, resolved.fields().tick_at(time)?)))
    }

    #[inline]
    pub fn next(&mut self) -> Result<Id> {
        Ok(Id::Uuid(match self {
            Self::Constant(id) => *id,
            Self::Plain(steps, None) => return (steps.now)(),
            Self::Plain(steps, Some(prefixed)) => return Ok((steps.now)()?.with_prefix_of(Some(prefixed))),
            Self::Gregorian { field_map, pack, node } => {
                let (tick, tail) = gregorian::next(*node);
                present::check(field_map, tick, 60)?;
                pack(tick, tail)
            }
            &mut Self::V2 { domain, local_id, node, generation } => {
                if node.is_some() && !fork::is_current(generation) {
                    return Err(inherited_node());
                }
                let node = node.unwrap_or_else(gregorian::process_node);
                v2::next(Subject { domain, local_id, node }, Timestamp::now())?
            }
            Self::V8(custom) => custom.pack(custom.tick_now()?, entropy::random_u128()),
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
        let (field_map, random_bits) = (&layout.field_map, layout.field_map.bits_of("random"));
        if random_bits < MIN_RANDOM_BITS || field_map.bits_of("sequence") > 0 {
            return Err(Error::argument(format!("{} can be read but not generated", layout.name())).with_help(format!(
                "a 122-bit layout is kept unique by a random field of {MIN_RANDOM_BITS} bits or more, and has no sequence"
            )));
        }
        layout.check_whole_node(fields)?;
        let pinned =
            |name: &str| fields.iter().find(|(given, _)| given == name).map_or(0, |(_, value)| *value);
        Ok(Self {
            layout: layout.clone(),
            node: field_map.pack(|field| pinned(field.name()).into()).low,
            random_bits,
        })
    }

    fn tick_now(&self) -> Result<u64> {
        let now = Timestamp::now();
        let kind = if now < self.layout.epoch() { ErrorKind::Clock } else { ErrorKind::Exhausted };
        self.layout.field_map.tick_at(now).map_err(|error| error.with_kind(kind))
    }

    pub fn pack(&self, tick: u64, random: u128) -> Uuid {
        let bits = self.layout.field_map.pack(|field| match field.role {
            Role::Time => tick.into(),
            Role::Random => random,
            _ => 0,
        });
        uuid::v8((bits.low | self.node).to_be_bytes())
    }
}
