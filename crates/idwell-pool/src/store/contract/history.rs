//! A store's history changes when it may have lost writes, and at no other time.

use std::time::{Duration, Instant};

use idwell_testkit::{
    DATABASE, Etcd, Galera, MariaDb, PgBouncer, Postgres, Proxy, Replicated, Server, USER, wait_until,
};

use super::{Client, History, assert_store_error, later};

fn names(history: &History) -> Vec<&str> {
    history.keys().map(String::as_str).collect()
}

/// The parts that both have, and that differ.
fn changes<'a>(before: &'a History, after: &History) -> Vec<&'a str> {
    names(before)
        .into_iter()
        .filter(|&name| after.get(name).is_some_and(|now| *now != before[name]))
        .collect()
}

/// MariaDB dates a table to the second, so a table that is made again must be younger than that.
fn let_a_second_pass() {
    std::thread::sleep(Duration::from_millis(1100));
}

#[test]
fn postgres_keeps_its_history_through_a_crash_and_changes_it_at_each_kind_of_restore() {
    let server = Postgres::start();
    assert_eq!(names(&Client::of(&server.url()).history()), ["database", "system", "timeline"]);
    let mut client = Client::in_use(&server.url());
    let first = client.history();
    assert_eq!(names(&first), ["database", "system", "table", "timeline"]);
    assert_eq!(first["timeline"], "00000001");

    server.sql("VACUUM FULL");
    server.sql(&format!("SELECT pg_switch_wal(); ALTER ROLE {USER} SET search_path = ''"));
    server.restart();
    assert_eq!(client.history(), first);

    let dump = server.dump();
    server.sql(&format!("DROP TABLE idwell; {dump}"));
    let restored = client.history();
    assert_eq!(changes(&first, &restored), ["table"]);

    drop(client);
    server.sql(&format!("CREATE DATABASE {DATABASE}_copy TEMPLATE {DATABASE}"));
    assert_eq!(changes(&restored, &Client::of(&format!("{}_copy", server.url())).history()), ["database"]);

    let other = Postgres::start();
    other.sql(&dump);
    assert!(changes(&first, &Client::of(&other.url()).history()).contains(&"system"));
}

#[test]
fn a_promotion_shows_at_once_on_a_connection_that_pgbouncer_keeps_open() {
    let primary = Postgres::start();
    let (standby, proxy) = (primary.replica(), Proxy::to(primary.port()));
    let bouncer = PgBouncer::through(proxy.port(), primary);
    let mut client = Client::in_use(&bouncer.url());
    let before = client.history();
    standby.catch_up_with(&bouncer.postgres);
    assert_store_error(Client::of(&standby.url()).0.now(later()));

    bouncer.postgres.kill();
    standby.promote();
    proxy.point_at(standby.port());
    wait_until("PgBouncer reaches the new primary", || client.0.get("key", later()).is_ok());
    let after = client.history();
    assert_eq!(changes(&before, &after), ["timeline"]);
    standby.restart();
    assert_eq!(Client::of(&standby.url()).history(), after);
}

#[test]
fn postgres_leaves_out_what_is_forbidden_or_absent_and_does_not_keep_asking() {
    let bouncer = PgBouncer::start(Postgres::start());
    let server = &bouncer.postgres;
    let mut clients = [Client::in_use(&server.url()), Client::of(&bouncer.url())];
    let mut expected = clients[0].history();
    for (part, change) in [
        ("system", "REVOKE EXECUTE ON FUNCTION pg_control_system FROM public"),
        ("timeline", "ALTER FUNCTION pg_walfile_name RENAME TO absent"),
        ("database", "REVOKE SELECT ON pg_database FROM public"),
    ] {
        server.sql(change);
        expected.remove(part).unwrap();
        clients.iter_mut().for_each(|client| assert_eq!(client.history(), expected));
    }
    let refusals = server.log().matches("ERROR").count();
    clients.iter_mut().for_each(|client| assert_eq!(client.history(), expected));
    assert_eq!(server.log().matches("ERROR").count(), refusals);
}

#[test]
fn a_passing_fault_in_one_part_is_an_error_unless_the_store_is_lossless() {
    let server = Postgres::start();
    let mut client = Client::in_use(&server.url());
    let whole = client.history();
    server.sql("ALTER FUNCTION pg_walfile_name RENAME TO real_name");
    let answer = |body: &str| {
        server.sql(&format!(
            "CREATE OR REPLACE FUNCTION pg_catalog.pg_walfile_name(pg_lsn) RETURNS text \
             LANGUAGE plpgsql AS $$ BEGIN {body}; END $$"
        ))
    };
    for fault in ["out_of_memory", "query_canceled", "lock_not_available", "io_error", "internal_error"] {
        answer(&format!("RAISE {fault}"));
        assert_store_error(client.0.now(later()));
    }
    Client::of(&format!("{}?failover=lossless", server.url())).0.now(later()).unwrap();
    answer("PERFORM pg_sleep(5)");
    assert_store_error(client.0.now(Instant::now() + Duration::from_millis(100)));
    answer("RETURN real_name($1)");
    assert_eq!(client.history(), whole);

    for refusal in ["feature_not_supported", "object_not_in_prerequisite_state"] {
        answer(&format!("RAISE {refusal}"));
        assert_eq!(names(&Client::of(&server.url()).history()), ["database", "system", "table"]);
    }
}

