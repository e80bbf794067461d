//! `idwell serve`

use std::io::IsTerminal;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use idwell::{Error, ErrorKind};
use idwell_server::{Config, Limits, Tls, Token};
use tracing::level_filters::LevelFilter;

use crate::args::{self, Parsed};
use crate::failure::Result;
use crate::store::{Leasing, StoreFlags};

/// Descriptors kept from clients, for probes, the store and the runtime.
const OWN_DESCRIPTORS: u32 = 128;

const EXAMPLES: &str = "\
Examples:
  idwell serve                            then open http://127.0.0.1:7480
  curl 127.0.0.1:7480/v1/ids/snowflake?n=5
  idwell serve --resp 127.0.0.1:6379      then: redis-cli GET snowflake
  idwell serve --spans                    for the Java, Go and TypeScript clients
  idwell serve --http 0.0.0.0:7480 --store postgres://db/ids --token-file token";

/// Serve IDs over HTTP and the Redis protocol, with a web page
///
/// It issues every built-in kind that needs no name or data, and every pool in its store. To scale out, start more
/// servers on the same store. SIGTERM finishes the requests in flight and gives the slots back.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("spread", |flag| flag.env("IDWELL_SPREAD").value_parser(clap::builder::BoolishValueParser::new())))]
#[command(mut_arg("slots", |flag| flag.env("IDWELL_SLOTS")))]
#[command(mut_arg("wait", |flag| flag.env("IDWELL_WAIT")))]
#[command(mut_arg("block", |flag| flag.env("IDWELL_BLOCK")))]
pub struct Args {
    /// Where to serve HTTP
    #[arg(long, value_name = "ADDR", env = "IDWELL_HTTP", default_value = "127.0.0.1:7480", value_parser = address)]
    http: SocketAddr,
    /// Where to serve the Redis protocol [default: nowhere]
    #[arg(long, value_name = "ADDR", env = "IDWELL_RESP", value_parser = address)]
    resp: Option<SocketAddr>,
    /// Require the token in this file, as a bearer token or by AUTH
    #[arg(long, value_name = "FILE", env = "IDWELL_TOKEN_FILE")]
    token_file: Option<PathBuf>,
    /// Use TLS on both ports, with this PEM certificate chain
    #[arg(long, value_name = "FILE", env = "IDWELL_TLS_CERT", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", env = "IDWELL_TLS_KEY", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Let clients reserve spans and blocks, and make IDs themselves; any caller can then hold a pool's slots
    #[arg(long, env = "IDWELL_SPANS", value_parser = clap::builder::BoolishValueParser::new())]
    spans: bool,
    /// The most open connections, on both ports together
    #[arg(long, value_name = "N", env = "IDWELL_MAX_CONNECTIONS", default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    max_connections: u32,
    /// The most open generators, of all pools together
    #[arg(long, value_name = "N", env = "IDWELL_MAX_GENERATORS", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    max_generators: u32,
    /// How long a client may take to send a request, or leave a reply unread
    #[arg(long, value_name = "DURATION", env = "IDWELL_IDLE", default_value = "60s", value_parser = args::duration)]
    idle: Duration,
    /// How long a Redis client may stay connected between commands
    #[arg(long, value_name = "DURATION", env = "IDWELL_RESP_IDLE", default_value = "1d", value_parser = args::duration)]
    resp_idle: Duration,
    /// The form of the log on standard error [default: text on a terminal, else json]
    #[arg(long, value_name = "FORM", env = "IDWELL_LOG")]
    log: Option<Log>,
    /// The least that is logged: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", env = "IDWELL_LOG_LEVEL", default_value = "info")]
    log_level: LevelFilter,
    #[command(flatten, next_help_heading = "Snowflakes and tickets")]
    store: StoreFlags,
    #[command(flatten)]
    leasing: Leasing,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Log {
    Text,
    Json,
}

fn address(text: &str) -> Parsed<SocketAddr> {
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| "write an address and a port, like 127.0.0.1:7480, 0.0.0.0:7480 or [::1]:7480".into())
}

impl Args {
    pub fn run(self) -> Result {
        let mut config = self.config()?;
        self.start_log();
        if config.store.local_path().is_some() {
            tracing::info!("the store is local, so Snowflakes and tickets are unique on this host alone");
        }
        if let Some(most) =
            allow_descriptors().map(connections_within).filter(|&most| most < self.max_connections)
        {
            tracing::warn!(
                "the limit on open files allows only {most} connections; raise it, or lower --max-connections"
            );
            config.limits.connections = most;
        }
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(unable)?;
        let served =
            runtime.block_on(async { idwell_server::serve(config, stop_signal().map_err(unable)?).await });
        runtime.shutdown_background();
        Ok(served?)
    }

    fn config(&self) -> idwell::Result<Config> {
        if std::iter::once(self.http).chain(self.resp).any(|address| !address.ip().is_loopback()) {
            self.store.require_stated("for a server that other hosts can reach")?;
        }
        if self.idle.min(self.resp_idle).is_zero() {
            return Err(Error::argument("an idle time of zero would end every connection at once"));
        }
        let options = self.leasing.options();
        options.check()?;
        Ok(Config {
            http: self.http,
            resp: self.resp,
            token: self.token_file.as_deref().map(Token::read).transpose()?,
            tls: self
                .tls_cert
                .as_deref()
                .zip(self.tls_key.as_deref())
                .map(|(cert, key)| Tls::read(cert, key))
                .transpose()?,
            store: self.store.connect()?,
            options,
            spread: self.leasing.spread,
            spans: self.spans,
            limits: Limits {
                connections: self.max_connections,
                generators: self.max_generators,
                idle: self.idle,
                resp_idle: self.resp_idle,
            },
        })
    }

    /// Only idwell's own events are logged: a database client's might hold a password.
    fn start_log(&self) {
        use tracing_subscriber::prelude::*;
        let is_terminal = std::io::stderr().is_terminal();
        let layer = tracing_subscriber::fmt::layer()
            .with_writer(std::io::stderr)
            .with_target(false)
            .log_internal_errors(false);
        let layer = match self.log.unwrap_or(if is_terminal { Log::Text } else { Log::Json }) {
            Log::Text => layer.with_ansi(is_terminal).boxed(),
            Log::Json => layer.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry()
            .with(layer)
            .with(tracing_subscriber::filter::Targets::new().with_target("idwell", self.log_level))
            .init();
    }
}

fn unable(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Exhausted, format!("cannot start the server: {cause}"))
}

/// Raises the limit on open files, whose usual 1,024 is below the limit on connections. Returns it, if there is one.
#[cfg(unix)]
fn allow_descriptors() -> Option<u32> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
    getrlimit(Resource::Nofile).current?.try_into().ok()
}

#[cfg(not(unix))]
fn allow_descriptors() -> Option<u32> {
    None
}

/// Clients that took every descriptor would shut out the liveness probe and the store.
fn connections_within(descriptors: u32) -> u32 {
    descriptors.saturating_sub(OWN_DESCRIPTORS).max(descriptors / 4)
}

/// The handlers are in place when this returns, before any address is bound.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
