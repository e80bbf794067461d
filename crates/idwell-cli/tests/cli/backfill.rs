//! `idwell backfill`: the mapping, the times that it reads, and the pools that it keeps clear of.

use std::time::Duration;

use idwell::Timestamp;

use crate::support::{Home, Outcome};

const DISCORD: &str = "--to discord --field worker=31 --field process=31";

fn backfill(home: &Home, rows: &str, flags: &str) -> Outcome {
    home.feed(&format!("backfill - --key id --time at {flags}"), format!("id,at\n{rows}\n"))
}

fn at(cell: &str, flags: &str) -> Outcome {
    backfill(&Home::new(), &format!("1,\"{}\"", cell.replace('"', "\"\"")), &format!("--to v7 {flags}"))
}

#[test]
fn a_row_at_fault_is_named_and_nothing_is_printed() {
    let home = Home::new();
    for (row, words) in [
        ("1,2021-01-01", "row 2: the key \"1\" is a duplicate of row 1's"),
        (",2021-01-01", "row 2: the key is empty"),
        ("1.37635E+18,2021-01-01", "has been rounded"),
        ("2,", "row 2: the time is empty"),
        ("2,soon", "row 2: the time \"soon\""),
        ("2,2012-01-01", "row 2: 2012-01-01T00:00:00Z is before the epoch"),
    ] {
        backfill(&home, &format!("1,2020-01-01\n{row}"), DISCORD).assert_refused(1, words);
    }
    backfill(&home, "1,13/01/2020\n2,01/13/2020", DISCORD).assert_refused(1, "other way round");
}

#[test]
fn a_tick_takes_as_many_rows_as_its_sequence_counts() {
    let run = |count| {
        let rows: String = (0..count).map(|key| format!("{key},2020-01-01\n")).collect();
        backfill(&Home::new(), &rows, DISCORD)
    };
    let full = run(4096);
    assert_eq!(full.lines()[4096], format!("4095,{}", 157_766_400_001_u64 * (1 << 22) - 1));
    assert!(full.stderr.contains("numbered"));
    run(4097).assert_refused(1, "row 4097: 4097 rows share the tick");
}

#[test]
fn a_call_that_cannot_be_met_is_refused() {
    for (flags, words) in [
        ("--to v4", "cannot be backfilled"),
        ("--to discord --field worker=1", "process needs a value"),
        ("--to v7 --field worker=1", "no node fields"),
        ("--to js53 --field worker=1 --salt a", "no bits for a salt"),
        ("--to v7 --sql postgres --table t --fk orders", "TABLE.COLUMN"),
        ("--to v7 --default f", "--sql"),
        ("--to v7 --keep-old was", "--sql"),
        ("--to v7 --sql postgres --table t --default f()", "the name alone"),
        ("--to v7 --sql postgres --table t --default a.b.c", "not a function's name"),
        ("--to v7 --sql postgres --table t --default a.", "not a function's name"),
        ("--to v7 --sql postgres --table t --keep-old id", "the key's own column"),
        ("--to v7 --sql postgres --table t --keep-old=", "cannot name a column"),
        (&format!("--to v7 --sql postgres --table t --keep-old {}", "é".repeat(32)), "63 bytes"),
    ] {
        backfill(&Home::new(), "1,2020-01-01", flags).assert_refused(2, words);
    }
    Home::new().run("gen discord --at 2020-01-01").assert_refused(2, "idwell backfill");
}

#[test]
fn a_migration_that_sets_no_default_names_the_flag() {
    let notes = |flags: &str| {
        let outcome = backfill(&Home::new(), "1,2020-01-01", &format!("--to v7 {flags}"));
        outcome.lines();
        outcome.stderr
    };
    assert!(notes("--sql postgres --table t").contains("--default FUNCTION"));
    assert_eq!(notes("--sql postgres --table t --default f"), "");
    assert_eq!(notes(""), "");
}

#[test]
fn a_row_older_than_a_pools_epoch_is_told_of_a_pool_that_holds_it() {
    let home = Home::new();
    home.run("pool create young js53").lines();
    let refused = backfill(&home, "1,2019-06-01", "--to pool:young --field worker=31");
    refused.assert_refused(1, "row 1: 2019-06-01T00:00:00Z is before the epoch");
    refused.assert_refused(1, "create a pool whose epoch is before the oldest row, such as twitter");
    home.run("pool create old twitter").lines();
    let flags = "--to pool:old --field datacenter=31 --field worker=31";
    assert_eq!(backfill(&home, "1,2019-06-01", flags).lines().len(), 2);
}

