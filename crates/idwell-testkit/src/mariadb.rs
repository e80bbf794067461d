//! A scratch MariaDB.

use std::process::Command;

use rustix::process::Signal;

use crate::scratch::{Scratch, client, output, run};
use crate::{Certificates, DATABASE, PASSWORD, Port, Process, Replicated, Server, USER, wait_until};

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

    /// Starts a server with a binary log, which can have [replicas](Replicated).
    pub fn primary(settings: &[&str]) -> Self {
        Self::start_with(MariaDbOptions { settings: &[&["log-bin=binlog"], settings].concat(), tls: None })
    }

    /// Starts a server, and waits until it answers.
    pub fn start_with(options: MariaDbOptions<'_>) -> Self {
        let server = Self::empty(options);
        run(&mut server.client(&format!("CREATE USER {USER} IDENTIFIED BY '{PASSWORD}'")));
        run(&mut server.client(&format!("CREATE DATABASE {DATABASE}; GRANT ALL ON {DATABASE}.* TO {USER}")));
        server
    }

    /// Starts a server that is to get its user and database from another.
    pub(crate) fn empty(options: MariaDbOptions<'_>) -> Self {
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
        server
    }

    /// Runs SQL in [`DATABASE`] as root. Returns a line a row, with tabs between the columns.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        run(self.client(sql).arg(DATABASE))
    }

    /// As [`MariaDb::sql`], but None if the SQL fails.
    pub fn try_sql(&self, sql: &str) -> Option<String> {
        output(self.client(sql).arg(DATABASE)).ok()
    }

    /// [`DATABASE`] as SQL that [`MariaDb::sql`] can run.
    pub fn dump(&self) -> String {
        let mut command = client("mariadb-dump");
        command.args(["--no-defaults", "--compact", "--skip-extended-insert", "--user=root", "--socket"]);
        run(command.args([&self.0[0].scratch.path("socket"), DATABASE]))
    }

    fn client(&self, sql: &str) -> Command {
        let mut command = self.shell(sql);
        command.args(["--batch", "--skip-column-names"]);
        command
    }

    /// The `mariadb` client, set to run `sql` as root.
    pub fn shell(&self, sql: &str) -> Command {
        let mut command = client("mariadb");
        command.args(["--no-defaults", "--connect-timeout=10", "--user=root"]);
        command.args(["--socket", &self.0[0].scratch.path("socket"), "--execute", sql]);
        command
    }
}

impl Replicated for MariaDb {
    /// It confirms what it receives, if the primary is set to be semi-synchronous.
    fn replica(&self) -> Self {
        let id = format!("server-id={}", self.sql("SELECT @@server_id + 1"));
        let replica = Self::empty(MariaDbOptions {
            settings: &[&id, "log-bin=binlog", "log-slave-updates"],
            tls: None,
        });
        run(&mut replica.client(&format!(
            "SET GLOBAL read_only = ON, GLOBAL rpl_semi_sync_slave_enabled = ON; \
             CHANGE MASTER TO master_host = '127.0.0.1', master_port = {}, master_user = 'root', \
             master_use_gtid = slave_pos; START SLAVE",
            self.port()
        )));
        replica.catch_up_with(self);
        replica
    }

    fn catch_up_with(&self, primary: &Self) {
        let wait = format!("SELECT master_gtid_wait('{}', 1)", primary.sql("SELECT @@gtid_binlog_pos"));
        wait_until("the replica has caught up", || run(&mut self.client(&wait)) == "0");
    }

    fn stop_receiving(&self) {
        self.sql("STOP SLAVE IO_THREAD");
    }

    fn promote(&self) {
        self.stop_receiving();
        let is_idle =
            "SELECT count(*) FROM information_schema.processlist WHERE state LIKE '%read all relay log%'";
        wait_until("the replica has applied what it received", || self.sql(is_idle) == "1");
        self.sql("STOP SLAVE; RESET SLAVE ALL; SET GLOBAL read_only = OFF");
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
