//! Altering, retiring and moving pools, and assigning their nodes.

use idwell::{Layout, Timestamp};
use idwell_testkit::{PASSWORD, Postgres, Server, wait_until};
use serde_json::json;

use crate::support::{Home, finish};

#[test]
fn alter_changes_only_what_it_names_and_create_must_then_agree() {
    let home = Home::new();
    home.run("pool create orders twitter --node-range 0-7 --max-drift 3s").lines();
    for words in ["altered pool:orders", "nothing changed"] {
        let altered = home.run("pool alter orders --window 2m --node-range 4-5 --json");
        assert!(altered.stderr.contains(words), "{altered:?}");
        let pool = &altered.objects()[0];
        assert_eq!(
            json!([pool["window_ms"], pool["max_drift_ms"], pool["node_range"]]),
            json!([120_000, 3000, ["4", "5"]])
        );
    }
    assert!((4..=5).contains(&(home.run("gen pool:orders").numbers()[0] >> 12 & 1023)));
    home.run("pool create orders twitter --node-range 0-7 --max-drift 3s").assert_refused(2, "pool alter");
    home.run("pool create orders twitter --node-range 4-5 --max-drift 3s --window 2m").lines();

    home.run("pool create tickets ticket").lines();
    for (flag, is_strict) in [("--strict", true), ("--no-strict", false)] {
        assert_eq!(home.run(&format!("pool alter tickets {flag} --json")).objects()[0]["strict"], is_strict);
    }
}

