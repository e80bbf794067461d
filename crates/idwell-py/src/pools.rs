//! Stores and generators. `_pools.py` wraps them with what is easier said in Python.

use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use idwell::Id64;
use idwell_pool::{AdvanceOptions, OpenOptions, PoolCheck, PoolOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{Object, datetime, duration, unsigned};
use crate::errors::{bad_argument, raise};
use crate::waiting::{blocking, finish};

const MAX_BATCH: u64 = 10_000_000;

#[pyclass(module = "idwell._native", frozen)]
#[derive(Debug)]
pub struct Connection(idwell_pool::Connection);

#[pymethods]
impl Connection {
    #[new]
    fn new(url: &str) -> PyResult<Self> {
        idwell_pool::connect(url).map(Self).map_err(raise)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    /// Whether the pool is new, and what an operator should hear of.
    fn create(
        &self,
        py: Python<'_>,
        name: String,
        kind: &str,
        settings: &Bound<'_, PyDict>,
    ) -> PyResult<(bool, Vec<String>)> {
        let mut options = PoolOptions::new();
        for (setting, value) in settings.iter().filter(|(_, value)| !value.is_none()) {
            options = match setting.extract()? {
                "past" => options.past(unsigned(&value, "past", 63)?),
                "window" => options.window(duration(&value, "window")?),
                "max_drift" => options.max_drift(duration(&value, "max_drift")?),
                "independent" => options.independent(value.is_truthy()?),
                "strict" => options.strict(value.is_truthy()?),
                "node_range" => {
                    let (low, high): (Object, Object) = value.extract()?;
                    options.node_range(unsigned(&low, "a node", 63)?..=unsigned(&high, "a node", 63)?)
                }
                other => return Err(bad_argument(format!("there is no setting {other}"))),
            };
        }
        let (store, kind) = (self.0.clone(), kind.parse().map_err(raise)?);
        blocking(py, move || {
            let mut notes = Vec::new();
            let is_new = store.create_noting(&name, &kind, &options, |note| notes.push(note.into()))?;
            Ok((is_new, notes))
        })
    }

    /// What it did.
    fn advance(
        &self,
        py: Python<'_>,
        name: String,
        past: Option<&Object>,
        skip: Option<&Object>,
    ) -> PyResult<String> {
        let (store, options) = (self.0.clone(), how_far(past, skip)?);
        blocking(py, move || store.advance_with(&name, &options)).map(|advanced| advanced.to_string())
    }

    /// What it did to each pool, and the errors for those where it failed.
    fn advance_all(
        &self,
        py: Python<'_>,
        past: Option<&Object>,
        skip: Option<&Object>,
    ) -> PyResult<(Vec<String>, Vec<PyErr>)> {
        let (store, options) = (self.0.clone(), how_far(past, skip)?);
        let (mut done, mut errors) = (Vec::new(), Vec::new());
        for outcome in blocking(py, move || store.advance_all(&options))? {
            match outcome {
                Ok(advanced) => done.push(advanced.to_string()),
                Err(error) => errors.push(raise(error)),
            }
        }
        Ok((done, errors))
    }

    fn check<'py>(&self, py: Python<'py>, name: String) -> PyResult<Verdict<'py>> {
        let store = self.0.clone();
        verdict(py, blocking(py, move || store.check(&name))?)
    }

    fn check_all<'py>(&self, py: Python<'py>) -> PyResult<Vec<Verdict<'py>>> {
        let store = self.0.clone();
        blocking(py, move || store.check_all())?.into_iter().map(|check| verdict(py, check)).collect()
    }

    fn open(
        &self,
        py: Python<'_>,
        name: String,
        fields: &Bound<'_, PyDict>,
        settings: &Bound<'_, PyDict>,
    ) -> PyResult<Generator> {
        let mut options = OpenOptions::new();
        for (field, value) in fields {
            let field: &str = field.extract()?;
            options = options.field(field, unsigned(&value, field, 64)?);
        }
        for (setting, value) in settings.iter().filter(|(_, value)| !value.is_none()) {
            options = match setting.extract()? {
                "wait" => options.wait(duration(&value, "wait")?),
                "spread" => options.spread(value.is_truthy()?),
                "slots" => options.slots(unsigned(&value, "slots", 32)? as usize),
                "block" => options.block(unsigned(&value, "block", 64)?),
                other => return Err(bad_argument(format!("there is no setting {other}"))),
            };
        }
        let store = self.0.clone();
        blocking(py, move || store.open_bare(&name, &options)).map(Generator)
    }
}

fn how_far(past: Option<&Object>, skip: Option<&Object>) -> PyResult<AdvanceOptions> {
    let mut options = AdvanceOptions::new();
    if let Some(id) = past {
        options = options.past(unsigned(id, "past", 63)?);
    }
    if let Some(count) = skip {
        options = options.skip(unsigned(count, "skip", 63)?);
    }
    Ok(options)
}

/// The members of the package's `PoolCheck`.
type Verdict<'py> = (Option<String>, Option<PyErr>, Option<Object<'py>>, Option<String>);

fn verdict(py: Python<'_>, check: PoolCheck) -> PyResult<Verdict<'_>> {
    let changed = check.history_changed.map(|time| datetime(py, time)).transpose()?.flatten();
    Ok((check.name, check.ready.err().map(raise), changed, check.notice))
}

#[pyclass(module = "idwell._native", frozen)]
#[derive(Debug)]
pub struct Generator(idwell_pool::Generator);

fn batch(
    generator: &idwell_pool::Generator,
    count: &Object,
) -> PyResult<impl Future<Output = idwell::Result<Vec<u64>>> + use<>> {
    let count = unsigned(count, "the count", 64)?;
    if count > MAX_BATCH {
        return Err(bad_argument(format!("a batch may have {MAX_BATCH} IDs at most")));
    }
    let (generator, mut ids) = (generator.clone(), vec![Id64::default(); count as usize]);
    Ok(async move { generator.fill_async(&mut ids).await.map(|()| ids.into_iter().map(u64::from).collect()) })
}

#[pymethods]
impl Generator {
    fn generate(&self, py: Python<'_>) -> PyResult<u64> {
        finish(py, self.0.generate_async()).map(u64::from)
    }

    fn batch(&self, py: Python<'_>, count: &Object) -> PyResult<Vec<u64>> {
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

/// Closes generators side by side, with one deadline for all.
#[pyfunction]
pub fn close_all(py: Python<'_>, generators: Vec<PyRef<'_, Generator>>) -> PyResult<()> {
    let generators: Vec<_> = generators.iter().map(|generator| generator.0.clone()).collect();
    blocking(py, move || idwell_pool::Generator::close_all(&generators))
}

type Pending = Pin<Box<dyn Future<Output = idwell::Result<Vec<u64>>> + Send>>;

/// A batch under way, which an event loop polls. It holds no thread, so a cancelled task leaves nothing behind.
#[pyclass(module = "idwell._native", frozen)]
#[allow(missing_debug_implementations)]
pub struct Call(Mutex<Option<Pending>>);

#[pymethods]
impl Call {
    fn poll(&self) -> PyResult<Option<Vec<u64>>> {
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