#[test]
fn text_keys_come_back_as_they_were() {
    let outcome = backfill(&Home::new(), "\"a,\"\"b\",2020-01-01\n007,2020-01-01", "--to objectid");
    let expected = ["old,new", "\"a,\"\"b\",5e0be100c000000000000001", "007,5e0be100c000000000000000"];
    assert_eq!(outcome.lines(), expected);
}

#[test]
fn times_are_read_as_programs_write_them() {
    let (seoul, new_york) = ("--tz Asia/Seoul", "--tz America/New_York");
    let afternoon = [
        ("2025-03-04 14:30:00.000999", ""),
        ("2025-03-04 23:30:00+09", new_york),
        ("2025-03-04 11:00:00-03:30", ""),
        ("2025-03-04 23:30:00 +0900 KST", ""),
        ("2025-03-04T23:30+09:00[Asia/Seoul]", ""),
        ("2025/3/4 23:30", seoul),
        ("2025. 3. 4. 오후 11:30:00", seoul),
        ("Tue Mar 04 09:30:00 2025 EST", new_york),
        ("Tue Mar 04 2025 23:30:00 GMT+0900 (Korean Standard Time)", ""),
        ("ISODate(\"2025-03-04T14:30:00.000Z\")", ""),
        ("March 4, 2025 2:30\u{202f}PM", ""),
        ("3/4/25 2:30:00 PM", "--date-order mdy"),
        ("04.03.2025 14:30", "--date-order dmy"),
        ("20250304143000", "--date-order ymd"),
        ("1741098600", seoul),
        ("1741098600.0004", ""),
        ("1741098600000", ""),
        ("1741098600000000", ""),
        ("1741098600000999999", ""),
        ("45720.6041666666", "--time-unit excel"),
        ("44258,9791666667", "--time-unit excel1904 --tz +09:00"),
    ];
    let others = [
        ("13/4/2025 12:05 AM", "", "2025-04-13T00:05Z"),
        ("2025-11-02 01:30", "--tz America/New_York --repeated-time earlier", "2025-11-02T05:30Z"),
        ("2025-11-02 01:30", "--tz America/New_York --repeated-time later", "2025-11-02T06:30Z"),
        ("2025-11-02 01:30 EST", new_york, "2025-11-02T06:30Z"),
        ("60", "--time-unit s", "1970-01-01T00:01Z"),
    ];
    for (cell, flags, utc) in
        afternoon.map(|(cell, flags)| (cell, flags, "2025-03-04T14:30Z")).into_iter().chain(others)
    {
        let time = idwell::inspect(&at(cell, flags).lines()[1][2..])[0].time();
        assert_eq!(time, Some(utc.parse().unwrap()), "{cell}");
    }
}

#[test]
fn an_ambiguous_time_names_the_flag_that_settles_it() {
    for (cell, flag) in [
        ("03/04/2025", "--date-order"),
        ("25-03-04", "--date-order"),
        ("45720.6", "--time-unit excel"),
        ("20250304", "--date-order ymd"),
        ("2025-11-02 01:30", "--repeated-time"),
        ("2025-03-04 10:00 CST", "--tz"),
    ] {
        at(cell, "--tz America/New_York").assert_refused(2, flag);
    }
    for cell in
        ["0000-00-00 00:00:00", "infinity", "2025-03-04+09:00", "30:00.0", "1.74E+12", "2025-03-09 02:30"]
    {
        at(cell, "--tz America/New_York").assert_refused(1, "row 1");
    }
}

#[test]
fn no_id_falls_where_a_pool_has_issued_or_may_issue() {
    let home = Home::new();
    home.run("pool create a js53 --node-range 0-9").lines();
    home.run("pool create b js53 --node-range 10-19").lines();
    let now = format!("1,{}", Timestamp::now());
    home.run("pool advance a").lines();
    backfill(&home, &now, "--to pool:a --field worker=9").assert_refused(1, "pool \"a\"");
    backfill(&home, &now, "--to pool:a --field worker=10").assert_refused(1, "pool \"b\"");
    backfill(&home, &now, "--to js53 --field worker=9").assert_refused(1, "pool \"a\"");
    assert_eq!(backfill(&home, &now, "--to pool:a --field worker=20").lines().len(), 2);
    assert_eq!(backfill(&home, "1,2025-01-01", "--to pool:a --field worker=9").lines()[1], "1,1152");
}

