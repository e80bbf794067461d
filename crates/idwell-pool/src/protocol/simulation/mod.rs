//! A seeded, deterministic simulation of a fleet, which drives the real protocol, gate and stock.
//!
//! `IDWELL_SEEDS=COUNT` runs more seeds than the usual, and `IDWELL_SEEDS=FIRST..END` replays some.

mod changes;
mod client;
mod faults;
mod host;
mod server;
mod snowflakes;
mod tickets;
mod world;

use std::ops::Range;
use std::panic::catch_unwind;

use self::world::Tally;

const USUAL_SEEDS: u64 = 3000;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("IDWELL_SEEDS") else { return 0..USUAL_SEEDS };
    let (first, end) = text.split_once("..").unwrap_or(("0", &text));
    let number = |text| idwell::internal::values::parse_count(text).unwrap() as u64;
    number(first)..number(end)
}

/// `events` must each happen in a full run of seeds, as well as the usual ones.
fn check(name: &str, scenario: fn(u64) -> Tally, events: &[&str]) {
    let mut total = Tally::default();
    for seed in seeds() {
        let failed = |_| panic!("seed {seed} failed; replay it with IDWELL_SEEDS={seed}..{}", seed + 1);
        for (event, count) in catch_unwind(|| scenario(seed)).unwrap_or_else(failed) {
            *total.entry(event).or_default() += count;
        }
    }
    println!("{name}, seeds {:?}: {total:?}", seeds());
    if seeds().count() as u64 >= USUAL_SEEDS {
        let unseen: Vec<_> =
            faults::EVENTS.iter().chain(events).filter(|event| !total.contains_key(*event)).collect();
        assert!(unseen.is_empty(), "these never happened: {unseen:?}");
    }
}

#[test]
fn snowflakes_never_repeat_stay_in_order_keep_true_time_and_resume() {
    check("snowflakes", snowflakes::run, &["assignments"]);
}

#[test]
fn clients_over_http_keep_the_same_promises_beside_generators() {
    let events = [
        "clients' claims",
        "clients' releases",
        "clients' renewals",
        "late HTTP requests",
        "lost HTTP replies",
        "repeated HTTP requests",
        "server crashes",
    ];
    check("clients", snowflakes::run_with_clients, &events);
}

#[test]
fn tickets_never_repeat_stay_in_order_and_resume() {
    check("tickets", tickets::run_plain, &["marks", "advances after a stop", "repeats with no witness"]);
}

#[test]
fn a_series_never_repeats_in_a_counter_stays_in_order_and_resumes() {
    check("series", tickets::run_series, &["marks", "advances after a stop"]);
}

#[test]
fn a_seed_replays_exactly() {
    for scenario in [snowflakes::run, snowflakes::run_with_clients, tickets::run_plain, tickets::run_series] {
        assert_eq!(scenario(7), scenario(7));
        assert_ne!(scenario(7), scenario(8));
    }
}
