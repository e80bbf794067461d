//! Why a reading under some presets may not be what the ID's maker meant.

use crate::Reading;

pub(crate) fn of(reading: &Reading) -> Option<&'static str> {
    Some(match reading.kind() {
        "tiktok" => "TikTok has not published its layout; only the time is well attested",
        "linkedin" => "LinkedIn has not published its layout; only the time is well attested",
        "shardingsphere" => {
            "ShardingSphere counts from midnight in its server's time zone, and this reading assumes UTC: \
             for a server at UTC+8, the true time is 8 hours earlier"
        }
        "pgedge" if reading.field("node") == Some(0) => {
            "pgEdge has no node 0; its early versions kept the node in the low 10 bits, and the sequence above it"
        }
        _ => return None,
    })
}
