//! Generators and series. `_generators.py` wraps them with what is easier said in Python.

use std::future::ready;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use idwell::{Error, ErrorKind, Id64, Kind, Timestamp};
use idwell_pool::{FakeStore, OpenOptions};
use pyo3::prelude::*;

use crate::convert::{Object, unsigned};
use crate::errors::{bad_argument, raise};
use crate::fake::{self, is_faking};
use crate::waiting::{blocking, finish};

const MAX_BATCH: u64 = 10_000_000;

#[derive(IntoPyObject)]
enum Batch {
    Ids(Vec<u64>),
    Serials(Vec<String>),
}

fn batch_size(count: &Object) -> PyResult<usize> {
    match unsigned(count, "the count", 64)? {
        count @ ..=MAX_BATCH => Ok(count as usize),
        _ => Err(bad_argument(format!("a batch may have {MAX_BATCH} IDs at most"))),
    }
}

/// What a generator was opened for, which is all that a fake needs of it.
#[derive(Debug)]
pub struct Source {
    pub kind: Kind,
    pub options: OpenOptions,
    /// Whether a fake should issue what the real pool does. A lazy pool's must not depend on whether it is open yet.
    pub tells_fake: bool,
    pub is_closed: AtomicBool,
}

impl Source {
    /// Runs `work` on the fake, unless the generator was closed.
    fn fake<T>(&self, work: impl FnOnce(&mut FakeStore, Timestamp) -> idwell::Result<T>) -> PyResult<T> {
        if self.is_closed.load(Ordering::Relaxed) {
            return Err(raise(Error::new(ErrorKind::Closed, "the generator is closed")));
        }
        fake::with(work)
    }
}

fn outlived_fake() -> PyErr {
    let error = Error::new(ErrorKind::Closed, "this was opened inside idwell.testing.fake, which has ended");
    raise(error.with_help("open it again, or use idwell.pool, which works on both sides of the block"))
}

#[pyclass(module = "idwell._native", frozen)]
#[derive(Debug)]
pub struct Generator {
    /// None if it was opened while a fake was on.
    pub real: Option<idwell_pool::Generator>,
    pub source: Arc<Source>,
}

impl Generator {
    #[inline]
    fn real(&self) -> PyResult<&idwell_pool::Generator> {
        self.real.as_ref().ok_or_else(outlived_fake)
    }

    fn tell(&self, fake: &mut FakeStore) {
        if let Some(real) = self.real.as_ref().filter(|_| self.source.tells_fake) {
            fake.imitate(&self.source.kind, real);
        }
    }

    fn fake_ids(&self, count: usize) -> PyResult<Vec<u64>> {
        self.source.fake(|fake, now| {
            self.tell(fake);
            fake.batch(&self.source.kind, &self.source.options, count, now)
        })
    }

    fn pending(&self, count: &Object) -> PyResult<Pending> {
        let count = batch_size(count)?;
        if is_faking() {
            return Ok(Box::pin(ready(Ok(Batch::Ids(self.fake_ids(count)?)))));
        }
        let (generator, mut ids) = (self.real()?.clone(), vec![Id64::default(); count]);
        Ok(Box::pin(async move {
            generator.fill_async(&mut ids).await?;
            Ok(Batch::Ids(ids.into_iter().map(u64::from).collect()))
        }))
    }

    /// The real generator, for the caller to close.
    fn give_up(&self) -> Option<idwell_pool::Generator> {
        self.source.is_closed.store(true, Ordering::Relaxed);
        self.real.clone()
    }
}

#[pymethods]
impl Generator {
    fn generate(&self, py: Python<'_>) -> PyResult<u64> {
        if is_faking() {
            return Ok(self.fake_ids(1)?[0]);
        }
        finish(py, self.real()?.generate_async()).map(u64::from)
    }

    fn batch(&self, py: Python<'_>, count: &Object) -> PyResult<Batch> {
        finish(py, self.pending(count)?)
    }

    fn begin(&self, count: &Object) -> PyResult<Call> {
        Ok(Call(Mutex::new(Some(self.pending(count)?))))
    }

    fn kind(&self) -> PyResult<String> {
        if !is_faking() {
            return Ok(self.real()?.kind().to_string());
        }
        fake::with(|fake, _| {
            self.tell(fake);
            Ok(fake.kind(&self.source.kind, &self.source.options)?.to_string())
        })
    }

    fn is_real(&self) -> bool {
        self.real.is_some()
    }

    fn check(&self, py: Python<'_>) -> PyResult<()> {
        if is_faking() {
            return self.source.fake(|_, _| Ok(()));
        }
        let generator = self.real()?;
        // A forked child's first call waits for the store.
        py.detach(|| generator.health().ready).map_err(raise)
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.give_up().map_or(Ok(()), |generator| blocking(py, move || generator.close()))
    }
}

#[pyclass(module = "idwell._native", frozen)]
#[derive(Debug)]
pub struct Series {
    /// None if it was opened while a fake was on.
    pub real: Option<idwell_pool::Series>,
    pub source: Arc<Source>,
}

impl Series {
    fn pending(&self, count: &Object, scope: Option<String>) -> PyResult<Pending> {
        let count = batch_size(count)?;
        if is_faking() {
            let serials = self.source.fake(|fake, now| {
                if let Some(real) = self.real.as_ref().filter(|_| self.source.tells_fake) {
                    fake.imitate_series(&self.source.kind, real);
                }
                fake.serials(&self.source.kind, scope.as_deref(), count, now)
            })?;
            return Ok(Box::pin(ready(Ok(Batch::Serials(serials)))));
        }
        let series = self.real.clone().ok_or_else(outlived_fake)?;
        Ok(Box::pin(async move { series.batch_async(scope.as_deref(), count).await.map(Batch::Serials) }))
    }
}

#[pymethods]
impl Series {
    fn batch(&self, py: Python<'_>, count: &Object, scope: Option<String>) -> PyResult<Batch> {
        finish(py, self.pending(count, scope)?)
    }

    fn begin(&self, count: &Object, scope: Option<String>) -> PyResult<Call> {
        Ok(Call(Mutex::new(Some(self.pending(count, scope)?))))
    }

    /// For checking and closing it.
    fn generator(&self) -> Generator {
        let real = self.real.as_ref().map(|series| series.generator().clone());
        Generator { real, source: self.source.clone() }
    }
}

/// Closes generators side by side, with one deadline for all.
#[pyfunction]
pub fn close_all(py: Python<'_>, generators: Vec<PyRef<'_, Generator>>) -> PyResult<()> {
    let generators: Vec<_> = generators.iter().filter_map(|generator| generator.give_up()).collect();
    blocking(py, move || idwell_pool::Generator::close_all(&generators))
}

type Pending = Pin<Box<dyn Future<Output = idwell::Result<Batch>> + Send>>;

/// A batch under way, which an event loop polls. It holds no thread, so a cancelled task leaves nothing behind.
#[pyclass(module = "idwell._native", frozen)]
#[allow(missing_debug_implementations)]
pub struct Call(Mutex<Option<Pending>>);

#[pymethods]
impl Call {
    fn poll(&self) -> PyResult<Option<Batch>> {
        let slot = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pending = slot().take().ok_or_else(|| bad_argument("this call has ended"))?;
        match pending.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result.map(Some).map_err(raise),
            Poll::Pending => {
                *slot() = Some(pending);
                Ok(None)
            }
        }
    }
}
