//! One `idwell gen` process, with a network of its own.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::Duration;

use idwell_testkit::{Proxy, Server, wait_until, with_clock};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use crate::ledger::Printed;

/// `line` is split at spaces.
pub fn idwell(url: &str, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_idwell"));
    command.args(line.split_whitespace()).env_clear().env("IDWELL_STORE", url);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[derive(Clone, Copy, Debug)]
pub struct Role {
    pub arguments: &'static str,
    /// How long it waits for an ID before it gives up.
    pub wait: &'static str,
    /// What follows the store's URL.
    pub options: &'static str,
    /// The pause after each read of its output, without which tickets would take all the processors.
    pub rest: Duration,
    /// How far its clock is ahead.
    pub offset_ms: i64,
}

impl Role {
    pub const fn flakes(arguments: &'static str) -> Self {
        Self { arguments, wait: "10m", options: "", rest: Duration::ZERO, offset_ms: 0 }
    }

    pub const fn tickets(arguments: &'static str) -> Self {
        Self { rest: Duration::from_millis(10), ..Self::flakes(arguments) }
    }
}

pub struct Node {
    pub role: Role,
    child: Child,
    proxies: Vec<Proxy>,
    printed: Arc<Mutex<Printed>>,
    reader: Option<JoinHandle<()>>,
}

impl Node {
    /// `first` picks the member of a cluster that heads its URL.
    pub fn start(server: &dyn Server, role: Role, first: usize) -> Self {
        let mut proxies: Vec<_> = server.ports().into_iter().map(Proxy::to).collect();
        proxies.rotate_left(first % server.members().len());
        let url = server.url_at(&proxies.iter().map(Proxy::port).collect::<Vec<_>>()) + role.options;
        let mut command = idwell(&url, &format!("gen {} -n 1000000M --wait {}", role.arguments, role.wait));
        if role.offset_ms != 0 {
            with_clock(&mut command, &format!("{:+}", role.offset_ms as f64 / 1000.0));
        }
        let mut child = command.spawn().unwrap();
        let (output, printed) = (child.stdout.take().unwrap(), Arc::default());
        let shared = Arc::clone(&printed);
        let reader = Some(std::thread::spawn(move || read(output, role.rest, &shared)));
        Self { role, child, proxies, printed, reader }
    }

    pub fn printed(&self) -> MutexGuard<'_, Printed> {
        self.printed.lock().unwrap()
    }

    pub fn network(&self, change: impl Fn(&Proxy)) {
        self.proxies.iter().for_each(change);
    }

    pub fn harmed(&self) -> usize {
        self.proxies.iter().map(Proxy::harmed).sum()
    }

    /// No fault of the run is reason for a node to give up.
    pub fn assert_running(&mut self) {
        if let Some(status) = self.child.try_wait().unwrap() {
            let complaints = self.complaints();
            panic!("{:?} ended by itself with {status}: {complaints}", self.role);
        }
    }

    pub fn stop(&self) {
        self.signal(Signal::STOP);
        let change = waitpid(Some(Pid::from_child(&self.child)), WaitOptions::UNTRACED).unwrap();
        assert!(change.is_some_and(|(_, status)| status.stopped()), "{:?} did not stop", self.role);
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn end(mut self, signal: Signal) -> Printed {
        self.assert_running();
        self.signal(signal);
        let (status, complaints) = (self.child.wait().unwrap(), self.complaints());
        assert_eq!(status.signal(), Some(signal.as_raw()), "{complaints}");
        assert!(!complaints.contains("panicked"), "{complaints}");
        self.take_printed()
    }

    /// Waits until it gives up because its pool is stopped.
    pub fn await_stop(&mut self) -> Printed {
        wait_until("a node finds its pool stopped", || self.child.try_wait().unwrap().is_some());
        let (status, complaints) = (self.child.wait().unwrap(), self.complaints());
        assert!(status.code() == Some(3) && complaints.contains("pool advance"), "{status}: {complaints}");
        self.take_printed()
    }

    fn take_printed(&mut self) -> Printed {
        self.reader.take().unwrap().join().unwrap();
        std::mem::take(&mut self.printed())
    }

    fn complaints(&mut self) -> String {
        let mut text = String::new();
        self.child.stderr.take().unwrap().read_to_string(&mut text).unwrap();
        text
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// A last line without its end was cut short by a signal, and is no ID.
fn read(output: ChildStdout, rest: Duration, printed: &Mutex<Printed>) {
    let (mut output, mut id) = (BufReader::with_capacity(16 << 10, output), 0);
    while let bytes @ [_, ..] = output.fill_buf().unwrap() {
        let mut printed = printed.lock().unwrap();
        printed.hear();
        for &byte in bytes {
            match byte {
                b'0'..=b'9' => id = id * 10 + u64::from(byte - b'0'),
                b'\n' => printed.push(std::mem::take(&mut id)),
                _ => panic!("a node printed {:?}", char::from(byte)),
            }
        }
        drop(printed);
        let length = bytes.len();
        output.consume(length);
        std::thread::sleep(rest);
    }
}
