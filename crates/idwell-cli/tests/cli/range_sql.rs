//! The SQL that `idwell range` prints, run on real databases against the rows at a period's edges.

use idwell::{Ksuid, ObjectId, Timestamp, Tsid, TypeId, Ulid, Uuid, Xid};
use idwell_testkit::{MariaDb, Postgres};

use crate::support::{Home, finish};

const COLUMN: &str = r#"Id"` '; DROP TABLE t; -- é\"#;
/// A day of 25 hours.
const DAY: &str = "2025-11-02 --tz America/New_York";
const START: &str = "2025-11-02T04:00Z";
const END: &str = "2025-11-03T05:00Z";
const HOURS: i64 = 25;
const V8: &str = "time:48,random:74,epoch=1970-01-01";
const WIDE_V8: &str = "time:60,random:62,epoch=1970-01-01";

/// Each kind's epoch and tick in milliseconds, and the forms in which a column can hold it.
const KINDS: [(&str, i64, i64, &[&str]); 11] = [
    ("v7", 0, 1, &["uuid", "text", "binary"]),
    ("v6", -12_219_292_800_000, 1, &["uuid"]),
    (V8, 0, 1, &["uuid"]),
    (WIDE_V8, 0, 1, &["uuid"]),
    ("ulid", 0, 1, &["text", "binary"]),
    ("typeid --prefix my_user", 0, 1, &["uuid", "text"]),
    ("ksuid", 1_400_000_000_000, 1000, &["text", "binary"]),
    ("objectid", 0, 1000, &["text", "binary"]),
    ("xid", 0, 1000, &["text"]),
    ("tsid", 1_577_836_800_000, 1, &["text", "integer"]),
    ("discord", 1_420_070_400_000, 1, &["integer", "binary"]),
];

/// The text and bytes of a tick's least ID if `fill` is zero, and of its greatest if it is all ones.
fn id(kind: &str, tick: u128, fill: u128) -> (String, Vec<u8>) {
    let below = |bits: u32| tick << bits | fill >> (128 - bits);
    let uuid =
        |bits: u128, version: u128| Uuid::from_u128(bits & !(0xf << 76 | 3 << 62) | version << 76 | 2 << 62);
    let twelve = || below(64).to_be_bytes()[4..].try_into().unwrap();
    let of_uuid = |id: Uuid| (id.to_string(), id.as_bytes().to_vec());
    match kind {
        "v7" => of_uuid(uuid(below(80), 7)),
        // The least that MariaDB stores has 0x81 in its ninth byte.
        V8 => of_uuid(uuid(below(80) | 1 << 56, 8)),
        WIDE_V8 => of_uuid(uuid(tick >> 12 << 80 | (tick & 0xfff) << 64 | fill >> 64 | 1 << 56, 8)),
        "v6" => {
            let time = tick * 10_000 + fill.min(9_999);
            of_uuid(uuid(time >> 12 << 80 | (time & 0xfff) << 64 | fill >> 64, 6))
        }
        "ulid" => (Ulid::from_bytes(below(80).to_be_bytes()).to_string(), below(80).to_be_bytes().into()),
        "ksuid" => {
            let bytes = [&(tick as u32).to_be_bytes()[..], &fill.to_be_bytes()].concat();
            (Ksuid::from_bytes(bytes[..].try_into().unwrap()).to_string(), bytes)
        }
        "objectid" => (ObjectId::from_bytes(twelve()).to_string(), twelve().into()),
        "xid" => (Xid::from_bytes(twelve()).to_string(), twelve().into()),
        "tsid" => (Tsid::from(below(22) as u64).to_string(), (below(22) as u64).to_be_bytes().into()),
        "discord" => (below(22).to_string(), (below(22) as u64).to_be_bytes().into()),
        _ => (TypeId::new("my_user", uuid(below(80), 7)).unwrap().to_string(), of_uuid(uuid(below(80), 7)).1),
    }
}

struct Database<'a> {
    name: &'a str,
    quote: &'a str,
    /// Column types: how each stores an ID, its declaration, and whether its index must serve.
    types: &'a [(&'a str, &'a str, bool)],
    binary: fn(String) -> String,
    execute: &'a dyn Fn(&str),
    query: &'a dyn Fn(&str) -> String,
    uses_index: &'a dyn Fn(&str) -> bool,
}

