//! The atomic steps under `loom`, which tries each interleaving and each reordering that the memory model allows.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire};

use idwell::internal::issuing::{Gate, IntegerLayout, Word};
use loom::thread::{JoinHandle, spawn};

use super::stock::Counter;
use crate::generator::slots::take_from;

struct Checked(loom::sync::atomic::AtomicU64);

impl Word for Checked {
    fn new(value: u64) -> Self {
        Self(loom::sync::atomic::AtomicU64::new(value))
    }

    fn load(&self, order: Ordering) -> u64 {
        self.0.load(order)
    }

    fn store(&self, value: u64, order: Ordering) {
        self.0.store(value, order);
    }

    fn swap_if(&self, expected: u64, new: u64) -> bool {
        self.0.compare_exchange(expected, new, AcqRel, Acquire).is_ok()
    }
}

/// Runs `scenario` in every way, on a gate that holds the ticks 10..20 of node 3.
fn with_gate(scenario: fn(Arc<Gate<Checked>>)) {
    with_gate_preempted(None, scenario);
}

fn with_gate_preempted(most: Option<usize>, scenario: fn(Arc<Gate<Checked>>)) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = most;
    let layout = IntegerLayout::new(&"time:40,worker:2,sequence:2,epoch=0".parse().unwrap()).unwrap();
    model.check(move || {
        let gate = Gate::new(&layout, 100, false);
        assert!(gate.open(3 << 2, 10, 20));
        scenario(Arc::new(gate));
    });
}

/// The tick, node and sequence issued at `now`.
fn take(gate: &Gate<Checked>, now: i64) -> Option<(i64, u64, u64)> {
    gate.take(now, 1).map(|run| ((run.first >> 4) as i64, run.first >> 2 & 3, run.first & 3))
}

fn beside<S: 'static, T: 'static>(shared: &Arc<S>, work: fn(&S) -> T) -> JoinHandle<T> {
    let shared = Arc::clone(shared);
    spawn(move || work(&shared))
}

#[test]
fn racing_threads_get_different_ids_and_each_sees_its_own_rise() {
    with_gate(|gate| {
        let other = beside(&gate, |gate| [take(gate, 11).unwrap(), take(gate, 12).unwrap()]);
        let (mine, theirs) = ([take(&gate, 12).unwrap(), take(&gate, 11).unwrap()], other.join().unwrap());
        assert!(mine[0] < mine[1] && theirs[0] < theirs[1] && mine.iter().all(|id| !theirs.contains(id)));
    });
}

#[test]
fn of_two_threads_that_race_for_a_slot_one_moves_to_the_next() {
    static PARTED: AtomicBool = AtomicBool::new(false);
    let layout = IntegerLayout::new(&"time:40,worker:2,sequence:2,epoch=0".parse().unwrap()).unwrap();
    loom::model(move || {
        let gates = Arc::new([0, 1].map(|node| {
            let gate = Gate::<Checked>::new(&layout, 100, false);
            assert!(gate.open(node << 2, 10, 20));
            Arc::new(gate)
        }));
        let twice: fn(&[Arc<Gate<Checked>>; 2]) -> [u64; 2] = |gates| {
            let home = Cell::new(0);
            [(); 2].map(|()| take_from(home.get(), |slot| home.set(slot), gates, 11, 1).unwrap().first)
        };
        let other = beside(&gates, twice);
        let (mine, theirs) = (twice(&gates), other.join().unwrap());
        assert!(mine[0] < mine[1] && theirs[0] < theirs[1] && mine.iter().all(|id| !theirs.contains(id)));
        let nodes = [mine, theirs].map(|ids| ids.map(|id| id >> 2 & 3));
        assert!(matches!(nodes, [[0, 0], [0, _]] | [[0, _], [0, 0]]), "{nodes:?}");
        PARTED.fetch_or(nodes[0] != nodes[1], AcqRel);
    });
    assert!(PARTED.load(Acquire));
}

#[test]
fn a_thread_never_pairs_one_spans_node_with_anothers_end() {
    with_gate(|gate| {
        let issuer = beside(&gate, |gate| take(gate, 35));
        gate.close();
        gate.open(1 << 2, 30, 40);
        assert!(matches!(issuer.join().unwrap(), None | Some((35, 1, 0))));
    });
}

#[test]
fn a_new_span_that_ends_sooner_than_the_old_one_is_not_overrun() {
    with_gate(|gate| {
        let issuer = beside(&gate, |gate| take(gate, 18));
        let start = gate.close() + 1;
        gate.open(1 << 2, start, start + 2);
        assert!(matches!((issuer.join().unwrap(), start), (None, 10) | (Some((18, 3, 0)), 19)));
    });
}

#[test]
fn the_tick_that_a_close_reads_is_never_passed() {
    with_gate(|gate| {
        let issuer = beside(&gate, |gate| take(gate, 12).max(take(gate, 15)));
        let last = gate.close();
        assert_eq!(issuer.join().unwrap().map_or(9, |(tick, ..)| tick), last);
    });
}

#[test]
fn a_release_covers_every_id_whichever_thread_seals_first() {
    // With three threads, the unbounded search takes minutes.
    with_gate_preempted(Some(3), |gate| {
        let (issuer, closer) = (beside(&gate, |gate| take(gate, 15)), beside(&gate, Gate::seal));
        gate.seal();
        let last = gate.close();
        closer.join().unwrap();
        assert_eq!(issuer.join().unwrap().map_or(9, |(tick, ..)| tick), last);
    });
}

#[test]
fn an_acknowledgement_that_races_with_a_seal_opens_nothing() {
    with_gate(|gate| {
        let keeper = beside(&gate, |gate| {
            gate.extend(25);
            gate.close();
            gate.open(1 << 2, 30, 40);
        });
        gate.seal();
        assert_eq!(take(&gate, 35), None);
        keeper.join().unwrap();
        assert_eq!(take(&gate, 35), None);
    });
}

fn counter(first: u64, limit: u64) -> Arc<Counter<Checked>> {
    let counter = Counter::new();
    counter.jump(first);
    counter.allow(limit);
    Arc::new(counter)
}

#[test]
fn a_give_back_starts_just_above_the_last_ticket_issued() {
    loom::model(|| {
        let counter = counter(10, 13);
        let issuers = [(); 2].map(|()| beside(&counter, |counter| counter.take(2)));
        let unissued = counter.stop();
        let mut issued: Vec<_> = issuers
            .into_iter()
            .filter_map(|issuer| issuer.join().unwrap())
            .flat_map(|run| run.ids())
            .collect();
        issued.sort_unstable();
        assert_eq!(issued, (10..unissued).collect::<Vec<_>>());
    });
}

#[test]
fn no_ticket_comes_from_the_gap_between_two_blocks() {
    loom::model(|| {
        let counter = counter(10, 10);
        let issuer = beside(&counter, |counter| counter.take(1).map(|run| run.first));
        counter.jump(50);
        counter.allow(60);
        assert!(matches!(issuer.join().unwrap(), None | Some(50)));
    });
}
