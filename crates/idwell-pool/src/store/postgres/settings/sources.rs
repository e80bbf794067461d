//! Where each setting comes from: an option, the rest of the URL, a variable or a usual file.

use std::path::PathBuf;
use std::time::Duration;

use idwell::{Error, Result};
use tokio_postgres::config::SslMode;

use super::unsupported::{self, RULES};
use crate::store::net::tls::{Tls, Verify};
use crate::store::net::url::{self, HostPort, Known, Url, choose, differ};

/// Each option, and the variable that stands in for it.
const OPTIONS: [(&str, Option<&str>); 16] = [
    ("host", Some("PGHOST")),
    ("port", Some("PGPORT")),
    ("dbname", Some("PGDATABASE")),
    ("user", Some("PGUSER")),
    ("password", Some("PGPASSWORD")),
    ("passfile", Some("PGPASSFILE")),
    ("sslmode", Some("PGSSLMODE")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslkey", Some("PGSSLKEY")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("application_name", Some("PGAPPNAME")),
    ("options", Some("PGOPTIONS")),
    // Only a primary will do, so a variable that points other programs at standbys is not for us.
    ("target_session_attrs", None),
    ("schema", None),
];

/// The names of sqlx and JDBC.
const ALIASES: &[(&str, &str)] = &[
    ("ssl-mode", "sslmode"),
    ("ssl-ca", "sslrootcert"),
    ("ssl-root-cert", "sslrootcert"),
    ("ssl-cert", "sslcert"),
    ("ssl-key", "sslkey"),
    ("ApplicationName", "application_name"),
];

/// These tune another client's pool, statements, time-outs or text. idwell has one connection, prepares nothing,
/// keeps its own deadlines and sends ASCII.
pub(super) const IGNORED: &[&str] = &[
    // libpq
    "client_encoding",
    "fallback_application_name",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "sslcompression",
    "tcp_user_timeout",
    // Prisma
    "connection_limit",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "pgbouncer",
    "pool_timeout",
    "socket_timeout",
    "statement_cache_size",
    // pgx
    "default_query_exec_mode",
    "pool_max_conn_idle_time",
    "pool_max_conn_lifetime",
    "pool_max_conns",
    "pool_min_conns",
    "statement_cache_capacity",
    // SQLAlchemy, sqlx, JDBC, node-postgres and Rails
    "prepared_statement_cache_size",
    "statement-cache-capacity",
    "prepareThreshold",
    "uselibpqcompat",
    "encoding",
    "pool",
    "prepared_statements",
    // Any of them
    "TimeZone",
    "timezone",
];

pub(super) fn parse_url(url: &str) -> Result<Url> {
    let borrowed = [IGNORED, &RULES.map(|rule| rule.option), &["service", "ssl", "sslaccept"]].concat();
    let mut url = Url::parse(
        url,
        Known { own: &OPTIONS.map(|(name, _)| name), aliases: ALIASES, borrowed: &borrowed },
    )?;
    // Only Prisma has sslaccept, and its sslcert is the CA's file.
    if url.option("sslaccept").is_some() && url.option("sslkey").is_none() {
        url.rename("sslcert", "sslrootcert")?;
    }
    Ok(url)
}

/// `option`, if it is one of libpq's that idwell knows.
pub(super) fn known(option: &str) -> Option<&'static str> {
    OPTIONS
        .map(|(name, _)| name)
        .into_iter()
        .chain(RULES.map(|rule| rule.option))
        .find(|name| *name == option)
}

pub(super) struct Sources<'a> {
    pub url: &'a Url,
    pub environment: &'a dyn Fn(&str) -> Option<String>,
}

