//! `idwell range`, but for its SQL.

use serde_json::json;

use crate::support::{Home, finish};

#[test]
fn a_day_has_the_hours_that_its_zone_gives_it() {
    let home = Home::new();
    for (day, zone, minutes) in [
        ("2025-03-09", "America/New_York", 23 * 60),
        ("2025-11-02", "America/New_York", 25 * 60),
        ("2025-10-05", "Australia/Lord_Howe", 23 * 60 + 30),
        // In these the clocks change at midnight.
        ("2025-09-07", "America/Santiago", 23 * 60),
        ("2025-09-06", "America/Santiago", 24 * 60),
        ("2025-11-02", "America/Havana", 25 * 60),
        ("2011-12-29", "Pacific/Apia", 24 * 60),
        ("2024-12-31", "-03:30", 24 * 60),
    ] {
        let range = &home.run(&format!("range twitter {day} --tz {zone} --json")).objects()[0];
        let ms = |bound: &str| range[bound].as_str().unwrap().parse::<u64>().unwrap() >> 22;
        assert_eq!(ms("to") - ms("from"), minutes * 60_000, "{day} in {zone}");
    }
}

#[test]
fn a_pool_has_the_bounds_of_its_layout() {
    let home = Home::new();
    home.run("pool create orders discord").lines();
    home.run("pool create invoices ticket").lines();
    assert_eq!(
        home.run("range pool:orders 2025-05-26 --tz Asia/Seoul --json").objects(),
        [json!({"from": "1376213218099200000", "to": "1376575605964800000"})]
    );
    home.run("range pool:invoices 2025-05-26").assert_refused(2, "holds no time");
}

#[test]
fn a_period_that_was_changed_gets_a_note() {
    for (call, words) in [
        ("discord 2000-01-01 2016-01-01", "clamped to the epoch"),
        ("discord 2000-01-01", "no ID lies in it"),
        ("twitter 2025-01-01 2100-01-01", "when twitter runs out"),
        ("objectid 2025-05-26T00:00:00.5 2025-05-27", "widened"),
        ("discord 2084-01-01 2085-01-01 --sql postgres", "signed bigint"),
        ("typeid 2025-05-26", "--prefix"),
    ] {
        let outcome = Home::new().run(&format!("range {call}"));
        assert!(!outcome.lines().is_empty() && outcome.stderr.contains(words), "{call}: {outcome:?}");
    }
}

#[test]
fn a_mongodb_filter_uses_the_kinds_own_type() {
    let home = Home::new();
    for (call, filter) in [
        (
            "objectid 2025-05-26 --tz Asia/Seoul",
            r#"{ "_id": { $gte: ObjectId("683330700000000000000000"), $lt: ObjectId("683481f00000000000000000") } }"#,
        ),
        (
            "v7 1970-01-01 +020000-01-01",
            r#"{ "_id": { $gte: UUID("00000000-0000-7000-8000-000000000000") } }"#,
        ),
        ("xid 1970-01-01 2200-01-01", r#"{ "_id": { $gte: "00000000000000000000" } }"#),
        (
            "xid 1970-01-01 2200-01-01 --stored binary",
            r#"{ "_id": { $gte: HexData(0, "000000000000000000000000") } }"#,
        ),
        (
            r#"discord 2015-01-01 2100-01-01 --column a"b\"#,
            r#"{ "a\"b\\": { $gte: NumberLong("0"), $lte: NumberLong("9223372036854775807") } }"#,
        ),
    ] {
        assert_eq!(home.run(&format!("range {call} --mongo")).lines(), [filter]);
    }
}

#[test]
fn each_refusal_names_its_cause() {
    let home = Home::new();
    for (call, words) in [
        ("v1 2025-05-26", "uuid6"),
        ("v2 2025-05-26", "does not sort by time"),
        ("v4 2025-05-26", "time column"),
        ("v7 2025-05-26 --tz Mars/Olympus", "no time zone"),
        ("v7 2025-03-09T02:30 2025-03-10 --tz America/New_York", "does not exist"),
        ("v7 2025-11-01 2025-11-02T01:30 --tz America/New_York", "comes twice"),
        ("v7 2011-12-30 --tz Pacific/Apia", "skipped"),
        ("v7 2025-05-26 2025-05-25", "before it starts"),
        ("v7 2025-05-26 2025-05-26", "empty"),
        ("v7 2025-05-26T10:00", "has no end"),
        ("baidu 2025-05-26", "2024-11-20"),
        ("v7 2025-05-26 --prefix user", "typeid"),
        ("typeid 2025-05-26 --prefix User", "lower-case"),
        ("v7 2025-05-26 --column id", "--sql"),
        ("v7 2025-05-26 --sql mysql --mongo", "cannot be used with"),
        ("v7 2025-05-26 --sql sqlite --stored uuid", "no uuid type"),
        ("ulid 2025-05-26 --sql mysql --stored uuid", "in order"),
        ("ksuid 2025-05-26 --sql postgres --stored uuid", "cannot hold"),
        ("discord 2025-05-26 --sql postgres --stored text", "do not sort as text"),
        ("discord 2100-01-01 --sql sqlite", "signed 64-bit"),
        ("v7 2025-05-26 --mongo --column $where", "operator"),
    ] {
        home.run(&format!("range {call}")).assert_refused(2, words);
    }
    for name in ["", "a\x1b[2J", "a\nb"] {
        finish(home.command("range v7 2025-05-26 --sql mysql --column").arg(name))
            .assert_refused(2, "cannot name");
    }
}
