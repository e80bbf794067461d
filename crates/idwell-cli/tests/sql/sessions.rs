//! Many sessions at once, and all that can go wrong with one.

use std::io::Write;

use idwell_testkit::{PgBouncer, PostgresOptions, Server, wait_until};
use postgres::Client;
use rustix::process::{Pid, Signal, kill_process};

use crate::site::*;

const SETVAL: &str = "state := setval(";
const LOCKS: &str = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted";

/// Commits, rollbacks, savepoints and cancels. Returns every ID that the session was given, kept or not.
fn turmoil(number: usize, client: &mut Client) -> Vec<i64> {
    let (insert, mut seen) =
        ("INSERT INTO orders (n) SELECT generate_series(1, 100) RETURNING id", Vec::new());
    for round in number..number + 24 {
        let sql = match round % 4 {
            0 => insert.to_owned(),
            1 => format!("BEGIN; {insert}; ROLLBACK"),
            2 => format!("BEGIN; SAVEPOINT a; {insert}; ROLLBACK TO a; {insert}; COMMIT"),
            _ => {
                let endless =
                    "SELECT order_id() FROM generate_series(1, 1000) a, generate_series(1, 100000) b";
                let sql = format!(
                    "SET LOCAL statement_timeout = {}; SELECT max(order_id) FROM ({endless}) c",
                    round
                );
                assert_refused(client, &sql, "canceling statement");
                continue;
            }
        };
        seen.extend(numbers(client, &sql));
    }
    assert_rising(&seen);
    seen
}

#[test]
fn sessions_in_turmoil_and_an_application_share_a_pool() {
    with_function(SMALL, |server, store| {
        let all = in_sessions(&server, 13, |number, client| match number {
            0 => store.print("gen pool:orders -n 50k").lines().map(|id| id.parse().unwrap()).collect(),
            // The script can run at any time.
            1 => (0..5).flat_map(|_| numbers(client, &store.script())).collect(),
            _ => turmoil(number, client),
        });
        assert_eq!((all.len(), repeats(&all)), (50_000 + 11 * 2400, 0));
        assert_eq!(server.sql(LOCKS), "");
    });
}

#[test]
fn it_works_through_pgbouncer_in_transaction_mode() {
    on_each_version(PostgresOptions::default(), |server| {
        let bouncer = PgBouncer::start(server);
        install(&bouncer, &Store::with_pool(SMALL).script());
        assert_eq!(repeats(&in_sessions(&bouncer, 8, turmoil)), 0);
        assert_eq!(bouncer.postgres.sql(LOCKS), "");
    });
}

#[test]
fn an_open_transaction_blocks_nobody_and_copy_fills_the_column() {
    with_function(SMALL, |server, store| {
        let (mut slow, mut other) = (session(&server), session(&server));
        let mut all = numbers(&mut slow, "BEGIN; SELECT order_id() FROM generate_series(1, 1000)");
        assert_eq!(server.sql(LOCKS), "");
        other.batch_execute(&format!("SET lock_timeout = 1; {}", store.script())).unwrap();
        let mut copy = other.copy_in("COPY orders (n) FROM STDIN").unwrap();
        copy.write_all("1\n".repeat(5000).as_bytes()).unwrap();
        assert_eq!(copy.finish().unwrap(), 5000);
        all.extend(numbers(&mut other, "SELECT id FROM orders ORDER BY ctid"));
        all.extend(ids(&mut slow, 1000));
        assert_rising(&all);
        // The caller's settings are as it left them.
        assert_eq!(texts(&mut slow, "SHOW lock_timeout; SHOW search_path"), ["0", "\"$user\", public"]);
    });
}

