//! Moving pools from SQLite to a server and back, while generators run.

use std::time::Duration;

use idwell_pool::{AssignOptions, Connection, ErrorKind, Kind, MoveOptions, PoolOptions, connect};
use idwell_testkit::{Etcd, MariaDb, PASSWORD, Postgres, Server};

use crate::common::*;

const SCOPES: [&str; 2] = ["acme", "éééééééééééééééééééééééééééééééé"];

fn move_pool(name: &str, from: &Connection, to: &Connection) {
    assert_eq!([(); 2].map(|()| from.move_to(name, to, &MoveOptions::new()).unwrap()), [true, false]);
    let gone = from.pool(name).unwrap_err();
    assert!(
        gone.to_string().contains(&format!("was moved to {to}")) && !format!("{gone:?}").contains(PASSWORD)
    );
    assert_eq!(
        from.create(name, &Kind::Ticket, &PoolOptions::new()).unwrap_err().kind(),
        ErrorKind::Conflict
    );
}

fn move_there_and_back(url: &str) {
    // The one node that can be leased is the same in both stores.
    let flakes = PoolOptions::new().window(Duration::from_secs(3)).node_range(0..=1);
    let (fixture, server) = (Fixture::new(kind(FOUR_NODES), flakes), connect(url).unwrap());
    let file = &fixture.store;
    let assigned = file.assign("p", "database", &AssignOptions::new()).unwrap();
    file.create("tickets", &Kind::Ticket, &PoolOptions::new().strict(true)).unwrap();
    file.create("series", &Kind::Ticket, &PoolOptions::new().template("{n}")).unwrap();

    for name in ["p", "tickets"] {
        let open =
            |store: &Connection| store.open_with(&Kind::Pool(name.into()), &patient().block(10)).unwrap();
        let (first, mut ids) = ([open(file)], Vec::new());
        let in_the_file = issued_during(&first, |each_issues| {
            each_issues();
            move_pool(name, file, &server);
            ids = issued_during(&[open(&server)], |each_issues| {
                each_issues();
                move_pool(name, &server, file);
            });
        });
        // It may have seen the pool come back, and hold the one slot.
        drop(first);
        ids.push(next(&open(file)));
        assert!(rises(&ids) && in_the_file[0] < ids[0]);
        assert!(are_distinct([in_the_file, ids].concat()));
    }
    assert_eq!(file.pool("p").unwrap().assignments, [assigned]);
    assert!(file.pool("tickets").unwrap().is_strict);

    let mut running = Vec::new();
    for (from, to, first) in [(file, &server, 1), (&server, file, 11), (file, &server, 21)] {
        let series = from.open_series("series", &patient().block(10)).unwrap();
        assert_eq!(
            SCOPES.map(|scope| series.generate(Some(scope)).unwrap()),
            [first, first].map(|n| n.to_string())
        );
        move_pool("series", from, to);
        assert_eq!(series.generate(Some("new")).unwrap_err().kind(), ErrorKind::NotFound);
        running.push(series);
    }
}

#[test]
fn to_postgres_and_back() {
    move_there_and_back(&Postgres::start().url());
}

#[test]
fn to_mariadb_and_back() {
    move_there_and_back(&MariaDb::start().url());
}

#[test]
fn to_etcd_and_back() {
    move_there_and_back(&Etcd::start().url());
}

#[test]
fn a_move_that_the_other_store_cuts_off_is_finished_there_and_only_there() {
    let (fixture, server) = (Fixture::tickets(), Postgres::start());
    let (to, elsewhere) = (connect(&server.url()).unwrap(), Fixture::flakes(1));
    let move_to = |store| fixture.store.move_to("p", store, &MoveOptions::new());
    // Nothing is changed for a store that has the name, or that is the same one.
    for store in [&elsewhere.store, &fixture.store] {
        assert_eq!(move_to(store).unwrap_err().kind(), ErrorKind::Conflict);
    }
    assert_eq!(next(&fixture.open()), 1);

    to.create("other", &Kind::Ticket, &PoolOptions::new()).unwrap();
    server.sql("ALTER TABLE idwell ADD CONSTRAINT cut CHECK (key <> 'pool/p')");
    assert_eq!(move_to(&to).unwrap_err().kind(), ErrorKind::Store);
    assert!(fixture.store.open("p").unwrap_err().to_string().contains("is being moved"));
    elsewhere.store.retire("p").unwrap();
    assert_eq!(move_to(&elsewhere.store).unwrap_err().kind(), ErrorKind::Conflict);

    server.sql("ALTER TABLE idwell DROP CONSTRAINT cut");
    assert!(move_to(&to).unwrap());
    assert_eq!(next(&to.open("p").unwrap()), 2);
}
