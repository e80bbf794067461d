//! PostgreSQL: pooling, TLS, logins, rights, durability and failover.

mod tls;

use std::collections::HashSet;
use std::process::Command;
use std::thread;

use idwell_pool::{Connection, Error, ErrorKind, Kind, OpenOptions, PoolOptions, Result, connect};
use idwell_testkit::{
    Certificates, PASSWORD, PgBouncer, Port, Postgres, PostgresOptions, Proxy, Server, wait_until,
};

fn create(store: &Connection, name: &str) -> Result<bool> {
    store.create(name, &Kind::Ticket, &PoolOptions::new().independent(true))
}

fn pools(url: &str) -> Result<usize> {
    Ok(connect(url)?.pools()?.len())
}

#[track_caller]
fn fails<T>(outcome: Result<T>, cause: &str) -> Error {
    let error = outcome.err().expect("an error");
    let shown = format!("{error:#} {error:?}");
    assert!(shown.contains(cause) && !shown.contains(PASSWORD), "{shown}");
    error
}

/// Nodes race to make the table, and then for each ticket.
fn race(url: &str) {
    let node = || {
        let store = connect(url).unwrap();
        create(&store, "t").unwrap();
        let options = OpenOptions::new().block(1).wait(idwell_testkit::PATIENCE);
        let tickets = store.open_with(&Kind::Pool("t".into()), &options).unwrap();
        (0..10).map(|_| tickets.generate().unwrap()).collect::<Vec<_>>()
    };
    let ids: HashSet<_> = thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(node)).into_iter().flat_map(|node| node.join().unwrap()).collect()
    });
    assert_eq!(ids.len(), 60);
}

#[test]
fn racing_nodes_work_through_pgbouncer_at_any_default_isolation() {
    let settings = &["default_transaction_isolation=serializable", "standard_conforming_strings=off"];
    let bouncer = PgBouncer::start(Postgres::start_with(PostgresOptions { settings, ..Default::default() }));
    race(&bouncer.url());
    assert!(!bouncer.postgres.log().contains("could not serialize"));
    fails(pools(&bouncer.url().replace(PASSWORD, "other")), "the password is wrong");
}

#[test]
fn tls_checks_the_issuer_and_the_name_and_offers_a_client_certificate() {
    let (ours, theirs) = (Certificates::for_hosts(&["localhost"]), Certificates::new());
    let hba = Some("hostssl all all 127.0.0.1/32 scram-sha-256 clientcert=verify-full");
    let server = Postgres::start_with(PostgresOptions { tls: Some(&ours), hba, ..Default::default() });
    let with = |host: &str, options: &str| {
        let (url, client) = (server.url().replace("127.0.0.1", host), &ours.client);
        pools(&format!("{url}?sslcert={}&sslkey={}&{options}", client.certificate, client.key))
    };
    let trusting = |mode: &str, ca: &str| format!("sslmode={mode}&sslrootcert={ca}");

    assert_eq!(with("localhost", &trusting("verify-full", &ours.ca)).unwrap(), 0);
    assert_eq!(with("127.0.0.1", &trusting("verify-ca", &ours.ca)).unwrap(), 0);
    assert_eq!(with("127.0.0.1", "sslmode=require&channel_binding=require").unwrap(), 0);
    fails(with("127.0.0.1", &trusting("verify-full", &ours.ca)), "for another name");
    fails(with("127.0.0.1", &(trusting("require", &ours.ca) + "&sslaccept=strict")), "for another name");
    for mode in ["require", "verify-ca", "verify-full"] {
        fails(with("localhost", &trusting(mode, &theirs.ca)), "not signed by a trusted CA");
    }
    fails(with("localhost", &trusting("verify-full", &ours.client.key)), "holds no CA certificate");
    fails(with("localhost", "sslmode=disable"), "the login was refused");
    fails(pools(&format!("{}?sslmode=require", server.url())), "client certificate");
}

#[test]
fn a_failed_login_names_its_cause_and_no_password() {
    let server = Postgres::start();
    let url = server.url();
    let error = fails(pools(&url.replace(PASSWORD, &format!("{PASSWORD}@#x"))), "the password is wrong");
    assert_eq!(error.kind(), ErrorKind::Store);
    fails(pools(&format!("{url}?sslmode=require")), "does not offer TLS");
    fails(pools(&format!("{url}?dbname=absent")), "does not exist");
    let closed = Port::reserve();
    fails(pools(&server.url_at(&[closed.number()])), "the connection was refused");
}

