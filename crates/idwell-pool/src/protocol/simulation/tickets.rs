//! Many ticket generators on one pool, and what must hold of each ticket.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use idwell::Kind;

use super::faults::{self, Course, Node};
use super::host::Simulated;
use super::world::{MS, Process, Tally, World};
use crate::protocol::stock::Stock;
use crate::protocol::tickets::Tickets;
use crate::record::Pool;
use crate::{AdvanceOptions, PoolOptions};

/// Every ticket, and who last issued it.
type Ledger = Rc<RefCell<BTreeMap<u64, Rc<Process>>>>;

struct Generator {
    host: Simulated,
    stock: Arc<Stock>,
    /// Whether every generator has a block of 1, so that the whole fleet must be in order.
    is_fleet_ordered: bool,
    is_strict: bool,
    highest: Cell<u64>,
    issued_at: Rc<Cell<u64>>,
    ledger: Ledger,
}

pub fn run(seed: u64) -> Tally {
    let (world, ledger) = (World::new(seed), Ledger::default());
    // Small blocks of like sizes make equal ends likely, which is where a give-back can go wrong.
    let blocks =
        world.choose(&[&[Some(1)][..], &[Some(2), Some(3), Some(4)], &[Some(1), Some(4), Some(6), None]]);
    let has_failovers = world.one_in(3);
    let is_strict = has_failovers && world.one_in(3);
    let (chooser, issued, advances) = (Rc::clone(&world), Rc::clone(&ledger), Cell::new(0));
    let how_far = move || {
        advances.set(advances.get() + 1);
        let highest = issued.borrow().keys().next_back().copied().unwrap_or(0);
        // A strict pool takes the operator's word, so there it is a wide margin.
        if is_strict {
            AdvanceOptions::new().past(advances.get() << 32)
        } else if chooser.one_in(3) {
            AdvanceOptions::new().skip(chooser.within(0..10))
        } else {
            AdvanceOptions::new().past(highest + chooser.within(0..10))
        }
    };
    let start = move |host: Simulated, pool: &Pool| {
        let stock = Arc::new(Stock::new(host.world.choose(blocks)));
        host.start_keeper(Tickets::new(host.clone(), Arc::clone(&stock), pool.clone()));
        let generator = Rc::new(Generator {
            host: host.clone(),
            stock: Arc::clone(&stock),
            is_fleet_ordered: blocks.len() == 1 && !has_failovers,
            is_strict,
            highest: Cell::new(0),
            issued_at: Rc::default(),
            ledger: Rc::clone(&ledger),
        });
        for _ in 0..2 {
            host.world.spawn(Some(&host.process), Rc::clone(&generator).call_until_closed());
        }
        Node::new(host, Rc::clone(&generator.issued_at), move || _ = stock.seal())
    };
    // The lull outlasts a roll call, so that every process which stayed has had its say.
    let (options, lull) = (PoolOptions::new().strict(is_strict), if has_failovers { 20_000 * MS } else { 0 });
    let course = Course { kind: Kind::Ticket, options, storm: 4000 * MS, has_failovers, lull };
    world.run(faults::direct(Rc::clone(&world), course, start, how_far))
}

impl Generator {
    /// The one repeat that is not promised against: the store lost the ticket, and its first issuer had left.
    fn enter(&self, ticket: u64) {
        let Simulated { world, process } = &self.host;
        if let Some(first) = self.ledger.borrow_mut().insert(ticket, Rc::clone(process)) {
            let is_excused = !self.is_strict && world.server.borrow().has_lost_writes && first.has_left.get();
            assert!(is_excused, "repeat: {ticket}");
            world.count("repeats with no witness", 1);
        }
    }

    async fn call_until_closed(self: Rc<Self>) {
        let world = &self.host.world;
        loop {
            let (began, want, mut order) = (world.time(), world.within(1..3), None);
            let fleet_highest =
                self.ledger.borrow().keys().next_back().copied().filter(|_| self.is_fleet_ordered);
            let must_pass = fleet_highest.unwrap_or(self.highest.get());
            // A call gives up after a few tries, and its order may be filled too late.
            for _ in 0..4 {
                if self.host.process.is_closing.get() {
                    return;
                }
                let attempt = || self.stock.attempt(want, &mut order, || self.host.wake_keeper());
                if let Some(run) = self.stock.counter.take(want).or_else(attempt) {
                    for ticket in run.ids() {
                        self.enter(ticket);
                        assert!(ticket > must_pass, "misorder: {ticket} after {must_pass}");
                        self.highest.set(self.highest.get().max(ticket));
                    }
                    self.issued_at.set(began);
                    world.count("IDs", run.count);
                    break;
                }
                world.sleep(world.within(1..150 * MS)).await;
                faults::preempt(world).await;
            }
            drop(order);
            world.sleep(world.within(1..700 * MS)).await;
        }
    }
}
