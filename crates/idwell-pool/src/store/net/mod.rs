//! What the stores behind a network share: URLs, TLS and a runtime with deadlines.

// Each store uses its own part of this, so only a build with all of them can tell what is dead.
#![cfg_attr(not(all(feature = "postgres", feature = "mysql", feature = "etcd")), allow(dead_code))]

pub(super) mod runtime;
pub(super) mod tls;
pub(super) mod url;
mod verifier;

use std::io;

use idwell::internal::words::printable;
use idwell::{Error, ErrorKind};

/// A failure of the store. The message may hold a server's words, so it is made safe for a terminal.
pub(super) fn failed(message: impl AsRef<str>) -> Error {
    Error::new(ErrorKind::Store, printable(message.as_ref()))
}

/// A variable of the environment, unless it is empty.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Names the fault of a socket or of TLS that lies under a client's error, if there is one.
pub(super) fn explain(error: &(dyn std::error::Error + 'static)) -> Option<Error> {
    let mut socket = None;
    let mut next = Some(error);
    while let Some(cause) = next {
        if let Some(cause) = cause.downcast_ref::<rustls::Error>() {
            return Some(tls::explain(cause).lasting());
        }
        next = match cause.downcast_ref::<io::Error>() {
            // The `source` of an I/O error skips the error that it wraps.
            Some(cause) => socket.insert(cause).get_ref().map(|inner| inner as _),
            None => cause.source(),
        };
    }
    socket.map(|cause| match cause.kind() {
        io::ErrorKind::ConnectionRefused => failed("the connection was refused")
            .with_help("check the host and the port, and that the server is running"),
        io::ErrorKind::ConnectionReset
        | io::ErrorKind::ConnectionAborted
        | io::ErrorKind::BrokenPipe
        | io::ErrorKind::UnexpectedEof => failed("the server closed the connection"),
        _ => {
            failed(format!("the server cannot be reached: {cause}")).with_help("check the host and the port")
        }
    })
}
