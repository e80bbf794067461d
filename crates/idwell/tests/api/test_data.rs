//! Seeded test data.

use std::collections::HashSet;
use std::time::Duration;

use idwell::{Id, Kind, MakerOptions, Result, Seeded};
use proptest::prelude::*;

use crate::{at, read_as};

const START: &str = "2025-01-01";
const DAY: Duration = Duration::from_secs(86_400);

fn run(kind: &str, options: MakerOptions, seed: u64, count: u64, over: Option<Duration>) -> Result<Vec<Id>> {
    Seeded::new(&kind.parse()?, &options.at(at(START)), seed, count, over).map(Iterator::collect)
}

/// Users' fixtures rest on these values: a change that moves one is a fault in the change.
#[test]
fn a_seed_gives_the_same_ids_in_every_release() {
    // The last of 3 IDs over 30 days, and the last of 5,000 in a millisecond.
    for (kind, sparse, dense) in [
        ("v1", "d2ee5343-ded9-11ef-9b0b-790929a10819", "57fd270f-c7d3-11ef-bca7-433397bf71f7"),
        ("v2", "00000000-da9e-21ef-8b00-790929a10819", "00000000-c7d3-21ef-bf00-ff90801ff17d"),
        ("v4", "05fb777e-495d-4947-863f-062c5c30e3d4", "098bc59b-4449-4ac8-9feb-6d36805d6c6d"),
        ("v6", "1efded9d-2ee5-6343-9b0b-790929a10819", "1efc7d35-7fd2-670f-bca7-433397bf71f7"),
        ("v7", "0194a619-8743-7783-ad85-bc0929a10819", "01941f29-7c00-7fff-a823-ef82bc495335"),
        ("objectid", "6791eac3ed85bc0929a10819", "67748580fff513a288513e79"),
        ("ulid", "01JJK1K1T3V7GEV1DW14MT220S", "01JGFJJZ00ZZYHAE6MWEFQC5Y9"),
        ("ksuid", "2s1HGqpyaOGfBqyyq8OgTYJTjTN", "2r0IWzvIkpQuaX5yXx3CamWJvQ1"),
        ("xid", "cu8ulgvdgmu0iad110cg", "ctq8b07vuk9q522h7psg"),
        ("typeid", "01jjk1k1t3ey1tv1dw14mt220s", "01jgfjjz00fzztg8zfgay4jmsn"),
        ("nanoid", "s4yrSyHKqJRNz0XlRBDEJ", "J8XwLQG3agWzfQIP-MLlh"),
        ("tsid", "0JMFCMZ8E220S", "0JC1GMM03ZV23"),
        ("twitter", "1883739537006463001", "1874244142498835523"),
        ("sonyflake", "550398020007561241", "547205677072772081"),
        (
            "time:48,node:10,random:64,epoch=2020-01-01",
            "002547b2-9f43-8783-ad85-bc0929a10819",
            "0024c0c2-9400-8fff-a823-ef82bc495335",
        ),
    ] {
        let last = |count, over| {
            run(kind, MakerOptions::new(), 1, count, Some(over)).unwrap().pop().unwrap().to_string()
        };
        assert_eq!([last(3, DAY * 30), last(5000, Duration::from_millis(1))], [sparse, dense], "{kind}");
    }
}

#[test]
fn every_kind_reads_back_as_itself_and_never_repeats() {
    for name in Kind::built_in()
        .filter(|kind| !kind.is_only_read())
        .map(|kind| kind.to_string())
        .filter(|name| name != "baidu")
    {
        let count = if name == "nil" || name == "max" { 1 } else { 2000 };
        let ids = run(&name, MakerOptions::new(), 5, count, None).unwrap();
        assert_eq!(ids.iter().collect::<HashSet<_>>().len() as u64, count, "{name}");
        assert!(ids.iter().all(|id| read_as(&name, &id.to_string()).id() == *id), "{name}");
    }
}

#[test]
fn a_pinned_node_fills_its_ticks_and_no_more() {
    let pinned = || MakerOptions::new().field("worker", 3);
    let full = run("js53", pinned(), 1, 256, Some(Duration::from_millis(2))).unwrap();
    let expected = (0..256).map(|at| Id::Integer(((at / 128) << 12) | (3 << 7) | (at % 128)));
    assert_eq!(full, expected.collect::<Vec<_>>());
    assert_eq!(run("js53", pinned(), 1, 256, None).unwrap(), full);
    let error = run("js53", pinned(), 1, 257, Some(Duration::from_millis(2))).unwrap_err();
    assert!(error.to_string().contains("room for 256"), "{error}");
}

#[test]
fn a_drawn_node_is_marked_as_no_real_address() {
    let node = |options| {
        read_as("v1", &run("v1", options, 1, 9, None).unwrap()[8].to_string()).field("node").unwrap()
    };
    assert_eq!(node(MakerOptions::new()) >> 40 & 1, 1);
    assert_eq!(node(MakerOptions::new().node([2, 0, 0, 0, 1, 2])), 0x0200_0000_0102);
}

#[test]
fn a_run_that_cannot_be_whole_is_refused_before_its_first_id() {
    for (kind, over, words) in [
        ("pool:orders", DAY, "real IDs"),
        ("nil", DAY, "would repeat"),
        ("baidu", DAY, "cannot hold"),
        ("objectid", DAY * 40_000, "cannot hold"),
        ("instagram", DAY * 10_000, "runs out"),
    ] {
        let error = run(kind, MakerOptions::new(), 1, 2, Some(over)).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn timed_ids_rise_within_their_period(
        kind in "v1|v6|v7|objectid|ulid|ksuid|xid|typeid|tsid|twitter|sonyflake|mastodon|js53",
        seed: u64,
        count in 1..200_u64,
        ms in prop_oneof![1..50_u64, 1..10_000_000_000_u64],
    ) {
        let over = Duration::from_millis(ms);
        let ids = run(&kind, MakerOptions::new(), seed, count, Some(over))?;
        let times: Vec<_> = ids.iter().map(|id| read_as(&kind, &id.to_string()).time().unwrap()).collect();
        prop_assert!(times.is_sorted() && times[0] >= at(START) && times[times.len() - 1].since(at(START)) < over);
        prop_assert!(kind == "v1" || ids.is_sorted_by(|a, b| a < b));
    }
}
