//! Making a `uuid.UUID` without running its `__init__`, which costs many times what the ID does.
#![allow(unsafe_code)]

use idwell::Uuid;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyString, PyType};
use pyo3::{ffi, intern};

struct Parts {
    class: Py<PyType>,
    unknown_safety: Py<PyAny>,
}

static PARTS: PyOnceLock<Parts> = PyOnceLock::new();

pub fn uuid_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    Ok(parts(py)?.class.bind(py))
}

fn parts(py: Python<'_>) -> PyResult<&Parts> {
    PARTS.get_or_try_init(py, || {
        let module = py.import("uuid")?;
        let unknown_safety = module.getattr("SafeUUID")?.getattr("unknown")?.unbind();
        Ok(Parts { class: module.getattr("UUID")?.cast_into::<PyType>()?.unbind(), unknown_safety })
    })
}

/// Does what the class's own `__setstate__` does: a bare instance, and `object.__setattr__` on its two slots.
pub fn new_uuid(py: Python<'_>, id: Uuid) -> PyResult<Bound<'_, PyAny>> {
    let Parts { class, unknown_safety } = parts(py)?;
    // SAFETY: `class` is a live type whose instances hold only Python slots, so zeroed memory is a valid one. The
    // call returns a new reference, or null with an exception set.
    let uuid = unsafe {
        Bound::from_owned_ptr_or_err(py, ffi::PyType_GenericAlloc(class.bind(py).as_type_ptr(), 0))
    }?;
    let set = |name: &Bound<'_, PyString>, value: &Bound<'_, PyAny>| {
        // SAFETY: all three are live objects, and this thread is attached to the interpreter.
        let status = unsafe { ffi::PyObject_GenericSetAttr(uuid.as_ptr(), name.as_ptr(), value.as_ptr()) };
        if status == 0 { Ok(()) } else { Err(PyErr::fetch(py)) }
    };
    set(intern!(py, "int"), id.as_u128().into_pyobject(py)?.as_any())?;
    set(intern!(py, "is_safe"), unknown_safety.bind(py))?;
    Ok(uuid)
}
