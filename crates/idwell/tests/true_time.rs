//! An ID's time is the real clock's tick, whatever became of the process since the tick was cached.
#![cfg(target_os = "linux")]

mod common;

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, UNIX_EPOCH};

use common::in_child;
use idwell::{
    ErrorKind, Ksuid, Layout, Maker, MakerOptions, ObjectId, Snowflakes, Timestamp, TypeId, Xid, uuid,
};
use idwell_testkit::{step_clock, with_stepping_clock};

const TICK: Duration = Duration::from_millis(1);

/// Makes an ID, and gives its time.
type Source = Box<dyn Fn() -> Timestamp>;

fn v7() -> Source {
    Box::new(|| uuid::time(uuid::v7()).unwrap())
}

fn node(worker: u64) -> Snowflakes {
    Snowflakes::new(&Layout::TWITTER, &[("datacenter", 0), ("worker", worker)]).unwrap()
}

fn snowflake(worker: u64) -> Source {
    let flakes = node(worker);
    Box::new(move || Layout::TWITTER.decode(flakes.generate().unwrap().into()).unwrap().time().unwrap())
}

fn real_tick() -> Timestamp {
    Timestamp::from_unix_ms(UNIX_EPOCH.elapsed().unwrap().as_millis() as i64)
}

#[track_caller]
fn check(source: &Source) -> Timestamp {
    let (before, time, after) = (real_tick(), source(), real_tick());
    assert!((before..=after).contains(&time), "{time} is not from {before} to {after}");
    time
}

/// Checks IDs until they have shown enough ticks for the cycle counter to be trusted. Gives the last one's time.
#[track_caller]
fn keep_busy(source: &Source) -> Timestamp {
    let mut last = check(source);
    for _ in 0..6 {
        let tick = last;
        while last == tick {
            last = check(source);
        }
    }
    last
}

#[test]
fn the_time_is_true_after_an_idle_spell() {
    for source in [v7(), snowflake(0)] {
        for idle_us in [100, 500, 900, 1_000, 1_500, 3_000, 100_000] {
            keep_busy(&source);
            sleep(Duration::from_micros(idle_us));
            keep_busy(&source);
        }
    }
}

#[test]
fn the_time_is_true_on_both_sides_of_a_fork() {
    // A child may not use its parent's node, so it opens a source of its own.
    for open in [|_| v7(), snowflake] {
        let source = open(1);
        for idle in [Duration::ZERO, TICK, 5 * TICK] {
            keep_busy(&source);
            in_child(|| {
                sleep(idle);
                keep_busy(&open(2)).to_string()
            });
            keep_busy(&source);
        }
    }
}

#[test]
fn the_time_is_true_after_a_stop_at_any_point() {
    const STOPS: &str = "for pause in 0 0.001 0.003 0.05; do kill -STOP $PPID; sleep $pause; kill -CONT $PPID; sleep 0.01; done";
    for open in [|_| v7(), snowflake] {
        // In a child, since a shell would take a stop of the test binary for the user's.
        in_child(|| {
            let source = open(3);
            keep_busy(&source);
            let mut stopper = Command::new("sh").args(["-ec", STOPS]).spawn().unwrap();
            while stopper.try_wait().unwrap().is_none() {
                keep_busy(&source);
            }
            assert!(stopper.wait().unwrap().success());
            keep_busy(&source).to_string()
        });
    }
}

/// Runs `work` in a copy of the calling test whose clock can be stepped.
fn on_a_stepping_clock(work: impl FnOnce()) {
    const COPY: &str = "IDWELL_TEST_COPY";
    if std::env::var_os(COPY).is_some() {
        return work();
    }
    let mut copy = Command::new(std::env::current_exe().unwrap());
    copy.args(["--exact", std::thread::current().name().unwrap()]).env(COPY, "1");
    let _clock = with_stepping_clock(&mut copy);
    let output = copy.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
}

