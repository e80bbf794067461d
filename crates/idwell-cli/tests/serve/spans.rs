//! The routes for clients that make IDs themselves.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value;

use crate::client::{Client, Reply, request};
use crate::http::assert_fits;
use crate::server::{Served, create, held_slots};
use crate::support::Home;

fn now_ms() -> u128 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis()
}

fn send(server: &Served, method: &str, target: &str, headers: &str) -> Reply {
    Client::to(server.http).send(&request(method, target, headers)).http().unwrap()
}

fn reserve(server: &Served, pool: &str, query: &str) -> Reply {
    send(server, "POST", &format!("/v1/spans/pool:{pool}?now={}&{query}", now_ms()), "")
}

fn release(server: &Served, pool: &str, query: &str) -> Reply {
    send(server, "DELETE", &format!("/v1/spans/pool:{pool}?{query}"), "")
}

fn token(span: &Value) -> String {
    format!("token={}", span["token"].as_str().unwrap())
}

fn number(span: &Value, name: &str) -> u64 {
    span[name].as_u64().unwrap_or_else(|| span[name].as_str().unwrap().parse().unwrap())
}

#[test]
fn a_span_goes_from_server_to_server_and_shows_in_the_pool_and_the_metrics() {
    let home = Home::new();
    create(&home, "posts instagram");
    let (one, other) = (Served::start(&home, "--spans"), Served::start(&home, "--spans"));
    let span = reserve(&one, "posts", "field=shard=77&host=web-1&pid=42").json();
    let id = number(&span, "start") << number(&span, "time_shift") | number(&span, "base") | 3;
    let fields = &one.get(&format!("/v1/inspect/{id}?as=pool:posts")).json()["readings"][0]["fields"];
    assert_eq!((fields["shard"].as_str(), fields["sequence"].as_str()), (Some("77"), Some("3")));
    let slot = &other.get("/v1/pools").json()["pools"][0]["slots"][0];
    assert_eq!((slot["host"].as_str(), slot["pid"].as_u64()), (Some("web-1"), Some(42)));

    let renewed = reserve(&other, "posts", &token(&span)).json();
    assert_eq!((&renewed["base"], &renewed["start"]), (&span["base"], &span["start"]));
    reserve(&other, "posts", &format!("field=shard=78&{}", token(&span)))
        .assert_problem(400, "invalid_argument");
    for _ in 0..2 {
        assert_eq!(release(&one, "posts", &format!("last=0&{}", token(&renewed))).status, 204);
    }
    assert_eq!(held_slots(&home, "posts"), 0);
    let count = |server: &Served, event| {
        server.metric(&format!(r#"spans_total{{kind="pool:posts",event="{event}"}}"#))
    };
    assert_eq!(
        [count(&one, "claim"), count(&other, "renewal"), count(&one, "release")],
        [1.0, 1.0, 2.0].map(Some)
    );
}

#[test]
fn replies_fit_the_openapi_document_and_come_as_lines_too() {
    let home = Home::new();
    create(&home, "orders sonyflake");
    create(&home, "invoices ticket");
    let server = Served::start(&home, "--spans");
    let api = server.get("/openapi.json").json();
    for (route, target) in [
        ("/v1/spans/{pool}", format!("/v1/spans/pool:orders?now={}", now_ms())),
        ("/v1/blocks/{pool}", "/v1/blocks/pool%3Ainvoices?n=5".into()),
    ] {
        let reply = send(&server, "POST", &target, "");
        let schema =
            &api["paths"][route]["post"]["responses"]["200"]["content"]["application/json"]["schema"];
        assert_fits(&api, schema, &reply.json());
        assert_eq!(reply.headers["cache-control"], "no-store");
        let text = send(&server, "POST", &target, "Accept: text/plain\r\n").body;
        let names: Vec<_> = text.lines().map(|line| line.split_once('=').unwrap().0).collect();
        assert_eq!(names, reply.json().as_object().unwrap().keys().collect::<Vec<_>>());
        assert!(!text.contains('"'), "{text}");
    }
    assert!(api["paths"]["/v1/spans/{pool}"]["delete"]["responses"]["204"].is_object());
}

#[test]
fn blocks_rise_whichever_server_gives_them_and_keep_clear_of_its_own_tickets() {
    let home = Home::new();
    create(&home, "invoices ticket");
    let servers = [Served::start(&home, "--spans --block 10"), Served::start(&home, "--spans")];
    assert_eq!(servers[0].get("/v1/ids/pool:invoices").numbers(), [1]);
    let block = |server: &Served| send(server, "POST", "/v1/blocks/pool:invoices?n=100", "").json();
    let blocks = [0, 1, 0].map(|which| block(&servers[which]));
    assert_eq!(
        blocks.map(|block| (number(&block, "start"), number(&block, "end"))),
        [(11, 111), (111, 211), (211, 311)]
    );
}

#[test]
fn a_crowd_gets_whole_blocks_that_leave_no_gap_until_the_pool_runs_out() {
    let (home, first) = (Home::new(), i64::MAX as u64 - 6449);
    create(&home, &format!("invoices ticket --past {}", first - 1));
    let server = Served::start(&home, "--spans");
    let block = || send(&server, "POST", "/v1/blocks/pool:invoices?n=100", "");
    let replies: Vec<_> = std::thread::scope(|scope| {
        let callers: Vec<_> = (0..70).map(|_| scope.spawn(block)).collect();
        callers.into_iter().map(|caller| caller.join().unwrap()).collect()
    });
    let (served, refused): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 200);
    let mut blocks: Vec<_> =
        served.iter().map(|reply| (number(&reply.json(), "start"), number(&reply.json(), "end"))).collect();
    blocks.sort();
    let starts = (0..65).map(|place| first + 100 * place);
    assert_eq!(blocks, starts.map(|start| (start, (start + 100).min(1 << 63))).collect::<Vec<_>>());
    for reply in refused {
        reply.assert_problem(503, "exhausted");
    }
}

#[test]
fn another_sites_page_holds_no_slot_of_a_server_without_a_token() {
    let home = Home::new();
    create(&home, "orders twitter");
    let server = Served::start(&home, "--spans");
    let claim = |site: &str| {
        let target = format!("/v1/spans/pool:orders?now={}", now_ms());
        send(&server, "POST", &target, &format!("Sec-Fetch-Site: {site}\r\n"))
    };
    for site in ["cross-site", "same-site"] {
        claim(site).assert_problem(400, "invalid_argument");
    }
    assert_eq!((claim("same-origin").status, held_slots(&home, "orders")), (200, 1));
}

#[test]
fn the_routes_are_off_by_default_and_behind_the_token() {
    let home = Home::new();
    create(&home, "orders twitter");
    std::fs::write(home.path("token"), "open-sesame").unwrap();
    let (off, guarded) = (Served::start(&home, ""), Served::start(&home, "--spans --token-file token"));
    let claim = format!("/v1/spans/pool:orders?now={}", now_ms());
    for (method, target) in [("POST", &*claim), ("DELETE", &claim), ("POST", "/v1/blocks/pool:orders?n=1")] {
        send(&off, method, target, "").assert_problem(404, "spans_off");
        send(&guarded, method, target, "").assert_problem(401, "unauthorized");
    }
    assert_eq!(held_slots(&home, "orders"), 0);
    assert_eq!(send(&guarded, "POST", &claim, "Authorization: Bearer open-sesame\r\n").status, 200);
}

#[test]
fn a_bad_request_names_its_cause_and_holds_no_slot() {
    let home = Home::new();
    create(&home, "orders twitter --node-range 0-31");
    create(&home, "invoices ticket");
    create(&home, "numbers ticket --template N{n}");
    let (server, now) = (Served::start(&home, "--spans"), now_ms());
    for (method, target, words) in [
        ("POST", "spans/pool:orders".into(), "now is missing"),
        ("POST", "spans/pool:orders?now=1.5".into(), "whole number"),
        ("POST", format!("spans/pool:orders?now={now}&now={now}"), "twice"),
        ("POST", format!("spans/pool:orders?now={now}&last=-1"), "whole number"),
        ("POST", format!("spans/pool:orders?now={now}&last=1929348712398471234"), "a tick, not an ID"),
        ("POST", format!("spans/pool:orders?now={now}&token="), "damaged"),
        ("POST", format!("spans/pool:orders?now={now}&host=%1B%5B2J"), "host takes"),
        ("POST", format!("spans/pool:orders?now={now}&field=datacenter=1"), "none agrees"),
        ("POST", format!("spans/pool:orders?now={now}&field=rack=1"), "rack"),
        ("POST", format!("spans/pool:orders?now={now}&n=1"), "no parameter"),
        ("POST", format!("spans/twitter?now={now}"), "not a pool"),
        ("POST", format!("spans/pool:invoices?now={now}"), "issues tickets"),
        ("POST", format!("spans/pool:numbers?now={now}"), "is a series"),
        ("DELETE", "spans/pool:orders?token=a".into(), "last is missing"),
        ("DELETE", "spans/pool:orders?last=0".into(), "token is missing"),
        ("POST", "blocks/pool:invoices".into(), "n is missing"),
        ("POST", "blocks/pool:invoices?n=0".into(), "from 1 to"),
        ("POST", "blocks/pool:invoices?n=1073741825".into(), "from 1 to"),
        ("POST", "blocks/pool:orders?n=1".into(), "issues Snowflakes"),
        ("POST", "blocks/pool:numbers?n=1".into(), "is a series"),
    ] {
        let reply = send(&server, method, &format!("/v1/{target}"), "");
        reply.assert_problem(400, "invalid_argument");
        assert!(reply.body.contains(words), "{target}: {}", reply.body);
    }
    for wrong in [0, now as i64 - 11_000, now as i64 + 3_600_000, i64::MIN, i64::MAX] {
        send(&server, "POST", &format!("/v1/spans/pool:orders?now={wrong}"), "").assert_problem(503, "clock");
    }
    reserve(&server, "nonesuch", "").assert_problem(404, "not_found");
    assert_eq!(server.get(&format!("/v1/spans/pool:orders?now={now}")).status, 405);
    assert_eq!(held_slots(&home, "orders"), 0);
}

#[test]
fn a_token_outlives_its_pool_only_if_the_layout_is_the_same() {
    let home = Home::new();
    create(&home, "orders twitter --window 200ms --max-drift 5s");
    let server = Served::start(&home, "--spans");
    let span = reserve(&server, "orders", "").json();
    let again = |kind: &str| {
        home.run("pool retire orders").lines();
        reserve(&server, "orders", &token(&span)).assert_problem(404, "not_found");
        assert_eq!(release(&server, "orders", &format!("last=0&{}", token(&span))).status, 204);
        create(&home, &format!("orders {kind}"));
        reserve(&server, "orders", &token(&span))
    };
    let later = again("twitter --max-drift 1h").json();
    assert!(number(&later, "start") >= number(&span, "end"), "{later}");
    again("discord").assert_problem(503, "conflict");
    again("time:41,worker:3,shard:7,sequence:12,epoch=1288834974657").assert_problem(503, "conflict");
}
