//! The nodes of two pools on one store, and how to tell that they issue.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use idwell_testkit::{Server, wait_until};
use rustix::process::Signal;
use serde_json::Value;

use crate::ledger::Printed;
use crate::node::{Node, Role, idwell};
use crate::site::Site;

/// Short, so that a brief fault outlasts a reservation.
pub const WINDOW: Duration = Duration::from_millis(500);
const EPOCH_MS: i64 = 1_735_689_600_000;

/// Three nodes share two slots, so one always waits to take over.
const FLAKES: Role = Role::flakes("pool:flakes");
const ROLES: [Role; 6] = [
    FLAKES,
    FLAKES,
    FLAKES,
    Role::tickets("pool:tickets --block 1"),
    Role::tickets("pool:tickets --block 10k"),
    Role::tickets("pool:tickets"),
];
pub const FLAKE_NODES: Range<usize> = 0..3;
pub const TICKET_NODES: Range<usize> = 3..6;
/// The ticket nodes whose blocks are so small that they need the store all the time.
pub const BUSY_TICKET_NODES: Range<usize> = 3..5;

pub struct Fleet {
    pub site: Site,
    pub nodes: Vec<Node>,
    sequence_bits: u32,
    /// What the ended processes printed: Snowflakes, then tickets.
    ended: [Vec<Printed>; 2],
}

pub fn now_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64
}

/// Runs a `pool` command, again if a loaded or recovering store is slow.
fn pool(server: &dyn Server, line: &str) -> Value {
    let mut answer = Vec::new();
    wait_until(line, || {
        let output = idwell(&server.url(), &format!("pool {line} --json")).output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 3)), "{output:?}");
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        answer = output.stdout;
        output.status.success()
    });
    serde_json::from_slice(&answer).unwrap()
}

impl Fleet {
    /// Holders use every tick from its first number on, so two spans that overlap show as repeats.
    pub fn start(site: Site, sequence_bits: u32) -> Self {
        let server = site.server();
        let layout = format!("time:41,worker:1,sequence:{sequence_bits},epoch=2025-01-01");
        pool(server, &format!("create flakes {layout} --window {}ms", WINDOW.as_millis()));
        pool(server, "create tickets ticket");
        let nodes = ROLES.iter().enumerate().map(|(index, &role)| Node::start(server, role, index)).collect();
        Self { site, nodes, sequence_bits, ended: Default::default() }
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        wait_until(what, || {
            self.nodes.iter_mut().for_each(Node::assert_running);
            condition(self)
        });
    }

    /// Ends a node, and starts another whose clock is `offset_ms` ahead.
    pub fn replace(&mut self, index: usize, signal: Signal, offset_ms: i64) {
        let ended = &mut self.ended[usize::from(TICKET_NODES.contains(&index))];
        ended.push(self.nodes.remove(index).end(signal));
        self.nodes
            .insert(index, Node::start(self.site.server(), Role { offset_ms, ..ROLES[index] }, ended.len()));
    }

    /// Does what an operator must once the store has lost tickets: each of their nodes has then given up.
    pub fn skip_lost_tickets(&mut self) {
        self.ended[1].extend(self.nodes.drain(TICKET_NODES).map(|mut node| node.await_stop()));
        let server = self.site.server();
        pool(server, "advance tickets --skip 1000000M");
        self.nodes.extend(TICKET_NODES.map(|index| Node::start(server, ROLES[index], index)));
    }

    /// The time and the slot of a node's latest Snowflake.
    pub fn latest(&self, node: &Node) -> Option<(i64, u64)> {
        let above = node.printed().last()? >> self.sequence_bits;
        Some(((above >> 1) as i64 + EPOCH_MS, above & 1))
    }

    /// Waits for a Snowflake node that is issuing, looking from the node `first` on.
    pub fn holder(&mut self, first: usize) -> usize {
        let before: Vec<_> = self.nodes.iter().map(|node| node.printed().count).collect();
        let mut holder = None;
        self.wait_until("a node issues Snowflakes", |fleet| {
            let mut nodes = FLAKE_NODES.map(|index| (index + first) % FLAKE_NODES.len());
            holder = nodes.find(|&index| fleet.nodes[index].printed().count > before[index]);
            holder.is_some()
        });
        holder.unwrap()
    }

    /// Waits until another node issues on the slot that `victim` last used.
    pub fn await_takeover(&mut self, victim: usize) {
        self.wait_until("another node takes the slot over", |fleet| {
            let (time, slot) = fleet.latest(&fleet.nodes[victim]).unwrap();
            let mut latest = fleet.nodes[FLAKE_NODES].iter().filter_map(|node| fleet.latest(node));
            latest.any(|other| other.1 == slot && other.0 > time)
        });
    }

    /// Whether a node's latest Snowflake is over a window past `since_ms` on its clock, and so was reserved later.
    fn is_renewed(&self, node: &Node, since_ms: i64) -> bool {
        let reach = since_ms + node.role.offset_ms + WINDOW.as_millis() as i64;
        self.latest(node).is_some_and(|(time, _)| time > reach)
    }

    /// Waits until both pools issue IDs that are not yet reserved.
    pub fn await_issuing(&mut self) {
        let since_ms = now_ms();
        self.wait_until("Snowflakes resume", |fleet| {
            fleet.nodes[FLAKE_NODES].iter().any(|node| fleet.is_renewed(node, since_ms))
        });
        let next = &pool(self.site.server(), "show tickets")["next_ticket"];
        let next: u64 = next.as_u64().or_else(|| next.as_str()?.parse().ok()).unwrap();
        let before: Vec<_> = TICKET_NODES.map(|index| self.nodes[index].printed().count).collect();
        self.wait_until("tickets resume", |fleet| {
            fleet.nodes[BUSY_TICKET_NODES].iter().all(|node| node.printed().last() >= Some(next))
                && fleet.nodes[TICKET_NODES]
                    .iter()
                    .zip(&before)
                    .all(|(node, &count)| node.printed().count > count)
        });
    }

    /// How many Snowflakes and tickets were printed so far.
    pub fn counts(&self) -> [u64; 2] {
        [(FLAKE_NODES, &self.ended[0]), (TICKET_NODES, &self.ended[1])].map(|(running, ended)| {
            let running = self.nodes[running].iter().map(|node| node.printed().count);
            running.chain(ended.iter().map(|printed| printed.count)).sum()
        })
    }

    /// Ends each Snowflake node only once it issues, so that even one that was left without a slot must recover.
    pub fn finish(mut self) -> [Vec<Printed>; 2] {
        self.ended[1].extend(self.nodes.drain(TICKET_NODES).map(|node| node.end(Signal::TERM)));
        let since_ms = now_ms();
        while !self.nodes.is_empty() {
            let mut issuing = None;
            self.wait_until("every node has issued again", |fleet| {
                issuing = fleet.nodes.iter().position(|node| fleet.is_renewed(node, since_ms));
                issuing.is_some()
            });
            self.ended[0].push(self.nodes.remove(issuing.unwrap()).end(Signal::TERM));
        }
        self.ended
    }
}
