//! The course of one run: a pool is made, a fleet starts, faults strike, they end, and everyone must issue again.

use std::cell::Cell;
use std::rc::Rc;

use idwell::{ErrorKind, Kind};

use super::host::Simulated;
use super::world::{MS, Machine, Process, World};
use crate::protocol::{advance, catalog, creation, draft, standing};
use crate::record::Pool;
use crate::{AdvanceOptions, PoolOptions};

pub const POOL: &str = "ids";
/// What a full run of seeds must have brought about.
pub const EVENTS: [&str; 18] = [
    "IDs",
    "advances",
    "closes",
    "crashes",
    "drifts",
    "failovers",
    "forks",
    "freezes",
    "late replies",
    "late requests",
    "lossy failovers",
    "lost replies",
    "lost requests",
    "partitions",
    "pauses",
    "repeated requests",
    "steps",
    "thread pauses",
];

const RECOVERY: u64 = 120_000 * MS;

/// What sets one kind of run apart.
pub struct Course {
    pub kind: Kind,
    pub options: PoolOptions,
    /// How long faults strike.
    pub storm: u64,
    pub has_failovers: bool,
    /// How long the fleet then runs on before any of it closes.
    pub lull: u64,
}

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

/// Runs the whole course. `start` opens a generator, and `how_far` says how an operator advances the pool.
pub async fn direct(
    world: Rc<World>,
    Course { kind, options, storm, has_failovers, lull }: Course,
    start: impl Fn(Simulated, &Pool) -> Node,
    how_far: impl Fn() -> AdvanceOptions,
) {
    let host = |process| Simulated { world: Rc::clone(&world), process: Rc::new(process) };
    let on = |machine| host(Process { machine, ..Process::default() });
    let operator = host(Process { is_operator: true, ..Process::default() });
    let resolution = world.choose(&[1, 1, 300 * MS]);
    world.server.borrow_mut().resolution = (has_failovers || !world.one_in(3)).then_some(resolution);
    let draft = draft::named(&operator, POOL, &kind, &options).unwrap();
    creation::create(&operator, &draft, false, &mut |_| ()).await.unwrap();
    let pool = catalog::read(&operator, POOL).await.unwrap();
    world.server.borrow_mut().replicate();

    let mut faults = vec![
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
    ];
    faults.extend(["failovers", "failovers", "pauses"].iter().filter(|_| has_failovers));
    // Held by the advance under way. One that was overtaken would vouch for less than had been issued.
    let advancing = Rc::new(());
    world.trouble.set(world.choose(&[6, 16, 60]));
    let mut nodes: Vec<_> = (0..world.within(2..6)).map(|_| start(on(Rc::default()), &pool)).collect();
    let pace = world.choose(&[150, 400, 1000]) * MS;
    while world.time() < storm {
        world.sleep(world.within(1..pace)).await;
        let which = world.within(0..nodes.len() as u64) as usize;
        let process = Rc::clone(&nodes[which].host.process);
        let (machine, until) = (Rc::clone(&process.machine), world.time() + world.within(1..2500 * MS));
        let set_clock =
            |step: i64, rate| machine.clock.set(Some((world.time(), world.clock_us(&machine) + step, rate)));
        let fault = world.choose(&faults);
        // An advance holds Snowflakes up for seconds, and many would leave little of the run.
        if fault == "advances" && pool.layout.is_some() && !world.one_in(6) {
            continue;
        }
        world.count(fault, 1);
        match fault {
            "steps" => {
                set_clock((world.within(0..2000) as i64 - 1000) * world.choose(&[300, 1000, 5000]), 1000)
            }
            "drifts" => set_clock(0, world.within(500..1500) as i64),
            "freezes" => set_clock(0, 0),
            "pauses" => process.paused_until.set(until),
            "partitions" => machine.cut_until.set(until),
            "crashes" => {
                process.is_dead.set(true);
                process.has_left.set(true);
                nodes[which] = start(on(machine), &pool);
            }
            "closes" => {
                // A process that stays may open another generator on the same connection.
                process.has_left.set(world.one_in(2));
                let is_reopened = !process.has_left.get() && world.one_in(2);
                let memory = if is_reopened { Rc::clone(&process.memory) } else { Rc::default() };
                nodes[which].close();
                nodes[which] = start(host(Process { machine, memory, ..Process::default() }), &pool);
            }
            "failovers" => fail_over(&world, &pool),
            // A child starts from what its parent knew when it opened, and shares its clock.
            "forks" => nodes.push(start(on(machine), &pool)),
            _ if has_failovers && Rc::strong_count(&advancing) > 1 => {}
            _ => {
                let (operator, options, turn) = (operator.clone(), how_far(), Rc::clone(&advancing));
                world.spawn(
                    None,
                    async move { drop((advance::advance(&operator, POOL, &options).await, turn)) },
                );
            }
        }
    }

    world.trouble.set(0);
    for Node { host, .. } in &nodes {
        let Machine { clock, cut_until } = &*host.process.machine;
        clock.set(None);
        cut_until.set(0);
    }
    world.sleep(lull).await;
    let calm = world.time();
    // There are more nodes than slots, so each makes way once it has issued.
    while !nodes.is_empty() {
        assert!(world.time() < calm + RECOVERY, "{} nodes never issued again", nodes.len());
        world.sleep(50 * MS).await;
        if has_failovers && pool.layout.is_none() && is_stopped(&operator).await {
            // It is refused if it would not move the pool, and the operator then tries another.
            advance::advance(&operator, POOL, &how_far()).await.ok();
            world.count("advances after a stop", 1);
        }
        nodes.extract_if(.., |node| node.issued_at.get() > calm).for_each(|node| node.close());
    }
}

/// The servers' clocks are within the pool's drift of each other, as the promise assumes.
fn fail_over(world: &World, pool: &Pool) {
    let (lag, drift) =
        (world.within(0..world.choose(&[1, 300 * MS, 3000 * MS])), pool.max_drift().as_micros() as u64);
    let offset = world.choose(&[0, world.within(0..drift), drift]) as i64 - drift as i64 / 2;
    let mut server = world.server.borrow_mut();
    server.fail_over(world.time().saturating_sub(lag), offset);
    if server.has_lost_writes {
        world.count("lossy failovers", 1);
    }
}

async fn is_stopped(operator: &Simulated) -> bool {
    let pool = catalog::read(operator, POOL).await.unwrap();
    let (_, ready) = standing::check(operator, &pool).await.unwrap();
    ready.is_err_and(|error| error.kind() == ErrorKind::Damaged)
}

/// Stops a thread between two of its instructions, usually for no time that matters.
pub async fn preempt(world: &World) {
    if world.one_in(world.trouble.get() * 2) {
        world.count("thread pauses", 1);
        world.sleep(world.within(1..3000 * MS)).await;
    }
}
