//! From a URL to a connection that has logged in.

use std::path::PathBuf;

use idwell::{Error, Result};
use mysql_async::{ClientIdentity, Conn, DriverError, Opts, OptsBuilder, SslOpts};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::ServerName;
use rustls::{CertificateError, RootCertStore};

use super::faults::{explain, tls_fault};
use crate::store::net::tls::{Tls, Verify};
use crate::store::net::url::{Host, Url, choose};
use crate::store::net::variable;

const OPTIONS: &[&str] = &["ssl-mode", "sslmode", "ssl-ca", "ssl-cert", "ssl-key", "socket"];
const PORT: u16 = 3306;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Disabled,
    Preferred,
    Required(Verify),
}

/// MySQL's names, then those that go with `sslmode` elsewhere.
const MODES: &[(&str, Mode)] = &[
    ("DISABLED", Mode::Disabled),
    ("PREFERRED", Mode::Preferred),
    ("REQUIRED", Mode::Required(Verify::Nothing)),
    ("VERIFY_CA", Mode::Required(Verify::Ca)),
    ("VERIFY_IDENTITY", Mode::Required(Verify::Full)),
    ("disable", Mode::Disabled),
    ("prefer", Mode::Preferred),
    ("require", Mode::Required(Verify::Nothing)),
    ("verify-ca", Mode::Required(Verify::Ca)),
    ("verify-full", Mode::Required(Verify::Full)),
];

pub(super) struct Settings {
    pub name: String,
    /// Never empty.
    pub hosts: Vec<Host>,
    pub is_lossless: bool,
    login: Opts,
    mode: Mode,
    tls: Tls,
}

impl Settings {
    pub fn parse(url: &str) -> Result<Self> {
        let url = Url::parse(url, OPTIONS)?;
        let lacks = |part: &str| {
            Err(Error::argument(format!("the store's URL names no {part}"))
                .with_help("write mysql://USER:PASSWORD@HOST:PORT/DATABASE"))
        };
        let socket = url.option("socket");
        let hosts = match socket {
            Some(path) => vec![Host { name: path.into(), port: None }],
            None => url.hosts.clone(),
        };
        if hosts.is_empty() || hosts.iter().any(|host| host.name.is_empty()) {
            return lacks("host");
        } else if url.user.is_none() {
            return lacks("user");
        } else if url.path.is_none() {
            return lacks("database");
        }
        let (mode, tls) = security(&url)?;
        let login = OptsBuilder::default()
            .user(url.user.clone())
            .pass(url.password.clone().or_else(|| variable("MYSQL_PWD")))
            .db_name(url.path.clone())
            .socket(socket)
            // The client would move to the path that the server reports, where another server may listen.
            .prefer_socket(false)
            // An UPDATE then counts the rows that it matched, changed or not.
            .client_found_rows(true)
            // These two matter only to big packets and the client's own pool, and would cost a query to learn.
            .max_allowed_packet(Some(1 << 20))
            .wait_timeout(Some(0));
        Ok(Self { name: url.name(), hosts, is_lossless: url.is_lossless()?, login: login.into(), mode, tls })
    }

    pub async fn dial(&self, host: &Host) -> Result<Conn> {
        let open = |ssl: Option<SslOpts>| {
            let options = OptsBuilder::from_opts(self.login.clone());
            Conn::new(options.ip_or_hostname(&host.name).tcp_port(host.port.unwrap_or(PORT)).ssl_opts(ssl))
        };
        let ssl = (self.mode != Mode::Disabled).then(|| self.ssl()).transpose()?;
        let opened = match open(ssl.clone()).await {
            Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer))
                if self.mode == Mode::Preferred =>
            {
                open(None).await
            }
            // The client's switch to skip the name looks for a message that rustls no longer gives. Asking for a
            // name that the certificate has comes to the same: its issuer is checked as before.
            Err(cause) if self.tls.verify == Verify::Ca => match presented_name(&cause) {
                Some(name) => open(ssl.map(|ssl| ssl.with_danger_tls_hostname_override(Some(name)))).await,
                None => Err(cause),
            },
            opened => opened,
        };
        opened.map_err(|cause| explain(&cause, &self.login))
    }

    /// The client takes no ready-made configuration, only files and switches.
    fn ssl(&self) -> Result<SslOpts> {
        // Built only for its errors, which name the file at fault.
        self.tls.config()?;
        // The client uses the process's provider, and would panic if the build has two and none was chosen.
        if CryptoProvider::get_default().is_none() {
            // Deprecated in favour of aws-lc, which is a much heavier build.
            #[allow(deprecated)]
            ring::default_provider().install_default().ok();
        }
        let Tls { verify, ca, cert, key } = self.tls.clone();
        let identity = cert.map(|cert| ClientIdentity::new(cert.clone().into(), key.unwrap_or(cert).into()));
        let ssl = SslOpts::default().with_client_identity(identity);
        let roots = match (verify, ca) {
            (Verify::Nothing, _) => return Ok(ssl.with_danger_accept_invalid_certs(true)),
            (_, Some(path)) => vec![path.into()],
            (_, None) => {
                let system = rustls_native_certs::load_native_certs().certs.into_iter();
                let usable = system.filter(|root| RootCertStore::empty().add(root.clone()).is_ok());
                usable.map(|root| root.to_vec().into()).collect()
            }
        };
        Ok(ssl.with_disable_built_in_roots(true).with_root_certs(roots))
    }
}

fn security(url: &Url) -> Result<(Mode, Tls)> {
    let [ca, cert, key] = ["ssl-ca", "ssl-cert", "ssl-key"].map(|name| url.option(name).map(PathBuf::from));
    let [one, other] = ["ssl-mode", "sslmode"]
        .map(|name| url.option(name).map(|given| choose(name, given, MODES)).transpose());
    let mode = match (one?, other?) {
        (Some(one), Some(other)) if one != other => {
            return Err(
                Error::argument("the store's ssl-mode and sslmode differ").with_help("give one of them")
            );
        }
        (Some(mode), _) | (_, Some(mode)) => mode,
        _ if ca.is_some() || cert.is_some() => Mode::Required(Verify::Full),
        _ => Mode::Preferred,
    };
    if key.is_some() && cert.is_none() {
        return Err(Error::argument("the store's ssl-key is given without ssl-cert"));
    }
    let mode = match (mode, url.option("socket")) {
        (Mode::Required(_), Some(_)) => {
            return Err(Error::argument("the store's URL asks for TLS on a Unix socket, which has none")
                .with_help("leave out socket, or the ssl options"));
        }
        (_, Some(_)) => Mode::Disabled,
        (mode, None) => mode,
    };
    let verify = match mode {
        Mode::Required(verify) if verify != Verify::Nothing => verify,
        _ if ca.is_some() => Verify::Ca,
        _ => Verify::Nothing,
    };
    Ok((mode, Tls { verify, ca, cert, key }))
}

/// A name that the server's certificate is good for, if its only fault was to lack the host's.
fn presented_name(cause: &mysql_async::Error) -> Option<String> {
    let rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext { presented, .. }) =
        tls_fault(cause)?
    else {
        return None;
    };
    // Each reads as DnsName("db.example") or IpAddress(10.0.0.1).
    presented.iter().find_map(|entry| {
        let name = entry.split_once('(')?.1.trim_matches(['"', ')']).replace('*', "any");
        ServerName::try_from(name.as_str()).is_ok().then_some(name)
    })
}
