//! The course of one run: a pool is made, a fleet starts, faults strike, they end, and everyone must issue again.

use std::cell::Cell;
use std::rc::Rc;

use idwell::Kind;

use super::host::Simulated;
use super::world::{MS, Machine, Process, World};
use crate::PoolOptions;
use crate::protocol::catalog;
use crate::record::Pool;

pub const POOL: &str = "ids";
/// What a full run of seeds must have brought about.
pub const EVENTS: [&str; 16] = [
    "IDs",
    "advances",
    "closes",
    "crashes",
    "drifts",
    "forks",
    "freezes",
    "late replies",
    "late requests",
    "lost replies",
    "lost requests",
    "partitions",
    "pauses",
    "repeated requests",
    "steps",
    "thread pauses",
];

const STORM: u64 = 4000 * MS;
const RECOVERY: u64 = 120_000 * MS;

/// A generator's process, from outside.
pub struct Node {
    host: Simulated,
    seal: Box<dyn Fn()>,
    /// When it last began a call that issued.
    issued_at: Rc<Cell<u64>>,
}

impl Node {
    pub fn new(host: Simulated, issued_at: Rc<Cell<u64>>, seal: impl Fn() + 'static) -> Self {
        Self { host, seal: Box::new(seal), issued_at }
    }

    fn close(&self) {
        (self.seal)();
        self.host.process.is_closing.set(true);
        self.host.wake_keeper();
    }
}

/// Runs the whole course. `start` opens a generator, and `past` gives the ID that an operator advances past.
pub async fn direct(
    world: Rc<World>,
    (kind, options): (Kind, PoolOptions),
    start: impl Fn(Simulated, &Pool) -> Node,
    past: impl Fn() -> Option<u64>,
) {
    let on = |machine| Simulated {
        world: Rc::clone(&world),
        process: Rc::new(Process { machine, ..Process::default() }),
    };
    let operator = on(Rc::default());
    world.store_has_clock.set(!world.one_in(3));
    let pool = catalog::draft(&operator, POOL, &kind, &options).unwrap();
    catalog::insert(&operator, &pool).await.unwrap();

    world.trouble.set(world.choose(&[3, 8, 30]));
    let mut nodes: Vec<_> = (0..world.within(2..6)).map(|_| start(on(Rc::default()), &pool)).collect();
    let pace = world.choose(&[150, 400, 1000]) * MS;
    while world.time() < STORM {
        world.sleep(world.within(1..pace)).await;
        let which = world.within(0..nodes.len() as u64) as usize;
        let process = Rc::clone(&nodes[which].host.process);
        let (machine, until) = (Rc::clone(&process.machine), world.time() + world.within(1..2500 * MS));
        let set_clock =
            |step: i64, rate| machine.clock.set(Some((world.time(), world.clock_us(&machine) + step, rate)));
        let fault = world.choose(&[
            "steps",
            "steps",
            "drifts",
            "freezes",
            "pauses",
            "partitions",
            "crashes",
            "closes",
            "closes",
            "closes",
            "forks",
            "advances",
        ]);
        world.count(fault, 1);
        match fault {
            "steps" => {
                set_clock((world.within(0..2000) as i64 - 1000) * world.choose(&[300, 1000, 5000]), 1000)
            }
            "drifts" => set_clock(0, world.within(500..1500) as i64),
            "freezes" => set_clock(0, 0),
            "pauses" => process.paused_until.set(until),
            "partitions" => machine.cut_until.set(until),
            "crashes" | "closes" => {
                if fault == "crashes" {
                    process.is_dead.set(true)
                } else {
                    nodes[which].close()
                }
                nodes[which] = start(on(machine), &pool);
            }
            // A child starts from what its parent knew when it opened, and shares its clock.
            "forks" => nodes.push(start(on(machine), &pool)),
            _ => {
                let (operator, past) = (operator.clone(), past());
                world.spawn(None, async move { drop(catalog::advance(&operator, POOL, past).await) });
            }
        }
    }

    let calm = world.time();
    world.trouble.set(0);
    for Node { host, .. } in &nodes {
        let Machine { clock, cut_until } = &*host.process.machine;
        clock.set(None);
        cut_until.set(0);
    }
    // There are more nodes than slots, so each makes way once it has issued.
    while !nodes.is_empty() {
        assert!(world.time() < calm + RECOVERY, "{} nodes never issued again", nodes.len());
        world.sleep(50 * MS).await;
        nodes.extract_if(.., |node| node.issued_at.get() > calm).for_each(|node| node.close());
    }
}

/// Stops a thread between two of its instructions, usually for no time that matters.
pub async fn preempt(world: &World) {
    if world.one_in(world.trouble.get() * 2) {
        world.count("thread pauses", 1);
        world.sleep(world.within(1..3000 * MS)).await;
    }
}
