//! What both protocols ask for: IDs, readings, pools and readiness.

mod batch;
mod blocks;
mod supplier;
mod suppliers;

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use idwell::internal::issuing::IntegerLayout;
use idwell::internal::values::parse_count;
use idwell::internal::words::{quoted, rough};
use idwell::{Error, ErrorKind, Kind, Maker, MakerOptions, Result};
use idwell_pool::Connection;
use prometheus_client::metrics::counter::Counter;
use tokio::sync::Semaphore;

pub(crate) use self::batch::{Batch, Item};
use self::blocks::BlockQueues;
pub(crate) use self::supplier::Supplier;
use self::suppliers::Suppliers;
use crate::Config;
use crate::metrics::{Metrics, Sample};

pub(crate) const MAX_COUNT: usize = 100_000;
/// Callers' errands share the store's one connection with the renewals, and must not crowd them out.
const ERRANDS: usize = 8;
const ERRAND_TIME: Duration = Duration::from_secs(6);
const TENDING: Duration = Duration::from_secs(5);

/// Pinned node fields, sorted.
pub(crate) type Fields = Vec<(String, u64)>;

pub(crate) struct Service {
    pub config: Config,
    pub metrics: Metrics,
    suppliers: Suppliers,
    /// The counters of the kinds that need no store.
    free: HashMap<Kind, Counter>,
    errands: Arc<Semaphore>,
    blocks: BlockQueues,
}

/// Where a request's IDs come from. A connection may keep it for its next request.
#[derive(Clone)]
pub(crate) enum Source {
    Free(Kind, Counter),
    Leased(Arc<Supplier>),
}

/// What a request can be answered with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Text,
    Integer,
}

impl Service {
    pub fn new(config: Config) -> Self {
        let metrics = Metrics::new();
        let free = Kind::built_in().filter(|kind| Maker::new(kind, &MakerOptions::new()).is_ok());
        let free = free.map(|kind| (kind.clone(), metrics.issued(&kind.to_string()))).collect();
        Self {
            config,
            metrics,
            suppliers: Suppliers::default(),
            free,
            errands: Arc::new(Semaphore::new(ERRANDS)),
            blocks: BlockQueues::default(),
        }
    }

    /// The built-in kinds that callers can ask this server for.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        let can_lease =
            |kind: &Kind| self.config.store.local_path().is_some() && suppliers::can_be_leased(kind);
        Kind::built_in().filter(move |kind| self.free.contains_key(kind) || can_lease(kind))
    }

    pub async fn source(self: &Arc<Self>, name: &str, mut fields: Fields) -> Result<Source> {
        let kind: Kind = name.parse()?;
        if matches!(kind, Kind::Layout(_)) && name.contains(':') {
            return Err(Error::argument("the service makes only built-in kinds and existing pools")
                .with_help("create a pool with that layout, and ask for pool:NAME"));
        }
        if kind.is_leased() {
            fields.sort();
            return self.suppliers.get(self, kind, fields).await.map(Source::Leased);
        }
        match self.free.get(&kind) {
            Some(counter) if fields.is_empty() => Ok(Source::Free(kind, counter.clone())),
            Some(_) => Err(Error::argument(format!("{kind} has no fields to pin"))),
            None if kind.is_only_read() => {
                Err(Error::argument(format!("{kind} can be read but not generated")))
            }
            None => Err(Error::argument(format!(
                "{kind} is made from a name or data, which the service does not take"
            ))),
        }
    }

    /// Whether `name` is a pool whose layout has a field named `field`.
    pub async fn has_field(&self, name: &str, field: &str) -> Result<bool> {
        let kind: Kind = name.parse()?;
        let issued = match self.suppliers.issued_by(&kind) {
            Some(issued) => issued,
            None => self.errand(move |store| store.resolve(&kind)).await?,
        };
        Ok(IntegerLayout::of(&issued)
            .is_some_and(|layout| layout.node_fields(0).iter().any(|(own, _)| own == field)))
    }

    /// Issues `count` IDs, or none. A source that was closed meanwhile, or whose pool was made again, is replaced.
    pub async fn issue(
        self: &Arc<Self>,
        source: &mut Source,
        count: usize,
        scope: Option<&str>,
        form: Form,
    ) -> Result<Batch> {
        let (wait, mut first_loss) = (self.config.options.longest_wait(), None);
        loop {
            let supplier = match source {
                Source::Free(kind, _) if scope.is_some() => {
                    return Err(Error::argument(format!(
                        "a scope is for a pool with a template, not for {kind}"
                    )));
                }
                Source::Free(kind, issued) => {
                    let batch = Batch::made(kind, count)?;
                    issued.inc_by(count as u64);
                    return Ok(batch);
                }
                Source::Leased(supplier) => supplier,
            };
            let error = match supplier.issue(count, scope, form, wait).await {
                Ok(batch) => return Ok(batch),
                // Boxed, here and below, so that the usual call's future stays small.
                Err(error) => Box::pin(supplier.reconsider(self, error)).await,
            };
            if !suppliers::is_outdated(&error) {
                return Err(error);
            }
            // Two long batches could otherwise close each other's generator for ever.
            if first_loss.get_or_insert_with(Instant::now).elapsed() > wait.max(suppliers::LEAST_WAIT) {
                return Err(suppliers::contested(supplier, error));
            }
            *supplier = Box::pin(self.suppliers.replace(self, supplier)).await?;
        }
    }

    /// Runs a blocking call on the store, for a bounded time, where it holds up no other request.
    pub async fn errand<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, limit) = (self.config.store.clone(), ERRAND_TIME + self.config.options.longest_wait());
        let errand = async {
            let turn = Arc::clone(&self.errands).acquire_owned().await.ok()?;
            tokio::task::spawn_blocking(move || (work(&store), turn).0).await.ok()
        };
        tokio::time::timeout(limit, errand).await.ok().flatten().unwrap_or_else(|| Err(self.silence(limit)))
    }

    fn silence(&self, limit: Duration) -> Error {
        Error::new(
            ErrorKind::Store,
            format!("the store {} gave no answer within {}", self.config.store, rough(limit)),
        )
    }

    /// The text of the metrics.
    pub fn scrape(&self) -> String {
        let sample = |supplier: &Arc<Supplier>| Sample {
            name: supplier.label.clone(),
            issues: supplier.generator.kind(),
            health: supplier.health(),
        };
        self.metrics.encode(self.suppliers().iter().map(sample).collect())
    }

    fn suppliers(&self) -> Vec<Arc<Supplier>> {
        self.suppliers.all()
    }

    /// Fails when no leased ID could be issued. One pool in trouble does not take the server from the others.
    pub async fn readiness(&self) -> Result<()> {
        // A pool that was retired or made again is no fault of this server's.
        let is_gone = |verdict: &Result<()>| {
            verdict
                .as_ref()
                .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Conflict))
        };
        let verdicts = self.suppliers().into_iter().map(|supplier| supplier.health().ready);
        match verdicts.filter(|verdict| !is_gone(verdict)).reduce(Result::or) {
            // Only callers' own choices can lead here, and they say nothing of the next caller's.
            Some(Err(error))
                if matches!(error.kind(), ErrorKind::Busy | ErrorKind::Closed)
                    && self.suppliers().iter().all(|supplier| supplier.is_pinned()) =>
            {
                Ok(())
            }
            Some(verdict) => verdict,
            None => match self.errand(Connection::ping).await {
                Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
                _ => Ok(()),
            },
        }
    }

    /// Says at once if the store is out of reach, and then keeps closing the generators that nobody uses.
    pub async fn tend(&self) -> Infallible {
        if let Err(error) = self.readiness().await {
            tracing::warn!(error = format!("{error:#}"), "not ready");
        }
        loop {
            tokio::time::sleep(TENDING).await;
            self.suppliers.close_idle().await;
        }
    }

    pub async fn close(&self) {
        self.suppliers.close_all().await;
    }
}

