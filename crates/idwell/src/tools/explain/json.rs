//! The JSON that the command line and the service both give for an explanation.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Answer, Explanation, Verdict};
use crate::Segment;

impl Serialize for Explanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("kind", self.kind())?;
        optional(&mut map, "layout", self.layout())?;
        map.serialize_entry("bits", &self.bits())?;
        map.serialize_entry("segments", &self.segments().map(SegmentJson).collect::<Vec<_>>())?;
        optional(&mut map, "begins", self.begins())?;
        optional(&mut map, "ends", self.ends())?;
        optional(&mut map, "tick_ns", self.tick().map(|tick| tick.as_nanos().to_string()))?;
        optional(&mut map, "nodes", self.nodes().map(|nodes| nodes.to_string()))?;
        optional(&mut map, "ids_per_second", self.ids_per_second())?;
        map.serialize_entry("reveals", &self.reveals())?;
        map.serialize_entry("fits", &Keyed(self.fits()))?;
        map.serialize_entry("sorts", &Keyed(self.sorts()))?;
        optional(&mut map, "obstacle", self.obstacle())?;
        if let Some(odds) = self.odds() {
            map.serialize_entry("count", &odds.count().to_string())?;
            map.serialize_entry("collision_probability", &odds.probability())?;
            map.serialize_entry("collision_assumption", odds.assumption())?;
        }
        map.end()
    }
}

fn optional<M: SerializeMap>(map: &mut M, name: &str, value: Option<impl Serialize>) -> Result<(), M::Error> {
    value.map_or(Ok(()), |value| map.serialize_entry(name, &value))
}

struct SegmentJson(Segment);

impl Serialize for SegmentJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", self.0.name())?;
        map.serialize_entry("role", self.0.role().as_str())?;
        map.serialize_entry("bits", &self.0.bits())?;
        map.end()
    }
}

struct Keyed(Vec<Verdict>);

impl Serialize for Keyed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|verdict| (verdict.key(), verdict)))
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (answer, until) = match self.answer() {
            Answer::Yes => ("yes", None),
            Answer::No => ("no", None),
            Answer::Until(time) => ("until", Some(time)),
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("label", self.label())?;
        map.serialize_entry("answer", answer)?;
        optional(&mut map, "until", until)?;
        map.serialize_entry("reason", self.reason())?;
        map.end()
    }
}
