//! Every ID that a pool's nodes printed, kept as runs of consecutive numbers.

use std::ops::Range;
use std::time::{Duration, Instant};

/// What one process printed.
#[derive(Debug, Default)]
pub struct Printed {
    runs: Vec<Range<u64>>,
    pub count: u64,
    /// When its first and its latest output came.
    pub heard: Option<Range<Instant>>,
    pub longest_pause: Duration,
}

impl Printed {
    pub fn push(&mut self, id: u64) {
        self.count += 1;
        match self.runs.last_mut() {
            Some(run) if run.end == id => run.end += 1,
            _ => self.runs.push(id..id + 1),
        }
    }

    /// Notes that output has just come.
    pub fn hear(&mut self) {
        let now = Instant::now();
        let heard = self.heard.get_or_insert(now..now);
        self.longest_pause = self.longest_pause.max(now - heard.end);
        heard.end = now;
    }

    pub fn has_any_in(&self, ids: &Range<u64>) -> bool {
        self.runs.iter().any(|run| run.start < ids.end && ids.start < run.end)
    }

    pub fn last(&self) -> Option<u64> {
        self.runs.last().map(|run| run.end - 1)
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Audit {
    pub ids: u64,
    /// How many IDs had been printed before, by any process.
    pub repeats: u64,
    /// How many IDs were not above the one before them in their process.
    pub out_of_order: u64,
}

pub fn audit(processes: &[Printed]) -> Audit {
    let pairs = processes.iter().flat_map(|printed| printed.runs.windows(2));
    let out_of_order = pairs.filter(|pair| pair[1].start < pair[0].end).count() as u64;
    let mut runs: Vec<_> = processes.iter().flat_map(|printed| &printed.runs).collect();
    runs.sort_unstable_by_key(|run| run.start);
    let (mut reached, mut repeats) = (0, 0);
    for run in runs {
        repeats += run.end.min(reached).saturating_sub(run.start);
        reached = run.end.max(reached);
    }
    Audit { ids: processes.iter().map(|printed| printed.count).sum(), repeats, out_of_order }
}

#[test]
fn the_audit_counts_every_repeat_and_step_back() {
    let processes = [&[1, 2, 3, 4, 9][..], &[2, 5, 8], &[4, 7, 6, 6]].map(|ids| {
        let mut printed = Printed::default();
        ids.iter().for_each(|&id| printed.push(id));
        printed
    });
    assert_eq!(audit(&processes), Audit { ids: 12, repeats: 3, out_of_order: 2 });
}
