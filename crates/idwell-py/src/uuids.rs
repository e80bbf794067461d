//! `uuid1` to `uuid8`, with the standard library's arguments.

use idwell::internal::{v8_from_parts, with_clock_seq};
use idwell::{Id, Kind, Maker, MakerOptions, uuid};
use pyo3::prelude::*;

use crate::convert::{self, Object, unsigned};
use crate::errors::raise;
use crate::sys::new_uuid;

fn make(kind: Kind, mut options: MakerOptions, node: Option<&Object>, at: Option<&Object>) -> PyResult<Id> {
    if let Some(node) = node {
        let [_, _, bytes @ ..] = unsigned(node, "node", 48)?.to_be_bytes();
        options = options.node(bytes);
    }
    if let Some(at) = at {
        options = options.at(convert::time(at)?);
    }
    Maker::new(&kind, &options).and_then(|mut maker| maker.generate()).map_err(raise)
}

fn gregorian<'py>(
    py: Python<'py>,
    kind: Kind,
    [node, clock_seq, at]: [Option<&Object>; 3],
) -> PyResult<Object<'py>> {
    match (make(kind, MakerOptions::new(), node, at)?, clock_seq) {
        (Id::Uuid(id), Some(clock_seq)) => {
            new_uuid(py, with_clock_seq(id, unsigned(clock_seq, "clock_seq", 14)? as u16))
        }
        (id, _) => convert::id(py, id),
    }
}

/// A v1 UUID. Unlike the standard library's, its node is random unless one is given.
#[pyfunction]
#[pyo3(signature = (node=None, clock_seq=None, *, at=None))]
pub fn uuid1<'py>(
    py: Python<'py>,
    node: Option<&Object>,
    clock_seq: Option<&Object>,
    at: Option<&Object>,
) -> PyResult<Object<'py>> {
    gregorian(py, Kind::Uuid1, [node, clock_seq, at])
}

/// A v2 UUID in the domain "person", "group" or "org". Only 64 exist for a local ID in about seven minutes.
#[pyfunction]
#[pyo3(signature = (domain, local_id, node=None, *, at=None))]
pub fn uuid2<'py>(
    py: Python<'py>,
    domain: &str,
    local_id: &Object,
    node: Option<&Object>,
    at: Option<&Object>,
) -> PyResult<Object<'py>> {
    let options = MakerOptions::new()
        .local_id(domain.parse().map_err(raise)?, unsigned(local_id, "local_id", 32)? as u32);
    convert::id(py, make(Kind::Uuid2, options, node, at)?)
}

/// The v3 (MD5) UUID of a name.
#[pyfunction]
pub fn uuid3<'py>(py: Python<'py>, namespace: &Object, name: &Object) -> PyResult<Object<'py>> {
    let namespace = convert::uuid(namespace)?;
    new_uuid(py, convert::with_bytes(name, |name| uuid::v3(namespace, name))?)
}

/// A random UUID.
#[pyfunction]
pub fn uuid4(py: Python<'_>) -> PyResult<Object<'_>> {
    new_uuid(py, uuid::v4())
}

/// The v5 (SHA-1) UUID of a name.
#[pyfunction]
pub fn uuid5<'py>(py: Python<'py>, namespace: &Object, name: &Object) -> PyResult<Object<'py>> {
    let namespace = convert::uuid(namespace)?;
    new_uuid(py, convert::with_bytes(name, |name| uuid::v5(namespace, name))?)
}

/// A v6 UUID. A process's v6 UUIDs rise.
#[pyfunction]
#[pyo3(signature = (node=None, clock_seq=None, *, at=None))]
pub fn uuid6<'py>(
    py: Python<'py>,
    node: Option<&Object>,
    clock_seq: Option<&Object>,
    at: Option<&Object>,
) -> PyResult<Object<'py>> {
    gregorian(py, Kind::Uuid6, [node, clock_seq, at])
}

/// A v7 UUID. A process's v7 UUIDs rise, across threads too; one for a stated time is random within it.
#[pyfunction]
#[pyo3(signature = (*, at=None))]
pub fn uuid7<'py>(py: Python<'py>, at: Option<&Object>) -> PyResult<Object<'py>> {
    new_uuid(py, convert::now_or_at(at, uuid::v7, uuid::v7_at)?)
}

/// A v8 UUID from parts of 48, 12 and 62 bits. Each that is left out is random, and a longer one is cut.
#[pyfunction]
#[pyo3(signature = (a=None, b=None, c=None))]
pub fn uuid8<'py>(
    py: Python<'py>,
    a: Option<&Object>,
    b: Option<&Object>,
    c: Option<&Object>,
) -> PyResult<Object<'py>> {
    let low = |part: Option<&Object>| part.map(|part| part.bitand(u64::MAX)?.extract::<u64>()).transpose();
    new_uuid(py, v8_from_parts([low(a)?, low(b)?, low(c)?]))
}