/// Sets the clock's offset, and lets the one tick pass for which the old time may still be given.
fn step_to(seconds: i64) {
    step_clock(seconds);
    sleep(TICK);
}

#[test]
fn the_time_follows_a_step_forward() {
    on_a_stepping_clock(|| {
        let mut offset = 0;
        for source in [v7(), snowflake(4)] {
            for seconds in [1, 3600, 86_400 * 365] {
                let last = keep_busy(&source);
                offset += seconds;
                step_to(offset);
                assert!(check(&source).since(last).as_secs() >= seconds as u64);
                keep_busy(&source);
            }
        }
    });
}

#[test]
fn a_small_step_back_holds_the_time_until_the_clock_has_caught_up() {
    on_a_stepping_clock(|| {
        for source in [v7(), snowflake(5)] {
            let last = keep_busy(&source);
            step_to(-5);
            let (before, time, after) = (real_tick(), source(), real_tick());
            assert!((before.max(last)..=after.max(last)).contains(&time), "{time} after {last} at {before}");
            step_to(0);
            keep_busy(&source);
        }
    });
}

#[test]
fn after_a_large_step_back_a_v7_follows_the_clock_and_a_used_node_refuses() {
    on_a_stepping_clock(|| {
        let (v7, used) = (v7(), snowflake(6));
        let last = keep_busy(&v7);
        keep_busy(&used);
        step_to(-3600);
        assert_eq!(node(6).generate().unwrap_err().kind(), ErrorKind::Clock);
        assert!(keep_busy(&v7) < last);
        keep_busy(&snowflake(7));
        step_to(0);
        keep_busy(&used);
        keep_busy(&v7);
    });
}

fn step_to_year(year: i64, true_now: Timestamp) {
    const YEAR_S: i64 = 31_556_952;
    step_to((year - 1970) * YEAR_S - (true_now.unix_ns() / 1_000_000_000) as i64);
}

#[test]
fn a_maker_refuses_a_clock_that_its_kind_cannot_hold_until_it_is_corrected() {
    on_a_stepping_clock(|| {
        let now = Timestamp::now();
        for (names, first_year, last_year) in [
            ("uuid1 uuid6", 1583, 5236),
            ("uuid7 ulid typeid", 1971, 10889),
            ("objectid xid", 1971, 2106),
            ("ksuid", 2015, 2150),
        ] {
            for name in names.split(' ') {
                let mut maker = Maker::new(&name.parse().unwrap(), &MakerOptions::new()).unwrap();
                for (held, beyond) in [(first_year, first_year - 2), (last_year, last_year + 1)] {
                    let mut out = Vec::new();
                    step_to_year(beyond, now);
                    for error in
                        [maker.generate().unwrap_err(), maker.write(100, b"\n", &mut out).unwrap_err()]
                    {
                        assert_eq!(error.kind(), ErrorKind::Clock);
                        assert!(error.to_string().starts_with(&format!("{name} cannot hold")), "{error}");
                    }
                    assert_eq!(out, b"");
                    step_to_year(held, now);
                    maker.generate().unwrap();
                    maker.write(100, b"\n", &mut out).unwrap();
                }
            }
        }
    });
}

#[test]
fn a_generator_that_cannot_fail_gives_the_nearest_time_and_does_not_wrap() {
    on_a_stepping_clock(|| {
        let now = Timestamp::now();
        let times = || {
            [ObjectId::generate().time(), Xid::generate().time(), Ksuid::generate().time()]
                .map(|time| time.to_string())
        };
        step_to_year(2200, now);
        assert_eq!(times(), ["2106-02-07T06:28:15Z", "2106-02-07T06:28:15Z", "2150-06-19T23:21:35Z"]);
        step_to_year(1960, now);
        assert_eq!(times(), ["1970-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "2014-05-13T16:53:20Z"]);
        assert_eq!(TypeId::generate("user").unwrap_err().kind(), ErrorKind::Clock);
    });
}
