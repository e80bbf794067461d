//! The service under load from another process, beside Redis and an empty handler on the same HTTP stack.
//!
//! `--quick` only shows that it runs: its rounds are too few and short to measure anything.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use axum::routing::get;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use idwell_bench::{Round, heading, idwell_binary, percentile, race, row, short};
use tempfile::TempDir;

const BATCH: usize = 10_000;
/// Twitter's layout has 4,096 IDs for each millisecond of a slot.
const CAP: f64 = 4_096_000.0;
const SNOWFLAKE: &str = "/v1/ids/snowflake";
const WRK_REPORT: &str = r#"done = function(run, latency)
    local e = run.errors
    print(run.requests / run.duration * 1e6, latency:percentile(99) / 1e3,
        e.connect + e.read + e.write + e.status + e.timeout)
end"#;

fn has_flag(flag: &str) -> bool {
    std::env::args().any(|given| given == flag)
}

fn rounds() -> usize {
    if has_flag("--quick") { 1 } else { 3 }
}

/// A child process in a scratch home, which holds its log.
struct Server {
    child: Child,
    home: TempDir,
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let home = TempDir::new().unwrap();
        let log = File::create(home.path().join("log")).unwrap();
        command
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", home.path());
        command.current_dir(home.path()).stdout(log.try_clone().unwrap()).stderr(log);
        Self { child: command.spawn().expect("a server that scripts/bench installs"), home }
    }

    fn idwell(slots: u32) -> Self {
        let flags = format!("serve --http 127.0.0.1:0 --resp 127.0.0.1:0 --slots {slots}");
        Self::start(Command::new(idwell_binary()).args(flags.split(' ')))
    }

    fn empty() -> Self {
        Self::start(Command::new(std::env::current_exe().unwrap()).arg("--serve-empty"))
    }

    /// Waits until `text` is logged, and returns the digits after it.
    fn logged(&self, text: &str) -> String {
        let start = Instant::now();
        loop {
            let log = fs::read_to_string(self.home.path().join("log")).unwrap();
            if let Some((_, rest)) = log.split_once(text).filter(|(_, rest)| rest.contains('\n')) {
                return rest.chars().take_while(char::is_ascii_digit).collect();
            }
            assert!(start.elapsed().as_secs() < 30, "the server did not start: {log}");
            sleep(Duration::from_millis(10));
        }
    }

    /// Requests a second, and their 99th percentile in milliseconds.
    fn wrk(&self, path: &str, connections: u32, seconds: u32) -> (f64, f64) {
        let url = format!("http://127.0.0.1:{}{path}", self.logged("http://127.0.0.1:"));
        let script = self.home.path().join("report.lua");
        fs::write(&script, WRK_REPORT).unwrap();
        let flags = ["-t1".into(), format!("-c{connections}"), format!("-d{seconds}s"), url];
        let report = last_line(Command::new("wrk").arg("-s").arg(script).args(flags));
        let figures: Vec<f64> = report.split('\t').map(|figure| figure.parse().unwrap()).collect();
        assert!(figures[0] > 0.0 && figures[2] == 0.0, "{} requests for {path} failed", figures[2]);
        (figures[0], figures[1])
    }

    fn rate<'a>(&'a self, path: &'a str, connections: u32) -> Round<'a> {
        Box::new(move || self.wrk(path, connections, 1).0)
    }

    fn peak_mb(&self) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let kb = status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next());
        kb.unwrap().parse::<f64>().unwrap() * 1.024e-3
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

fn last_line(command: &mut Command) -> String {
    let output = command.output().expect("a tool that scripts/bench installs");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().last().unwrap_or_default().into()
}

/// The peer over HTTP: the service's runtime, router and connection settings, with handlers that do no work.
fn serve_empty() -> std::io::Result<()> {
    let batch: &str = format!(r#"{{"ids":{:?}}}"#, vec![i64::MAX.to_string(); BATCH]).replace(' ', "").leak();
    let router = axum::Router::new().route("/v1/ids/{kind}", get(async || ()));
    let router = router.route("/batch", get(move || async move { batch }));
    tokio::runtime::Builder::new_multi_thread().enable_all().build()?.block_on(async {
        let socket = tokio::net::TcpSocket::new_v4()?;
        socket.bind(([127, 0, 0, 1], 0).into())?;
        let listener = socket.listen(4096)?;
        println!("http://{}", listener.local_addr()?);
        loop {
            let (stream, _) = listener.accept().await?;
            stream.set_nodelay(true)?;
            let mut builder = hyper::server::conn::http1::Builder::new();
            builder.timer(TokioTimer::new()).header_read_timeout(Duration::from_secs(60));
            builder.max_buf_size(16 * 1024).half_close(true);
            tokio::spawn(
                builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone())),
            );
        }
    })
}

