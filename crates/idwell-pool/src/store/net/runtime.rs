//! Runs an async client on the store's thread, until a deadline.

use std::time::Instant;

use idwell::Result;
use idwell::internal::words::rough;

use super::failed;

/// A single-threaded runtime, started at its first use. Its tasks make progress only during [`run`](Self::run).
#[derive(Default)]
pub(crate) struct Runtime(Option<tokio::runtime::Runtime>);

impl Runtime {
    /// Runs `work`, or drops it at `deadline` with an error that says so.
    pub fn run<T>(&mut self, deadline: Instant, work: impl Future<Output = Result<T>>) -> Result<T> {
        let runtime = match &mut self.0 {
            Some(runtime) => runtime,
            none => {
                let built = tokio::runtime::Builder::new_current_thread().enable_all().build();
                none.insert(built.map_err(|cause| failed(format!("cannot start the client: {cause}")))?)
            }
        };
        runtime.block_on(async {
            // One turn of the reactor, so that `work` can see that a socket was closed since the last run.
            tokio::task::yield_now().await;
            until(deadline, work).await
        })
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        // A plain drop would wait for a name lookup that hangs.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// Gives one step of a run, such as the try of one host, a deadline of its own.
pub(crate) async fn until<T>(deadline: Instant, work: impl Future<Output = Result<T>>) -> Result<T> {
    let allowed = deadline.saturating_duration_since(Instant::now());
    tokio::time::timeout_at(deadline.into(), work).await.unwrap_or_else(|_| {
        Err(failed(format!("no answer within {}", rough(allowed)))
            .with_help("check the host and the port, the network, and the server's load"))
    })
}
