//! The thread that keeps a connection a witness to its tickets after their generators have closed.

use std::time::Duration;

use crate::live::{Live, run};
use crate::protocol::Host;
use crate::protocol::roll_call::{WATCH, answer};
use crate::thread::spawn;

const RETRY: Duration = Duration::from_secs(1);

/// Starts it, unless it runs or would have nothing to say. It ends some seconds after the connection is dropped.
pub(crate) fn start(host: &Live) {
    if !host.memory().needs_watcher() {
        return;
    }
    let upgrade = host.downgrade();
    let started = spawn("idwell-witness", move || {
        std::thread::sleep(WATCH);
        // The connection is not kept alive through a sleep.
        while let Some(answered) = upgrade().map(|host| run(answer(&host))) {
            std::thread::sleep(if answered.is_ok() { WATCH } else { RETRY });
        }
    });
    if let Err(error) = started {
        tracing::warn!(%error, "cannot watch the store for lost tickets");
    }
}
