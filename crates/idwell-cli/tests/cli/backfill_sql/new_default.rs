//! `--default` and `--keep-old`.

use idwell_testkit::Postgres;

use super::{assert_refused, migrate_users, set_up};

const FUNCTIONS: &str = r#"
    CREATE FUNCTION "New"() RETURNS uuid LANGUAGE sql AS 'SELECT gen_random_uuid()';
    CREATE FUNCTION number() RETURNS bigint LANGUAGE sql AS 'SELECT 7::bigint';
    CREATE FUNCTION word() RETURNS text LANGUAGE sql AS 'SELECT text ''Z''';
    CREATE FUNCTION many() RETURNS SETOF uuid LANGUAGE sql AS 'SELECT gen_random_uuid()';
    CREATE DOMAIN code AS varchar(9) NOT NULL DEFAULT 'none';"#;

#[test]
fn the_next_insert_gets_an_id_and_old_rows_keep_their_old_keys() {
    let server = Postgres::start();
    let snowflake = "sonyflake --field machine=1 --default number";
    for (key, to, old_type) in [
        ("serial", "v7 --default public.New", "integer"),
        ("int GENERATED ALWAYS AS IDENTITY", snowflake, "integer"),
        ("bigint GENERATED ALWAYS AS IDENTITY", snowflake, "bigint"),
        ("code", "ulid --default word", "character varying"),
    ] {
        let tables = format!(
            "CREATE TABLE users (id {key} PRIMARY KEY, at date DEFAULT '2020-01-01', was int);
            INSERT INTO users (id, was) OVERRIDING SYSTEM VALUE SELECT n, n FROM generate_series(1, 5) n"
        );
        set_up(&server, &format!("{FUNCTIONS} {tables}"));
        assert_eq!(migrate_users(&server, &format!("--keep-old old_id --to {to}")), "");
        let kept = "SELECT count(*), min(pg_typeof(old_id)::text) FROM users
            WHERE old_id::text = was::text AND id::text <> was::text";
        assert_eq!(server.sql(kept), format!("5|{old_type}"));
        assert_eq!(server.sql("INSERT INTO users DEFAULT VALUES RETURNING old_id IS NULL"), "t");
    }
}

#[test]
fn a_wrong_function_or_a_column_in_use_changes_nothing() {
    let server = Postgres::start();
    let tables = "CREATE TABLE users (id serial PRIMARY KEY, at date DEFAULT '2020-01-01');
        CREATE TABLE admins (rank int) INHERITS (users);
        INSERT INTO admins (rank) VALUES (9)";
    set_up(&server, &format!("{FUNCTIONS} {tables}"));
    for (flags, words) in [
        ("--default new", r#"there is no function "new"()"#),
        ("--default nowhere.New", "nowhere"),
        ("--default number", "returns bigint, but the new key is uuid"),
        ("--default many", "returns SETOF uuid"),
        ("--keep-old at", "users already has a column at"),
        ("--keep-old rank", "admins already has a column rank"),
    ] {
        assert_refused(&server, &format!("--to v7 {flags}"), words);
    }

    assert_eq!(migrate_users(&server, "--to v7 --default New --keep-old old_id"), "");
    server.sql("INSERT INTO admins (rank) VALUES (10)");
    assert_eq!(server.sql("SELECT rank, old_id, pg_typeof(id) FROM admins ORDER BY 1"), "9|1|uuid\n10||uuid");
}
