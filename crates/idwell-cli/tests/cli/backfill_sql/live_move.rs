//! The guide's move with no outage, made while a writer inserts rows.

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use idwell_testkit::{DATABASE, Postgres, Server, USER, wait_until};

use super::set_up;
use crate::support::{Home, finish, wait};

const GUIDE: &str = include_str!("../../../../../docs/recipes/backfill.md");

/// Runs a script as the database's owner. Returns what psql complained of, if it failed.
fn run_script(server: &Postgres, home: &Home, script: &str) -> Result<(), String> {
    std::fs::write(home.path("script.sql"), script).unwrap();
    let mut psql = server.psql(DATABASE);
    psql.args(["-c", &format!("SET ROLE {USER}"), "-f"]).arg(home.path("script.sql"));
    let outcome = finish(psql.stdout(Stdio::piped()).stderr(Stdio::piped()));
    if outcome.status == Some(0) { Ok(()) } else { Err(outcome.stderr) }
}

/// Creates a pool past the keys so far, and its function.
fn prepare(server: &Postgres, home: &Home, pool: &str) {
    let (store, largest) = (server.url(), server.sql("SELECT max(id) FROM orders"));
    home.run(&format!("pool create {pool} twitter --past {largest} --independent --store {store}")).lines();
    let call = format!("sql generator pool:{pool} --function orders_id --label shop --store {store}");
    run_script(server, home, &home.run(&call).lines().join("\n")).unwrap();
}

fn switch(server: &Postgres, home: &Home) -> Result<(), String> {
    let (_, block) = GUIDE.split_once("-- switch.sql\n").unwrap();
    run_script(server, home, block.split_once("```").unwrap().0)
}

/// Sets its flag when dropped, so that a failed step stops the writer too.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Inserts rows numbered from 1, each in a transaction of its own, for as long as `work` runs. Returns how many.
fn with_writer(server: &Postgres, work: impl FnOnce()) -> u32 {
    let mut psql = server.psql(DATABASE);
    let mut writer = psql.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, is_done) = (writer.stdin.take().unwrap(), &AtomicBool::new(false));
    let sent = std::thread::scope(|scope| {
        let feeder = scope.spawn(move || {
            // A prepared statement has the old default in its plan, as a driver's has.
            let mut line = format!(
                "SET ROLE {USER}; SET synchronous_commit = off; PREPARE add AS INSERT INTO orders (n) VALUES ($1);"
            );
            let mut sent = 0;
            while writeln!(input, "{line}").is_ok() && !is_done.load(Ordering::Relaxed) {
                sent += 1;
                line = format!("EXECUTE add({sent});");
                std::thread::sleep(std::time::Duration::from_micros(500));
            }
            sent
        });
        let stop = SetOnDrop(is_done);
        work();
        drop(stop);
        feeder.join().unwrap()
    });
    let outcome = wait(writer);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
    sent
}

#[test]
fn no_insert_fails_and_keys_keep_rising() {
    let (server, home) = (Postgres::start(), Home::new());
    let wait_for_rows_above = |key: &str| {
        let has_rows = format!("SELECT count(*) >= 50 FROM orders WHERE id > {key}");
        wait_until("the writer has added rows", || server.sql(&has_rows) == "t");
    };
    for (pool, key) in [("serial", "bigserial"), ("identity", "bigint GENERATED ALWAYS AS IDENTITY")] {
        // With no unique index, a repeated key would be stored and seen below.
        set_up(&server, &format!("CREATE TABLE orders (id {key}, n int)"));
        let sent = with_writer(&server, || {
            wait_for_rows_above("0");
            prepare(&server, &home, pool);
            wait_for_rows_above(&server.sql("SELECT max(id) FROM orders"));
            switch(&server, &home).unwrap();
            wait_for_rows_above("1e18");
        });
        let rising = "SELECT count(*), bool_and(id > previous), bool_and(id = n OR id > 1e18)
            FROM (SELECT *, lag(id) OVER (ORDER BY n) AS previous FROM orders) t";
        assert_eq!(server.sql(rising), format!("{sent}|t|t"));
    }
}

#[test]
fn the_switch_changes_nothing_if_the_key_is_narrow_or_an_old_key_got_ahead() {
    let (server, home) = (Postgres::start(), Home::new());
    set_up(&server, "CREATE TABLE orders (id serial); INSERT INTO orders DEFAULT VALUES");
    prepare(&server, &home, "orders");
    assert!(switch(&server, &home).unwrap_err().contains("integer out of range"));
    server.sql("ALTER TABLE orders ALTER id TYPE bigint; INSERT INTO orders VALUES (9e18)");
    assert!(switch(&server, &home).unwrap_err().contains("an old key is above"));
    assert_eq!(server.sql("INSERT INTO orders DEFAULT VALUES RETURNING id"), "2");
}
