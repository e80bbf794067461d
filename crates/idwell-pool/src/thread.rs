//! Starting the crate's threads.

use idwell::{Error, ErrorKind, Result};

pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    idwell::internal::process::spawn(name, work)
        .map_err(|cause| Error::new(ErrorKind::Store, format!("cannot start a thread: {cause}")))
}
