//! Hundreds of generators on one connection.

use std::collections::HashSet;
use std::process::{Command, Stdio};
use std::time::Duration;

use idwell_pool::{Connection, ErrorKind, Generator, Kind, Layout, OpenOptions, PoolOptions, connect};
use idwell_testkit::{DATABASE, Etcd, MariaDb, PATIENCE, Postgres, Proxy, Server, USER, wait_until};

const COUNT: usize = 200;

/// `COUNT` generators of one Snowflake pool, and one of a ticket pool.
fn open(store: &Connection, window: Duration) -> Vec<Generator> {
    store.create("flakes", &Layout::TWITTER.into(), &PoolOptions::new().window(window)).unwrap();
    store.create("tickets", &Kind::Ticket, &PoolOptions::new()).unwrap();
    let open =
        |name: &str| store.open_with(&Kind::Pool(name.into()), &OpenOptions::new().wait(PATIENCE)).unwrap();
    std::iter::repeat_n("flakes", COUNT).chain(["tickets"]).map(open).collect()
}

fn issue(generators: &[Generator], ids: &mut HashSet<u64>) {
    assert!(generators.iter().all(|generator| ids.insert(generator.generate().unwrap().into())));
}

/// Each reply must reach the turn that asked, or two generators would get one node.
fn renew_and_give_back(url: &str) {
    let (store, mut ids) = (connect(url).unwrap(), HashSet::new());
    let generators = open(&store, Duration::from_secs(6));
    let ends = || store.pool("flakes").unwrap().slots.into_iter().map(|slot| slot.until);
    issue(&generators, &mut ids);
    let last = ends().max().unwrap();
    wait_until("every span has been renewed", || ends().filter(|&end| end > last).count() == COUNT);
    issue(&generators, &mut ids);
    let nodes: HashSet<_> =
        generators.iter().flat_map(|one| one.health().spans).map(|span| span.node).collect();
    assert_eq!(nodes.len(), COUNT);

    Generator::close_all(&generators).ok();
    assert!(generators.iter().all(|generator| generator.generate().unwrap_err().kind() == ErrorKind::Closed));
    wait_until("every slot is given back", || generators.iter().all(|generator| generator.close().is_ok()));
    assert_eq!((ends().count(), store.pool("tickets").unwrap().next_ticket), (0, Some(3)));
}

#[test]
fn on_sqlite() {
    let file = tempfile::NamedTempFile::new().unwrap();
    renew_and_give_back(&format!("sqlite:{}", file.path().display()));
}

#[test]
fn on_postgres() {
    renew_and_give_back(&Postgres::start().url());
}

#[test]
fn on_mariadb() {
    renew_and_give_back(&MariaDb::start().url());
}

#[test]
fn on_etcd() {
    renew_and_give_back(&Etcd::start().url());
}

#[test]
fn they_share_a_few_connections_and_all_come_back_after_a_silence() {
    let server = Postgres::start();
    let proxy = Proxy::to(server.port());
    let url = server.url_at(&[proxy.port()]);
    let (generators, mut ids) = (open(&connect(&url).unwrap(), Duration::from_secs(6)), HashSet::new());
    assert!(proxy.connections() <= 1 + COUNT / 64, "{}", proxy.connections());

    proxy.black_hole();
    wait_until("all have met the silence", || {
        generators[..COUNT].iter().all(|one| one.health().fault.is_some())
    });
    proxy.heal();
    wait_until("all reserve again", || generators.iter().all(|one| one.health().fault.is_none()));
    issue(&generators, &mut ids);

    // With a deadline for each, this would take a quarter of an hour.
    proxy.black_hole();
    assert_eq!(Generator::close_all(&generators).unwrap_err().kind(), ErrorKind::Store);
}

#[test]
fn releases_that_find_the_store_away_are_tried_again() {
    let server = Postgres::start();
    let proxy = Proxy::to(server.port());
    let store = connect(&server.url_at(&[proxy.port()])).unwrap();
    let generators = open(&store, Duration::from_secs(600));
    issue(&generators, &mut HashSet::new());

    proxy.cut();
    let before = proxy.connections();
    std::thread::scope(|scope| {
        let closing = scope.spawn(|| Generator::close_all(&generators));
        wait_until("releases have failed", || closing.is_finished() || proxy.connections() > before + 3);
        proxy.heal();
        closing.join().unwrap().unwrap();
    });
    assert_eq!(store.pool("flakes").unwrap().slots.len(), 0);
    assert_eq!(store.pool("tickets").unwrap().next_ticket, Some(2));
}

fn allow_connections(server: &Postgres, limit: usize) {
    server.sql(&format!("ALTER ROLE {USER} CONNECTION LIMIT {limit}"));
}

/// The server's processes that serve idwell, the oldest first.
fn backends(server: &Postgres) -> Vec<String> {
    let sql = format!("SELECT pid FROM pg_stat_activity WHERE usename = '{USER}' ORDER BY backend_start");
    server.sql(&sql).lines().map(String::from).collect()
}

