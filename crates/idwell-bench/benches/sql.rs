//! The function of `idwell sql generator`, beside one on Instagram's scheme and beside `nextval`.

use std::time::Instant;

use idwell_bench::{Round, heading, race, row, short};
use idwell_pool::{AssignOptions, Layout, PoolOptions, connect, sql_uuid7_generator};
use idwell_testkit::{Postgres, PostgresOptions, Server};
use postgres::{Client, NoTls};

/// Milliseconds, a shard and a sequence modulo 1,024, with no guard. The first reads each part with a query, as the
/// published function does. The second is the same scheme as one expression.
const PEERS: &str = "
    CREATE SEQUENCE plain;
    CREATE FUNCTION instagram() RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE
      counter bigint;
      ms bigint;
      id bigint;
    BEGIN
      SELECT nextval('plain') % 1024 INTO counter;
      SELECT floor(extract(epoch FROM clock_timestamp()) * 1000) INTO ms;
      id := (ms - 1314220021721) << 23;
      id := id | (5 << 10);
      id := id | counter;
      RETURN id;
    END $$;
    CREATE FUNCTION instagram_tuned() RETURNS bigint LANGUAGE plpgsql AS $$
    BEGIN
      RETURN (floor(date_part('epoch', clock_timestamp()) * 1000)::bigint - 1314220021721) << 23
        | (5 << 10) | nextval('plain') % 1024;
    END $$;";

/// A round in which each of `sessions` runs `sql`, which makes `count` IDs, `times` over. Its cost is for each ID.
fn round(server: &Postgres, sessions: usize, sql: String, count: usize, times: usize) -> Round<'static> {
    let mut clients: Vec<_> = (0..sessions).map(|_| Client::connect(&server.url(), NoTls).unwrap()).collect();
    Box::new(move || {
        let (start, sql) = (Instant::now(), &sql);
        std::thread::scope(|scope| {
            for client in &mut clients {
                scope.spawn(move || (0..times).for_each(|_| client.batch_execute(sql).unwrap()));
            }
        });
        start.elapsed().as_nanos() as f64 / (sessions * count * times) as f64
    })
}

fn measure(server: &Postgres) {
    let store = connect(&server.url()).unwrap();
    store.create("orders", &Layout::TWITTER.into(), &PoolOptions::new()).unwrap();
    let script = store.sql_generator("orders", "order_id", "main", &AssignOptions::new()).unwrap();
    let set_up = [&script, &sql_uuid7_generator("v7").unwrap(), PEERS, "CREATE TABLE rows (id bigint)"];
    Client::connect(&server.url(), NoTls).unwrap().batch_execute(&set_up.concat()).unwrap();

    let title = format!("On PostgreSQL {}", server.sql("SHOW server_version").split(' ').next().unwrap());
    let peers = ["Instagram's scheme", "Ratio", "The scheme as one expression", "Ratio", "`nextval`"];
    heading(&title, &[&["Nanoseconds for each ID", "idwell"], &peers[..]].concat());
    let many = |call: &str, count| format!("SELECT count({call}) FROM generate_series(1, {count})");
    for (case, sessions, count, times) in [
        ("One session", 1, 200_000, 1),
        ("Eight sessions", 8, 50_000, 1),
        ("One row to an `INSERT`", 1, 1, 500),
    ] {
        let contenders = ["order_id()", "instagram()", "instagram_tuned()", "nextval('plain')"].map(|call| {
            let sql =
                if count == 1 { format!("INSERT INTO rows VALUES ({call})") } else { many(call, count) };
            round(server, sessions, sql, count, times)
        });
        let [own, published, tuned, limit] = race(7, contenders);
        let ratio = |peer: f64| format!("{}×", short(peer / own));
        row!(case, short(own), short(published), ratio(published), short(tuned), ratio(tuned), short(limit));
    }
    let [v7, v4] =
        race(7, ["v7()", "gen_random_uuid()"].map(|call| round(server, 1, many(call, 100_000), 100_000, 1)));
    println!(
        "\nThe v7 function takes {} ns, and `gen_random_uuid()`, which it calls, {} ns.",
        short(v7),
        short(v4)
    );
}

fn main() {
    for programs in Postgres::versions() {
        measure(&Postgres::start_with(PostgresOptions {
            programs: programs.as_deref(),
            ..PostgresOptions::default()
        }));
    }
}
