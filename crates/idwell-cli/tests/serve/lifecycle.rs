//! Starting and stopping.

use std::io::BufRead;

use idwell_testkit::wait_until;
use rustix::process::Signal;

use crate::client::{Client, command, request};
use crate::server::{SERVE, Served, create, held_slots};
use crate::support::{Home, finish};

#[test]
fn flags_come_from_the_environment() {
    let home = Home::new();
    create(&home, "p twitter --store sqlite:other.db");
    std::fs::write(home.path("token"), "sesame").unwrap();
    let server = Served::spawn(home.command("serve").envs([
        ("IDWELL_HTTP", "127.0.0.1:0"),
        ("IDWELL_RESP", "127.0.0.1:0"),
        ("IDWELL_STORE", "sqlite:other.db"),
        ("IDWELL_TOKEN_FILE", "token"),
        ("IDWELL_SLOTS", "3"),
        ("IDWELL_SPREAD", "1"),
    ]));
    assert_eq!(server.get("/v1/ids/pool:p").status, 401);
    Client::to(server.http).get("/v1/ids/pool:p", "Authorization: Bearer sesame\r\n").ids();
    wait_until("three slots are held", || held_slots(&home, "p --store sqlite:other.db") == 3);

    let help = home.run("serve --help").stdout;
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
    let variables: Vec<_> =
        flags.map(|flag| format!("IDWELL_{}", flag.to_uppercase().replace('-', "_"))).collect();
    assert!(variables.len() > 10);
    variables.iter().for_each(|variable| assert!(help.contains(variable), "{variable} is missing"));
}

#[test]
fn the_default_store_is_refused_where_it_would_mislead() {
    let home = Home::new();
    home.run("serve --http 0.0.0.0:0").assert_refused(2, "--store");
    home.run("serve --http 127.0.0.1:0 --resp 0.0.0.0:0").assert_refused(2, "--store");
    finish(home.command(SERVE).env("KUBERNETES_SERVICE_HOST", "127.0.0.1")).assert_refused(2, "--store");
}

#[test]
fn listening_beyond_loopback_without_a_token_is_warned_of() {
    let home = Home::new();
    std::fs::write(home.path("token"), "sesame").unwrap();
    for (flags, warns) in
        [("0.0.0.0:0", true), ("0.0.0.0:0 --token-file token", false), ("127.0.0.1:0", false)]
    {
        let line = format!("serve --store local --resp 127.0.0.1:0 --http {flags}");
        let server = Served::spawn(&mut home.command(&line));
        if warns {
            server.await_log("no token");
        }
        server.signal(Signal::TERM);
        server.await_log("stopping");
        assert_eq!(server.log().contains("no token"), warns);
    }
}

#[test]
fn a_taken_address_ends_the_server_before_it_answers_on_any() {
    let home = Home::new();
    let first = Served::start(&home, "");
    let second = home.run(&format!("serve --http 127.0.0.1:0 --resp 127.0.0.1:{}", first.resp));
    second.assert_refused(2, "cannot listen");
    assert!(!second.stderr.contains("listening"));
}

#[test]
fn sigterm_finishes_a_waiting_request_and_frees_the_slots() {
    let home = Home::new();
    create(&home, "p twitter --node-range 0-0 --window 1h");
    let (holder, waiter) = (Served::start(&home, ""), Served::start(&home, "--wait 2m"));
    let before = holder.get("/v1/ids/pool:p").numbers();
    let (mut client, _silent) = (Client::to(waiter.http), [waiter.http, waiter.resp].map(Client::to));
    client.send(&request("GET", "/v1/ids/pool:p", ""));
    wait_until("the request waits", || waiter.metric(r#"waits_total{kind="pool:p"}"#) == Some(1.0));

    waiter.signal(Signal::TERM);
    waiter.await_log("stopping");
    holder.signal(Signal::TERM);
    assert!(client.http().unwrap().numbers() > before);
    holder.assert_ends_well();
    waiter.assert_ends_well();
    assert_eq!(held_slots(&home, "p"), 0);
}

#[test]
fn sigterm_does_not_cut_a_reply_short_when_more_commands_are_unread() {
    let home = Home::new();
    let server = Served::start(&home, "--wait 2m");
    let mut client = Client::to(server.resp);
    client.send(&command("IDS uuid4 100000").repeat(5)).0.fill_buf().unwrap();
    client.send(&command("PING"));
    server.signal(Signal::TERM);
    server.await_log("stopping");
    (0..5).for_each(|_| assert_eq!(client.resp().unwrap().split(' ').count(), 100_001));
    drop(client);
    server.assert_ends_well();
}
