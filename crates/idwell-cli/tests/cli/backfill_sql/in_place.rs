//! Columns whose type does not change, which the migration updates and does not alter.

use idwell_testkit::Postgres;

use super::{assert_refused, migrate, migrate_users, set_up};

/// The first tick of this layout has the IDs 0 to 127.
const SMALL_IDS: &str = "--to js53 --field worker=0";
const LARGE_IDS: &str = "--to sonyflake --field machine=1";

const USERS: &str = "
    CREATE TABLE users (id bigint PRIMARY KEY, at date DEFAULT '2025-01-01', was int);
    INSERT INTO users (id, was) SELECT n, n FROM generate_series(1, 50) n;";

fn schema(server: &Postgres) -> String {
    let dump = server.dump();
    dump.lines().filter(|line| !line.starts_with("INSERT INTO")).collect::<Vec<_>>().join("\n")
}

#[test]
fn views_triggers_rules_and_policies_neither_block_nor_act_and_are_kept() {
    let server = Postgres::start();
    let hooks = "
        ALTER TABLE users ADD doubled numeric GENERATED ALWAYS AS (id * 2.0) STORED;
        CREATE TABLE teams (id int PRIMARY KEY);
        CREATE TABLE posts (who bigint REFERENCES users ON UPDATE SET NULL ON DELETE CASCADE, was int,
            team int DEFAULT 1 REFERENCES teams DEFERRABLE INITIALLY DEFERRED, UNIQUE (who) INITIALLY DEFERRED)
            PARTITION BY HASH (who);
        CREATE TABLE even PARTITION OF posts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE odd PARTITION OF posts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO teams VALUES (1);
        INSERT INTO posts SELECT id, was FROM users;
        SET CONSTRAINTS ALL IMMEDIATE;
        CREATE VIEW authors AS SELECT u.*, count(*) FROM users u JOIN posts p ON (who, p.was) = (id, u.was) GROUP BY id;
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
        CREATE TRIGGER plain BEFORE UPDATE OF id ON users FOR EACH ROW EXECUTE FUNCTION fail();
        CREATE TRIGGER always AFTER UPDATE ON users EXECUTE FUNCTION fail();
        CREATE TRIGGER replica AFTER UPDATE ON users EXECUTE FUNCTION fail();
        CREATE TRIGGER unused AFTER UPDATE ON users EXECUTE FUNCTION fail();
        CREATE CONSTRAINT TRIGGER late AFTER UPDATE ON users INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail();
        CREATE TRIGGER moved AFTER INSERT OR UPDATE OR DELETE ON posts FOR EACH ROW EXECUTE FUNCTION fail();
        ALTER TABLE users ENABLE ALWAYS TRIGGER always, ENABLE REPLICA TRIGGER replica, DISABLE TRIGGER unused;
        CREATE RULE frozen AS ON UPDATE TO users DO INSTEAD NOTHING;
        CREATE POLICY few ON users USING (id < 5);
        ALTER TABLE users ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE TABLE log AS SELECT 99::bigint AS who";
    set_up(&server, &format!("{USERS} {hooks}"));
    let before = schema(&server);

    assert_refused(&server, "--to v7", "from bigint to uuid, but the column is used by: view authors");
    assert_refused(&server, &format!("{LARGE_IDS} --fk log.who"), "log.who holds the key '99'");
    assert_refused(&server, &format!("{LARGE_IDS} --fk authors.id"), "authors is not a table");

    for (to, first) in [(SMALL_IDS, "0"), (LARGE_IDS, "547205677056000001")] {
        assert_eq!(migrate_users(&server, to), "");
        assert_eq!(schema(&server), before);
        let joined = "SELECT count(*), min(id) FROM users u JOIN posts p ON (who, p.was) = (id, u.was)
            WHERE doubled = id * 2.0";
        assert_eq!(server.sql(joined), format!("50|{first}"));
    }
}

