//! What the real database shells print, read back. Hostile cells may get a file refused, but never lose a row.

use std::process::Command;

use idwell_testkit::hostile::{HostileRow, rows};
use idwell_testkit::{DATABASE, MariaDb, Postgres};

use crate::support::Home;

const SEEDS: u64 = 24;
/// Even seeds have no tabs or line ends in their cells.
fn table(seed: u64) -> Vec<HostileRow> {
    rows(seed, seed % 2 == 1)
}

/// `text` turns hex digits into a string in the server's dialect.
fn fill(text: fn(String) -> String) -> String {
    let literal = |cell: &str| text(cell.bytes().map(|byte| format!("{byte:02x}")).collect());
    let values = (0..SEEDS).flat_map(|seed| {
        table(seed)
            .into_iter()
            .map(move |row| format!("({seed}, {}, {}, {})", literal(&row.key), row.id, literal(&row.note)))
    });
    let values = values.collect::<Vec<_>>().join(",");
    format!("CREATE TABLE t (seed int, name text, id bigint, note text); INSERT INTO t VALUES {values};")
}

fn query(seed: u64) -> String {
    format!("SELECT name, id, note FROM t WHERE seed = {seed} ORDER BY id")
}

fn printed(command: &mut Command) -> String {
    let output = command.env("LC_ALL", "C.UTF-8").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Whether the rows were read. They must be if `is_sure`. What `annotate` makes of them must read the same.
#[track_caller]
fn is_read(export: &str, seed: u64, is_sure: bool) -> bool {
    let home = Home::new();
    let count = |export: &str| {
        let outcome = home.feed("audit - --column id --as ticket --json", export);
        (outcome.status == Some(0)).then(|| outcome.objects()[0]["rows"].as_u64().unwrap()).ok_or(outcome)
    };
    match count(export) {
        Ok(rows) => assert_eq!(rows, table(seed).len() as u64, "{export}"),
        Err(outcome) => {
            assert!(!is_sure, "{export}\n{outcome:?}");
            return false;
        }
    }
    let annotated = home.feed("annotate - --column id --as js53", export).stdout;
    assert_eq!(annotated.matches("2025-01-01T00:00:00.000Z").count(), table(seed).len(), "{annotated}");
    assert!(count(&annotated).map_or(!is_sure, |rows| rows == table(seed).len() as u64), "{annotated}");
    true
}

#[test]
fn psql_in_every_style() {
    let server = Postgres::start();
    server.sql(&fill(|hex| format!("convert_from('\\x{hex}', 'UTF8')")));
    for style in [
        "format=csv",
        "format=aligned",
        "format=aligned footer=off",
        "format=aligned border=2",
        "format=aligned linestyle=unicode",
        "format=aligned linestyle=unicode border=2 unicode_border_linestyle=double unicode_column_linestyle=double",
        "format=aligned expanded=on",
        "format=aligned expanded=on linestyle=unicode border=2",
    ] {
        for seed in 0..SEEDS {
            let mut psql = server.psql(DATABASE);
            psql.args(["-P", "tuples_only=off"]).args(style.split(' ').flat_map(|setting| ["-P", setting]));
            is_read(&printed(psql.args(["-c", &query(seed)])), seed, true);
        }
    }
}

#[test]
fn a_dump_is_read_by_table_and_still_loads_once_annotated() {
    let (server, home) = (Postgres::start(), Home::new());
    server.sql(&fill(|hex| format!("convert_from('\\x{hex}', 'UTF8')")));
    server.sql(
        r#"CREATE TABLE "Old ""Posts""" ("Post ID" bigint, body text);
           INSERT INTO "Old ""Posts""" VALUES (175928847299117063, E'\\.\n'), (175928847299117063, NULL), (NULL, 'x')"#,
    );
    std::fs::write(home.path("dump"), printed(&mut server.pg_dump())).unwrap();
    let rows: usize = (0..SEEDS).map(|seed| table(seed).len()).sum();
    assert_eq!(home.run("audit dump --column public.t.id --as ticket --json").objects()[0]["rows"], rows);
    assert_eq!(home.run("audit dump --column post_id --as discord --json").objects()[0]["duplicates"], 1);
    home.run("audit dump --as discord").assert_refused(2, "several tables");
    home.run("audit dump --column users.id").assert_refused(2, "public.t");

    let annotated = home.run("annotate dump --column post_id --as discord");
    std::fs::write(home.path("annotated"), annotated.lines().join("\n")).unwrap();
    server.sql(r#"DROP TABLE t, "Old ""Posts""""#);
    printed(server.psql(DATABASE).arg("-f").arg(home.path("annotated")));
    let loaded = r#"SELECT count(*), sum("Post ID_sequence"), max("Post ID_time") = '2016-04-30T11:18:25.796Z',
        (SELECT count(*) FROM t) FROM "Old ""Posts""""#;
    assert_eq!(server.sql(loaded), format!("3|14|t|{rows}"));
}

#[test]
fn the_mysql_client_in_every_style() {
    let server = MariaDb::start();
    server.sql(
        &fill(|hex| format!("CONVERT(x'{hex}' USING utf8mb4)")).replace(" text", " text CHARSET utf8mb4"),
    );
    for style in ["--batch", "--table", "--vertical"] {
        let mut read = 0;
        for seed in 0..SEEDS {
            let mut shell = server.shell(&query(seed));
            shell.args([style, "--default-character-set=utf8mb4", DATABASE]);
            read += u64::from(is_read(&printed(&mut shell), seed, seed % 2 == 0));
        }
        assert!(read > SEEDS / 2, "{style}: {read}");
    }
}

#[test]
fn sqlite_in_every_style() {
    let home = Home::new();
    let sqlite = |arguments: &[&str]| printed(Command::new("sqlite3").arg(home.path("db")).args(arguments));
    sqlite(&[&fill(|hex| format!("CAST(x'{hex}' AS text)"))]);
    for style in ["csv", "json", "box --wrap 0", "table --wrap 0", "column --wrap 0"] {
        // Some versions pad a wide character as if it were narrow.
        let is_sure = |seed: u64| {
            !style.contains("wrap")
                || seed.is_multiple_of(2) && !format!("{:?}", table(seed)).contains(['가', '❤', '👨'])
        };
        for seed in 0..SEEDS {
            is_read(&sqlite(&[".headers on", &format!(".mode {style}"), &query(seed)]), seed, is_sure(seed));
        }
    }
}
