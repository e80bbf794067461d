//! A format reduced to the shifts and masks that are applied to every row.

use crate::Timestamp;
use crate::format::{Format, Role, ones};
use crate::time::scale::Scale;

#[derive(Debug)]
pub(super) struct Shape {
    pub format: Format,
    /// Each run of time bits: its place in the ID, its mask, and its place in the tick.
    time: Vec<(u32, u64, u32)>,
    /// The bits that tell one maker of IDs from another.
    pub node: u128,
    /// The bits of a sequence that starts afresh each tick.
    pub sequence: u128,
    /// Whether a node is one process, whose times should never fall.
    pub is_serial: bool,
}

impl Shape {
    pub fn new(format: &Format) -> Self {
        let width = format.width();
        let (mut time, mut node, mut sequence) = (Vec::new(), 0, 0);
        let is_gregorian = matches!(&*format.name, "uuid1" | "uuid6");
        for (segment, place) in format.placed() {
            let place = place.saturating_sub(width.saturating_sub(128));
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
        let has_random = format.segments.iter().any(|segment| segment.role == Role::Random);
        let is_serial = node != 0 && !has_random && (width < 128 || is_gregorian);
        Self { format: format.clone(), time, node, sequence, is_serial }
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
        self.format.scale.unwrap_or(Scale::UNIX_MS)
    }

    pub fn time(&self, id: u128) -> Timestamp {
        self.scale().time_of(self.tick(id))
    }

    pub fn node_fields(&self, id: u128) -> Vec<(String, u128)> {
        let is_node = |name: &str| self.format.get(self.node.into(), name).is_some_and(|bits| bits != 0);
        let names = self.format.fields().map(|field| field.name()).filter(|name| is_node(name));
        names.filter_map(|name| Some((name.into(), self.format.get(id.into(), name)?))).collect()
    }
}
