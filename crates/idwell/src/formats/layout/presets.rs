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
    ($(#[$list_doc:meta])* static $list:ident;
        $($(#[$doc:meta])* $constant:ident $name:literal, epoch $epoch_ms:literal, tick $tick_ms:literal, since $since:literal,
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

        $(#[$list_doc])*
        pub(crate) static $list: &[Preset] = &[$(Preset { layout: Layout::$constant, since: $since }),+];
    };
}

presets! {
    /// Those that an integer is tried as when no kind is named. One more would make ambiguous what is not today.
    static GUESSED;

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

presets! {
    /// Those that are used only when they are named.
    static ON_REQUEST;

    /// LinkedIn's IDs, of which only the time is known. They can be read, not made.
    LINKEDIN "linkedin", epoch 0, tick 1, since 1_262_304_000, time 41, Random "random" 22;
    /// The keys that MyBatis-Plus assigns. It equals [`TWITTER`](Self::TWITTER).
    MYBATIS_PLUS "mybatis-plus", epoch 1_288_834_974_657, tick 1, since 1_451_606_400, time 41, Node "datacenter" 5, Node "worker" 5, Sequence "sequence" 12;
    /// The defaults of Hutool's Snowflake. It equals [`TWITTER`](Self::TWITTER).
    HUTOOL "hutool", epoch 1_288_834_974_657, tick 1, since 1_451_606_400, time 41, Node "datacenter" 5, Node "worker" 5, Sequence "sequence" 12;
    /// Apache ShardingSphere's keys, from a server whose time zone is UTC. Its epoch is a local midnight.
    SHARDINGSPHERE "shardingsphere", epoch 1_477_958_400_000, tick 1, since 1_478_044_800, time 41, Node "worker" 10, Sequence "sequence" 12;
    /// The defaults of Yitter's IdGenerator.
    YITTER "yitter", epoch 1_582_136_402_000, tick 1, since 1_609_459_200, time 51, Node "worker" 6, Sequence "sequence" 6;
    /// The defaults of CosId's millisecond Snowflake.
    COSID "cosid", epoch 1_577_203_200_000, tick 1, since 1_609_459_200, time 41, Node "machine" 10, Sequence "sequence" 12;
    /// pgEdge's Snowflake sequences for PostgreSQL.
    PGEDGE "pgedge", epoch 1_672_531_200_000, tick 1, since 1_672_617_600, time 41, Node "node" 10, Sequence "sequence" 12;
}

pub(crate) fn all() -> impl Iterator<Item = &'static Preset> {
    GUESSED.iter().chain(ON_REQUEST)
}

pub(crate) fn named(name: &str) -> Option<&'static Preset> {
    all().find(|preset| preset.layout.name().eq_ignore_ascii_case(name))
}
