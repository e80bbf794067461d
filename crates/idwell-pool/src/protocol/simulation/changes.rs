//! Operators who alter, retire, move and assign among the faults, and one who tidies up after them.

use std::rc::Rc;

use idwell::{ErrorKind, Kind, Result};

use super::host::Simulated;
use super::server::STORES;
use super::world::{MS, Machine, Process, World};
use crate::protocol::relocation::{self, Destination};
use crate::protocol::{Host, alteration, assignment, catalog, creation, draft, list_slots, retirement};
use crate::record::{Pool, overlap};
use crate::{AlterOptions, AssignOptions, PoolOptions};

/// Snowflakes may go on under the second, as a twin of the retired pool.
pub const NAMES: [&str; 2] = ["ids", "twin"];
/// The most by which an alteration multiplies the window or the drift.
pub const WIDENING: u32 = 3;

/// Where a pool is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub store: &'static str,
    pub name: &'static str,
}

/// Issues on an assigned node, given the node, its first tick, and the pool's settings at the time.
pub type Owner = Box<dyn Fn(u64, i64, &Pool)>;

pub struct Operators {
    pub world: Rc<World>,
    pub kind: Kind,
    pub options: PoolOptions,
    /// As it was first created.
    pub pool: Pool,
    pub owner: Option<Owner>,
    /// Whether the pool changes its name rather than its store. No store can see a twin in another.
    pub has_twins: bool,
}

impl Operators {
    /// Every pool's record, in both stores.
    fn pools(&self) -> Vec<(Place, Pool)> {
        let places = STORES.into_iter().flat_map(|store| NAMES.map(|name| Place { store, name }));
        places.filter_map(|place| Some((place, self.world.server.borrow().pool(place)?))).collect()
    }

    /// The pool that is in service, or else any that is retired and has not gone elsewhere.
    pub fn place(&self) -> Place {
        let pools = self.pools();
        let in_service: Vec<_> = pools.iter().filter(|(_, pool)| !pool.is_retired()).collect();
        if let [(_, one), (_, other), ..] = in_service[..] {
            assert!(!overlap(one.record.nodes, other.record.nodes), "twins are in service: {in_service:#?}");
        }
        let rank = |(_, pool): &(Place, Pool)| match pool.moved() {
            None => u8::from(pool.is_retired()),
            Some(moved) => 2 + u8::from(moved.done),
        };
        let best = pools.iter().map(rank).min();
        let places: Vec<_> = pools.iter().filter(|pool| Some(rank(pool)) == best).collect();
        self.world.choose(&places).0
    }

    fn host(&self, store: &'static str) -> Simulated {
        let process = Process { is_operator: true, changes_pools: true, ..Process::default() };
        Simulated { world: Rc::clone(&self.world), process: Rc::new(process), store }
    }

    /// Runs a command until it works. An operator may also give up, and leave it half done.
    async fn insist<T>(&self, command: impl AsyncFn() -> Result<T>) -> Option<T> {
        for _ in 0..self.world.choose(&[1, 4, 12]) {
            match command().await {
                Ok(outcome) => return Some(outcome),
                Err(error) => {
                    let wait = error.retry_after().unwrap_or_default().as_micros() as u64;
                    self.world.sleep(wait.min(15_000 * MS) + self.world.within(1..100 * MS)).await;
                }
            }
        }
        None
    }

    async fn create(&self, Place { store, name }: Place) -> Result<bool> {
        let host = self.host(store);
        let draft = draft::named(&host, name, &self.kind, &self.options)?;
        creation::create(&host, &draft, false, &mut |_| ()).await
    }

    async fn alter(&self, Place { store, name }: Place, options: &AlterOptions) -> Result<bool> {
        alteration::alter(&self.host(store), name, options, &mut |_| ()).await
    }

    async fn relocate(&self, Place { store, name }: Place) -> Result<bool> {
        let there = self.host(if store == STORES[0] { STORES[1] } else { STORES[0] });
        let to = Destination { host: &there, name: "the other store", independent: false };
        relocation::relocate(&self.host(store), name, &to, &mut |_| ()).await
    }

