//! Pools for a unit test. They are in no store, and promise nothing outside one [`FakeStore`].

use std::collections::HashMap;

use idwell::internal::issuing::{IntegerLayout, Run};
use idwell::internal::python::Fakes;
use idwell::internal::values::parse_zone;
use idwell::{Error, ErrorKind, Id, Kind, Layout, MakerOptions, Result, Timestamp};

use crate::connection::check_pool_name;
use crate::protocol::draft::layout_of;
use crate::protocol::series::Calendar;
use crate::record::{CounterId, Period, Template};
use crate::{Generator, OpenOptions, PoolOptions, Serials, Series};

/// Makes repeatable IDs of any kind or pool. A pool that was not created here is one of `twitter`.
#[derive(Debug)]
pub struct FakeStore {
    /// For the kinds that need no pool.
    pub ids: Fakes,
    pools: HashMap<String, FakePool>,
}

#[derive(Debug)]
struct FakePool {
    kind: Kind,
    options: PoolOptions,
    /// For a series, with the period in which it was created.
    calendar: Option<(Calendar, Period)>,
    /// The last ticket of each counter.
    counters: HashMap<(Period, String), u64>,
}

impl FakeStore {
    /// An empty one.
    pub fn new(seed: u64) -> Self {
        Self { ids: Fakes::new(seed), pools: HashMap::new() }
    }

    /// As [`Connection::create`](crate::Connection::create). Only `past`, for tickets, and a series' settings count.
    ///
    /// # Errors
    /// For a bad name, kind or template, and if the pool is there with other settings.
    pub fn create(&mut self, name: &str, kind: &Kind, options: &PoolOptions, now: Timestamp) -> Result<bool> {
        check_pool_name(name)?;
        let layout = layout_of(kind)?;
        let kind =
            layout.as_ref().map(IntegerLayout::layout).map_or(Kind::Ticket, |layout| layout.clone().into());
        if let Some(pool) = self.pools.get(name) {
            let settings =
                |options: &PoolOptions| (options.past, options.template.clone(), options.time_zone.clone());
            if pool.kind == kind && settings(&pool.options) == settings(options) {
                return Ok(false);
            }
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("the fake pool {name:?} exists with other settings"),
            ));
        }
        let calendar = match &options.template {
            None => None,
            Some(_) if layout.is_some() => {
                return Err(Error::argument("only a ticket pool can have a template"));
            }
            Some(text) => {
                let zone = parse_zone(options.time_zone.as_deref().unwrap_or("UTC"))?;
                let calendar = Calendar { template: Template::parse(text)?, zone };
                let period = calendar.period_at(now)?;
                Some((calendar, period))
            }
        };
        self.pools.insert(
            name.into(),
            FakePool { kind, options: options.clone(), calendar, counters: HashMap::new() },
        );
        Ok(true)
    }

    /// Gives the pool `source` the kind of a real generator, unless it is here already.
    pub fn imitate(&mut self, source: &Kind, real: &Generator) {
        self.add_if_missing(source, real.kind().clone(), None);
    }

    /// Gives the pool `source` the template and zone of a real series, unless it is here already.
    pub fn imitate_series(&mut self, source: &Kind, real: &Series) {
        self.add_if_missing(source, Kind::Ticket, Some((real.calendar().clone(), 0)));
    }

    fn add_if_missing(&mut self, source: &Kind, kind: Kind, calendar: Option<(Calendar, Period)>) {
        if let Kind::Pool(name) = source {
            let pool = || FakePool { kind, options: PoolOptions::new(), calendar, counters: HashMap::new() };
            self.pools.entry(name.clone()).or_insert_with(pool);
        }
    }

    /// The names of the pools that were created, in order.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.pools.keys().cloned().collect();
        names.sort_unstable();
        names
    }

    /// What `source`, a pool or a bare layout, issues.
    ///
    /// # Errors
    /// For a bad name, a series, and a kind that no pool can issue.
    pub fn resolve(&self, source: &Kind) -> Result<Kind> {
        let kind = match source {
            Kind::Pool(name) => match check_pool_name(name).map(|()| self.pools.get(name))? {
                Some(FakePool { calendar: Some(_), .. }) => {
                    return Err(Error::argument(format!(
                        "the fake pool {name:?} is a series, whose numbers are text"
                    ))
                    .with_help("open it with open_series"));
                }
                Some(pool) => pool.kind.clone(),
                None => Layout::TWITTER.into(),
            },
            bare => bare.clone(),
        };
        Ok(layout_of(&kind)?.map_or(kind, |layout| layout.layout().clone().into()))
    }

    /// As [`resolve`](Self::resolve), for a generator with these options.
    ///
    /// # Errors
    /// If no generator could open it with them.
    pub fn kind(&self, source: &Kind, options: &OpenOptions) -> Result<Kind> {
        options.check()?;
        let kind = self.resolve(source)?;
        match layout_of(&kind)? {
            Some(layout) => layout.pins(&options.fields).map(|_| kind.clone()),
            None if options.fields.is_empty() => Ok(kind),
            None => Err(Error::argument("tickets have no fields")),
        }
    }

    /// The next `count` IDs of `source`, a pool or a bare layout.
    ///
    /// # Errors
    /// As [`kind`](Self::kind), and if the layout cannot hold `now`.
    pub fn batch(
        &mut self,
        source: &Kind,
        options: &OpenOptions,
        count: usize,
        now: Timestamp,
    ) -> Result<Vec<u64>> {
        let kind = self.kind(source, options)?;
        if let (Kind::Ticket, Some(pool)) = (&kind, self.pool(source)) {
            return Ok(pool.take((0, String::new()), count)?.ids().collect());
        }
        let pinned = options
            .fields
            .iter()
            .fold(MakerOptions::new(), |pinned, (name, value)| pinned.field(name, *value));
        let next = |_| match self.ids.next(&kind, &pinned, now)? {
            Id::Integer(id) => Ok(id),
            _ => Err(Error::argument(format!("{kind} makes no integers"))),
        };
        (0..count).map(next).collect()
    }

    /// The next `count` numbers of the series `source`.
    ///
    /// # Errors
    /// For a bad scope, and unless the series was created here: nothing else could tell its template.
    pub fn serials(
        &mut self,
        source: &Kind,
        scope: Option<&str>,
        count: usize,
        now: Timestamp,
    ) -> Result<Vec<String>> {
        let series = self.pool(source).and_then(|pool| Some((pool.calendar.clone()?.0, pool)));
        let (calendar, pool) = series.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("the fake has no template for {source}"))
                .with_help("name the series and its template among the fake's pools, or create it there")
        })?;
        let counter = calendar.counter(scope, now)?;
        let CounterId { period, scope } = counter.clone();
        Ok(Serials::new(&calendar, &counter, pool.take((period, scope), count)?).collect())
    }

    fn pool(&mut self, source: &Kind) -> Option<&mut FakePool> {
        if let Kind::Pool(name) = source { self.pools.get_mut(name) } else { None }
    }
}

impl FakePool {
    fn take(&mut self, counter: (Period, String), count: usize) -> Result<Run> {
        let is_new_period = self.calendar.as_ref().is_some_and(|&(_, first)| counter.0 > first);
        let past = self.options.past.filter(|_| !is_new_period).unwrap_or(0);
        let last = self.counters.entry(counter).or_insert(past);
        let (first, count) = (*last + 1, count as u64);
        if (*last + count) >> 63 != 0 {
            return Err(Error::new(ErrorKind::Exhausted, "the fake pool has run out of tickets"));
        }
        *last += count;
        Ok(Run { first, count, step: 1 })
    }
}
