//! What either protocol is given to speak over: a stream, and word that the server is stopping.

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;

/// Becomes true when the server is stopping.
pub(crate) type Stopping = watch::Receiver<bool>;

pub(crate) async fn until_stopping(stopping: &mut Stopping) {
    stopping.wait_for(|&is_stopping| is_stopping).await.ok();
}

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}
