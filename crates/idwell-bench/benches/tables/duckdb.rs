//! The three commands that read a table, each beside the least that DuckDB can do for a like result.

use std::path::Path;
use std::process::Command;

use idwell::Timestamp;
use idwell_bench::{heading, measure, percentile, row, short};

use crate::{Fleet, TWITTER_EPOCH_MS, generate, idwell, megabytes};

/// Prints the seconds of one statement, without the start of Python or of DuckDB, and then the peak memory in KiB.
const TIMER: &str = "
import duckdb, resource, sys, time
connection = duckdb.connect(config={'temp_directory': sys.argv[2]})
connection.execute('SET enable_progress_bar = false')
start = time.perf_counter()
connection.execute(sys.argv[1])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)";

/// The seconds and the peak megabytes of `query`, whose result is printed as CSV and thrown away.
fn duckdb(query: &str, folder: &Path) -> (f64, f64) {
    let statement = format!("COPY ({query}) TO '/dev/null' (FORMAT csv, USE_TMP_FILE false)");
    let output = Command::new("python").args(["-c", TIMER, &statement]).arg(folder.join("spill")).output();
    let output = output.expect("the Python that scripts/bench sets up");
    assert!(output.status.success(), "{query}: {}", String::from_utf8_lossy(&output.stderr));
    let figures = String::from_utf8_lossy(&output.stdout);
    let (seconds, peak_kb) = figures.trim().split_once(' ').expect("two figures");
    (seconds.parse().unwrap(), peak_kb.parse::<f64>().unwrap() * 1.024e-3)
}

fn order(fleet: &mut Fleet) -> String {
    let (id, created) = (fleet.next(), Timestamp::from_unix_ms(fleet.unix_ms as i64));
    format!("{id},{created:.3},customer {},{}.00", fleet.rng.u16(..), fleet.rng.u8(..))
}

/// At `rows`, each figure is the median of three turns. At ten times as many, it is of one.
pub fn compare(rows: usize, folder: &Path) {
    for (rows, turns) in [(rows, 3), (rows * 10, 1)] {
        let file = generate(folder.join("orders.csv"), "id,created_at,customer,total\n", rows, order);
        // With the types stated, DuckDB parses no cell that idwell leaves as text.
        let table = |time: &str| {
            let types = format!("{{'id': 'BIGINT', 'created_at': '{time}', 'total': 'VARCHAR'}}");
            format!("read_csv('{}', types = {types})", file.display())
        };
        let (texts, times) = (table("VARCHAR"), table("TIMESTAMP"));
        let fields =
            format!("epoch_ms((id >> 22) + {TWITTER_EPOCH_MS}), (id >> 17) & 31, (id >> 12) & 31, id & 4095");
        heading(
            &format!("Beside DuckDB, on {rows} rows of four columns ({} MB)", short(megabytes(&file))),
            &["Command", "Seconds", "Peak MB", "DuckDB's seconds", "DuckDB's peak MB", "Ratio"],
        );
        for (arguments, query) in [
            ("annotate --column id --as twitter", format!("SELECT *, {fields} FROM {texts}")),
            (
                "audit --column id --as twitter",
                format!("SELECT id, count(*) FROM {texts} GROUP BY id HAVING count(*) > 1"),
            ),
            (
                "backfill --key id --time created_at --to v7",
                format!("SELECT id, uuidv7() FROM {times} ORDER BY created_at, id"),
            ),
        ] {
            let turn = |_| {
                let (ours, (seconds, peak_mb)) =
                    (measure(&idwell(arguments, &file), None), duckdb(&query, folder));
                [ours.seconds, ours.peak_mb, seconds, peak_mb]
            };
            let turns: Vec<_> = (0..turns).map(turn).collect();
            let median =
                |figure: usize| percentile(&mut Vec::from_iter(turns.iter().map(|turn| turn[figure])), 0.5);
            let [ours, our_peak, theirs, their_peak] = [0, 1, 2, 3].map(median);
            let ratio = format!("{:.2}×", theirs / ours);
            row!(
                format!("`{arguments}`"),
                short(ours),
                short(our_peak),
                short(theirs),
                short(their_peak),
                ratio
            );
        }
    }
}