#[test]
fn a_holder_that_is_stopped_costs_others_an_error_and_one_that_is_cancelled_nothing() {
    on_each_version(PostgresOptions::default(), |server| {
        // It waits, with the lock, until the other session lets it go on.
        let dawdle = "IF current_setting('application_name') = 'slow' THEN \
                      SET LOCAL lock_timeout = 0; PERFORM pg_advisory_xact_lock_shared(1); END IF; ";
        install(&server, &altered(&Store::with_pool(SMALL).script(), SETVAL, &format!("{dawdle}{SETVAL}")));
        let mut other = session(&server);
        let mut all = numbers(&mut other, "SELECT order_id() FROM pg_advisory_lock(1)");
        let holder =
            "SELECT pid FROM pg_stat_activity WHERE application_name = 'slow' AND wait_event = 'advisory'";
        for is_cancelled in [true, false] {
            std::thread::scope(|scope| {
                let call = "SET application_name = slow; SELECT pg_sleep(0.01); SELECT order_id()";
                let slow = scope.spawn(|| session(&server).batch_execute(call));
                wait_until("the slow session has the lock", || !server.sql(holder).is_empty());
                let pid = server.sql(holder);
                if is_cancelled {
                    server.sql(&format!("SELECT pg_cancel_backend({pid})"));
                } else {
                    let pid = Pid::from_raw(pid.parse().unwrap()).unwrap();
                    kill_process(pid, Signal::STOP).unwrap();
                    let outcome = other.batch_execute("SELECT pg_advisory_unlock(1); SELECT order_id()");
                    kill_process(pid, Signal::CONT).unwrap();
                    assert!(
                        ["55P03", "another session has held a lock"]
                            .iter()
                            .all(|words| format!("{outcome:?}").contains(words)),
                        "{outcome:?}"
                    );
                }
                assert_eq!(slow.join().unwrap().is_err(), is_cancelled);
            });
            all.extend(ids(&mut other, 500));
        }
        assert_rising(&all);
    });
}

#[test]
fn without_the_lock_or_the_guard_ids_repeat() {
    on_each_version(PostgresOptions::default(), |server| {
        // A pause before each setval stands for a busy server.
        let store = Store::with_pool("time:41,worker:1,sequence:7,epoch=2025-01-01,tick=10ms");
        let script = altered(&store.script(), SETVAL, &format!("PERFORM pg_sleep(random() / 200); {SETVAL}"));
        let count_repeats = |script: &str| {
            install(&server, script);
            repeats(&in_sessions(&server, 6, |_, client| ids(client, 500)))
        };
        assert_eq!(count_repeats(&script), 0);
        // The bits from the sequence field's 7 up to the tick's 23.
        let overflow = ((1 << 23) - (1 << 7)).to_string();
        for (part, new) in [("PERFORM pg_advisory_xact_lock(", "PERFORM concat("), (&*overflow, "0")] {
            let broken = altered(&script, part, new);
            wait_until(&format!("an ID repeats without {part}"), || count_repeats(&broken) > 0);
        }
    });
}

#[test]
fn ids_go_on_rising_after_a_crash_and_a_rerun_in_the_middle_of_a_tick() {
    with_function(&one_long_tick(30), |server, store| {
        // The first call then moves the tick on, as most calls do.
        server.sql("SELECT setval(seqrelid, 0) FROM pg_sequence");
        let (insert, mut all) =
            ("INSERT INTO orders (n) SELECT generate_series(1, 50) RETURNING id", Vec::new());
        for _ in 0..2 {
            all.extend(numbers(&mut session(&server), insert));
            let mut unfinished = session(&server);
            numbers(&mut unfinished, &format!("BEGIN; {insert}"));
            all.extend(numbers(&mut session(&server), insert));
            server.restart();
            install(&server, &store.script());
        }
        all.extend(ids(&mut session(&server), 50));
        assert_rising(&all);
    });
}

#[test]
fn a_carry_into_the_next_tick_is_not_undone() {
    on_each_version(PostgresOptions::default(), |server| {
        let script = Store::with_pool(&one_long_tick(30)).script();
        install(&server, &altered(&script, SETVAL, &format!("PERFORM pg_sleep(0.3); {SETVAL}")));
        // As if calls that never reached the lock had used up all but two values of the last tick's guard.
        server.sql("SELECT setval(seqrelid, seqstart - 3) FROM pg_sequence");
        let all = in_sessions(&server, 2, |number, client| {
            std::thread::sleep(std::time::Duration::from_millis(100) * number as u32);
            ids(client, 3)
        });
        assert_eq!(repeats(&all), 0);
    });
}
