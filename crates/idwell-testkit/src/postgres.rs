//! A scratch PostgreSQL.

use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;

use crate::clock::{set_offset, with_clock_in};
use crate::scratch::{Scratch, client, output, run};
use crate::{
    Certificates, DATABASE, PASSWORD, Port, Process, Replicated, Server, USER, wait_until, with_clock,
};

const OFFSET: &str = "clock-offset";

/// How a [`Postgres`] differs from the plain one.
#[derive(Clone, Copy, Debug, Default)]
pub struct PostgresOptions<'a> {
    /// More settings, each like `synchronous_commit=off`.
    pub settings: &'a [&'a str],
    /// Offer TLS, and trust this authority's clients.
    pub tls: Option<&'a Certificates>,
    /// The rules of `pg_hba.conf` for TCP. By default everyone gives a password, by SCRAM.
    pub hba: Option<&'a str>,
    /// A false clock in UTC, as [`with_clock`] takes it.
    pub clock: Option<&'a str>,
    /// A clock that [`Postgres::step_clock`] moves.
    pub has_stepping_clock: bool,
    /// The folder of another version's programs, from [`Postgres::versions`].
    pub programs: Option<&'a Path>,
}

impl PostgresOptions<'_> {
    /// Empty for the system's, which are then looked for by name.
    fn programs(&self) -> PathBuf {
        self.programs.map(PathBuf::from).unwrap_or_default()
    }
}

/// PostgreSQL, where [`USER`] owns [`DATABASE`] and is no superuser.
#[derive(Debug)]
pub struct Postgres([Process; 1], PathBuf);

impl Postgres {
    /// The versions to test on: None for the system's, and each folder of programs in `IDWELL_TEST_POSTGRES`.
    pub fn versions() -> Vec<Option<PathBuf>> {
        let folders = std::env::var_os("IDWELL_TEST_POSTGRES").unwrap_or_default();
        let others = std::env::split_paths(&folders).filter(|folder| !folder.as_os_str().is_empty());
        [None].into_iter().chain(others.map(Some)).collect()
    }

    /// Starts a plain server.
    pub fn start() -> Self {
        Self::start_with(PostgresOptions::default())
    }

    /// Starts a server, and waits until it answers.
    pub fn start_with(options: PostgresOptions<'_>) -> Self {
        let scratch = Scratch::new();
        let data = scratch.path("data");
        run(scratch.command(options.programs().join("initdb")).args([
            "-D",
            &data,
            "-U",
            "postgres",
            "-E",
            "UTF8",
            "--no-sync",
        ]));
        let hba = options.hba.unwrap_or("host all all 127.0.0.1/32 scram-sha-256");
        scratch
            .write("data/pg_hba.conf", format!("local all all trust\nlocal replication all trust\n{hba}\n"));
        let server = Self::launch(scratch, options);
        server.administer(&format!("CREATE ROLE {USER} LOGIN PASSWORD '{PASSWORD}'"));
        server.administer(&format!("CREATE DATABASE {DATABASE} OWNER {USER}"));
        server
    }

    fn launch(scratch: Scratch, options: PostgresOptions<'_>) -> Self {
        let (data, port) = (scratch.path("data"), Port::reserve());
        let mut command = scratch.command(options.programs().join("postgres"));
        command
            .args(["-D", &data, "-h", "127.0.0.1", "-p", &port.number().to_string(), "-k"])
            .arg(scratch.root());
        // Shared memory is kept in the folder, where a killed server cannot leak it.
        command.args(["--shared_buffers=16MB", "--dynamic_shared_memory_type=mmap"]);
        // The default only from version 14 on.
        command.arg("--password_encryption=scram-sha-256");
        if let Some([ca, certificate, key]) = options.tls.map(|tls| scratch.install(tls)) {
            command.args(["--ssl=on", &format!("--ssl_ca_file={ca}")]);
            command.args([format!("--ssl_cert_file={certificate}"), format!("--ssl_key_file={key}")]);
        }
        command.args(options.settings.iter().map(|setting| format!("--{setting}")));
        if let Some(clock) = options.clock {
            with_clock(&mut command, clock).env("TZ", "UTC");
        }
        if options.has_stepping_clock {
            with_clock_in(&mut command, &scratch.root().join(OFFSET));
        }

        let server = Self([Process::new(command, Signal::QUIT, port, scratch)], options.programs());
        server.revive();
        server
    }

