//! A loss of tickets that no process is there to report.

use idwell_testkit::{Postgres, Proxy, Replicated, Server, wait_until};
use rustix::process::Signal;

use crate::command::{SKIP, await_answer, run};
use crate::fleet::await_more;
use crate::ledger::audit;
use crate::node::{Node, Role};

#[test]
fn only_a_strict_pool_covers_processes_that_are_paused_cut_off_or_gone() {
    let primary = Postgres::start();
    let (standby, old) = (primary.replica(), primary.url());
    await_answer(&old, "pool create invoices ticket --strict", 0, "");
    await_answer(&old, "pool create visits ticket", 0, "");
    standby.catch_up_with(&primary);
    standby.stop_receiving();

    let issue = |url: &str, pool: &str| run(url, &format!("gen pool:{pool} -n 100 --wait 1m"));
    let [mut invoices, mut visits] =
        ["invoices", "visits"].map(|pool| vec![issue(&old, pool).assert(0, "").ids()]);
    let absent = [(); 2].map(|()| Node::start(&primary, Role::tickets("pool:invoices --block 1"), 0));
    absent.iter().for_each(await_more);
    let [paused, cut_off] = &absent;
    paused.stop();
    cut_off.network(Proxy::cut);
    primary.kill();
    standby.promote();

    let url = standby.url();
    await_answer(&url, "pool check invoices", 3, "strict");
    // The roll call has then passed with no answer.
    await_answer(&url, "pool check visits", 0, "history changed");
    visits.push(issue(&url, "visits").assert(0, "").ids());
    assert_eq!(issue(&url, "invoices").assert(3, "pool advance invoices").ids().count, 0);
    run(&url, "pool check").assert(3, "invoices");

    run(&url, &format!("pool advance --all {SKIP}")).assert(0, "");
    let check = run(&url, "pool check").assert(0, "");
    assert!(!check.said.contains("pool advance"), "{check:?}");
    invoices.push(issue(&url, "invoices").assert(0, "").ids());
    let skipped = invoices.last().unwrap().last();
    absent.iter().for_each(|node| node.network(|proxy| proxy.point_at(standby.port())));
    paused.signal(Signal::CONT);
    cut_off.network(Proxy::heal);
    for mut node in absent {
        wait_until("an absent node goes on past the skip", || {
            node.assert_running();
            node.printed().last() > skipped
        });
        invoices.push(node.end(Signal::TERM));
    }

    let [strict, plain] = [audit(&invoices), audit(&visits)];
    println!(
        "\nPostgreSQL, lagging standby, no witness: {} of {} strict tickets and {} of {} others repeated",
        strict.repeats, strict.ids, plain.repeats, plain.ids
    );
    assert_eq!((strict.repeats, plain.repeats), (0, 100));
}
