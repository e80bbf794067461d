//! Waiting without the GIL, in a way that Ctrl-C ends.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::raise;

/// Python runs signal handlers only when asked, so a wait asks this often.
const SLICE: Duration = Duration::from_millis(50);

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Runs `work` to its end. The usual call is ready at once, and neither allocates nor lets go of the GIL.
pub fn finish<T>(py: Python<'_>, work: impl Future<Output = idwell::Result<T>>) -> PyResult<T> {
    let mut work = std::pin::pin!(work);
    if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        return result.map_err(raise);
    }
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
            return result.map_err(raise);
        }
        py.detach(|| thread::park_timeout(SLICE));
        py.check_signals()?;
    }
}

/// Runs a call that blocks on the store. After Ctrl-C it ends by itself, and what it opened is closed.
pub fn blocking<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> idwell::Result<T> + Send + 'static,
) -> PyResult<T> {
    use std::sync::mpsc::{RecvTimeoutError, sync_channel};

    let (reply, mut replied) = sync_channel(0);
    idwell::internal::process::spawn("idwell-call", move || drop(reply.send(work())))?;
    loop {
        let receiver = &mut replied;
        match py.detach(move || receiver.recv_timeout(SLICE)) {
            Ok(result) => return result.map_err(raise),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("a call to the store ended without an answer"));
            }
        }
    }
}
