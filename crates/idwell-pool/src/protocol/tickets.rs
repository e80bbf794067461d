//! Reserving blocks of tickets from a pool's one slot, and giving back the rest.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use idwell::internal::Run;
use idwell::{Error, ErrorKind, Result, Timestamp};

use super::stock::Stock;
use super::{Host, Keep, RACES, catalog, lost_races, new_holder, read_slot, swap_slot};
use crate::record::{LIMIT, Pool, Slot};

const FIRST_BLOCK: u64 = 32;
pub(crate) const MAX_BLOCK: u64 = 1 << 40;
/// A block should last this long. The next is fetched halfway, so an outage of half as long goes unnoticed.
const BLOCK_LIFE: Duration = Duration::from_secs(40);
/// Tickets have nothing to renew, so only a caller ends the rest.
const REST: Duration = Duration::from_secs(3600);

pub(crate) struct Tickets<H> {
    host: H,
    stock: Arc<Stock>,
    pool: Pool,
    /// The slot as this generator's last acknowledged swap left it.
    acknowledged: Option<Slot>,
    /// Whether that value was last found in place, so that a swap from it is worth trying without a read.
    is_uncontested: bool,
    /// The size of the last block, and when it came. The clock only sizes blocks.
    last_block: Option<(u64, Timestamp)>,
    /// Set when the store has gone backwards, and cleared only when the pool is advanced.
    halted: Option<Error>,
}

impl<H: Host> Tickets<H> {
    pub fn new(host: H, stock: Arc<Stock>, pool: Pool) -> Self {
        Self { host, stock, pool, acknowledged: None, is_uncontested: false, last_block: None, halted: None }
    }

    /// The slot, with the pool read after it, so that an advance seen in the one is seen in the other.
    async fn read(&mut self) -> Result<Slot> {
        let slot = read_slot(&self.host, &self.pool.name, 0).await?;
        let pool = catalog::reread(&self.host, &self.pool).await?;
        if pool.record.identity != self.pool.record.identity {
            self.stock.discard();
            self.halted = None;
        }
        self.pool = pool;
        let (reached, found) =
            (self.acknowledged.as_ref().map_or(0, |last| last.end), slot.end.max(self.pool.record.floor));
        if found < reached {
            self.stock.discard();
            let message = format!(
                "the store went backwards: {} is at {found}, and this process had reserved up to {reached}",
                self.pool.title()
            );
            let help = format!(
                "find the highest ticket in use, and run: idwell pool advance {} --past ID",
                self.pool.name
            );
            self.halted = Some(Error::new(ErrorKind::Damaged, message).with_help(help));
        }
        self.halted.clone().map_or(Ok(slot), Err)
    }

    /// Reserves `size` tickets, or fewer at the very end.
    async fn reserve(&mut self, size: u64) -> Result<Range<u64>> {
        for _ in 0..RACES {
            let guess = self.acknowledged.clone().filter(|_| std::mem::take(&mut self.is_uncontested));
            let slot = match guess {
                Some(slot) => slot,
                None => self.read().await?,
            };
            let start = slot.end.max(self.pool.record.floor);
            if start == LIMIT {
                return Err(Error::new(
                    ErrorKind::Exhausted,
                    format!("{} has issued its last ticket, 2^63 - 1", self.pool.title()),
                ));
            }
            // A new holder each time makes each reservation's record unlike any other's.
            let reserved = Slot::new(start + size.min(LIMIT - start), Some(new_holder(&self.host)));
            if swap_slot(&self.host, &self.pool.name, 0, &slot, &reserved).await? {
                let block = start..reserved.end;
                tracing::debug!(pool = self.pool.name, start, end = block.end, "reserved tickets");
                self.is_uncontested = self.acknowledged.as_ref().is_none_or(|last| last.text == slot.text);
                self.acknowledged = Some(reserved);
                return Ok(block);
            }
        }
        Err(lost_races(&self.pool))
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
        if level.is_low && !level.is_sealed {
            let size = self.stock.block.unwrap_or_else(|| self.next_size());
            let block = self.reserve(size).await?;
            self.last_block = Some((size, self.host.now()));
            self.stock.add(block, size / 2);
            self.stock.review(0);
        }
        Ok(())
    }

    /// Serves the calls that are already waiting. Nothing is kept for a later one, which must get a later ticket.
    async fn fill_orders(&mut self) -> Result<()> {
        let orders = self.stock.open_orders();
        if !orders.is_empty() {
            let mut block =
                self.reserve(orders.iter().fold(0, |sum, order| order.count.saturating_add(sum))).await?;
            for order in orders {
                let count = order.count.min(block.end - block.start);
                if count > 0 {
                    order.filled.get_or_init(|| Run { first: block.start, count, step: 1 });
                    block.start += count;
                }
            }
        }
        Ok(())
    }
}

impl<H: Host> Keep for Tickets<H> {
    async fn turn(&mut self) -> Result<Duration> {
        if self.stock.is_made_to_order() { self.fill_orders().await } else { self.restock().await }
            .map(|()| REST)
    }

    fn is_due(&self) -> bool {
        !self.stock.is_made_to_order() && self.stock.review(0).is_low
    }

    async fn release(&mut self) -> Result<()> {
        let (Some(unissued), Some(last)) = (self.stock.seal(), self.acknowledged.take()) else {
            return Ok(());
        };
        // From exactly the last acknowledged value: any other means that some later block stands above ours.
        if !unissued.is_empty()
            && swap_slot(&self.host, &self.pool.name, 0, &last, &Slot::new(unissued.start, None)).await?
        {
            tracing::debug!(pool = self.pool.name, from = unissued.start, "gave tickets back");
        }
        Ok(())
    }
}
