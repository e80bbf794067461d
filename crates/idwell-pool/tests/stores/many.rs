//! Hundreds of generators on one connection.

use std::collections::HashSet;
use std::time::Duration;

use idwell_pool::{Connection, ErrorKind, Generator, Kind, Layout, OpenOptions, PoolOptions, connect};
use idwell_testkit::{Etcd, MariaDb, PATIENCE, Postgres, Proxy, Server, wait_until};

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
    let url = server.url().replace(&format!(":{}/", server.port()), &format!(":{}/", proxy.port()));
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
fn a_server_that_allows_one_connection_serves_them_all_on_it() {
    let server = Postgres::start();
    let user = server.url().split(['/', ':', '@']).nth(3).unwrap().to_owned();
    server.sql(&format!("ALTER ROLE {user} CONNECTION LIMIT 1"));
    renew_and_give_back(&server.url());
}
