//! Many Snowflake generators on few slots, and what must hold of each ID.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use idwell::internal::issuing::{Attempt, Gate, IntegerLayout, Moment, Pace, Pins};
use idwell::{Layout, Timestamp};

use super::changes::{self, Owner, WIDENING};
use super::client::Client;
use super::faults::{self, Course, Node};
use super::host::Simulated;
use super::world::{MS, Tally, World};
use crate::protocol::Host;
use crate::protocol::lease::Lease;
use crate::record::Pool;
use crate::{AdvanceOptions, PoolOptions};

/// Every ID, and which generator used each tick of each node.
#[derive(Default)]
struct Ledger {
    ids: BTreeSet<u64>,
    users: BTreeMap<(u64, i64), usize>,
    generators: usize,
}

impl Ledger {
    fn enrol(&mut self) -> usize {
        self.generators += 1;
        self.generators
    }

    /// This catches a fault in runs where luck kept it from becoming a repeat.
    fn enter_tick(&mut self, node: u64, tick: i64, user: usize) {
        assert_eq!(
            *self.users.entry((node, tick)).or_insert(user),
            user,
            "shared tick: {tick} of node {node}"
        );
    }
}

struct Generator {
    number: usize,
    host: Simulated,
    gate: Arc<Gate>,
    layout: IntegerLayout,
    max_drift: Duration,
    last: Cell<u64>,
    issued_at: Rc<Cell<u64>>,
    ledger: Rc<RefCell<Ledger>>,
}

pub fn run(seed: u64) -> Tally {
    run_fleet(seed, false)
}

/// Three nodes in four get their spans over HTTP.
pub fn run_with_clients(seed: u64) -> Tally {
    run_fleet(seed, true)
}

fn run_fleet(seed: u64, has_clients: bool) -> Tally {
    let world = World::new(seed);
    let fields = world.choose(&["worker:2,sequence:2", "sequence:2,worker:2"]);
    let layout: Layout =
        format!("time:40,{fields},epoch=0,tick={}ms", world.choose(&[20, 100])).parse().unwrap();
    let ms = |choices| Duration::from_millis(world.choose(choices));
    let has_failovers = world.one_in(2);
    let options = PoolOptions::new()
        .node_range(0..=world.within(0..3))
        .window(ms(&[600, 1200]))
        .max_drift(ms(if has_failovers { &[100, 200, 700] } else { &[200, 700, 2000] }));
    let ledger = Rc::<RefCell<Ledger>>::default();
    let (has_changes, clock, owned) = (world.one_in(2), Rc::clone(&world), Rc::clone(&ledger));
    let owner: Owner = Box::new(move |node, start, told| {
        let mut ledger = owned.borrow_mut();
        let number = ledger.enrol();
        (start..=changes::last_tick_owned(&clock, told))
            .for_each(|tick| ledger.enter_tick(node, tick, number));
    });
    let widening = if has_changes { WIDENING } else { 1 };
    let start = move |host, pool: &Pool| start(host, pool, pool.max_drift() * widening, has_clients, &ledger);
    // A failover holds newcomers up for seconds, and must leave some of the run.
    let storm = if has_failovers { 10_000 * MS } else { 6000 * MS };
    let course = Course {
        kind: layout.into(),
        options,
        storm,
        has_failovers,
        has_changes,
        owner: Some(owner),
        lull: 0,
    };
    world.run(faults::direct(Rc::clone(&world), course, start, AdvanceOptions::new))
}

fn start(
    host: Simulated,
    pool: &Pool,
    max_drift: Duration,
    has_clients: bool,
    ledger: &Rc<RefCell<Ledger>>,
) -> Node {
    let (world, layout) = (&host.world, pool.layout.clone().unwrap());
    let gate = Arc::new(Gate::new(&layout, layout.scale().ticks_in(pool.max_drift()), false));
    let pins = if world.one_in(4) {
        Pins { mask: 3, value: world.within(0..pool.record.nodes.1 + 1) }
    } else {
        Pins::default()
    };
    if has_clients && !world.one_in(4) {
        let fields = (pins.mask != 0).then(|| ("worker".into(), pins.value)).into_iter().collect();
        host.start_keeper(Client::new(host.clone(), Arc::clone(&gate), pool.name.clone(), fields));
    } else {
        host.start_keeper(Lease::new(host.clone(), Arc::clone(&gate), pool.clone(), layout.clone(), pins));
    }

    let generator = Rc::new(Generator {
        number: ledger.borrow_mut().enrol(),
        host: host.clone(),
        gate: Arc::clone(&gate),
        layout,
        max_drift,
        last: Cell::new(0),
        issued_at: Rc::default(),
        ledger: Rc::clone(ledger),
    });
    for _ in 0..2 {
        world.spawn(Some(&host.process), Rc::clone(&generator).call_until_closed());
    }
    Node::new(host, pool, Rc::clone(&generator.issued_at), move || gate.seal())
}

impl Generator {
    async fn call_until_closed(self: Rc<Self>) {
        let (world, mut pace) = (&self.host.world, Pace::default());
        loop {
            let (began, wall) = (world.time(), self.host.now());
            let moment = || Moment { steady: Duration::from_micros(began), wall };
            let rest = match pace.plan(&self.gate, self.layout.scale(), world.within(1..4), moment) {
                Attempt::Issue(plan) => {
                    faults::preempt(world).await;
                    for id in self.gate.commit(plan).into_iter().flat_map(|run| run.ids()) {
                        self.check(id, wall);
                        self.issued_at.set(began);
                    }
                    world.within(1..world.choose(&[5, 250]) * MS)
                }
                Attempt::Wait(wait) => wait.as_micros() as u64,
                Attempt::Sealed => return,
                Attempt::NoSpan | Attempt::Ahead(_) => {
                    self.host.wake_keeper();
                    world.within(1..300 * MS)
                }
            };
            world.sleep(rest).await;
        }
    }

    fn check(&self, id: u64, clock: Timestamp) {
        let (tick, scale, mut ledger) =
            (self.layout.tick_in(id), self.layout.scale(), self.ledger.borrow_mut());
        let node = (0..4).find(|&node| id & self.layout.node_bits(3) == self.layout.node_bits(node)).unwrap();
        assert!(!self.host.process.is_closing.get(), "issued after closing");
        assert!(ledger.ids.insert(id), "repeat: {id}");
        assert!(self.last.replace(id) < id, "misorder: {id}");
        assert!(
            scale.tick_of(clock) <= tick && scale.time_of(tick) <= clock.plus(self.max_drift),
            "false time: {id}"
        );
        ledger.enter_tick(node, tick, self.number);
        assert!(self.host.world.server.borrow().has_reserved(node, tick), "unreserved tick: {id}");
        self.host.world.count("IDs", 1);
    }
}
