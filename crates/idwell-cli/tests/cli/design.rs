//! `explain` and `plan`.

use crate::support::{Home, assert_rising};

#[test]
fn the_diagram_is_to_scale() {
    let outcome = Home::new().run("explain twitter");
    let expected = [
        "twitter  63 bits",
        "  ┌─┬─────────────────────────────────────────────────────────────┐",
        "  │…│                            time                             │",
        "  ├─┴─────────────────┬─────────┬─────────┬───────────────────────┤",
        "  │       time        │datacent…│ worker  │       sequence        │",
        "  └───────────────────┴─────────┴─────────┴───────────────────────┘",
        "  bits        unused 1, time 41, datacenter 5, worker 5, sequence 12",
    ];
    assert_eq!(outcome.lines()[..expected.len()], expected);
    assert!(outcome.stdout.contains("4,096,000 IDs a second"));
}

#[test]
fn every_kind_and_the_widest_layouts_can_be_shown() {
    let home = Home::new();
    let layouts =
        ["time:64,epoch=0,tick=1d", "time:64,random:58,epoch=0,tick=1d", "time:1,sequence:63,epoch=0"];
    for kind in idwell::Kind::built_in().map(|kind| kind.to_string()).chain(layouts.map(String::from)) {
        assert!(
            home.run(&format!("explain {kind} --count 2^100"))
                .lines()
                .iter()
                .any(|line| line.contains("odds"))
        );
    }
    assert!(!home.path(".local").exists());
}

#[test]
fn odds_come_with_their_assumption() {
    let home = Home::new();
    let about = home.run("explain ksuid --count 2^64 --json").objects().remove(0);
    assert_eq!(about["count"], "18446744073709551616");
    assert!((about["collision_probability"].as_f64().unwrap() - 0.393_469).abs() < 1e-6);
    assert!(about["collision_assumption"].as_str().unwrap().contains("one second"));
    assert!(home.run("explain v4 --count 2^46").stdout.contains("4.66e-10"));
}

#[test]
fn a_plans_command_makes_a_pool_with_its_limits() {
    let home = Home::new();
    let plan = home.run("plan --nodes 16 --rate 10k --years 50 --js --json").objects().remove(0);
    home.run(plan["command"].as_str().unwrap().strip_prefix("idwell ").unwrap()).lines();
    assert_rising(&home.run("gen pool:ids -n 100").numbers());
    let about = home.run("explain pool:ids --json").objects().remove(0);
    for member in ["layout", "nodes", "ids_per_second", "ends"] {
        assert_eq!(about[member], plan[member]);
    }
    assert_eq!(about["fits"]["javascript"]["answer"], "yes");
}

#[test]
fn plans_at_the_extremes_can_be_generated() {
    for needs in [
        "1 --rate 1 --years 0.001",
        "2^36 --rate 1 --years 1",
        "1 --rate 2^37 --years 1",
        "1 --rate 1 --years 10000",
    ] {
        let home = Home::new();
        let plan = home.run(&format!("plan --nodes {needs} --json")).objects().remove(0);
        assert_rising(&home.run(&format!("gen {} -n 2", plan["layout"].as_str().unwrap())).numbers());
    }
}

#[test]
fn needs_that_do_not_fit_are_told_what_to_give_up() {
    let (home, call) = (Home::new(), "plan --nodes 200 --rate 50k --years 30 --js");
    for words in ["1 bit is missing", "lower the nodes to 128", "as strings"] {
        home.run(call).assert_refused(1, words);
    }
    let outcome = home.run(&format!("{call} --json"));
    assert_eq!((outcome.status, &outcome.objects()[0]["missing_bits"]), (Some(1), &1.into()));
    home.run("plan --nodes 2^63 --rate 2^63 --years 10000").assert_refused(1, "several needs");
}

#[test]
fn bad_calls_name_their_fault() {
    let home = Home::new();
    for (call, words) in [
        ("explain nonesuch", "no kind"),
        ("explain pool:absent", "absent"),
        ("explain v4 --count 2^128", "below 2^128"),
        ("explain v4 --mermaid --json", "cannot be used with"),
        ("plan --nodes 0 --rate 1 --years 1", "nodes cannot be 0"),
        ("plan --nodes 1 --rate 1 --years -1", "-1.0 years"),
        ("plan --nodes 1 --rate 1 --years inf", "inf years"),
    ] {
        home.run(call).assert_refused(2, words);
    }
}

#[test]
fn the_diagrams_in_the_docs_are_current() {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/layouts.md")).unwrap();
    let (home, mut checked) = (Home::new(), 0);
    for section in page.split("\n### `").skip(1) {
        let kind = section.split('`').next().unwrap();
        let block = format!("```mermaid\n{}```", home.run(&format!("explain {kind} --mermaid")).stdout);
        assert!(section.contains(&block), "the diagram of {kind} should be:\n{block}");
        checked += 1;
    }
    assert!(checked > 0);
    assert_eq!(checked, page.matches("```mermaid").count());
}