    /// Makes one change, which may race with others.
    pub async fn change(self: Rc<Self>) {
        let (world, place) = (&self.world, self.place());
        let (event, is_done) = match world.within(0..if self.owner.is_some() { 5 } else { 3 }) {
            0 if !self.has_twins => ("moves", self.insist(async || self.relocate(place).await).await),
            0 | 1 => ("retirements", self.start_afresh(place).await),
            2 | 3 => {
                let options = self.other_settings();
                ("alterations", self.insist(async || self.alter(place, &options).await).await)
            }
            _ => ("assignments", self.lend_a_node(place).await),
        };
        world.count(if is_done.is_some() { event } else { "changes given up" }, 1);
    }

    async fn start_afresh(&self, place: Place) -> Option<bool> {
        self.insist(async || retirement::retire(&self.host(place.store), place.name).await).await?;
        let name = if self.has_twins { self.world.choose(&NAMES) } else { place.name };
        self.insist(async || self.create(Place { name, ..place }).await).await
    }

    /// The drift never falls below the first, which the servers' clocks keep to.
    fn other_settings(&self) -> AlterOptions {
        let (world, pool) = (&self.world, &self.pool);
        if pool.layout.is_none() {
            return AlterOptions::new().strict(pool.is_strict() || world.one_in(2));
        }
        let low = world.within(0..4);
        AlterOptions::new()
            .window(pool.window() * world.choose(&[1, WIDENING]))
            .max_drift(pool.max_drift() * world.choose(&[1, WIDENING]))
            .node_range(low..=world.within(low..4))
    }

    async fn lend_a_node(&self, place: Place) -> Option<bool> {
        let (world, host) = (&self.world, self.host(place.store));
        let label = format!("{:x}", host.random());
        let options = if world.one_in(2) { AssignOptions::new().node(0) } else { AssignOptions::new() };
        let (_, node, start) =
            self.insist(async || assignment::assign(&host, place.name, &label, &options).await).await?;
        let told = world.server.borrow().pool(place)?;
        world.sleep(world.within(1..1500 * MS)).await;
        self.owner.as_ref()?(node, start as i64, &told);
        let give_back = async || {
            let Place { store, name } = self.place();
            assignment::unassign(&self.host(store), name, &label).await
        };
        self.insist(give_back).await
    }

    /// One round of what is left to do once the faults have ended. True if the pool has its first settings again.
    pub async fn tidy_up(&self) -> Result<bool> {
        for (place, pool) in self.pools() {
            let host = self.host(place.store);
            for (_, slot) in list_slots(&host, &pool).await? {
                if let Some(label) = slot.label().filter(|_| pool.moved().is_none()) {
                    assignment::unassign(&host, place.name, label.text).await?;
                }
            }
        }
        for (place, pool) in self.pools() {
            if pool.moved().is_some_and(|moved| !moved.done) {
                // If it arrived, and was retired and created again there, the error says to retire that one.
                if self.relocate(place).await.is_err_and(|error| error.kind() == ErrorKind::Conflict) {
                    let Place { store, name } = self.place();
                    retirement::retire(&self.host(store), name).await?;
                }
                return Ok(false);
            }
        }
        let place = self.place();
        // An alteration can have made room for a second pool.
        if self.pools().iter().filter(|(_, pool)| !pool.is_retired()).count() > 1 {
            return retirement::retire(&self.host(place.store), place.name).await.map(|_| false);
        }
        if catalog::read_any(&self.host(place.store), place.name).await?.is_retired() {
            return self.create(place).await.map(|_| false);
        }
        let (pool, (low, high)) = (&self.pool, self.pool.record.nodes);
        let first = match pool.layout {
            Some(_) => {
                AlterOptions::new().window(pool.window()).max_drift(pool.max_drift()).node_range(low..=high)
            }
            None => AlterOptions::new().strict(pool.is_strict()),
        };
        self.alter(place, &first).await.map(|has_changed| !has_changed)
    }
}

/// The last tick that the owner of an assigned node may have used by now, if its clock is right.
pub fn last_tick_owned(world: &World, told: &Pool) -> i64 {
    let scale = told.layout.as_ref().unwrap().scale();
    scale.tick_of(world.wall(&Machine::default()).plus(told.max_drift()))
}
