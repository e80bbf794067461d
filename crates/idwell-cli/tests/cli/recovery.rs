//! `pool check` and `pool advance`, and stores that are restored, locked or partly unreadable.

use idwell_testkit::{Postgres, Proxy, Server, wait_until};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Home, wait};

fn with_two_pools() -> Home {
    let home = Home::new();
    home.run("pool create invoices ticket").lines();
    home.run("pool create orders twitter").lines();
    home
}

fn database(home: &Home) -> rusqlite::Connection {
    rusqlite::Connection::open(home.path(".local/state/idwell/local.db")).unwrap()
}

#[test]
fn a_check_uses_up_nothing_and_an_empty_store_is_not_healthy() {
    Home::new().run("pool check").assert_refused(3, "no pools");
    let home = with_two_pools();
    assert_eq!(home.run("pool check").lines(), ["pool:invoices  ready", "pool:orders  ready"]);
    assert_eq!(home.run("gen pool:invoices").numbers(), [1]);
    assert!(home.run("pool list").lines()[2].contains("0 of 1024"));
    let check = home.run("pool check orders absent");
    assert_eq!(check.status, Some(3));
    assert!(
        check.stdout.contains("pool:orders  ready") && check.stdout.contains("no pool \"absent\""),
        "{check:?}"
    );
    home.run("pool check --store sqlite:absent.db").assert_refused(3, "no such file");
}

#[test]
fn an_advance_states_its_pause_and_callers_are_told_of_it() {
    let home = with_two_pools();
    let advanced = home.run("pool advance orders --past 1 --json");
    assert!(advanced.stderr.contains("advanced pool:orders; it is paused for"), "{}", advanced.stderr);
    assert!(advanced.objects()[0]["paused_until"].is_string());

    let refused = home.run("gen pool:orders");
    refused.assert_refused(3, "because it was advanced");
    assert!(!refused.stderr.contains("clock"), "{}", refused.stderr);
    let check = home.run("pool check --json");
    let [invoices, orders] = &check.objects()[..] else { panic!("{check:?}") };
    assert_eq!((check.status, &invoices["ready"], &orders["ready"]), (Some(3), &true.into(), &false.into()));
    assert!((1..=50_001).contains(&orders["retry_after_ms"].as_u64().unwrap()));
    assert!(home.run("pool show orders").stdout.contains("because it was advanced"));
}

#[test]
fn an_advance_says_when_it_changed_nothing() {
    let home = with_two_pools();
    home.run("gen pool:invoices -n 10").lines();
    assert!(home.run("pool advance invoices --past 5").stderr.contains("nothing changed"));
    assert!(home.run("pool advance invoices --skip 1k").stderr.contains("starts at 1011"));
    home.run("pool advance orders --skip 5").assert_refused(2, "--skip is for tickets");
}

#[test]
fn advancing_all_reaches_unnamed_pools_and_changes_nothing_if_it_refuses() {
    let home = with_two_pools();
    let snowflake = home.run("gen discord").numbers()[0];
    home.run("pool advance --all").assert_refused(2, "--skip");
    home.run(&format!("pool advance --all --past {snowflake}")).assert_refused(2, "may be a Snowflake");
    home.run("pool advance --all --past 175928847299117063").assert_refused(2, "may be a Snowflake");
    home.run("pool advance orders --all").assert_refused(2, "--all");
    home.run("pool advance").assert_refused(2, "NAME");
    assert_eq!(home.run("pool check").lines().len(), 3);

    assert_eq!(home.run("pool advance --all --skip 100 --json").objects().len(), 3);
    assert_eq!(home.run("gen pool:invoices").numbers(), [101]);
    home.run("gen pool:orders").assert_refused(3, "was advanced");
    home.run("gen discord").assert_refused(3, "was advanced");
}

#[test]
fn a_record_that_cannot_be_read_spoils_its_own_pool_alone() {
    for (key, value) in
        [("pool/orders", "junk"), ("pool/orders", r#"{"format":9}"#), ("slot/orders/1", "junk")]
    {
        let home = with_two_pools();
        database(&home).execute("INSERT OR REPLACE INTO idwell VALUES (?, ?)", [key, value]).unwrap();
        let listed = home.run("pool list");
        assert!(listed.lines().len() == 2 && listed.stderr.contains(key), "{listed:?}");
        home.run("pool create posts discord").lines();
        home.run("pool check invoices posts").lines();
        let check = home.run("pool check");
        assert!(check.status == Some(3) && check.stdout.contains(key), "{check:?}");
        assert_eq!(home.run("pool advance --all --skip 9").status, Some(3));
        assert_eq!(home.run("gen pool:invoices").numbers(), [10]);
        let kept: String = database(&home)
            .query_row("SELECT value FROM idwell WHERE key = ?", [key], |row| row.get(0))
            .unwrap();
        assert_eq!(kept, value);
    }
}

#[test]
fn of_twins_that_are_created_at_once_one_is_made() {
    let home = Home::new();
    home.run("pool create invoices ticket").lines();
    let racers: Vec<_> = (0..8)
        .map(|racer| home.command(&format!("pool create twin{racer} twitter")).spawn().unwrap())
        .collect();
    let made = racers.into_iter().map(wait).filter(|outcome| outcome.status == Some(0)).count();
    assert!(made <= 1);
    assert_eq!(home.run("pool list --json").objects().len(), 2);
}

#[test]
fn opening_gets_one_full_attempt_with_no_wait() {
    let home = with_two_pools();
    assert_eq!(home.run("gen pool:invoices --wait 0s").numbers(), [1]);
    assert_eq!(home.run("gen pool:orders --wait 0s").numbers().len(), 1);
}

#[test]
fn opening_is_tried_again_for_as_long_as_the_wait_allows() {
    let (home, server) = (Home::new(), Postgres::start());
    let proxy = Proxy::to(server.port());
    let store = format!("--store {}", server.url_at(&[proxy.port()]));
    let created = home.run(&format!("pool create invoices ticket {store}"));
    assert!(created.stderr.contains("schema=idwell"), "{created:?}");
    proxy.cut();
    home.run(&format!("gen pool:invoices --wait 0s {store}")).assert_refused(3, "store");
    let before = proxy.connections();
    let patient = home.command(&format!("gen pool:invoices --wait 2m {store}")).spawn().unwrap();
    wait_until("it has tried several times", || proxy.connections() > before + 3);
    proxy.heal();
    assert_eq!(wait(patient).numbers(), [1]);

    // A login that is refused would be refused again, and might lock the account.
    let (before, wrong) = (proxy.connections(), store.replace(idwell_testkit::PASSWORD, "wrong"));
    home.run(&format!("gen pool:invoices --wait 2m {wrong}")).assert_refused(3, "password");
    assert_eq!(proxy.connections(), before + 1);

    proxy.cut();
    let stuck = home.command(&format!("gen pool:invoices --wait 1h {store}")).spawn().unwrap();
    wait_until("it is trying", || proxy.connections() > before + 2);
    kill_process(Pid::from_child(&stuck), Signal::TERM).unwrap();
    assert_eq!(wait(stuck).status, None, "it should end by the signal");
}
