//! Arguments and results that cross between Python's types and idwell's.

use std::time::Duration;

use idwell::{Id, Timestamp, Uuid};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDateTime, PyDelta, PyDeltaAccess, PyString, PyTzInfo};
use pyo3::{IntoPyObjectExt, intern};

use crate::errors::{bad_argument, raise};
use crate::{sys, values};

pub type Object<'py> = Bound<'py, PyAny>;

const DAY_US: i128 = 86_400_000_000;

fn epoch(py: Python<'_>) -> PyResult<Bound<'_, PyDateTime>> {
    PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, Some(&*PyTzInfo::utc(py)?))
}

pub fn wrong_type(value: &Object, wanted: &str) -> PyErr {
    PyTypeError::new_err(format!("expected {wanted}, not {}", value.get_type()))
}

/// What `str` makes of it.
pub fn text(value: &Object) -> PyResult<String> {
    let text = sys::call(value.py().get_type::<PyString>().as_any(), (value,))?;
    Ok(text.cast::<PyString>()?.to_string_lossy().into_owned())
}

/// An aware `datetime`, or a text as the command line reads it.
pub fn time(value: &Object) -> PyResult<Timestamp> {
    if let Ok(text) = value.cast::<PyString>() {
        return text.to_cow()?.parse().map_err(raise);
    }
    let time = value.cast::<PyDateTime>().map_err(|_| wrong_type(value, "a datetime or an RFC 3339 text"))?;
    if sys::call(&time.getattr("utcoffset")?, ())?.is_none() {
        return Err(bad_argument("a datetime without a time zone names no instant; give it a tzinfo"));
    }
    let since = sys::call(&time.getattr("__sub__")?, (epoch(value.py())?,))?.cast_into::<PyDelta>()?;
    let us = i128::from(since.get_days()) * DAY_US
        + i128::from(since.get_seconds()) * 1_000_000
        + i128::from(since.get_microseconds());
    Ok(Timestamp::from_unix_ns(us * 1000))
}

/// In UTC, rounded down to the microsecond. None outside `datetime`'s years, 1 to 9999.
pub fn datetime(py: Python<'_>, time: Timestamp) -> PyResult<Option<Object<'_>>> {
    let us = time.unix_ns().div_euclid(1000);
    let (Ok(days), rest) = (i32::try_from(us.div_euclid(DAY_US)), us.rem_euclid(DAY_US)) else {
        return Ok(None);
    };
    match PyDelta::new(py, days, (rest / 1_000_000) as i32, (rest % 1_000_000) as i32, true)
        .and_then(|since| epoch(py)?.add(since))
    {
        Err(error) if error.is_instance_of::<PyOverflowError>(py) => Ok(None),
        made => made.map(Some),
    }
}

/// Seconds, or a `timedelta`.
pub fn duration(value: &Object, name: &str) -> PyResult<Duration> {
    let seconds = if value.is_instance_of::<PyDelta>() {
        value.call_method0("total_seconds")?.extract()
    } else {
        value.extract()
    };
    Duration::try_from_secs_f64(seconds?)
        .map_err(|_| bad_argument(format!("{name} must be a time of zero or more")))
}

/// An `int` that fits `bits` bits.
pub fn unsigned(value: &Object, name: &str, bits: u32) -> PyResult<u64> {
    let out_of_range = || bad_argument(format!("{name} must be from 0 to 2^{bits} - 1"));
    match value.extract::<u64>() {
        Ok(number) if u128::from(number) >> bits == 0 => Ok(number),
        Err(error) if !error.is_instance_of::<PyOverflowError>(value.py()) => Err(error),
        _ => Err(out_of_range()),
    }
}

pub fn uuid(value: &Object) -> PyResult<Uuid> {
    if !value.is_instance(sys::uuid_class(value.py())?)? {
        return Err(wrong_type(value, "a uuid.UUID"));
    }
    value.getattr(intern!(value.py(), "int"))?.extract().map(Uuid::from_u128)
}

/// Calls `work` with the bytes of a `bytes`, or the UTF-8 of a `str`.
pub fn with_bytes<T>(value: &Object, work: impl FnOnce(&[u8]) -> T) -> PyResult<T> {
    match (value.cast::<PyBytes>(), value.cast::<PyString>()) {
        (Ok(bytes), _) => Ok(work(bytes.as_bytes())),
        (_, Ok(text)) => Ok(work(text.to_cow()?.as_bytes())),
        _ => Err(wrong_type(value, "a str or bytes")),
    }
}

/// An ID as the package's own value for its kind.
pub fn id(py: Python<'_>, id: Id) -> PyResult<Object<'_>> {
    match id {
        Id::Uuid(id) => sys::new_uuid(py, id),
        Id::Integer(id) => id.into_bound_py_any(py),
        Id::ObjectId(id) => values::ObjectId(id).into_bound_py_any(py),
        Id::Ulid(id) => values::Ulid(id).into_bound_py_any(py),
        Id::Ksuid(id) => values::Ksuid(id).into_bound_py_any(py),
        Id::Xid(id) => values::Xid(id).into_bound_py_any(py),
        Id::TypeId(id) => values::TypeId(id).into_bound_py_any(py),
        other => other.to_string().into_bound_py_any(py),
    }
}

/// An ID for the present, or for `at` if it is given.
#[inline]
pub fn now_or_at<T>(
    at: Option<&Object>,
    now: impl FnOnce() -> idwell::Result<T>,
    then: impl FnOnce(Timestamp) -> idwell::Result<T>,
) -> PyResult<T> {
    at.map_or_else(|| now().map_err(raise), |at| then(time(at)?).map_err(raise))
}