impl Sources<'_> {
    /// The option, else `part` of the URL, else the option's variable.
    pub fn or(&self, option: &str, part: Option<String>) -> Option<String> {
        let variable = || (self.environment)(OPTIONS.iter().find(|(name, _)| *name == option)?.1?);
        self.url.option(option).filter(|value| !value.is_empty()).map(String::from).or(part).or_else(variable)
    }

    pub fn get(&self, option: &str) -> Option<String> {
        self.or(option, None)
    }

    /// Whether the URL gives this setting, as an option or otherwise.
    pub fn states(&self, option: &str) -> bool {
        let url = self.url;
        url.option(option).is_some()
            || match option {
                "host" => url.hosts.iter().any(|host| !host.name.is_empty()),
                "port" => url.hosts.iter().any(|host| host.port.is_some()),
                "dbname" => url.path.is_some(),
                "user" => url.user.is_some(),
                _ => false,
            }
    }

    pub fn choice<T: Copy>(&self, option: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        self.get(option).map(|given| choose(option, &given, choices)).transpose()
    }

    /// The file that an option names, else libpq's usual one if it is there.
    pub fn file(&self, option: &str, usual: &str) -> Option<PathBuf> {
        let usual =
            || Some(PathBuf::from((self.environment)("HOME")?).join(usual)).filter(|path| path.exists());
        self.get(option).map(PathBuf::from).or_else(usual)
    }

    pub fn hosts(&self) -> Result<Vec<HostPort>> {
        let given = &self.url.hosts;
        let names: Vec<String> = match self.url.option("host") {
            None if given.iter().any(|host| !host.name.is_empty()) => {
                given.iter().map(|host| host.name.clone()).collect()
            }
            _ => self.get("host").unwrap_or_default().split(',').map(String::from).collect(),
        };
        if names.iter().any(String::is_empty) {
            let unread =
                unsupported::host_variable(self).map(|name| format!(", and idwell does not follow {name}"));
            return Err(Error::argument(format!("the store's URL names no host{}", unread.unwrap_or_default())).with_help(
                "write postgres://HOST/DATABASE?schema=idwell, pass host=FOLDER for a Unix socket, or set PGHOST",
            ));
        }
        let port = |digits: &str| (!digits.is_empty()).then(|| url::port(digits)).transpose();
        let ports: Vec<Option<u16>> = match self.url.option("port") {
            None if given.iter().any(|host| host.port.is_some()) => {
                given.iter().map(|host| host.port).collect()
            }
            _ => self.get("port").unwrap_or_default().split(',').map(port).collect::<Result<_>>()?,
        };
        if ports.len() != 1 && ports.len() != names.len() {
            return Err(Error::argument(format!(
                "the store has {} hosts and {} ports",
                names.len(),
                ports.len()
            ))
            .with_help("give one port, or one for each host"));
        }
        Ok(names
            .into_iter()
            .zip(ports.into_iter().cycle())
            .map(|(name, port)| HostPort { name, port })
            .collect())
    }

    pub fn tls(&self) -> Result<(SslMode, Tls)> {
        let root = self.get("sslrootcert");
        let is_system = root.as_deref() == Some("system");
        let ca = self.file("sslrootcert", ".postgresql/root.crt").filter(|_| !is_system);
        let if_possible = if ca.is_some() { Verify::Ca } else { Verify::Nothing };
        let (strict, lax) = ((SslMode::Require, Verify::Full), (SslMode::Prefer, if_possible));
        let (off, required) = ((SslMode::Disable, Verify::Nothing), (SslMode::Require, if_possible));
        let modes = [
            ("disable", off),
            ("allow", lax),
            ("prefer", lax),
            ("require", required),
            ("no-verify", required),
            ("verify-ca", (SslMode::Require, Verify::Ca)),
            ("verify-full", strict),
        ];
        let (mut mode, mut verify) =
            self.choice("sslmode", &modes)?.unwrap_or(if root.is_some() { strict } else { lax });
        // Other clients' switches. They may add to what sslmode asks for, and never take from it.
        let is_stated = self.get("sslmode").is_some();
        let switches = [("true", required), ("1", required), ("false", off), ("0", off)];
        let ssl = self.url.choice("ssl", &[&switches[..], &modes].concat())?;
        let accept = self.url.choice("sslaccept", &[("strict", strict), ("accept_invalid_certs", lax)])?;
        for (name, wanted) in [("ssl", ssl), ("sslaccept", accept)] {
            let Some((wanted_mode, wanted_verify)) = wanted else { continue };
            match (mode, wanted_mode) {
                (SslMode::Prefer, SslMode::Disable) if !is_stated => (mode, verify) = off,
                (SslMode::Disable, SslMode::Disable) | (_, SslMode::Prefer) => {}
                (SslMode::Disable, _) | (_, SslMode::Disable) => {
                    return Err(differ(name, "other TLS settings"));
                }
                _ => (mode, verify) = (SslMode::Require, verify.max(wanted_verify)),
            }
        }
        // Anyone can get a certificate from a public CA, so without the name such a check proves nothing.
        if verify != Verify::Full && (is_system || verify == Verify::Ca && ca.is_none()) {
            return Err(Error::argument("the system's CAs can be used only with sslmode=verify-full")
                .with_help("pass sslmode=verify-full, or name the CA's file with sslrootcert"));
        }
        let cert = self.file("sslcert", ".postgresql/postgresql.crt");
        let key = self.file("sslkey", ".postgresql/postgresql.key").filter(|_| cert.is_some());
        Ok((mode, Tls { verify, ca, cert, key }))
    }

    pub fn connect_timeout(&self) -> Result<Duration> {
        match self.get("connect_timeout").map_or(Ok(0), |seconds| seconds.parse::<i64>()) {
            Ok(..=0) => Ok(Duration::MAX),
            Ok(seconds) => Ok(Duration::from_secs(seconds.unsigned_abs())),
            Err(_) => {
                Err(Error::argument("the store's option connect_timeout is not a whole number of seconds"))
            }
        }
    }
}
