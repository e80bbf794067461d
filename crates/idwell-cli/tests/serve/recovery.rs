//! What a server says when its store has forgotten.

use idwell_testkit::{Postgres, Server, wait_until};
use serde_json::Value;

use crate::server::{Served, create};
use crate::support::Home;

const TICKETS: &str = "/v1/ids/pool:invoices";

#[test]
fn the_log_the_metrics_and_the_pools_tell_of_a_restore_and_its_loss() {
    let (home, database) = (Home::new(), Postgres::start());
    let store = format!("--store {}", database.url());
    create(&home, &format!("invoices ticket {store}"));
    let backup = database.dump();
    let server = Served::start(&home, &format!("--block 1 --wait 1s {store}"));
    wait_until("a ticket is issued", || server.get(TICKETS).status == 200);
    let metric = |name: &str| server.metric(&format!(r#"{name}{{kind="pool:invoices"}}"#));
    assert_eq!((metric("stopped"), metric("history_changed_timestamp_seconds")), (Some(0.0), None));

    // No request comes, so it is the server's own watch that notices.
    database.sql(&format!("DROP TABLE idwell; {backup}"));
    server.await_log("the store's history changed");
    server.await_log("pool advance invoices --skip");
    wait_until("the metrics tell", || metric("stopped") == Some(1.0));
    assert!(metric("history_changed_timestamp_seconds").is_some() && metric("ready") == Some(0.0));
    assert_eq!([server.get("/readyz").status, server.get(TICKETS).status], [503; 2]);
    let pools: Value = serde_json::from_str(&server.get("/v1/pools").body).unwrap();
    let pool = &pools["pools"][0];
    assert!(pool["stopped"] == true && pool["history_changed"].is_string(), "{pool}");
    assert!(pool["notice"].as_str().unwrap().contains("pool advance"), "{pool}");
    assert!(!server.log().contains("reserving again"), "{}", server.log());

    home.run(&format!("pool advance invoices --skip 100 {store}")).lines();
    wait_until("the server is ready", || server.get("/readyz").status == 200);
    assert_eq!(metric("stopped"), Some(0.0));
}

#[test]
fn a_pool_that_cannot_be_read_is_named_beside_the_others() {
    let home = Home::new();
    create(&home, "invoices ticket");
    let database = rusqlite::Connection::open(home.path(".local/state/idwell/local.db")).unwrap();
    database.execute_batch("INSERT INTO idwell VALUES ('pool/broken', 'junk')").unwrap();
    let reply: Value = serde_json::from_str(&Served::start(&home, "").get("/v1/pools").body).unwrap();
    assert_eq!(reply["pools"][0]["name"], "invoices");
    assert!(reply["unreadable"][0].as_str().unwrap().contains("pool/broken"), "{reply}");
}
