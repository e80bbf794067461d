use crate::support::{Home, finish};

#[test]
fn a_pool_is_created_listed_shown_and_read_back() {
    let home = Home::new();
    assert!(
        home.run("pool create orders discord --node-range 32-63")
            .stderr
            .contains("unique on this host alone")
    );
    assert_eq!(home.run("pool create orders discord --node-range 32-63").status, Some(0));
    home.run("pool create orders discord").assert_refused(2, "already exists with --node-range 32-63");
    home.run("pool create refunds discord").assert_refused(2, "--independent");

    let id = home.run("gen pool:orders").numbers()[0];
    assert_eq!(
        home.run(&format!("inspect {id} --as pool:orders --json")).objects()[0]["readings"][0]["fields"]["worker"],
        "1"
    );
    assert!(home.run("pool list").lines()[1].contains("0 of 32"));
    assert_eq!(home.run("pool show orders --json").objects()[0]["kind"], "discord");
    home.run("pool show absent").assert_refused(2, "no pool");
}

#[test]
fn tickets_count_on_across_runs_and_advances() {
    let home = Home::new();
    home.run("pool create invoices ticket --past 999").lines();
    assert_eq!(home.run("gen pool:invoices -n 5000").numbers(), (1000..6000).collect::<Vec<_>>());
    assert_eq!(home.run("gen pool:invoices -n 2 --block 1").numbers(), [6000, 6001]);
    home.run("pool advance invoices").assert_refused(2, "--past");
    home.run("pool advance invoices --past 9000").lines();
    assert_eq!(home.run("gen pool:invoices").numbers(), [9001]);
}

#[test]
fn a_file_that_is_not_ours_is_left_untouched() {
    let home = Home::new();
    std::fs::write(home.path("notes.db"), "someone's notes\n".repeat(100)).unwrap();
    rusqlite::Connection::open(home.path("app.db"))
        .unwrap()
        .execute_batch("CREATE TABLE users (id)")
        .unwrap();
    for (name, words) in [("notes.db", "not a database"), ("app.db", "another program's")] {
        let before = std::fs::read(home.path(name)).unwrap();
        home.run(&format!("pool create a twitter --store sqlite:{name}")).assert_refused(3, words);
        home.run(&format!("gen pool:a --store sqlite:{name}")).assert_refused(3, words);
        assert_eq!(std::fs::read(home.path(name)).unwrap(), before);
    }
}

#[test]
fn a_store_that_cannot_be_written_says_so() {
    let home = Home::new();
    home.run("pool create a twitter --store sqlite:absent/ids.db").assert_refused(3, "must be writable");
    std::fs::write(home.path(".local"), "").unwrap();
    home.run("gen snowflake").assert_refused(3, "must be writable");
}

#[test]
fn only_the_local_store_has_unnamed_pools_and_it_is_no_default_in_kubernetes() {
    let home = Home::new();
    home.run("gen snowflake --store sqlite:ids.db").assert_refused(2, "idwell pool create NAME snowflake");
    home.run("gen pool:a --store sqlite:ids.db").assert_refused(2, "no such file");
    assert!(!home.path("ids.db").exists());
    finish(home.command("gen snowflake").env("KUBERNETES_SERVICE_HOST", "127.0.0.1"))
        .assert_refused(2, "--store");
    assert_eq!(
        finish(home.command("gen snowflake --store local").env("KUBERNETES_SERVICE_HOST", "127.0.0.1"))
            .numbers()
            .len(),
        1
    );
}

#[test]
fn a_mistyped_name_is_answered_with_the_nearest_before_the_advice_to_create_it() {
    let home = Home::new();
    for pool in ["orders", "order-lines", "a"] {
        home.run(&format!("pool create {pool} ticket")).lines();
    }
    for command in ["gen pool:odrers", "pool show order"] {
        home.run(command).assert_refused(2, r#"did you mean "orders"? If not, check the name"#);
    }
    for far in ["invoices", "b"] {
        assert!(!home.run(&format!("gen pool:{far}")).stderr.contains("did you mean"));
    }
}
