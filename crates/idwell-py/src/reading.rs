//! Reading IDs, the bounds of a period, and layouts.

use idwell::internal::values::parse_rough_time;
use idwell::{Id, IdRange, Inspector, Kind, Reading};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyType};

use crate::convert::{self, Object};
use crate::errors::raise;

/// A kind's name, or a `Layout`.
pub fn kind_of(kind: &Object) -> PyResult<Kind> {
    match kind.cast::<Layout>() {
        Ok(layout) => Ok(layout.get().0.clone().into()),
        Err(_) => kind.extract::<&str>()?.parse().map_err(raise),
    }
}

/// Says how Python finds the layout, if `text` names a pool.
pub fn with_pool_help(error: idwell::Error, text: &str) -> PyErr {
    raise(match text.parse() {
        Ok(Kind::Pool(name)) => {
            error.with_help(format!("ask the store for it: give idwell.pool({name:?}).kind in its place"))
        }
        _ => error,
    })
}

fn refuse_column(id: &Object) -> PyResult<()> {
    let is_scalar = id.is_instance_of::<PyString>() || id.is_instance_of::<pyo3::types::PyBytes>();
    if is_scalar || !id.hasattr("__iter__")? || id.len().is_err() {
        return Ok(());
    }
    Err(pyo3::exceptions::PyTypeError::new_err(format!(
        "expected one ID, not {}; read a column with idwell.times(column, kind) or idwell.fields(column, kind)",
        id.get_type()
    )))
}

fn to_python<'py>(py: Python<'py>, reading: &Reading) -> PyResult<Object<'py>> {
    let (time, fields) = (reading.time(), reading.fields().collect::<Vec<_>>());
    let datetime = time.map_or(Ok(None), |time| convert::datetime(py, time))?;
    let fields = PyDict::from_sequence(fields.into_pyobject(py)?.as_any())?;
    let notes = pyo3::types::PyTuple::new(py, reading.notes())?;
    let parts = (
        reading.kind(),
        convert::id(py, reading.id())?,
        datetime,
        time.map(|time| time.unix_ns()),
        fields,
        notes,
    );
    crate::sys::call(&py.import("idwell._reading")?.getattr("Reading")?, parts)
}

fn read<'py>(inspector: &Inspector, id: &Object<'py>) -> PyResult<idwell::Result<Vec<Reading>>> {
    if id.is_instance_of::<pyo3::types::PyFloat>() {
        return Err(pyo3::exceptions::PyTypeError::new_err(
            "a float has already rounded the ID; pass an int or a str",
        ));
    }
    if id.is_none() || id.is_instance_of::<pyo3::types::PyBytes>() {
        return Err(convert::wrong_type(id, "an ID or its text"));
    }
    Ok(inspector.read(&convert::text(id)?))
}

/// Every plausible reading of an ID, the most widely used kind first: none for a text that is no ID.
///
/// With `kind` it is read as that, plausible or not, and a text that is not one raises `InvalidId`.
#[pyfunction]
#[pyo3(signature = (id, kind=None, *, near=None))]
pub fn inspect<'py>(
    id: &Object<'py>,
    kind: Option<&Object>,
    near: Option<&Object>,
) -> PyResult<Vec<Object<'py>>> {
    let mut inspector = Inspector::new();
    if let Some(kind) = kind {
        inspector = inspector.kind(kind_of(kind)?);
    }
    if let Some(near) = near {
        inspector = inspector.near(match near.extract::<&str>() {
            Ok(text) => parse_rough_time(text, None).map_err(raise)?,
            Err(_) => convert::time(near)?,
        });
    }
    let readings = match read(&inspector, id)? {
        Ok(readings) => readings,
        Err(_) if kind.is_none() => Vec::new(),
        Err(error) => return refuse_column(id).and_then(|()| Err(raise(error))),
    };
    readings.iter().map(|reading| to_python(id.py(), reading)).collect()
}

/// The IDs `(low, high)` such that `low <= id < high` for just the IDs made from `start` until `end`.
///
/// Each is an aware datetime, a date, or a text as the command line reads it, in the zone `tz`. A lone date means
/// that whole day. `high` is None if the period reaches past the greatest ID.
#[pyfunction]
#[pyo3(signature = (kind, start, end=None, *, tz="UTC", prefix=None))]
pub fn bounds<'py>(
    kind: &Object<'py>,
    start: &Object,
    end: Option<&Object>,
    tz: &str,
    prefix: Option<&str>,
) -> PyResult<(Object<'py>, Option<Object<'py>>)> {
    let text = |time: &Object| match time.cast::<pyo3::types::PyDateTime>() {
        Ok(_) => convert::time(time).map(|time| time.to_string()),
        Err(_) => convert::text(time),
    };
    let zone = idwell::internal::values::parse_zone(tz).map_err(raise)?;
    let range =
        IdRange::parse_in(&kind_of(kind)?, &text(start)?, end.map(text).transpose()?.as_deref(), &zone);
    let range =
        range.and_then(|range| prefix.into_iter().try_fold(range, IdRange::with_prefix)).map_err(raise)?;
    Ok((
        convert::id(kind.py(), range.lower())?,
        range.upper().map(|id| convert::id(kind.py(), id)).transpose()?,
    ))
}

/// The fields of a time-ordered ID, from a preset's name or a text like "time:41,worker:10,sequence:12,epoch=2025-01-01".
#[pyclass(module = "idwell", frozen, eq, hash)]
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Layout(idwell::Layout);

#[pymethods]
impl Layout {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        text.parse().map(Self).map_err(|error| with_pool_help(error, text))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("idwell.Layout({})", PyString::new(py, self.0.name()).repr()?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.0.to_string(),))
    }

    /// The instant of tick zero.
    #[getter]
    fn epoch<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        convert::datetime(py, self.0.epoch())
    }

    /// The start of the last tick that can be generated. None if that is past the year 9999.
    #[getter]
    fn ends<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        convert::datetime(py, self.0.ends())
    }

    /// The unit of the time field, in nanoseconds.
    #[getter]
    fn tick_ns(&self) -> u128 {
        self.0.tick().as_nanos()
    }

    /// The name and width of each run of bits, from the top down.
    #[getter]
    fn segments(&self) -> Vec<(&str, u32)> {
        self.0.segments().iter().map(|segment| (segment.name(), segment.bits())).collect()
    }

    /// The time and fields of an ID.
    fn decode<'py>(&self, id: &Object<'py>) -> PyResult<Object<'py>> {
        refuse_column(id)?;
        let readings = read(&Inspector::new().kind(self.0.clone().into()), id)?.map_err(raise)?;
        // An inspector gives a serial number no time, but this splits the bits of any number.
        match readings[0].id() {
            Id::Integer(number) => to_python(id.py(), &self.0.decode(number).map_err(raise)?),
            _ => to_python(id.py(), &readings[0]),
        }
    }
}
