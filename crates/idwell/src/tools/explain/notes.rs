//! What a kind gives away, and what keeps a layout from being generated.

use super::Explanation;
use crate::base::time::duration::{exact, rough};
use crate::formats::common::fields::Role;
use crate::formats::layout::integer::IntegerLayout;
use crate::{Layout, Maker, MakerOptions, Timestamp};

pub(super) fn reveals(about: &Explanation) -> Vec<String> {
    let time = about.tick().map(|tick| {
        let step =
            if about.field_map.dropped_time_bits() > 0 { rough(tick) } else { exact(tick.as_nanos() as u64) };
        format!("when it was made, to {step}")
    });
    let mut facts = Vec::from_iter(time);
    if let Some(layout) = &about.layout {
        let nodes = layout.node_fields().collect::<Vec<_>>().join(", ");
        facts.extend((!nodes.is_empty()).then(|| format!("where it was made: {nodes}")));
        if about.bits_for(Role::Sequence) > 0 {
            facts.push("how busy its node was, and so which other IDs are likely to exist".into());
        }
    }
    facts.extend(about.traits().reveals.iter().map(|&fact| fact.into()));
    facts
}

pub(super) fn obstacle(layout: &Layout) -> Option<String> {
    let now = Timestamp::now();
    let outcome = if layout.is_uuid() {
        let options = layout.node_fields().fold(MakerOptions::new(), |options, name| options.field(name, 0));
        Maker::new(&layout.clone().into(), &options).and_then(|_| layout.field_map.tick_at(now)).map(drop)
    } else {
        IntegerLayout::new(layout).and_then(|layout| layout.check_alive(now))
    };
    outcome.err().map(|error| format!("{error:#}"))
}
