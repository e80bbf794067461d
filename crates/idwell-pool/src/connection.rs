//! A store, and what can be done with its pools.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use idwell::internal::issuing::IntegerLayout;
use idwell::internal::process::random_u64;
use idwell::{Error, ErrorKind, Kind, Layout, Result, Timestamp};

use crate::generator::Crew;
use crate::live::{Live, run};
use crate::protocol::history::{self, View};
use crate::protocol::series::Calendar;
use crate::protocol::{RETRY, catalog, creation, draft, standing};
use crate::record::{Pool, is_unreadable};
use crate::store::Address;
use crate::suggestion::Names;
use crate::{Generator, OpenOptions, PoolInfo, PoolOptions, Series};

/// How long each request of a call on a [`Connection`] may take.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Names a store. Nothing is opened until it is first used.
///
/// | URL | Feature | Store |
/// |---|---|---|
/// | `local` | `sqlite` | a file in the user's state folder; unique among that user's processes on this host |
/// | `sqlite:PATH` | `sqlite` | unique among the processes that share the file |
/// | `postgres://USER:PASSWORD@HOST:PORT/DATABASE`, or `postgresql://` | `postgres` | PostgreSQL, directly or through PgBouncer |
/// | `mysql://USER:PASSWORD@HOST:PORT/DATABASE` | `mysql` | MySQL or MariaDB |
/// | `etcd://HOST:PORT,HOST:PORT`, or `etcds://` for TLS | `etcd` | an etcd cluster |
///
/// Add `?schema=NAME` on PostgreSQL, to keep the table out of the way of migration tools. A server that keeps every
/// write through a failover can be given `?failover=lossless`, which turns off the pause after one.
///
/// # Errors
/// [`InvalidArgument`](ErrorKind::InvalidArgument) for a malformed URL, or a store whose feature is off.
pub fn connect(url: &str) -> Result<Connection> {
    Ok(Connection {
        host: Live::new(Address::parse(url)?, TIMEOUT),
        crew: Crew::default(),
        names: Arc::default(),
    })
}

/// A store. Clones and the generators opened from it share two threads and one connection to the server.
///
/// Past 64 open generators it adds two threads and a connection for each 64 more, up to ten connections in all.
///
/// Its calls block for a few round trips of 5 s at most. They are safe inside an async runtime and after a fork.
#[derive(Clone)]
pub struct Connection {
    pub(crate) host: Live,
    crew: Crew,
    names: Arc<Names>,
}

impl Connection {
    /// Creates the pool `name` for a layout or for [`Kind::Ticket`], and the store's file or table if need be.
    ///
    /// Returns false if the pool was already there with the same settings. It starts above all that a
    /// [retired](Self::retire) pool of its name or, unless it is independent, of its layout and nodes has reserved.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a bad name, kind or option;
    /// [`Conflict`](ErrorKind::Conflict) if it exists with other settings, was moved away, or could issue the same IDs
    /// as another pool; [`Clock`](ErrorKind::Clock) if this clock is far from the store's; and those of [`pool`](Self::pool).
    pub fn create(&self, name: &str, kind: &Kind, options: &PoolOptions) -> Result<bool> {
        self.create_noting(name, kind, options, &mut |note| tracing::warn!(pool = name, "{note}"))
    }

    /// As [`create`](Self::create), and tells `note` what an operator should hear of.
    #[doc(hidden)]
    pub fn create_noting(
        &self,
        name: &str,
        kind: &Kind,
        options: &PoolOptions,
        note: &mut dyn FnMut(&str),
    ) -> Result<bool> {
        check_pool_name(name)?;
        let draft = draft::named(&self.host, name, kind, options)?;
        self.prepare()?.iter().for_each(|advice| note(advice));
        run(creation::create(&self.host, &draft, options.independent, note))
    }

    /// A generator for the pool `name`, with the default options.
    ///
    /// # Errors
    /// As [`open_with`](Self::open_with).
    pub fn open(&self, name: &str) -> Result<Generator> {
        self.open_with(&Kind::Pool(name.into()), &OpenOptions::new())
    }

