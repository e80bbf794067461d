//! Scratch servers, certificates and network faults for idwell's tests.
//!
//! Each server listens on loopback and keeps its files in a temporary folder. It ends when it is dropped, or when
//! the test process dies. A failure to set something up is a panic, with the server's log.
#![cfg(unix)]

mod allocations;
mod certificates;
mod clock;
mod etcd;
mod galera;
pub mod hostile;
mod mariadb;
mod pgbouncer;
mod port;
mod postgres;
mod process;
mod proxy;
mod scratch;

use std::time::{Duration, Instant};

pub use allocations::{CountingAllocator, allocations, bytes_in_use};
pub use certificates::{Certificates, Identity};
pub use clock::{step_clock, with_clock, with_stepping_clock};
pub use etcd::{Etcd, EtcdOptions};
pub use galera::Galera;
pub use mariadb::{MariaDb, MariaDbOptions};
pub use pgbouncer::PgBouncer;
pub use port::Port;
pub use postgres::{Postgres, PostgresOptions};
pub use process::Process;
pub use proxy::Proxy;

/// The user that owns the database on each SQL server.
pub const USER: &str = "idwell";
/// That user's password.
pub const PASSWORD: &str = "scratch-s3cret";
/// The database that each SQL server starts with.
pub const DATABASE: &str = "idwell";
/// How long to wait for what must happen. It allows for a heavily loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// What all scratch servers can do.
pub trait Server: Send + Sync {
    /// Its processes: one for each member of a cluster.
    fn members(&self) -> &[Process];

    /// The URL as if the members listened on `ports`, such as those of [`Proxy`]s. It has no options.
    fn url_at(&self, ports: &[u16]) -> String;

    /// Whether every member answers a client.
    fn is_ready(&self) -> bool;

    /// Each member's port.
    fn ports(&self) -> Vec<u16> {
        self.members().iter().map(Process::port).collect()
    }

    /// The first member's port.
    fn port(&self) -> u16 {
        self.members()[0].port()
    }

    /// The store's URL, with no options.
    fn url(&self) -> String {
        self.url_at(&self.ports())
    }

    /// Ends every member with SIGKILL.
    fn kill(&self) {
        self.members().iter().for_each(Process::kill);
    }

    /// Stops every member with SIGSTOP.
    fn pause(&self) {
        self.members().iter().for_each(Process::pause);
    }

    /// Undoes [`Server::pause`].
    fn resume(&self) {
        self.members().iter().for_each(Process::resume);
    }

    /// Kills what still runs, starts it on the same files and ports, and waits until it answers.
    fn restart(&self) {
        self.kill();
        self.revive();
    }

    /// Starts the members that are not running, and waits until all answer.
    fn revive(&self) {
        let ready = holds_in_time(|| {
            // A server refuses to start while a killed one's children still hold its files.
            self.members().iter().for_each(Process::start);
            self.is_ready()
        });
        assert!(ready, "the server did not start:\n{}", self.log());
    }

    /// All that the members have logged.
    fn log(&self) -> String {
        self.members().iter().map(Process::log).collect()
    }
}

/// A server that can fail over to an asynchronous replica.
pub trait Replicated: Server {
    /// Starts a read-only replica of this server.
    fn replica(&self) -> Self;

    /// Waits until this replica has applied all that `primary` has committed.
    fn catch_up_with(&self, primary: &Self);

    /// Makes this replica fall behind for good.
    fn stop_receiving(&self);

    /// Makes this replica a primary, once it has applied what it received.
    fn promote(&self);
}

/// Waits until `condition` holds, and panics with `what` after [`PATIENCE`].
#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(holds_in_time(condition), "gave up waiting until {what}");
}

fn holds_in_time(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    true
}
