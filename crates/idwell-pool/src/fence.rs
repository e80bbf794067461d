//! Keeping backfilled Snowflakes clear of those that pools issue.

use idwell::backfill::Backfill;
use idwell::internal::issuing::IntegerLayout;
use idwell::{Error, Kind, Result, Timestamp};

use crate::{Connection, PoolInfo, connect};

/// How a message names the issuer of a bare layout's IDs, which has no pool name.
const LOCAL: &str = "the store local";

/// Refuses the rows of a [`Backfill`] whose Snowflake could repeat one that a pool has issued or may issue.
///
/// A pool issues IDs on the node numbers of its [range](PoolInfo::node_range), for times from its
/// [first floor](PoolInfo::first_floor) on. A row is safe if it is older than that, or if the backfill's node is
/// outside the range. The pools are read once, by [`new`](Self::new), so one that is created later is not seen.
///
/// ```
/// # #[cfg(feature = "sqlite")] {
/// use idwell::backfill::Backfill;
/// use idwell_pool::{BackfillFence, Kind, Layout, PoolOptions, Timestamp};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let url = format!("sqlite:{}/ids.db", folder.path().display());
/// let store = idwell_pool::connect(&url)?;
/// store.create("orders", &Layout::TWITTER.into(), &PoolOptions::new())?;
///
/// let fields = [("datacenter", 0), ("worker", 7)];
/// let fence = BackfillFence::new(&Kind::Pool("orders".into()), &fields, Some(&store))?;
/// let mut rows = Backfill::on_node(fence.kind(), &fields)?;
///
/// // This row is older than the pool, so the pool cannot issue its ID.
/// let created = "2020-01-01".parse()?;
/// fence.check(created)?;
/// rows.push("42", created)?;
/// assert_eq!(rows.finish()?.iter().len(), 1);
///
/// // A generator may be issuing on this node right now.
/// assert!(fence.check(Timestamp::now()).is_err());
/// # }
/// # Ok::<(), idwell_pool::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BackfillFence {
    kind: Kind,
    /// None if nothing that was read can issue on the backfill's node.
    limit: Option<Limit>,
}

/// The time from which `issuer` may issue IDs on `node`.
#[derive(Clone, Debug)]
struct Limit {
    from: Timestamp,
    node: u64,
    issuer: String,
}

impl BackfillFence {
    /// Reads the pools that could issue the same IDs as a backfill to `to`, on the node that `fields` name.
    ///
    /// Give the backfill the same `fields`. What is refused depends on `to`:
    ///
    /// | `to` | Rows that are refused |
    /// |---|---|
    /// | a [`Kind::Pool`] in `store` | Those that the pool may issue. On a node outside its range, those that another named pool of that layout in `store` may issue |
    /// | a Snowflake's layout | Those that any pool of that layout may issue, in `store` or in the store `local`; and all from the present on, since a generator on `local` may take any node |
    /// | any other kind | None, and no store is read |
    ///
    /// The store `local` is read only if its file exists and the feature `sqlite` is on. Nothing is written.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a pool without a `store`, and those of
    /// [`Backfill::on_node`] and [`Connection::pool`]. Any pool in those stores that cannot be read is an error, since
    /// it might issue the same IDs.
    pub fn new(to: &Kind, fields: &[(impl AsRef<str>, u64)], store: Option<&Connection>) -> Result<Self> {
        let (target, mut pools) = match (to, store) {
            (Kind::Pool(name), Some(store)) => (Some(store.pool(name)?), every_pool(store)?),
            (Kind::Pool(_), None) => {
                return Err(Error::argument(format!(
                    "a backfill to {to} needs the store that holds the pool"
                )));
            }
            _ if to.integer_layout().is_some() => (None, with_local_pools(store)?),
            _ => (None, Vec::new()),
        };
        let kind = target.as_ref().map_or(to, |pool| &pool.kind).clone();
        pools.retain(|pool| packing(&pool.kind) == packing(&kind));
        let limit = match (Backfill::on_node(&kind, fields)?.node(), &target) {
            (None, _) => None,
            (Some(node), Some(target)) => Limit::for_pool(target, &pools, node),
            (Some(node), None) => Limit::for_layout(&kind, &pools, node),
        };
        Ok(Self { kind, limit })
    }

    /// The kind to give to [`Backfill::on_node`]: a pool's layout, or any other kind as it was given.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// Checks the creation time of a row, before it is added to the backfill. It asks no store.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if an ID for `time` could repeat one that a generator issues.
    pub fn check(&self, time: Timestamp) -> Result<()> {
        match &self.limit {
            Some(Limit { from, node, issuer }) if time >= *from => Err(Error::id(format!(
                "an ID for {time} could repeat one from {issuer}, which may issue on node {node} from its floor, {from}"
            ))
            .with_help("backfill to a pool, and pin a node that the --node-range of every such pool leaves out")),
            _ => Ok(()),
        }
    }
}

impl Limit {
    /// None if `node` is outside the pool's range.
    fn of(pool: &PoolInfo, node: u64) -> Option<Self> {
        // Advancing a pool lifts its floor above IDs that it has issued, so only the first floor is below them all.
        let from = pool.first_floor.filter(|_| pool.node_range.contains(&node))?;
        let issuer = pool.name.as_ref().map_or(LOCAL.into(), |name| format!("pool {name:?}"));
        Some(Self { from, node, issuer })
    }

    /// If `target` has the node, no other pool matters: one that has it too was created as independent, so its IDs
    /// never meet these. Otherwise the node may belong to a pool that shares the ID space with `target`.
    fn for_pool(target: &PoolInfo, alike: &[PoolInfo], node: u64) -> Option<Self> {
        Self::of(target, node).or_else(|| {
            let named = alike.iter().filter(|pool| pool.name.is_some());
            named.filter_map(|pool| Self::of(pool, node)).min_by_key(|limit| limit.from)
        })
    }

    /// A generator for a bare layout may start on any node at any moment, so the present is always a limit.
    fn for_layout(kind: &Kind, alike: &[PoolInfo], node: u64) -> Option<Self> {
        let scale = IntegerLayout::of(kind)?.scale();
        let from = scale.time_of(scale.tick_of(Timestamp::now()));
        let present = Self { from, node, issuer: LOCAL.into() };
        alike.iter().filter_map(|pool| Self::of(pool, node)).chain([present]).min_by_key(|limit| limit.from)
    }
}

/// Unlike [`Connection::pools`], this fails if even one pool cannot be read.
fn every_pool(store: &Connection) -> Result<Vec<PoolInfo>> {
    store.each_pool()?.into_iter().collect()
}

/// The pools of `store`, and those of `local`, which is the store that a bare layout's generators use.
fn with_local_pools(store: Option<&Connection>) -> Result<Vec<PoolInfo>> {
    let mut pools = Vec::new();
    let is_store_local = store.is_some_and(|store| store.local_path().is_some());
    // Where `local` has no file, it has issued nothing.
    if !is_store_local
        && let Ok(local) = connect("local")
        && local.local_path().is_some_and(|path| path.exists())
    {
        pools = every_pool(&local)?;
    }
    if let Some(store) = store {
        pools.extend(every_pool(store)?);
    }
    Ok(pools)
}

/// A key that is equal for two layouts that make the same IDs, whatever their fields are called.
fn packing(kind: &Kind) -> Option<String> {
    Some(IntegerLayout::of(kind)?.key())
}
