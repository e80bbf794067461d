//! Keeping backfilled Snowflakes clear of those that pools issue.

use idwell::backfill::Backfill;
use idwell::internal::issuing::IntegerLayout;
use idwell::{Error, Kind, Result, Timestamp};

use crate::live::run;
use crate::protocol::{catalog, list_slots};
use crate::record::{Pool, overlap};
use crate::{Connection, connect};

/// How a message names the issuer of a bare layout's IDs, which has no pool name.
const LOCAL: &str = "the store local";

/// Refuses the rows of a [`Backfill`] whose Snowflake could repeat one that a pool has issued or may issue.
///
/// A pool issues IDs on the node numbers of its [range](crate::PoolInfo::node_range), for times from its
/// [first floor](crate::PoolInfo::first_floor) on. A row is safe if it is older than that, or if the backfill's node is
/// outside the range. On a node that is [assigned](Connection::assign), rows from the assignment's start to the present
/// are safe too: for a node that was never leased, that is usually every row. A retired pool, or a node that has left
/// a range, stands in the way only for the time of its use.
///
/// It cannot tell whom an assigned node belongs to. Pin only one that was assigned for this backfill: any other owner
/// may have issued the same IDs.
///
/// The pools are read once, by [`new`](Self::new), so one that is created later is not seen.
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
    limits: Vec<Limit>,
}

/// A stretch of time for which `issuer` may issue IDs on `node`.
#[derive(Clone, Debug)]
struct Limit {
    from: Timestamp,
    /// None if it has no end.
    until: Option<Timestamp>,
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
        let (target, pools) = match (to, store) {
            (Kind::Pool(name), Some(store)) => (Some(store.read(name)?), every_pool(store)?),
            (Kind::Pool(_), None) => {
                return Err(Error::argument(format!(
                    "a backfill to {to} needs the store that holds the pool"
                )));
            }
            _ if to.integer_layout().is_some() => (None, with_local_pools(store)?),
            _ => (None, Vec::new()),
        };
        let kind = target.as_ref().map_or_else(|| to.clone(), Pool::kind);
        let Some((node, layout)) = Backfill::on_node(&kind, fields)?.node().zip(IntegerLayout::of(&kind))
        else {
            return Ok(Self { kind, limits: Vec::new() });
        };
        let place = Place { layout: &layout, node };
        let mut limits = match target.zip(store) {
            Some((target, store)) => place.limits_for_pool(store, &target, &pools)?,
            // A generator for a bare layout may start on any node at any moment, so the present is always a limit.
            None => {
                pools.iter().filter_map(|pool| place.leased_by(pool)).chain([place.present(LOCAL)]).collect()
            }
        };
        limits.extend(pools.iter().flat_map(|pool| place.spent_by(pool)));
        limits.sort_by_key(|limit| limit.from);
        Ok(Self { kind, limits })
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
        let covers = |limit: &&Limit| limit.from <= time && limit.until.is_none_or(|until| time < until);
        let Some(Limit { from, until, node, issuer }) = self.limits.iter().find(covers) else {
            return Ok(());
        };
        let when = match until {
            Some(until) => format!("may have issued on node {node} from {from} to {until}"),
            None => format!("may issue on node {node} from {from} on"),
        };
        Err(Error::id(format!("an ID for {time} could repeat one from {issuer}, which {when}")).with_help(
            "backfill to a pool, and pin a node that was never leased: one from idwell pool assign NAME backfill, \
             or one that the --node-range of every such pool leaves out",
        ))
    }
}

/// The IDs that a backfill makes.
#[derive(Clone, Copy)]
struct Place<'a> {
    layout: &'a IntegerLayout,
    node: u64,
}

impl Place<'_> {
    fn limit(self, pool: &Pool, from: u64, until: Option<u64>) -> Limit {
        let issuer = if pool.is_named() { pool.title() } else { LOCAL.into() };
        let time_of = |tick| self.layout.scale().time_of(tick);
        Limit { from: time_of(from), until: until.map(time_of), node: self.node, issuer }
    }

    fn present(self, issuer: &str) -> Limit {
        let scale = self.layout.scale();
        Limit {
            from: scale.time_of(scale.tick_of(Timestamp::now())),
            until: None,
            node: self.node,
            issuer: issuer.into(),
        }
    }

    /// None unless `pool` may lease this node, here or in the store that it was moved to.
    fn leased_by(self, pool: &Pool) -> Option<Limit> {
        let is_alike = pool.layout.as_ref().is_some_and(|layout| layout.key() == self.layout.key());
        let has_node = is_alike && overlap(pool.record.nodes, (self.node, self.node));
        // Advancing a pool lifts its floor above IDs that it has issued, so only the first floor is below them all.
        (has_node && (!pool.is_retired() || pool.moved().is_some()))
            .then(|| self.limit(pool, pool.record.first_floor, None))
    }

    fn spent_by(self, pool: &Pool) -> impl Iterator<Item = Limit> {
        let met = pool.spent().filter(move |spent| spent.meets(Some(self.layout), (self.node, self.node)));
        met.map(move |spent| self.limit(pool, spent.from, spent.until))
    }

    /// If `target` has the node, no other pool in service matters: one that has it too was created as independent, so
    /// its IDs never meet these. Otherwise the node may belong to a pool that shares the ID space with `target`.
    fn limits_for_pool(self, store: &Connection, target: &Pool, pools: &[Pool]) -> Result<Vec<Limit>> {
        let Some(leased) = self.leased_by(target) else {
            return Ok(pools
                .iter()
                .filter(|pool| pool.is_named())
                .filter_map(|pool| self.leased_by(pool))
                .collect());
        };
        let slots = run(list_slots(&store.host, target))?;
        let label = slots.iter().find(|(node, _)| *node == self.node).and_then(|(_, slot)| slot.label());
        Ok(match label.filter(|label| label.is_confirmed) {
            // It can be unassigned at any moment, and leased from then on.
            Some(label) => vec![
                self.limit(target, target.record.first_floor, Some(label.start)),
                self.present(&leased.issuer),
            ],
            None => vec![leased],
        })
    }
}

/// Retired pools too. Unlike [`Connection::pools`], this fails if even one cannot be read.
fn every_pool(store: &Connection) -> Result<Vec<Pool>> {
    run(catalog::list_any(&store.host))?.into_iter().map(|(_, pool)| pool).collect()
}

/// The pools of `store`, and those of `local`, which is the store that a bare layout's generators use.
fn with_local_pools(store: Option<&Connection>) -> Result<Vec<Pool>> {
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
