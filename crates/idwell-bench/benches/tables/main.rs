//! `scan`, `audit`, `annotate` and `backfill` on generated files, as whole processes whose output is thrown away.
//!
//! `--quick` takes a hundredth of each size. It shows that the benchmark runs, and its figures mean nothing.

mod duckdb;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;
use idwell::{ObjectId, Timestamp};
use idwell_bench::{Usage, heading, idwell_binary, measure, row, short};

const START_MS: u64 = 1_748_217_600_000;
const TWITTER_EPOCH_MS: u64 = 1_288_834_974_657;
const NODES: usize = 8;
const UUID_PATTERN: &str = "[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}";

/// Twitter Snowflakes from several nodes, in order of arrival, about ten to a millisecond.
struct Fleet {
    rng: Rng,
    unix_ms: u64,
    sequences: [u64; NODES],
}

impl Fleet {
    fn next(&mut self) -> u64 {
        if self.rng.u8(..10) == 0 {
            (self.unix_ms, self.sequences) = (self.unix_ms + 1, [0; NODES]);
        }
        let node = self.rng.usize(..NODES);
        self.sequences[node] += 1;
        (self.unix_ms - TWITTER_EPOCH_MS) << 22 | (node as u64) << 12 | (self.sequences[node] - 1)
    }
}

/// Of ten lines, five have a UUID, two an ObjectId, one a Snowflake and two no ID. All have a trace ID to pass over.
fn log_line(fleet: &mut Fleet) -> String {
    let (snowflake, ms, rng) = (fleet.next(), fleet.unix_ms, &mut fleet.rng);
    let bytes = rng.u128(..).to_be_bytes();
    let event = match rng.u8(..10) {
        0..3 => {
            let id = uuid::Builder::from_random_bytes(bytes).into_uuid();
            format!("http: request finished request_id={id} method=POST path=/v1/checkout status=201")
        }
        3..5 => {
            let id = uuid::Builder::from_unix_timestamp_millis(ms, bytes.first_chunk().unwrap()).into_uuid();
            format!("http: GET /v1/orders/{id}?expand=items status=200 bytes={}", rng.u16(..))
        }
        5..7 => {
            let mut id: [u8; 12] = *bytes.first_chunk().unwrap();
            id[..4].copy_from_slice(&((ms / 1000) as u32).to_be_bytes());
            format!(r#"db: updated {{"collection":"subscriptions","_id":"{}"}}"#, ObjectId::from_bytes(id))
        }
        7 => format!("queue: delivered message {snowflake} to partition {}", rng.u8(..32)),
        _ => format!("cache: refreshed configuration from 10.0.{}.{}:6379 at {ms}", rng.u8(..), rng.u8(..)),
    };
    let time = Timestamp::from_unix_ms(ms as i64);
    format!("{time:.3} INFO {event} trace={:032x} took={}.{}ms", rng.u128(..), rng.u8(..), rng.u8(..10))
}

fn generate(path: PathBuf, header: &str, count: usize, line: impl Fn(&mut Fleet) -> String) -> PathBuf {
    let mut fleet = Fleet { rng: Rng::with_seed(1), unix_ms: START_MS, sequences: [0; NODES] };
    let mut out = BufWriter::with_capacity(1 << 20, File::create(&path).unwrap());
    out.write_all(header.as_bytes()).unwrap();
    (0..count).for_each(|_| writeln!(out, "{}", line(&mut fleet)).unwrap());
    out.flush().unwrap();
    path
}

fn idwell(arguments: &str, file: &Path) -> Command {
    let mut command = Command::new(idwell_binary());
    command.args(arguments.split(' ')).arg(file);
    command
}

/// Runs `script` with `file` as its `$1`.
fn shell(script: &str, locale: &str, file: &Path) -> Command {
    let mut command = Command::new("bash");
    command.args(["-o", "pipefail", "-c", script, "bash"]).arg(file).env("LC_ALL", locale);
    command
}

fn median_of_three(command: &Command) -> Usage {
    let mut runs = [(); 3].map(|()| measure(command, None));
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    runs[1]
}

/// A locale that people work in, if it is installed. `sort` would silently use C in place of a missing one.
fn usual_locale() -> &'static str {
    let installed = Command::new("locale").arg("-a").output().expect("the locale command").stdout;
    let has_english =
        String::from_utf8_lossy(&installed).to_lowercase().replace('-', "").contains("en_us.utf8");
    if has_english { "en_US.UTF-8" } else { "C.UTF-8" }
}

fn megabytes(file: &Path) -> f64 {
    file.metadata().unwrap().len() as f64 / 1e6
}

fn main() {
    let unit = if std::env::args().any(|argument| argument == "--quick") { 1_000 } else { 100_000 };
    let (folder, locale) = (tempfile::tempdir().unwrap(), usual_locale());
    // Each command's files and costs, at one size and at ten times it.
    let series = |arguments: &'static str, count: usize, header: &str, line: fn(&mut Fleet) -> String| {
        [count, count * 10].map(|count| {
            let name = format!("{}-{count}", arguments.split(' ').next().unwrap());
            let file = generate(folder.path().join(name), header, count, line);
            (arguments, count, median_of_three(&idwell(arguments, &file)), file)
        })
    };

    let scans = series("scan --json", unit, "", log_line);
    let [(.., short_log), (_, _, ours, log)] = &scans;
    heading("A typical log", &["Command", "Input MB", "Seconds", "MB a second"]);
    let speed = |name: &str, file: &Path, Usage { seconds, .. }| {
        row!(name, short(megabytes(file)), short(seconds), short(megabytes(file) / seconds));
    };
    speed("`scan --json`", log, *ours);
    speed("`scan`", log, median_of_three(&idwell("scan", log)));
    for locale in [locale, "C"] {
        // GNU grep stops at the first match if its output is the null device. It is too slow for the long log.
        let grep = shell(&format!("grep -Eo '{UUID_PATTERN}' \"$1\" | cat"), locale, short_log);
        speed(&format!("`grep -Eo` for UUIDs alone, `LC_ALL={locale}`"), short_log, measure(&grep, None));
    }

    let audits = series("audit --as twitter", unit * 10, "", |fleet| fleet.next().to_string());
    let (_, rows, ours, list) = &audits[1];
    heading(
        &format!("Duplicates among {rows} Snowflakes from {NODES} nodes"),
        &["Command", "Seconds", "Times audit's", "Peak MB", "Bytes a row"],
    );
    let cost = |name: &str, Usage { seconds, peak_mb }| {
        let ratio = format!("{:.1}×", seconds / ours.seconds);
        row!(name, short(seconds), ratio, short(peak_mb), short(peak_mb * 1e6 / *rows as f64));
    };
    cost("`audit --as twitter`", *ours);
    for locale in [locale, "C"] {
        let sort = shell("sort \"$1\" | uniq -d", locale, list);
        cost(&format!("`sort \\| uniq -d`, `LC_ALL={locale}`"), measure(&sort, None));
    }

    let annotations = series("annotate --column id --as twitter", unit * 3, "id,customer,total\n", |fleet| {
        format!("{},customer {},{}.00", fleet.next(), fleet.rng.u16(..), fleet.rng.u8(..))
    });
    heading("At ten times the size", &["Command", "Lines", "Input MB", "Seconds", "Peak MB"]);
    for (arguments, count, Usage { seconds, peak_mb }, file) in [scans, annotations, audits].concat() {
        row!(
            format!("`{arguments}`"),
            count,
            short(megabytes(&file)),
            format!("{seconds:.3}"),
            short(peak_mb)
        );
    }

    duckdb::compare(unit * 50, folder.path());
}
