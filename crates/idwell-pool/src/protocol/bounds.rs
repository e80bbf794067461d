//! How far a Snowflake span may reach, and so where it is safe to start when the store has lost some.
//!
//! These rules rest on clocks: the old server's and the new one's must be within the pool's drift of each other.

use std::time::Duration;

use idwell::internal::issuing::IntegerLayout;
use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Timestamp};

use super::history::View;
use crate::record::Pool;
use crate::store::StoreTime;

#[derive(Clone, Copy)]
pub(super) struct Bounds<'a> {
    pub pool: &'a Pool,
    pub layout: &'a IntegerLayout,
}

impl Bounds<'_> {
    /// How far past the store's clock a span may end. Its holder's clock may be a drift ahead, and its IDs another.
    fn reach(self, (window, max_drift): (Duration, Duration), resolution: Duration) -> Duration {
        // A span has two ticks at least, and one more is for rounding.
        let tick = self.layout.scale().tick();
        window.max(2 * tick) + tick + 2 * max_drift + resolution
    }

    /// The cap: no span that is granted after `view` ends later.
    pub fn cap(self, view: &View) -> i64 {
        let settings = (self.pool.window(), self.pool.max_drift());
        let cap = |clock: &StoreTime| {
            self.layout.scale().tick_of(clock.time.plus(self.reach(settings, clock.resolution)))
        };
        view.clock.as_ref().map_or(i64::MAX, cap)
    }

    /// The bar: the first tick that no span granted before `time` can cover, by this server or another, and under any
    /// settings that the pool has had.
    pub fn bar_from(self, time: Timestamp, view: &View) -> i64 {
        let (resolution, widest) =
            (view.clock.as_ref().map_or(Duration::ZERO, |clock| clock.resolution), self.pool.widest());
        self.layout.scale().tick_of(time.plus(self.reach(widest, resolution) + widest.1)).max(0)
    }

    /// The bar of the last change of history, or zero.
    pub fn bar(self, view: &View) -> i64 {
        view.change().map_or(0, |era| self.bar_from(era.since(), view))
    }

    /// Whether a span that ends at `end` has not lapsed on any server, so that nobody can have taken its slot.
    pub fn is_running(self, end: i64, clock: &StoreTime) -> bool {
        self.layout.scale().time_of(end) > clock.latest().plus(self.pool.max_drift())
    }

    /// A stored tick, which cannot usefully be past the layout's end.
    pub fn tick(self, stored: u64) -> i64 {
        stored.min(self.layout.end_tick() as u64) as i64
    }

    /// How long until a clock that reads `now` may issue at `tick`.
    fn until_in_reach(self, tick: i64, now: Timestamp) -> Duration {
        let scale = self.layout.scale();
        scale.time_of(tick - scale.ticks_in(self.pool.max_drift())).since(now)
    }

    /// Why no new span can begin yet, if a raised floor or a change of history is the reason.
    pub fn pause(self, view: &View, now: Timestamp) -> Option<Error> {
        let (record, bar) = (&self.pool.record, self.bar(view));
        let after_advance = (record.floor > record.first_floor).then(|| {
            (
                self.until_in_reach(self.tick(record.floor), now),
                "it was advanced, or starts above a retired or moved pool".to_owned(),
            )
        });
        let after_change = view.change().zip(view.clock.as_ref()).map(|(era, clock)| {
            // Until then, a holder whose span was lost may still write itself back.
            let by_store = self.layout.scale().time_of(bar).since(clock.time.plus(self.pool.max_drift()));
            let cause = format!("the store's history changed at {:.0}, as at a failover", era.since());
            (by_store.max(self.until_in_reach(bar, now)), cause)
        });
        let (wait, cause) =
            after_advance.into_iter().chain(after_change).max().filter(|(wait, _)| !wait.is_zero())?;
        let message = format!(
            "{} starts no new span for {}, until {:.0}, because {cause}",
            self.pool.title(),
            rough(wait),
            now.plus(wait)
        );
        let help = if wait > 2 * self.reach(self.pool.widest(), Duration::from_secs(1)) {
            "that is longer than the usual pause: unless it was advanced past an ID of that time, or follows a pool \
             with a longer window, correct the clock"
        } else {
            "wait: it skips the ticks that an earlier reservation could cover, and then resumes by itself"
        };
        Some(Error::new(ErrorKind::Clock, message).with_help(help).with_retry_after(wait))
    }
}
