//! Ticket pools with a template.

use idwell_testkit::with_clock;
use serde_json::json;

use crate::support::{Home, finish};

#[test]
fn each_scope_counts_from_one_across_runs_and_outgrows_its_width() {
    let home = Home::new();
    home.run("pool create invoices ticket --template -{n:2}").lines();
    assert_eq!(home.run("gen pool:invoices -n 2").lines(), ["-01", "-02"]);
    assert_eq!(home.run("gen pool:invoices --scope acme --block 50").lines(), ["-01"]);
    let many = home.run("gen pool:invoices --scope acme -n 20k");
    assert_eq!(many.lines(), (2..=20_001).map(|n| format!("-{n:02}")).collect::<Vec<_>>());
    assert_eq!(home.run("gen pool:invoices").lines(), ["-03"]);
}

#[test]
fn a_count_starts_again_at_midnight_in_the_series_zone() {
    let home = Home::new();
    let at = |time: &str, call: &str| finish(with_clock(&mut home.command(call), time).env("TZ", "UTC"));
    for (name, zone) in [("seoul", "Asia/Seoul"), ("west", "-03:30")] {
        let create =
            format!("pool create {name} ticket --template {{year}}{{month}}{{day}}-{{n}} --tz {zone}");
        at("@2030-12-31 12:00:00", &create).lines();
    }
    for (time, seoul, west) in [
        ("@2030-12-31 14:30:00", "20301231-1", "20301231-1"),
        ("@2030-12-31 15:00:00", "20310101-1", "20301231-2"),
        ("@2031-01-01 03:30:00", "20310101-2", "20310101-1"),
    ] {
        assert_eq!(
            [at(time, "gen pool:seoul").lines(), at(time, "gen pool:west").lines()],
            [[seoul], [west]]
        );
    }
}

#[test]
fn a_scope_is_any_plain_text_of_up_to_64_bytes_and_stays_text() {
    let home = Home::new();
    home.run("pool create invoices ticket --template {scope}:{n}").lines();
    let next = |scope: &str| finish(home.command("gen pool:invoices").arg(format!("--scope={scope}")));
    for scope in ["a", "A", "a ", "a/b", "a%2Fb", "-a", "{n}", r#"'"\"#, "청구서", &"é".repeat(32)] {
        assert_eq!(next(scope).lines(), [format!("{scope}:1")]);
    }
    for (scope, words) in
        [("", "not 0"), (&"é".repeat(33), "not 66"), ("a\nb", r#""a\nb""#), ("a\u{202e}b", r#""a\u{202e}b""#)]
    {
        next(scope).assert_refused(2, words);
    }
}

#[test]
fn a_template_zone_or_scope_that_does_not_fit_is_a_bad_call() {
    let home = Home::new();
    home.run("pool create tickets ticket").lines();
    home.run("pool create invoices ticket --template {scope}-{n}").lines();
    for (call, words) in [
        ("pool create a ticket --template INV", "has no {n}"),
        ("pool create a ticket --template {day}-{n}", "would repeat"),
        ("pool create a ticket --template {week}-{n}", "unknown part {week}"),
        ("pool create a ticket --template {year}-{n} --tz Mars/Olympus", "no time zone"),
        ("pool create a ticket --tz UTC", "--template"),
        ("pool create a twitter --template {n}", "only a ticket pool"),
        ("pool create invoices ticket --template {n}", "already exists"),
        ("gen pool:invoices", "names none"),
        ("gen pool:invoices --scope a --field worker=1", "no fields"),
        ("gen pool:tickets --scope a", "no template"),
        ("gen v7 --scope a", "--scope is for"),
    ] {
        home.run(call).assert_refused(2, words);
    }
}

#[test]
fn a_series_is_shown_listed_and_checked_without_using_a_number() {
    let home = Home::new();
    home.run("pool create invoices ticket --template INV-{n:3} --tz +09:00").lines();
    let pool = &home.run("pool show invoices --json").objects()[0];
    assert_eq!(
        json!([pool["template"], pool["tz"], pool["next_ticket"]]),
        json!(["INV-{n:3}", "+09:00", null])
    );
    assert_eq!(
        home.run("pool show invoices").lines()[1..],
        ["  template    INV-{n:3}", "  time zone   +09:00"]
    );
    assert!(home.run("pool list").lines()[1].starts_with("invoices  INV-{n:3}"));
    assert_eq!(home.run("pool check").lines(), ["pool:invoices  ready"]);
    assert_eq!(home.run("gen pool:invoices").lines(), ["INV-001"]);
}

#[test]
fn advancing_retiring_and_moving_cover_every_counter() {
    let home = Home::new();
    let create = "pool create invoices ticket --template {n}";
    let next = |flags: &str| {
        ["a", "b"].map(|scope| home.run(&format!("gen pool:invoices --scope {scope} {flags}")).numbers()[0])
    };
    home.run(create).lines();
    home.run("gen pool:invoices --scope a -n 5").lines();
    assert_eq!(next(""), [6, 1]);
    home.run("pool advance invoices --skip 100").lines();
    assert_eq!(next(""), [107, 102]);
    home.run("pool retire invoices").lines();
    home.run(create).lines();
    assert_eq!(next(""), [108, 103]);
    home.run("pool move invoices --to sqlite:new.db").lines();
    assert_eq!(next("--store sqlite:new.db"), [109, 104]);
}
