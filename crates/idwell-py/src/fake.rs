//! The switch behind `idwell.testing.fake`. While it is off, a call pays for one atomic load.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use idwell::{Error, ErrorKind, Id, Kind, MakerOptions, Timestamp};
use idwell_pool::{FakeStore, PoolOptions};
use pyo3::prelude::*;

use crate::convert::{self, Object};
use crate::errors::{bad_argument, raise};

static IS_ON: AtomicBool = AtomicBool::new(false);
static CURRENT: Mutex<Option<Arc<State>>> = Mutex::new(None);

#[derive(Debug)]
struct State {
    store: Mutex<FakeStore>,
    /// Gives the nanoseconds since 1970.
    clock: Py<PyAny>,
}

/// No Python code runs under these locks, so no thread holds one when another forks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The IDs and pools of one `with` block.
#[pyclass(module = "idwell._native", frozen)]
#[derive(Debug)]
pub struct Fake(Arc<State>);

#[pymethods]
impl Fake {
    /// Each of `pools` is a name, and a kind or a series' template. They exist before any thread can ask for them.
    #[new]
    fn new(seed: &Object, clock: &Object, pools: Vec<(String, String)>) -> PyResult<Self> {
        let (mut store, now) = (FakeStore::new(convert::unsigned(seed, "seed", 64)?), now(clock)?);
        for (name, kind) in pools {
            let (kind, options) = if kind.contains('{') {
                (Kind::Ticket, PoolOptions::new().template(kind))
            } else {
                (kind.parse().map_err(raise)?, PoolOptions::new())
            };
            store.create(&name, &kind, &options, now).map_err(raise)?;
        }
        Ok(Self(Arc::new(State { store: Mutex::new(store), clock: clock.clone().unbind() })))
    }
}

fn now(clock: &Object) -> PyResult<Timestamp> {
    crate::sys::call(clock, ())?.extract().map(Timestamp::from_unix_ns)
}

/// For a call that began inside a fake. A lazy pool tries again.
pub fn ended() -> PyErr {
    raise(Error::new(ErrorKind::Closed, "idwell.testing.fake ended during this call"))
}

/// Makes all IDs come from `fake`, or with None, makes them real.
#[pyfunction]
pub fn set_fake(fake: Option<&Fake>) {
    let _former = std::mem::replace(&mut *lock(&CURRENT), fake.map(|fake| fake.0.clone()));
    IS_ON.store(fake.is_some(), Ordering::Relaxed);
}

/// Whether a fake is on.
#[pyfunction]
#[inline(always)]
pub fn is_faking() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// Runs `work` on the fake, with the time that its clock tells.
#[cold]
pub fn with<T>(work: impl FnOnce(&mut FakeStore, Timestamp) -> idwell::Result<T>) -> PyResult<T> {
    let current = lock(&CURRENT).clone();
    let fake = current.ok_or_else(ended)?;
    let now = Python::attach(|py| now(fake.clock.bind(py)))?;
    let outcome = work(&mut lock(&fake.store), now);
    outcome.map_err(raise)
}

/// The fake's next ID of `kind`, for `at` if that is given.
#[cold]
pub fn id(kind: &Kind, mut options: MakerOptions, at: Option<&Object>) -> PyResult<Id> {
    if let Some(at) = at {
        options = options.at(convert::time(at)?);
    }
    with(|fake, now| fake.ids.next(kind, &options, now))
}

/// As [`id`], in the Rust type of its kind.
#[cold]
pub fn value<T: std::str::FromStr<Err: std::fmt::Display>>(
    kind: &Kind,
    options: MakerOptions,
    at: Option<&Object>,
) -> PyResult<T> {
    id(kind, options, at)?.to_string().parse().map_err(|error: T::Err| bad_argument(error.to_string()))
}
