//! Explaining kinds, and planning layouts.

use idwell::explain::{Answer, Explanation, Verdict};
use idwell::plan::Needs;
use idwell::{Id64, Kind, Snowflakes, Timestamp};
use proptest::prelude::*;

use crate::{at, seeded};

fn explain(kind: &str) -> Explanation {
    Explanation::of(&kind.parse().unwrap()).unwrap()
}

fn odds(kind: &str, count: u128) -> f64 {
    explain(kind).with_count(count).odds().unwrap().probability()
}

fn answer(verdicts: Vec<Verdict>, key: &str) -> Answer {
    verdicts.iter().find(|verdict| verdict.key() == key).unwrap().answer()
}

#[test]
fn every_kind_is_explained_and_its_diagram_covers_every_bit() {
    let extremes = ["time:1,epoch=0", "time:64,epoch=0,tick=1d", "time:64,random:58,epoch=0,tick=1d"];
    let wide_node = "time:1,a:64,b:57,epoch=0,tick=1ns";
    for kind in Kind::built_in().chain(extremes.iter().chain([&wide_node]).map(|text| text.parse().unwrap()))
    {
        let about = Explanation::of(&kind).unwrap().with_count(u128::MAX);
        // An aid is the one kind that is short and no integer.
        let last = about.bits().max(if about.kind() == "aid" { 0 } else { 64 }) - 1;
        let diagram = about.mermaid();
        assert!(diagram.lines().last().unwrap().contains(&format!("{last}: ")), "{diagram}");
        assert_eq!(about.begins().is_some(), about.reveals().iter().any(|fact| fact.starts_with("when")));
        assert!(about.begins() <= about.ends(), "{kind}");
        assert!((0.0..=1.0).contains(&about.odds().unwrap().probability()), "{kind}");
        assert_eq!((about.fits().len(), about.sorts()[0].key()), (2, "value"));
    }
    assert!(Explanation::of(&Kind::Pool("orders".into())).is_err());
}

#[test]
fn limits_follow_from_the_widths() {
    for (kind, ends, nodes, rate) in [
        ("twitter", "2080-07-10", Some(1024), Some(4_096_000.0)),
        ("discord", "2084-09-06", Some(1024), Some(4_096_000.0)),
        ("tsid", "2089-09-06", Some(1024), Some(4_096_000.0)),
        ("sonyflake", "2188-11-16", Some(65_536), Some(25_600.0)),
        ("mastodon", "6429-10-17", Some(1), Some(65_536_000.0)),
        ("objectid", "2106-02-07", Some(1 << 40), Some(16_777_216.0)),
        ("v6", "5236-03-31", Some(1 << 48), Some(1e7)),
        ("v7", "+010889-08-02", None, None),
        ("ksuid", "2150-06-19", None, None),
    ] {
        let about = explain(kind);
        assert!(about.ends().unwrap().to_string().starts_with(ends), "{kind}: {:?}", about.ends());
        assert_eq!((about.nodes(), about.ids_per_second()), (nodes, rate), "{kind}");
    }
    assert_eq!(explain("v2").tick().unwrap().as_nanos(), 100 << 32);
    assert_eq!(explain("v4").ends(), None);
}

#[test]
fn a_layout_that_cannot_be_generated_says_why() {
    assert!(explain("baidu").obstacle().unwrap().contains("ran out"));
    assert!(explain("tiktok").obstacle().unwrap().contains("sequence"));
    assert!(explain("time:60,node:60,random:2,epoch=0").obstacle().unwrap().contains("random"));
    assert_eq!(explain("time:48,node:10,random:64,epoch=0").obstacle(), None);
    assert_eq!(explain("sonyflake").obstacle(), None);
}

#[test]
fn a_type_holds_ids_until_they_outgrow_it() {
    assert_eq!(answer(explain("js53").fits(), "javascript"), Answer::Yes);
    assert_eq!(answer(explain("twitter").fits(), "javascript"), Answer::No);
    assert_eq!(answer(explain("twitter").fits(), "bigint"), Answer::Yes);
    assert_eq!(answer(explain("v7").fits(), "bigint"), Answer::No);
    let from_1970 = |bits: u32| Answer::Until(Timestamp::from_unix_ms(1 << bits));
    assert_eq!(answer(explain("mastodon").fits(), "bigint"), from_1970(47));
    assert_eq!(answer(explain("time:50,sequence:8,epoch=0").fits(), "javascript"), from_1970(45));
    assert_eq!(answer(explain("time:2,sequence:60,epoch=0").fits(), "javascript"), Answer::No);
}

