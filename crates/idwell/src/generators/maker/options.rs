//! What a caller can state about the IDs to make.

use crate::formats::common::making::Making;
use crate::formats::common::resolved::Resolved;
use crate::formats::uuid::Domain;
use crate::{Error, Result, Timestamp, TypeId, Uuid};

/// Options for a [`Maker`](crate::Maker) or [`Seeded`](crate::Seeded). One that the kind cannot use is an error, never ignored.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MakerOptions {
    pub(super) at: Option<Timestamp>,
    pub(super) node: Option<[u8; 6]>,
    pub(super) local: Option<(Domain, u32)>,
    pub(super) name: Option<(Uuid, Vec<u8>)>,
    pub(super) data: Option<[u8; 16]>,
    pub(super) prefix: Option<String>,
    pub(super) fields: Vec<(String, u64)>,
}

impl MakerOptions {
    /// No options: IDs for the present, with random nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes IDs for `time` instead of the present. They rise, and end in an error before one would repeat.
    pub fn at(mut self, time: Timestamp) -> Self {
        self.at = Some(time);
        self
    }

    /// The node of a v1, v2 or v6, in place of a random one.
    ///
    /// Processes that share a node are told apart only by their random clock sequences and the time.
    pub fn node(mut self, node: [u8; 6]) -> Self {
        self.node = Some(node);
        self
    }

    /// The domain and local ID of a v2.
    pub fn local_id(mut self, domain: Domain, local_id: u32) -> Self {
        self.local = Some((domain, local_id));
        self
    }

    /// The name that a v3, v5 or v8 hashes.
    pub fn name(mut self, namespace: Uuid, name: impl Into<Vec<u8>>) -> Self {
        self.name = Some((namespace, name.into()));
        self
    }

    /// The bytes of a v8.
    pub fn data(mut self, data: [u8; 16]) -> Self {
        self.data = Some(data);
        self
    }

    /// The prefix of a TypeID.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.prefix = Some(prefix.into());
        self
    }

    /// The value of a node field in a 122-bit layout, or in any layout of seeded IDs.
    pub fn field(mut self, name: impl Into<String>, value: u64) -> Self {
        self.fields.push((name.into(), value));
        self
    }

    /// The TypeID whose prefix the IDs are to have, if one is stated.
    pub(super) fn prefix_model(&self) -> Result<Option<TypeId>> {
        self.prefix.as_deref().map(|prefix| TypeId::new(prefix, Uuid::nil())).transpose()
    }

    pub(super) fn check_all_apply_to(&self, kind: &Resolved<'_>) -> Result<()> {
        let (making, name) = (&kind.format.making, kind.name());
        if matches!(making, Making::Never) {
            return Err(Error::argument(format!("{name} can be read but not generated")));
        }
        let takes_name = matches!(making, Making::Hashed(_) | Making::HashedOrGiven(_));
        let takes_prefix = matches!(making, Making::Plain(steps) if steps.takes_prefix);
        let options = [
            (self.at.is_some() && kind.fields().scale.is_none(), "a time", "kinds that hold one"),
            (self.node.is_some() && !making.has_node(), "a node", "uuid1, uuid2 and uuid6"),
            (self.local.is_some() && !matches!(making, Making::Dce), "a domain or local ID", "uuid2"),
            (self.name.is_some() && !takes_name, "a name", "uuid3, uuid5 and uuid8"),
            (self.data.is_some() && !matches!(making, Making::HashedOrGiven(_)), "data", "uuid8"),
            (self.prefix.is_some() && !takes_prefix, "a prefix", "typeid"),
            (!self.fields.is_empty() && kind.layout.is_none(), "a field", "layouts"),
        ];
        match options.into_iter().find(|(is_stray, ..)| *is_stray) {
            None => Ok(()),
            Some((_, option, users)) => Err(Error::argument(format!("{name} cannot take {option}"))
                .with_help(format!("that is for {users}"))),
        }
    }
}
