//! The expressions, run on real databases against `idwell inspect`. DuckDB's test is in `tests/exports`.

use idwell::sql::{Decoder, Dialect, Stored};
use idwell::{Kind, Uuid};
use idwell_testkit::{MariaDb, Postgres};
use rusqlite::types::Value;

use super::samples::{SAMPLES, Sample, Samples, YEAR_10_000, YEAR_290_001, time};

const COLUMN: &str = r#"Id"` '; DROP TABLE t; -- é\"#;

struct Database<'a> {
    dialect: Dialect,
    /// How each column type stores an ID, and its declaration.
    types: &'a [(Stored, &'a str)],
    /// The first instant whose time is NULL.
    end: &'a str,
    /// Runs statements that make the table `t`, and gives each row's `n` and expressions, with `|` between them.
    /// The first expression is the time, and is given as Unix microseconds unless it is text.
    run: &'a dyn Fn(&str, &[String]) -> Vec<String>,
}

impl Database<'_> {
    fn check_every_kind(&self) {
        for samples in SAMPLES.iter() {
            for &(stored, declaration) in self.types {
                let decoder = Decoder::new(&samples.kind, self.dialect, COLUMN, Some(stored));
                match (stored, samples.bytes) {
                    (Stored::Integer, 12 | 16) | (Stored::Uuid, 8 | 12) => assert!(decoder.is_err()),
                    _ => self.check(samples, &decoder.unwrap(), stored, declaration),
                }
            }
        }
    }

    fn check(&self, samples: &Samples, decoder: &Decoder, stored: Stored, declaration: &str) {
        let (mut fields, mut expressions) = (Vec::new(), vec![decoder.time()]);
        for name in &samples.fields {
            let mut values = samples.all.iter().filter_map(|sample| sample.reading["fields"][name].as_str());
            if self.dialect == Dialect::Sqlite && values.any(|value| value.parse::<i64>().is_err()) {
                assert!(decoder.field(name).unwrap_err().to_string().contains("SQLite's integers hold 63"));
            } else {
                fields.push(name);
                expressions.push(decoder.field(name).unwrap());
            }
        }

        let null = Sample { bits: None, text: "NULL".into(), reading: serde_json::Value::Null };
        let literal = |sample| Some((sample, self.literal(samples, sample, stored, declaration)?));
        let rows: Vec<_> = samples.all.iter().filter_map(literal).chain([(&null, "NULL".into())]).collect();
        let values: Vec<_> = rows.iter().enumerate().map(|(n, (_, id))| format!("({n},{id})")).collect();
        let column = self.dialect.identifier(COLUMN).unwrap();
        let table = format!(
            "CREATE TEMPORARY TABLE t (n int, {column} {declaration}); INSERT INTO t VALUES {}",
            values.join(",")
        );
        let lines = (self.run)(&table, &expressions);
        assert_eq!(lines.len(), rows.len(), "{} in {declaration}: {:?}", samples.kind, lines.last());
        for (n, ((sample, id), line)) in rows.iter().zip(lines).enumerate() {
            let field = |name: &&String| sample.reading["fields"][name].as_str().unwrap_or("NULL").to_owned();
            let cells = [n.to_string(), self.time(sample)].into_iter().chain(fields.iter().map(field));
            assert_eq!(line, cells.collect::<Vec<_>>().join("|"), "{} {id} in {declaration}", samples.kind);
        }
    }

    /// None if the column cannot hold the sample.
    fn literal(
        &self,
        samples: &Samples,
        sample: &Sample,
        stored: Stored,
        declaration: &str,
    ) -> Option<String> {
        Some(match stored {
            Stored::Text => format!("'{}'", sample.text),
            Stored::Binary => self.dialect.bytes(&sample.bits?.to_be_bytes()[16 - samples.bytes..]),
            Stored::Integer if declaration == "bigint" => (sample.bits? as i64).to_string(),
            Stored::Integer => sample.bits?.to_string(),
            _ => {
                let id = Uuid::from_u128(sample.bits?);
                // MariaDB's type takes these for UUIDs in its own byte order.
                let is_refused = id.get_version_num() >= 8 && id.as_bytes()[8] <= 0x80;
                (self.dialect != Dialect::MySql || !is_refused).then(|| format!("'{id}'"))?
            }
        })
    }

    fn time(&self, sample: &Sample) -> String {
        match sample.reading["unix_ns"].as_str().map(|ns| ns.parse::<i128>().unwrap()) {
            Some(ns) if ns < time(self.end) && self.dialect == Dialect::Sqlite => {
                sample.reading["time"].as_str().unwrap().into()
            }
            Some(ns) if ns < time(self.end) => ns.div_euclid(1000).to_string(),
            _ => "NULL".into(),
        }
    }
}

