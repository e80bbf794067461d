//! Real processes on a store that fails over, is restored or restarts.
//!
//! Each test prints the repeats and the pauses that it measured. `IDWELL_FAILOVER_RUN=defaults` gives the pools
//! their default window and drift, in place of shorter ones.
#![cfg(target_os = "linux")]

#[allow(dead_code, reason = "it is shared with the service's tests")]
#[path = "../serve/client.rs"]
mod client;
mod command;
mod fleet;
#[path = "../faults/ledger.rs"]
mod ledger;
#[allow(dead_code, reason = "it is shared with the fault run")]
#[path = "../faults/node.rs"]
mod node;
mod outcomes;
mod recovery;
mod service;
mod strict;

use idwell_testkit::{Etcd, MariaDb, Postgres, Replicated, Server, wait_until};

use fleet::Fleet;
use recovery::Recovery;

const LOSSLESS: &str = "?failover=lossless";

/// Fails over to a replica that lacks the latest reservations.
fn promote_lagging<'a, S: Replicated>(primary: &S, replica: &'a S, options: &'static str) -> Recovery<'a> {
    let fleet = Fleet::start(primary, options, || {
        replica.catch_up_with(primary);
        replica.stop_receiving();
    });
    promote(fleet, primary, replica)
}

/// Fails over to a standby that confirmed every commit.
fn promote_synchronous<'a>(primary: &Postgres, standby: &'a Postgres, options: &'static str) -> Recovery<'a> {
    primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'");
    primary.sql("SELECT pg_reload_conf()");
    wait_until("the standby is synchronous", || {
        primary.sql("SELECT sync_state FROM pg_stat_replication") == "sync"
    });
    promote(Fleet::start(primary, options, || ()), primary, standby)
}

fn promote<'a, S: Replicated>(fleet: Fleet, primary: &S, replica: &'a S) -> Recovery<'a> {
    Recovery::after(fleet, replica, || {
        primary.kill();
        replica.promote();
    })
}

fn restart(server: &dyn Server) -> Recovery<'_> {
    Recovery::after(Fleet::start(server, "", || ()), server, || server.restart())
}

#[test]
fn nothing_repeats_when_a_lagging_postgres_standby_is_promoted() {
    let primary = Postgres::start();
    outcomes::survives_a_loss(
        "PostgreSQL, lagging standby",
        promote_lagging(&primary, &primary.replica(), ""),
    );
}

#[test]
fn nothing_repeats_when_a_lagging_mariadb_replica_is_promoted() {
    let primary = MariaDb::primary(&[]);
    outcomes::survives_a_loss("MariaDB, lagging replica", promote_lagging(&primary, &primary.replica(), ""));
}

#[test]
fn nothing_repeats_when_pg_dump_is_restored_under_open_connections() {
    let (server, mut dump) = (Postgres::start(), String::new());
    let fleet = Fleet::start(&server, "", || dump = server.dump());
    let recovery =
        Recovery::after(fleet, &server, || drop(server.sql(&format!("DROP TABLE idwell; {dump}"))));
    outcomes::survives_a_loss("PostgreSQL, pg_dump restored", recovery);
}

#[test]
fn nothing_repeats_when_an_etcd_snapshot_is_restored() {
    let (server, mut snapshot) = (Etcd::start(), Vec::new());
    let fleet = Fleet::start(&server, "", || snapshot = server.snapshot());
    let recovery = Recovery::after(fleet, &server, || server.restore(&snapshot, "restored"));
    outcomes::survives_a_loss("etcd, snapshot restored", recovery);
}

#[test]
fn a_failover_that_loses_nothing_needs_no_operator() {
    let primary = Postgres::start();
    let standby = primary.replica();
    outcomes::resumes_by_itself(
        "PostgreSQL, synchronous standby",
        promote_synchronous(&primary, &standby, ""),
    );
}

#[test]
fn a_failover_that_is_said_to_be_lossless_pauses_nothing() {
    let primary = Postgres::start();
    let standby = primary.replica();
    let recovery = promote_synchronous(&primary, &standby, LOSSLESS);
    outcomes::never_pauses("PostgreSQL, synchronous standby, failover=lossless", recovery);
}

#[test]
fn a_restart_of_postgres_pauses_nothing() {
    outcomes::never_pauses("PostgreSQL, restarted", restart(&Postgres::start()));
}

#[test]
fn a_restart_of_mariadb_pauses_nothing() {
    outcomes::never_pauses("MariaDB, restarted", restart(&MariaDb::start()));
}

#[test]
fn a_restart_of_etcd_pauses_nothing() {
    outcomes::never_pauses("etcd, restarted", restart(&Etcd::start()));
}

#[test]
fn without_the_rules_a_lagging_postgres_standby_repeats_ids() {
    let primary = Postgres::start();
    let standby = primary.replica();
    outcomes::repeats(
        "PostgreSQL, lagging standby, rules off",
        promote_lagging(&primary, &standby, LOSSLESS),
    );
}

#[test]
fn without_the_rules_a_lagging_mariadb_replica_repeats_ids() {
    let primary = MariaDb::primary(&[]);
    let replica = primary.replica();
    outcomes::repeats("MariaDB, lagging replica, rules off", promote_lagging(&primary, &replica, LOSSLESS));
}
