//! Commands that run to their end.

use idwell_testkit::wait_until;

use crate::ledger::Printed;
use crate::node::idwell;

/// More than any test loses.
pub const SKIP: &str = "--skip 1000000M";

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    /// Both streams.
    pub said: String,
    stdout: String,
}

pub fn run(url: &str, line: &str) -> Ran {
    let output = idwell(url, line).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code(), said: format!("{stdout}{stderr}"), stdout }
}

/// Runs `line` until it exits with `code` and says `words`.
#[track_caller]
pub fn await_answer(url: &str, line: &str, code: i32, words: &str) {
    wait_until(&format!("{line} exits {code} and says {words:?}"), || {
        let ran = run(url, line);
        assert!(matches!(ran.code, Some(0 | 3)), "{ran:?}");
        // Each try is a new process and a login, which would load the machine.
        std::thread::sleep(std::time::Duration::from_millis(100));
        ran.code == Some(code) && ran.said.contains(words)
    });
}

impl Ran {
    #[track_caller]
    pub fn assert(self, code: i32, words: &str) -> Self {
        assert!(self.code == Some(code) && self.said.contains(words), "{self:?}");
        self
    }

    pub fn ids(&self) -> Printed {
        let mut printed = Printed::default();
        self.stdout.lines().for_each(|line| printed.push(line.parse().unwrap()));
        printed
    }
}
