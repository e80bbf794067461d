//! Accepting connections, within the limits, for either protocol.

use std::borrow::Borrow;
use std::collections::VecDeque;
use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use idwell::{Error, Result};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;
use tokio_rustls::TlsAcceptor;

use crate::service::Service;
use crate::transport::{Stopping, Stream, until_stopping};
use crate::{http, resp};

const BACKLOG: u32 = 4096;
/// HTTP connections past the limit that are heard at one time, in case they are probes or scrapes.
const SPARE_PLACES: usize = 64;
/// How long a connection may keep a spare place.
const SPARE_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Http,
    Resp,
}

pub(crate) struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    protocol: Protocol,
}

impl Listener {
    pub async fn bind(address: SocketAddr, protocol: Protocol) -> Result<Self> {
        let bind = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            // On Windows the option would let a second server take the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            let socket = socket.listen(BACKLOG)?;
            std::io::Result::Ok(Self { address: socket.local_addr()?, socket, protocol })
        };
        bind().map_err(|cause| {
            Error::argument(format!("cannot listen on {address}: {cause}"))
                .with_help("choose another address")
        })
    }

    pub async fn accept(self, service: Arc<Service>, places: Arc<Semaphore>, mut stopping: Stopping) {
        let Self { socket, address, protocol } = self;
        let scheme = if protocol == Protocol::Http { "http" } else { "redis" };
        let url = format!("{scheme}{}://{address}", if service.config.tls.is_some() { "s" } else { "" });
        tracing::info!(url, store = %service.config.store, "listening");
        if service.config.token.is_none() && !address.ip().is_loopback() {
            tracing::warn!(
                url,
                "listening beyond loopback with no token: anyone who can connect can take IDs"
            );
        }
        let (router, crowded_router) = (http::router(&service), http::crowded_router(&service));
        let connection = |router: &axum::Router, stopping: &Stopping| Connection {
            protocol,
            service: Arc::clone(&service),
            router: router.clone(),
            stopping: stopping.clone(),
        };
        let mut spare = SparePlaces::default();
        loop {
            let accepted = tokio::select! {
                accepted = socket.accept() => accepted,
                () = until_stopping(&mut stopping) => return,
            };
            match (accepted, Arc::clone(&places).try_acquire_owned()) {
                (Ok((stream, _)), Ok(place)) => {
                    let connection = connection(&router, &stopping);
                    tokio::spawn(async move {
                        connection.serve(stream).await;
                        drop(place);
                    });
                }
                (Ok((stream, _)), Err(_)) if protocol == Protocol::Http => {
                    spare.serve(connection(&crowded_router, &stopping), stream);
                }
                (Ok((stream, _)), Err(_)) => turn_away(stream, protocol, &service),
                (Err(cause), _) => {
                    // Out of descriptors, most likely, and the next try would fail at once.
                    tracing::warn!(%cause, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

/// The connections being heard past the limit, from the oldest. Dropping a sender turns its connection away.
///
/// Without them, idle clients could fail the liveness probe, and so have a working server restarted.
#[derive(Default)]
struct SparePlaces(VecDeque<oneshot::Sender<()>>);

impl SparePlaces {
    fn serve(&mut self, connection: Connection, mut stream: TcpStream) {
        self.0.retain(|place| !place.is_closed());
        // The oldest gives way, or silent clients could fill these places too.
        if self.0.len() == SPARE_PLACES {
            self.0.pop_front();
        }
        let (place, lost) = oneshot::channel();
        self.0.push_back(place);
        tokio::spawn(async move {
            let service = Arc::clone(&connection.service);
            tokio::select! {
                biased;
                () = connection.serve(&mut stream) => {}
                _ = timeout(SPARE_TIME, lost) => turn_away(stream, Protocol::Http, &service),
            }
        });
    }
}

/// Says why in the protocol's own way, unless that would take a handshake.
fn turn_away(stream: TcpStream, protocol: Protocol, service: &Service) {
    service.metrics.refuse("connections");
    if let (None, Ok(mut stream)) = (&service.config.tls, stream.into_std()) {
        let refusal = if protocol == Protocol::Http {
            http::too_many_connections()
        } else {
            resp::TOO_MANY_CONNECTIONS.into()
        };
        stream.write_all(refusal.as_bytes()).ok();
        // Closing with a request unread would reset the connection, and could lose the reply.
        std::io::Read::read(&mut stream, &mut [0; 4096]).ok();
    }
}

struct Connection {
    protocol: Protocol,
    service: Arc<Service>,
    router: axum::Router,
    stopping: Stopping,
}

impl Connection {
    async fn serve(mut self, stream: impl Stream + Borrow<TcpStream>) {
        let idle = self.service.config.limits.idle;
        stream.borrow().set_nodelay(true).ok();
        let mut stream = Box::pin(TimeoutWriter::new(stream));
        stream.as_mut().set_timeout_pinned(Some(idle));
        let Some(tls) = self.service.config.tls.clone() else { return self.speak(stream).await };
        // Boxed, so that a plain connection's task does not carry room for TLS.
        Box::pin(async move {
            let handshake = tokio::select! {
                handshake = timeout(idle, TlsAcceptor::from(tls.0).accept(stream)) => handshake,
                () = until_stopping(&mut self.stopping) => return,
            };
            if let Ok(Ok(stream)) = handshake {
                self.speak(stream).await;
            }
        })
        .await;
    }

    async fn speak(self, stream: impl Stream) {
        match self.protocol {
            Protocol::Http => {
                http::serve(stream, self.router, self.service.config.limits.idle, self.stopping).await
            }
            Protocol::Resp => resp::serve(stream, &self.service, self.stopping).await,
        }
    }
}
