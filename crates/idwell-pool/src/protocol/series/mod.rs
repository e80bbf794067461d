//! Reserving the numbers of a series, which has a counter for each scope and period.
//!
//! A counter is made at its first use. All that concerns every counter, such as a skip, a loss or a retirement, is in
//! the pool's record, and a reservation counts only if that record is unchanged after it.

mod calendar;
mod desk;
mod receipts;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use idwell::{Error, ErrorKind, Result};

pub(crate) use self::calendar::Calendar;
pub(super) use self::calendar::latest_period;
use self::desk::Block;
pub(crate) use self::desk::{CounterOrder, Desk};
pub(super) use self::receipts::{Receipts, testify};
use super::history::{self, Recent, View};
use super::roll_call::WATCH;
use super::{Host, Keep, RACES, Report, catalog, lost_races, random_name, tickets, witness};
use crate::record::{self, CounterId, CounterRecord, Era, LIMIT, Period, Pool, SeriesRecord, Slot};

/// How many counters share a turn, and its two confirming trips.
const PER_TURN: usize = 16;

/// Keeps a [`Desk`]'s orders filled.
pub(crate) struct Counters<H> {
    host: H,
    desk: Arc<Desk>,
    calendar: Calendar,
    pool: Pool,
    view: View,
    recent: Recent,
}

impl<H: Host> Counters<H> {
    pub fn new(host: H, desk: Arc<Desk>, calendar: Calendar, pool: Pool) -> Self {
        Self { host, desk, calendar, pool, view: View::default(), recent: Recent::default() }
    }

    /// Reads the history and the pool, and answers a roll call.
    async fn refresh(&mut self) -> Result<()> {
        self.view = history::look(&self.host).await?;
        for _ in 0..RACES {
            let pool = testify(&self.host, &self.view, &self.pool.name).await?;
            let outcome = self.adopt(pool);
            match witness::later_view(&self.host, &self.pool, &self.view).await? {
                Some(view) => self.view = view,
                None => return outcome,
            }
        }
        Err(history::moved())
    }

    /// Fails if `pool` grants nothing now. Numbers in hand go if it is stopped or changed.
    fn adopt(&mut self, pool: Pool) -> Result<()> {
        let is_stopped = witness::stop(&pool, &Slot::default(), &self.view).is_some();
        if is_stopped || pool.record.identity != self.pool.record.identity {
            self.desk.discard();
        }
        catalog::check_fits(&pool, &self.pool)?;
        self.pool = pool;
        tickets::next_ticket(&self.pool, &Slot::default(), &self.view, self.host.now()).map(drop)
    }

    /// A skip covers the missing counters only of periods up to the store's present, so no later one may be made.
    fn check_has_begun(&self, period: Period) -> Result<()> {
        let Some(clock) = &self.view.clock else { return Ok(()) };
        if period <= self.calendar.period_at(clock.latest().plus(self.pool.max_drift()))? {
            return Ok(());
        }
        let (here, there) = (self.host.now(), clock.time);
        let message = format!("this host's date is ahead of the store's ({here:.0} here, {there:.0} there)");
        Err(Error::new(ErrorKind::Clock, message).with_help("correct the clock"))
    }

    /// Swaps a block of `size` out of a counter, or fewer at the very end. It is not yet confirmed.
    async fn take_block(&mut self, id: &CounterId, size: u64) -> Result<Block> {
        self.check_has_begun(id.period)?;
        for _ in 0..RACES {
            let (key, series) =
                (id.key(&self.pool.home()), self.pool.record.series.clone().unwrap_or_default());
            let reached = self.host.memory().receipts.end_of(&self.pool.name, &key);
            let text = self.host.get(key.clone()).await?;
            let old = text.as_deref().map(|text| CounterRecord::decode(&key, text)).transpose()?;
            let start = series.next_block(id.period, old.as_ref());
            if start < reached {
                self.host.memory().receipts.doubt(&self.pool.name, &key);
                return Err(Error::new(
                    ErrorKind::Store,
                    format!("a counter of {} went backwards", self.pool.title()),
                ));
            }
            if start == LIMIT {
                let message =
                    format!("a counter of {} has issued its last number, 2^63 - 1", self.pool.title());
                return Err(Error::new(ErrorKind::Exhausted, message));
            }
            let numbers = start..start + size.min(LIMIT - start);
            let mut record =
                CounterRecord::after(old.as_ref(), &series, random_name(&self.host), numbers.end);
            if let Some(era) = self.view.change().filter(|era| record.found_in(&era.id).is_none()) {
                if record.found.is_some() {
                    history::check_era(&self.host, &era.id).await?;
                }
                record.found = Some((era.id.clone(), start));
            }
            if self.host.swap(key.clone(), text, record::encode(&record)).await? {
                return Ok(Block { key, numbers, record });
            }
        }
        Err(lost_races(&self.pool))
    }