/// Takes a request's scope, of which it may have one.
pub(crate) fn set_scope(scope: &mut Option<String>, text: &str) -> Result<()> {
    scope.replace(text.into()).map_or(Ok(()), |_| Err(Error::argument("the scope is given twice")))
}

pub(crate) fn count(text: &str) -> Result<usize> {
    let count = text.parse().ok().or_else(|| parse_count(text).ok()?.try_into().ok());
    count
        .filter(|count| (1..=MAX_COUNT).contains(count))
        .ok_or_else(|| Error::argument(format!("{} is not a count from 1 to {MAX_COUNT}", quoted(text))))
}

#[cfg(test)]
mod tests {
    use idwell_pool::{OpenOptions, PoolOptions};

    use super::*;
    use crate::Limits;

    /// A round of tending stands for 5 s.
    #[tokio::test]
    async fn an_idle_generator_makes_room_after_a_minute_and_closes_by_itself_after_ten() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let store = idwell_pool::connect(&format!("sqlite:{}", file.path().display())).unwrap();
        for name in ["a", "b"] {
            store.create(name, &Kind::Ticket, &PoolOptions::new()).unwrap();
        }
        let limits = Limits { connections: 1, generators: 1, idle: TENDING, resp_idle: TENDING };
        let (http, options) = (([127, 0, 0, 1], 0).into(), OpenOptions::new());
        let config = Config {
            http,
            resp: None,
            token: None,
            tls: None,
            store,
            options,
            spread: false,
            spans: false,
            limits,
        };
        let service = Arc::new(Service::new(config));
        let next = async |pool: &str| -> Result<String> {
            let mut source = service.source(pool, Vec::new()).await?;
            let mut text = Vec::new();
            service.issue(&mut source, 1, None, Form::Text).await?.write(1, b"", false, &mut text)?;
            Ok(String::from_utf8(text).unwrap())
        };
        let tend = async |rounds: usize| {
            for _ in 0..rounds {
                service.suppliers.close_idle().await;
            }
            service.suppliers().len()
        };
        assert_eq!(next("pool:a").await.unwrap(), "1");
        assert_eq!((tend(11).await, next("pool:b").await.unwrap_err().kind()), (1, ErrorKind::Busy));
        assert_eq!((tend(1).await, next("pool:b").await.unwrap()), (1, "1".into()));
        assert_eq!((tend(120).await, tend(1).await), (1, 0));
        assert_eq!(next("pool:a").await.unwrap(), "2");
    }
}