#[test]
fn a_url_written_for_another_client_names_the_same_store() {
    let server = Postgres::start();
    let url = server.url();
    create(&connect(&url).unwrap(), "a").unwrap();
    for scheme in ["postgresql+psycopg:", "postgresql+psycopg2:", "postgresql+asyncpg:", "postgis:"] {
        assert_eq!(pools(&url.replace("postgres:", scheme)).unwrap(), 1);
    }
    for options in [
        "pgbouncer=true&connection_limit=1&schema=public",
        "keepalives=1&keepalives_idle=30&client_encoding=LATIN1&gssencmode=disable",
        "hostaddr=127.0.0.1&ssl=false&pool_max_conns=10",
    ] {
        assert_eq!(pools(&format!("{url}?{options}")).unwrap(), 1);
    }
    for options in ["ssl=true", "ssl=require", "ssl-mode=require"] {
        fails(pools(&format!("{url}?{options}")), "does not offer TLS");
    }
    fails(pools(&format!("{url}?channel_binding=require")), "no channel binding");
    for (scheme, cause) in [("postgres+ssl:", "no known driver"), ("jdbc:postgresql:", "JDBC")] {
        assert_eq!(
            fails(connect(&url.replace("postgres:", scheme)), cause).kind(),
            ErrorKind::InvalidArgument
        );
    }
}

#[test]
fn a_missing_schema_is_named_with_the_statement_that_makes_it() {
    let server = Postgres::start();
    let store = connect(&format!("{}?schema=ids", server.url())).unwrap();
    let error = fails(create(&store, "a"), "a new, empty store");
    server.sql(error.help().unwrap().split_once("run: ").unwrap().1);
    assert!(create(&store, "a").unwrap());
    assert_eq!(server.sql("SELECT schemaname FROM pg_tables WHERE tablename = 'idwell'"), "ids");
}

#[test]
fn a_password_comes_from_the_environment_or_a_file() {
    // The environment is shared by all threads, so this test runs itself in a child.
    if let Ok(url) = std::env::var("IDWELL_TEST_POSTGRES_URL") {
        assert!(create(&connect(&url).unwrap(), "child").unwrap());
        return;
    }
    let server = Postgres::start();
    let url = server.url().replace(&format!(":{PASSWORD}"), "");
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "postgres::a_password_comes_from_the_environment_or_a_file"])
        .envs([("IDWELL_TEST_POSTGRES_URL", url.as_str()), ("PGPASSWORD", PASSWORD)])
        .output()
        .unwrap();
    assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stdout));

    let file = tempfile::NamedTempFile::new().unwrap();
    let url = format!("{url}?passfile={}", file.path().display());
    fails(pools(&url), "wants a password");
    std::fs::write(&file, format!("127.0.0.1:*:*:idwell:{PASSWORD}\n")).unwrap();
    assert_eq!(pools(&url).unwrap(), 1);
}

#[test]
fn a_node_needs_no_ddl_rights_and_is_told_the_grant_that_it_lacks() {
    let server = Postgres::start();
    server.sql(&format!(
        "CREATE ROLE node LOGIN PASSWORD '{PASSWORD}'; REVOKE CREATE ON SCHEMA public FROM PUBLIC"
    ));
    server.sql("GRANT CREATE ON SCHEMA public TO idwell");
    let node = connect(&format!("{}?user=node", server.url())).unwrap();
    fails(create(&node, "a"), "may not create the table");

    create(&connect(&server.url()).unwrap(), "a").unwrap();
    let error = fails(node.pools(), "a right is missing");
    server.sql(error.help().unwrap().strip_prefix("run: ").unwrap());
    assert!(create(&node, "b").unwrap());
    node.open("b").unwrap().generate().unwrap();

    server.sql("REVOKE UPDATE ON idwell FROM node");
    fails(node.advance("a", Some(1000)), "GRANT SELECT, INSERT, UPDATE");
}

#[test]
fn the_table_is_found_by_its_schema_and_a_foreign_one_is_left_alone() {
    let server = Postgres::start();
    let store = connect(&server.url()).unwrap();
    server.sql("SET ROLE idwell; CREATE TABLE public.idwell (id int); CREATE SCHEMA idwell; CREATE SCHEMA \"o'd\"\"d\"");
    assert_eq!(fails(create(&store, "a"), "not idwell's table").kind(), ErrorKind::Damaged);

    let odd = connect(&format!("{}?schema=o'd%22d", server.url())).unwrap();
    assert!(create(&odd, "a").unwrap());
    server.sql("ALTER TABLE \"o'd\"\"d\".idwell SET UNLOGGED");
    fails(create(&odd, "b"), "unlogged");
}

