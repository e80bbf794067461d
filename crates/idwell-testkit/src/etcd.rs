//! A scratch etcd cluster.

use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;

use crate::scratch::{Scratch, client, is_installed, output, run};
use crate::{Certificates, Port, Process, Server, wait_until};

/// How an [`Etcd`] differs from the plain one.
#[derive(Clone, Copy, Debug)]
pub struct EtcdOptions<'a> {
    /// The size of the cluster; 1 by default.
    pub members: usize,
    /// More flags, each like `auth-token-ttl=1`.
    pub settings: &'a [&'a str],
    /// Speak only TLS to clients.
    pub tls: Option<&'a Certificates>,
    /// With `tls`, demand a certificate from each client.
    pub client_certificates: bool,
}

impl Default for EtcdOptions<'_> {
    fn default() -> Self {
        Self { members: 1, settings: &[], tls: None, client_certificates: false }
    }
}

/// An etcd cluster, with authentication off.
#[derive(Debug)]
pub struct Etcd {
    members: Vec<Process>,
    /// What etcdctl needs to speak TLS; empty without it.
    tls_flags: Vec<String>,
    peer_ports: Vec<Port>,
}

impl Etcd {
    /// Starts one plain member.
    pub fn start() -> Self {
        Self::cluster(1)
    }

    /// Starts a plain cluster.
    pub fn cluster(members: usize) -> Self {
        Self::start_with(EtcdOptions { members, ..EtcdOptions::default() })
    }

    /// Starts a cluster, and waits until every member answers.
    pub fn start_with(options: EtcdOptions<'_>) -> Self {
        let peer_ports: Vec<_> = (0..options.members).map(|_| Port::reserve()).collect();
        let peer = |index: usize| endpoint(false, peer_ports[index].number());
        let cluster: Vec<_> = (0..options.members).map(|index| format!("m{index}={}", peer(index))).collect();
        let member = |index| {
            let (scratch, port) = (Scratch::new(), Port::reserve());
            let (clients, peers) = (endpoint(options.tls.is_some(), port.number()), peer(index));
            let mut command = scratch.command("etcd");
            command.args(["--name", &format!("m{index}"), "--data-dir", &scratch.path("data")]);
            command.args(["--listen-client-urls", &clients, "--advertise-client-urls", &clients]);
            command.args(["--listen-peer-urls", &peers, "--initial-advertise-peer-urls", &peers]);
            command.args(["--initial-cluster", &cluster.join(","), "--bcrypt-cost=4"]);
            if options.members == 1 {
                // A lone member waits out an election before it serves, and can never lose one.
                command.args(["--heartbeat-interval=20", "--election-timeout=100"]);
            }
            if let Some([ca, certificate, key]) = options.tls.map(|tls| scratch.install(tls)) {
                command.args(["--cert-file", &certificate, "--key-file", &key]);
                if options.client_certificates {
                    command.args(["--client-cert-auth", "--trusted-ca-file", &ca]);
                }
            }
            command.args(options.settings.iter().map(|setting| format!("--{setting}")));
            // Old releases refuse to start on ARM without this.
            command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
            Process::new(command, Signal::KILL, port, scratch)
        };
        let members: Vec<_> = (0..options.members).map(member).collect();
        let tls_flags = options.tls.into_iter().flat_map(|tls| {
            [("cacert", &tls.ca), ("cert", &tls.client.certificate), ("key", &tls.client.key)].map(
                |(flag, source)| {
                    format!("--{flag}={}", members[0].scratch.write(flag, std::fs::read(source).unwrap()))
                },
            )
        });
        let server = Self { tls_flags: tls_flags.collect(), members, peer_ports };
        server.revive();
        server
    }

    /// Runs etcdctl on the running members, and returns what it printed.
    #[track_caller]
    pub fn etcdctl(&self, args: &[&str]) -> String {
        let running = self.members.iter().filter(|member| member.pid().is_some());
        run(self.client(running).args(["--dial-timeout=60s", "--command-timeout=60s"]).args(args))
    }

    /// A snapshot for [`Etcd::restore`].
    pub fn snapshot(&self) -> Vec<u8> {
        let path = self.members[0].scratch.path("saved");
        run(self.client([&self.members[0]]).args(["--command-timeout=60s", "snapshot", "save", &path]));
        std::fs::read(path).unwrap()
    }

    /// Kills the cluster, and starts it again from `snapshot`. It began with the token `etcd-cluster`.
    pub fn restore(&self, snapshot: &[u8], token: &str) {
        self.kill();
        let peers: Vec<_> = self.peer_ports.iter().map(|port| endpoint(false, port.number())).collect();
        let cluster: Vec<_> =
            peers.iter().enumerate().map(|(index, peer)| format!("m{index}={peer}")).collect();
        // etcdutl came with 3.5, and 3.6 took the command out of etcdctl.
        let program = if is_installed("etcdutl") { "etcdutl" } else { "etcdctl" };
        for (index, Process { scratch, .. }) in self.members.iter().enumerate() {
            std::fs::remove_dir_all(scratch.path("data")).unwrap();
            let mut command = scratch.command(program);
            command.args(["snapshot", "restore", &scratch.write("restored", snapshot)]);
            command.args(["--name", &format!("m{index}"), "--data-dir", &scratch.path("data")]);
            command.args(["--initial-cluster", &cluster.join(","), "--initial-cluster-token", token]);
            run(command.args(["--initial-advertise-peer-urls", &peers[index]]));
        }
        self.revive();
    }

    /// Waits until a running member leads, and returns its place in [`Server::members`].
    pub fn leader(&self) -> usize {
        let leads = |member| {
            self.status(member).is_some_and(|status| status["leader"] == status["header"]["member_id"])
        };
        let mut leader = None;
        wait_until("etcd has a leader", || {
            leader = self.members.iter().position(leads);
            leader.is_some()
        });
        leader.unwrap()
    }

    /// What a member says of itself, if it answers and knows of a leader.
    fn status(&self, member: &Process) -> Option<Value> {
        member.pid()?;
        // etcdctl backs off for a second after a refused connection.
        std::net::TcpStream::connect(("127.0.0.1", member.port())).ok()?;
        let text = output(self.client([member]).args(["endpoint", "status", "--write-out=json"])).ok()?;
        let status = serde_json::from_str::<Value>(&text).ok()?[0]["Status"].take();
        status["leader"].as_u64().is_some_and(|leader| leader != 0).then_some(status)
    }

    fn client<'a>(&self, members: impl IntoIterator<Item = &'a Process>) -> Command {
        let endpoints: Vec<_> =
            members.into_iter().map(|member| endpoint(self.has_tls(), member.port())).collect();
        assert!(!endpoints.is_empty(), "no member of etcd is running");
        let mut command = client("etcdctl");
        command.env("ETCDCTL_API", "3").args(["--endpoints", &endpoints.join(",")]).args(&self.tls_flags);
        command
    }

    fn has_tls(&self) -> bool {
        !self.tls_flags.is_empty()
    }
}

fn endpoint(tls: bool, port: u16) -> String {
    format!("{}://127.0.0.1:{port}", if tls { "https" } else { "http" })
}

impl Server for Etcd {
    fn members(&self) -> &[Process] {
        &self.members
    }

    fn url_at(&self, ports: &[u16]) -> String {
        let hosts: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
        format!("{}://{}", if self.has_tls() { "etcds" } else { "etcd" }, hosts.join(","))
    }

    fn is_ready(&self) -> bool {
        self.members.iter().all(|member| self.status(member).is_some())
    }
}
