//! The script: its names, its rights, and running it again.

use idwell_testkit::PostgresOptions;

use crate::site::*;

#[test]
fn a_bad_call_names_its_fault_and_assigns_nothing() {
    let store = Store::with_pool("instagram");
    store.print("pool create tickets ticket");
    store.print("pool create wide time:41,sequence:22,epoch=2025-01-01");
    let long = "f".repeat(64);
    for (line, function, words) in [
        ("pool:orders", "f", "--label"),
        ("pool:orders --label a", "f", "shard"),
        ("pool:orders --label a --field shard=1", "a.b.c", "SCHEMA.NAME"),
        ("pool:orders --label a --field shard=1", "f()", "parentheses"),
        ("pool:orders --label a --field shard=1", "", "1 to 63 bytes"),
        ("pool:orders --label a --field shard=1", &long, "1 to 63 bytes"),
        ("pool:ordres --label a", "f", "orders"),
        ("pool:tickets --label a", "f", "only Snowflakes"),
        ("pool:wide --label a", "f", "no room for the guard"),
        ("twitter --label a", "f", "pool create"),
        ("uuid7 --label a", "f", "no node"),
        ("uuid7", "a\nb", "control character"),
    ] {
        let output = store.run(&format!("sql generator {line} --function"), &[function]);
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{line}");
    }
    assert!(
        idwell_pool::connect(&store.url())
            .unwrap()
            .pools()
            .unwrap()
            .iter()
            .all(|pool| pool.assignments.is_empty())
    );
}

