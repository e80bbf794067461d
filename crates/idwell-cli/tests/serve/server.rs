//! One running `idwell serve`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

use idwell_testkit::wait_until;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::client::{Client, Reply};
use crate::support::Home;

pub const SERVE: &str = "serve --http 127.0.0.1:0 --resp 127.0.0.1:0";

pub struct Served {
    pub http: u16,
    pub resp: u16,
    child: Child,
    log: Arc<Mutex<Vec<String>>>,
}

impl Served {
    pub fn start(home: &Home, flags: &str) -> Self {
        Self::spawn(&mut home.command(&format!("{SERVE} {flags}")))
    }

    /// The command must serve both protocols.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let (lines, log) = (BufReader::new(child.stderr.take().unwrap()).lines(), Arc::default());
        let mut server = Self { http: 0, resp: 0, child, log: Arc::clone(&log) };
        std::thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| log.lock().unwrap().push(line))
        });
        wait_until("the server listens", || {
            assert_eq!(server.child.try_wait().unwrap(), None, "{}", server.log());
            server.port("http").and(server.port("redis")).is_some()
        });
        (server.http, server.resp) = (server.port("http").unwrap(), server.port("redis").unwrap());
        server
    }

    fn port(&self, scheme: &str) -> Option<u16> {
        self.log().lines().find_map(|line| {
            let event: Value = serde_json::from_str(line).ok()?;
            event["url"].as_str()?.strip_prefix(scheme)?.rsplit(':').next()?.parse().ok()
        })
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().join("\n")
    }

    pub fn await_log(&self, words: &str) {
        wait_until(&format!("the log says {words}"), || self.log().contains(words));
    }

    pub fn get(&self, target: &str) -> Reply {
        Client::to(self.http).get(target, "")
    }

    /// The value of a series such as `ready{kind="twitter"}`.
    pub fn metric(&self, series: &str) -> Option<f64> {
        let prefix = format!("idwell_{series} ");
        self.get("/metrics").body.lines().find_map(|line| line.strip_prefix(&prefix)?.parse().ok())
    }

    /// The most memory that it has had, in MiB.
    #[cfg(target_os = "linux")]
    pub fn peak_memory(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
        peak.trim().parse::<u64>().unwrap() >> 10
    }

    #[cfg(target_os = "linux")]
    pub fn threads(&self) -> usize {
        std::fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap().count()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn assert_ends_well(mut self) {
        assert_eq!(self.child.wait().unwrap().code(), Some(0), "{}", self.log());
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        assert!(std::thread::panicking() || !self.log().contains("panicked"), "{}", self.log());
    }
}

pub fn create(home: &Home, pool: &str) {
    home.run(&format!("pool create {pool}")).lines();
}

pub fn held_slots(home: &Home, pool: &str) -> usize {
    home.run(&format!("pool show {pool} --json")).objects()[0]["slots"].as_array().unwrap().len()
}
