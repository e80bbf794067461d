//! The well-known layouts, the most widely used first.

use super::Layout;
use crate::base::time::scale::Scale;
use crate::formats::common::fields::Role::{Node, Random, Sequence};
use crate::formats::common::fields::{Segment, field_map};

pub(crate) struct Preset {
    pub layout: Layout,
    /// The Unix second before which no real ID of the scheme was made. It is always well after the epoch, so that
    /// a small serial number is not taken for an early ID.
    pub since: i64,
}

macro_rules! presets {
    ($($(#[$doc:meta])* $constant:ident $name:literal, epoch $epoch_ms:literal, tick $tick_ms:literal, since $since:literal,
        time $time:literal $(, $role:ident $field:literal $bits:literal)+;)+) => {
        impl Layout {$(
            $(#[$doc])*
            pub const $constant: Self = Self {
                field_map: field_map!(
                    $name,
                    Some(Scale::ms($epoch_ms, $tick_ms)),
                    [Segment::time($time) $(, Segment::new($field, $role, $bits))+]
                ),
            };
        )+}

        pub(crate) static ALL: &[Preset] = &[$(Preset { layout: Layout::$constant, since: $since }),+];
    };
}

presets! {
    /// Twitter's Snowflake.
    TWITTER "twitter", epoch 1_288_834_974_657, tick 1, since 1_288_904_400, time 41, Node "datacenter" 5, Node "worker" 5, Sequence "sequence" 12;
    /// Discord's IDs.
    DISCORD "discord", epoch 1_420_070_400_000, tick 1, since 1_420_156_800, time 42, Node "worker" 5, Node "process" 5, Sequence "sequence" 12;
    /// Twitter's fields on the Unix epoch, as many libraries default to.
    TWITTER_UNIX "twitter-unix", epoch 0, tick 1, since 1_275_350_400, time 41, Node "datacenter" 5, Node "worker" 5, Sequence "sequence" 12;
    /// Instagram's sharded IDs.
    INSTAGRAM "instagram", epoch 1_314_220_021_721, tick 1, since 1_314_306_000, time 41, Node "shard" 13, Sequence "sequence" 10;
    /// TikTok's IDs, of which only the time is known. They can be read, not made.
    TIKTOK "tiktok", epoch 0, tick 1000, since 1_451_606_400, time 32, Random "random" 32;
    /// Sonyflake, on its 2014 epoch.
    SONYFLAKE "sonyflake", epoch 1_409_529_600_000, tick 10, since 1_420_070_400, time 39, Sequence "sequence" 8, Node "machine" 16;
    /// Mastodon's IDs.
    MASTODON "mastodon", epoch 0, tick 1, since 1_451_606_400, time 48, Sequence "sequence" 16;
    /// A TSID as an integer. The share of node and counter in its low bits varies, so they are read as one field.
    TSID "tsid", epoch 1_577_836_800_000, tick 1, since 1_577_923_200, time 42, Random "random" 22;
    /// Sonyflake version 2, on its 2025 epoch.
    SONYFLAKE2 "sonyflake2", epoch 1_735_689_600_000, tick 10, since 1_735_776_000, time 39, Sequence "sequence" 8, Node "machine" 16;
    /// 53 bits, which a JavaScript number holds exactly.
    JS53 "js53", epoch 1_735_689_600_000, tick 1, since 1_767_225_600, time 41, Node "worker" 5, Sequence "sequence" 7;
    /// The defaults of Baidu's generator, which ran out in November 2024.
    BAIDU "baidu", epoch 1_463_673_600_000, tick 1000, since 1_463_760_000, time 28, Node "worker" 22, Sequence "sequence" 13;
}

pub(crate) fn named(name: &str) -> Option<&'static Layout> {
    ALL.iter().map(|preset| &preset.layout).find(|layout| layout.name().eq_ignore_ascii_case(name))
}
