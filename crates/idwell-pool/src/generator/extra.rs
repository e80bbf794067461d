//! When a lane beyond the first may have a connection of its own.
//!
//! A server may allow only a few. The main link comes first, since the callers, the witness and the first lane have no
//! other. So an extra lane connects only once the main link has just answered, and hangs up when that link cannot.

use std::time::{Duration, Instant};

use idwell::internal::process::random_u64;

use super::rota::{GLANCE, Rota};
use crate::live::{Live, run};
use crate::protocol::Host;

/// The pauses after the server has turned a lane away, which double from the first to the last.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LAST_PAUSE: Duration = Duration::from_secs(32);

pub(super) struct Extra {
    main: Live,
    /// Whether the lane's own link has yet to be seen working: at the start, and after a fault.
    pub has_failed: bool,
}

impl Extra {
    pub fn beside(main: &Live) -> Self {
        Self { main: main.clone(), has_failed: true }
    }

    /// If so, the lane takes no more turns until it has been through [`connect`](Self::connect). One that fails every
    /// request at once would be the quickest to come back for more.
    pub fn is_in_doubt(&self) -> bool {
        self.has_failed || self.main.link.has_failed()
    }

    /// Waits until the main link works, and then `own` on a link of its own. Returns false if the lane is to end first.
    pub fn connect(&mut self, own: &mut Live, rota: &Rota) -> bool {
        rota.hand_over();
        let answers = |host: &Live| run(host.store_time()).is_ok();
        // The main link's fault may have been that of one row.
        if !self.has_failed && answers(&self.main) {
            return true;
        }
        let (mut pause, mut next_try) = (FIRST_PAUSE, Instant::now());
        loop {
            *own = self.main.on_a_new_link();
            // While the main link fails, the first lane tries it. More requests would only queue behind those.
            if next_try <= Instant::now() && !self.main.link.has_failed() && answers(&self.main) {
                if answers(own) {
                    self.has_failed = false;
                    return true;
                }
                // PostgreSQL counts a login that it is about to refuse, so lanes in step would shut each other out.
                next_try = Instant::now() + pause + pause * (random_u64() % 256) as u32 / 256;
                pause = LAST_PAUSE.min(2 * pause);
            }
            std::thread::sleep(GLANCE);
            if rota.dismisses_an_extra_lane() {
                return false;
            }
        }
    }
}
