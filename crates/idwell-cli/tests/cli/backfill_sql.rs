//! The migration that `idwell backfill` writes, run on a real PostgreSQL.

mod in_place;
mod live_move;
mod new_default;

use idwell_testkit::{DATABASE, Postgres, USER};

use crate::support::{Home, finish};

const SCHEMA: &str = "
    CREATE TABLE users (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, at timestamptz, was int, org int DEFAULT 1,
        boss int REFERENCES users ON DELETE SET NULL CHECK (boss <> id), UNIQUE (org, id));
    CREATE TABLE profiles (user_id serial PRIMARY KEY REFERENCES users ON DELETE CASCADE DEFERRABLE, was int);
    CREATE TABLE photos (owner bigint DEFAULT 1 REFERENCES profiles ON DELETE SET DEFAULT, was int);
    CREATE TABLE seats (org int, who int, was int) PARTITION BY LIST (org);
    CREATE TABLE no_seats PARTITION OF seats FOR VALUES IN (0);
    CREATE TABLE all_seats PARTITION OF seats DEFAULT;
    ALTER TABLE all_seats ADD CONSTRAINT own_name FOREIGN KEY (org, who) REFERENCES users (org, id);
    ALTER TABLE seats ADD FOREIGN KEY (org, who) REFERENCES users (org, id);
    COMMENT ON CONSTRAINT own_name ON all_seats IS 'kept too';
    CREATE TABLE log (who int, was int);
    COMMENT ON CONSTRAINT users_boss_fkey ON users IS 'kept';
    INSERT INTO users (at, was, boss)
        SELECT timestamptz '2020-01-01Z' + n / 10 * interval '1s', n, nullif(n - 1, 0) FROM generate_series(1, 2000) n;
    INSERT INTO profiles SELECT id, id FROM users;
    INSERT INTO photos SELECT id, id FROM users;
    INSERT INTO seats SELECT org, id, id FROM users;
    INSERT INTO log SELECT id, id FROM users UNION SELECT NULL, NULL;";
const CONSTRAINTS: &str = "SELECT conname, pg_get_constraintdef(oid), obj_description(oid, 'pg_constraint')
    FROM pg_constraint WHERE connamespace = 'public'::regnamespace ORDER BY 1, 2";

/// Empties the database, and runs `sql` as its owner, who is no superuser.
fn set_up(server: &Postgres, sql: &str) {
    server.sql(&format!("DROP SCHEMA public CASCADE; SET ROLE {USER}; CREATE SCHEMA public; {sql}"));
}

/// The schema and the rows, in no particular order.
fn contents(server: &Postgres) -> Vec<String> {
    let mut lines: Vec<_> = server.dump().lines().map(String::from).collect();
    lines.sort();
    lines
}

/// Asserts that a migration of `users` complains with `words`, and changes nothing.
#[track_caller]
fn assert_refused(server: &Postgres, flags: &str, words: &str) {
    let before = contents(server);
    let complaint = migrate_users(server, flags);
    assert!(complaint.contains(words), "{words:?} is not in: {complaint}");
    assert_eq!(contents(server), before);
}

fn migrate_users(server: &Postgres, flags: &str) -> String {
    let flags: Vec<_> = ["--key", "id", "--table", "users"].into_iter().chain(flags.split(' ')).collect();
    migrate(server, "SELECT id, at FROM users", &flags)
}

/// Exports with `query`, and runs the migration as the database's owner. Returns what psql complained of.
fn migrate(server: &Postgres, query: &str, flags: &[&str]) -> String {
    let home = Home::new();
    std::fs::write(home.path("in.csv"), server.sql(&format!("COPY ({query}) TO STDOUT CSV HEADER"))).unwrap();
    let script = finish(home.command("backfill in.csv --time at --sql postgres").args(flags));
    assert_eq!(script.status, Some(0), "{}", script.stderr);
    std::fs::write(home.path("out.sql"), script.stdout).unwrap();
    // Without ON_ERROR_STOP, psql goes on after an error, which must do no harm either.
    let mut psql = server.psql(DATABASE);
    psql.args(["-v", "ON_ERROR_STOP=0", "-c", &format!("SET ROLE {USER}"), "-f"]);
    let ran = psql.arg(home.path("out.sql")).output();
    String::from_utf8(ran.unwrap().stderr).unwrap()
}

