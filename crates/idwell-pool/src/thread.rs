//! Starting the crate's threads.

use idwell::{Error, ErrorKind, Result};

pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let started = std::thread::Builder::new().name(name.into()).spawn(work);
    started.map(drop).map_err(|cause| Error::new(ErrorKind::Store, format!("cannot start a thread: {cause}")))
}