#[test]
fn mariadb_keeps_its_history_through_a_crash_and_changes_it_at_a_restore_or_a_promotion() {
    let server = MariaDb::primary(&[]);
    assert_eq!(names(&Client::of(&server.url()).history()), ["server"]);
    let mut client = Client::in_use(&server.url());
    let first = client.history();
    assert_eq!(names(&first), ["server", "table"]);
    let lossless = Client::of(&format!("{}?failover=lossless", server.url())).0.now(later());
    assert_eq!(lossless.unwrap().unwrap().history, None);

    let_a_second_pass();
    assert!(client.swap("key", Some("one"), "two"));
    server.restart();
    server.sql("SET GLOBAL time_zone = '+09:00', GLOBAL lc_time_names = 'ja_JP'; ANALYZE TABLE idwell");
    assert_eq!(client.history(), first);
    server.sql("CREATE USER node IDENTIFIED BY 'pw'; GRANT SELECT, INSERT, UPDATE ON idwell TO node");
    let node = format!("mysql://node:pw@127.0.0.1:{}/{DATABASE}", server.port());
    assert_eq!(Client::of(&node).history(), first);

    server.sql(&format!("DROP TABLE idwell; {}", server.dump()));
    let restored = client.history();
    assert_eq!(changes(&first, &restored), ["table"]);

    let replica = server.replica();
    server.kill();
    replica.promote();
    assert!(changes(&restored, &Client::of(&replica.url()).history()).contains(&"server"));
}

#[test]
fn a_server_with_wsrep_on_and_no_library_is_a_lone_server() {
    let server = MariaDb::primary(&["wsrep-on", "binlog-format=ROW"]);
    assert_eq!(names(&Client::in_use(&server.url()).history()), ["server", "table"]);
}

#[test]
fn galera_has_one_history_and_no_stale_reads_on_any_node() {
    let cluster = Galera::start();
    let [one, other] = &cluster.nodes;
    let (mut writer, mut reader) = (Client::in_use(&one.url()), Client::of(&other.url()));
    let first = writer.history();
    assert_eq!(
        first["server"],
        one.sql("SHOW STATUS LIKE 'wsrep_cluster_state_uuid'").split_once('\t').unwrap().1
    );

    // Only this node makes its table again, as when it joins by copying another's files.
    let_a_second_pass();
    other.sql("SET SESSION wsrep_on = OFF; ALTER TABLE idwell FORCE");
    let elsewhere = reader.history();
    assert_eq!((elsewhere.len(), &elsewhere["server"]), (2, &first["server"]));
    assert!(changes(&first, &elsewhere).is_empty(), "{first:?} and {elsewhere:?}");

    // A backup's lock keeps the node from applying the others' commits.
    std::thread::scope(|scope| {
        scope.spawn(|| other.try_sql("FLUSH TABLES WITH READ LOCK; SELECT sleep(600)"));
        let backup = "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'";
        wait_until("the node is locked", || !other.sql(backup).is_empty());
        let is_written = writer.0.swap("key", Some("one"), "two", later());
        let stale = other.sql("SELECT value FROM idwell");
        let read = reader.0.get("key", Instant::now() + Duration::from_millis(300));
        other.sql(&format!("KILL QUERY {}", other.sql(backup)));
        assert_eq!((is_written.unwrap(), stale.as_str()), (true, "one"));
        assert_store_error(read);
    });
    assert_eq!(reader.get("key").as_deref(), Some("two"));

    one.sql(&format!("DROP TABLE idwell; {}", one.dump()));
    assert_eq!(changes(&first, &writer.history()).len(), 1);
}

#[test]
fn etcd_changes_its_history_only_at_a_restore_with_a_new_token() {
    let cluster = Etcd::cluster(3);
    let mut client = Client::in_use(&cluster.url());
    let first = client.history();
    assert_eq!(names(&first), ["cluster"]);
    let snapshot = cluster.snapshot();
    assert!(client.swap("key", Some("one"), "two"));

    cluster.restart();
    for port in cluster.ports() {
        assert_eq!(Client::of(&cluster.url_at(&[port])).history(), first);
    }
    cluster.restore(&snapshot, "etcd-cluster");
    assert_eq!((client.get("key").as_deref(), &client.history()), (Some("one"), &first));
    cluster.restore(&snapshot, "restored");
    assert_eq!(changes(&first, &client.history()), ["cluster"]);
}
