//! The IDs that Python has no type for.

use idwell::{Kind, MakerOptions};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::convert::{self, Object};
use crate::errors::raise;
use crate::fake::{self, is_faking};
use crate::sys::new_uuid;

/// A class that prints, compares, hashes and pickles as its ID does.
macro_rules! value {
    ($(#[$doc:meta])* $class:ident { $($methods:tt)* }) => {
        $(#[$doc])*
        #[pyclass(module = "idwell", frozen, eq, ord, hash)]
        #[derive(Debug, PartialEq, Eq, PartialOrd, Hash)]
        pub struct $class(pub idwell::$class);

        #[pymethods]
        impl $class {
            fn __str__(&self) -> String {
                self.0.to_string()
            }

            fn __repr__(&self) -> String {
                format!("idwell.{}('{}')", stringify!($class), self.0)
            }

            fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
                (py.get_type::<Self>(), (self.0.to_string(),))
            }

            /// When it was made, in UTC. None if it holds no time that a datetime can.
            #[getter]
            fn time<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
                Option::from(self.0.time()).map_or(Ok(None), |time| convert::datetime(py, time))
            }

            $($methods)*
        }
    };
}

/// A value that is a fixed number of bytes, and the function that makes one.
macro_rules! binary {
    ($(#[$doc:meta])* $class:ident, $(#[$function_doc:meta])* $function:ident { $($methods:tt)* }) => {
        value! {
            $(#[$doc])*
            $class {
                #[new]
                fn new(value: &Object) -> PyResult<Self> {
                    let Ok(bytes) = value.cast::<PyBytes>() else { return value.extract::<&str>()?.parse().map(Self).map_err(raise) };
                    let wrong = |_| raise(idwell::Error::id(format!("{} bytes are no {}", bytes.as_bytes().len(), stringify!($class))));
                    bytes.as_bytes().try_into().map(idwell::$class::from_bytes).map(Self).map_err(wrong)
                }

                /// The bytes, the highest first.
                #[getter]
                fn bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
                    PyBytes::new(py, &self.0.to_bytes())
                }

                fn __bytes__<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
                    self.bytes(py)
                }

                $($methods)*
            }
        }

        $(#[$function_doc])*
        #[pyfunction]
        #[pyo3(signature = (*, at=None))]
        pub fn $function(at: Option<&Object>) -> PyResult<$class> {
            if is_faking() {
                return fake::value(&Kind::$class, MakerOptions::new(), at).map($class);
            }
            convert::now_or_at(at, idwell::$class::generate_checked, idwell::$class::generate_at).map($class)
        }
    };
}

binary! {
    /// MongoDB's ObjectId, from its 24 digits or 12 bytes.
    ObjectId,
    /// A new ObjectId.
    objectid {}
}

binary! {
    /// A ULID, from its 26 characters or 16 bytes.
    Ulid,
    /// A new ULID. A process's ULIDs rise.
    ulid {
        /// The same 128 bits as a `uuid.UUID`.
        #[getter]
        fn uuid<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
            new_uuid(py, self.0.into())
        }
    }
}

binary! {
    /// A KSUID, from its 27 characters or 20 bytes.
    Ksuid,
    /// A new KSUID.
    ksuid {}
}

binary! {
    /// An xid, from its 20 characters or 12 bytes.
    Xid,
    /// A new xid.
    xid {}
}

value! {
    /// A TypeID, from its text.
    TypeId {
        #[new]
        fn new(text: &str) -> PyResult<Self> {
            text.parse().map(Self).map_err(raise)
        }

        /// The type's name.
        #[getter]
        fn prefix(&self) -> &str {
            self.0.prefix()
        }

        /// The UUID inside.
        #[getter]
        fn uuid<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
            new_uuid(py, self.0.uuid())
        }
    }
}

/// A new TypeID, which holds a v7 UUID.
#[pyfunction]
#[pyo3(signature = (prefix="", *, at=None))]
pub fn typeid(prefix: &str, at: Option<&Object>) -> PyResult<TypeId> {
    if is_faking() {
        return fake::value(&Kind::TypeId, MakerOptions::new().prefix(prefix), at).map(TypeId);
    }
    let then = |time| idwell::TypeId::new(prefix, idwell::uuid::v7_at(time)?);
    convert::now_or_at(at, || idwell::TypeId::generate(prefix), then).map(TypeId)
}

/// A new NanoID: 21 random characters.
#[pyfunction]
pub fn nanoid() -> PyResult<String> {
    if is_faking() {
        return fake::value(&Kind::NanoId, MakerOptions::new(), None);
    }
    Ok(idwell::NanoId::generate().to_string())
}
