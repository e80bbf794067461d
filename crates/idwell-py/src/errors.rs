//! Turning an error into the package's exception for its kind.

use pyo3::prelude::*;

pub fn raise(error: idwell::Error) -> PyErr {
    Python::attach(|py| {
        let details =
            (error.kind().as_str(), format!("{error:#}"), error.retry_after().map(|wait| wait.as_secs_f64()));
        let made = py
            .import("idwell._errors")
            .and_then(|errors| crate::sys::call(&errors.getattr("of_kind")?, details));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}

pub fn bad_argument(message: impl Into<String>) -> PyErr {
    raise(idwell::Error::argument(message))
}
