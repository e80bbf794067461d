//! A process's view of the world: a store at the far end of a bad network, and its own machine's clock.

use std::cell::Cell;
use std::rc::Rc;

use idwell::{Error, ErrorKind, Result, Timestamp};

use super::world::{MS, Machine, Process, World};
use crate::protocol::memory::Memory;
use crate::protocol::roll_call::{self, WATCH};
use crate::protocol::{Host, Keep, RETRY};
use crate::record::{POOLS, Pool, Slot};
use crate::store::StoreTime;

const TIMEOUT: u64 = 400 * MS;

#[derive(Clone)]
pub struct Simulated {
    pub world: Rc<World>,
    pub process: Rc<Process>,
    /// One of [`STORES`](super::server::STORES).
    pub store: &'static str,
}

impl Simulated {
    /// Sends `request` to the store, which carries it out in one step, at some time, once, twice or never.
    async fn call<T: 'static>(&self, request: impl Fn(&World) -> T + 'static) -> Result<T> {
        let world = &self.world;
        let (mut there, mut back, mut again) =
            (Some(world.within(1..8 * MS)), Some(world.within(1..8 * MS)), None);
        let slow = || Some(world.within(50 * MS..2000 * MS));
        if self.process.machine.cut_until.get() > world.time() {
            there = None;
        } else if world.one_in(world.trouble.get()) {
            let event;
            (event, there, back, again) = world.choose(&[
                ("lost requests", None, back, None),
                ("late requests", slow(), back, None),
                ("repeated requests", there, back, slow()),
                ("lost replies", there, None, None),
                ("late replies", there, slow(), None),
            ]);
            world.count(event, 1);
        }
        let round_trip = there.zip(back).map(|(there, back)| there + back).filter(|&trip| trip < TIMEOUT);
        let reply = Rc::new(Cell::new(None));
        if let Some(there) = there {
            let (store, reply) = (Rc::clone(world), Rc::clone(&reply));
            world.spawn(None, async move {
                store.sleep(there).await;
                reply.set(Some(request(&store)));
                if let Some(again) = again {
                    // A request on its way may reach the next primary, but no connection reaches both.
                    let timeline = store.server.borrow().timeline();
                    store.sleep(again).await;
                    if timeline == store.server.borrow().timeline() {
                        request(&store);
                    }
                }
            });
        }
        world.sleep(round_trip.unwrap_or(TIMEOUT)).await;
        round_trip.and_then(|_| reply.take()).ok_or_else(|| Error::new(ErrorKind::Store, "no answer"))
    }

    /// Asks for a turn, as a caller does that runs short.
    pub fn wake_keeper(&self) {
        if let Some(keeper) = self.process.resting.take() {
            self.world.wake(keeper, 1);
        }
    }

    /// Takes turns until the generator closes, as a keeper's thread does. Its connection may then watch on.
    pub fn start_keeper(&self, mut work: impl Keep + 'static) {
        let (host, Self { world, process, .. }) = (self.clone(), self.clone());
        self.world.spawn(Some(&self.process), async move {
            while !process.is_closing.get() {
                let rest = work.turn().await.ok();
                if !process.is_closing.get() && (rest.is_none() || !work.is_due()) {
                    process.resting.set(rest.map(|_| world.current_task()));
                    world.sleep(rest.unwrap_or(RETRY).as_micros() as u64).await;
                    process.resting.set(None);
                }
            }
            work.release().await.ok();
            let mut rest = WATCH;
            while !process.has_left.get() && host.memory().is_witness() {
                world.sleep(rest.as_micros() as u64).await;
                rest = roll_call::answer(&host).await.map_or(RETRY, |()| WATCH);
            }
        });
    }
}

impl Host for Simulated {
    async fn get(&self, key: String) -> Result<Option<String>> {
        let key = format!("{}{key}", self.store);
        self.call(move |world| world.server.borrow().records.get(&key).cloned()).await
    }

    async fn list(&self, prefix: String) -> Result<Vec<(String, String)>> {
        let store = self.store;
        self.call(move |world| {
            let server = world.server.borrow();
            let own = server.records.iter().filter_map(|(key, text)| Some((key.strip_prefix(store)?, text)));
            own.filter(|(key, _)| key.starts_with(&prefix))
                .map(|(key, text)| (key.into(), text.clone()))
                .collect()
        })
        .await
    }

    async fn swap(&self, key: String, old: Option<String>, new: String) -> Result<bool> {
        // Either would cost an operator's work or a long pause, so neither may happen without cause.
        let is_mark = if key.starts_with(POOLS) && !self.process.is_operator {
            let series = Pool::decode("", &new).unwrap().record.series;
            assert!(series.is_some_and(|series| series.loss.is_some()), "a holder advanced the pool");
            true
        } else {
            Slot::decode(&key, Some(new.clone())).is_ok_and(|slot| slot.loss.is_some())
        };
        if is_mark {
            assert!(self.world.server.borrow().has_lost_writes, "marked a loss where there was none");
            self.world.count("marks", 1);
        }
        let (key, changes_pools) = (format!("{}{key}", self.store), self.process.changes_pools);
        self.call(move |world| {
            let mut server = world.server.borrow_mut();
            let is_swapped = server.swap(world.time(), &key, old.as_ref(), &new);
            if is_swapped && changes_pools {
                server.replicate();
            }
            is_swapped
        })
        .await
    }

    async fn store_time(&self) -> Result<Option<StoreTime>> {
        if self.world.server.borrow().resolution.is_none() {
            return Ok(None);
        }
        self.call(|world| world.server.borrow().read_clock(world.clock_us(&Machine::default()))).await
    }

    fn now(&self) -> Timestamp {
        self.world.wall(&self.process.machine)
    }

    fn random(&self) -> u64 {
        self.world.random()
    }

    fn process(&self) -> (String, u32) {
        // Containers do share a host name and PID, and nothing may depend on their differing.
        ("host".into(), 1)
    }

    fn memory(&self) -> &Memory {
        &self.process.memory
    }
}
