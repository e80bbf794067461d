//! Options, runs for one time, and generators under threads.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Mutex;

use idwell::uuid::{self, Domain};
use idwell::{ErrorKind, Id64, Kind, Layout, Maker, MakerOptions, ObjectId, Snowflakes, Uuid};

use crate::{at, read_as};

#[test]
fn a_stray_or_missing_option_is_refused() {
    let none = MakerOptions::new;
    for (kind, options, cause) in [
        (Kind::Uuid4, none().at(at("2024-01-01")), "cannot take a time"),
        (Kind::Uuid7, none().node([1; 6]), "cannot take a node"),
        (Kind::Uuid7, none().at(at("1969-12-31")), "cannot hold"),
        (Kind::Uuid5, none(), "a namespace and a name"),
        (Kind::Uuid2, none(), "a domain"),
        (Kind::Snowflake, none(), "leased"),
    ] {
        let error = Maker::new(&kind, &options).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_run_for_one_time_rises() {
    let time = at("2024-01-01");
    for kind in ["uuid1", "uuid6", "uuid7", "objectid", "time:48,random:74,epoch=0"] {
        let mut text = Vec::new();
        let mut maker = Maker::new(&kind.parse().unwrap(), &MakerOptions::new().at(time)).unwrap();
        maker.write(3000, b"\r\n", &mut text).unwrap();
        let lines: Vec<_> = std::str::from_utf8(&text).unwrap().lines().collect();
        assert!(lines.len() == 3000 && lines.is_sorted_by(|a, b| a < b), "{kind}");
        assert_eq!(read_as(kind, lines[2999]).time(), Some(time));
    }
}

#[test]
fn a_run_on_a_stated_node_ends_before_it_would_repeat() {
    let options = MakerOptions::new().at(at("2024-01-01")).node([0, 0, 0, 0, 1, 2]);
    let v2 = options.clone().local_id(Domain::Group, 7);
    for (kind, options, room) in [(Kind::Uuid6, options, 8192..=16384), (Kind::Uuid2, v2, 64..=64)] {
        let mut maker = Maker::new(&kind, &options).unwrap();
        let ids: Vec<_> = (0..20_000).map_while(|_| maker.generate().ok()).collect();
        assert!(room.contains(&ids.len()) && ids.is_sorted_by(|a, b| a < b));
        assert_eq!(read_as("uuid", &ids[0].to_string()).field("node"), Some(0x102));
        assert_eq!(maker.generate().unwrap_err().kind(), ErrorKind::Exhausted);
    }
}

#[test]
fn snowflakes_refuse_what_they_cannot_make() {
    for (layout, worker, kind) in [
        ("baidu", 0, ErrorKind::Exhausted),
        ("js53", 32, ErrorKind::InvalidArgument),
        ("twitter", 0, ErrorKind::InvalidArgument),
        ("time:41,worker:5,sequence:5,epoch=9000-01-01", 0, ErrorKind::Clock),
    ] {
        let error = Snowflakes::new(&layout.parse().unwrap(), &[("worker", worker)]).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
    }
}

/// Checks that four threads share no ID. If `rising`, each batch must also exceed all that ended before it began.
fn race<T: Copy + Ord + Hash + Send>(rising: bool, make: impl Fn() -> Vec<T> + Sync) {
    let seen = Mutex::new((HashSet::new(), None));
    let work = || {
        for _ in 0..40 {
            let floor = seen.lock().unwrap().1;
            let ids = make();
            assert!(!rising || Some(ids[0]) > floor && ids.is_sorted());
            let mut seen = seen.lock().unwrap();
            seen.1 = seen.1.max(ids.last().copied());
            assert!(ids.into_iter().all(|id| seen.0.insert(id)));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(work);
        }
    });
}

#[test]
fn storeless_kinds_are_unique_across_threads_and_the_ordered_ones_rise() {
    for (rising, make) in
        [(false, uuid::v1 as fn() -> Uuid), (false, uuid::v4), (true, uuid::v6), (true, uuid::v7)]
    {
        race(rising, || (0..300).map(|_| make()).collect());
    }
    race(false, || (0..300).map(|_| ObjectId::generate()).collect());
    for (rising, kind) in [
        (true, Kind::Ulid),
        (true, Kind::TypeId),
        (false, Kind::Ksuid),
        (false, Kind::Xid),
        (false, Kind::NanoId),
    ] {
        race(rising, || {
            let mut maker = Maker::new(&kind, &MakerOptions::new()).unwrap();
            (0..300).map(|_| maker.generate().unwrap()).collect()
        });
    }
    race(true, || {
        let mut batch = vec![uuid::v7(); 300];
        uuid::fill_v7(&mut batch[1..]);
        batch
    });
}

#[test]
fn snowflakes_of_one_node_rise_across_threads_and_generators() {
    race(true, || {
        let flakes = Snowflakes::new(&Layout::TWITTER, &[("datacenter", 1), ("worker", 2)]).unwrap();
        let mut batch: Vec<Id64> = vec![flakes.generate().unwrap(); 300];
        flakes.fill(&mut batch[1..]).unwrap();
        batch
    });
}

#[test]
fn a_layout_in_its_first_tick_says_so() {
    let layout = format!("time:20,sequence:12,epoch={:.0},tick=1d", idwell::Timestamp::now());
    let error = Snowflakes::new(&layout.parse().unwrap(), &[]).unwrap_err();
    assert!(error.to_string().contains("first tick") && error.retry_after().is_some(), "{error}");
}
