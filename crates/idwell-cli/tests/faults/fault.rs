//! The faults. Each one waits for evidence that it struck, and is over when it returns.

use std::net::TcpStream;
use std::ops::Range;

use idwell_testkit::{Proxy, Server, with_clock};
use rustix::process::Signal;

use crate::fleet::{BUSY_TICKET_NODES, FLAKE_NODES, Fleet, TICKET_NODES, WINDOW, now_ms};
use crate::node::idwell;
use crate::site::Site;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    NodeKilled,
    NodeStopped,
    ConnectionCut,
    RepliesLost,
    BlackHole,
    ClockAhead,
    ClockBehind,
    StoreKilled,
    StoreStopped,
    LeaderKilled,
    LaggingReplicaPromoted,
}

/// A seeded source of choices: SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn pick(&mut self, range: Range<usize>) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        range.start + ((mixed ^ (mixed >> 31)) % range.len() as u64) as usize
    }
}

impl Fault {
    /// A fault of a node hits one that holds a slot, and one that issues tickets.
    pub fn inject(self, fleet: &mut Fleet, dice: &mut Dice) {
        let holder = fleet.holder(dice.pick(FLAKE_NODES));
        let (any, busy) = (dice.pick(TICKET_NODES), dice.pick(BUSY_TICKET_NODES));
        // More than a window, so that a clock sees held slots as free, and far less than the drift allowed.
        let offset_ms = dice.pick(700..1500) as i64;
        match self {
            Self::NodeKilled => {
                [holder, any].into_iter().for_each(|node| fleet.replace(node, Signal::KILL, 0))
            }
            Self::NodeStopped => {
                [holder, any].iter().for_each(|&node| fleet.nodes[node].stop());
                fleet.await_takeover(holder);
                [holder, any].iter().for_each(|&node| fleet.nodes[node].signal(Signal::CONT));
            }
            Self::ConnectionCut => isolate(fleet, holder, busy, Proxy::cut),
            Self::RepliesLost => isolate(fleet, holder, busy, Proxy::lose_replies),
            Self::BlackHole => isolate(fleet, holder, busy, Proxy::black_hole),
            Self::ClockAhead => {
                [holder, any].into_iter().for_each(|node| fleet.replace(node, Signal::KILL, offset_ms));
                // A slot lapses by the store's clock too, so the fast node gets one only if the others let go.
                let others: Vec<_> = FLAKE_NODES.filter(|&node| node != holder).collect();
                others.iter().for_each(|&node| fleet.nodes[node].stop());
                fleet.wait_until("a Snowflake comes from the future", |fleet| {
                    fleet.latest(&fleet.nodes[holder]).is_some_and(|(time, _)| time > now_ms())
                });
                others.iter().for_each(|&node| fleet.nodes[node].signal(Signal::CONT));
            }
            Self::ClockBehind => {
                // SIGTERM gives the slot back, so the slow clock finds it free and its present already used.
                [holder, any].into_iter().for_each(|node| fleet.replace(node, Signal::TERM, -offset_ms));
                assert_far_clock_is_refused(&fleet.site.server().url());
            }
            Self::StoreKilled => {
                fleet.site.server().kill();
                assert!(
                    fleet
                        .site
                        .server()
                        .ports()
                        .iter()
                        .all(|&port| TcpStream::connect(("127.0.0.1", port)).is_err())
                );
                await_silence(fleet);
                fleet.site.server().revive();
            }
            Self::StoreStopped => {
                fleet.site.server().pause();
                await_silence(fleet);
                fleet.site.server().resume();
            }
            Self::LeaderKilled => {
                let Site::Etcd(cluster) = &fleet.site else { panic!("only a cluster has a leader") };
                let leader = cluster.leader();
                cluster.members()[leader].kill();
                assert_ne!(cluster.leader(), leader);
                fleet.await_issuing();
                fleet.site.server().revive();
            }
            Self::LaggingReplicaPromoted => {
                let replica = fleet.site.lagging_replica();
                fleet.await_issuing();
                fleet.site.fail_over_to(replica);
                let port = fleet.site.server().port();
                fleet.nodes.iter().for_each(|node| node.network(|proxy| proxy.point_at(port)));
                fleet.skip_lost_tickets();
            }
        }
    }
}

fn isolate(fleet: &mut Fleet, holder: usize, busy: usize, harm: fn(&Proxy)) {
    let victims = [holder, busy].map(|node| (node, fleet.nodes[node].harmed()));
    victims.iter().for_each(|&(node, _)| fleet.nodes[node].network(harm));
    fleet.wait_until("the nodes' traffic is hit", |fleet| {
        victims.iter().all(|&(node, before)| fleet.nodes[node].harmed() > before)
    });
    fleet.await_takeover(holder);
    victims.iter().for_each(|&(node, _)| fleet.nodes[node].network(Proxy::heal));
}

/// Without the store, every span must run out.
fn await_silence(fleet: &mut Fleet) {
    fleet.wait_until("Snowflakes cease", |fleet| {
        let before = fleet.counts()[0];
        std::thread::sleep(WINDOW);
        fleet.counts()[0] == before
    });
}

fn assert_far_clock_is_refused(url: &str) {
    idwell_testkit::wait_until("a clock that is hours behind is named", || {
        let output = with_clock(&mut idwell(url, "gen pool:flakes --wait 100ms"), "-8h").output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(3), 0), "{output:?}");
        String::from_utf8_lossy(&output.stderr).contains("behind the store's")
    });
}
