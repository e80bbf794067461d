//! Several real processes on one store, and the ways in which they end.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use idwell_testkit::with_clock;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Home, assert_rising, finish, wait};

const SOLO: &str = "pool create solo time:41,sequence:12,epoch=2025-01-01";

/// A generator that has printed some IDs, and is about to be stuck on its full pipe.
fn running(home: &Home) -> (Child, Vec<u64>) {
    let mut child = home.command("gen pool:solo -n 1000M").spawn().unwrap();
    let lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    let ids = lines.take(10_000).map(|line| line.unwrap().parse().unwrap()).collect();
    (child, ids)
}

#[test]
fn processes_that_start_together_on_a_new_store_repeat_nothing() {
    let home = Home::new();
    let runs: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..6)
            .map(|_| {
                scope.spawn(|| {
                    home.run("gen time:41,worker:1,sequence:12,epoch=2025-01-01 -n 50k --wait 60s").numbers()
                })
            })
            .collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    runs.iter().for_each(|ids| assert_rising(ids));
    assert_eq!(runs.iter().flatten().collect::<HashSet<_>>().len(), 300_000);
}

#[test]
fn the_slot_comes_back_on_an_interrupt_a_termination_or_a_closed_pipe() {
    let home = Home::new();
    home.run(SOLO).lines();
    for signal in [Some(Signal::INT), Some(Signal::TERM), None] {
        let (mut child, ids) = running(&home);
        assert_eq!(home.run("pool show solo --json").objects()[0]["slots"][0]["pid"], child.id());
        home.run("gen pool:solo --wait 100ms").assert_refused(3, "is full");
        match signal {
            Some(signal) => {
                kill_process(Pid::from_child(&child), signal).unwrap();
                assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
            }
            None => {
                drop(child.stdout.take());
                let outcome = wait(child);
                assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
            }
        }
        assert_rising(&[ids, home.run("gen pool:solo --wait 100ms").numbers()].concat());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_restart_after_a_kill_and_a_step_back_repeats_nothing() {
    let home = Home::new();
    home.run(&format!("{SOLO} --window 1s")).lines();
    let (mut child, mut ids) = running(&home);
    child.kill().unwrap();
    child.wait().unwrap();
    ids.extend(finish(with_clock(&mut home.command("gen pool:solo -n 10k --wait 60s"), "-1s")).numbers());
    ids.extend(finish(with_clock(&mut home.command("gen pool:solo -n 10k"), "-4s")).numbers());
    finish(with_clock(&mut home.command("gen pool:solo"), "-8h")).assert_refused(3, "the clock is");
    ids.extend(home.run("gen pool:solo").numbers());
    assert_rising(&ids);
}
