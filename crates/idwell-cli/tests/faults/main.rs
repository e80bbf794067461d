//! The fault run: real processes on each real server, which must repeat nothing whatever befalls them.
//!
//! `IDWELL_FAULT_RUN=long` picks the long form. `IDWELL_FAULT_SEED` picks the order of the faults, their victims
//! and the false clocks; the timing is the machine's.
#![cfg(target_os = "linux")]

mod fault;
mod fleet;
#[allow(dead_code, reason = "it is shared with the failover tests")]
mod ledger;
mod node;
mod site;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use idwell_testkit::{Etcd, MariaDb, Postgres};

use fault::{Dice, Fault};
use fleet::Fleet;
use site::Site;

struct Form {
    /// Sets the rate of Snowflakes.
    sequence_bits: u32,
    /// Each round has every fault once. Rounds go on until there are enough of them, and of IDs.
    rounds: usize,
    ids: u64,
    more_faults: &'static [Fault],
}

const SHORT: Form = Form { sequence_bits: 4, rounds: 1, ids: 0, more_faults: &[] };
/// Four stores make 100 million IDs. The further faults can each cost a node its whole time-out.
const LONG: Form = Form {
    sequence_bits: 9,
    rounds: 3,
    ids: 25_000_000,
    more_faults: &[Fault::BlackHole, Fault::StoreStopped],
};

const FAULTS: [Fault; 7] = [
    Fault::NodeKilled,
    Fault::NodeStopped,
    Fault::ConnectionCut,
    Fault::RepliesLost,
    Fault::ClockAhead,
    Fault::ClockBehind,
    Fault::StoreKilled,
];

fn run(store: &str, site: Site) {
    let form = match std::env::var("IDWELL_FAULT_RUN").as_deref() {
        Ok("long") => LONG,
        Ok("short") | Err(_) => SHORT,
        Ok(other) => panic!("IDWELL_FAULT_RUN is short or long, not {other:?}"),
    };
    let seed = std::env::var("IDWELL_FAULT_SEED").map_or(1, |seed| seed.parse().expect("a seed is a number"));
    let (mut dice, began) = (Dice(seed), Instant::now());
    let failover =
        if matches!(site, Site::Etcd(_)) { Fault::LeaderKilled } else { Fault::LaggingReplicaPromoted };
    let mut fleet = Fleet::start(site, form.sequence_bits);
    fleet.await_issuing();

    let (mut rounds, mut injected) = (0, BTreeMap::<Fault, usize>::new());
    while rounds < form.rounds || fleet.counts().iter().sum::<u64>() < form.ids {
        let mut left = [&FAULTS, form.more_faults, &[failover]].concat();
        while !left.is_empty() {
            let fault = left.swap_remove(dice.pick(0..left.len()));
            std::thread::sleep(Duration::from_millis(dice.pick(0..200) as u64));
            eprintln!("{store}, seed {seed}, at {:.1?}: {fault:?}", began.elapsed());
            fault.inject(&mut fleet, &mut dice);
            fleet.await_issuing();
            *injected.entry(fault).or_default() += 1;
        }
        rounds += 1;
    }

    let printed = fleet.finish();
    let [flakes, tickets] = [&printed[0], &printed[1]].map(|processes| ledger::audit(processes));
    let (repeats, out_of_order) =
        (flakes.repeats + tickets.repeats, flakes.out_of_order + tickets.out_of_order);
    println!(
        "{store}: {} IDs ({} Snowflakes, {} tickets), {repeats} repeats, {out_of_order} out of order, \
         {} processes, {:.0?}, seed {seed}\n  faults: {injected:?}",
        flakes.ids + tickets.ids,
        flakes.ids,
        tickets.ids,
        printed[0].len() + printed[1].len(),
        began.elapsed(),
    );
    assert_eq!((repeats, out_of_order), (0, 0), "Snowflakes: {flakes:?}, tickets: {tickets:?}");
}

#[test]
fn no_fault_repeats_an_id_on_postgres() {
    run("PostgreSQL", Site::Postgres(Postgres::start()));
}

#[test]
fn no_fault_repeats_an_id_through_pgbouncer() {
    run("PgBouncer", Site::behind_pgbouncer(Postgres::start()));
}

#[test]
fn no_fault_repeats_an_id_on_mariadb() {
    run("MariaDB", Site::MariaDb(MariaDb::primary(&[])));
}

#[test]
fn no_fault_repeats_an_id_on_an_etcd_cluster() {
    run("etcd", Site::Etcd(Etcd::cluster(3)));
}
