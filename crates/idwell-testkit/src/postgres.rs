//! A scratch PostgreSQL.

use std::process::Command;

use rustix::process::Signal;

use crate::scratch::{Scratch, client, output, run};
use crate::{Certificates, DATABASE, PASSWORD, Port, Process, Server, USER, with_clock};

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
}

/// PostgreSQL, where [`USER`] owns [`DATABASE`] and is no superuser.
#[derive(Debug)]
pub struct Postgres([Process; 1]);

impl Postgres {
    /// Starts a plain server.
    pub fn start() -> Self {
        Self::start_with(PostgresOptions::default())
    }

    /// Starts a server, and waits until it answers.
    pub fn start_with(options: PostgresOptions<'_>) -> Self {
        let (scratch, port) = (Scratch::new(), Port::reserve());
        let data = scratch.path("data");
        run(scratch.command("initdb").args(["-D", &data, "-U", "postgres", "-E", "UTF8", "--no-sync"]));
        let hba = options.hba.unwrap_or("host all all 127.0.0.1/32 scram-sha-256");
        scratch.write("data/pg_hba.conf", format!("local all all trust\n{hba}\n"));

        let mut command = scratch.command("postgres");
        command
            .args(["-D", &data, "-h", "127.0.0.1", "-p", &port.number().to_string(), "-k"])
            .arg(scratch.root());
        // Shared memory is kept in the folder, where a killed server cannot leak it.
        command.args(["--shared_buffers=16MB", "--dynamic_shared_memory_type=mmap"]);
        if let Some([ca, certificate, key]) = options.tls.map(|tls| scratch.install(tls)) {
            command.args(["--ssl=on", &format!("--ssl_ca_file={ca}")]);
            command.args([format!("--ssl_cert_file={certificate}"), format!("--ssl_key_file={key}")]);
        }
        command.args(options.settings.iter().map(|setting| format!("--{setting}")));
        if let Some(clock) = options.clock {
            with_clock(&mut command, clock).env("TZ", "UTC");
        }

        let server = Self([Process::new(command, Signal::QUIT, port, scratch)]);
        server.revive();
        server.administer(&format!("CREATE ROLE {USER} LOGIN PASSWORD '{PASSWORD}'"));
        server.administer(&format!("CREATE DATABASE {DATABASE} OWNER {USER}"));
        server
    }

    /// Runs SQL in [`DATABASE`] as the superuser. Returns a line a row, with `|` between the columns.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        run(self.psql(DATABASE).args(["-c", sql]))
    }

    /// [`DATABASE`] as SQL that [`Postgres::sql`] can run.
    pub fn dump(&self) -> String {
        let mut command = client("pg_dump");
        command.args(["--inserts", "-U", "postgres", "-p", &self.port().to_string(), "-h"]);
        let dump = run(command.arg(self.0[0].scratch.root()).arg(DATABASE));
        // A backslash begins a command for psql, which it does not take with `-c`.
        let is_sql = |line: &&str| !line.is_empty() && !line.starts_with('\\') && !line.starts_with("--");
        dump.lines().filter(is_sql).collect::<Vec<_>>().join("\n")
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
