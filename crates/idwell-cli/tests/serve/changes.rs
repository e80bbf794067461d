//! Pools that change under a running server.

use idwell_testkit::wait_until;

use crate::client::Client;
use crate::server::{Served, create};
use crate::support::Home;

const ORDERS: &str = "/v1/ids/pool:orders";

fn remake(home: &Home, settings: &str) {
    home.run("pool retire orders").lines();
    create(home, &format!("orders {settings}"));
}

#[test]
fn a_retired_or_moved_pool_is_not_found_and_leaves_the_server_ready() {
    for (settings, change, words) in [
        ("twitter --window 1s", "retire orders", "is retired"),
        ("ticket", "move orders --to sqlite:new.db", "new.db"),
        ("ticket --template {n}", "move orders --to sqlite:new.db", "new.db"),
    ] {
        let home = Home::new();
        create(&home, &format!("orders {settings}"));
        let server = Served::start(&home, "--block 1");
        server.get(ORDERS).ids();
        home.run(&format!("pool {change}")).lines();
        wait_until("the pool is gone", || server.get(ORDERS).status == 404);
        let refusal = Client::to(server.resp).ask("GET pool:orders scope=a");
        assert!(refusal.starts_with("-ERR") && refusal.contains(words), "{refusal}");
        assert_eq!(server.get("/readyz").status, 200);
        assert_eq!(server.get("/v1/pools").json()["pools"], serde_json::json!([]));
    }
}

#[test]
fn a_pool_that_is_created_again_is_served_again_above_its_last_id() {
    for settings in ["twitter --window 1s", "ticket", "ticket --template {n}"] {
        let home = Home::new();
        create(&home, &format!("orders {settings}"));
        let server = Served::start(&home, "--block 1");
        let last = server.get(ORDERS).numbers()[0];
        home.run("pool retire orders").lines();
        wait_until("the pool is gone", || server.get(ORDERS).status == 404);
        create(&home, &format!("orders {settings}"));
        wait_until("the pool is back", || server.get(ORDERS).status == 200);
        assert!(server.get(ORDERS).numbers()[0] > last);
    }
}

#[test]
fn a_request_is_judged_by_the_pool_as_it_is_now() {
    let home = Home::new();
    create(&home, "orders ticket");
    let server = Served::start(&home, "--block 1");
    let mut redis = Client::to(server.resp);
    assert_eq!(redis.ask("INCR pool:orders"), ":1");

    remake(&home, "ticket --template {scope}-{n}");
    assert!(server.get(&format!("{ORDERS}?scope=a")).ids()[0].starts_with("a-"));
    remake(&home, "ticket --template A-{n}");
    assert!(server.get(ORDERS).ids()[0].starts_with("A-"));
    remake(&home, "ticket");
    redis.assert_says("INCR pool:orders", ":");
    remake(&home, "ticket --template B-{n}");
    redis.assert_says("INCR pool:orders", "-ERR INCR is only for integers, and a series");
    remake(&home, "twitter");
    assert_eq!(server.get(&format!("{ORDERS}?field=worker=9")).numbers()[0] >> 12 & 31, 9);
}

#[test]
fn a_pool_that_is_made_again_as_another_kind_leaves_the_server_ready() {
    let home = Home::new();
    create(&home, "orders twitter --window 1s");
    let server = Served::start(&home, "");
    server.get(ORDERS).ids();
    remake(&home, "ticket");
    server.await_log("made again");
    wait_until("the old span ends", || server.metric(r#"ready{kind="pool:orders"}"#) == Some(0.0));
    assert_eq!((server.get("/readyz").status, server.get(ORDERS).status), (200, 200));
}

#[test]
fn pins_follow_an_altered_node_range() {
    let home = Home::new();
    create(&home, "orders twitter --node-range 0-15 --window 1s");
    let server = Served::start(&home, "");
    let pinned = |worker: u64| server.get(&format!("{ORDERS}?field=worker={worker}"));
    pinned(3).ids();
    pinned(20).assert_problem(400, "invalid_argument");
    home.run("pool alter orders --node-range 16-31").lines();
    assert_eq!(pinned(20).numbers()[0] >> 12 & 31, 20);
    wait_until("the node that left is refused", || pinned(3).status == 400);
}

#[test]
fn a_pin_to_an_assigned_node_is_refused_with_the_reason() {
    let home = Home::new();
    create(&home, "orders twitter");
    home.run("pool assign orders legacy --node 5").lines();
    let server = Served::start(&home, "--wait 100ms");
    let refusal = server.get(&format!("{ORDERS}?field=datacenter=0&field=worker=5"));
    assert!(refusal.body.contains("assigned"), "{refusal:?}");
    assert_eq!((server.get("/readyz").status, server.get(ORDERS).status), (200, 200));
}
