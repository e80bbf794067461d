//! The IDs of a period.

use idwell::{IdRange, Kind, Maker, MakerOptions, Timestamp};
use jiff::tz::TimeZone;
use proptest::prelude::*;

use crate::{at, read_as, seeded};

const V8: &str = "time:52,random:70,epoch=2020-01-01,tick=10ms";

fn range(kind: &str, from: &str, to: &str) -> idwell::Result<IdRange> {
    IdRange::new(&kind.parse().unwrap(), at(from)..at(to))
}

fn bounds(kind: &str, from: &str, to: &str) -> (String, Option<String>) {
    let range = range(kind, from, to).unwrap();
    (range.lower().to_string(), range.upper().map(|id| id.to_string()))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_id_is_inside_just_when_its_tick_meets_the_period(
        start in 0..3_000i64, length in 1..3_000i64, made in 0..6_000i64, unit in prop::sample::select(&[10i128, 100_000, 1_000_000][..]),
    ) {
        let time = |steps: i64| Timestamp::from_unix_ns(at("2025-05-26").unix_ns() + i128::from(steps) * unit);
        let second = 1_000_000_000;
        let ticks = [("v6", 100), ("v7", 1_000_000), ("ulid", 1_000_000), ("typeid", 1_000_000), (V8, 10_000_000),
            ("objectid", second), ("xid", second), ("ksuid", second)];
        for (name, tick) in ticks {
            let kind: Kind = name.parse().unwrap();
            let range = IdRange::new(&kind, time(start)..time(start + length)).unwrap();
            let id = Maker::new(&kind, &MakerOptions::new().at(time(made))).unwrap().generate().unwrap();
            let begins = time(made).unix_ns() / tick * tick;
            let meets = begins < time(start + length).unix_ns() && begins + tick > time(start).unix_ns();
            let (lower, upper) = (range.lower(), range.upper().unwrap());
            prop_assert_eq!((lower..upper).contains(&id), meets, "{}", name);
            prop_assert_eq!((lower.to_string()..upper.to_string()).contains(&id.to_string()), meets, "{}", name);
        }
    }
}

#[test]
fn every_kinds_bounds_read_back_as_the_ends_of_the_period() {
    let mut sorted = 0;
    for kind in Kind::built_in().filter(|kind| *kind != Kind::Snowflake) {
        let day = if kind.to_string() == "baidu" { "2024-05-26" } else { "2025-05-26" };
        let Ok(range) = IdRange::parse_in(&kind, day, None, &TimeZone::UTC) else { continue };
        let time = |id: idwell::Id| read_as(&kind.to_string(), &id.to_string()).time().unwrap();
        assert_eq!(time(range.lower())..time(range.upper().unwrap()), range.period(), "{kind}");
        assert_eq!((range.period().start, range.notes()), (at(day), &[][..]), "{kind}");
        sorted += usize::from(!kind.is_only_read());
    }
    assert_eq!(sorted, 26);
}

#[test]
fn a_start_before_the_epoch_is_clamped() {
    assert_eq!(
        bounds("discord", "2000-01-01", "2015-01-01T00:00:00.001"),
        ("0".into(), Some("4194304".into()))
    );
    assert_eq!(bounds("discord", "2000-01-01", "2001-01-01"), ("0".into(), Some("0".into())));
    assert_eq!(range("discord", "2000-01-01", "2016-01-01").unwrap().period().start, at("2015-01-01"));
}

#[test]
fn the_last_tick_stays_inside_a_period_that_outlives_the_kind() {
    assert_eq!(bounds("twitter", "2025-01-01", "2200-01-01").1.unwrap(), (1u64 << 63).to_string());
    for kind in ["discord", "tsid", "objectid", "ksuid", "xid", "v6", "v7", "ulid", "typeid"] {
        assert_eq!(bounds(kind, "2025-01-01", "+020000-01-01").1, None, "{kind}");
    }
    let last = bounds("objectid", "2106-02-07T06:28:15", "2106-02-07T06:28:16");
    assert_eq!(last, ("ffffffff0000000000000000".into(), None));
    let error = range("objectid", "2106-02-07T06:28:16", "2107-01-01").unwrap_err();
    assert!(error.to_string().contains("to 2106-02-07T06:28:15Z"), "{error}");
}

#[test]
fn the_furthest_instants_do_not_overflow() {
    let always = Timestamp::from_unix_ns(i128::MIN)..Timestamp::from_unix_ns(i128::MAX);
    for kind in
        ["v6", "time:63,sequence:1,epoch=1900-01-01,tick=1ns", "time:63,sequence:1,epoch=2000-01-01,tick=1d"]
    {
        assert_eq!(IdRange::new(&kind.parse().unwrap(), always.clone()).unwrap().upper(), None);
    }
}
