//! Pools in trouble, and callers who pin fields.

use std::collections::HashSet;

use idwell_testkit::{PASSWORD, Postgres, Server, USER, wait_until, with_clock};

use crate::client::{Client, command, request};
use crate::server::{SERVE, Served, create, held_slots};
use crate::support::Home;

#[test]
fn a_full_pool_is_unavailable_until_a_slot_frees() {
    let home = Home::new();
    create(&home, "p twitter --node-range 0-0 --window 1h");
    let (holder, server) = (Served::start(&home, ""), Served::start(&home, "--wait 100ms"));
    holder.get("/v1/ids/pool:p").ids();
    wait_until("the pool is found full", || server.get("/v1/ids/pool:p").json()["cause"] == "busy");
    server.get("/v1/ids/pool:p").assert_problem(503, "busy");
    server.get("/readyz").assert_problem(503, "busy");
    Client::to(server.resp).assert_says("GET pool:p", "-TRYAGAIN");
    holder.signal(rustix::process::Signal::TERM);
    wait_until("the server is ready", || server.get("/readyz").status == 200);
    server.get("/v1/ids/pool:p").ids();
}

#[test]
fn readiness_names_a_wrong_clock_and_a_dead_store() {
    let (home, database) = (Home::new(), Postgres::start());
    let store = format!("--store {}", database.url());
    create(&home, &format!("p twitter {store}"));
    let early = Served::spawn(with_clock(&mut home.command(&format!("{SERVE} {store}")), "+1h"));
    early.get("/v1/ids/pool:p").assert_problem(503, "clock");
    early.get("/readyz").assert_problem(503, "clock");

    database.kill();
    let server = Served::start(&home, &store);
    for target in ["/readyz", "/v1/pools", "/v1/ids/pool:p"] {
        let reply = server.get(target);
        reply.assert_problem(503, "store");
        assert!(!(reply.body + &server.log()).contains(PASSWORD));
    }
    assert_eq!(server.get("/healthz").status, 200);
    database.revive();
    wait_until("the server is ready", || server.get("/readyz").status == 200);
    server.get("/v1/ids/pool:p").ids();
    assert!(server.metric(r#"clock_offset_seconds{kind="pool:p"}"#).is_some());
}

#[test]
fn a_pool_that_waits_on_its_store_holds_up_no_other_kind() {
    let (home, database) = (Home::new(), Postgres::start());
    let store = format!("--store {}", database.url());
    create(&home, &format!("flakes twitter --window 1h {store}"));
    create(&home, &format!("tickets ticket {store}"));
    let server = Served::start(&home, &format!("{store} --block 1 --wait 1h"));
    server.get("/v1/ids/pool:flakes").ids();
    server.get("/v1/ids/pool:tickets").ids();
    let waits = || server.metric(r#"waits_total{kind="pool:tickets"}"#).unwrap();
    let before = waits();

    database.pause();
    let start = |port, text: &str| {
        let mut client = Client::to(port);
        client.send(text);
        client
    };
    let mut waiting: Vec<_> = (0..40).map(|_| start(server.resp, &command("INCR pool:tickets"))).collect();
    let opening = |n| start(server.http, &request("GET", &format!("/v1/ids/pool:other{n}"), ""));
    let _opening: Vec<_> = (0..20).map(opening).collect();
    wait_until("all the calls wait", || waits() == before + 40.0);
    server.get("/v1/ids/uuid7").ids();
    server.get("/v1/ids/pool:flakes").ids();
    assert_eq!(server.get("/readyz").status, 200);

    database.resume();
    let tickets: HashSet<u64> =
        waiting.iter_mut().map(|client| client.resp().unwrap()[1..].parse().unwrap()).collect();
    assert_eq!(tickets.len(), 40);
}

#[test]
fn varying_a_field_cannot_use_up_a_pools_slots() {
    let home = Home::new();
    create(&home, "p twitter --node-range 0-15 --window 1h");
    let server = Served::start(&home, "--wait 2m");
    let main = server.get("/v1/ids/pool:p").numbers()[0] >> 12 & 31;
    let ask = |worker: u64| {
        let ids = server.get(&format!("/v1/ids/pool:p?n=50&field=worker={worker}")).numbers();
        assert!(ids.iter().all(|id| id >> 12 & 31 == worker));
        ids
    };
    let ids: Vec<_> = std::thread::scope(|scope| {
        let workers =
            move |first: u64| (0..16).map(move |n| (first * 4 + n) % 16).filter(move |&n| n != main);
        let callers =
            [0, 1, 2, 3].map(|first| scope.spawn(move || workers(first).flat_map(ask).collect::<Vec<_>>()));
        callers.into_iter().flat_map(|caller| caller.join().unwrap()).collect()
    });
    assert_eq!(HashSet::<_>::from_iter(ids).len(), 4 * 15 * 50);
    assert_eq!(held_slots(&home, "p"), 4);
    assert_eq!(server.get("/v1/ids/pool:p").numbers()[0] >> 12 & 31, main);
    assert_eq!(home.run("gen pool:p --slots 12").lines().len(), 1);
}

/// The `worker` of a new `twitter` ID from the pool `p`.
#[track_caller]
fn worker_of(server: &Served, query: &str) -> u64 {
    server.get(&format!("/v1/ids/pool:p?{query}")).numbers()[0] >> 12 & 31
}

#[test]
fn a_pinned_request_in_an_outage_leaves_the_working_generator_open() {
    let (home, database) = (Home::new(), Postgres::start());
    let store = format!("--store {}", database.url());
    create(&home, &format!("p twitter --node-range 0-3 --window 1h {store}"));
    let server = Served::start(&home, &format!("{store} --wait 1s"));
    let main = worker_of(&server, "");
    let assert_main_outlives = |worker: u64| {
        server.get(&format!("/v1/ids/pool:p?field=worker={worker}")).assert_problem(503, "store");
        assert_eq!(worker_of(&server, ""), main);
    };

    // The store can be read, so the new generator opens, but it grants nothing.
    database.sql(&format!("REVOKE INSERT, UPDATE ON idwell FROM {USER}"));
    assert_main_outlives(main ^ 1);
    database.kill();
    assert_main_outlives(main ^ 1);
    assert_main_outlives(main);
}

#[test]
fn a_request_for_another_servers_slot_waits_for_it_and_costs_no_generator_meanwhile() {
    let home = Home::new();
    create(&home, "p twitter --node-range 0-3 --window 1h");
    let [holder, hasty, patient] = ["", "--wait 0s", "--wait 2m"].map(|flags| Served::start(&home, flags));
    let [taken, hastys, patients] = [&holder, &hasty, &patient].map(|server| worker_of(server, ""));
    let target = format!("/v1/ids/pool:p?field=worker={taken}");
    let mut waiting = Client::to(patient.http);
    waiting.send(&request("GET", &target, ""));
    hasty.get(&target).assert_problem(503, "busy");
    patient.await_log("cannot reserve");
    assert_eq!(held_slots(&home, "p"), 3);
    assert_eq!([&hasty, &patient].map(|server| worker_of(server, "")), [hastys, patients]);

    holder.signal(rustix::process::Signal::TERM);
    assert_eq!(waiting.http().unwrap().numbers()[0] >> 12 & 31, taken);
    assert_eq!(held_slots(&home, "p"), 2);
}

#[test]
fn a_generator_gives_way_to_a_request_that_needs_its_own_slot() {
    for nodes in ["0-0", "0-3"] {
        let home = Home::new();
        create(&home, &format!("p twitter --node-range {nodes} --window 1h"));
        let server = Served::start(&home, "--wait 0s");
        let held = worker_of(&server, "");
        assert_eq!(worker_of(&server, &format!("field=worker={held}")), held);
        worker_of(&server, "");
        assert_eq!(held_slots(&home, "p"), 1);
    }
}

#[test]
fn the_log_says_once_that_spread_cannot_help_a_kind() {
    let home = Home::new();
    for (flags, warnings) in [("--spread", 1), ("", 0)] {
        let server = Served::start(&home, flags);
        for kind in ["twitter", "sonyflake?field=machine=1", "sonyflake?field=machine=2"] {
            server.get(&format!("/v1/ids/{kind}")).ids();
        }
        server.signal(rustix::process::Signal::TERM);
        server.await_log("stopping");
        assert_eq!(server.log().matches("id % n").count(), warnings);
        server.assert_ends_well();
    }
}

#[test]
fn a_clock_that_a_kind_cannot_hold_is_refused_before_a_reply_begins() {
    let home = Home::new();
    let server = Served::spawn(with_clock(&mut home.command(SERVE), "@2107-01-01 00:00:00"));
    let mut redis = Client::to(server.resp);
    for count in [1, 5000] {
        server.get(&format!("/v1/ids/objectid?n={count}")).assert_problem(503, "clock");
        redis.assert_says(&format!("IDS xid {count}"), "-TRYAGAIN xid cannot hold 2107");
        assert_eq!(server.get(&format!("/v1/ids/ksuid?n={count}")).ids().len(), count);
    }
    assert_eq!(server.metric(r#"ids_issued_total{kind="objectid"}"#), Some(0.0));
}

#[test]
fn long_batches_that_take_one_slot_from_each_other_still_end() {
    let home = Home::new();
    // Each batch takes a second, and the server may hold one slot.
    create(&home, "p time:41,worker:2,sequence:1,epoch=2020-01-01");
    let server = Served::start(&home, "--wait 1s");
    let mut clients = [0, 1].map(|_| Client::to(server.http));
    for (worker, client) in clients.iter_mut().enumerate() {
        client.send(&request("GET", &format!("/v1/ids/pool:p?n=2000&field=worker={worker}"), ""));
    }
    for reply in clients.map(|mut client| client.http().unwrap()) {
        match reply.status {
            200 => assert_eq!(reply.ids().len(), 2000),
            status => assert_eq!(status, 503),
        }
    }
}
