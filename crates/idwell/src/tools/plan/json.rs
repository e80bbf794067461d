//! The JSON that the command line and the service both give for a plan.

use std::collections::BTreeMap;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Headroom, Plan, Shortfall};

impl Serialize for Plan {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Headroom { nodes, rate, years } = self.headroom();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("layout", self.layout())?;
        map.serialize_entry("nodes", &self.nodes().to_string())?;
        map.serialize_entry("ids_per_second", &self.ids_per_second())?;
        map.serialize_entry("years", &self.years())?;
        map.serialize_entry("ends", &self.layout().ends())?;
        map.serialize_entry("spare_bits", &self.spare_bits())?;
        map.serialize_entry(
            "headroom",
            &BTreeMap::from([("nodes", nodes), ("rate", rate), ("years", years)]),
        )?;
        map.serialize_entry("command", &self.command())?;
        map.end()
    }
}

impl Serialize for Shortfall {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("error", &self.to_string())?;
        map.serialize_entry("missing_bits", &self.missing_bits())?;
        map.serialize_entry("remedies", self.remedies())?;
        map.end()
    }
}
