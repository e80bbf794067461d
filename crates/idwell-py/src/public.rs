//! Public IDs. None of these classes pickles, since a pickle would hold a secret.

use std::path::PathBuf;

use idwell::{Id, Kind, public};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString};

use crate::convert::{self, Object};
use crate::errors::raise;
use crate::reading::kind_of;
use crate::values::{ObjectId, Ulid};

/// An ID from its value, or by `parse` from its text.
fn id_of(value: &Object, parse: impl FnOnce(&str) -> idwell::Result<Id>) -> PyResult<Id> {
    if let Ok(text) = value.cast::<PyString>() {
        return parse(&text.to_string_lossy()).map_err(raise);
    }
    if let Ok(id) = value.cast::<Ulid>() {
        return Ok(Id::Ulid(id.get().0));
    }
    if let Ok(id) = value.cast::<ObjectId>() {
        return Ok(Id::ObjectId(id.get().0));
    }
    if value.is_instance(crate::sys::uuid_class(value.py())?)? {
        return convert::uuid(value).map(Id::Uuid);
    }
    match value.extract() {
        Ok(number) if !value.is_instance_of::<PyBool>() => Ok(Id::Integer(number)),
        Err::<u64, PyErr>(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
            Err(raise(idwell::Error::id("an integer ID must be from 0 to 2^64 - 1")))
        }
        _ => Err(convert::wrong_type(value, "an int, a uuid.UUID, a Ulid, an ObjectId or the text of one")),
    }
}

/// The kind, unless a secret was put in its place.
fn checked_kind(kind: &Object) -> PyResult<Kind> {
    if kind.cast::<PyString>().is_ok_and(|text| public::Secrets::may_be_in(&text.to_string_lossy())) {
        return Err(raise(idwell::Error::argument("a text that looks like a secret is not a kind")));
    }
    kind_of(kind)
}

/// A class that holds secrets. It never changes, so it is its own copy.
macro_rules! keyed {
    ($class:ident { $($methods:tt)* }) => {
        #[pymethods]
        impl $class {
            fn __copy__(this: Py<Self>) -> Py<Self> {
                this
            }

            #[pyo3(signature = (_memo, /))]
            fn __deepcopy__(this: Py<Self>, _memo: &Object) -> Py<Self> {
                this
            }

            fn __reduce__(&self) -> PyResult<()> {
                Err(pyo3::exceptions::PyTypeError::new_err(concat!(
                    "a pickle of ", stringify!($class), " would hold a secret; make them again in the other process"
                )))
            }

            $($methods)*
        }
    };
}

/// One or more secrets, from a text that has a line of 64 hex digits for each. The first hides, and any reveals a token.
#[pyclass(module = "idwell.public", frozen)]
#[derive(Debug)]
pub struct Secrets(public::Secrets);

keyed! {
    Secrets {
        #[new]
        fn new(text: &Bound<'_, PyString>) -> PyResult<Self> {
            text.to_string_lossy().parse().map(Self).map_err(raise)
        }

        /// The secrets in a file, as `idwell secret` writes them.
        #[staticmethod]
        fn read(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
            py.detach(|| public::Secrets::read(path)).map(Self).map_err(raise)
        }

        /// One new secret, which ends with this process. It suits a test.
        #[staticmethod]
        fn generate() -> Self {
            Self(public::Secrets::generate())
        }

        fn __repr__(&self) -> String {
            format!("<idwell.public.{:?}>", self.0)
        }
    }
}

/// Hides IDs as tokens that begin with `prefix` and "_". With `kind`, any other kind of ID is refused both ways.
#[pyclass(module = "idwell.public", frozen)]
#[derive(Debug)]
pub struct Tokens {
    tokens: public::Tokens,
    /// What each token begins with, before its "_".
    #[pyo3(get)]
    prefix: String,
    /// The only kind that it takes, if it was given one.
    #[pyo3(get)]
    kind: Option<String>,
}

keyed! {
    Tokens {
        #[new]
        #[pyo3(signature = (secrets, prefix, kind=None))]
        fn new(secrets: &Secrets, prefix: String, kind: Option<&Object>) -> PyResult<Self> {
            let kind = kind.map(checked_kind).transpose()?;
            let tokens = public::Tokens::new(&secrets.0, &prefix)
                .and_then(|tokens| kind.iter().try_fold(tokens, public::Tokens::only))
                .map_err(raise)?;
            Ok(Self { tokens, prefix, kind: kind.map(|kind| kind.to_string()) })
        }

        /// The token of an ID.
        fn hide(&self, id: &Object) -> PyResult<String> {
            self.tokens.hide(id_of(id, |text| self.tokens.parse(text))?).map_err(raise)
        }

        /// The ID in a token. A typo, a guess, or a token of another prefix or secret raises `InvalidId`.
        fn reveal<'py>(&self, text: &Bound<'py, PyString>) -> PyResult<Object<'py>> {
            convert::id(text.py(), self.tokens.reveal(&text.to_string_lossy()).map_err(raise)?)
        }

        fn __repr__(&self) -> String {
            format!("<idwell.public.Tokens {}>", self.prefix)
        }
    }
}

/// Hides IDs of `kind` as others of the same type. A typo or a guess reveals some other ID, with no error.
#[pyclass(module = "idwell.public", frozen)]
#[derive(Debug)]
pub struct SameShape {
    shape: public::SameShape,
    /// What chooses the key. It does not show in the public IDs.
    #[pyo3(get)]
    prefix: String,
    /// The kind that it hides.
    #[pyo3(get)]
    kind: String,
}

keyed! {
    SameShape {
        #[new]
        fn new(secrets: &Secrets, prefix: String, kind: &Object) -> PyResult<Self> {
            let kind = checked_kind(kind)?;
            let shape = public::SameShape::new(&secrets.0, &prefix, &kind).map_err(raise)?;
            Ok(Self { shape, prefix, kind: kind.to_string() })
        }

        /// The public ID, of the same type as the ID.
        fn hide<'py>(&self, id: &Object<'py>) -> PyResult<Object<'py>> {
            let hidden = self.shape.hide(id_of(id, |text| self.shape.parse(text))?);
            convert::id(id.py(), hidden.map_err(raise)?)
        }

        /// The ID that a public ID, or its text, stands for.
        fn reveal<'py>(&self, text: &Object<'py>) -> PyResult<Object<'py>> {
            let id = self.shape.reveal(id_of(text, |text| self.shape.parse_public(text))?);
            convert::id(text.py(), id.map_err(raise)?)
        }

        fn __repr__(&self) -> String {
            format!("<idwell.public.SameShape {} of {}>", self.prefix, self.kind)
        }
    }
}