    /// A generator for a [`Kind::Pool`], or in the store `local` for a bare layout.
    ///
    /// It tries the store once, and again for as long as [`wait`](OpenOptions::wait) allows. It returns after the
    /// first try at a reservation. If that found the pool full, the generator keeps trying.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for an option that does not fit the pool, a series, or a kind
    /// that this store cannot lease; [`Clock`](ErrorKind::Clock) or [`Exhausted`](ErrorKind::Exhausted) outside a bare
    /// layout's life; and those of [`pool`](Self::pool).
    pub fn open_with(&self, kind: &Kind, options: &OpenOptions) -> Result<Generator> {
        let pool = self.pool_for(kind, options)?;
        if pool.template.is_some() {
            return Err(Error::argument(format!("{} is a series, whose numbers are text", pool.title()))
                .with_help("open it with open_series"));
        }
        Generator::open(&self.host, &self.crew, pool, options, kind.integer_form())
    }

    /// The series `name`: a ticket pool with a [template](PoolOptions::template).
    ///
    /// Of the options, [`wait`](OpenOptions::wait) and [`block`](OpenOptions::block) apply.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if the pool has no template, or this host does not know its
    /// time zone; and those of [`open_with`](Self::open_with).
    pub fn open_series(&self, name: &str, options: &OpenOptions) -> Result<Series> {
        let kind = Kind::Pool(name.into());
        let pool = self.pool_for(&kind, options)?;
        Calendar::of(&pool)?;
        Generator::open(&self.host, &self.crew, pool, options, kind.integer_form()).map(Series)
    }

    /// As [`open_with`](Self::open_with), but it opens a series too, which issues only by [`Generator::series_for`].
    #[doc(hidden)]
    pub fn open_any(&self, kind: &Kind, options: &OpenOptions) -> Result<Generator> {
        Generator::open(&self.host, &self.crew, self.pool_for(kind, options)?, options, kind.integer_form())
    }

    fn pool_for(&self, kind: &Kind, options: &OpenOptions) -> Result<Pool> {
        Ok(match (kind, kind.integer_layout()) {
            (Kind::Pool(name), _) => persist(options.wait, || self.read(name))?,
            (_, Some(layout)) if self.host.link.address.local.is_some() => {
                persist(options.wait, || self.unnamed(&layout, options))?
            }
            _ if kind.is_leased() => {
                return Err(Error::argument(format!("{kind} needs a named pool in the store {self}"))
                    .with_help(format!("run: idwell pool create NAME {kind}, and then use pool:NAME")));
            }
            _ => return Err(Error::argument(format!("{kind} needs no store"))),
        })
    }

    /// The settings and held slots of the pool `name`.
    ///
    /// # Errors
    /// [`NotFound`](ErrorKind::NotFound) if there is none, or it is retired; [`Store`](ErrorKind::Store) if the store fails;
    /// [`Damaged`](ErrorKind::Damaged) or [`NewerFormat`](ErrorKind::NewerFormat) for a record it cannot read.
    pub fn pool(&self, name: &str) -> Result<PoolInfo> {
        self.describe(&self.read(name)?)
    }

    /// Every pool that can be read, by name. [`each_pool`](Self::each_pool) tells of the others too.
    ///
    /// # Errors
    /// As [`pool`](Self::pool), if the store fails or none of its pools can be read.
    pub fn pools(&self) -> Result<Vec<PoolInfo>> {
        let each = self.each_pool()?;
        if each.iter().all(Result::is_err) {
            return each.into_iter().collect();
        }
        let warn = |error: &Error| tracing::warn!(%error, "left a pool out of the list");
        Ok(each.into_iter().filter_map(|pool| pool.inspect_err(warn).ok()).collect())
    }

