//! The times in the IDs, and a server whose clock is wrong.

use idwell::{Layout, Timestamp};
use idwell_testkit::PostgresOptions;

use crate::site::*;

#[test]
fn each_layouts_ids_rise_and_hold_the_time_and_the_assigned_node() {
    on_each_version(PostgresOptions::default(), |server| {
        let straddling = "time:40,rack:3,sequence:9,worker:4,epoch=1969-12-31T23:59:59.123Z,tick=2500us";
        for kind in ["twitter", "discord", "instagram", "sonyflake", "js53", straddling] {
            let (store, layout) = (Store::with_pool(kind), kind.parse::<Layout>().unwrap());
            let pins = if kind == "instagram" { " --field shard=5" } else { "" };
            server.sql("DROP FUNCTION IF EXISTS order_id CASCADE");
            install(
                &server,
                &store.print(&format!("sql generator pool:orders --function order_id --label a{pins}")),
            );
            let (before, made, after) =
                (Timestamp::now(), ids(&mut session(&server), 5000), Timestamp::now());
            assert_rising(&made);
            let pool = idwell_pool::connect(&store.url()).unwrap().pool("orders").unwrap();
            for reading in made.iter().map(|&id| layout.decode(id as u64).unwrap()) {
                let time = reading.time().unwrap();
                assert!(before < time.plus(layout.tick()) && time <= after, "{kind}: {time}");
                for (name, value) in &pool.assignments[0].fields {
                    assert_eq!(reading.field(name), Some((*value).into()), "{kind}");
                }
            }
        }
    });
}

#[test]
fn a_clock_that_steps_either_way_never_brings_a_lower_id() {
    on_each_version(PostgresOptions { has_stepping_clock: true, ..PostgresOptions::default() }, |server| {
        let store = Store::with_pool(&format!("{SMALL} --max-drift 3s"));
        install(&server, &store.script());
        let mut client = session(&server);
        let mut all = ids(&mut client, 300);
        // Within the drift, the last tick fills up, and the call then waits for the clock.
        server.step_clock(-1);
        all.extend(ids(&mut client, 300));
        server.step_clock(3600);
        all.extend(ids(&mut client, 300));
        server.step_clock(0);
        assert_refused(&mut client, "SELECT order_id()", "ahead of the clock, and the pool allows 3s");
        store.print("pool alter orders --max-drift 2s");
        install(&server, &store.script());
        assert_refused(&mut client, "SELECT order_id()", "the pool allows 2s");
        server.step_clock(100 * 365 * 86_400);
        assert_refused(
            &mut client,
            "SELECT order_id()",
            "2200H idwell: this function ran out of time bits at 2094-",
        );
        server.step_clock(3600);
        all.extend(ids(&mut client, 300));
        assert_rising(&all);
    });
}

#[test]
fn a_full_tick_that_is_too_long_to_wait_for_is_an_error_and_refused_calls_leave_the_guard_whole() {
    with_function(&one_long_tick(3), |server, _| {
        let mut client = session(&server);
        assert_rising(&ids(&mut client, 8));
        for _ in 0..20 {
            assert_refused(&mut client, "SELECT order_id()", "54000 idwell: this tick has no IDs left");
        }
        assert_eq!(server.sql("SELECT last_value & 65535 FROM pg_sequences"), "8");
    });
}

#[test]
fn a_node_that_was_leased_meanwhile_is_used_only_above_that_lease() {
    with_function(&format!("{SMALL} --node-range 0-0 --window 1h"), |server, store| {
        let mut client = session(&server);
        assert_rising(&ids(&mut client, 2));
        store.print("pool unassign orders main");
        assert!(notices(&server, &store.script())[0].message().contains("refuses calls until"));
        assert_refused(&mut client, "SELECT order_id()", "55000 idwell: the next ID would be");
    });
}

#[test]
fn v7s_rise_and_hold_the_time() {
    on_each_version(PostgresOptions::default(), |server| {
        let (script, mut client) =
            (Store::with_pool(SMALL).print("sql generator uuid7 --function v7"), session(&server));
        client.batch_execute(&script.repeat(2)).unwrap();
        let before = Timestamp::now();
        let (made, after) =
            (texts(&mut client, "SELECT v7() FROM generate_series(1, 20000)"), Timestamp::now());
        assert_rising(&made);
        for id in made.iter().map(|id| id.parse::<idwell::Uuid>().unwrap()) {
            let time = Timestamp::from_unix_ms((id.as_u128() >> 80) as i64);
            assert!(before.unix_ns() < time.unix_ns() + 1_000_000 && time <= after, "{id}");
            assert_eq!((id.get_version_num(), id.as_bytes()[8] >> 6), (7, 0b10));
        }
        let random: Vec<_> = made.iter().map(|id| i64::from_str_radix(&id[24..], 16).unwrap()).collect();
        assert!(repeats(&random) < 2);
    });
}
