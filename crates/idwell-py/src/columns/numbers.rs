//! A column of results, which NumPy and Arrow's libraries take without a copy.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};

use super::ffi;
use crate::convert::Object;

/// Stands for a null. It is NumPy's NaT, and no time or field has this value.
pub const NULL: i64 = i64::MIN;

/// Times in microseconds, or a field's values. Give one to NumPy or to Arrow, not both: NumPy may write to it.
#[pyclass(module = "idwell._native", frozen)]
#[derive(Debug)]
pub struct Numbers {
    values: Arc<Vec<i64>>,
    address: usize,
    is_time: bool,
    #[pyo3(get)]
    has_nulls: bool,
}

impl Numbers {
    pub fn new(mut values: Vec<i64>, is_time: bool, has_nulls: bool) -> Self {
        Self {
            address: values.as_mut_ptr().expose_provenance(),
            values: Arc::new(values),
            is_time,
            has_nulls,
        }
    }
}

#[pymethods]
impl Numbers {
    /// NumPy keeps this object for as long as its array lives.
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let order = if cfg!(target_endian = "little") { '<' } else { '>' };
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.values.len(),))?;
        interface.set_item("typestr", format!("{order}{}", if self.is_time { "M8[us]" } else { "i8" }))?;
        interface.set_item("data", (self.address, false))?;
        Ok(interface)
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Object>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        // Arrow lets a producer pass over the request, and the consumer then casts.
        let _ = requested_schema;
        let bits = |eight: &[i64]| eight.iter().rfold(0, |bits, &value| bits << 1 | u8::from(value != NULL));
        let validity = if self.has_nulls { self.values.chunks(8).map(bits).collect() } else { Vec::new() };
        ffi::export(py, if self.is_time { c"tsu:UTC" } else { c"l" }, self.values.clone(), validity)
    }
}
