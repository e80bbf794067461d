//! What a kind gives away, and what keeps a layout from being generated.

use super::Explanation;
use crate::format::Role;
use crate::layout::integer::IntegerLayout;
use crate::time::duration::{exact, rough};
use crate::{Kind, Layout, Maker, MakerOptions, Timestamp};

pub(super) fn reveals(about: &Explanation) -> Vec<String> {
    let time = about.tick().map(|tick| {
        let step = if about.kind == Kind::Uuid2 { rough(tick) } else { exact(tick.as_nanos() as u64) };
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
    const NODE: &str =
        "its maker's node, which may be a network card's address; idwell's is random by default";
    let others: &[&str] = match about.kind {
        Kind::Uuid1 | Kind::Uuid6 => &[NODE],
        Kind::Uuid2 => &[NODE, "a user, group or organisation number"],
        Kind::Uuid3 | Kind::Uuid5 => &["its name, to anyone who can guess it and knows the namespace"],
        Kind::Uuid8 => &["whatever data its maker put in, or a hashed name to anyone who can guess it"],
        Kind::Uuid | Kind::Uuid7 | Kind::Ulid => &["how many IDs its process made within one millisecond"],
        Kind::TypeId => &["how many IDs its process made within one millisecond", "its type, in the prefix"],
        Kind::ObjectId | Kind::Xid => &[
            "which IDs come from one process",
            "how many it made between two IDs, and so which others exist",
        ],
        Kind::Ticket => &["about how many IDs came before it, and so which others exist"],
        _ => &[],
    };
    facts.extend(others.iter().map(|&fact| fact.into()));
    facts
}

pub(super) fn obstacle(layout: &Layout) -> Option<String> {
    let now = Timestamp::now();
    let outcome = if layout.is_uuid() {
        let options = layout.node_fields().fold(MakerOptions::new(), |options, name| options.field(name, 0));
        Maker::new(&layout.clone().into(), &options).and_then(|_| layout.format.tick_at(now)).map(drop)
    } else {
        IntegerLayout::new(layout).and_then(|layout| layout.check_alive(now))
    };
    outcome.err().map(|error| format!("{error:#}"))
}
