//! A fleet whose store has just come back, the newcomers that join it, and what they all issued in the end.

use std::time::{Duration, Instant, SystemTime};

use idwell_testkit::{Proxy, Server, wait_until};
use rustix::process::Signal;

use crate::command::{Ran, run};
use crate::fleet::{FLAKES, Fleet, Nodes, SLOTS, TICKETS, flakes_in};
use crate::ledger::{Audit, Printed, audit};
use crate::node::{Node, Role};

pub struct Recovery<'a> {
    server: &'a dyn Server,
    pub fleet: Fleet,
    /// Enough to take every slot that looks free.
    pub newcomers: Vec<Node>,
    /// When the store went.
    pub began: SystemTime,
    outage: Duration,
    returned: Instant,
    /// What ticket processes that have ended printed.
    pub ended: Vec<Printed>,
}

impl<'a> Recovery<'a> {
    /// Runs `event`, after which the store is `server`, and starts the Snowflake newcomers.
    pub fn after(fleet: Fleet, server: &'a dyn Server, event: impl FnOnce()) -> Self {
        let began = SystemTime::now();
        event();
        let (outage, returned) = (began.elapsed().unwrap(), Instant::now());
        let role = Role { options: fleet.options, ..FLAKES };
        let newcomers = (1..SLOTS).map(|_| Node::start(server, role, 0)).collect();
        Self { server, fleet, newcomers, began, outage, returned, ended: Vec::new() }
    }

    pub fn url(&self) -> String {
        self.server.url() + self.fleet.options
    }

    /// A new process that wants tickets at once.
    pub fn try_tickets(&mut self) -> Ran {
        let ran = run(&self.url(), "gen pool:tickets -n 1000 --block 1000 --wait 0s");
        self.ended.push(ran.ids());
        ran
    }

    pub fn start_tickets(&self) -> Node {
        Node::start(self.server, Role { options: self.fleet.options, ..TICKETS }, 0)
    }

    /// Leads the old processes to the store's new server. The paused and the cut off stay so.
    pub fn reconnect(&self) {
        let (Fleet { flakes, tickets, napping, service, .. }, port) = (&self.fleet, self.server.port());
        let nodes = [flakes, tickets].map(|nodes| [&nodes.running, &nodes.paused, &nodes.cut_off]);
        for node in nodes.into_iter().flatten().chain([napping]) {
            node.network(|proxy| proxy.point_at(port));
        }
        service.proxy.point_at(port);
        napping.signal(Signal::CONT);
    }

    /// How long after the store's return the first of `nodes` issued.
    pub fn await_first(&self, nodes: &[Node]) -> Duration {
        let first = || nodes.iter().filter_map(|node| Some(node.printed().heard.as_ref()?.start)).min();
        wait_until("a new process issues", || first().is_some());
        first().unwrap() - self.returned
    }

    pub fn elapsed(&self) -> Duration {
        self.returned.elapsed()
    }

    /// Waits until the running ticket node has given up, and puts a new one in its place once `repair` has run.
    pub fn replace_stopped(&mut self, repair: impl FnOnce(&Self)) {
        self.ended.push(self.fleet.tickets.running.await_stop());
        repair(self);
        self.fleet.tickets.running = self.start_tickets();
    }

    /// Brings back the paused and the cut off, and ends each process once it issues new IDs.
    pub fn finish(self, name: &str, pauses: &str) -> [Audit; 2] {
        for nodes in [&self.fleet.flakes, &self.fleet.tickets] {
            nodes.paused.signal(Signal::CONT);
            nodes.cut_off.network(Proxy::heal);
        }
        // What a node had in hand when it was paused or cut off is below these.
        let now = SystemTime::now();
        let tickets =
            self.ended.iter().map(Printed::last).chain([self.fleet.tickets.running.printed().last()]);
        let marks = [Some(flakes_in(now..now).end), tickets.max().flatten()];
        self.end(name, pauses, |pool, nodes| end_once_past(marks[pool], nodes))
    }

    /// Kills every process as it is.
    pub fn abandon(self, name: &str) -> [Audit; 2] {
        self.end(name, "", |_, nodes| nodes.into_iter().map(|node| node.end(Signal::KILL)).collect())
    }

    /// Prints the figures, and returns each pool's audit. Pool 0 is the Snowflakes, and pool 1 the tickets.
    fn end(self, name: &str, pauses: &str, end: impl Fn(usize, Vec<Node>) -> Vec<Printed>) -> [Audit; 2] {
        let Self { fleet: Fleet { flakes, tickets, napping, service, .. }, mut newcomers, outage, .. } = self;
        let [served_flakes, served_tickets] = service.end().map(|answers| answers.printed);
        let held = flakes.running.printed().longest_pause.max(served_flakes.longest_pause);
        let all = |Nodes { running, paused, cut_off }| vec![running, paused, cut_off];
        newcomers.extend(all(flakes).into_iter().chain([napping]));
        let tickets: Vec<_> =
            end(1, all(tickets)).into_iter().chain(self.ended).chain([served_tickets]).collect();
        let flakes: Vec<_> = end(0, newcomers).into_iter().chain([served_flakes]).collect();
        let [flakes, tickets] = [audit(&flakes), audit(&tickets)];
        println!(
            "\n{name}: {} of {} Snowflakes and {} of {} tickets repeated\n  \
             outage {outage:.1?}; longest pause of a running Snowflake holder {held:.1?}{pauses}",
            flakes.repeats, flakes.ids, tickets.repeats, tickets.ids
        );
        [flakes, tickets]
    }
}

/// A node that ends gives its slot to one that waits.
fn end_once_past(mark: Option<u64>, mut waiting: Vec<Node>) -> Vec<Printed> {
    let mut ended = Vec::new();
    wait_until("every node has issued again", || {
        waiting.iter_mut().for_each(Node::assert_running);
        let issuing = waiting.extract_if(.., |node| node.printed().last() > mark);
        ended.extend(issuing.map(|node| node.end(Signal::TERM)));
        waiting.is_empty()
    });
    ended
}
