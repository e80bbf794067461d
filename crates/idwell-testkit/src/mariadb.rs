//! A scratch MariaDB.

use std::process::Command;

use rustix::process::Signal;

use crate::scratch::{Scratch, client, output, run};
use crate::{Certificates, DATABASE, PASSWORD, Port, Process, Server, USER};

/// How a [`MariaDb`] differs from the plain one.
#[derive(Clone, Copy, Debug, Default)]
pub struct MariaDbOptions<'a> {
    /// More settings, each like `autocommit=0`.
    pub settings: &'a [&'a str],
    /// Offer TLS, and trust this authority's clients.
    pub tls: Option<&'a Certificates>,
}

/// MariaDB, where [`USER`], from any host, has every right on [`DATABASE`] and no others.
#[derive(Debug)]
pub struct MariaDb([Process; 1]);

impl MariaDb {
    /// Starts a plain server.
    pub fn start() -> Self {
        Self::start_with(MariaDbOptions::default())
    }

    /// Starts a server, and waits until it answers.
    pub fn start_with(options: MariaDbOptions<'_>) -> Self {
        let (scratch, port) = (Scratch::new(), Port::reserve());
        let common = [
            "--no-defaults",
            &format!("--datadir={}", scratch.path("data")),
            // A starting server deletes every temporary table in this folder, whoever made it.
            &format!("--tmpdir={}", scratch.path("")),
            "--skip-name-resolve",
            "--innodb-log-file-size=8M",
            "--innodb-buffer-pool-size=32M",
            "--innodb-use-native-aio=0",
        ];
        let mut install = scratch.command("mariadb-install-db");
        run(install.args(common).args(["--auth-root-authentication-method=normal", "--skip-test-db"]));

        let mut command = scratch.command("mariadbd");
        command.args(common).args(["--bind-address=127.0.0.1", &format!("--port={}", port.number())]);
        command.arg(format!("--socket={}", scratch.path("socket")));
        if let Some([ca, certificate, key]) = options.tls.map(|tls| scratch.install(tls)) {
            command.args([
                format!("--ssl-ca={ca}"),
                format!("--ssl-cert={certificate}"),
                format!("--ssl-key={key}"),
            ]);
        }
        command.args(options.settings.iter().map(|setting| format!("--{setting}")));

        let server = Self([Process::new(command, Signal::KILL, port, scratch)]);
        server.revive();
        run(&mut server.client(&format!("CREATE USER {USER} IDENTIFIED BY '{PASSWORD}'")));
        run(&mut server.client(&format!("CREATE DATABASE {DATABASE}; GRANT ALL ON {DATABASE}.* TO {USER}")));
        server
    }

    /// Runs SQL in [`DATABASE`] as root. Returns a line a row, with tabs between the columns.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        run(self.client(sql).arg(DATABASE))
    }

    /// [`DATABASE`] as SQL that [`MariaDb::sql`] can run.
    pub fn dump(&self) -> String {
        let mut command = client("mariadb-dump");
        command.args(["--no-defaults", "--compact", "--skip-extended-insert", "--user=root", "--socket"]);
        run(command.args([&self.0[0].scratch.path("socket"), DATABASE]))
    }

    fn client(&self, sql: &str) -> Command {
        let mut command = client("mariadb");
        command.args([
            "--no-defaults",
            "--batch",
            "--skip-column-names",
            "--connect-timeout=10",
            "--user=root",
        ]);
        command.args(["--socket", &self.0[0].scratch.path("socket"), "--execute", sql]);
        command
    }
}

impl Server for MariaDb {
    fn members(&self) -> &[Process] {
        &self.0
    }

    fn url_at(&self, ports: &[u16]) -> String {
        format!("mysql://{USER}:{PASSWORD}@127.0.0.1:{}/{DATABASE}", ports[0])
    }

    fn is_ready(&self) -> bool {
        output(&mut self.client("SELECT 1")).is_ok()
    }
}
