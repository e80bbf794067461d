//! The Redis protocol.

use redis::Commands;

use crate::client::{Client, command, request};
use crate::server::{Served, create};
use crate::support::{Home, assert_rising};

#[test]
fn a_pipeline_is_answered_in_order_however_it_is_cut() {
    let home = Home::new();
    let server = Served::start(&home, "");
    for (pool, piece) in [("bytes", 1), ("whole", usize::MAX)] {
        create(&home, &format!("{pool} ticket"));
        let lines = ["GET pool:P", "incr pool:P", "GET nonesuch", "IDS pool:P 2", "INCRBY pool:P 1"];
        let pipeline =
            lines.map(|line| command(&line.replace(":P", &format!(":{pool}")))).concat() + "ping\r\n";
        let mut client = Client::to(server.resp);
        pipeline.as_bytes().chunks(piece).for_each(|piece| _ = client.send(str::from_utf8(piece).unwrap()));
        for start in ["1", ":2", "-ERR", "*2 3 4", ":5", "+PONG"] {
            let reply = client.resp().unwrap();
            assert!(reply.starts_with(start), "{reply} is not {start}");
        }
    }
}

#[test]
fn a_transaction_issues_nothing_before_exec() {
    let home = Home::new();
    create(&home, "t ticket");
    let server = Served::start(&home, "");
    let mut client = Client::to(server.resp);
    for (line, reply) in [
        ("EXEC", "-ERR"),
        ("MULTI", "+OK"),
        ("INCR pool:t", "+QUEUED"),
        ("DISCARD", "+OK"),
        ("MULTI", "+OK"),
        ("INCR pool:t", "+QUEUED"),
        ("MULTI", "-ERR"),
        ("IDS pool:t 2", "+QUEUED"),
        ("EXEC", "*2 :1 *2 2 3"),
        ("MULTI", "+OK"),
    ] {
        client.assert_says(line, reply);
    }
    let long = format!("ECHO {}", "x".repeat(4000));
    assert!((0..70).any(|_| client.ask(&long).contains("256 KiB")));
    client.assert_says("EXEC", "-EXECABORT");
    client.assert_says("INCR pool:t", ":4");
}

#[test]
fn incr_gives_only_integers_that_javascript_keeps() {
    let home = Home::new();
    create(&home, &format!("edge ticket --past {}", (1u64 << 53) - 2));
    let server = Served::start(&home, "");
    let mut client = Client::to(server.resp);
    client.assert_says("INCR js53", ":");
    client.assert_says("INCR pool:edge", ":9007199254740991");
    for kind in ["pool:edge", "snowflake", "uuid7"] {
        let reply = client.ask(&format!("INCR {kind}"));
        assert!(reply.starts_with("-ERR") && reply.contains("GET"), "{reply}");
    }
    for line in ["INCRBY js53 2", "INCR", "IDS v7 0", "IDS v7 100001", "GET", "GET a\r\n+OK", "SET a 1"] {
        client.assert_says(line, "-ERR");
    }
    client.assert_says("PING", "+PONG");
}

#[test]
fn hello_chooses_the_protocol_and_caching_is_refused_in_both() {
    let home = Home::new();
    let server = Served::start(&home, "");
    let mut client = Client::to(server.resp);
    for (version, greeting, null) in [(3, "%7 server idwell", "_"), (2, "*14 server idwell", "$-1")] {
        client.assert_says(&format!("HELLO {version} SETNAME me"), greeting);
        client.assert_says("HELLO 4", "-NOPROTO");
        client.assert_says("CLIENT GETNAME", null);
        client.assert_says("CLIENT TRACKING ON", "-ERR client-side caching");
        client.assert_says("CLIENT CACHING yes", "-ERR client-side caching");
        assert_eq!(client.ask("GET uuid7").len(), 36);
    }
    client.assert_says("QUIT", "+OK");
    client.await_close();
}

#[test]
fn a_browsers_post_runs_no_command() {
    let home = Home::new();
    let server = Served::start(&home, "");
    assert!(Client::to(server.resp).send(&(request("POST", "/", "") + "GET uuid7\r\n")).resp().is_err());
}

#[test]
fn the_redis_crate_works_at_its_defaults() {
    let home = Home::new();
    create(&home, "t ticket");
    std::fs::write(home.path("token"), "sesame").unwrap();
    let (open, guarded) = (Served::start(&home, ""), Served::start(&home, "--token-file token"));
    for (login, port) in [("", open.resp), (":sesame@", guarded.resp)] {
        for options in ["", "/?protocol=resp3"] {
            let client = redis::Client::open(format!("redis://{login}127.0.0.1:{port}{options}")).unwrap();
            let mut redis = client.get_connection().unwrap();
            assert_eq!(redis.get::<_, String>("uuid7").unwrap().len(), 36);
            let mut ids: Vec<u64> = vec![redis.incr("pool:t", 1).unwrap()];
            ids.extend(redis::cmd("IDS").arg("pool:t").arg(3).query::<Vec<u64>>(&mut redis).unwrap());
            let mut pipeline = redis::pipe();
            (0..100).for_each(|_| _ = pipeline.get("pool:t"));
            ids.extend(pipeline.query::<Vec<u64>>(&mut redis).unwrap());
            ids.extend(pipeline.atomic().query::<Vec<u64>>(&mut redis).unwrap());
            assert_eq!(ids.len(), 204);
            assert_rising(&ids);
        }
    }
}
