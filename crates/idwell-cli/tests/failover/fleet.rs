//! The processes that hold reservations when the store goes: running, paused and cut off.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use idwell_testkit::{Proxy, Server, wait_until};

use crate::command::await_answer;
use crate::node::{Node, Role};
use crate::service::Service;

/// Holders use every tick from its first number on, so two spans that overlap show as repeats.
const LAYOUT: &str = "time:41,worker:3,sequence:3,epoch=2025-01-01";
/// One more than there are holders.
pub const SLOTS: usize = 6;
/// How long the fleet runs, at least, after the replica or the backup has fallen behind.
const LAG: Duration = Duration::from_secs(2);

pub const FLAKES: Role = Role::flakes("pool:flakes");
/// It needs the store for every batch.
pub const TICKETS: Role = Role { rest: Duration::from_millis(50), ..Role::tickets("pool:tickets --block 1") };

/// The Snowflake pool's window and drift.
pub fn settings() -> [Duration; 2] {
    let seconds = match std::env::var("IDWELL_FAILOVER_RUN").as_deref() {
        Ok("defaults") => [30, 10],
        // A span must outlast a slow promotion, and the tickets pause for about as long in any case.
        Ok("short") | Err(_) => [15, 1],
        Ok(other) => panic!("IDWELL_FAILOVER_RUN is short or defaults, not {other:?}"),
    };
    seconds.map(Duration::from_secs)
}

/// The Snowflakes whose times are in `times`.
pub fn flakes_in(times: Range<SystemTime>) -> Range<u64> {
    let epoch = SystemTime::UNIX_EPOCH + Duration::from_secs(1_735_689_600);
    let first = |time: SystemTime| (time.duration_since(epoch).unwrap().as_millis() as u64) << 6;
    first(times.start)..first(times.end)
}

pub fn await_more(node: &Node) {
    let before = node.printed().count;
    wait_until(&format!("{:?} issues", node.role), || node.printed().count > before);
}

/// What the nodes of a pool are doing when the store goes.
pub struct Nodes {
    pub running: Node,
    pub paused: Node,
    pub cut_off: Node,
}

pub struct Fleet {
    /// What follows the store's URL.
    pub options: &'static str,
    pub flakes: Nodes,
    pub tickets: Nodes,
    /// A Snowflake node that is paused only until the store is back, when its span still lasts.
    pub napping: Node,
    pub service: Service,
}

impl Fleet {
    /// Only the running nodes begin before `fall_behind`, so the store can lose all trace of the rest.
    pub fn start(server: &dyn Server, options: &'static str, fall_behind: impl FnOnce()) -> Self {
        let (url, [window, drift]) = (server.url() + options, settings());
        let flags = format!("--node-range 1-{SLOTS} --window {window:?} --max-drift {drift:?}");
        await_answer(&url, &format!("pool create flakes {LAYOUT} {flags}"), 0, "");
        await_answer(&url, "pool create tickets ticket", 0, "");
        let start = |role| {
            let node = Node::start(server, Role { options, ..role }, 0);
            await_more(&node);
            node
        };
        let running = [FLAKES, TICKETS].map(start);
        fall_behind();

        let [flakes, tickets] = running.map(|running| Nodes {
            paused: start(running.role),
            cut_off: start(running.role),
            running,
        });
        let (napping, service) = (start(FLAKES), Service::start(server, options));
        wait_until("the service issues", || {
            service.flakes().printed.count > 0 && service.tickets().printed.count > 0
        });
        std::thread::sleep(LAG);
        napping.stop();
        for nodes in [&flakes, &tickets] {
            nodes.paused.stop();
            nodes.cut_off.network(Proxy::cut);
        }
        Self { options, flakes, tickets, napping, service }
    }
}
