//! A progress bar for long work, shown only where it cannot get among the results.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Work that ends sooner than this shows nothing.
const DELAY: Duration = Duration::from_millis(300);

pub struct Progress {
    bar: ProgressBar,
    /// When to begin drawing, until it has begun.
    due: Option<Instant>,
}

impl Progress {
    /// Counts IDs on their way to a file.
    pub fn of_ids(total: u64) -> Self {
        Self::new(total, "{wide_bar} {human_pos} of {human_len} IDs, {eta} left", true)
    }

    /// Counts the bytes of a file that is being read.
    pub fn of_bytes(total: u64, prints_meanwhile: bool) -> Self {
        Self::new(total, "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left", prints_meanwhile)
    }

    fn new(total: u64, template: &str, prints_meanwhile: bool) -> Self {
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
            .with_style(
                ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
            )
            .with_finish(ProgressFinish::AndClear);
        let is_shown = std::io::stderr().is_terminal() && (!prints_meanwhile || output_is_a_file());
        Self { bar, due: is_shown.then(|| Instant::now() + DELAY) }
    }

    pub fn advance(&mut self, amount: u64) {
        if self.due.take_if(|due| *due <= Instant::now()).is_some() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(amount);
    }

    /// Clears the bar, from any thread.
    pub fn eraser(&self) -> impl FnOnce() + Send + use<> {
        let bar = self.bar.downgrade();
        move || bar.upgrade().iter().for_each(ProgressBar::finish_and_clear)
    }
}

/// A pipe may lead back to the terminal, as it does through `less`.
#[cfg(unix)]
fn output_is_a_file() -> bool {
    use std::os::fd::AsFd;
    let file = std::io::stdout().as_fd().try_clone_to_owned().map(std::fs::File::from);
    file.and_then(|file| file.metadata()).is_ok_and(|metadata| metadata.is_file())
}

#[cfg(not(unix))]
fn output_is_a_file() -> bool {
    !std::io::stdout().is_terminal()
}
