//! A span as its holder knows it, and how it is written in a slot.

use crate::record::{Holder, Slot};

/// In a stored holder's `id`, this comes before [`Span::overwritten`]. A client's token may be older than the slot, so
/// the slot itself must say which ticks are not to be given back.
const MARK: char = '+';

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub node: u64,
    pub start: i64,
    pub end: i64,
    pub holder: Holder,
    /// The era of its last grant.
    pub era: Option<String>,
    /// The highest end of another's that it was written over. Those ticks are not this holder's to give back.
    pub overwritten: u64,
}

impl Span {
    pub fn is_in(&self, slot: &Slot) -> bool {
        slot.holder.as_ref().is_some_and(|holder| holder.id.split(MARK).next() == Some(&self.holder.id))
    }

    pub fn record(&self, lowest_end: u64) -> Slot {
        let mut holder = self.holder.clone();
        if self.overwritten > 0 {
            holder.id = format!("{}{MARK}{}", holder.id, self.overwritten);
        }
        Slot::new(lowest_end.max(self.end as u64), Some(holder))
    }

    /// The first tick that this holder may give back or use again, if it is in `slot` and has used none from `unused`.
    pub fn own_from(&self, slot: &Slot, unused: i64) -> u64 {
        (self.start.max(unused) as u64).max(self.overwritten).max(overwritten_in(slot))
    }
}

/// The end that the holder of `slot` was written over, or zero.
pub(super) fn overwritten_in(slot: &Slot) -> u64 {
    let mark = slot.holder.as_ref().and_then(|holder| holder.id.split_once(MARK)?.1.parse().ok());
    mark.unwrap_or(0).min(slot.end)
}

/// The `id` of a client's holder. It names the holder's first tick, so that no token can move its start below that.
pub(super) fn client_id(random: &str, first_tick: i64) -> String {
    format!("{random}-{first_tick}")
}

/// The tick that a [`client_id`] names.
pub(super) fn first_tick_in(id: &str) -> Option<u64> {
    id.split_once('-')?.1.parse().ok()
}
