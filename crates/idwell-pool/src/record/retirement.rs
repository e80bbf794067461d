//! What a pool keeps of the nodes that it has given up, and of where it went.

use idwell::internal::issuing::IntegerLayout;
use serde::{Deserialize, Serialize};

use super::pool::parse_layout;
use super::{FORMAT, LIMIT};

/// A first and a last node number.
pub(crate) type NodeRange = (u64, u64);

pub(crate) fn overlap(one: NodeRange, other: NodeRange) -> bool {
    one.0 <= other.1 && other.0 <= one.1
}

/// The parts of `range` below and above `other`.
pub(crate) fn without(range: NodeRange, other: NodeRange) -> Vec<NodeRange> {
    let below = (range.0 < other.0).then(|| (range.0, range.1.min(other.0 - 1)));
    let above = (range.1 > other.1).then(|| (range.0.max(other.1 + 1), range.1));
    below.into_iter().chain(above).collect()
}

/// Nodes that a pool no longer leases, and the ticks or tickets that may have been issued on them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Spent {
    /// A layout's text, or "ticket".
    pub layout: String,
    pub nodes: NodeRange,
    pub from: u64,
    /// None until their slots have been closed and read.
    pub until: Option<u64>,
}

impl Spent {
    /// Whether its IDs could equal those of `layout`, or of tickets, on `nodes`.
    pub fn meets(&self, layout: Option<&IntegerLayout>, nodes: NodeRange) -> bool {
        overlap(self.nodes, nodes)
            && parse_layout(&self.layout)
                .is_ok_and(|own| own.as_ref().map(IntegerLayout::key) == layout.map(IntegerLayout::key))
    }

    /// Adds it to `list`, as part of any entry for the same nodes, so that a record does not grow for ever.
    pub fn join(self, list: &mut Vec<Self>) {
        match list.iter_mut().find(|known| (&known.layout, known.nodes) == (&self.layout, self.nodes)) {
            Some(known) => {
                known.from = known.from.min(self.from);
                known.until = known.until.max(self.until);
            }
            None => list.push(self),
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.from.max(self.until.unwrap_or(0)) <= LIMIT && parse_layout(&self.layout).is_ok()
    }
}

/// The mark of a pool that issues nothing more.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Retirement {
    /// The first tick or ticket that it never reserved. None until its slots have been closed and read.
    pub until: Option<u64>,
    pub moved: Option<Move>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Move {
    /// The other store's name, only for people: a store can have several names, and two stores the same.
    pub to: String,
    /// Names the [`Arrival`] in that store, and is the pool's `life` there.
    pub id: String,
    /// Whether the pool has been created there.
    pub done: bool,
}

/// Left in the store that a pool is to move to. A move that was cut off can be finished only where this is.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Arrival {
    format: u64,
}

impl Arrival {
    pub const NEW: Self = Self { format: FORMAT };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_without_another_is_what_a_plain_filter_leaves() {
        let ranges = || (0..5).flat_map(|low| (low..5).map(move |high| (low, high)));
        for (range, other) in ranges().flat_map(|range| ranges().map(move |other| (range, other))) {
            let left: Vec<_> = without(range, other).into_iter().flat_map(|(low, high)| low..=high).collect();
            let filtered = (range.0..=range.1).filter(|&node| !overlap((node, node), other));
            assert_eq!(left, filtered.collect::<Vec<_>>());
        }
    }
}