    async fn fill(&mut self, orders: Vec<Vec<Arc<CounterOrder>>>) -> Result<()> {
        let (mut taken, mut outcome) = (Vec::new(), Ok(()));
        for orders in orders {
            let wanted = orders.iter().fold(0, |sum, order| order.count.saturating_add(sum));
            match self.take_block(&orders[0].counter, wanted.max(self.desk.block)).await {
                Ok(block) => taken.push((orders, block)),
                Err(fault) if matches!(fault.kind(), ErrorKind::Store | ErrorKind::Busy) => {
                    outcome = Err(fault);
                    break;
                }
                // Any other fault is this counter's alone.
                Err(fault) => orders.iter().for_each(|order| order.refuse(&fault)),
            }
        }
        if taken.is_empty() {
            return outcome;
        }
        let pool = catalog::confirm(&self.host, &self.pool).await?;
        history::confirm(&self.host, &self.view).await?;
        self.adopt(pool)?;
        for (orders, block) in taken {
            tracing::debug!(
                pool = self.pool.name,
                counter = block.key,
                end = block.numbers.end,
                "reserved numbers"
            );
            self.host.memory().receipts.keep(&self.pool.name, &block, orders[0].counter.period, &self.view);
            self.desk.deliver(&orders, block);
        }
        outcome
    }

    async fn give_back(&self, blocks: Vec<Block>) -> Result<()> {
        for Block { key, numbers: Range { start, end }, record } in blocks {
            self.host.memory().receipts.lower(&self.pool.name, &key, end, start);
            // From exactly the value that we wrote: any other means that some later block stands above ours.
            let lowered = record.given_back_to(random_name(&self.host), start);
            self.host.swap(key, Some(record::encode(&record)), record::encode(&lowered)).await?;
        }
        Ok(())
    }
}

impl<H: Host> Keep for Counters<H> {
    async fn turn(&mut self) -> Result<Duration> {
        let (orders, now) = (self.desk.open_orders(PER_TURN), self.host.now());
        let recent = self.recent.take(now).filter(|_| !orders.is_empty());
        if recent.is_none() {
            self.refresh().await?;
        }
        self.fill(orders).await?;
        self.recent.put(recent.unwrap_or(now));
        self.give_back(self.desk.evict()).await.map(|()| WATCH)
    }

    fn is_due(&self) -> bool {
        !self.desk.open_orders(1).is_empty()
    }

    fn report(&self) -> Report {
        let is_stopped =
            !self.pool.is_retired() && witness::stop(&self.pool, &Slot::default(), &self.view).is_some();
        Report { history_changed: self.view.change().map(Era::since), is_stopped, ..Report::default() }
    }

    async fn release(&mut self) -> Result<()> {
        // The blocks are gone from the desk, so another try would find nothing to do.
        let outcome = self.give_back(self.desk.seal()).await.map_err(Error::lasting);
        // The process may be about to end, and what it knows with it.
        if self.view.era.is_some() {
            self.refresh().await.ok();
        }
        outcome
    }
}

/// One past the highest number that any counter has reserved, or zero.
pub(super) async fn highest_counter(host: &impl Host, pool: &Pool, series: &SeriesRecord) -> Result<u64> {
    let end = |(key, text): &(String, String)| {
        Ok(series.next_block(Period::MAX, Some(&CounterRecord::decode(key, text)?)))
    };
    let counters = host.list(record::counters_prefix(&pool.home())).await?;
    counters.iter().map(end).try_fold(0, |most, end: Result<u64>| Ok(end?.max(most)))
}
