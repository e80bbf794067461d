//! The file itself: its name, and what happens when it is cut short.

use std::fs::{self, File};
use std::path::Path;

use idwell_pool::{Connection, ErrorKind, Kind, PoolOptions, Result, connect};

use crate::common::*;

fn create(store: &Connection) -> Result<bool> {
    store.create("p", &Kind::Ticket, &PoolOptions::new())
}

/// A store that has issued tickets, and its bytes.
fn used() -> (Fixture, Vec<u8>) {
    let fixture = Fixture::tickets();
    let tickets = fixture.open();
    take(&tickets, 3);
    tickets.close().unwrap();
    let bytes = fs::read(&fixture.path).unwrap();
    (fixture, bytes)
}

#[track_caller]
fn assert_damaged(fixture: &Fixture, bytes: &[u8], case: usize) {
    fs::write(&fixture.path, bytes).unwrap();
    let store = &fixture.store;
    for outcome in [store.pool("p").map(drop), store.pools().map(drop), create(store).map(drop)] {
        assert_eq!(outcome.map_err(|error| error.kind()), Err(ErrorKind::Damaged), "at {case} bytes");
    }
    assert!(fs::read(&fixture.path).unwrap() == bytes, "the file was changed, at {case} bytes");
}

#[test]
fn a_file_cut_to_any_length_is_damaged_and_left_untouched() {
    let (fixture, whole) = used();
    // Every length in the header and about each page's edge, and a sample of the rest.
    let is_tried = |length: &usize| (length + 110) % 4096 < 220 || length.is_multiple_of(61);
    for length in (1..whole.len()).filter(is_tried) {
        assert_damaged(&fixture, &whole[..length], length);
    }
}

#[test]
fn a_file_cut_and_padded_with_zeros_is_damaged_and_left_untouched() {
    let (fixture, whole) = used();
    for length in (0..whole.len() - 1000).step_by(199) {
        let mut padded = whole.clone();
        padded[length..].fill(0);
        assert_damaged(&fixture, &padded, length);
    }
}

#[test]
fn a_used_file_cut_to_nothing_is_damaged_but_a_new_empty_one_is_a_fresh_start() {
    let (fixture, whole) = used();
    assert_damaged(&fixture, &[], 0);

    fs::remove_file(&fixture.path).unwrap();
    File::create(&fixture.path).unwrap();
    assert!(fixture.store.pools().unwrap().is_empty());
    assert!(create(&fixture.store).unwrap());

    // A copy, like a file of release 0.1, is known from its first write on.
    let copy = Fixture::empty();
    fs::write(&copy.path, whole).unwrap();
    let tickets = copy.open();
    assert!(next(&tickets) > 3);
    tickets.close().unwrap();
    assert_damaged(&copy, &[], 0);
}

#[test]
fn a_write_that_a_crash_left_half_done_is_rolled_back_and_not_called_damage() {
    let (fixture, _) = used();
    let db = rusqlite::Connection::open(&fixture.path).unwrap();
    // So small a cache sends the pages to the file before the commit.
    db.execute_batch("PRAGMA cache_size = 1; BEGIN; UPDATE idwell SET value = hex(zeroblob(200000))")
        .unwrap();
    let crashed = Fixture::empty();
    let journal = |fixture: &Fixture| fixture.path.with_extension("db-journal");
    fs::copy(journal(&fixture), journal(&crashed)).unwrap();
    let torn = fs::read(&fixture.path).unwrap();
    assert!(torn.len() > 100_000, "the write has not reached the file");
    fs::write(&crashed.path, &torn[..torn.len() - 1200]).unwrap();
    assert!(next(&crashed.open()) > 3);
}

#[test]
fn a_file_that_grows_under_its_readers_is_never_called_damaged() {
    for mode in ["DELETE", "WAL"] {
        let fixture = Fixture::tickets();
        fixture.sql(&format!("PRAGMA journal_mode = {mode}"));
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| {
                for key in 0..30 {
                    fixture.sql(&format!("INSERT INTO idwell VALUES ('x/{key}', hex(zeroblob(9000)))"));
                }
            });
            while !writer.is_finished() {
                assert_eq!(fixture.store.pool("absent").unwrap_err().kind(), ErrorKind::NotFound);
            }
        });
        assert_eq!(next(&fixture.open()), 1);
    }
}

#[test]
fn a_uri_or_an_option_makes_no_file() {
    let folder = tempfile::tempdir().unwrap();
    for (name, cause) in [
        ("ids.db?mode=rwc&key=s3cret", "no options"),
        ("ids.db?vfs=a/b", "no options"),
        ("file:ids.db", "not a file: URI"),
        ("file:/data/ids.db", "not a file: URI"),
        (":memory:", "in memory"),
        ("file::memory:?cache=shared", "in memory"),
    ] {
        for scheme in ["sqlite:", "sqlite://"] {
            let error = connect(&format!("{scheme}{}/{name}", folder.path().display())).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidArgument);
            assert!(error.to_string().contains(cause) && !format!("{error:?}").contains("s3cret"), "{error}");
        }
    }
    assert_eq!(connect("sqlite:file:ids.db").unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
#[cfg(unix)]
fn a_file_that_already_has_such_a_name_stays_the_store_and_is_not_made_again() {
    let at = |path: &Path| connect(&format!("sqlite:{}", path.display())).unwrap();
    for name in ["ids.db?mode=rwc", "file:ids.db"] {
        let (fixture, _) = used();
        let odd = fixture.path.with_file_name(name);
        fs::rename(&fixture.path, &odd).unwrap();
        let store = at(&odd);
        assert!(!create(&store).unwrap());
        let tickets = store.open_with(&Kind::Pool("p".into()), &patient()).unwrap();
        assert!(next(&tickets) > 3);
        tickets.close().unwrap();

        fs::remove_file(&odd).unwrap();
        create(&store).unwrap_err();
        assert!(!odd.exists() && !fixture.path.exists());

        fs::create_dir(&odd).unwrap();
        assert!(create(&at(&odd.join("ids.db"))).unwrap());
    }
}

#[test]
#[cfg(unix)]
fn three_slashes_begin_an_absolute_path_and_a_failure_says_so() {
    let fixture = Fixture::tickets();
    let path = fixture.path.display();
    for url in [format!("sqlite://{path}"), format!("sqlite:///{path}")] {
        assert_eq!(connect(&url).unwrap().pools().unwrap().len(), 1);
    }
    let astray = connect(&format!("sqlite://{path}.absent/ids.db")).unwrap();
    let driver = connect("sqlite+aiosqlite:///ids.db").unwrap_err();
    for error in [astray.pools().unwrap_err(), create(&astray).unwrap_err(), driver] {
        assert!(error.help().unwrap().contains("SQLAlchemy"), "{error:#}");
    }
}
