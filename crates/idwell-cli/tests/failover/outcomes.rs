//! What must follow each kind of event.
//!
//! Nothing here has to happen quickly, except that a running holder must reach the store before its span ends.

use std::slice;
use std::time::Duration;

use idwell_testkit::wait_until;
use rustix::process::Signal;

use crate::command::{SKIP, await_answer, run};
use crate::fleet::{await_more, flakes_in, settings};
use crate::ledger::Audit;
use crate::recovery::Recovery;

const CHANGED: &str = "history changed";
const STOPPED: &str = "pool advance tickets";

/// The store lost writes: Snowflakes look after themselves, and tickets stop until they are advanced.
pub fn survives_a_loss(name: &str, mut recovery: Recovery<'_>) {
    let url = recovery.url();
    // It comes before any process that could tell of the loss.
    assert_eq!(recovery.try_tickets().assert(3, "tickets").ids().count, 0);
    let mut early = recovery.start_tickets();
    recovery.reconnect();

    let mut stopped = Duration::ZERO;
    recovery.replace_stopped(|recovery| {
        stopped = recovery.elapsed();
        assert_eq!(early.await_stop().count, 0);
        await_answer(&url, "pool check tickets", 3, STOPPED);
        wait_until("the service says that the pool is stopped", || {
            recovery.fleet.service.tickets().refusals.iter().any(|refusal| refusal.contains(STOPPED))
        });
        await_answer(&url, &format!("pool advance tickets {SKIP}"), 0, "");
    });
    let tickets = recovery.await_first(slice::from_ref(&recovery.fleet.tickets.running));
    await_served_tickets(&recovery);
    run(&url, "pool check tickets").assert(0, "");

    let flakes = only_newcomers_wait(&recovery);
    let pauses = format!(
        "\n  after it: new Snowflake process {flakes:.1?}; tickets stopped at {stopped:.1?}, were advanced at once \
         and resumed at {tickets:.1?}"
    );
    assert_clean(recovery.finish(name, &pauses));
}

/// The history changed and nothing was lost: everything goes on after a pause.
pub fn resumes_by_itself(name: &str, mut recovery: Recovery<'_>) {
    recovery.try_tickets().assert(3, CHANGED);
    let newcomer = recovery.start_tickets();
    recovery.reconnect();
    let tickets = recovery.await_first(slice::from_ref(&newcomer));
    recovery.ended.push(newcomer.end(Signal::TERM));
    await_more(&recovery.fleet.tickets.running);
    await_served_tickets(&recovery);
    run(&recovery.url(), "pool check tickets").assert(0, CHANGED);

    let flakes = only_newcomers_wait(&recovery);
    let pauses = format!("\n  after it: new Snowflake process {flakes:.1?}; tickets {tickets:.1?}");
    assert_clean(recovery.finish(name, &pauses));
}

/// No change of history is seen.
pub fn never_pauses(name: &str, mut recovery: Recovery<'_>) {
    assert_eq!(recovery.try_tickets().assert(0, "").ids().count, 1000);
    let tickets = recovery.elapsed();
    recovery.reconnect();
    let flakes = recovery.await_first(&recovery.newcomers);
    assert!(is_newcomer_before_the_bar(&recovery));
    await_served_tickets(&recovery);

    let check = run(&recovery.url(), "pool check tickets").assert(0, "");
    for said in [check.said, recovery.fleet.service.log()] {
        assert!(!said.contains(CHANGED), "{said}");
    }
    assert_service_kept_its_span(&recovery);
    let pauses = format!("\n  after it: new Snowflake process {flakes:.1?}; tickets {tickets:.1?}");
    assert_clean(recovery.finish(name, &pauses));
}

/// The store lost writes and nothing holds newcomers back, which shows that the other tests can fail.
pub fn repeats(name: &str, mut recovery: Recovery<'_>) {
    recovery.try_tickets().assert(0, "");
    recovery.newcomers.iter().for_each(await_more);
    await_more(&recovery.fleet.flakes.cut_off);
    recovery.reconnect();
    // Even so, a process that finds its own reservation gone stops the pool for all.
    let url = recovery.url();
    recovery.replace_stopped(|_| await_answer(&url, &format!("pool advance tickets {SKIP}"), 0, ""));
    let [flakes, tickets] = recovery.abandon(name);
    assert!(flakes.repeats > 0 && tickets.repeats > 0, "Snowflakes: {flakes:?}, tickets: {tickets:?}");
}

/// Returns how long the first newcomer waited.
fn only_newcomers_wait(recovery: &Recovery<'_>) -> Duration {
    let waited = recovery.await_first(&recovery.newcomers);
    assert!(!is_newcomer_before_the_bar(recovery));
    // The old spans end before these times, and a new claim starts after them.
    let ([window, drift], Recovery { began, fleet, .. }) = (settings(), recovery);
    let between = flakes_in(*began + window..*began + window + 3 * drift);
    for node in [&fleet.flakes.running, &fleet.napping] {
        wait_until("a running holder has renewed its span", || node.printed().has_any_in(&between));
    }
    assert_service_kept_its_span(recovery);
    assert!(fleet.service.log().contains(CHANGED), "{}", fleet.service.log());
    waited
}

fn is_newcomer_before_the_bar(recovery: &Recovery<'_>) -> bool {
    let [window, drift] = settings();
    let early = flakes_in(recovery.began..recovery.began + window + 3 * drift);
    recovery.newcomers.iter().any(|node| node.printed().has_any_in(&early))
}

fn assert_service_kept_its_span(recovery: &Recovery<'_>) {
    let (refusals, log) = (&recovery.fleet.service.flakes().refusals, recovery.fleet.service.log());
    assert!(refusals.is_empty() && !log.contains("lost a span"), "{refusals:?}\n{log}");
}

fn await_served_tickets(recovery: &Recovery<'_>) {
    let count = || recovery.fleet.service.tickets().printed.count;
    let before = count();
    wait_until("the service issues tickets", || count() > before);
}

fn assert_clean([flakes, tickets]: [Audit; 2]) {
    for audit in [&flakes, &tickets] {
        assert_eq!(
            (audit.repeats, audit.out_of_order),
            (0, 0),
            "Snowflakes: {flakes:?}, tickets: {tickets:?}"
        );
    }
}
