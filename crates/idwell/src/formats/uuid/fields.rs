//! The fields of each UUID version.

use std::borrow::Cow;

use crate::Uuid;
use crate::base::time::scale::Scale;
use crate::formats::common::fields::{FieldMap, Role, Segment, field_map};

pub(crate) const VERSION: Segment = Segment::new("version", Role::Fixed, 4);
pub(crate) const VARIANT: Segment = Segment::new("variant", Role::Fixed, 2);
const CLOCK_SEQ: Segment = Segment::new("clock_seq", Role::Sequence, 14);
const NODE: Segment = Segment::new("node", Role::Node, 48);

/// A piece of a field that a reader can learn nothing from.
const fn opaque(name: &'static str, role: Role, bits: u32, shift: u32) -> Segment {
    Segment::new(name, role, bits).at(shift).unlisted()
}

macro_rules! untimed {
    ($kind:literal, $name:literal, $role:expr) => {
        field_map!(
            $kind,
            None,
            [
                opaque($name, $role, 48, 74),
                VERSION,
                opaque($name, $role, 12, 62),
                VARIANT,
                opaque($name, $role, 62, 0)
            ]
        )
    };
}

pub(crate) static V1: FieldMap = field_map!(
    "uuid1",
    Some(Scale::GREGORIAN),
    [
        Segment::time(32),
        Segment::time(16).at(32),
        VERSION,
        Segment::time(12).at(48),
        VARIANT,
        CLOCK_SEQ,
        NODE
    ]
);
pub(crate) static V2: FieldMap = field_map!(
    "uuid2",
    Some(Scale::GREGORIAN),
    [
        Segment::new("local_id", Role::Data, 32),
        Segment::time(16).at(32),
        VERSION,
        Segment::time(12).at(48),
        VARIANT,
        Segment::new("clock_seq", Role::Sequence, 6),
        Segment::new("domain", Role::Data, 8),
        NODE,
    ]
);
pub(crate) static V3: FieldMap = untimed!("uuid3", "md5", Role::Data);
pub(crate) static V4: FieldMap = untimed!("uuid4", "random", Role::Random);
pub(crate) static V5: FieldMap = untimed!("uuid5", "sha1", Role::Data);
pub(crate) static V6: FieldMap = field_map!(
    "uuid6",
    Some(Scale::GREGORIAN),
    [Segment::time(48).at(12), VERSION, Segment::time(12), VARIANT, CLOCK_SEQ, NODE]
);
pub(crate) const V7_SEGMENTS: &[Segment] = &[
    Segment::time(48),
    VERSION,
    opaque("random", Role::Random, 12, 62),
    VARIANT,
    opaque("random", Role::Random, 62, 0),
];
pub(crate) static V7: FieldMap = FieldMap {
    name: Cow::Borrowed("uuid7"),
    segments: Cow::Borrowed(V7_SEGMENTS),
    scale: Some(Scale::UNIX_MS),
};
pub(crate) static V8: FieldMap = untimed!("uuid8", "custom", Role::Data);
pub(crate) static NIL: FieldMap = field_map!("nil", None, [Segment::new("nil", Role::Fixed, 128)]);
pub(crate) static MAX: FieldMap = field_map!("max", None, [Segment::new("max", Role::Fixed, 128)]);
pub(crate) static OTHER: FieldMap = field_map!("uuid", None, [opaque("data", Role::Data, 128, 0)]);

/// The version, which means something only under the RFC's variant.
#[inline]
pub(crate) fn version(id: Uuid) -> Option<u8> {
    let bytes = id.as_bytes();
    (bytes[8] >> 6 == 0b10).then_some(bytes[6] >> 4)
}

#[inline]
pub(crate) fn of(id: Uuid) -> &'static FieldMap {
    match version(id) {
        Some(version @ 1..=8) => [&V1, &V2, &V3, &V4, &V5, &V6, &V7, &V8][usize::from(version) - 1],
        _ if id.is_nil() => &NIL,
        _ if id.is_max() => &MAX,
        _ => &OTHER,
    }
}

/// The value of `segment`, one of the fixed ones in `field_map`. Any other fields than a version's own are a v8's.
pub(crate) fn fixed_value(field_map: &FieldMap, segment: &Segment) -> u128 {
    match segment.name() {
        "version" => {
            let mut versions = (1..).zip([&V1, &V2, &V3, &V4, &V5, &V6, &V7]);
            versions.find(|(_, own)| own.segments == field_map.segments).map_or(8, |(version, _)| version)
        }
        "variant" => 0b10,
        "max" => u128::MAX,
        _ => 0,
    }
}