    /// Sets its stepping clock so many seconds from the true one.
    pub fn step_clock(&self, seconds: i64) {
        set_offset(&self.0[0].scratch.root().join(OFFSET), seconds);
    }

    /// Runs SQL in [`DATABASE`] as the superuser. Returns a line a row, with `|` between the columns.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        run(self.psql(DATABASE).args(["-c", sql]))
    }

    /// [`DATABASE`] as SQL that [`Postgres::sql`] can run.
    pub fn dump(&self) -> String {
        let dump = run(self.pg_dump().arg("--inserts"));
        // A backslash begins a command for psql, which it does not take with `-c`.
        let is_sql = |line: &&str| !line.is_empty() && !line.starts_with('\\') && !line.starts_with("--");
        dump.lines().filter(is_sql).collect::<Vec<_>>().join("\n")
    }

    /// `pg_dump`, set to dump [`DATABASE`].
    pub fn pg_dump(&self) -> Command {
        let mut command = client(self.1.join("pg_dump"));
        command.args(["-d", DATABASE, "-U", "postgres", "-p", &self.port().to_string(), "-h"]);
        command.arg(self.0[0].scratch.root());
        command
    }

    /// `psql`, set to connect to `database` as the superuser.
    pub fn psql(&self, database: &str) -> Command {
        let mut command = psql(self.port(), "postgres", database);
        command.arg("-h").arg(self.0[0].scratch.root());
        command
    }

    fn administer(&self, sql: &str) {
        run(self.psql("postgres").args(["-c", "SET default_transaction_read_only = off", "-c", sql]));
    }
}

impl Replicated for Postgres {
    fn replica(&self) -> Self {
        let scratch = Scratch::new();
        let mut copy = scratch.command("pg_basebackup");
        copy.args(["-D", &scratch.path("data"), "-U", "postgres", "-p", &self.port().to_string(), "-h"]);
        run(copy.arg(self.0[0].scratch.root()).args([
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-sync",
        ]));
        Self::launch(scratch, PostgresOptions::default())
    }

    fn catch_up_with(&self, primary: &Self) {
        let written = primary.sql("SELECT pg_current_wal_flush_lsn()");
        let has_it = format!("SELECT pg_last_wal_replay_lsn() >= '{written}'");
        wait_until("the standby has caught up", || self.sql(&has_it) == "t");
    }

    fn stop_receiving(&self) {
        self.sql("ALTER SYSTEM SET primary_conninfo = ''");
        self.sql("SELECT pg_reload_conf()");
        wait_until("the standby receives nothing", || {
            self.sql("SELECT count(*) FROM pg_stat_wal_receiver") == "0"
        });
    }

    fn promote(&self) {
        assert_eq!(self.sql("SELECT pg_promote(true, 120)"), "t");
    }
}

pub(crate) fn psql(port: u16, user: &str, database: &str) -> Command {
    let mut command = client("psql");
    command.args(["-XAtqw", "-v", "ON_ERROR_STOP=1", "-p", &port.to_string(), "-U", user, "-d", database]);
    command.env("PGCONNECT_TIMEOUT", "10");
    command
}

impl Server for Postgres {
    fn members(&self) -> &[Process] {
        &self.0
    }

    fn url_at(&self, ports: &[u16]) -> String {
        format!("postgres://{USER}:{PASSWORD}@127.0.0.1:{}/{DATABASE}", ports[0])
    }

    fn is_ready(&self) -> bool {
        output(self.psql("postgres").args(["-c", "SELECT 1"])).is_ok()
    }
}
