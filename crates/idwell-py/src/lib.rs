//! The native half of the Python package. It converts values and waits; the ID logic is the other crates'.

mod columns;
mod convert;
mod errors;
mod fake;
mod generators;
mod pools;
mod public;
mod reading;
mod sys;
mod uuids;
mod values;
mod waiting;

use pyo3::prelude::*;

/// Tell idwell that this process is a copy: call it first thing after a VM snapshot or a checkpoint resumes.
#[pyfunction]
fn after_restore() {
    idwell::after_restore();
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::after_restore;
    #[pymodule_export]
    use super::columns::{ColumnReader, Numbers};
    #[pymodule_export]
    use super::fake::{Fake, is_faking, set_fake};
    #[pymodule_export]
    use super::generators::{Call, Generator, Series, close_all};
    #[pymodule_export]
    use super::pools::Connection;
    #[pymodule_export]
    use super::public::{SameShape, Secrets, Tokens};
    #[pymodule_export]
    use super::reading::{Layout, bounds, inspect};
    #[pymodule_export]
    use super::uuids::{uuid1, uuid2, uuid3, uuid4, uuid5, uuid6, uuid7, uuid8};
    #[pymodule_export]
    use super::values::{Ksuid, ObjectId, TypeId, Ulid, Xid, ksuid, nanoid, objectid, typeid, ulid, xid};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        idwell_pool::expect_another_sqlite();
        // This fills the caches. A fork while another thread was filling one would leave it locked in the child.
        crate::convert::uuid(&crate::sys::new_uuid(module.py(), idwell::Uuid::nil())?)?;
        crate::convert::datetime(module.py(), idwell::Timestamp::now()).map(drop)
    }
}
