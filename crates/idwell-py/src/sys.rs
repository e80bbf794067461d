//! What needs Python's C API itself: making a `uuid.UUID` without its slow `__init__`, and calling Python code.
#![allow(unsafe_code)]

use idwell::Uuid;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyString, PyTuple, PyType};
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

/// Calls what may run Python code.
///
/// Before 3.14, Python ends a daemon thread that runs code during exit by unwinding it, and that aborts the process
/// when it reaches Rust's frames. Such a thread stops here for good instead, as it does in PyO3's own waits.
pub fn call<'py>(
    function: &Bound<'py, PyAny>,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>, Error: Into<PyErr>>,
) -> PyResult<Bound<'py, PyAny>> {
    unsafe extern "C-unwind" {
        fn PyObject_CallObject(
            function: *mut ffi::PyObject,
            arguments: *mut ffi::PyObject,
        ) -> *mut ffi::PyObject;
    }
    struct Hang;
    impl Drop for Hang {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }

    let arguments = arguments.into_pyobject(function.py()).map_err(Into::into)?;
    let hang = Hang;
    // SAFETY: both are live objects, the second is a tuple, and this thread is attached to the interpreter.
    let result = unsafe { PyObject_CallObject(function.as_ptr(), arguments.as_ptr()) };
    std::mem::forget(hang);
    // SAFETY: the call returned a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(function.py(), result) }
}