#[test]
fn a_bare_layout_keeps_clear_of_the_local_store() {
    let home = Home::new();
    let past = format!("1,{}", Timestamp::now().to_jiff().unwrap() - Duration::from_secs(1));
    let future = format!("1,{}", Timestamp::now().plus(Duration::from_secs(3600)));
    backfill(&home, &future, DISCORD).assert_refused(1, "the store local");
    assert_eq!(backfill(&home, &past, DISCORD).lines().len(), 2);
    assert_eq!(std::fs::read_dir(home.path("")).unwrap().count(), 0);

    let issued = idwell::Layout::DISCORD.decode(home.run("gen discord").numbers()[0]).unwrap();
    backfill(&home, &format!("1,{}", issued.time().unwrap()), DISCORD).assert_refused(1, "the store local");
    assert_eq!(backfill(&home, &past, DISCORD).lines().len(), 2);
}

#[test]
fn a_bare_layout_keeps_clear_of_the_pools_in_the_store_that_was_named() {
    let home = Home::new();
    home.run("pool create orders twitter --store sqlite:ids.db").lines();
    let id =
        home.run("gen pool:orders --field worker=1 --field datacenter=1 --store sqlite:ids.db").numbers()[0];
    let time = idwell::Layout::TWITTER.decode(id).unwrap().time().unwrap();
    let call = "backfill - --key id --time at --to twitter --field worker=1 --field datacenter=1 --store sqlite:ids.db";
    home.feed(call, format!("id,at\n1,{time}\n")).assert_refused(1, "pool \"orders\"");
}

#[test]
fn a_migration_is_not_written_for_a_column_number() {
    let call = "backfill - --key 1 --time 2 --to v7 --sql postgres --table users";
    Home::new().feed(call, "id,at\n1,2020-01-01\n").assert_refused(2, "name, not its number");
}

#[test]
fn keys_are_kept_exactly_and_doubtful_ones_are_pointed_out() {
    let home = Home::new();
    let run = |flags: &str, key: &[u8]| {
        let table = [b"id,at\n", key, b",2020-01-01\n"].concat();
        home.feed(&format!("backfill - --key id --time at --to v7 {flags}"), table)
    };
    for (flags, written, printed, note) in [
        ("", &b"ab "[..], "\"ab \"", "white space"),
        ("", b"\" ab\" ", "\" ab\"", "white space"),
        ("", b"'007", "'007", "apostrophe"),
        ("", b"\"NULL\"", "NULL", "numbered"),
        ("", b"=\"007\"", "007", "numbered"),
        ("", b"\x80 caf\xe9\x92s", "€ café’s", "Windows-1252"),
        ("--encoding shift_jis", b"\x83\x7c\x81\x5b", "ポー", "numbered"),
    ] {
        let outcome = run(flags, written);
        assert_eq!(outcome.lines()[1].rsplit_once(',').unwrap().0, printed);
        assert!(outcome.stderr.contains(note), "{printed}: {}", outcome.stderr);
    }
    run("", b"NULL").assert_refused(1, "may stand for a null");
    run("", b"\x83\x7c\x81\x5b").assert_refused(1, "--encoding");
    run("--encoding klingon", b"a").assert_refused(2, "no encoding");
    // Where the header shows that a space follows each comma, it is no part of a key.
    let spaced = home.feed("backfill - --key id --time at --to v7", "at, id\n2020-01-01, 7\n");
    assert!(spaced.lines()[1].starts_with("7,"));
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_ends_with_a_message_and_a_status() {
    for command in ["audit - --as ticket --column 1", "backfill - --key 1 --time 2 --to v7"] {
        let script = format!("yes 1,2020-01-01 | (ulimit -d 30000; exec \"$0\" {command})");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_idwell")]);
        let output = shell.output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr).matches("error: out of memory").count();
        assert_eq!((output.status.code(), messages), (Some(3), 1), "{output:?}");
    }
}
