//! Creating pools, and refusing what is not ours.

use std::fs;

use idwell_pool::{ErrorKind, Kind, PoolOptions};

use crate::common::*;

#[test]
fn creating_twice_is_harmless_unless_the_settings_differ() {
    let fixture = Fixture::new(kind(FOUR_NODES), PoolOptions::new());
    let create = |kind, options| fixture.store.create("p", &kind, &options).map_err(|error| error.kind());
    assert_eq!(create(kind(FOUR_NODES), PoolOptions::new()), Ok(false));
    assert_eq!(create(kind(FOUR_NODES), PoolOptions::new().window(HOUR)), Err(ErrorKind::Conflict));
    assert_eq!(create(Kind::Ticket, PoolOptions::new()), Err(ErrorKind::Conflict));
}

#[test]
fn a_twin_needs_nodes_of_its_own_or_consent() {
    let fixture = Fixture::flakes(2);
    let create = |name, options| fixture.store.create(name, &kind(FOUR_NODES), &options);
    assert_eq!(create("q", PoolOptions::new().node_range(1..=3)).unwrap_err().kind(), ErrorKind::Conflict);
    assert!(create("q", PoolOptions::new().node_range(2..=3)).unwrap());
    assert!(create("r", PoolOptions::new().independent(true)).unwrap());
    assert_eq!(fixture.store.pools().unwrap().len(), 3);
}

#[test]
fn a_missing_pool_or_file_is_no_fresh_start() {
    let fixture = Fixture::empty();
    assert_eq!(fixture.store.open("p").unwrap_err().kind(), ErrorKind::NotFound);
    assert!(!fixture.path.exists());
    assert_eq!(Fixture::tickets().store.open("q").unwrap_err().kind(), ErrorKind::NotFound);
}

#[track_caller]
fn assert_refused(fixture: &Fixture, expected: ErrorKind) {
    let (store, before) = (&fixture.store, fs::read(&fixture.path).unwrap());
    assert_eq!(store.create("p", &Kind::Ticket, &PoolOptions::new()).unwrap_err().kind(), expected);
    assert_eq!(store.open("p").unwrap_err().kind(), expected);
    assert_eq!(store.pools().unwrap_err().kind(), expected);
    assert_eq!(store.advance("p", Some(9)).unwrap_err().kind(), expected);
    assert!(fs::read(&fixture.path).unwrap() == before, "the file was changed");
}

#[test]
fn a_file_that_is_no_database_is_left_untouched() {
    for text in ["\n".into(), "hi".into(), "some notes\n".repeat(1000)] {
        let fixture = Fixture::empty();
        fs::write(&fixture.path, text).unwrap();
        assert_refused(&fixture, ErrorKind::Damaged);
    }
}

#[test]
fn another_programs_database_is_left_untouched() {
    for mode in ["DELETE", "WAL"] {
        let fixture = Fixture::empty();
        fixture.sql(&format!("PRAGMA journal_mode = {mode}; CREATE TABLE notes (text)"));
        assert_refused(&fixture, ErrorKind::Damaged);
        assert_eq!(fs::read_dir(fixture.path.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn another_programs_log_is_not_folded_into_its_database() {
    let fixture = Fixture::empty();
    let db = rusqlite::Connection::open(&fixture.path).unwrap();
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    db.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)").unwrap();
    drop(db);
    assert_refused(&fixture, ErrorKind::Damaged);
}

#[test]
fn a_corrupt_file_is_left_untouched() {
    let fixture = Fixture::tickets();
    let mut bytes = fs::read(&fixture.path).unwrap();
    bytes[100..].fill(0xAA);
    fs::write(&fixture.path, bytes).unwrap();
    assert_refused(&fixture, ErrorKind::Damaged);
}

#[test]
fn a_newer_file_or_an_unreadable_pool_record_is_left_untouched() {
    for (change, expected) in [
        ("PRAGMA user_version = 2", ErrorKind::NewerFormat),
        (r#"UPDATE idwell SET value = '{"format":99}'"#, ErrorKind::NewerFormat),
        ("UPDATE idwell SET value = 'junk'", ErrorKind::Damaged),
    ] {
        let fixture = Fixture::tickets();
        fixture.sql(change);
        assert_refused(&fixture, expected);
    }
}

#[test]
fn an_unreadable_slot_is_never_taken_for_a_free_one() {
    for (value, expected) in [("junk", ErrorKind::Damaged), (r#"{"format":99}"#, ErrorKind::NewerFormat)] {
        for fixture in [Fixture::flakes(1), Fixture::tickets()] {
            fixture.sql(&format!("INSERT INTO idwell VALUES ('slot/p/0', '{value}')"));
            let before = fs::read(&fixture.path).unwrap();
            assert_eq!(fixture.open().generate().unwrap_err().kind(), expected);
            assert!(fs::read(&fixture.path).unwrap() == before, "the file was changed");
        }
    }
}
