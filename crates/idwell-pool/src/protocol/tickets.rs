//! Reserving blocks of tickets from a pool's one slot, and giving back the rest.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use idwell::internal::issuing::Run;
use idwell::{Error, ErrorKind, Result, Timestamp};

use super::history::{self, Recent, View};
use super::roll_call::{self, WATCH};
use super::stock::Stock;
use super::witness::{self, Evidence, Reached};
use super::{Host, Keep, RACES, Report, catalog, grant, lost_races, new_holder, swap_slot};
use crate::record::{self, Era, LIMIT, Pool, Slot};

const FIRST_BLOCK: u64 = 32;
pub(crate) const MAX_BLOCK: u64 = 1 << 40;
/// A block should last this long. The next is fetched halfway, so an outage of half as long goes unnoticed.
const BLOCK_LIFE: Duration = Duration::from_secs(40);

pub(crate) struct Tickets<H> {
    host: H,
    stock: Arc<Stock>,
    pool: Pool,
    view: View,
    recent: Recent,
    /// When the pool was last read.
    read_at: Timestamp,
    /// The slot as this generator's last acknowledged swap left it.
    acknowledged: Option<Slot>,
    /// The era of that swap.
    acknowledged_in: Option<String>,
    reached: Reached,
    /// Whether that value was last found in place, so that a swap from it is worth trying without a read.
    is_uncontested: bool,
    /// The size of the last block, and when it came. The clock only sizes blocks.
    last_block: Option<(u64, Timestamp)>,
    /// Whether the last try at a reservation failed.
    is_failing: bool,
    /// Whether the pool waits to be advanced.
    is_stopped: bool,
    /// Counts this generator among its connection's witnesses.
    _enlisted: Arc<()>,
}

/// Fails while the store may have lost tickets of the pool, and nobody has answered for them.
pub(super) fn check_no_doubt(pool: &Pool, slot: &Slot, view: &View, now: Timestamp) -> Result<()> {
    witness::stop(pool, slot, view).or_else(|| roll_call::pause(pool, view, now)).map_or(Ok(()), Err)
}

/// The first ticket that a reservation on `slot` would get, or why there can be none now.
pub(super) fn next_ticket(pool: &Pool, slot: &Slot, view: &View, now: Timestamp) -> Result<u64> {
    catalog::check_in_service(pool)?;
    check_no_doubt(pool, slot, view, now)?;
    match pool.next_block(slot.end) {
        LIMIT => Err(Error::new(
            ErrorKind::Exhausted,
            format!("{} has issued its last ticket, 2^63 - 1", pool.title()),
        )),
        next => Ok(next),
    }
}

/// Reserves a block for a client to issue. To this connection, it is that of a generator which used it up and closed.
pub(crate) async fn lend(host: impl Host, pool: Pool, size: u64) -> Result<Range<u64>> {
    let mut tickets = Tickets::new(host, Arc::new(Stock::new(Some(size))), pool);
    let block = tickets.reserve(size).await?;
    tickets.host.memory().keep(&tickets.pool.name, tickets.reached);
    Ok(block)
}

impl<H: Host> Tickets<H> {
    pub fn new(host: H, stock: Arc<Stock>, pool: Pool) -> Self {
        Self {
            read_at: host.now(),
            _enlisted: host.memory().enlist(),
            host,
            stock,
            pool,
            view: View::default(),
            recent: Recent::default(),
            acknowledged: None,
            acknowledged_in: None,
            reached: Reached::default(),
            is_uncontested: false,
            last_block: None,
            is_failing: false,
            is_stopped: false,
        }
    }

    async fn look(&mut self) -> Result<()> {
        self.view = history::look(&self.host).await?;
        Ok(())
    }

    /// The slot, checked against all that this process knows. Tickets in hand go if the pool is stopped or changed.
    async fn read(&mut self) -> Result<Slot> {
        self.is_uncontested = false;
        for _ in 0..RACES {
            let evidence = Evidence::gather(&self.host, &self.pool, &self.view).await?;
            if evidence.pool.record.identity != self.pool.record.identity {
                self.stock.discard();
            }
            catalog::check_fits(&evidence.pool, &self.pool)?;
            (self.pool, self.read_at) = (evidence.pool.clone(), self.host.now());
            let outcome = witness::testify(&self.host, &self.view, evidence, &mut self.reached).await;
            let is_stopped = |slot| witness::stop(&self.pool, slot, &self.view).is_some();
            self.is_stopped = match &outcome {
                _ if self.pool.is_retired() => false,
                Ok(Some(slot)) => is_stopped(slot),
                _ => self.is_stopped || self.reached.is_lost(),
            };
            if self.is_stopped {
                self.stock.discard();
            }
            let Some(slot) = outcome? else { continue };
            match witness::later_view(&self.host, &self.pool, &self.view).await? {
                Some(view) => self.view = view,
                None => return Ok(slot),
            }
        }
        Err(lost_races(&self.pool))
    }

