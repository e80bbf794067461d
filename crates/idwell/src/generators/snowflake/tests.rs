//! The issue rule under scripted clocks.

use super::*;
use crate::sys::clock::Moment;

const MS: Duration = Duration::from_millis(1);

struct Bench {
    gate: Gate,
    pace: Pace,
    steady: Duration,
}

impl Bench {
    /// Four IDs a tick on node 5, with the span 1000..2000 and a drift of 10 ticks.
    fn new() -> Self {
        let layout = IntegerLayout::new(&"time:41,worker:3,sequence:2,epoch=0".parse().unwrap()).unwrap();
        let gate = Gate::new(&layout, 10, false);
        assert!(gate.open(layout.node_bits(5), 1000, 2000));
        Self { gate, pace: Pace::default(), steady: Duration::ZERO }
    }

    fn attempt(&mut self, wall_ms: i64, want: u64) -> Attempt {
        let moment = Moment { steady: self.steady, wall: Timestamp::from_unix_ms(wall_ms) };
        self.pace.attempt(&self.gate, Scale::UNIX_MS, want, || moment)
    }

    /// The tick and first sequence number issued.
    fn issue(&mut self, wall_ms: i64, want: u64) -> (u64, u64) {
        let Attempt::Issue(run) = self.attempt(wall_ms, want) else { panic!("nothing issued at {wall_ms}") };
        assert!(run.ids().all(|id| id >> 2 & 7 == 5));
        (run.first >> 5, run.first & 3)
    }
}

#[test]
fn a_full_tick_waits_for_the_clock_and_borrows_nothing() {
    let mut bench = Bench::new();
    assert_eq!(bench.issue(1000, 3), (1000, 0));
    assert_eq!(bench.issue(1000, 9), (1000, 3));
    assert!(matches!(bench.attempt(1000, 1), Attempt::Wait(MS)));
    assert_eq!(bench.issue(1001, 1), (1001, 0));
}

#[test]
fn a_frozen_clock_gets_one_tick_for_each_that_passes_until_the_drift_is_spent() {
    let mut bench = Bench::new();
    for tick in 1000..=1010 {
        assert_eq!(bench.issue(1000, 4), (tick, 0));
        assert!(matches!(bench.attempt(1000, 1), Attempt::Wait(_)));
        bench.steady += MS;
    }
    assert!(matches!(bench.attempt(1000, 1), Attempt::Ahead(lead) if lead == 11 * MS));
}

#[test]
fn a_step_back_keeps_the_order_or_is_refused() {
    let mut bench = Bench::new();
    bench.issue(1500, 1);
    assert_eq!(bench.issue(1490, 1), (1500, 1));
    assert!(matches!(bench.attempt(1489, 1), Attempt::Ahead(_)));
    assert_eq!(bench.issue(1500, 1), (1500, 2));
}

#[test]
fn a_step_far_forward_cannot_leave_the_span() {
    let mut bench = Bench::new();
    assert!(matches!(bench.attempt(2000, 1), Attempt::NoSpan));
    assert!(matches!(bench.attempt(i64::MAX, 1), Attempt::NoSpan));
    assert_eq!(bench.issue(1999, 1), (1999, 0));
    bench.gate.extend(2001);
    assert_eq!(bench.issue(2000, 1), (2000, 0));
}

#[test]
fn a_span_that_starts_ahead_makes_the_first_id_wait_a_tick() {
    let mut bench = Bench::new();
    assert!(matches!(bench.attempt(995, 1), Attempt::Wait(MS)));
    bench.steady += MS;
    assert_eq!(bench.issue(996, 1), (1000, 0));
}

#[test]
fn a_paused_thread_cannot_use_its_old_node_in_a_newer_span() {
    let bench = Bench::new();
    let seen = bench.gate.read();
    let last = bench.gate.close();
    assert!(bench.gate.open(0, last + 1500, 9000));
    let plan = bench.gate.plan(seen, 3000, 1, false).unwrap();
    assert_eq!(bench.gate.commit(plan), None);
}

#[test]
fn an_acknowledgement_after_the_release_opens_nothing() {
    let mut bench = Bench::new();
    bench.issue(1200, 1);
    bench.gate.seal();
    bench.gate.extend(5000);
    assert!(!bench.gate.open(0, 3000, 5000));
    assert!(matches!(bench.attempt(3000, 1), Attempt::Sealed));
    assert_eq!(bench.gate.close(), 1200);
}

#[test]
fn a_run_of_any_length_and_step_fills_only_the_front_of_a_batch() {
    for (count, step) in (1..=25).flat_map(|count| [1, 1 << 16, 1 << 58].map(|step| (count, step))) {
        let (run, mut batch) = (Run { first: 77, count, step }, [Id64::issued(0); 25]);
        assert_eq!(run.put(&mut batch).len(), 25 - count as usize);
        assert!(batch.map(u64::from).into_iter().eq(run.ids().chain([0; 25]).take(25)));
    }
}