#[test]
fn a_new_key_may_be_another_rows_old_key() {
    let server = Postgres::start();
    let references = "
        ALTER TABLE users ADD boss int REFERENCES users CHECK (boss <> id), ADD CHECK (id >= 0);
        UPDATE users SET boss = nullif(id - 1, 0), at = at + (id > 40)::int;
        CREATE TABLE pairs (a bigint REFERENCES users, b bigint REFERENCES users, was int, PRIMARY KEY (a, b));
        INSERT INTO pairs SELECT id, boss, was FROM users WHERE boss IS NOT NULL ORDER BY id DESC";
    let joined = "SELECT count(*) FROM users u JOIN users up ON (up.id, up.was) = (u.boss, u.was - 1)
        JOIN pairs p ON (a, b, p.was) = (u.id, u.boss, u.was) WHERE u.old_id = u.was";
    // Each key moves down by one, and at first the reference is narrower than the key.
    set_up(&server, &format!("{USERS} {references}; ALTER TABLE users ADD CHECK (boss < id)"));
    assert_eq!(migrate_users(&server, &format!("{SMALL_IDS} --keep-old old_id")), "");
    assert_eq!(server.sql(joined), "49");
    assert_eq!(server.sql("SELECT count(*) FROM users WHERE id = was - 1"), "40");

    // Text keys get IDs by their rank, so once a row is added before them, each takes its neighbour's.
    for to in ["--to v7", "--to ulid"] {
        set_up(&server, &format!("{USERS} ALTER TABLE users ALTER id TYPE text USING 'k' || 100 + id"));
        assert_eq!(migrate_users(&server, to), "");
        server.sql("INSERT INTO users (id, was) VALUES ('00000000-0000-0000-0000-000000000001', 0)");
        assert_eq!(migrate_users(&server, &format!("{to} --keep-old old_id")), "");
        let shifted = "SELECT count(*) FROM users a JOIN users b ON (b.old_id, b.was) = (a.id, a.was + 1)";
        assert_eq!(server.sql(shifted), "50");
    }
}

#[test]
fn partitions_and_child_tables_change_once_and_lose_no_row() {
    let server = Postgres::start();
    let partitioned = "
        CREATE TABLE users (id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, at date DEFAULT '2025-01-01', was int)
            PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF users (UNIQUE (was)) FOR VALUES FROM (0) TO (1000);
        CREATE TABLE high PARTITION OF users DEFAULT;
        INSERT INTO users (was) SELECT generate_series(1, 50);
        CREATE TABLE notes (was int REFERENCES low (was) ON DELETE CASCADE);
        INSERT INTO notes VALUES (7);
        CREATE TABLE mothers (who bigint REFERENCES users, was int);
        CREATE TABLE fathers (who bigint REFERENCES users, was int);
        CREATE TABLE children () INHERITS (mothers, fathers);
        INSERT INTO children SELECT id, was FROM users;
        CREATE TABLE visits (who bigint, was int) PARTITION BY RANGE (was);
        CREATE TABLE early PARTITION OF visits (FOREIGN KEY (who) REFERENCES users) FOR VALUES FROM (0) TO (25);
        CREATE TABLE late PARTITION OF visits DEFAULT;
        INSERT INTO visits SELECT id, was FROM users;
        CREATE TABLE copies (was int, who bigint GENERATED ALWAYS AS (was) STORED)";
    set_up(&server, partitioned);

    // Only one partition of the visits has a foreign key, so the other would be left on the old keys.
    assert_refused(&server, LARGE_IDS, "add --fk visits.who");
    let flags = format!("{LARGE_IDS} --fk visits.who");
    // The note's row would leave the partition that the note refers to.
    assert_refused(&server, &flags, "notes_was_fkey");
    server.sql("DROP TABLE notes");
    assert_refused(&server, &format!("{flags} --fk copies.who"), "copies.who is a generated column");
    let one_partition = ["--key", "id", "--table", "low", "--to", "v7"];
    assert!(
        migrate(&server, "SELECT id, at FROM low", &one_partition).contains("low inherits the column id")
    );

    assert_eq!(migrate_users(&server, &format!("{flags} --keep-old old_id")), "");
    let joined = "SELECT count(*) FROM high JOIN children c ON (c.who, c.was) = (id, old_id)
        JOIN visits v ON (v.who, v.was) = (id, old_id)";
    assert_eq!(server.sql(joined), "50");
}
