//! The ID service behind `idwell serve`: HTTP, the Redis protocol and a web page.
//!
//! Its interface is its routes and commands. The Rust items here serve the `idwell` command, and may change.
#![doc(hidden)]

mod config;
mod http;
mod listen;
mod metrics;
mod resp;
mod service;
mod token;
mod transport;

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use idwell::Result;
use tokio::sync::{Semaphore, oneshot, watch};

pub use crate::config::{Config, Limits, Tls};
use crate::listen::{Listener, Protocol};
use crate::service::Service;
pub use crate::token::Token;

/// How long requests in flight get to finish at a stop, beyond the longest wait for a reservation.
const DRAIN: Duration = Duration::from_secs(3);

/// Binds every address, and then serves until `stop`. It finishes the requests in flight, and gives its slots back.
///
/// # Errors
/// [`InvalidArgument`](idwell::ErrorKind::InvalidArgument) if an address cannot be bound.
pub async fn serve(config: Config, stop: impl Future<Output = ()>) -> Result<()> {
    let (running, stopped) = oneshot::channel();
    let mut serving = boxed_run(config, stopped);
    tokio::select! {
        outcome = &mut serving => return outcome,
        () = stop => drop(running),
    }
    serving.await
}

/// Without the box, the whole server would be compiled again in each crate that calls [`serve`].
#[inline(never)]
fn boxed_run(
    config: Config,
    stop: oneshot::Receiver<()>,
) -> Pin<Box<dyn Future<Output = Result<()>> + Send>> {
    Box::pin(run(config, stop))
}

async fn run(config: Config, stop: oneshot::Receiver<()>) -> Result<()> {
    let mut listeners = vec![Listener::bind(config.http, Protocol::Http).await?];
    if let Some(address) = config.resp {
        listeners.push(Listener::bind(address, Protocol::Resp).await?);
    }
    let (places, drain) = (config.limits.connections, config.options.longest_wait() + DRAIN);
    let (service, connections) = (Arc::new(Service::new(config)), Arc::new(Semaphore::new(places as usize)));
    let (stopping, is_stopping) = watch::channel(false);
    for listener in listeners {
        tokio::spawn(listener.accept(Arc::clone(&service), Arc::clone(&connections), is_stopping.clone()));
    }

    tokio::select! {
        _ = stop => {}
        never = service.tend() => match never {},
    }
    tracing::info!("stopping");
    stopping.send_replace(true);
    if tokio::time::timeout(drain, connections.acquire_many(places)).await.is_err() {
        tracing::warn!("some connections did not finish in time");
    }
    service.close().await;
    Ok(())
}

/// Locks `mutex`. No state here is left half changed by a panic, so poison is ignored.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
