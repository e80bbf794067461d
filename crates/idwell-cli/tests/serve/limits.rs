//! What one client can cost.

use std::io::{BufRead, Write};
use std::process::{Command, Stdio};

use idwell_testkit::wait_until;

use crate::client::{Client, command, request};
use crate::server::{SERVE, Served};
use crate::support::Home;

#[test]
fn a_connection_past_the_limit_is_told_so_and_a_freed_place_is_used_again() {
    let home = Home::new();
    let server = Served::start(&home, "--max-connections 2");
    let (mut web, mut redis) = (Client::to(server.http), Client::to(server.resp));
    assert_eq!(web.get("/healthz", "").status, 200);
    redis.assert_says("PING", "+PONG");
    server.get("/v1/ids/v7").assert_problem(503, "connections");
    Client::to(server.resp).assert_says("PING", "-ERR max number of clients");
    assert!(web.get("/metrics", "").body.contains(r#"{cause="connections"} 2"#));
    drop(redis);
    wait_until("the place is free", || server.get("/v1/ids/v7").status == 200);
}

#[test]
fn idle_clients_of_either_protocol_cannot_fail_the_liveness_probe_or_a_scrape() {
    let home = Home::new();
    let server = Served::start(&home, "--max-connections 2 --idle 1h");
    let mut idle = [server.resp; 2].map(Client::to);
    idle.iter_mut().for_each(|client| client.assert_says("PING", "+PONG"));
    // More than there are spare places.
    let mut silent: Vec<_> = (0..100).map(|_| Client::to(server.http)).collect();

    let mut probe = Client::to(server.http);
    assert_eq!(probe.get("/healthz", "").status, 200);
    assert!(probe.send(&request("GET", "/healthz", "")).http().is_err(), "a spare place is for one reply");
    silent[0].http().unwrap().assert_problem(503, "connections");
    server.get("/readyz").assert_problem(503, "connections");
    assert!(server.metric(r#"refusals_total{cause="connections"}"#).unwrap() >= 2.0);
    idle.iter_mut().for_each(|client| client.assert_says("PING", "+PONG"));
}

#[test]
fn clients_cannot_take_the_last_file_descriptors_from_the_liveness_probe() {
    let home = Home::new();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("ulimit -n 200 && exec \"$0\" {SERVE}"), env!("CARGO_BIN_EXE_idwell")]);
    let server = Served::spawn(shell.env_clear().env("HOME", home.path("")).stderr(Stdio::piped()));
    server.await_log("allows only 72 connections");
    let mut clients: Vec<_> = (0..200).map(|_| Client::to(server.resp)).collect();
    clients[199].assert_says("PING", "-ERR max number of clients");
    assert_eq!(server.get("/healthz").status, 200);
}

#[test]
fn an_oversized_request_is_refused_without_waiting_for_its_end() {
    let home = Home::new();
    let server = Served::start(&home, "--idle 1h");
    let padding = |length| format!("Cookie: {}\r\n", "x".repeat(length));
    assert_eq!(Client::to(server.http).get("/healthz", &padding(16_000)).status, 200);
    assert_eq!(Client::to(server.http).get("/healthz", &padding(17_000)).status, 431);
    let endless = format!("GET /healthz HTTP/1.1\r\n{}", padding(17_000));
    assert_eq!(Client::to(server.http).send(&endless).http().unwrap().status, 431);

    let mut client = Client::to(server.http);
    assert_eq!(client.get("/v1/ids/v7", "Content-Length: 1000000000\r\n").status, 400);
    client.await_close();

    for start in ["*2\r\n$3\r\nGET\r\n$1000000000\r\n", "*1000\r\n", "*1\r\n:1\r\n", &"x".repeat(100_000)] {
        let mut client = Client::to(server.resp);
        assert!(client.send(start).resp().unwrap().starts_with("-ERR Protocol error"));
        client.await_close();
    }
}

#[test]
fn silent_and_trickling_clients_are_dropped() {
    let home = Home::new();
    std::fs::write(home.path("token"), "sesame").unwrap();
    let open = Served::start(&home, "--idle 300ms");
    let guarded = Served::start(&home, "--idle 300ms --token-file token");
    let impatient = Served::start(&home, "--resp-idle 300ms");
    let mut resting = Client::to(open.resp);
    resting.assert_says("PING", "+PONG");

    for port in [open.http, guarded.resp, impatient.resp] {
        Client::to(port).await_close();
    }
    Client::to(open.http).send(&request("GET", "/healthz", "")).await_close();
    // One write to each poll is too slow to reach a limit on size.
    for (port, drip) in [(open.http, "G"), (open.resp, "G"), (guarded.resp, "PING\r\n")] {
        let (mut client, mut drips) = (Client::to(port), 0..4000);
        wait_until("the server hangs up", || {
            drips.next().unwrap();
            client.0.get_mut().write_all(drip.as_bytes()).is_err()
        });
    }
    resting.assert_says("PING", "+PONG");
}

#[test]
fn a_client_that_never_reads_loses_its_place() {
    let home = Home::new();
    let server = Served::start(&home, "--idle 1s");
    for (port, ask) in
        [(server.http, request("GET", "/v1/ids/v4?n=100k", "")), (server.resp, command("IDS v4 100000"))]
    {
        let mut client = Client::to(port);
        client.send(&ask.repeat(50));
        wait_until("the server hangs up", || client.0.get_mut().write_all(b"\n").is_err());
    }
}

#[test]
fn clients_that_never_read_cost_little_and_hold_up_nobody() {
    let home = Home::new();
    let server = Served::start(&home, "--idle 1h");
    // Each asks for some 400 MB.
    let asks =
        [(server.http, request("GET", "/v1/ids/v4?n=100k", "")), (server.resp, command("IDS v4 100000"))];
    let deaf = asks.iter().cycle().take(24).map(|(port, ask)| {
        let mut client = Client::to(*port);
        client.send(&ask.repeat(100)).0.fill_buf().unwrap();
        client
    });
    let _deaf: Vec<_> = deaf.collect();
    let _silent: Vec<_> = asks.iter().cycle().take(100).map(|(port, _)| Client::to(*port)).collect();
    assert_eq!(server.get("/v1/ids/snowflake").ids().len(), 1);
    Client::to(server.resp).assert_says("IDS v4 2", "*2 ");
    assert!(server.metric(r#"ids_issued_total{kind="uuid4"}"#).unwrap() < 24.0 * 1e6);
    #[cfg(target_os = "linux")]
    assert!(server.peak_memory() < 64, "{} MiB", server.peak_memory());
}

#[test]
fn a_huge_pipeline_is_answered_in_bounded_memory() {
    let home = Home::new();
    let server = Served::start(&home, "");
    let (mut client, text) = (Client::to(server.resp), "x".repeat(1000));
    let (mut writer, commands) =
        (client.0.get_ref().try_clone().unwrap(), command(&format!("ECHO {text}")).repeat(1000));
    std::thread::spawn(move || (0..100).try_for_each(|_| writer.write_all(commands.as_bytes())));
    (0..100_000).for_each(|_| assert_eq!(client.resp().unwrap(), text));
    #[cfg(target_os = "linux")]
    assert!(server.peak_memory() < 64, "{} MiB", server.peak_memory());
}

#[test]
fn past_its_limit_on_generators_a_server_refuses_new_pools_and_serves_the_rest() {
    let home = Home::new();
    ["a", "b", "c"].iter().for_each(|pool| crate::server::create(&home, &format!("{pool} ticket")));
    let server = Served::start(&home, "--max-generators 2");
    assert_eq!(["a", "b"].map(|pool| server.get(&format!("/v1/ids/pool:{pool}")).numbers()), [[1], [1]]);
    let refused = server.get("/v1/ids/pool:c");
    refused.assert_problem(503, "busy");
    assert!(refused.body.contains("--max-generators"), "{}", refused.body);
    assert_eq!(server.get("/v1/ids/pool:a").numbers(), [2]);
}

#[cfg(target_os = "linux")]
#[test]
fn pools_cost_no_thread_each_and_only_so_many_get_labels() {
    let home = Home::new();
    crate::server::create(&home, "p0 ticket");
    let file = rusqlite::Connection::open(home.path(".local/state/idwell/local.db")).unwrap();
    let copy = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION SELECT n + 1 FROM numbers WHERE n < 519) \
                INSERT INTO idwell SELECT 'pool/p' || n, value FROM numbers, idwell WHERE key = 'pool/p0'";
    file.execute(copy, []).unwrap();
    let server = Served::start(&home, "");
    (0..520).for_each(|pool| assert_eq!(server.get(&format!("/v1/ids/pool:p{pool}")).numbers(), [1]));
    assert!(server.threads() < 100, "{}", server.threads());
    assert_eq!(server.metric(r#"ids_issued_total{kind="other"}"#), Some(20.0));
    assert_eq!(server.metric(r#"ready{kind="other"}"#), Some(1.0));
    assert_eq!(server.get("/metrics").body.matches("idwell_ready{").count(), 501);
    server.signal(rustix::process::Signal::TERM);
    server.assert_ends_well();
    assert_eq!(home.run("gen pool:p519").numbers(), [2]);
}