#[test]
fn names_stay_names() {
    on_each_version(PostgresOptions::default(), |server| {
        let (store, mut client) = (Store::with_pool(SMALL), session(&server));
        let odd = r#"$idwell$ $body$ '\' ""%1$s; {name} -- é😀"#;
        client
            .batch_execute(&format!(r#"CREATE SCHEMA "{odd}.s"; SET standard_conforming_strings = off"#))
            .unwrap();
        for (kind, name) in [(&["pool:orders", "--label", odd][..], "f"), (&["uuid7"], "V7")] {
            let function = format!(r#""{odd}.s"."{odd}{name}""#);
            let output = store.run("sql generator --function", &[&[&*function], kind].concat());
            assert!(output.stdout.is_ascii());
            client.batch_execute(&String::from_utf8(output.stdout).unwrap()).unwrap();
            assert_rising(&texts(
                &mut client,
                &format!("SELECT {function}()::text FROM generate_series(1, 500)"),
            ));
        }
    });
}

#[test]
fn neither_the_script_nor_the_functions_depend_on_the_search_path() {
    on_each_version(PostgresOptions::default(), |server| {
        // A stand-in that fails, for every operator on numbers or text and for each function that the scripts use.
        let traps = r#"
            CREATE SCHEMA traps;
            DO $$ DECLARE item record; BEGIN
              FOR item IN SELECT proname, oidvectortypes(proargtypes) AS types, prorettype::regtype AS result, oprname,
                  oprleft::regtype, oprright::regtype
                FROM pg_proc LEFT JOIN pg_operator ON oprcode = pg_proc.oid
                WHERE pronamespace = 'pg_catalog'::regnamespace AND (oprkind = 'b' AND proname ~ '^(int|float|numeric|text|timestamptz)'
                  AND oprleft IN (20, 23, 25, 701, 1184, 1700) AND oprright IN (20, 23, 25, 701, 1184, 1700)
                  OR proname IN ('nextval', 'setval', 'clock_timestamp', 'date_part', 'mod', 'encode', 'set_config',
                    'gen_random_uuid', 'int8send', 'overlay', 'current_setting', 'pg_advisory_xact_lock'))
              LOOP
                EXECUTE format('CREATE OR REPLACE FUNCTION traps.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L',
                  item.proname, item.types, item.result, 'BEGIN RAISE ''trapped''; END');
                CONTINUE WHEN item.oprname IS NULL;
                EXECUTE format('CREATE OPERATOR traps.%s (FUNCTION = traps.%I, LEFTARG = %s, RIGHTARG = %s)',
                  item.oprname, item.proname, item.oprleft, item.oprright);
              END LOOP;
            END $$;
            CREATE DOMAIN traps.uuid AS integer; CREATE DOMAIN traps.text AS integer;
            SET search_path = traps, pg_catalog"#;
        let (store, mut client) = (Store::with_pool(SMALL), session(&server));
        client.batch_execute(traps).unwrap();
        assert_refused(&mut client, "SELECT 1::bigint << 2", "trapped");
        for line in ["pool:orders --label main --function public.order_id", "uuid7 --function public.v7"] {
            client.batch_execute(&store.print(&format!("sql generator {line}"))).unwrap();
        }
        assert_rising(&numbers(&mut client, "SELECT public.order_id() FROM generate_series(1, 1000)"));
        assert_rising(&texts(&mut client, "SELECT public.v7() FROM generate_series(1, 1000)"));
    });
}

#[test]
fn the_grants_that_it_names_let_a_role_call_it_and_not_set_it_back() {
    on_each_version(PostgresOptions::default(), |server| {
        let (store, mut client) = (Store::with_pool(SMALL), session(&server));
        let first = store.print("sql generator pool:orders --function first.id --label main");
        client.batch_execute(&format!("CREATE SCHEMA first; CREATE SCHEMA app; {first}")).unwrap();
        let said = notices(&server, &format!("SET search_path = app; {}", store.script()));
        server.sql("CREATE ROLE clerk; GRANT clerk TO idwell; GRANT USAGE ON SCHEMA first TO clerk");
        let turn = server.sql("SELECT oid::regprocedure FROM pg_proc WHERE prosecdef");
        assert_refused(
            &mut client,
            &format!("SET ROLE clerk; SELECT {turn}"),
            "permission denied for function",
        );
        server.sql("REVOKE USAGE ON SCHEMA first FROM clerk");

        let grants = said[0].hint().unwrap().split_once(": ").unwrap().1.replace("ROLE", "clerk");
        client.batch_execute(&format!("{grants} SET ROLE clerk; SET search_path = app")).unwrap();
        assert_rising(&ids(&mut client, 1000));
        assert_refused(&mut client, "SELECT setval(seqrelid, 0) FROM pg_sequence", "permission denied");
    });
}

#[test]
fn two_functions_with_one_label_share_their_state_in_any_schema_however_their_scripts_race() {
    on_each_version(PostgresOptions::default(), |server| {
        let (store, mut first, mut second) = (Store::with_pool(SMALL), session(&server), session(&server));
        let script = store.print("sql generator pool:orders --function other.id --label main");
        second.batch_execute("CREATE SCHEMA other").unwrap();
        first.batch_execute(&format!("BEGIN; {}", store.script())).unwrap();
        assert_refused(&mut second, &format!("SET LOCAL lock_timeout = 1; {script}"), "is still open");
        second.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").unwrap();
        first.batch_execute("COMMIT").unwrap();
        assert_refused(&mut second, &script, "READ COMMITTED");

        second.batch_execute(&format!("ROLLBACK; {script}")).unwrap();
        let both = "SELECT unnest(ARRAY[order_id(), other.id()]) FROM generate_series(1, 900)";
        assert_rising(&numbers(&mut second, both));
    });
}

#[test]
fn the_script_refuses_what_could_repeat_or_destroy_and_changes_nothing() {
    with_function(SMALL, |server, store| {
        let (script, mut client) = (store.script(), session(&server));
        let state = server.sql("SELECT seqrelid::regclass FROM pg_sequence");
        let foreign =
            "CREATE OR REPLACE FUNCTION order_id() RETURNS bigint LANGUAGE sql AS 'SELECT 1::bigint'";
        for (before, words) in [
            (foreign.into(), "idwell did not write it"),
            (format!("ALTER SEQUENCE {state} CACHE 10"), "its settings were changed"),
            (format!("CREATE SCHEMA copy; CREATE SEQUENCE copy.{state}"), "each have a sequence"),
            ("SET LOCAL search_path = pg_temp".into(), "a schema of yours"),
            ("SET LOCAL search_path = ''".into(), "a schema of yours"),
        ] {
            assert_refused(&mut client, &format!("{before}; {script}"), words);
        }
        for other in
            [Store::with_pool("discord").script(), store.print("sql generator uuid7 --function order_id")]
        {
            assert_refused(&mut client, &other, "idwell did not write it for this layout");
        }
        assert_rising(&ids(&mut client, 2));
        server.sql(&format!("ALTER SEQUENCE {state} OWNER TO postgres"));
        assert_refused(&mut client, &script, "belongs to another role");
    });
}

#[test]
fn a_restored_dump_goes_on_from_the_clock() {
    with_function(SMALL, |server, _| {
        let insert = "INSERT INTO orders (n) SELECT generate_series(1, 300) RETURNING id";
        let mut all = numbers(&mut session(&server), insert);
        let dump = tempfile::NamedTempFile::new().unwrap();
        assert!(server.pg_dump().arg("-f").arg(dump.path()).status().unwrap().success());
        all.extend(numbers(&mut session(&server), insert));
        server.sql("DROP OWNED BY idwell");
        let restored = server.psql(idwell_testkit::DATABASE).arg("-f").arg(dump.path()).output().unwrap();
        assert!(restored.status.success(), "{restored:?}");
        all.extend(numbers(&mut session(&server), insert));
        assert_rising(&all);
        assert_eq!(server.sql("SELECT count(*) FROM orders"), "600");
    });
}
