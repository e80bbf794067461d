//! Single calls: the slow ones, and the first.

use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use idwell_bench::{heading, percentile, row, short};
use idwell_pool::PoolOptions;

use crate::pool;

pub const FIRST_CALLS: &str = "first-calls";

fn ns<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_nanos() as f64
}

/// Runs in a new process, and prints what its first call of one kind took.
pub fn first_calls() {
    ns(|| ());
    let cost = match std::env::args().next_back().unwrap().as_str() {
        "v4" => ns(idwell::uuid::v4),
        "v7" => ns(idwell::uuid::v7),
        _ => {
            let (_, folder) = pool("twitter", &PoolOptions::new());
            let (url, mut kept) = (format!("sqlite:{}/ids.db", folder.path().display()), None);
            ns(|| kept.insert(idwell_pool::connect(&url).unwrap().open("ids").unwrap()).generate().unwrap())
        }
    };
    println!("{cost}");
}

pub fn run() {
    heading("One call, timed on its own", &["Call", "Median, ns", "99.9th percentile, ns"]);
    let spread = |call: &str, work: &dyn Fn()| {
        // One a microsecond for two seconds, which is below the layout's cap.
        let timed = |_| {
            let start = Instant::now();
            while start.elapsed() < Duration::from_micros(1) {}
            ns(work)
        };
        let mut costs: Vec<_> = (0..2_000_000).map(timed).collect();
        row!(call, percentile(&mut costs, 0.5), percentile(&mut costs, 0.999));
    };
    spread("nothing: the timer itself", &|| ());
    spread("v4", &|| _ = black_box(idwell::uuid::v4()));
    spread("v7", &|| _ = black_box(idwell::uuid::v7()));
    let (flakes, _folder) = pool("twitter", &PoolOptions::new().window(Duration::from_millis(300)));
    spread("Snowflake from a pool that renews ten times a second", &|| {
        _ = black_box(flakes.generate().unwrap())
    });

    heading("A process's first call", &["Call", "Median, µs"]);
    for (kind, call) in
        [("v4", "v4"), ("v7", "v7"), ("pool", "connect to SQLite, open a pool, and a Snowflake")]
    {
        let once = |_| {
            let output =
                Command::new(std::env::current_exe().unwrap()).args([FIRST_CALLS, kind]).output().unwrap();
            String::from_utf8(output.stdout).unwrap().trim().parse::<f64>().unwrap() / 1e3
        };
        row!(call, short(percentile(&mut (0..15).map(once).collect::<Vec<_>>(), 0.5)));
    }
}