impl Database<'_> {
    /// Makes the table of `rows`, each marked with whether it belongs, and checks that `call` selects just those.
    fn check(&self, declaration: &str, rows: &[(String, bool)], call: &str) -> String {
        let column = format!("{0}{1}{0}", self.quote, COLUMN.replace(self.quote, &self.quote.repeat(2)));
        let values: Vec<_> =
            rows.iter().map(|(id, inside)| format!("({id}, {})", u8::from(*inside))).collect();
        (self.execute)(&format!(
            "DROP TABLE IF EXISTS t; CREATE TABLE t ({column} {declaration} PRIMARY KEY, inside int); INSERT INTO t VALUES {}",
            values.join(",")
        ));
        let outcome =
            finish(Home::new().command(&format!("range {call} --sql {} --column", self.name)).arg(COLUMN));
        let predicate = outcome.lines()[0];
        let expected = rows.iter().filter(|(_, inside)| *inside).count();
        let query = format!("SELECT sum(CASE inside WHEN 1 THEN 1 ELSE 100000 END) FROM t WHERE {predicate}");
        assert_eq!((self.query)(&query).trim(), expected.to_string(), "{declaration}: {predicate}");
        query
    }

    fn check_every_kind(&self) {
        let ms = |time: &str| (time.parse::<Timestamp>().unwrap().unix_ns() / 1_000_000) as i64;
        let (start, end) = (ms(START), ms(END));
        for (kind, epoch, tick, forms) in KINDS {
            let edges = [start - tick, start, end - tick, end];
            let hours = (-HOURS * 4..HOURS * 4).map(|hour| start + hour * 3_600_000 + 1_800_000);
            let years = (1..200).map(|step| start + step * 4_000_000_000);
            let times: Vec<_> = edges.into_iter().chain(hours).chain(years).collect();
            for &(stored, declaration, is_indexed) in
                self.types.iter().filter(|(form, ..)| forms.contains(form))
            {
                let row = |time: i64, fill| {
                    let (text, bytes) = id(kind, ((time - epoch) / tick) as u128, fill);
                    let literal = match stored {
                        "text" => format!("'{text}'"),
                        "uuid" => format!("'{}'", Uuid::from_slice(&bytes).unwrap()),
                        "integer" => u64::from_be_bytes(bytes.try_into().unwrap()).to_string(),
                        _ => (self.binary)(bytes.iter().map(|byte| format!("{byte:02x}")).collect()),
                    };
                    (literal, (start..end).contains(&time))
                };
                let rows: Vec<_> =
                    times.iter().flat_map(|&time| [row(time, 0), row(time, u128::MAX)]).collect();
                let query = self.check(declaration, &rows, &format!("{kind} {DAY} --stored {stored}"));
                assert!(!is_indexed || (self.uses_index)(&query), "{declaration}: {query}");
            }
        }

        let bigints = [("0".to_string(), false), (i64::MAX.to_string(), true)];
        self.check("bigint", &bigints, "twitter 2025-01-01 2100-01-01");
        self.check("bigint", &bigints, "discord 2025-01-01 2100-01-01");
        self.check("bigint", &bigints, "discord 2025-01-01 2200-01-01");
        let last = |prefix| format!("'{}'", TypeId::new(prefix, Uuid::max()).unwrap());
        let prefixes = [(last("a"), false), (last("b"), true), (last("b_a"), false), (last("c"), false)];
        self.check("varchar(40)", &prefixes, "typeid 2025-01-01 +020000-01-01 --prefix b");
    }
}

#[test]
fn postgres_selects_just_the_rows_of_the_period() {
    let server = Postgres::start();
    server.sql("CREATE COLLATION numbers (provider = icu, locale = 'da-u-kn')");
    let database = Database {
        name: "postgres",
        quote: "\"",
        types: &[
            ("uuid", "uuid", true),
            ("text", "text COLLATE numbers", false),
            ("text", "text COLLATE \"C\"", true),
            ("binary", "bytea", true),
            ("integer", "bigint", true),
        ],
        binary: |hex| format!(r"'\x{hex}'"),
        execute: &|sql| drop(server.sql(sql)),
        query: &|sql| server.sql(sql),
        uses_index: &|sql| {
            server.sql(&format!("SET enable_seqscan = off; EXPLAIN {sql}")).contains("Index Cond")
        },
    };
    database.check_every_kind();
    let unsigned = [(i64::MAX.to_string(), false), (u64::MAX.to_string(), true)];
    database.check("numeric(20)", &unsigned, "discord 2100-01-01 2200-01-01");
}

#[test]
fn mariadb_selects_just_the_rows_of_the_period() {
    let server = MariaDb::start();
    let sql = |sql: &str| server.sql(&format!("SET NAMES utf8mb4; {sql}"));
    let database = Database {
        name: "mysql",
        quote: "`",
        types: &[
            ("uuid", "uuid", true),
            ("text", "varchar(40) COLLATE utf8mb4_danish_ci", true),
            ("text", "varchar(40) COLLATE latin1_swedish_ci", true),
            ("text", "varchar(40) COLLATE ascii_bin", true),
            ("text", "varbinary(40)", true),
            ("binary", "varbinary(20)", true),
            ("integer", "bigint", true),
        ],
        binary: |hex| format!("X'{hex}'"),
        execute: &|statements| drop(sql(statements)),
        query: &sql,
        uses_index: &|query| sql(&format!("EXPLAIN {query}")).contains("\trange\t"),
    };
    database.check_every_kind();
    let unsigned = [(i64::MAX.to_string(), false), (u64::MAX.to_string(), true)];
    database.check("bigint unsigned", &unsigned, "discord 2100-01-01 2200-01-01");
}

#[test]
fn sqlite_selects_just_the_rows_of_the_period() {
    let file = rusqlite::Connection::open_in_memory().unwrap();
    let plan =
        |sql: &str| file.query_row(&format!("EXPLAIN QUERY PLAN {sql}"), [], |row| row.get::<_, String>(3));
    Database {
        name: "sqlite",
        quote: "\"",
        types: &[
            ("text", "text", true),
            ("text", "text COLLATE NOCASE", false),
            ("binary", "blob", true),
            ("integer", "integer", true),
        ],
        binary: |hex| format!("X'{hex}'"),
        execute: &|sql| file.execute_batch(sql).unwrap(),
        query: &|sql| file.query_row(sql, [], |row| row.get::<_, i64>(0)).unwrap().to_string(),
        uses_index: &|sql| plan(sql).unwrap().starts_with("SEARCH"),
    }
    .check_every_kind();

    let misspelt = Home::new().run("range v7 2025-05-26 --sql sqlite --column di");
    let error = plan(&format!("SELECT * FROM t WHERE {}", misspelt.lines()[0])).unwrap_err();
    assert!(error.to_string().contains("no such column"), "{error}");
}
