//! Three servers on one PostgreSQL, under load and faults.

use std::io::{self, BufReader};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicUsize};
use std::thread::sleep;
use std::time::Duration;

use idwell_testkit::{Postgres, Server, wait_until, with_clock};
use rustix::process::Signal;

use crate::client::{Client, command, connect, request};
use crate::server::{SERVE, Served, create};
use crate::support::Home;

/// Longer than the pool's window, so that every span runs out.
const OUTAGE: Duration = Duration::from_millis(1500);
const POOLS: [&str; 2] = ["flakes", "tickets"];

/// A client of one server: Snowflakes come over HTTP, and tickets over RESP.
#[derive(Default)]
struct Caller {
    port: AtomicU16,
    served: AtomicUsize,
    refused: AtomicUsize,
}

impl Caller {
    fn call(&self, pool: &str, ids: &mut Vec<u64>) -> io::Result<()> {
        let mut client = Client(BufReader::new(connect(self.port.load(Relaxed))?));
        for _ in 0..20 {
            let before = ids.len();
            if pool == "flakes" {
                let reply = client.send(&request("GET", "/v1/ids/pool:flakes?n=200", "")).http()?;
                if reply.status != 503 {
                    ids.extend(reply.numbers());
                }
            } else if let Some(reply) =
                client.send(&command("IDS pool:tickets 200")).resp()?.strip_prefix("*200 ")
            {
                ids.extend(reply.split(' ').map(|id| id.parse::<u64>().unwrap()));
            }
            if ids.len() > before { &self.served } else { &self.refused }.fetch_add(1, Relaxed);
            sleep(Duration::from_millis(2));
        }
        Ok(())
    }
}

/// Ends the load, after a failed assertion too.
struct Finish<'a>(&'a AtomicBool);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

#[test]
fn no_id_repeats_while_servers_die_and_pause_and_the_database_stops() {
    let (home, database) = (Home::new(), Postgres::start());
    let store = format!("--store {}", database.url());
    // As many slots as servers, so that a newcomer must take over a dead one's.
    create(&home, &format!("flakes twitter --node-range 0-2 --window 1s {store}"));
    create(&home, &format!("tickets ticket {store}"));
    let (callers, is_over) = (<[[Caller; 2]; 3]>::default(), AtomicBool::new(false));
    let start = |at: usize, clock: &str| {
        let mut command = home.command(&format!("{SERVE} {store} --wait 300ms --block 5000"));
        let server = Served::spawn(with_clock(&mut command, clock));
        callers[at][0].port.store(server.http, Relaxed);
        callers[at][1].port.store(server.resp, Relaxed);
        server
    };
    let await_all = |what: &str, count: fn(&Caller) -> &AtomicUsize, more: usize| {
        let all = callers.as_flattened();
        let goals: Vec<_> = all.iter().map(|caller| count(caller).load(Relaxed) + more).collect();
        wait_until(what, || {
            all.iter().zip(&goals).all(|(caller, &goal)| count(caller).load(Relaxed) >= goal)
        });
    };
    let all_are_served = || await_all("every caller is served", |caller| &caller.served, 20);

    let mut issued = [Vec::new(), Vec::new()];
    std::thread::scope(|scope| {
        let (finish, is_over) = (Finish(&is_over), &is_over);
        let mut servers = [0, 1, 2].map(|at| start(at, "+0"));
        let loads = callers.as_flattened().iter().zip(POOLS.iter().cycle()).map(|(caller, pool)| {
            scope.spawn(move || {
                let mut ids = Vec::new();
                while !is_over.load(Relaxed) {
                    caller.call(pool, &mut ids).unwrap_or_else(|_| sleep(Duration::from_millis(20)));
                }
                ids
            })
        });
        let loads: Vec<_> = loads.collect();
        all_are_served();

        // A successor with a slow clock would repeat the dead server's last ticks, if it could.
        servers[0].signal(Signal::KILL);
        servers[0] = start(0, "-2s");
        all_are_served();

        // The paused server wakes to find its slot in other hands.
        servers[1].signal(Signal::STOP);
        let usurper = Served::start(&home, &format!("{store} --wait 2m"));
        issued[0].extend(usurper.get("/v1/ids/pool:flakes?n=5000").numbers());
        servers[1].signal(Signal::CONT);
        (0..20).for_each(|_| issued[0].extend(usurper.get("/v1/ids/pool:flakes?n=5000").numbers()));
        drop(usurper);
        all_are_served();

        database.kill();
        await_all("every caller is refused", |caller| &caller.refused, 1);
        servers[2] = start(2, "+0");
        database.revive();
        all_are_served();

        database.pause();
        sleep(OUTAGE);
        database.resume();
        all_are_served();

        drop(finish);
        loads.into_iter().enumerate().for_each(|(at, load)| issued[at % 2].extend(load.join().unwrap()));
    });
    for (mut ids, pool) in issued.into_iter().zip(POOLS) {
        ids.sort_unstable();
        assert!(ids.len() >= 50_000);
        assert_eq!(ids.windows(2).find(|pair| pair[0] == pair[1]), None, "{pool} repeated an ID");
    }
}
