//! What each kind costs as a primary key in PostgreSQL: the time to insert a million rows, and the index's size.

use std::io::Write;
use std::time::Instant;

use idwell::{Id, Kind, Layout, Maker, MakerOptions};
use idwell_bench::{heading, row};
use idwell_pool::{PoolOptions, connect};
use idwell_testkit::{Postgres, PostgresOptions, Server};
use postgres::{Client, NoTls};

const ROWS: usize = 1_000_000;
const TEXT: &str = "text COLLATE \"C\"";

const KEYS: [(&str, &str); 12] = [
    ("ticket", "bigint"),
    ("snowflake", "bigint"),
    ("uuid7", "uuid"),
    ("uuid6", "uuid"),
    ("uuid1", "uuid"),
    ("uuid4", "uuid"),
    ("objectid", "bytea"),
    ("xid", TEXT),
    ("ulid", TEXT),
    ("ksuid", TEXT),
    ("typeid", TEXT),
    ("nanoid", TEXT),
];

/// The input of `COPY`, in the order in which one process makes the keys.
fn keys(name: &str, server: &Postgres) -> Vec<u8> {
    let kind: Kind = name.parse().unwrap();
    let mut next: Box<dyn FnMut() -> Id> = if kind.is_leased() {
        let store = connect(&server.url()).unwrap();
        let kind = if kind == Kind::Ticket { kind } else { Layout::TWITTER.into() };
        store.create(name, &kind, &PoolOptions::new().independent(true)).unwrap();
        let generator = store.open(name).unwrap();
        Box::new(move || generator.generate().unwrap().into())
    } else {
        let options =
            if kind == Kind::TypeId { MakerOptions::new().prefix("user") } else { MakerOptions::new() };
        let mut maker = Maker::new(&kind, &options).unwrap();
        Box::new(move || maker.generate().unwrap())
    };
    let mut lines = Vec::new();
    for id in (0..ROWS).map(|_| next()) {
        if matches!(id, Id::ObjectId(_)) {
            lines.extend_from_slice(br"\\x");
        }
        id.write(&mut lines);
        lines.push(b'\n');
    }
    lines
}

fn main() {
    // PostgreSQL's own default, which the scratch server lowers.
    let server =
        Postgres::start_with(PostgresOptions { settings: &["shared_buffers=128MB"], ..Default::default() });
    let mut client = Client::connect(&server.url(), NoTls).unwrap();
    let title = format!("A million primary keys in PostgreSQL {}", server.sql("SHOW server_version").trim());
    heading(&title, &["Kind", "Column", "Insert, s", "Index, MiB"]);
    for (name, column) in KEYS {
        let keys = keys(name, &server);
        client
            .batch_execute(&format!(
                "CREATE TABLE keys (id {column} PRIMARY KEY) WITH (autovacuum_enabled = off)"
            ))
            .unwrap();
        server.sql("CHECKPOINT");

        let start = Instant::now();
        let mut copy = client.copy_in("COPY keys FROM STDIN").unwrap();
        keys.chunks(1 << 16).for_each(|chunk| copy.write_all(chunk).unwrap());
        assert_eq!(copy.finish().unwrap(), ROWS as u64);
        let seconds = start.elapsed().as_secs_f64();

        let bytes: i64 = client.query_one("SELECT pg_relation_size('keys_pkey')", &[]).unwrap().get(0);
        row!(
            name,
            format!("`{column}`"),
            format!("{seconds:.1}"),
            format!("{:.0}", bytes as f64 / 1_048_576.0)
        );
        client.batch_execute("DROP TABLE keys").unwrap();
    }
}