#[test]
fn postgres_agrees_with_inspect_in_generated_columns() {
    const SETTINGS: &str = "SET TimeZone = 'Australia/Lord_Howe'; SET DateStyle = 'German, DMY';
        SET IntervalStyle = sql_standard; SET standard_conforming_strings = off; SET bytea_output = escape;
        SET search_path = ''";
    let server = Postgres::start();
    server.sql("CREATE COLLATION loose (provider = icu, locale = 'tr-u-ks-level1', deterministic = false)");
    let run = |table: &str, expressions: &[String]| {
        // The server refuses to generate a column from an expression that is not immutable.
        let columns = expressions.iter().enumerate().map(|(at, expression)| {
            let declaration = if at == 0 { "timestamptz" } else { "numeric" };
            format!("ADD c{at} {declaration} GENERATED ALWAYS AS ({expression}) STORED")
        });
        let columns = columns.collect::<Vec<_>>().join(",");
        let fields: String = (1..expressions.len()).map(|at| format!(", c{at}")).collect();
        let query = format!("SELECT n, trunc(extract(epoch FROM c0) * 1000000) {fields} FROM t ORDER BY n");
        let mut psql = server.psql(idwell_testkit::DATABASE);
        psql.args(["-P", "null=NULL", "-c", SETTINGS, "-c", table]);
        let done = psql.args(["-c", &format!("ALTER TABLE t {columns}; {query}")]).output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap().lines().map(String::from).collect()
    };
    let types = [
        (Stored::Uuid, "uuid"),
        (Stored::Text, "text COLLATE public.loose"),
        (Stored::Binary, "bytea"),
        (Stored::Integer, "bigint"),
        (Stored::Integer, "numeric(20)"),
    ];
    Database { dialect: Dialect::Postgres, types: &types, end: YEAR_290_001, run: &run }.check_every_kind();

    for (kind, declaration) in [("discord", "bigint"), ("v7", "uuid"), ("ulid", "char(26)")] {
        let time =
            Decoder::new(&kind.parse::<Kind>().unwrap(), Dialect::Postgres, "id", None).unwrap().time();
        let plan = server.sql(&format!(
            "CREATE TEMPORARY TABLE t (id {declaration}); CREATE INDEX ON t (({time})); SET enable_seqscan = off;
             EXPLAIN SELECT * FROM t WHERE {time} > now()"
        ));
        assert!(plan.contains("Index Cond"), "{plan}");
    }
}

#[test]
fn mariadb_agrees_with_inspect_and_warns_of_nothing() {
    const SETTINGS: &str = "SET NAMES utf8mb4; SET time_zone = '+09:30', div_precision_increment = 0,
        sql_mode = 'ANSI,TRADITIONAL,HIGH_NOT_PRECEDENCE,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL', sql_notes = 0";
    let server = MariaDb::start();
    let run = |table: &str, expressions: &[String]| {
        let time = format!("timestampdiff(MICROSECOND, '1970-01-01', {})", expressions[0]);
        let cells = [&["n".into(), time], &expressions[1..]].concat().join(", ");
        let query = format!("{SETTINGS}; {table}; SELECT {cells} FROM t ORDER BY n; SHOW WARNINGS");
        server.sql(&query).lines().map(|line| line.replace('\t', "|")).collect()
    };
    let types = [
        (Stored::Uuid, "uuid"),
        (Stored::Text, "varchar(40) COLLATE utf8mb4_turkish_ci"),
        (Stored::Text, "varbinary(40)"),
        (Stored::Binary, "varbinary(16)"),
        (Stored::Integer, "bigint"),
        (Stored::Integer, "bigint unsigned"),
        (Stored::Integer, "decimal(20)"),
    ];
    Database { dialect: Dialect::MySql, types: &types, end: YEAR_10_000, run: &run }.check_every_kind();
}

#[test]
fn sqlite_agrees_with_inspect() {
    let run = |table: &str, expressions: &[String]| {
        let file = rusqlite::Connection::open_in_memory().unwrap();
        file.execute_batch(table).unwrap();
        let mut query =
            file.prepare(&format!("SELECT n, {} FROM t ORDER BY n", expressions.join(","))).unwrap();
        let rows = query.query_map([], |row| {
            let cell = |at| match row.get_unwrap(at) {
                Value::Null => "NULL".into(),
                Value::Integer(number) => number.to_string(),
                Value::Text(text) if at == 1 => text,
                other => format!("{other:?}"),
            };
            Ok((0..=expressions.len()).map(cell).collect::<Vec<_>>().join("|"))
        });
        rows.unwrap().map(Result::unwrap).collect()
    };
    let types = [(Stored::Text, "text"), (Stored::Binary, "blob"), (Stored::Integer, "bigint")];
    Database { dialect: Dialect::Sqlite, types: &types, end: YEAR_10_000, run: &run }.check_every_kind();
}
