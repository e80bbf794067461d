//! Stores. `_pools.py` wraps them with what is easier said in Python.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use idwell::Kind;
use idwell_pool::{
    AdvanceOptions, AlterOptions, AssignOptions, MoveOptions, OpenOptions, PoolCheck, PoolOptions,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{Object, datetime, duration, unsigned};
use crate::errors::{bad_argument, raise};
use crate::fake::{self, is_faking};
use crate::generators::{Generator, Series, Source};
use crate::waiting::blocking;

#[pyclass(module = "idwell._native", frozen)]
#[derive(Debug)]
pub struct Connection(Option<idwell_pool::Connection>);

#[pymethods]
impl Connection {
    #[new]
    fn new(url: &str) -> PyResult<Self> {
        idwell_pool::connect(url).map(|store| Self(Some(store))).map_err(raise)
    }

    /// One that names no store, so that it reaches none if the fake ends during a call.
    #[staticmethod]
    fn for_fake() -> Self {
        Self(None)
    }

    fn __str__(&self) -> String {
        self.0.as_ref().map_or_else(|| "fake".into(), ToString::to_string)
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
                "node_range" => options.node_range(node_range(&value)?),
                "template" => options.template(value.extract::<String>()?),
                "tz" => options.time_zone(value.extract::<String>()?),
                other => return Err(bad_argument(format!("there is no setting {other}"))),
            };
        }
        let kind = kind.parse().map_err(raise)?;
        if is_faking() {
            return Ok((fake::with(|fake, now| fake.create(&name, &kind, &options, now))?, Vec::new()));
        }
        let store = self.real()?;
        noting(py, move |note| store.create_noting(&name, &kind, &options, note))
    }

    /// Whether the pool changed, and what an operator should hear of.
    fn alter(
        &self,
        py: Python<'_>,
        name: String,
        settings: &Bound<'_, PyDict>,
    ) -> PyResult<(bool, Vec<String>)> {
        let mut options = AlterOptions::new();
        for (setting, value) in settings.iter().filter(|(_, value)| !value.is_none()) {
            options = match setting.extract()? {
                "window" => options.window(duration(&value, "window")?),
                "max_drift" => options.max_drift(duration(&value, "max_drift")?),
                "independent" => options.independent(value.is_truthy()?),
                "strict" => options.strict(value.is_truthy()?),
                "node_range" => options.node_range(node_range(&value)?),
                other => return Err(bad_argument(format!("there is no setting {other}"))),
            };
        }
        let store = self.real()?;
        noting(py, move |note| store.alter_noting(&name, &options, note))
    }

    fn retire(&self, py: Python<'_>, name: String) -> PyResult<bool> {
        let store = self.real()?;
        blocking(py, move || store.retire(&name))
    }

    fn move_to(
        &self,
        py: Python<'_>,
        name: String,
        to: &Self,
        independent: bool,
    ) -> PyResult<(bool, Vec<String>)> {
        let (store, to, options) = (self.real()?, to.real()?, MoveOptions::new().independent(independent));
        noting(py, move |note| store.move_noting(&name, &to, &options, note))
    }

    fn assign<'py>(
        &self,
        py: Python<'py>,
        name: String,
        label: String,
        fields: &Bound<'_, PyDict>,
        node: Option<&Object>,
    ) -> PyResult<Assigned<'py>> {
        let options = pins(fields)?
            .into_iter()
            .fold(AssignOptions::new(), |options, (name, value)| options.field(name, value));
        let node = node.map(|node| unsigned(node, "a node", 63)).transpose()?;
        let (store, options) = (self.real()?, node.into_iter().fold(options, AssignOptions::node));
        let given = blocking(py, move || store.assign(&name, &label, &options))?;
        // A datetime has no nanoseconds, and the start must not come earlier for that.
        let start = datetime(py, given.start.plus(Duration::from_nanos(999)))?;
        Ok((given.node, given.fields, start.ok_or_else(|| bad_argument("no datetime can hold the start"))?))
    }

    fn unassign(&self, py: Python<'_>, name: String, label: String) -> PyResult<bool> {
        let store = self.real()?;
        blocking(py, move || store.unassign(&name, &label))
    }

    /// What it did.
    fn advance(
        &self,
        py: Python<'_>,
        name: String,
        past: Option<&Object>,
        skip: Option<&Object>,
    ) -> PyResult<String> {
        let (store, options) = (self.real()?, how_far(past, skip)?);
        blocking(py, move || store.advance_with(&name, &options)).map(|advanced| advanced.to_string())
    }

    /// What it did to each pool, and the errors for those where it failed.
    fn advance_all(
        &self,
        py: Python<'_>,
        past: Option<&Object>,
        skip: Option<&Object>,
    ) -> PyResult<(Vec<String>, Vec<PyErr>)> {
        let (store, options) = (self.real()?, how_far(past, skip)?);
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
        if is_faking() {
            return Ok((Some(name), None, None, None));
        }
        let store = self.real()?;
        verdict(py, blocking(py, move || store.check(&name))?)
    }

    fn check_all<'py>(&self, py: Python<'py>) -> PyResult<Vec<Verdict<'py>>> {
        if is_faking() {
            let names = fake::with(|fake, _| Ok(fake.names()))?;
            return Ok(names.into_iter().map(|name| (Some(name), None, None, None)).collect());
        }
        let store = self.real()?;
        blocking(py, move || store.check_all())?.into_iter().map(|check| verdict(py, check)).collect()
    }

    /// What `name` issues. It leases nothing.
    fn kind(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        let source = self.meaning_of(name)?;
        if is_faking() {
            return fake::with(|fake, _| Ok(fake.resolve(&source)?.to_string()));
        }
        let store = self.real()?;
        blocking(py, move || Ok(store.resolve(&source)?.to_string()))
    }

    fn open(
        &self,
        py: Python<'_>,
        name: String,
        fields: &Bound<'_, PyDict>,
        settings: &Bound<'_, PyDict>,
        is_lazy: bool,
    ) -> PyResult<Generator> {
        let options = pins(fields)?
            .into_iter()
            .fold(opening(settings)?, |options, (name, value)| options.field(name, value));
        let source = source(self.meaning_of(&name)?, &options, is_lazy);
        if is_faking() {
            fake::with(|fake, _| fake.kind(&source.kind, &options))?;
            return Ok(Generator { real: None, source });
        }
        let store = self.real()?;
        Ok(Generator { real: Some(blocking(py, move || store.open_bare(&name, &options))?), source })
    }

    fn open_series(
        &self,
        py: Python<'_>,
        name: &str,
        settings: &Bound<'_, PyDict>,
        is_lazy: bool,
    ) -> PyResult<Series> {
        let (name, options) = (name.strip_prefix("pool:").unwrap_or(name).to_owned(), opening(settings)?);
        let source = source(Kind::Pool(name.clone()), &options, is_lazy);
        if is_faking() {
            return options.check().map(|()| Series { real: None, source }).map_err(raise);
        }
        let store = self.real()?;
        Ok(Series { real: Some(blocking(py, move || store.open_series(&name, &options))?), source })
    }
}