#[test]
fn order_depends_on_who_compares() {
    let v7 = |key| answer(explain("v7").sorts(), key);
    assert_eq!([v7("value"), v7("text"), v7("sql_server")], [Answer::Yes, Answer::Yes, Answer::No]);
    let Answer::Until(flip) = v7("java") else { panic!("{:?}", v7("java")) };
    let top_half = |ns| idwell::uuid::v7_at(Timestamp::from_unix_ns(ns)).unwrap().as_u64_pair().0 as i64;
    assert!(top_half(flip.unix_ns() - 1) > 0 && top_half(flip.unix_ns()) < 0);

    assert_eq!(answer(explain("v1").sorts(), "value"), Answer::No);
    assert_eq!(answer(explain("v1").sorts(), "cassandra"), Answer::Yes);
    assert_eq!(answer(explain("twitter").sorts(), "text"), Answer::No);
    assert_eq!(answer(explain("tsid").sorts(), "text"), Answer::Yes);
}

#[test]
fn odds_keep_their_precision_from_tiny_to_certain() {
    let close = |got: f64, expected: f64| assert!((got / expected - 1.0).abs() < 1e-9, "{got} {expected}");
    close(odds("v4", 2), 2_f64.powi(-122));
    close(odds("v4", 1 << 32), 2_f64.powi(-59));
    close(odds("v4", 1 << 61), 1.0 - (-0.5_f64).exp());
    close(odds("ksuid", 1 << 66), 1.0 - (-8_f64).exp());
    for (bits, count) in [(2, 4), (8, 23), (22, 4096), (22, 4097), (22, 12_000), (32, 77_163)] {
        let none: f64 = (0..count).map(|taken| 1.0 - taken as f64 / 2_f64.powi(bits)).product();
        close(odds(&format!("time:8,random:{bits},epoch=0"), count), 1.0 - none);
    }
    assert_eq!([odds("v4", 0), odds("nil", 1), odds("nil", 2), odds("v4", 1 << 100)], [0.0, 0.0, 1.0, 1.0]);
    assert_eq!([odds("twitter", 1 << 60), odds("ticket", 1 << 60)], [0.0, 0.0]);
}

#[test]
fn needs_that_make_no_sense_are_refused() {
    for (nodes, rate, years) in
        [(0, 1, 1.0), (1, 0, 1.0), (1, 1, 0.0), (1, 1, -1.0), (1, 1, f64::NAN), (1, 1, 1e5)]
    {
        assert!(Needs::new(nodes, rate, years).is_err());
    }
}

#[test]
fn a_planned_layout_makes_ids_of_the_present() {
    let plan = Needs::new(200, 50_000, 30.0).unwrap().plan().unwrap();
    assert_eq!(plan.layout().tick().as_millis(), 1);
    let id: Id64 = Snowflakes::new(plan.layout(), &[("node", 199)]).unwrap().generate().unwrap();
    assert!(plan.layout().decode(id.into()).unwrap().time() > Some(at("2025-01-01")));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_plan_meets_its_needs_or_each_remedy_is_just_enough(
        (nodes, node_cut, rate, rate_cut) in (any::<u64>(), 36..64_u32, any::<u64>(), 30..64_u32),
        years in 1..300_u64,
        javascript: bool,
    ) {
        let asked = [(nodes >> node_cut).max(1), (rate >> rate_cut).max(1), years];
        let plan = |[nodes, rate, years]: [u64; 3]| {
            Needs::new(nodes, rate, years as f64).unwrap().javascript(javascript).plan()
        };
        let due = Timestamp::now().unix_ns() + i128::from(years) * 31_557_600_000_000_000;
        match plan(asked) {
            Ok(plan) => {
                let about = Explanation::of(&plan.layout().clone().into()).unwrap();
                prop_assert_eq!((about.obstacle(), about.bits()), (None, if javascript { 53 } else { 63 }));
                prop_assert!(about.nodes() >= Some(asked[0].into()));
                prop_assert!(about.ids_per_second() >= Some(asked[1] as f64));
                prop_assert!(about.ends().unwrap().unix_ns() >= due);
            }
            Err(shortfall) => {
                for (place, need) in ["nodes", "rate", "years"].into_iter().enumerate() {
                    let prefix = format!("lower the {need} to ");
                    let Some(most) = shortfall.remedies().iter().find_map(|text| text.strip_prefix(&prefix)) else {
                        continue;
                    };
                    let mut lowered = asked;
                    lowered[place] = most.parse().unwrap();
                    prop_assert!(plan(lowered).is_ok());
                    lowered[place] += 1;
                    prop_assert!(plan(lowered).is_err());
                }
            }
        }
    }
}
