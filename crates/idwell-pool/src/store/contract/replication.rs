//! A swap that MariaDB's semi-synchronous replica did not confirm is not acknowledged.

use idwell::Result;
use idwell_testkit::{MariaDb, Replicated, Server, wait_until};

use super::{Client, assert_store_error, later};

/// A primary whose commits wait for its replica for an hour.
fn semi_synchronous_pair() -> (MariaDb, MariaDb) {
    // In this format, an update that changes nothing is not logged.
    let primary = MariaDb::primary(&["binlog-format=ROW", "rpl-semi-sync-master-timeout=3600000"]);
    let replica = primary.replica();
    primary.sql("SET GLOBAL rpl_semi_sync_master_enabled = ON");
    (primary, replica)
}

/// Swaps, and kills the statement while it waits for the replica.
fn killed(primary: &MariaDb, client: &mut Client, key: &str, old: Option<&str>, new: &str) -> Result<bool> {
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let waiting = "SELECT id FROM information_schema.processlist WHERE state LIKE '%semi-sync ACK%'";
            wait_until("the commit waits for the replica", || !primary.sql(waiting).is_empty());
            primary.sql(&format!("KILL QUERY {}", primary.sql(waiting)));
        });
        client.0.swap(key, old, new, later())
    })
}

#[test]
fn a_swap_whose_wait_for_the_replica_is_killed_is_an_error() {
    let (primary, replica) = semi_synchronous_pair();
    let mut client = Client::in_use(&primary.url());
    assert!(!client.swap("key", None, "two") && !client.swap("key", Some("two"), "three"));
    assert!(client.swap("key", Some("one"), "two") && client.swap("key", Some("two"), "two"));
    assert!(!client.swap("key", Some("one"), "one"));
    replica.stop_receiving();

    for (point, old, new) in [("AFTER_COMMIT", "two", "three"), ("AFTER_SYNC", "three", "four")] {
        primary.sql(&format!("SET GLOBAL rpl_semi_sync_master_wait_point = {point}"));
        for (key, old) in [("key", Some(old)), ("key", Some(new)), (point, None)] {
            let error = killed(&primary, &mut client, key, old, new).unwrap_err();
            assert!(error.to_string().contains("not acknowledged, as its statement was killed"), "{error}");
            assert_eq!(client.get(key).as_deref(), Some(new));
        }
    }
    primary.kill();
    replica.promote();
    assert_eq!(Client::of(&replica.url()).get("key").as_deref(), Some("two"));
}

#[test]
fn a_primary_that_gives_up_on_its_replica_fails_that_swap_and_is_no_longer_lossless() {
    let (primary, replica) = semi_synchronous_pair();
    let mut client = Client::in_use(&primary.url());
    let mut lossless = Client::of(&format!("{}?failover=lossless", primary.url()));
    assert!(lossless.swap("key", Some("one"), "two"));
    replica.stop_receiving();
    primary.sql("SET GLOBAL rpl_semi_sync_master_timeout = 100");

    let error = client.0.swap("key", Some("two"), "three", later()).unwrap_err();
    assert!(error.to_string().contains("gave up waiting"), "{error}");
    assert_store_error(lossless.0.swap("key", Some("three"), "four", later()));
    assert!(client.swap("key", Some("three"), "four"));

    primary.sql("SET GLOBAL rpl_semi_sync_master_timeout = 3600000");
    replica.sql("START SLAVE");
    wait_until("the primary waits for its replica again", || {
        primary.sql("SHOW STATUS LIKE 'rpl_semi_sync_master_status'").ends_with("ON")
    });
    assert!(lossless.swap("key", Some("four"), "five"));
}

#[test]
fn a_primary_that_is_set_not_to_wait_without_a_replica_takes_swaps() {
    let primary = MariaDb::primary(&["rpl-semi-sync-master-enabled", "rpl-semi-sync-master-wait-no-slave=0"]);
    let mut client = Client::in_use(&primary.url());
    let mut lossless = Client::of(&format!("{}?failover=lossless", primary.url()));
    assert_store_error(lossless.0.swap("key", Some("one"), "two", later()));
    assert!(client.swap("key", Some("one"), "two"));

    primary.sql("SET GLOBAL rpl_semi_sync_master_enabled = OFF");
    assert!(lossless.swap("key", Some("two"), "three"));
}
