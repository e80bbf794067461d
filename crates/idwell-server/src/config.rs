//! A server's settings.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use idwell::{Error, Result};
use idwell_pool::{Connection, OpenOptions};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

use crate::Token;

/// All that a server needs.
#[derive(Debug)]
pub struct Config {
    /// Where to serve HTTP.
    pub http: SocketAddr,
    /// Where to serve the Redis protocol, if anywhere.
    pub resp: Option<SocketAddr>,
    /// What callers must present, if anything.
    pub token: Option<Token>,
    /// The certificate for both ports, if they use TLS.
    pub tls: Option<Tls>,
    /// Where pools are leased from.
    pub store: Connection,
    /// The options of every generator.
    pub options: OpenOptions,
    /// Whether those options spread the sequence.
    pub spread: bool,
    /// Whether clients may reserve spans and blocks.
    pub spans: bool,
    /// What one client, or all, may cost.
    pub limits: Limits,
}

/// The limits that an operator can change.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Open connections, on both ports together.
    pub connections: u32,
    /// Open generators, of all pools together.
    pub generators: u32,
    /// How long a client may take to send a request, or leave a reply unread.
    pub idle: Duration,
    /// How long a Redis client may stay connected between commands. Such clients expect to keep their connections.
    pub resp_idle: Duration,
}

/// A certificate chain and its key.
#[derive(Clone, Debug)]
pub struct Tls(pub(crate) Arc<ServerConfig>);

impl Tls {
    /// Reads both from PEM files.
    ///
    /// # Errors
    /// [`InvalidArgument`](idwell::ErrorKind::InvalidArgument) if either cannot be read, or they do not match.
    pub fn read(certificate: &Path, key: &Path) -> Result<Self> {
        let unreadable = |what: &str, path: &Path| {
            let cause = std::fs::File::open(path)
                .map_or_else(|cause| cause.to_string(), |_| "it holds none in PEM form".into());
            Error::argument(format!("cannot read a {what} from {}: {cause}", path.display()))
        };
        let chain =
            CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain
            .ok()
            .filter(|chain| !chain.is_empty())
            .ok_or_else(|| unreadable("certificate", certificate))?;
        let key = PrivateKeyDer::from_pem_file(key).map_err(|_| unreadable("private key", key))?;
        // ring lacks post-quantum key exchange, but builds with a C compiler alone, and the stores use it too.
        #[allow(deprecated)]
        let provider = Arc::new(crypto::ring::default_provider());
        ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map(|config| Self(Arc::new(config)))
            .map_err(|cause| {
                Error::argument(format!("the certificate and key cannot be used together: {cause}"))
            })
    }
}
