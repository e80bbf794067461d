use std::collections::HashSet;

use crate::support::{Home, assert_rising, finish};

#[test]
fn storeless_kinds_are_distinct_and_touch_no_file() {
    let home = Home::new();
    for (kind, is_ordered) in [
        ("v1", false),
        ("v4", false),
        ("v6", true),
        ("", true),
        ("objectid", false),
        ("v7 --at 2024-01-01", true),
    ] {
        let outcome = home.run(&format!("gen {kind} -n 10k"));
        assert_eq!(outcome.lines().iter().collect::<HashSet<_>>().len(), 10_000, "{kind}");
        if is_ordered {
            assert_rising(&outcome.lines());
        }
    }
    assert_eq!(std::fs::read_dir(home.path("")).unwrap().count(), 0);
}

#[test]
fn names_are_hashed_a_line_each_however_the_file_was_saved() {
    let home = Home::new();
    let expected = [
        "2ed6657d-e927-568b-95e1-2665a8aea6a2",
        "4ebd0208-8328-5d69-8c44-ec50939c0967",
        "886313e1-3b8a-5372-9b90-0c9aee199e5d",
    ];
    let utf16: Vec<u8> =
        "\u{feff}www.example.com\r\n\r\npython.org\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [
        b"www.example.com\n\npython.org".to_vec(),
        "\u{feff}www.example.com\r\n\r\npython.org\r\n".into(),
        utf16,
    ] {
        assert_eq!(home.feed("gen v5 --namespace dns --names -", input).lines(), expected);
    }
    home.feed("gen v5 --namespace dns --names -", vec![b'a'; 2 << 20])
        .assert_refused(1, "line 1: the line is longer");
    home.run("gen v5 --namespace dns --names absent.txt").assert_refused(1, "cannot read absent.txt");
}

#[test]
fn a_time_without_an_offset_is_read_in_the_zone() {
    let home = Home::new();
    assert!(
        home.run("gen v7 --at 2024-01-01T09:00 --tz Asia/Seoul").lines()[0].starts_with("018cc251-f400-7")
    );
    assert!(home.run("gen v7 --at 2023-12-31T19:00 --tz -05:00").lines()[0].starts_with("018cc251-f400-7"));
    home.run("gen v7 --at 2025-03-09T02:30 --tz America/New_York").assert_refused(2, "does not exist");
    home.run("gen v7 --at 2025-11-02T01:30 --tz America/New_York").assert_refused(2, "comes twice");
    home.run("gen v7 --at 2025-01-01 --tz Mars/Olympus").assert_refused(2, "no time zone");
}

#[test]
fn a_v2_stops_after_its_64_ids_and_keeps_them() {
    let outcome =
        Home::new().run("gen v2 --domain org --local-id 7 --node 8c:88:2b:40:7a:1c --at 2025-01-01 -n 65");
    assert_eq!((outcome.status, outcome.stdout.lines().collect::<HashSet<_>>().len()), (Some(3), 64));
    assert!(outcome.stdout.lines().all(|id| id.starts_with("00000007-") && id.ends_with("02-8c882b407a1c")));
}

