//! One server with thousands of Snowflake pools open, on a store that is some way off.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use idwell_bench::{idwell_binary, row, short};
use idwell_pool::{Layout, PoolOptions, connect};
use idwell_testkit::{Port, Postgres, Proxy, Server, wait_until};

const POOLS: usize = 5000;
const CLIENTS: usize = 8;
const DISTANCE: Duration = Duration::from_micros(2600);
const LOAD: Duration = Duration::from_secs(120);

/// Asks each of one client's pools for an ID. Returns how many were refused.
fn ask_each(port: u16, client: usize) -> usize {
    let mut replies = BufReader::new(TcpStream::connect(("127.0.0.1", port)).unwrap());
    let is_refused = |pool: &usize| {
        let request = format!("POST /v1/ids/pool:many-{pool} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n");
        replies.get_mut().write_all(request.as_bytes()).unwrap();
        let head: Vec<_> =
            replies.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        replies.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
        !head[0].contains(" 200 ")
    };
    (client..POOLS).step_by(CLIENTS).filter(is_refused).count()
}

fn status(pid: u32, name: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.split_once(name).and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok()).unwrap()
}

pub fn run(server: &Postgres) {
    let store = connect(&server.url()).unwrap();
    for pool in 0..POOLS {
        store
            .create(&format!("many-{pool}"), &Layout::TWITTER.into(), &PoolOptions::new().independent(true))
            .unwrap();
    }
    let proxy = Proxy::to(server.port());
    proxy.delay(DISTANCE);
    let url = server.url().replace(&format!(":{}/", server.port()), &format!(":{}/", proxy.port()));
    let (home, http) = (tempfile::tempdir().unwrap(), Port::reserve());
    let (port, mut serve) = (http.number(), Command::new(idwell_binary()));
    serve.args(["serve", "--http", &format!("127.0.0.1:{port}")]).env_clear().env("IDWELL_STORE", url);
    let mut child = serve.stderr(File::create(home.path().join("log")).unwrap()).spawn().unwrap();
    wait_until("the server listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());

    let (mut asked, mut refused, mut threads) = (0, 0, 0);
    let mut ask_all = || {
        scope(|scope| {
            let clients: Vec<_> =
                (0..CLIENTS).map(|client| scope.spawn(move || ask_each(port, client))).collect();
            while !clients.iter().all(|client| client.is_finished()) {
                threads = threads.max(status(child.id(), "Threads:"));
                sleep(Duration::from_millis(50));
            }
            refused += clients.into_iter().map(|client| client.join().unwrap()).sum::<usize>();
        });
        asked += POOLS;
    };
    let start = Instant::now();
    ask_all();
    let opening = start.elapsed();
    while start.elapsed() < opening + LOAD {
        sleep(Duration::from_secs(1));
        ask_all();
    }
    let megabytes = status(child.id(), "VmHWM:") as f64 * 1024.0 / 1e6;

    let start = Instant::now();
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    assert!(child.wait().unwrap().success());
    let stopping = start.elapsed();
    let held = server.sql(
        r#"SELECT count(*) FROM idwell WHERE key LIKE 'slot/many-%' AND value NOT LIKE '%"holder":null%'"#,
    );
    row!(
        "5,000 Snowflake pools in one server, 2.6 ms from the store, each asked about once a second for two minutes",
        format!(
            "opened in {} s; {refused} of {asked} calls refused; {threads} threads, {} MB, {} store connections; \
             stopped {} s after SIGTERM, with {held} slots held",
            short(opening.as_secs_f64()),
            short(megabytes),
            proxy.connections(),
            short(stopping.as_secs_f64())
        )
    );
}
