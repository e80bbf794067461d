//! A scratch terminal, in which each address of a page stands for a scratch server.

use std::cell::OnceCell;
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::SystemTime;

use idwell_testkit::{
    DATABASE, Etcd, MariaDb, PASSWORD, Port, Postgres, Server, USER, wait_until, with_clock,
};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Home, Outcome, finish};

/// 2026-06-01. An integer gains readings as the years pass, so shown output is compared at this Unix time.
const SHOWN_AT: i64 = 1_780_272_000;

/// How a page names the store that a pool moves to.
const DESTINATION: &str = "--to 'postgres://ids@db/app?schema=idwell'";

/// The hosts that stand for a second PostgreSQL server, and whether it begins as a copy of the first.
const SECOND_HOSTS: &[(&str, bool)] = &[("@db-us/", false), ("@db-staging/", true)];

pub struct Shell {
    pub home: Home,
    store: String,
    service: Option<Child>,
    http: Port,
    resp: Port,
    postgres: OnceCell<Postgres>,
    second_postgres: OnceCell<Postgres>,
    mariadb: OnceCell<MariaDb>,
    etcd: OnceCell<Etcd>,
}

impl Shell {
    pub fn new() -> Self {
        let home = Home::new();
        std::fs::create_dir(home.path("scripts")).unwrap();
        // The real scripts/idwell builds this binary and runs it.
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_idwell"), home.path("scripts/idwell")).unwrap();
        Self {
            home,
            store: "local".to_owned(),
            service: None,
            http: Port::reserve(),
            resp: Port::reserve(),
            postgres: OnceCell::new(),
            second_postgres: OnceCell::new(),
            mariadb: OnceCell::new(),
            etcd: OnceCell::new(),
        }
    }

    pub fn postgres(&self) -> &Postgres {
        self.postgres.get_or_init(Postgres::start)
    }

    fn postgres_for(&self, url: &str) -> &Postgres {
        let Some(&(_, is_copy)) = SECOND_HOSTS.iter().find(|(host, _)| url.contains(host)) else {
            return self.postgres();
        };
        self.second_postgres.get_or_init(|| {
            let second = Postgres::start();
            if is_copy {
                second.sql(&self.postgres().dump());
            }
            second
        })
    }

    /// Takes an `export` line's store. The scratch URL has its own password.
    pub fn export(&mut self, line: &str) {
        let url = line.strip_prefix("export IDWELL_STORE=").expect("only the store can be exported");
        self.store = match url.trim_start_matches('\'').split_once("://") {
            Some(("postgres", _)) => self.postgres_for(url).url(),
            Some(("mysql", _)) => self.mariadb.get_or_init(MariaDb::start).url(),
            Some(("etcd", _)) => self.etcd.get_or_init(Etcd::start).url(),
            None if url == "sqlite:ids.db" => url.to_owned(),
            _ => panic!("no scratch server stands for {url}"),
        };
    }

    pub fn run(&self, line: &str) -> Outcome {
        finish(&mut self.command(line))
    }

    pub fn run_on_a_fixed_day(&self, line: &str) -> Outcome {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs().cast_signed();
        finish(with_clock(&mut self.command(line), &format!("{:+}", SHOWN_AT - now)))
    }

    /// Leaves the service running for the page's later commands.
    pub fn serve(&mut self, line: &str) {
        self.stop_service();
        let service = self.command(&format!("exec {line}")).stderr(Stdio::inherit()).spawn().unwrap();
        let service = self.service.insert(service);
        wait_until("the service listens", || {
            assert_eq!(service.try_wait().unwrap(), None, "{line}");
            TcpStream::connect(("127.0.0.1", self.http.number())).is_ok()
        });
        // Once it answers, it also handles SIGTERM.
        self.run("curl 127.0.0.1:7480/healthz").lines();
    }

    pub fn stop_service(&mut self) {
        if let Some(mut service) = self.service.take() {
            kill_process(Pid::from_child(&service), Signal::TERM).unwrap();
            assert_eq!(service.wait().unwrap().code(), Some(0));
        }
    }

    fn command(&self, line: &str) -> Command {
        refuse_other_addresses(line);
        let (http, resp) = (self.http.number(), self.resp.number());
        let mut local = line
            .replace("127.0.0.1:7480", &format!("127.0.0.1:{http}"))
            .replace("127.0.0.1:6379", &format!("127.0.0.1:{resp}"))
            .replace("redis-cli ", &format!("redis-cli -e -h 127.0.0.1 -p {resp} "))
            .replace("curl ", "curl --silent --show-error --fail ");
        if local.contains(DESTINATION) {
            local = local.replace(DESTINATION, &format!("--to '{}'", self.postgres().url()));
        }
        let path = format!("{}:{}", self.home.path("scripts").display(), std::env::var("PATH").unwrap());

        let mut command = Command::new("bash");
        command.args(["--norc", "-o", "pipefail", "-c", &local]).current_dir(self.home.path(""));
        command
            .env_clear()
            .env("HOME", self.home.path(""))
            .env("PATH", path)
            .env("IDWELL_STORE", &self.store);
        command.env("IDWELL_HTTP", format!("127.0.0.1:{http}")).env("IDWELL_LOG_LEVEL", "error");
        if line.split(['|', '&', ';', '(']).any(|part| part.trim_start().starts_with("psql")) {
            command.env("PGHOST", "127.0.0.1").env("PGPORT", self.postgres().port().to_string());
            command.envs([("PGUSER", USER), ("PGPASSWORD", PASSWORD), ("PGDATABASE", DATABASE)]);
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        if let Some(service) = &mut self.service {
            service.kill().ok();
            service.wait().ok();
        }
    }
}

/// A page must not lead the test to a server that the test did not start.
fn refuse_other_addresses(line: &str) {
    let known = ["--resp 127.0.0.1:6379", "--http 127.0.0.1:7480", "--store sqlite:app.db", DESTINATION];
    let rest = known.iter().fold(line.to_owned(), |rest, address| rest.replace(address, ""));
    let words: Vec<_> = rest.split_whitespace().map(|word| word.trim_matches(['\'', '"'])).collect();
    let names_no_server = |words: &[&str]| {
        !words.iter().any(|word| word.starts_with('-') && !["-c", "-v", "-f", "-q", "-qAt"].contains(word))
    };
    let piped_to_psql = words.windows(2).position(|pair| pair == ["|", "psql"]);
    let is_scratch = match words[..] {
        ["curl", target] => target.starts_with("127.0.0.1:7480/"),
        ["curl", ..] => false,
        ["psql" | "redis-cli", ..] => names_no_server(&words),
        _ => !["--http", "--resp", "--store", "IDWELL_"].iter().any(|setting| rest.contains(setting)),
    } && piped_to_psql.is_none_or(|at| names_no_server(&words[at..]));
    assert!(is_scratch && !rest.contains("://"), "no scratch server stands for the address in: {line}");
}