#[test]
fn a_write_raises_synchronous_commit_and_never_lowers_it() {
    let server = Postgres::start();
    create(&connect(&server.url()).unwrap(), "first").unwrap();
    server.sql("ALTER TABLE idwell ADD level text DEFAULT current_setting('synchronous_commit')");
    for (default, used) in [("off", "on"), ("local", "on"), ("remote_apply", "remote_apply")] {
        server.sql(&format!("ALTER DATABASE idwell SET synchronous_commit = {default}"));
        create(&connect(&server.url()).unwrap(), default).unwrap();
        assert_eq!(server.sql(&format!("SELECT level FROM idwell WHERE key = 'pool/{default}'")), used);
    }
}

#[test]
fn a_cancelled_wait_for_a_standby_is_no_acknowledgement() {
    // These two defaults would skip the wait and hide the warning.
    let settings =
        &["synchronous_standby_names=absent", "synchronous_commit=off", "client_min_messages=error"];
    let server = Postgres::start_with(PostgresOptions { settings, ..Default::default() });
    server.sql("SET ROLE idwell; CREATE TABLE idwell (key text PRIMARY KEY, value text NOT NULL)");
    // With no history to record, the first write is the pool's.
    let store = connect(&format!("{}?failover=lossless", server.url())).unwrap();
    let cancelled = |write: &(dyn Fn() -> Result<()> + Sync)| {
        thread::scope(|scope| {
            let writer = scope.spawn(write);
            wait_until("the write ends", || {
                server
                    .sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
                writer.is_finished()
            });
            fails(writer.join().unwrap(), "not acknowledged");
        });
    };
    cancelled(&|| create(&store, "a").map(drop));
    // The primary has the value, and a swap from it must wait in its turn.
    assert_eq!(store.pools().unwrap().len(), 1);
    cancelled(&|| store.advance("a", Some(1000)));
}

#[test]
fn a_standby_is_never_read_and_the_primary_is_found_among_the_hosts() {
    let (primary, standby) = (Postgres::start(), Postgres::start());
    create(&connect(&primary.url()).unwrap(), "a").unwrap();
    // The pooler keeps a client's connection while the server behind it turns into a standby.
    let bouncer = PgBouncer::start(standby);
    let (pooled, standby) = (connect(&bouncer.url()).unwrap(), &bouncer.postgres);
    assert!(pooled.pools().unwrap().is_empty());
    standby.sql("COPY (SELECT) TO PROGRAM 'cat > standby.signal'");
    standby.restart();
    wait_until("the pooler has reconnected", || bouncer.is_ready());
    fails(pooled.pools(), "standby");
    fails(pools(&standby.url()), "standby");

    let closed = Port::reserve();
    let hosts = |ports: [u16; 3]| {
        let ports = ports.map(|port| port.to_string()).join(",");
        format!("{}?host=127.0.0.1,127.0.0.1,127.0.0.1&port={ports}&target_session_attrs=any", primary.url())
    };
    assert_eq!(pools(&hosts([closed.number(), standby.port(), primary.port()])).unwrap(), 1);
    fails(pools(&hosts([closed.number(), standby.port(), closed.number()])), "no host is a usable primary");
}

#[test]
fn a_unix_socket_is_named_by_its_folder() {
    let server = Postgres::start();
    let folder = server.sql("SHOW unix_socket_directories");
    let url = format!("postgresql://idwell@/idwell?host={folder}&port={}", server.port());
    assert!(create(&connect(&url).unwrap(), "a").unwrap());
    assert_eq!(pools(&server.url()).unwrap(), 1);
}

#[test]
fn the_first_call_after_a_restart_reconnects() {
    let server = Postgres::start();
    let store = connect(&server.url()).unwrap();
    create(&store, "a").unwrap();
    server.restart();
    assert!(!create(&store, "a").unwrap());
}

#[test]
fn a_silent_server_costs_one_deadline_and_a_silent_host_is_passed_over() {
    let server = Postgres::start();
    let proxy = Proxy::to(server.port());
    let store = connect(&server.url_at(&[proxy.port()])).unwrap();
    create(&store, "a").unwrap();
    proxy.black_hole();
    fails(store.pools(), "no answer within");

    let both = format!("?host=127.0.0.1,127.0.0.1&port={},{}&connect_timeout=1", proxy.port(), server.port());
    let both = connect(&(server.url() + &both)).unwrap();
    wait_until("the second host answers", || both.pools().is_ok());
    proxy.heal();
    assert_eq!(store.pools().unwrap().len(), 1);
}
