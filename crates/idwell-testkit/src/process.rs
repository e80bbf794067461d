//! One server process, with its folder and port.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, kill_process};

use crate::Port;
use crate::scratch::{Scratch, client, output};

/// Ends the server `$1` with the signal `$2` and removes its folder `$3`, once the pipe from the test closes.
const WATCHDOG: &str =
    r#"read -r _; kill -"$2" "$1"; kill -CONT "$1" $(pgrep -P "$1"); sleep 2; rm -rf "$3""#;

/// One member of a [`Server`](crate::Server).
#[derive(Debug)]
pub struct Process {
    state: Mutex<State>,
    /// The quickest signal that leaves nothing behind outside the folder.
    farewell: Signal,
    port: Port,
    pub(crate) scratch: Scratch,
}

#[derive(Debug)]
struct State {
    command: Command,
    running: Option<Running>,
}

#[derive(Debug)]
struct Running {
    server: Child,
    watchdog: Child,
}

impl Running {
    /// PostgreSQL's children each have a process group of their own, so they are signalled one by one.
    fn signal(&self, signal: Signal) {
        let parent = Pid::from_child(&self.server);
        // A stopped parent neither makes nor reaps children, so the list stays true.
        kill_process(parent, Signal::STOP).ok();
        let children =
            output(client("pgrep").args(["-P", &self.server.id().to_string()])).unwrap_or_default();
        for pid in children.lines().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).chain([parent]) {
            kill_process(pid, signal).ok();
        }
    }

    fn reap(mut self) {
        self.watchdog.kill().ok();
        self.watchdog.wait().ok();
        self.server.wait().ok();
    }
}

impl Process {
    pub(crate) fn new(mut command: Command, farewell: Signal, port: Port, scratch: Scratch) -> Self {
        let log = File::options().create(true).append(true).open(scratch.path("log")).unwrap();
        // Out of the terminal's reach, so that after Ctrl-C the watchdog still finds this process under its ID.
        command.stdout(log.try_clone().unwrap()).stderr(log).process_group(0);
        Self { state: Mutex::new(State { command, running: None }), farewell, port, scratch }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(ended) = state.running.take_if(|running| !matches!(running.server.try_wait(), Ok(None))) {
            ended.reap();
        }
        state
    }

    /// The port for clients.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// The process ID, unless it has ended.
    pub fn pid(&self) -> Option<u32> {
        self.state().running.as_ref().map(|running| running.server.id())
    }

    /// Starts it unless it runs. [`Server::revive`](crate::Server::revive) also waits until it answers.
    pub fn start(&self) {
        let mut state = self.state();
        if state.running.is_none() {
            let server = state.command.spawn().unwrap();
            let mut watchdog = client("sh");
            watchdog.args(["-c", WATCHDOG, "watchdog", &server.id().to_string()]);
            watchdog.arg(self.farewell.as_raw().to_string()).arg(self.scratch.root());
            watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
            state.running = Some(Running { server, watchdog: watchdog.spawn().unwrap() });
        }
    }

    /// Ends it and its children with SIGKILL.
    pub fn kill(&self) {
        if let Some(running) = self.state().running.take() {
            running.signal(Signal::KILL);
            running.reap();
        }
    }

    /// Stops it and its children with SIGSTOP.
    pub fn pause(&self) {
        self.state().running.iter().for_each(|running| running.signal(Signal::STOP));
    }

    /// Undoes [`Process::pause`].
    pub fn resume(&self) {
        self.state().running.iter().for_each(|running| running.signal(Signal::CONT));
    }

    /// All that it has logged.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.scratch.path("log")).unwrap_or_default()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.resume();
        if let Some(running) = self.state().running.take() {
            kill_process(Pid::from_child(&running.server), self.farewell).ok();
            running.reap();
        }
    }
}
