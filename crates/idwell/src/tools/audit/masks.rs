//! A format reduced to the shifts and masks that are applied to every row.

use crate::Timestamp;
use crate::base::bits::ones;
use crate::base::time::scale::Scale;
use crate::formats::TABLE;
use crate::formats::common::fields::{FieldMap, Role};

#[derive(Debug)]
pub(super) struct Masks {
    pub field_map: FieldMap,
    /// Each run of time bits: its place in the ID, its mask, and its place in the tick.
    time: Vec<(u32, u64, u32)>,
    /// The bits that tell one maker of IDs from another.
    pub node: u128,
    /// The bits of a sequence that starts afresh each tick.
    pub sequence: u128,
    /// Whether a node is one process, whose times should never fall.
    pub is_serial: bool,
}

impl Masks {
    pub fn new(field_map: &FieldMap) -> Self {
        let width = field_map.width();
        let (mut time, mut node, mut sequence) = (Vec::new(), 0, 0);
        // Such a format's sequence field counts no IDs: it is a clock sequence.
        let is_gregorian =
            TABLE.iter().any(|format| format.traits.is_one_per_tick && format.fields.name == field_map.name);
        for (segment, place) in field_map.placed() {
            // Of a wider ID, only the top 128 of 160 bits are looked at.
            let place = place.saturating_sub(if width > 128 { 32 } else { 0 });
            let mask = ones(segment.bits) << place;
            match segment.role {
                Role::Time => time.push((place, ones(segment.bits) as u64, segment.shift)),
                Role::Node => node |= mask,
                // Processes that share a network card differ in their clock sequences.
                Role::Sequence if is_gregorian => node |= mask,
                Role::Sequence if width <= 64 => sequence |= mask,
                _ => {}
            }
        }
        // Where random bits keep IDs apart, any number of processes may use one node.
        let has_random = field_map.segments.iter().any(|segment| segment.role == Role::Random);
        let is_serial = node != 0 && !has_random && (width < 128 || is_gregorian);
        Self { field_map: field_map.clone(), time, node, sequence, is_serial }
    }

    pub fn without_nodes(self) -> Self {
        Self { node: 0, sequence: 0, is_serial: false, ..self }
    }

    #[inline(always)]
    pub fn tick(&self, id: u128) -> u64 {
        match self.time[..] {
            [(place, mask, 0)] => (id >> place) as u64 & mask,
            _ => self
                .time
                .iter()
                .fold(0, |tick, &(place, mask, up)| tick | ((id >> place) as u64 & mask) << up),
        }
    }

    pub fn scale(&self) -> Scale {
        self.field_map.scale.unwrap_or(Scale::UNIX_MS)
    }

    pub fn time(&self, id: u128) -> Timestamp {
        self.scale().time_of(self.tick(id))
    }

    pub fn node_fields(&self, id: u128) -> Vec<(String, u128)> {
        let is_node = |name: &str| self.field_map.get(self.node.into(), name).is_some_and(|bits| bits != 0);
        let names = self.field_map.fields().map(|field| field.name()).filter(|name| is_node(name));
        names.filter_map(|name| Some((name.into(), self.field_map.get(id.into(), name)?))).collect()
    }
}
