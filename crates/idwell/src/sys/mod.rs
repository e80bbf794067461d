//! All that touches the operating system or the processor: clocks, seeds, forks and threads.
#![allow(unsafe_code)]

pub(crate) mod clock;
mod cycles;
pub(crate) mod entropy;
pub(crate) mod fork;
mod stopwatch;
pub(crate) mod thread;
pub(crate) mod vectors;

/// Fills `seed` from the operating system.
///
/// Going on without entropy would mean guessable, repeatable IDs, so this is the one place that panics.
pub(crate) fn seed(seed: &mut [u8]) {
    getrandom::fill(seed).expect("the operating system gave no random bytes");
}