fn end_backend(server: &Postgres, pid: &str) {
    server.sql(&format!("SELECT pg_terminate_backend({pid})"));
    wait_until("the backend has ended", || !backends(server).iter().any(|other| other == pid));
}

#[test]
fn a_server_that_allows_one_connection_serves_them_all_on_it() {
    let server = Postgres::start();
    allow_connections(&server, 1);
    renew_and_give_back(&server.url());
}

#[test]
fn an_extra_lane_leaves_the_only_connection_to_the_callers() {
    let server = Postgres::start();
    allow_connections(&server, 1);
    let store = connect(&server.url()).unwrap();
    let generators = open(&store, Duration::from_secs(600));
    // No renewal is due, so the extra lanes are the first to want a connection.
    generators[COUNT].close().unwrap();
    end_backend(&server, &backends(&server)[0]);
    wait_until("there is a connection again", || !backends(&server).is_empty());
    wait_until("a call works", || store.pool("flakes").is_ok());
    Generator::close_all(&generators).unwrap();
}

#[test]
fn extra_lanes_give_their_connections_up_when_the_callers_have_none() {
    let server = Postgres::start();
    let store = connect(&server.url()).unwrap();
    let generators = open(&store, Duration::from_secs(600));
    wait_until("every lane is connected", || backends(&server).len() == 1 + COUNT / 64);
    allow_connections(&server, 2);
    end_backend(&server, &backends(&server)[0]);
    wait_until("a call works", || store.pool("flakes").is_ok());
    Generator::close_all(&generators).unwrap();
}

const LOCK: &str = "BEGIN; SELECT value FROM idwell WHERE idwell.key LIKE 'slot/locked/%' FOR UPDATE";

/// `locker` runs [`LOCK`] and then sleeps, until `unlock`.
fn renew_beside_locked_rows(url: &str, locker: &mut Command, unlock: impl FnOnce()) {
    let store = connect(url).unwrap();
    let [healthy, locked] = ["healthy", "locked"].map(|name| {
        let options = PoolOptions::new().window(Duration::from_secs(6)).independent(true);
        store.create(name, &Layout::TWITTER.into(), &options).unwrap();
        (0..25).map(|_| store.open(name).unwrap()).collect::<Vec<_>>()
    });
    let mut locker = locker.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let faults =
        |generators: &[Generator]| Vec::from_iter(generators.iter().filter_map(|one| one.health().fault));
    let undisturbed_until = |what, is_done: &dyn Fn() -> bool| {
        wait_until(what, || {
            assert_eq!(faults(&healthy).first().map(ToString::to_string), None);
            is_done()
        });
    };
    undisturbed_until("each locked row has been met", &|| {
        faults(&locked).iter().filter(|fault| fault.to_string().contains("keeps")).count() == locked.len()
    });
    let ends = || store.pool("healthy").unwrap().slots.into_iter().map(|slot| slot.until);
    let last = ends().max().unwrap();
    undisturbed_until("the rest are renewed", &|| ends().filter(|&end| end > last).count() == healthy.len());

    unlock();
    locker.wait().unwrap();
    undisturbed_until("all reserve again", &|| faults(&locked).is_empty());
}

#[test]
fn locked_rows_on_postgres_cost_only_their_own_generators() {
    let server = Postgres::start();
    let mut locker = server.psql(DATABASE);
    renew_beside_locked_rows(
        &server.url(),
        locker.args(["-c", &format!("{LOCK}; SELECT pg_sleep(600)")]),
        || {
            server.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
        },
    );
}

#[test]
fn locked_rows_on_mariadb_cost_only_their_own_generators() {
    let server = MariaDb::start();
    let mut locker = server.shell(&format!("USE {DATABASE}; {LOCK}; DO SLEEP(600)"));
    renew_beside_locked_rows(&server.url(), &mut locker, || {
        let id = server.sql("SELECT id FROM information_schema.processlist WHERE info LIKE 'DO SLEEP%'");
        server.sql(&format!("KILL {id}"));
    });
}

#[test]
fn writes_that_the_server_refuses_cost_only_their_own_generators() {
    let server = Postgres::start();
    let store = connect(&server.url()).unwrap();
    let generators = open(&store, Duration::from_secs(6));
    let is_refused = |one: &&Generator| one.health().spans.iter().any(|span| span.node < 100);
    let (refused, healthy): (Vec<_>, Vec<_>) = generators.iter().partition(is_refused);
    server.sql("ALTER TABLE idwell ADD CHECK (key !~ '^slot/flakes/..?$') NOT VALID");
    wait_until("each has been refused", || {
        assert!(healthy.iter().all(|one| one.health().fault.is_none()));
        refused.iter().all(|one| one.health().fault.is_some())
    });
    Generator::close_all(&generators).ok();
}
