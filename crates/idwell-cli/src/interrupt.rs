//! Ending tidily on Ctrl-C or SIGTERM.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static BUSY: AtomicBool = AtomicBool::new(false);

/// Runs `work`, which an interrupt lets finish if it is quick.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    BUSY.store(true, SeqCst);
    if INTERRUPTED.load(SeqCst) {
        BUSY.store(false, SeqCst);
        yield_to_interrupt();
    }
    let result = work();
    BUSY.store(false, SeqCst);
    result
}

/// Never returns once an interrupt has come: the process is about to end by that signal.
pub fn yield_to_interrupt() {
    while INTERRUPTED.load(SeqCst) {
        std::thread::park();
    }
}

/// Has `tidy` run at the first Ctrl-C or SIGTERM, after which the process ends by that signal, as shells expect.
///
/// It runs on a thread of its own, since the main one may be stuck writing to a full pipe.
#[cfg(unix)]
pub fn on_signal(tidy: impl FnOnce() + Send + 'static) {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use std::time::{Duration, Instant};

    // Without the handler the signal still ends the process, and the slot frees by itself.
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        let signal = signals.forever().next().unwrap_or(SIGTERM);
        INTERRUPTED.store(true, SeqCst);
        tidy();
        let start = Instant::now();
        while BUSY.load(SeqCst) && start.elapsed() < Duration::from_millis(200) {
            std::thread::sleep(Duration::from_millis(1));
        }
        signal_hook::low_level::emulate_default_handler(signal).ok();
        std::process::exit(128 + signal);
    });
}

#[cfg(not(unix))]
pub fn on_signal(_: impl FnOnce() + Send + 'static) {}
