//! `idwell gen --seed`

use crate::support::{Home, assert_rising};

#[test]
fn seeded_snowflakes_repeat_rise_and_open_no_store() {
    let home = Home::new();
    let run = |seed: u64| {
        home.run(&format!("gen discord -n 10k --field worker=9 --at 2025-01-01 --over 1s --seed {seed}"))
            .numbers()
    };
    let ids = run(1);
    assert_rising(&ids);
    assert_eq!((ids.len(), &ids), (10_000, &run(1)));
    assert_ne!(ids, run(2));
    assert!(ids.iter().all(|id| id >> 17 & 31 == 9));
    assert_eq!(std::fs::read_dir(home.path("")).unwrap().count(), 0);
}

#[test]
fn a_seeded_v2_does_not_depend_on_who_runs_it() {
    assert!(Home::new().run("gen v2 --seed 1 --at 2025-01-01").lines()[0].starts_with("00000000-"));
}

#[test]
fn flags_that_a_seed_lacks_or_cannot_use_are_refused() {
    let home = Home::new();
    home.run("gen v7 --seed 1").assert_refused(2, "--at");
    home.run("gen v7 --at 2025-01-01 --over 1d").assert_refused(2, "--seed");
    home.run("gen pool:orders --seed 1 --at 2025-01-01").assert_refused(2, "real IDs");
    home.run("gen twitter --seed 1 --at 2025-01-01 --spread").assert_refused(2, "--spread");
    home.run("gen v5 --seed 1 --namespace dns --name a").assert_refused(2, "name");
}
