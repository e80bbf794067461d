//! What the benchmarks share: interleaved timing, and Markdown tables.

use std::fs::File;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// Does one round of work, and returns its cost, usually in nanoseconds an item.
pub type Round<'a> = Box<dyn FnMut() -> f64 + 'a>;

/// A round that calls `work` `count` times. Every result is kept from the optimiser.
pub fn calls<'a, T>(count: usize, mut work: impl FnMut() -> T + 'a) -> Round<'a> {
    Box::new(move || ns_each(count, &mut work))
}

/// The nanoseconds that each of `count` calls of `work` takes.
#[inline]
pub fn ns_each<T>(count: usize, mut work: impl FnMut() -> T) -> f64 {
    let start = Instant::now();
    for _ in 0..count {
        black_box(work());
    }
    start.elapsed().as_nanos() as f64 / count as f64
}

/// The median of each contender over `rounds` turns, after one to warm up. Taking turns spreads any noise evenly.
pub fn race<const N: usize>(rounds: usize, mut contenders: [Round; N]) -> [f64; N] {
    let mut costs: [Vec<f64>; N] = std::array::from_fn(|_| Vec::new());
    for _ in 0..=rounds {
        contenders.iter_mut().zip(&mut costs).for_each(|(round, costs)| costs.push(round()));
    }
    costs.map(|mut costs| percentile(&mut costs[1..], 0.5))
}

/// The value that `share` of `values` are at or below.
pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

/// Begins a table.
pub fn heading(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// Prints a row of a table.
#[macro_export]
macro_rules! row {
    ($($cell:expr),+ $(,)?) => { println!("| {} |", [$($cell.to_string()),+].join(" | ")) };
}

/// A number to three significant figures, or whole if it has more.
pub fn short(value: f64) -> String {
    format!("{value:.*}", [100.0, 10.0].iter().take_while(|&&limit| value < limit).count())
}

/// The release build of the command, which `scripts/bench` makes first.
pub fn idwell_binary() -> PathBuf {
    let bench = std::env::current_exe().expect("the benchmark's own path");
    let target = bench.ancestors().nth(3).expect("a benchmark lives in its profile's deps folder");
    let binary = target.join("release/idwell");
    assert!(binary.exists(), "run the benchmarks with scripts/bench, which builds the command");
    binary
}

/// What a process took.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Wall time.
    pub seconds: f64,
    /// The most memory that it had resident.
    pub peak_mb: f64,
}

/// Runs `command` on `input` under GNU time, with its output thrown away.
pub fn measure(command: &Command, input: Option<&Path>) -> Usage {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).stdout(Stdio::null());
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed.stdin(input.map_or_else(Stdio::null, |path| File::open(path).expect("the input").into()));
    let start = Instant::now();
    let output = timed.output().expect("GNU time, which scripts/bench installs");
    let (seconds, messages) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?}: {messages}");
    let peak_kb: f64 = messages.lines().last().and_then(|line| line.parse().ok()).expect("GNU time's figure");
    Usage { seconds, peak_mb: peak_kb * 1.024e-3 }
}
