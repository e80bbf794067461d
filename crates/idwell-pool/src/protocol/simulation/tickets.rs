//! Many ticket generators on one pool, and what must hold of each ticket.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use idwell::Kind;

use super::faults::{self, Node};
use super::host::Simulated;
use super::world::{MS, Tally, World};
use crate::PoolOptions;
use crate::protocol::stock::Stock;
use crate::protocol::tickets::Tickets;
use crate::record::Pool;

type Ledger = Rc<RefCell<BTreeSet<u64>>>;

struct Generator {
    host: Simulated,
    stock: Arc<Stock>,
    /// Whether every generator has a block of 1, so that the whole fleet must be in order.
    is_fleet_ordered: bool,
    highest: Cell<u64>,
    issued_at: Rc<Cell<u64>>,
    ledger: Ledger,
}

pub fn run(seed: u64) -> Tally {
    let (world, ledger) = (World::new(seed), Ledger::default());
    // Small blocks of like sizes make equal ends likely, which is where a give-back can go wrong.
    let blocks =
        world.choose(&[&[Some(1)][..], &[Some(2), Some(3), Some(4)], &[Some(1), Some(4), Some(6), None]]);
    let (chooser, issued) = (Rc::clone(&world), Rc::clone(&ledger));
    let past = move || Some(issued.borrow().last().unwrap_or(&0) + chooser.within(0..10));
    let start = move |host: Simulated, pool: &Pool| {
        let stock = Arc::new(Stock::new(host.world.choose(blocks)));
        host.start_keeper(Tickets::new(host.clone(), Arc::clone(&stock), pool.clone()));
        let generator = Rc::new(Generator {
            host: host.clone(),
            stock: Arc::clone(&stock),
            is_fleet_ordered: blocks.len() == 1,
            highest: Cell::new(0),
            issued_at: Rc::default(),
            ledger: Rc::clone(&ledger),
        });
        for _ in 0..2 {
            host.world.spawn(Some(&host.process), Rc::clone(&generator).call_until_closed());
        }
        Node::new(host, Rc::clone(&generator.issued_at), move || _ = stock.seal())
    };
    world.run(faults::direct(Rc::clone(&world), (Kind::Ticket, PoolOptions::new()), start, past))
}

impl Generator {
    async fn call_until_closed(self: Rc<Self>) {
        let world = &self.host.world;
        loop {
            let (began, want, mut order) = (world.time(), world.within(1..3), None);
            let fleet_highest = self.ledger.borrow().last().copied().filter(|_| self.is_fleet_ordered);
            let must_pass = fleet_highest.unwrap_or(self.highest.get());
            // A call gives up after a few tries, and its order may be filled too late.
            for _ in 0..4 {
                if self.host.process.is_closing.get() {
                    return;
                }
                let attempt = || self.stock.attempt(want, &mut order, || self.host.wake_keeper());
                if let Some(run) = self.stock.counter.take(want).or_else(attempt) {
                    for ticket in run.ids() {
                        assert!(self.ledger.borrow_mut().insert(ticket), "repeat: {ticket}");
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
