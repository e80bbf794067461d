//! Pools on a real PostgreSQL: an outage, a stampede, the load on the store, tickets beside `nextval`, and
//! thousands of pools in one server. `--many` runs only the last.

mod many;

use std::collections::HashSet;
use std::sync::Barrier;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use idwell_bench::{calls, heading, race, row, short};
use idwell_pool::{Connection, Generator, Kind, Layout, PoolOptions, connect};
use idwell_testkit::{Postgres, Server};

const OUTAGE: Duration = Duration::from_secs(15);

fn create(store: &Connection, name: &str, kind: Kind) {
    store.create(name, &kind, &PoolOptions::new().independent(true)).unwrap();
}

/// Calls `generator` about `rate` times a second for `duration`. Returns the IDs issued and refused.
fn load(generator: &Generator, rate: f64, duration: Duration) -> (u64, u64) {
    let (start, mut issued, mut refused) = (Instant::now(), 0, 0);
    while start.elapsed() < duration {
        if (issued + refused) as f64 > start.elapsed().as_secs_f64() * rate {
            sleep(Duration::from_millis(1));
        } else if generator.generate().is_ok() {
            issued += 1;
        } else {
            refused += 1;
        }
    }
    (issued, refused)
}

/// Generators open a second apart, so that the outage meets one at each point between two renewals.
fn outage(server: &Postgres) {
    let store = connect(&server.url()).unwrap();
    create(&store, "outage", Layout::TWITTER.into());
    create(&store, "outage-tickets", Kind::Ticket);
    let (issued, refused) = scope(|scope| {
        let mut loads = Vec::new();
        for second in 0..10 {
            for pool in ["outage", "outage-tickets"] {
                let generator = connect(&server.url()).unwrap().open(pool).unwrap();
                loads.push(scope.spawn(move || load(&generator, 2000.0, Duration::from_secs(50 - second))));
            }
            sleep(Duration::from_secs(1));
        }
        sleep(Duration::from_secs(10));
        server.kill();
        sleep(OUTAGE);
        server.restart();
        loads
            .into_iter()
            .map(|load| load.join().unwrap())
            .fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1))
    });
    row!(
        "10 Snowflake and 10 ticket generators, with the server killed for 15 s",
        format!("{issued} issued, {refused} refused")
    );
}

fn stampede(server: &Postgres) {
    let stores: Vec<_> = (0..50).map(|_| connect(&server.url()).unwrap()).collect();
    create(&stores[0], "stampede", Layout::TWITTER.into());
    let (ready, done) = (Barrier::new(1000), Barrier::new(1000));
    let start_one = |store: &Connection| {
        ready.wait();
        let start = Instant::now();
        let generator = store.open("stampede");
        let (id, took) =
            (generator.as_ref().map_err(Clone::clone).and_then(Generator::generate), start.elapsed());
        // Nobody gives a slot back until all have one.
        done.wait();
        (u64::from(id.unwrap()) >> 12 & 1023, took)
    };
    let firsts: Vec<_> = scope(|scope| {
        let threads: Vec<_> =
            stores.iter().cycle().take(1000).map(|store| scope.spawn(|| start_one(store))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let nodes = firsts.iter().map(|(node, _)| node).collect::<HashSet<_>>().len();
    let slowest = firsts.iter().map(|(_, took)| took).max().unwrap().as_secs_f64();
    row!(
        "1,000 generators on 50 connections start at once on 1,024 slots",
        format!("{nodes} nodes; the last issued after {slowest:.1} s")
    );
}

fn writes(server: &Postgres) {
    server.sql(
        "CREATE TABLE writes (key text);
         CREATE FUNCTION note() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql
             AS 'BEGIN INSERT INTO writes VALUES (NEW.key); RETURN NULL; END';
         CREATE TRIGGER note AFTER INSERT OR UPDATE ON idwell FOR EACH ROW EXECUTE FUNCTION note()",
    );
    let store = connect(&server.url()).unwrap();
    let measure = |name: String, kind, rate| {
        create(&store, &name, kind);
        let generator = store.open(&name).unwrap();
        let (issued, _) = load(&generator, rate, Duration::from_secs(35));
        (issued, server.sql(&format!("SELECT count(*) FROM writes WHERE key LIKE 'slot/{name}/%'")))
    };
    scope(|scope| {
        let kinds = [("Snowflakes", Kind::from(Layout::TWITTER)), ("tickets", Kind::Ticket)];
        let cases = kinds.iter().flat_map(|kind| [10.0, 1e6].map(|rate| (kind.clone(), rate)));
        let runs: Vec<_> = cases
            .enumerate()
            .map(|(at, ((what, kind), rate))| {
                (what, scope.spawn(move || measure(format!("writes-{at}"), kind, rate)))
            })
            .collect();
        for (what, run) in runs {
            let (issued, writes) = run.join().unwrap();
            row!(format!("Store writes in a generator's first 35 s, for {issued} {what}"), writes.trim());
        }
    });
}

fn tickets(server: &Postgres) {
    let mut client = postgres::Client::connect(&server.url(), postgres::NoTls).unwrap();
    client.batch_execute("CREATE SEQUENCE peer").unwrap();
    let nextval = client.prepare("SELECT nextval('peer')").unwrap();
    let store = connect(&server.url()).unwrap();
    create(&store, "tickets", Kind::Ticket);
    let generator = store.open("tickets").unwrap();
    let [ours, peer] = race(
        15,
        [
            calls(5_000_000, || generator.generate().unwrap()),
            calls(2000, || client.query_one(&nextval, &[]).unwrap()),
        ],
    );
    row!(
        "A ticket beside a prepared `nextval`",
        format!("{} ns and {} ns: {}×", short(ours), short(peer), short(peer / ours))
    );
}

fn main() {
    let server = Postgres::start();
    heading(
        &format!("On PostgreSQL {}", server.sql("SHOW server_version").split(' ').next().unwrap_or("")),
        &["Case", "Result"],
    );
    if !std::env::args().any(|flag| flag == "--many") {
        tickets(&server);
        stampede(&server);
        outage(&server);
        writes(&server);
    }
    many::run(&server);
}