#[test]
fn a_bad_call_names_its_cause_and_leaves_no_store_behind() {
    let home = Home::new();
    for (call, status, words) in [
        ("gen v9", 2, "no kind \"v9\""),
        ("gen -n lots", 2, "not a whole count"),
        ("gen time:41,worker:12,sequence:12,epoch=2025-01-01", 2, "65 bits"),
        ("gen time:41,worker:10,sequence:12", 2, "no epoch"),
        ("gen time:41,worker:10,sequence:12,epoch=2999-01-01", 3, "in the future"),
        ("gen baidu", 3, "ran out"),
        ("gen time:62,sequence:1,epoch=1940-01-01,tick=1ns", 3, "ran out"),
        ("gen twitter --tz Mars/Olympus", 2, "no time zone"),
        ("gen tiktok", 2, "read but not generated"),
        ("gen twitter --field worker=32", 2, "use 0 to 31"),
        ("gen twitter --field rack=1", 2, "it has datacenter, worker"),
        ("gen instagram", 2, "shard"),
        ("gen twitter --at 2024-01-01", 2, "--at is not for twitter"),
        ("gen twitter --block 5", 2, "--block is for tickets"),
        ("gen twitter --slots 0", 2, "1 to 256 slots"),
        ("gen v4 --at 2024-01-01", 2, "cannot take a time"),
        ("gen v4 --spread", 2, "--spread is for Snowflakes"),
        ("gen v5", 2, "needs a namespace"),
        ("gen v5 --namespace dns --name a -n 2", 2, "would repeat"),
        ("gen v7 --at 1969-12-31", 2, "cannot hold"),
        ("gen pool:absent", 2, "no pool \"absent\""),
        ("gen ticket", 2, "pool create"),
    ] {
        home.run(call).assert_refused(status, words);
    }
    assert_eq!(std::fs::read_dir(home.path("")).unwrap().count(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_clock_that_the_kind_cannot_hold_gives_no_id() {
    let home = Home::new();
    let run = |call: &str, year| {
        finish(idwell_testkit::with_clock(&mut home.command(call), &format!("@{year}-01-01 00:00:00")))
    };
    for (kind, year) in [("objectid", 2107), ("xid", 2107), ("ksuid", 2013), ("uuid7", 1969), ("uuid6", 5237)]
    {
        for count in [1, 5000] {
            run(&format!("gen {kind} -n {count}"), year)
                .assert_refused(3, &format!("{kind} cannot hold {year}"));
        }
        assert_eq!(run(&format!("gen {kind} --at 2025-01-01"), year).lines().len(), 1);
    }
    run("gen twitter", 2107).assert_refused(3, "ran out");
    run("gen twitter", 2009).assert_refused(3, "in the future");
}

#[test]
fn spread_comes_with_a_note_where_the_sequence_is_not_the_last_field() {
    let home = Home::new();
    home.run("pool create p time:41,rack:4,sequence:12,host:6,epoch=2025-01-01").lines();
    for (call, note) in [
        ("sonyflake --spread", Some("id % 2^16")),
        ("pool:p --spread", Some("id % 2^6")),
        ("sonyflake", None),
        ("twitter --spread", None),
    ] {
        let outcome = home.run(&format!("gen {call}"));
        assert_eq!(outcome.lines().len(), 1);
        assert!(note.map_or(outcome.stderr.is_empty(), |note| outcome.stderr.contains(note)), "{outcome:?}");
    }
}

#[test]
fn a_misplaced_url_or_escape_sequence_is_not_echoed() {
    let home = Home::new();
    for call in ["gen", "gen v4", "pool show", "gen snowflake --store", "gen -n"] {
        let outcome = finish(home.command(call).arg("nosuch://me:hunter2@db/ids"));
        assert_eq!(outcome.status, Some(2));
        assert!(!outcome.stderr.contains("hunter2"), "{}", outcome.stderr);
        assert!(!finish(home.command(call).arg("\u{1b}]0;title\u{7}")).stderr.contains(['\u{1b}', '\u{7}']));
    }
    for call in ["inspect", "audit", "scan", "range v7 2020-01-01", "gen -n"] {
        let outcome =
            finish(home.command(call).arg(format!("postgres://me:x_hunter2@db/{}", "i".repeat(90))));
        outcome.assert_refused(2, "--store");
        assert!(!outcome.stderr.contains("hunter2"), "{}", outcome.stderr);
    }
    assert_eq!(home.run("gen v5 --namespace url --name postgres://db/ids").lines().len(), 1);
    assert!(
        !finish(home.command("gen --help").env("IDWELL_STORE", "x://me:hunter2@db"))
            .stdout
            .contains("hunter2")
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_under_the_output_is_an_error() {
    finish(Home::new().command("gen -n 5").stdout(std::fs::File::create("/dev/full").unwrap()))
        .assert_refused(1, "No space left");
}

#[test]
fn completions_know_the_commands() {
    assert!(Home::new().run("completions bash").lines().iter().any(|line| line.contains("--node-range")));
}