/// redis-benchmark fails at the first error reply, so only IDs are counted.
fn redis_benchmark<'a>(port: &str, command: &str, depth: u32, count: u32) -> Round<'a> {
    let flags = format!("-h 127.0.0.1 -p {port} -c 50 -P {depth} -n {count} --csv {command}");
    Box::new(move || {
        let report = last_line(Command::new("redis-benchmark").args(flags.split(' ')));
        report.split(',').nth(1).and_then(|rate| rate.trim_matches('"').parse().ok()).expect(&report)
    })
}

fn resp() {
    // Redis takes port 0 to mean no port.
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let flags = ["--bind", "127.0.0.1", "--port", &port, "--save", "", "--appendonly", "no"];
    let (redis, idwell) = (Server::start(Command::new("redis-server").args(flags)), Server::idwell(1));
    redis.logged("Ready to accept");
    heading(
        "The Redis protocol, on 50 connections (replies a second)",
        &["Pipeline", "`GET snowflake`", "Redis `INCR`, no persistence", "Ratio"],
    );
    for (depth, count) in [(1, 80_000), (100, 2_000_000)] {
        let count = if has_flag("--quick") { count / 20 } else { count };
        let [ours, peer] = race(
            rounds(),
            [
                redis_benchmark(&idwell.logged("redis://127.0.0.1:"), "GET snowflake", depth, count),
                redis_benchmark(&port, "INCR counter", depth, count),
            ],
        );
        row!(depth, short(ours), short(peer), format!("{:.2}×", ours / peer));
    }
}

fn singles() {
    let (idwell, empty) = (Server::idwell(1), Server::empty());
    let [snowflake, uuid7, peer] = race(
        rounds(),
        [idwell.rate(SNOWFLAKE, 50), idwell.rate("/v1/ids/uuid7", 50), empty.rate(SNOWFLAKE, 50)],
    );
    heading("One ID a request over HTTP, on 50 connections", &["Handler", "Requests a second", "Share"]);
    for (name, rate) in [("`snowflake`", snowflake), ("`uuid7`", uuid7), ("empty", peer)] {
        row!(name, short(rate), format!("{:.0}%", 100.0 * rate / peer));
    }
}

fn batches() {
    let (one, many, empty) = (Server::idwell(1), Server::idwell(8), Server::empty());
    let path = format!("{SNOWFLAKE}?n={BATCH}");
    let rates = race(rounds(), [one.rate(&path, 8), many.rate(&path, 8), empty.rate("/batch", 8)]);
    heading(
        &format!("Batches of {BATCH} Snowflakes over HTTP, on 8 connections"),
        &["Server", "Million IDs a second", "Times one slot's cap"],
    );
    for (name, rate) in ["one slot", "`--slots 8`", "a fixed reply of the same size"].into_iter().zip(rates) {
        let ids = rate * BATCH as f64;
        row!(name, short(ids / 1e6), short(ids / CAP));
    }
}

fn crowd() {
    let servers = [("idwell, `snowflake`", Server::idwell(1)), ("empty handler", Server::empty())];
    // So that claiming a slot is no part of the latency.
    servers.iter().for_each(|(_, server)| _ = server.wrk(SNOWFLAKE, 1, 1));
    let turns: Vec<_> =
        (0..rounds()).map(|_| servers.each_ref().map(|(_, server)| server.wrk(SNOWFLAKE, 1000, 2))).collect();
    heading(
        "1,000 busy HTTP connections",
        &["Server", "Requests a second", "99th percentile (ms)", "Peak memory (MB)"],
    );
    for (at, (name, server)) in servers.iter().enumerate() {
        let (mut rates, mut tails): (Vec<_>, Vec<_>) = turns.iter().map(|turn| turn[at]).unzip();
        row!(
            name,
            short(percentile(&mut rates, 0.5)),
            short(percentile(&mut tails, 0.5)),
            short(server.peak_mb())
        );
    }
}

fn main() {
    if has_flag("--serve-empty") {
        return serve_empty().unwrap();
    }
    resp();
    singles();
    batches();
    crowd();
}