#[test]
fn a_change_that_does_not_fit_the_pool_is_a_bad_call() {
    let home = Home::new();
    for pool in ["orders twitter --node-range 0-7", "refunds twitter --node-range 8-15", "tickets ticket"] {
        home.run(&format!("pool create {pool}")).lines();
    }
    for (call, words) in [
        ("alter orders", "no setting"),
        ("alter orders --strict", "only a ticket pool"),
        ("alter orders --window 0s", "from 100ms"),
        ("alter orders --node-range 0-1024", "0-1023"),
        ("alter orders --node-range 0-8", "--independent"),
        ("alter tickets --window 1m", "tickets use no"),
        ("alter tickets --strict --no-strict", "cannot be used with"),
        ("assign tickets backfill", "no nodes"),
        ("assign orders backfill --node 8", "0-7"),
        ("assign orders backfill --field shard=1", "no node field"),
        ("unassign orders nobody", "no node assigned"),
        ("move orders --to local", "name another store"),
        ("move orders --to elsewhere", "--to: "),
    ] {
        home.run(&format!("pool {call}")).assert_refused(2, words);
    }
    for call in ["alter P --window 1m", "retire P", "move P --to sqlite:new.db", "assign P a", "unassign P a"]
    {
        home.run(&format!("pool {}", call.replace('P', "odrers"))).assert_refused(2, r#"mean "orders"?"#);
    }
    assert!(!home.path("new.db").exists());
    home.run("pool alter orders --node-range 0-8 --independent").lines();
}

#[test]
fn a_retired_pool_issues_nothing_and_its_name_goes_on_above_it() {
    let home = Home::new();
    home.run("pool create tickets ticket").lines();
    assert_eq!(home.run("gen pool:tickets -n 2").numbers(), [1, 2]);
    for words in ["retired pool:tickets", "nothing changed"] {
        let retired = home.run("pool retire tickets");
        assert!(retired.lines().is_empty() && retired.stderr.contains(words), "{retired:?}");
    }
    for call in ["gen pool:tickets", "pool show tickets", "pool alter tickets --strict"] {
        home.run(call).assert_refused(2, "is retired");
    }
    assert!(home.run("pool list --json").lines().is_empty());
    let check = home.run("pool check tickets --json");
    assert_eq!((check.status, &check.objects()[0]["cause"]), (Some(3), &json!("not_found")));

    home.run("pool create tickets ticket").lines();
    assert_eq!(home.run("gen pool:tickets").numbers(), [3]);
}

#[test]
fn a_mistyped_pool_blocks_no_twin_once_it_is_retired() {
    let home = Home::new();
    home.run("pool create odrers twitter").lines();
    home.run("pool create orders twitter").assert_refused(2, "odrers");
    home.run("pool retire odrers").lines();
    home.run("pool create orders twitter").lines();
    assert_eq!(home.run("gen pool:orders").numbers().len(), 1);
}

#[test]
fn a_moved_pool_goes_on_there_and_its_name_here_says_where() {
    let home = Home::new();
    home.run("pool create tickets ticket").lines();
    home.run("pool move tickets --to sqlite:absent/new.db").assert_refused(3, "must be writable");
    assert_eq!(home.run("gen pool:tickets -n 500").numbers()[499], 500);
    for (words, next) in [("moved pool:tickets", 501), ("nothing changed", 502)] {
        let moved = home.run("pool move tickets --to sqlite:new.db --json");
        assert!(moved.stderr.contains(words), "{moved:?}");
        assert_eq!(moved.objects()[0]["next_ticket"], next.to_string());
        assert_eq!(home.run("gen pool:tickets --store sqlite:new.db").numbers(), [next]);
    }
    home.run("pool create other ticket --store sqlite:third.db").lines();
    for call in ["gen pool:tickets", "pool create tickets ticket", "pool move tickets --to sqlite:third.db"] {
        home.run(call).assert_refused(2, "new.db");
    }
}

#[test]
fn the_password_of_a_move_is_neither_printed_nor_stored() {
    let (home, database) = (Home::new(), Postgres::start());
    let url = database.url();
    assert!(url.contains(PASSWORD));
    home.run("pool create tickets ticket --store sqlite:old.db").lines();
    home.run(&format!("pool move tickets {url}")).assert_refused(2, "with --to");
    for (call, status) in [
        (format!("pool move tickets {url}"), 2),
        (format!("pool move {url} --to local"), 2),
        (format!("pool move tickets --to x{url}"), 2),
        (format!("pool move tickets --to {url}?colour={PASSWORD}"), 2),
        (format!("pool move tickets --to {url} --to {url}"), 2),
        (format!("pool move tickets --to {url}_absent"), 3),
        (format!("pool move tickets --to={url}?password={PASSWORD}"), 0),
        (format!("pool move tickets --to {url} --json"), 0),
        ("gen pool:tickets".into(), 2),
    ] {
        let outcome = home.run(&format!("{call} --store sqlite:old.db"));
        assert!(outcome.status == Some(status) && !format!("{outcome:?}").contains(PASSWORD), "{outcome:?}");
    }
    let files =
        std::fs::read_dir(home.path("")).unwrap().flat_map(|file| std::fs::read(file.unwrap().path()));
    let stored = String::from_utf8_lossy(&files.collect::<Vec<_>>().concat()).into_owned() + &database.dump();
    assert!(stored.contains(&format!(":{}/", database.port())) && !stored.contains(PASSWORD));
}

#[test]
fn a_label_keeps_its_node_until_it_is_unassigned_and_a_move_takes_it_along() {
    let home = Home::new();
    home.run("pool create orders twitter --node-range 0-7").lines();
    let given = home.run("pool assign orders legacy --field worker=5 --json").objects();
    assert_eq!(
        json!([given[0]["node"], given[0]["fields"]]),
        json!(["5", {"datacenter": "0", "worker": "5"}])
    );
    assert_eq!(home.run("pool assign orders legacy --json").objects(), given);
    assert!(home.run("pool list").lines()[1].contains("1 of 8"));
    assert!(home.run("pool show orders").lines().last().unwrap().contains("worker=5  legacy"));
    home.run("pool assign orders legacy --node 6").assert_refused(2, "unassign it first");
    for call in ["pool assign orders other --node 5", "pool retire orders"] {
        home.run(call).assert_refused(2, r#"assigned to "legacy""#);
    }

    assert_eq!(
        home.run("pool move orders --to sqlite:new.db --json").objects()[0]["assignments"],
        json!(given)
    );
    for words in ["took the node", "nothing changed"] {
        assert!(home.run("pool unassign orders legacy --store sqlite:new.db").stderr.contains(words));
    }
    home.run("pool retire orders --store sqlite:new.db").lines();
}

#[test]
fn a_label_is_any_plain_text_of_up_to_64_bytes() {
    let home = Home::new();
    home.run("pool create orders twitter").lines();
    let assign = |label: &str| finish(home.command("pool assign orders --json").arg(label));
    for label in [r#"it's "a\b" / 100%"#, "청구서", &"é".repeat(32)] {
        assert_eq!(assign(label).objects()[0]["label"], label);
        assert!(home.run("pool show orders").stdout.contains(label));
    }
    for (label, words) in [("", "not 0"), (&"é".repeat(33), "not 66"), ("a\x1b[2J", r#""a\u{1b}[2J""#)] {
        assign(label).assert_refused(2, words);
    }
}

#[test]
fn a_backfill_may_use_every_past_time_only_on_an_assigned_node_that_was_never_leased() {
    let home = Home::new();
    home.run("pool create orders twitter --node-range 0-1").lines();
    let id = home.run("gen pool:orders --field worker=1").numbers()[0];
    let issued = Layout::TWITTER.decode(id).unwrap().time().unwrap();
    let backfill = |worker: u64, time: Timestamp| {
        let to = format!("--to pool:orders --field datacenter=0 --field worker={worker}");
        home.feed(&format!("backfill - --key id --time at {to}"), format!("id,at\n1,{time}\n"))
    };
    backfill(0, issued).assert_refused(1, "pool assign");

    assert_eq!(home.run("pool assign orders fresh --json").objects()[0]["node"], "0");
    wait_until("the leased node is free", || home.run("pool assign orders used").status == Some(0));
    assert_eq!(backfill(0, issued).lines()[1], format!("1,{}", id >> 22 << 22));
    backfill(1, issued).assert_refused(1, "could repeat");
    backfill(0, Timestamp::now().plus(std::time::Duration::from_secs(3600)))
        .assert_refused(1, "could repeat");
}
