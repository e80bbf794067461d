//! Ticket pools with a template, over both protocols.

use std::io::Write;

use crate::client::Client;
use crate::server::{Served, create};
use crate::support::Home;

const INVOICES: &str = "/v1/ids/pool:invoices";

#[test]
fn a_scope_stays_text_and_has_one_counter_in_every_form_of_reply() {
    let home = Home::new();
    create(&home, r#"invoices ticket --template "{scope}\{n}"#);
    let server = Served::start(&home, "");
    let (scope, target) = (r#"é"\&=,"#, format!("{INVOICES}?scope=%C3%A9%22%5C%26%3D,"));
    let number = |n: u32| format!(r#""{scope}\{n}"#);
    assert_eq!(server.get(&target).ids(), [number(1)]);
    assert_eq!(Client::to(server.http).get(&target, "Accept: text/plain\r\n").body, number(2) + "\n");
    let mut redis = Client::to(server.resp);
    assert_eq!(redis.ask(&format!("GET pool:invoices scope={scope}")), number(3));
    assert_eq!(
        redis.ask(&format!("IDS pool:invoices 2 scope={scope}")),
        format!("*2 {} {}", number(4), number(5))
    );
    assert_eq!(server.get(&format!("{target}&n=20k")).ids(), (6..20_006).map(number).collect::<Vec<_>>());
}

#[test]
fn a_batch_goes_on_from_the_block_in_hand_and_a_stop_gives_the_rest_back() {
    let home = Home::new();
    create(&home, "invoices ticket --template {n}");
    let server = Served::start(&home, "--block 10");
    assert_eq!(server.get(INVOICES).numbers(), [1]);
    assert_eq!(server.get(&format!("{INVOICES}?n=12")).numbers(), (2..=13).collect::<Vec<_>>());
    server.signal(rustix::process::Signal::TERM);
    server.assert_ends_well();
    assert_eq!(home.run("gen pool:invoices").numbers(), [14]);
}

#[test]
fn a_bad_scope_or_incr_is_refused_and_leaves_no_gap() {
    let home = Home::new();
    create(&home, "invoices ticket --template {n}");
    create(&home, "tickets ticket");
    let server = Served::start(&home, "");
    let mut redis = Client::to(server.resp);
    let long = format!("scope={}", "x".repeat(65));
    for query in ["scope=", &long, "scope=a%0D%0Ab", "scope=%FF", "scope=a&scope=b", "field=worker=1"] {
        server.get(&format!("{INVOICES}?{query}")).assert_problem(400, "invalid_argument");
    }
    for options in ["scope=", &long, "scope=a\r\nb", "scope=a scope=b", "worker=1"] {
        redis.assert_says(&format!("GET pool:invoices {options}"), "-ERR");
    }
    redis.0.get_mut().write_all(b"*3\r\n$3\r\nGET\r\n$13\r\npool:invoices\r\n$7\r\nscope=\xff\r\n").unwrap();
    assert!(redis.resp().unwrap().contains("UTF-8"));
    for kind in ["pool:tickets", "twitter", "v7"] {
        server.get(&format!("/v1/ids/{kind}?scope=a")).assert_problem(400, "invalid_argument");
        redis.assert_says(&format!("GET {kind} scope=a"), "-ERR");
    }
    for next in ["1", "2"] {
        redis.assert_says("INCR pool:invoices", "-ERR INCR is only for integers, and a series");
        assert_eq!(redis.ask("GET pool:invoices"), next);
    }
}

#[test]
fn a_layouts_field_named_scope_can_still_be_pinned() {
    let home = Home::new();
    create(&home, "orders time:41,scope:10,sequence:12,epoch=2020-01-01");
    let server = Served::start(&home, "");
    for _ in 0..2 {
        let id: u64 = Client::to(server.resp).ask("GET pool:orders scope=7").parse().unwrap();
        assert_eq!(id >> 12 & 1023, 7);
    }
}

#[test]
fn scopes_add_nothing_to_the_metrics() {
    let home = Home::new();
    create(&home, "invoices ticket --template {n}");
    let server = Served::start(&home, "");
    let lines_after = |scopes: std::ops::Range<u32>| {
        scopes.for_each(|n| assert_eq!(server.get(&format!("{INVOICES}?scope=tenant{n}")).numbers(), [1]));
        server.get("/metrics").body.lines().count()
    };
    assert_eq!(lines_after(0..1), lines_after(1..50));
    assert_eq!(server.metric(r#"ids_issued_total{kind="pool:invoices"}"#), Some(50.0));
}
