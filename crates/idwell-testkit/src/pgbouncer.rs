//! A scratch PgBouncer.

use rustix::process::Signal;

use crate::postgres::psql;
use crate::scratch::{Scratch, output};
use crate::{DATABASE, PASSWORD, Port, Postgres, Process, Server, USER};

/// PgBouncer in transaction mode, with the PostgreSQL behind it. [`Server`]'s faults hit PgBouncer alone.
#[derive(Debug)]
pub struct PgBouncer {
    process: [Process; 1],
    /// The server behind it.
    pub postgres: Postgres,
}

impl PgBouncer {
    /// Starts it in front of `postgres`, and waits until it answers.
    pub fn start(postgres: Postgres) -> Self {
        Self::through(postgres.port(), postgres)
    }

    /// As [`PgBouncer::start`], but it dials `target`, such as a [`Proxy`](crate::Proxy)'s port.
    pub fn through(target: u16, postgres: Postgres) -> Self {
        let (scratch, port) = (Scratch::new(), Port::reserve());
        let users = scratch.write("users.txt", format!("\"{USER}\" \"{PASSWORD}\"\n"));
        // Clients take turns on few connections, which are wiped after each transaction, so that a client which
        // relies on its session fails at once instead of under load.
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={target}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\nunix_socket_dir =\n\
             auth_type = scram-sha-256\nauth_file = {users}\n\
             pool_mode = transaction\ndefault_pool_size = 4\nmax_client_conn = 500\nserver_round_robin = 1\n\
             server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\nserver_login_retry = 1\n",
            port.number(),
        );
        let mut command = scratch.command("pgbouncer");
        command.arg(scratch.write("pgbouncer.ini", settings));
        let server = Self { process: [Process::new(command, Signal::KILL, port, scratch)], postgres };
        server.revive();
        server
    }
}

impl Server for PgBouncer {
    fn members(&self) -> &[Process] {
        &self.process
    }

    fn url_at(&self, ports: &[u16]) -> String {
        self.postgres.url_at(ports)
    }

    fn is_ready(&self) -> bool {
        let mut psql = psql(self.port(), USER, DATABASE);
        output(psql.args(["-h", "127.0.0.1", "-c", "SELECT 1"]).env("PGPASSWORD", PASSWORD)).is_ok()
    }
}