impl Connection {
    /// For a call that a fake cannot imitate. A test that believes it has no store must not change a real one.
    fn real(&self) -> PyResult<idwell_pool::Connection> {
        if is_faking() {
            return Err(bad_argument(
                "inside idwell.testing.fake a store can only create, open and check pools; make this call outside it",
            ));
        }
        self.0.clone().ok_or_else(fake::ended)
    }

    fn meaning_of(&self, name: &str) -> PyResult<Kind> {
        // On a server a pool may be named like a preset, and a fake that was told of one stands for that server.
        if self.0.is_none() && fake::with(|fake, _| Ok(fake.names().iter().any(|pool| pool == name)))? {
            return Ok(Kind::Pool(name.into()));
        }
        idwell_pool::Connection::meaning_in(self.0.as_ref(), name).map_err(raise)
    }
}

fn source(kind: Kind, options: &OpenOptions, is_lazy: bool) -> Arc<Source> {
    Arc::new(Source { kind, options: options.clone(), tells_fake: !is_lazy, is_closed: false.into() })
}

/// Runs a change on the store. Returns its outcome, and its notes.
fn noting(
    py: Python<'_>,
    change: impl FnOnce(&mut dyn FnMut(&str)) -> idwell::Result<bool> + Send + 'static,
) -> PyResult<(bool, Vec<String>)> {
    blocking(py, move || {
        let mut notes = Vec::new();
        let has_changed = change(&mut |note| notes.push(note.into()))?;
        Ok((has_changed, notes))
    })
}

fn node_range(pair: &Object) -> PyResult<RangeInclusive<u64>> {
    let (low, high): (Object, Object) = pair.extract()?;
    Ok(unsigned(&low, "a node", 63)?..=unsigned(&high, "a node", 63)?)
}

fn pins(fields: &Bound<'_, PyDict>) -> PyResult<Vec<(String, u64)>> {
    let pin = |(field, value): (Object, Object)| {
        let field: String = field.extract()?;
        unsigned(&value, &field, 64).map(|value| (field, value))
    };
    fields.iter().map(pin).collect()
}

fn opening(settings: &Bound<'_, PyDict>) -> PyResult<OpenOptions> {
    let mut options = OpenOptions::new();
    for (setting, value) in settings.iter().filter(|(_, value)| !value.is_none()) {
        options = match setting.extract()? {
            "wait" => options.wait(duration(&value, "wait")?),
            "spread" => options.spread(value.is_truthy()?),
            "slots" => options.slots(unsigned(&value, "slots", 32)? as usize),
            "block" => options.block(unsigned(&value, "block", 64)?),
            other => return Err(bad_argument(format!("there is no setting {other}"))),
        };
    }
    Ok(options)
}

/// The node, its fields and its start.
type Assigned<'py> = (u64, Vec<(String, u64)>, Object<'py>);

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
