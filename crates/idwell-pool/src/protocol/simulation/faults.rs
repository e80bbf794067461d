//! The course of one run: a pool is made, a fleet starts, faults strike, they end, and everyone must issue again.

use std::cell::Cell;
use std::rc::Rc;

use idwell::Kind;

use super::changes::{NAMES, Operators, Owner, Place};
use super::host::Simulated;
use super::server::STORES;
use super::world::{MS, Machine, Process, World};
use crate::protocol::{advance, catalog, creation, draft, history, standing};
use crate::record::Pool;
use crate::{AdvanceOptions, PoolOptions};

/// What a full run of seeds must have brought about.
pub const EVENTS: [&str; 22] = [
    "IDs",
    "advances",
    "alterations",
    "changes given up",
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
    "moves",
    "partitions",
    "pauses",
    "repeated requests",
    "retirements",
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
    /// Whether operators alter, retire and move the pool among the faults.
    pub has_changes: bool,
    /// With one, they also assign nodes.
    pub owner: Option<Owner>,
    /// How long the fleet then runs on before any of it closes.
    pub lull: u64,
}

/// A generator's process, from outside.
pub struct Node {
    host: Simulated,
    pool: String,
    seal: Box<dyn Fn()>,
    /// When it last began a call that issued.
    issued_at: Rc<Cell<u64>>,
}

impl Node {
    pub fn new(host: Simulated, pool: &Pool, issued_at: Rc<Cell<u64>>, seal: impl Fn() + 'static) -> Self {
        Self { host, pool: pool.name.clone(), seal: Box::new(seal), issued_at }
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
    Course { kind, options, storm, has_failovers, has_changes, owner, lull }: Course,
    start: impl Fn(Simulated, &Pool) -> Node,
    how_far: impl Fn() -> AdvanceOptions,
) {
    let host = |process, store| Simulated { world: Rc::clone(&world), process: Rc::new(process), store };
    let operator = |store| host(Process { is_operator: true, ..Process::default() }, store);
    let resolution = world.choose(&[1, 1, 300 * MS]);
    world.server.borrow_mut().resolution = (has_failovers || !world.one_in(3)).then_some(resolution);
    let pool = draft::named(&operator(STORES[0]), NAMES[0], &kind, &options).unwrap();
    creation::create(&operator(STORES[0]), &pool, false, &mut |_| ()).await.unwrap();
    world.server.borrow_mut().replicate();
    let has_twins = pool.layout.is_some() && world.one_in(2);
    let operators =
        Rc::new(Operators { world: Rc::clone(&world), kind, options, pool: pool.clone(), owner, has_twins });
    // Each starts from the pool's first record, however stale, as a forked child does.
    let open = |process, Place { store, name }| {
        start(host(process, store), &Pool { name: name.into(), ..pool.clone() })
    };
    let start_on = |machine| open(Process { machine, ..Process::default() }, operators.place());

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
    faults.extend(["changes"; 3].iter().filter(|_| has_changes));
    // Held by the advance under way. One that was overtaken would vouch for less than had been issued.
    let advancing = Rc::new(());
    world.trouble.set(world.choose(&[6, 16, 60]));
    let mut nodes: Vec<_> = (0..world.within(2..6)).map(|_| start_on(Rc::default())).collect();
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
                nodes[which] = start_on(machine);
            }
            "closes" => {
                // A process that stays may open another generator on the same connection.
                process.has_left.set(world.one_in(2));
                let place = operators.place();
                let is_reopened =
                    !process.has_left.get() && nodes[which].host.store == place.store && world.one_in(2);
                let memory = if is_reopened { Rc::clone(&process.memory) } else { Rc::default() };
                nodes[which].close();
                nodes[which] = open(Process { machine, memory, ..Process::default() }, place);
            }
            "failovers" => fail_over(&world, &pool),
            "forks" => nodes.push(start_on(machine)),
            "changes" => world.spawn(None, Rc::clone(&operators).change()),
            _ if has_failovers && Rc::strong_count(&advancing) > 1 => {}
            _ => {
                let Place { store, name } = operators.place();
                let (operator, options, turn) = (operator(store), how_far(), Rc::clone(&advancing));
                world.spawn(
                    None,
                    async move { drop((advance::advance(&operator, name, &options).await, turn)) },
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
    // The changes under way end first, and so do the copies of their requests.
    while Rc::strong_count(&operators) > 1 {
        world.sleep(50 * MS).await;
    }
    world.sleep(if has_changes { 4000 * MS } else { 0 }).await;
    let (calm, mut is_tidy) = (world.time(), Ok(!has_changes));
    // There are more nodes than slots, so each makes way once it has issued.
    while !nodes.is_empty() {
        assert!(
            world.time() < calm + RECOVERY,
            "{} nodes never issued again; tidy: {is_tidy:?}; the store: {:#?}",
            nodes.len(),
            world.server.borrow().records
        );
        world.sleep(50 * MS).await;
        let place = operators.place();
        if has_failovers && pool.layout.is_none() && is_stopped(&operator(place.store), place.name).await {
            // It is refused if it would not move the pool, and the operator then tries another.
            advance::advance(&operator(place.store), place.name, &how_far()).await.ok();
            world.count("advances after a stop", 1);
        }
        if !matches!(is_tidy, Ok(true)) {
            is_tidy = operators.tidy_up().await;
            continue;
        }
        for node in
            nodes.iter_mut().filter(|node| (node.host.store, &*node.pool) != (place.store, place.name))
        {
            node.close();
            *node = open(Process::default(), place);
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

async fn is_stopped(operator: &Simulated, name: &str) -> bool {
    let pool = catalog::read_any(operator, name).await.unwrap();
    let view = history::look(operator).await.unwrap();
    standing::survey(operator, &pool, &view).await.unwrap().stop.is_some()
}

/// Stops a thread between two of its instructions, usually for no time that matters.
pub async fn preempt(world: &World) {
    if world.one_in(world.trouble.get() * 2) {
        world.count("thread pauses", 1);
        world.sleep(world.within(1..3000 * MS)).await;
    }
}
