//! Generators and series. `_generators.py` wraps them with what is easier said in Python.

use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use idwell::Id64;
use pyo3::prelude::*;

use crate::convert::{Object, unsigned};
use crate::errors::{bad_argument, raise};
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

#[pyclass(module = "idwell._native", frozen)]
#[derive(Debug)]
pub struct Generator(pub idwell_pool::Generator);

fn batch(
    generator: &idwell_pool::Generator,
    count: &Object,
) -> PyResult<impl Future<Output = idwell::Result<Batch>> + use<>> {
    let (generator, mut ids) = (generator.clone(), vec![Id64::default(); batch_size(count)?]);
    Ok(async move {
        generator.fill_async(&mut ids).await?;
        Ok(Batch::Ids(ids.into_iter().map(u64::from).collect()))
    })
}

#[pymethods]
impl Generator {
    fn generate(&self, py: Python<'_>) -> PyResult<u64> {
        finish(py, self.0.generate_async()).map(u64::from)
    }

    fn batch(&self, py: Python<'_>, count: &Object) -> PyResult<Batch> {
        finish(py, batch(&self.0, count)?)
    }

    fn begin(&self, count: &Object) -> PyResult<Call> {
        Ok(Call(Mutex::new(Some(Box::pin(batch(&self.0, count)?)))))
    }

    fn kind(&self) -> String {
        self.0.kind().to_string()
    }

    fn check(&self, py: Python<'_>) -> PyResult<()> {
        // A forked child's first call waits for the store.
        py.detach(|| self.0.health().ready).map_err(raise)
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let generator = self.0.clone();
        blocking(py, move || generator.close())
    }
}

#[pyclass(module = "idwell._native", frozen)]
#[derive(Debug)]
pub struct Series(pub idwell_pool::Series);

fn serials(
    series: &idwell_pool::Series,
    count: &Object,
    scope: Option<String>,
) -> PyResult<impl Future<Output = idwell::Result<Batch>> + use<>> {
    let (series, count) = (series.clone(), batch_size(count)?);
    Ok(async move { series.batch_async(scope.as_deref(), count).await.map(Batch::Serials) })
}

#[pymethods]
impl Series {
    fn batch(&self, py: Python<'_>, count: &Object, scope: Option<String>) -> PyResult<Batch> {
        finish(py, serials(&self.0, count, scope)?)
    }

    fn begin(&self, count: &Object, scope: Option<String>) -> PyResult<Call> {
        Ok(Call(Mutex::new(Some(Box::pin(serials(&self.0, count, scope)?)))))
    }

    /// For checking and closing it.
    fn generator(&self) -> Generator {
        Generator(self.0.generator().clone())
    }
}

/// Closes generators side by side, with one deadline for all.
#[pyfunction]
pub fn close_all(py: Python<'_>, generators: Vec<PyRef<'_, Generator>>) -> PyResult<()> {
    let generators: Vec<_> = generators.iter().map(|generator| generator.0.clone()).collect();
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
