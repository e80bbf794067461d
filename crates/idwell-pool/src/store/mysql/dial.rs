//! From a URL to a connection that has logged in.

mod options;

use idwell::{Error, Result};
use mysql_async::{ClientIdentity, Conn, DriverError, Opts, OptsBuilder, SslOpts};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::ServerName;
use rustls::{CertificateError, RootCertStore};

use self::options::{Mode, security};
use super::faults::{explain, tls_fault};
use crate::store::net::tls::{Tls, Verify};
use crate::store::net::url::HostPort;
use crate::store::net::variable;

const PORT: u16 = 3306;

pub(super) struct MySqlSettings {
    pub name: String,
    /// Never empty.
    pub hosts: Vec<HostPort>,
    pub is_lossless: bool,
    login: Opts,
    mode: Mode,
    tls: Tls,
}

impl MySqlSettings {
    pub fn parse(url: &str) -> Result<Self> {
        let url = options::parse_url(url)?;
        let lacks = |part: &str| {
            Err(Error::argument(format!("the store's URL names no {part}"))
                .with_help("write mysql://USER:PASSWORD@HOST:PORT/DATABASE"))
        };
        let socket = url.option("socket");
        let hosts = match socket {
            Some(path) => vec![HostPort { name: path.into(), port: None }],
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

    pub async fn dial(&self, host: &HostPort) -> Result<Conn> {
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
            // The client's switch to skip the name looks for a message that rustls does not give. Asking for a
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