    /// Reserves `size` tickets, or fewer at the very end.
    async fn reserve(&mut self, size: u64) -> Result<Range<u64>> {
        self.is_failing = true;
        let now = self.host.now();
        let recent = self.recent.take(now);
        if recent.is_none() {
            self.look().await?;
        }
        for _ in 0..RACES {
            let may_guess = std::mem::take(&mut self.is_uncontested)
                && self.reached.is_cleared_in(self.view.era_id())
                && (self.read_at..self.read_at.plus(WATCH)).contains(&now);
            let slot = match self.acknowledged.clone().filter(|_| may_guess) {
                Some(slot) => slot,
                None => self.read().await?,
            };
            let start = next_ticket(&self.pool, &slot, &self.view, self.host.now())?;
            // A new holder each time makes each reservation's record unlike any other's.
            let reserved = Slot::new(start + size.min(LIMIT - start), Some(new_holder(&self.host)));
            if grant(&self.host, &self.view, &self.pool, 0, &slot, &reserved).await? {
                let block = start..reserved.end;
                tracing::debug!(pool = self.pool.name, start, end = block.end, "reserved tickets");
                self.is_uncontested = self.acknowledged.as_ref().is_none_or(|last| last.text == slot.text);
                (self.acknowledged, self.acknowledged_in) =
                    (Some(reserved), self.view.era_id().map(String::from));
                // An empty block stands in nobody's way: a give-back may rightly take the end below it.
                if !block.is_empty() {
                    self.reached = Reached::new(block.end, &self.view);
                }
                self.recent.put(recent.unwrap_or(now));
                self.is_failing = false;
                return Ok(block);
            }
        }
        Err(lost_races(&self.pool))
    }

    /// A turn with nothing to reserve: it answers a roll call, and finds out whether a reservation would work.
    async fn watch(&mut self) -> Result<()> {
        if self.is_failing {
            // A store that can be read may still refuse to write, so only a reservation clears the fault.
            return self.reserve(0).await.map(drop);
        }
        self.recent = Recent::default();
        self.look().await?;
        let slot = self.read().await?;
        next_ticket(&self.pool, &slot, &self.view, self.host.now()).map(drop)
    }

    /// The size that would last [`BLOCK_LIFE`] at the recent rate, within half and eight times the last.
    fn next_size(&self) -> u64 {
        let by_rate = self.last_block.map_or(FIRST_BLOCK, |(size, since)| {
            let lasted_ms = self.host.now().since(since).as_millis().max(1);
            ((u128::from(size) * BLOCK_LIFE.as_millis() / lasted_ms) as u64).clamp(size / 2, size * 8)
        });
        by_rate.max(self.stock.take_wanted()).clamp(FIRST_BLOCK, MAX_BLOCK)
    }

    async fn restock(&mut self) -> Result<()> {
        let level = self.stock.review(0);
        if level.is_sealed {
            return Ok(());
        }
        if !level.is_low {
            return self.watch().await;
        }
        let size = self.stock.block.unwrap_or_else(|| self.next_size());
        let block = self.reserve(size).await?;
        self.last_block = Some((size, self.host.now()));
        self.stock.add(block, size / 2);
        self.stock.review(0);
        Ok(())
    }

    /// Serves the calls that are already waiting. Nothing is kept for a later one, which must get a later ticket.
    async fn fill_orders(&mut self) -> Result<()> {
        let orders = self.stock.open_orders();
        if orders.is_empty() {
            return self.watch().await;
        }
        let mut block =
            self.reserve(orders.iter().fold(0, |sum, order| order.count.saturating_add(sum))).await?;
        for order in orders {
            let count = order.count.min(block.end - block.start);
            if count > 0 {
                order.filled.get_or_init(|| Run { first: block.start, count, step: 1 });
                block.start += count;
            }
        }
        Ok(())
    }
}

impl<H: Host> Keep for Tickets<H> {
    async fn turn(&mut self) -> Result<Duration> {
        if self.stock.is_made_to_order() { self.fill_orders().await } else { self.restock().await }
            .map(|()| WATCH)
    }

    fn is_due(&self) -> bool {
        if self.stock.is_made_to_order() {
            !self.stock.open_orders().is_empty()
        } else {
            self.stock.review(0).is_low
        }
    }

    fn report(&self) -> Report {
        let history_changed = self.view.change().map(Era::since);
        Report { history_changed, is_stopped: self.is_stopped, ..Report::default() }
    }

    async fn release(&mut self) -> Result<()> {
        let unissued = self.stock.seal().filter(|unissued| !unissued.is_empty());
        let Some(last) = self.acknowledged.clone() else { return Ok(()) };
        // Give-backs, ours and then others', can rightly bring the end down to what was issued.
        let issued = if self.stock.is_made_to_order() { last.end } else { self.stock.issued_below() };
        self.host.memory().keep(&self.pool.name, self.reached.lowered_to(issued));
        let mut outcome = Ok(());
        if unissued.is_some() {
            // A read can be tried again, so it is the one to find out whether the store is there.
            outcome = match self.view.era {
                Some(_) => self.look().await,
                None => self.host.get(record::slot_key(&self.pool.home(), 0)).await.map(drop),
            };
        }
        // After a failover a lost block may stand above ours, and an operator's skip must count from our end.
        let is_same_era = self.acknowledged_in.as_deref() == self.view.era_id();
        if let Some(unissued) = unissued.filter(|_| outcome.is_ok() && is_same_era) {
            // Sent once at most: a failover could undo it, and a second would then give back what another has issued.
            self.acknowledged = None;
            // From exactly the last acknowledged value: any other means that some later block stands above ours.
            match swap_slot(&self.host, &self.pool, 0, &last, &Slot::new(unissued.start, None)).await {
                Ok(true) => {
                    tracing::debug!(pool = self.pool.name, from = unissued.start, "gave tickets back");
                    return Ok(());
                }
                Ok(false) => {}
                // It may have happened all the same.
                Err(error) => {
                    (self.reached, outcome) = (self.reached.lowered_to(issued), Err(error.lasting()))
                }
            }
        }
        // The process may be about to end, and what it knows with it. A failover may be just why the swap failed.
        if self.look().await.is_ok() {
            self.read().await.ok();
        }
        outcome
    }
}
