//! Many generators on one pool of tickets, plain or a series, and what must hold of each ticket.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use idwell::Kind;
use idwell::internal::issuing::Run;

use super::faults::{self, Course, Node};
use super::host::Simulated;
use super::world::{MS, Process, Tally, World};
use crate::protocol::Host;
use crate::protocol::series::{Calendar, Counters, Desk};
use crate::protocol::stock::Stock;
use crate::protocol::tickets::Tickets;
use crate::record::{CounterId, Pool};
use crate::{AdvanceOptions, PoolOptions};

/// A zone in which midnight comes 2 s into the run.
const ZONE: &str = "+08:53:18";

/// None for plain tickets.
type Counter = Option<CounterId>;
/// Every ticket of each counter, and who last issued it.
type Ledger = Rc<RefCell<BTreeMap<Counter, BTreeMap<u64, Rc<Process>>>>>;

enum Supply {
    Plain(Arc<Stock>),
    /// With the number of scopes in use.
    Series(Arc<Desk>, Calendar, u64),
}

struct Generator {
    host: Simulated,
    supply: Supply,
    /// Whether every generator has a block of 1, so that the whole fleet must be in order.
    is_fleet_ordered: bool,
    is_strict: bool,
    highest: RefCell<BTreeMap<Counter, u64>>,
    issued_at: Rc<Cell<u64>>,
    ledger: Ledger,
}

pub fn run_plain(seed: u64) -> Tally {
    run(World::new(seed), PoolOptions::new())
}

pub fn run_series(seed: u64) -> Tally {
    run(World::new(seed), PoolOptions::new().template("{year}{month}{day}-{n}").time_zone(ZONE))
}

fn run(world: Rc<World>, options: PoolOptions) -> Tally {
    let (ledger, is_series) = (Ledger::default(), options.template.is_some());
    // Small blocks of like sizes make equal ends likely, which is where a give-back can go wrong.
    let blocks =
        world.choose(&[&[Some(1)][..], &[Some(2), Some(3), Some(4)], &[Some(1), Some(4), Some(6), None]]);
    // The second is more than a connection keeps receipts for.
    let scopes = world.choose(&[2, 40]);
    let (has_failovers, has_changes) = (world.one_in(3), world.one_in(2));
    let is_strict = has_failovers && world.one_in(3);
    let (chooser, issued, advances) = (Rc::clone(&world), Rc::clone(&ledger), Cell::new(0));
    let how_far = move || {
        advances.set(advances.get() + 1);
        let highest = issued.borrow().values().flat_map(BTreeMap::keys).max().copied().unwrap_or(0);
        // A series and a strict pool take the operator's word, so there it is a wide margin.
        if is_series && has_failovers {
            AdvanceOptions::new().skip(1000 << advances.get())
        } else if is_strict {
            AdvanceOptions::new().past(advances.get() << 32)
        } else if chooser.one_in(3) {
            AdvanceOptions::new().skip(chooser.within(0..10))
        } else {
            AdvanceOptions::new().past(highest + chooser.within(0..10))
        }
    };
    let start = move |host: Simulated, pool: &Pool| {
        let generator = Rc::new(Generator {
            supply: Supply::start(&host, pool, host.world.choose(blocks), scopes),
            host: host.clone(),
            is_fleet_ordered: blocks.len() == 1 && !has_failovers,
            is_strict,
            highest: RefCell::default(),
            issued_at: Rc::default(),
            ledger: Rc::clone(&ledger),
        });
        for _ in 0..2 {
            host.world.spawn(Some(&host.process), Rc::clone(&generator).call_until_closed());
        }
        Node::new(host, pool, Rc::clone(&generator.issued_at), move || generator.supply.seal())
    };
    // The lull outlasts a roll call, so that every process which stayed has had its say.
    let (options, lull) = (options.strict(is_strict), if has_failovers { 20_000 * MS } else { 0 });
    let course = Course {
        kind: Kind::Ticket,
        options,
        storm: 4000 * MS,
        has_failovers,
        has_changes,
        owner: None,
        lull,
    };
    world.run(faults::direct(Rc::clone(&world), course, start, how_far))
}

impl Supply {
    fn start(host: &Simulated, pool: &Pool, block: Option<u64>, scopes: u64) -> Self {
        let Ok(calendar) = Calendar::of(pool) else {
            let stock = Arc::new(Stock::new(block));
            host.start_keeper(Tickets::new(host.clone(), Arc::clone(&stock), pool.clone()));
            return Self::Plain(stock);
        };
        let desk = Arc::new(Desk::new(block));
        host.start_keeper(Counters::new(host.clone(), Arc::clone(&desk), calendar.clone(), pool.clone()));
        Self::Series(desk, calendar, scopes)
    }

    fn seal(&self) {
        match self {
            Self::Plain(stock) => drop(stock.seal()),
            Self::Series(desk, ..) => desk.close(),
        }
    }

    fn choose_counter(&self, host: &Simulated) -> Counter {
        let Self::Series(_, calendar, scopes) = self else { return None };
        Some(calendar.counter(Some(&host.world.within(0..*scopes).to_string()), host.now()).unwrap())
    }
}

impl Generator {
    /// The one repeat that is not promised against: the store lost the ticket, and its first issuer had left.
    fn enter(&self, counter: &Counter, ticket: u64) {
        let (Simulated { world, process, .. }, mut ledger) = (&self.host, self.ledger.borrow_mut());
        if let Some(first) = ledger.entry(counter.clone()).or_default().insert(ticket, Rc::clone(process)) {
            let is_excused = !self.is_strict && world.server.borrow().has_lost_writes && first.has_left.get();
            assert!(is_excused, "repeat: {ticket} of {counter:?}");
            world.count("repeats with no witness", 1);
        }
    }

    /// A call gives up after a few tries, and its order may be filled too late.
    async fn call(&self, counter: &Counter, want: u64) -> Option<Run> {
        let (world, wake) = (&self.host.world, || self.host.wake_keeper());
        let (mut order, mut counter_order) = (None, None);
        for _ in 0..4 {
            let run = match &self.supply {
                _ if self.host.process.is_closing.get() => return None,
                Supply::Plain(stock) => {
                    stock.counter.take(want).or_else(|| stock.attempt(want, &mut order, wake))
                }
                Supply::Series(desk, ..) => {
                    desk.attempt(counter.as_ref()?, want, &mut counter_order, wake).transpose().ok()?
                }
            };
            if run.is_some() {
                return run;
            }
            world.sleep(world.within(1..150 * MS)).await;
            faults::preempt(world).await;
        }
        None
    }

    async fn call_until_closed(self: Rc<Self>) {
        let world = &self.host.world;
        while !self.host.process.is_closing.get() {
            let (began, counter) = (world.time(), self.supply.choose_counter(&self.host));
            let must_pass = if self.is_fleet_ordered {
                self.ledger.borrow().get(&counter).and_then(|tickets| tickets.keys().next_back().copied())
            } else {
                self.highest.borrow().get(&counter).copied()
            };
            for ticket in self.call(&counter, world.within(1..3)).await.iter().flat_map(|run| run.ids()) {
                self.enter(&counter, ticket);
                assert!(Some(ticket) > must_pass, "misorder: {ticket} after {must_pass:?}");
                let mut highest = self.highest.borrow_mut();
                highest.entry(counter.clone()).and_modify(|most| *most = ticket.max(*most)).or_insert(ticket);
                self.issued_at.set(began);
                world.count("IDs", 1);
            }
            world.sleep(world.within(1..700 * MS)).await;
        }
    }
}