    /// Every pool, by name, or in its place why one of its records cannot be read.
    ///
    /// # Errors
    /// If the store as a whole fails.
    pub fn each_pool(&self) -> Result<Vec<Result<PoolInfo>>> {
        let pools = run(catalog::list(&self.host))?;
        let view = if pools.is_empty() { View::default() } else { run(history::glance(&self.host))? };
        let describe =
            |(_, pool): (String, Result<Pool>)| match pool.and_then(|pool| self.describe_in(&pool, &view)) {
                Err(error) if !is_unreadable(&error) => Err(error),
                described => Ok(described),
            };
        pools.into_iter().map(describe).collect()
    }

    /// What `kind` issues: for a pool its layout or [`Kind::Ticket`], and any other kind as it is.
    ///
    /// # Errors
    /// As [`pool`](Self::pool).
    pub fn resolve(&self, kind: &Kind) -> Result<Kind> {
        if let Kind::Pool(name) = kind { Ok(self.read(name)?.kind()) } else { Ok(kind.clone()) }
    }

    /// The file of the store `local`, which may not exist yet. None for any other store.
    pub fn local_path(&self) -> Option<&Path> {
        self.host.link.address.local.as_deref()
    }

    /// The same connection, with another time for each request.
    pub(crate) fn with_timeout(&self, timeout: Duration) -> Self {
        Self { host: self.host.with_timeout(timeout), ..self.clone() }
    }

    pub(crate) fn prepare(&self) -> Result<Option<String>> {
        self.host.link.call(TIMEOUT, |store, deadline| store.prepare(deadline))
    }

    /// Whether the store answers a read.
    #[doc(hidden)]
    pub fn ping(&self) -> Result<()> {
        run(catalog::find(&self.host, "readyz")).map(drop)
    }

    pub(crate) fn read(&self, name: &str) -> Result<Pool> {
        let pool = self.read_any(name)?;
        catalog::check_in_service(&pool).map(|()| pool)
    }

    /// The pool `name`, even if it is retired.
    pub(crate) fn read_any(&self, name: &str) -> Result<Pool> {
        check_pool_name(name)?;
        run(catalog::find(&self.host, name))?
            .ok_or_else(|| self.names.suggest(&self.host, name, catalog::missing(name)))
    }

    pub(crate) fn describe(&self, pool: &Pool) -> Result<PoolInfo> {
        self.describe_in(pool, &run(history::glance(&self.host))?)
    }

    fn describe_in(&self, pool: &Pool, view: &View) -> Result<PoolInfo> {
        Ok(PoolInfo::new(pool, run(standing::survey(&self.host, pool, view))?, Timestamp::now()))
    }

    fn unnamed(&self, layout: &Layout, options: &OpenOptions) -> Result<Pool> {
        let layout = IntegerLayout::new(layout)?;
        let draft = draft::unnamed(&self.host, &layout)?;
        Generator::check(&draft, options)?;
        let pool = match run(catalog::read(&self.host, &draft.name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.prepare()?;
                run(creation::insert(&self.host, &draft))?
            }
            found => found?,
        };
        // Layouts that differ only in their fields' names share the pool, and each keeps its own.
        Ok(Pool { layout: Some(layout), ..pool })
    }
}

/// A name is good just when it makes a [`Kind::Pool`].
pub(crate) fn check_pool_name(name: &str) -> Result<()> {
    format!("pool:{name}").parse::<Kind>().map(drop)
}

/// Runs `attempt` once, and again while the store has a fault that may pass, and `wait` has not passed.
fn persist<T>(wait: Duration, attempt: impl Fn() -> Result<T>) -> Result<T> {
    let (start, mut pause) = (Instant::now(), RETRY / 2);
    loop {
        match (attempt(), wait.saturating_sub(start.elapsed())) {
            (Err(error), left)
                if error.kind() == ErrorKind::Store && !error.is_lasting() && !left.is_zero() =>
            {
                // The jitter keeps a fleet that started together from coming back in step.
                std::thread::sleep(left.min(pause + pause * (random_u64() % 256) as u32 / 256));
                pause = (2 * pause).min(4 * RETRY);
            }
            (outcome, _) => return outcome,
        }
    }
}

/// The store's URL without its password or options.
impl fmt::Display for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.host.link.address.name)
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Connection({self})")
    }
}
