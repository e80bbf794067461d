//! Running the binary in a scratch home folder.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

pub struct Home(tempfile::TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `line` is split at spaces; add an argument that has one with `arg`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_idwell"));
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path())
            .env_clear()
            .env("HOME", self.0.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        finish(&mut self.command(line))
    }

    pub fn feed(&self, line: &str, input: impl AsRef<[u8]>) -> Outcome {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        wait(child)
    }
}

pub fn finish(command: &mut Command) -> Outcome {
    wait(command.spawn().unwrap())
}

pub fn wait(child: Child) -> Outcome {
    let output = child.wait_with_output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    let outcome =
        Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) };
    assert!(!outcome.stderr.contains("panicked"), "{}", outcome.stderr);
    outcome
}

impl Outcome {
    #[track_caller]
    pub fn lines(&self) -> Vec<&str> {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout.lines().collect()
    }

    #[track_caller]
    pub fn numbers(&self) -> Vec<u64> {
        self.lines().iter().map(|line| line.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn objects(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Asserts the status, that nothing was printed, and that the message has `words`.
    #[track_caller]
    pub fn assert_refused(&self, status: i32, words: &str) {
        assert_eq!((self.status, self.stdout.as_str()), (Some(status), ""), "{}", self.stderr);
        assert!(self.stderr.contains(words), "{words:?} is not in: {}", self.stderr);
    }
}

#[track_caller]
pub fn assert_rising<T: Ord + std::fmt::Debug>(ids: &[T]) {
    assert!(ids.len() > 1);
    assert_eq!(ids.windows(2).find(|pair| pair[0] >= pair[1]), None);
}
