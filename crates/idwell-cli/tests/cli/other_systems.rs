//! The kinds that other systems make: in each command, and beside pools.

use std::collections::HashSet;

use crate::support::Home;

const CUID: &str = "cmb4xys7y0002017d9sa07596";
const TIME: &str = "2025-05-26T10:25:30.718";

#[test]
fn each_text_is_annotated_and_audited_but_not_generated() {
    let home = Home::new();
    for (kind, id, time) in [
        ("cuid", CUID, TIME),
        ("tid", "3lq2xj2q62k2r", TIME),
        ("pushid", "-ORB73GTgypDliQyQjyo", TIME),
        ("aid", "9e112pilk1", "2023-04-26T08:58:21.741"),
        ("aidx", "9e112pilab120001", "2023-04-26T08:58:21.741"),
        ("shortuuid", "2HCATbPFFQRhakvB2nxrTh", "2022-02-22T19:22:22"),
        ("scru128", "03dzw7x28ig0r7tpscs51jw8f", TIME),
        ("timeflake", "0301JMdkVUqiCTJxxHiGvh", TIME),
    ] {
        let table = format!("id,name\n{id},a\n{id},b\n");
        assert!(home.feed(&format!("annotate - --as {kind}"), &table).lines()[1].contains(time), "{kind}");
        let audit = home.feed(&format!("audit - --as {kind}"), &table);
        assert!(audit.status == Some(1) && audit.stdout.contains(id), "{kind}: {}", audit.stdout);
        home.run(&format!("gen {kind}")).assert_refused(2, "read but not generated");
    }
}

#[test]
fn a_column_of_a_kind_that_is_only_read_is_chosen_last() {
    let home = Home::new();
    let uuid = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
    assert!(home.feed("annotate -", format!("owner,key\n{CUID},{uuid}\n")).lines()[1].contains("2022-02-22"));
    assert!(home.feed("annotate -", format!("owner,name\n{CUID},ann\n")).lines()[1].contains(TIME));
}

#[test]
fn a_pool_may_have_the_name_of_any_kind() {
    let home = Home::new();
    for name in ["yitter", "tid"] {
        home.run(&format!("pool create {name} ticket")).lines();
        assert_eq!(home.run(&format!("gen pool:{name} -n 2")).numbers(), [1, 2]);
        assert_eq!(home.run(&format!("pool show {name} --json")).objects()[0]["kind"], "ticket");
    }
}

/// Release 0.1 does not know these names, so it could not read a record that held one.
#[test]
fn a_pool_is_stored_by_its_layouts_text_in_the_first_format() {
    let home = Home::new();
    for name in ["hutool", "shardingsphere", "yitter", "cosid", "pgedge"] {
        home.run(&format!("pool create {name} {name} --store sqlite:ids.db")).lines();
        assert_eq!(home.run(&format!("gen pool:{name} --store sqlite:ids.db")).numbers().len(), 1);
        let file = rusqlite::Connection::open(home.path("ids.db")).unwrap();
        let query = "SELECT value FROM idwell WHERE key = ?1";
        let text: String = file.query_row(query, [format!("pool/{name}")], |row| row.get(0)).unwrap();
        let record: serde_json::Value = serde_json::from_str(&text).unwrap();
        assert_eq!(record["format"], 1);
        assert!(record["layout"].as_str().unwrap().starts_with("time:") && !text.contains(name), "{text}");
    }
}

#[test]
fn named_pools_of_twitters_bits_are_twins() {
    let home = Home::new();
    home.run("pool create orders mybatis-plus").lines();
    for twin in ["twitter", "hutool"] {
        home.run(&format!("pool create refunds {twin}")).assert_refused(2, "could issue equal IDs");
    }
}

#[test]
fn bare_presets_of_twitters_bits_lease_from_one_pool() {
    let home = Home::new();
    let generate = |name: &str| {
        home.run(&format!("gen {name} -n 50000 --field datacenter=1 --field worker=1 --wait 30s")).numbers()
    };
    let ids: HashSet<_> = std::thread::scope(|scope| {
        let runs = ["twitter", "mybatis-plus", "hutool"].map(|name| scope.spawn(move || generate(name)));
        runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
    });
    assert_eq!(ids.len(), 150_000);
    assert_eq!(home.run("pool list").lines().len(), 2, "a heading and one pool");
}
