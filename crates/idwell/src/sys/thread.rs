//! Threads whose start and end no fork can interrupt. A child that inherited either could not start its own.
//!
//! - To reuse a stack, glibc's `pthread_create` frees the old thread's storage for loaded libraries, such as a Python
//!   extension, and only then forgets it. A child forked in between reuses the same stack, and frees it again.
//! - In a Rust program, the standard library takes one global lock just before a thread's closure and just after it.
//!   A child forked at either moment finds it locked for good.

use std::cell::Cell;
use std::io;

use super::fork::Hold;

thread_local! {
    /// Dropped with the thread's other locals, which is after the standard library's last step.
    static ENDING: Cell<Option<Hold>> = const { Cell::new(None) };
}

/// Holds off forks from its drop to the thread's end, after a panic too.
struct HoldAtEnd;

impl Drop for HoldAtEnd {
    fn drop(&mut self) {
        // Locals are dropped from the last used. This is its first use, so the hold ends before other code's run.
        ENDING.with(|ending| ending.set(Some(Hold::take())));
    }
}

/// Starts a detached thread. It waits for a fork that is under way, so it must not be called in `hold_forks`.
///
/// # Errors
/// If the operating system refuses.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let starting = Hold::take();
    let run = move || {
        drop(starting);
        let _ending = HoldAtEnd;
        work();
    };
    std::thread::Builder::new().name(name.into()).spawn(run).map(drop)
}
