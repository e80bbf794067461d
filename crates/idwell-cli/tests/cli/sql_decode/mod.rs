//! `idwell sql decode`: its flags and refusals.

mod databases;
mod samples;

use crate::support::{Home, finish};

/// What SQLite makes of the expression that `call` prints, where the column `id` holds `literal`.
fn in_sqlite(home: &Home, call: &str, literal: &str) -> rusqlite::Result<Option<String>> {
    let outcome = home.run(&format!("sql decode {call} --dialect sqlite"));
    let [expression] = outcome.lines()[..] else { panic!("{outcome:?}") };
    let query = format!("SELECT CAST({expression} AS TEXT) FROM (SELECT {literal} AS id)");
    rusqlite::Connection::open_in_memory()?.query_row(&query, [], |row| row.get(0))
}

#[test]
fn flags_choose_the_field_and_the_form_and_a_pool_its_layout() {
    let home = Home::new();
    home.run("pool create orders discord").lines();
    for (call, literal, expected) in [
        ("discord", "175928847299117063", "2016-04-30T11:18:25.796Z"),
        ("discord", "'175928847299117063'", "2016-04-30T11:18:25.796Z"),
        ("pool:orders --field sequence", "175928847299117063", "7"),
        ("objectid --field time", "'6833e66a1570af6cd0f956fe'", "2025-05-26T03:56:26Z"),
        ("v1", "'c232ab00-9414-11ec-b3c8-9f6bdeced846'", "2022-02-22T19:22:22.0000000Z"),
        ("v7 --stored binary", "X'017f22e279b07cc398c4dc0c0c07398f'", "2022-02-22T19:22:22.000Z"),
    ] {
        assert_eq!(in_sqlite(&home, call, literal).unwrap().as_deref(), Some(expected), "{call}");
    }
}

#[test]
fn sqlite_gives_no_time_for_a_rounded_id_and_an_error_for_a_misspelt_column() {
    let home = Home::new();
    assert_eq!(in_sqlite(&home, "discord", "18446744073709551615").unwrap(), None);
    let error = in_sqlite(&home, "discord --column di", "1").unwrap_err();
    assert!(error.to_string().contains("no such column"), "{error}");
}

#[test]
fn what_cannot_be_decoded_is_refused_with_the_reason() {
    let home = Home::new();
    for (call, words) in [
        ("v4 --dialect postgres", "uuid4 holds no time"),
        ("v8 --dialect postgres", "if these IDs have a layout"),
        ("ticket --dialect postgres", "ticket holds no time"),
        ("snowflake --dialect postgres", "stands for many layouts"),
        ("ksuid --dialect postgres", "no SQL that decodes ksuid"),
        ("twitter --dialect mysql --field shard", "it has time, datacenter, worker, sequence"),
        ("ulid --dialect sqlite --field random", "has 80 bits"),
        ("v7 --dialect sqlite --stored uuid", "SQLite has no uuid type"),
        ("v7 --dialect duckdb --stored integer", "an integer column cannot hold"),
        ("objectid --dialect duckdb --stored uuid", "a uuid column cannot hold"),
        ("v7 --dialect oracle", "postgres, mysql, sqlite, duckdb"),
        ("v7", "--dialect"),
    ] {
        home.run(&format!("sql decode {call}")).assert_refused(2, words);
    }
    for name in ["", "a\nb"] {
        finish(home.command("sql decode v7 --dialect duckdb --column").arg(name))
            .assert_refused(2, "cannot name");
    }
}
