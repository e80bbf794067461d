//! `uuid1` to `uuid8`, with the standard library's arguments.

use idwell::internal::python::{checked_v7, v8_from_parts, with_clock_seq};
use idwell::{Id, Kind, Maker, MakerOptions, uuid};
use pyo3::prelude::*;

use crate::convert::{self, Object, unsigned};
use crate::errors::{bad_argument, raise};
use crate::fake::{self, is_faking};
use crate::sys::new_uuid;

fn make(kind: Kind, mut options: MakerOptions, node: Option<&Object>, at: Option<&Object>) -> PyResult<Id> {
    if let Some(node) = node {
        let [_, _, bytes @ ..] = unsigned(node, "node", 48)?.to_be_bytes();
        options = options.node(bytes);
    }
    if is_faking() {
        return fake::id(&kind, options, at);
    }
    if let Some(at) = at {
        options = options.at(convert::time(at)?);
    }
    Maker::new(&kind, &options).and_then(|mut maker| maker.generate()).map_err(raise)
}

/// The standard library cuts most parts that are too long.
fn low_bits(part: Option<&Object>) -> PyResult<Option<u64>> {
    part.map(|part| part.bitand(u64::MAX)?.extract()).transpose()
}

fn gregorian<'py>(
    py: Python<'py>,
    kind: Kind,
    [node, clock_seq, at]: [Option<&Object>; 3],
) -> PyResult<Object<'py>> {
    if node.is_some() && at.is_some() && clock_seq.is_none() {
        return Err(bad_argument(
            "IDs with a stated node and time would repeat; leave out node, or state clock_seq too",
        ));
    }
    match (make(kind, MakerOptions::new(), node, at)?, low_bits(clock_seq)?) {
        (Id::Uuid(id), Some(clock_seq)) => new_uuid(py, with_clock_seq(id, clock_seq as u16)),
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
    if node.is_some() && at.is_some() {
        return Err(bad_argument("v2 UUIDs with a stated node and time would repeat; leave out node"));
    }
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
    if is_faking() {
        return convert::id(py, fake::id(&Kind::Uuid4, MakerOptions::new(), None)?);
    }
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
    let node = node.map(|node| node.bitand((1_u64 << 48) - 1)).transpose()?;
    gregorian(py, Kind::Uuid6, [node.as_ref(), clock_seq, at])
}

/// A v7 UUID. A process's v7 UUIDs rise, across threads too; one for a stated time is random within it.
#[pyfunction]
#[pyo3(signature = (*, at=None))]
pub fn uuid7<'py>(py: Python<'py>, at: Option<&Object>) -> PyResult<Object<'py>> {
    if is_faking() {
        return convert::id(py, fake::id(&Kind::Uuid7, MakerOptions::new(), at)?);
    }
    new_uuid(py, convert::now_or_at(at, checked_v7, uuid::v7_at)?)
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
    let parts = [low_bits(a)?, low_bits(b)?, low_bits(c)?];
    new_uuid(
        py,
        if is_faking() { fake::with(|fake, _| Ok(fake.ids.v8(parts)))? } else { v8_from_parts(parts) },
    )
}
