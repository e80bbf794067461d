//! Keeping backfilled Snowflakes clear of those that pools issue.

use idwell::internal::IntegerLayout;
use idwell::{Error, Kind, Result, Timestamp};
use idwell_pool::{Connection, PoolInfo};

use crate::store::StoreFlags;

/// What a backfill makes, and the pools that could issue the same.
pub struct Pools {
    /// Never a pool's name.
    pub kind: Kind,
    target: Option<PoolInfo>,
    /// Every pool in sight that packs its IDs as `kind` does.
    alike: Vec<PoolInfo>,
}

/// The time from which a node's IDs are a pool's to issue.
pub struct Fence {
    from: Timestamp,
    node: u64,
    owner: String,
}

impl Pools {
    pub fn read(to: &Kind, store: &StoreFlags) -> Result<Self> {
        let (target, mut alike) = match to {
            Kind::Pool(name) => {
                let store = store.connect()?;
                (Some(store.pool(name)?), every_pool(&store)?)
            }
            // A bare layout leases from `local` alone. Where that has no file, it has issued nothing.
            _ if to.integer_layout().is_some() => {
                let local = idwell_pool::connect("local").ok();
                let local = local.filter(|store| store.local_path().is_some_and(|path| path.exists()));
                let mut pools = local.map_or(Ok(Vec::new()), |store| every_pool(&store))?;
                // A pool in the store that the user named issues the same IDs as the bare layout.
                if store.is_stated() {
                    pools.extend(every_pool(&store.connect()?)?);
                }
                (None, pools)
            }
            _ => (None, Vec::new()),
        };
        let kind = target.as_ref().map_or(to, |pool| &pool.kind).clone();
        alike.retain(|pool| packing(&pool.kind) == packing(&kind));
        Ok(Self { kind, target, alike })
    }

    pub fn fence(&self, node: u64) -> Option<Fence> {
        // An advance lifts the floor above IDs that were issued, so only the first floor is below them all.
        let fence_of = |pool: &PoolInfo| {
            let from = pool.first_floor.filter(|_| pool.node_range.contains(&node))?;
            let owner = pool.name.as_ref().map_or("the store local".into(), |name| format!("pool {name:?}"));
            Some(Fence { from, node, owner })
        };
        let earliest = |fences: &mut dyn Iterator<Item = Fence>| fences.min_by_key(|fence| fence.from);
        match &self.target {
            // Pools that share a node were declared independent. A node outside the range may be a sibling's.
            Some(pool) => fence_of(pool).or_else(|| {
                earliest(&mut self.alike.iter().filter(|pool| pool.name.is_some()).filter_map(fence_of))
            }),
            None => {
                let scale = IntegerLayout::new(&self.kind.integer_layout()?).ok()?.scale();
                let from = scale.time_of(scale.tick_of(Timestamp::now()));
                let present = Fence { from, node, owner: "the store local".into() };
                earliest(&mut self.alike.iter().filter_map(fence_of).chain([present]))
            }
        }
    }
}

/// A pool that cannot be read might be one that issues the same IDs, so it is an error here.
fn every_pool(store: &Connection) -> Result<Vec<PoolInfo>> {
    store.each_pool()?.into_iter().collect()
}

fn packing(kind: &Kind) -> Option<String> {
    Some(IntegerLayout::new(&kind.integer_layout()?).ok()?.key())
}

impl Fence {
    pub fn check(&self, time: Timestamp) -> Result<()> {
        let Self { from, node, owner } = self;
        if time < *from {
            return Ok(());
        }
        Err(Error::id(format!(
            "an ID for {time} could repeat one from {owner}, which may issue on node {node} from its floor, {from}"
        ))
        .with_help("backfill to a pool, and pin a node that the --node-range of every such pool leaves out"))
    }
}
