//! Blocks of tickets for clients. Requests that wait for one pool share a reservation, and so do not race for its slot.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use idwell::Result;
use tokio::sync::oneshot;

use super::{ERRAND_TIME, ERRANDS, Service};

/// Pools share these few queues, so that blocks leave half of the errands to renewals.
#[derive(Default)]
pub(super) struct BlockQueues([Queue; ERRANDS / 2]);

#[derive(Default)]
struct Queue {
    orders: Mutex<Vec<Order>>,
    /// Held during a reservation.
    turn: tokio::sync::Mutex<()>,
}

struct Order {
    pool: String,
    count: u64,
    reply: oneshot::Sender<Result<Range<u64>>>,
}

impl BlockQueues {
    fn of(&self, pool: &str) -> &Queue {
        let mut hasher = DefaultHasher::new();
        pool.hash(&mut hasher);
        &self.0[hasher.finish() as usize % self.0.len()]
    }
}

impl Queue {
    fn add(&self, order: Order) {
        self.orders.lock().unwrap_or_else(PoisonError::into_inner).push(order);
    }

    /// The orders for `pool` whose callers still wait.
    fn take(&self, pool: &str) -> Vec<Order> {
        let mut orders = self.orders.lock().unwrap_or_else(PoisonError::into_inner);
        orders.retain(|order| !order.reply.is_closed());
        orders.extract_if(.., |order| order.pool == pool).collect()
    }
}

impl Service {
    /// `count` tickets that were reserved after this call began, or fewer when the pool runs out.
    pub async fn block(self: &Arc<Self>, pool: &str, count: u64) -> Result<Range<u64>> {
        let (reply, answer) = oneshot::channel();
        self.blocks.of(pool).add(Order { pool: pool.into(), count, reply });
        // It may serve other callers too, so it must not end when this one hangs up.
        tokio::spawn(Arc::clone(self).fill_orders(pool.into()));
        let answer = tokio::time::timeout(ERRAND_TIME, answer).await;
        answer.ok().and_then(|answer| answer.ok()).unwrap_or_else(|| Err(self.silence(ERRAND_TIME)))
    }

    async fn fill_orders(self: Arc<Self>, pool: String) {
        let queue = self.blocks.of(&pool);
        let _turn = queue.turn.lock().await;
        let mut orders = queue.take(&pool).into_iter();
        // Only a pool that runs out goes round again, to tell the rest so.
        while orders.len() > 0 {
            let (name, total) = (pool.clone(), orders.as_slice().iter().map(|order| order.count).sum());
            match self.errand(move |store| store.lend_block(&name, total)).await {
                Ok(Range { mut start, end }) => {
                    while let Some(order) = (start < end).then(|| orders.next()).flatten() {
                        let block = start..end.min(start + order.count);
                        start = block.end;
                        order.reply.send(Ok(block)).ok();
                    }
                }
                Err(error) => orders.by_ref().for_each(|order| drop(order.reply.send(Err(error.clone())))),
            }
        }
    }
}