#[test]
fn keys_and_references_change_together_or_not_at_all() {
    let server = Postgres::start();
    for (to, column) in [("v7", "uuid"), ("ulid", "text"), ("sonyflake --field machine=1", "bigint")] {
        set_up(&server, SCHEMA);
        let constraints = server.sql(CONSTRAINTS);
        let flags = format!("--key id --table public.users --fk log.who --to {to}");
        let flags: Vec<_> = flags.split(' ').collect();

        let complaint = migrate(&server, "SELECT id, at FROM users WHERE id <> 77", &flags);
        assert!(complaint.contains("users.id holds the key '77', which the export lacks"), "{complaint}");
        assert_eq!(server.sql("SELECT count(*) FROM users WHERE id = was").trim(), "2000");
        assert_eq!(server.sql(CONSTRAINTS), constraints);

        assert_eq!(migrate(&server, "SELECT id, at FROM users", &flags), "");
        assert_eq!(server.sql(CONSTRAINTS), constraints);
        let joined = "SELECT count(*), min(pg_typeof(id)::text) FROM users u
            JOIN profiles p ON (p.user_id, p.was) = (id, u.was) JOIN photos f ON (f.owner, f.was) = (id, u.was)
            JOIN seats s ON (s.who, s.was) = (id, u.was) JOIN log l ON (l.who, l.was) = (id, u.was)";
        assert_eq!(server.sql(joined).trim(), format!("2000|{column}"));
        let in_order = "SELECT bool_and(was = place AND boss IS NOT DISTINCT FROM previous) FROM
            (SELECT *, row_number() OVER w place, lag(id) OVER w previous FROM users WINDOW w AS (ORDER BY id)) t";
        assert_eq!(server.sql(in_order).trim(), "t");
        let counters = "SELECT count(*) FROM information_schema.columns
            WHERE table_schema = 'public' AND (is_identity = 'YES' OR column_default LIKE 'nextval%')";
        assert_eq!(server.sql(counters).trim(), "0");
        server.sql("DELETE FROM seats; DELETE FROM users WHERE was = 5");
        assert_eq!(
            server.sql("SELECT u.was FROM photos f JOIN users u ON id = owner WHERE f.was = 5").trim(),
            "1"
        );
    }
}

#[test]
fn hostile_names_and_keys_stay_text() {
    let server = Postgres::start();
    let (table, child) = (r#""U.s""'; DROP TABLE x; $$ %I {type} é\""#, r#""c :x $$""#);
    let (key, column) = (r#"K"' $$ %s\"#, r#""K""' $$ %s\""#);
    server.sql(&format!(
        r#"SET ROLE {USER};
        CREATE FUNCTION {table}() RETURNS uuid LANGUAGE sql AS 'SELECT gen_random_uuid()';
        CREATE TABLE {table} ({column} text PRIMARY KEY, at date DEFAULT '2020-01-01', was text);
        CREATE TABLE {child} ({column} text, was text);
        INSERT INTO {table} ({column}, was) SELECT k, k FROM unnest(ARRAY['''); DROP TABLE x; --', 'a\''', 'b\',
            E'c\n\\q\nd', '$$', ':PORT', '"가,"', '007', '7', '-7']) k;
        INSERT INTO {child} SELECT was, was FROM {table};
        ALTER DATABASE {DATABASE} SET standard_conforming_strings = off"#
    ));
    let reference = format!("{child}.{column}");
    let flags = ["--to", "v7", "--key", key, "--table", table, "--fk", &reference, "--default", table];
    // The first run changes the columns' type, and the second keeps it.
    for old in ["1", "2"].map(|run| format!("{run}{key}")) {
        let flags = [&flags[..], &["--keep-old", &old]].concat();
        assert_eq!(migrate(&server, &format!("SELECT {column}, at FROM {table}"), &flags), "");
        let joined =
            format!("SELECT count(*), min(pg_typeof({column})::text) FROM {table} NATURAL JOIN {child}");
        assert_eq!(server.sql(&joined).trim(), "10|uuid");
    }
    server.sql(&format!("INSERT INTO {table} DEFAULT VALUES"));
    let kept = format!(r#"SELECT count(*) FROM {table} WHERE was = "1{}"#, &column[1..]);
    assert_eq!(server.sql(&kept), "10");
}
