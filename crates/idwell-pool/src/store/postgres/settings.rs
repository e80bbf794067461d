//! A URL and the environment, read as libpq reads them.

mod service;
mod sources;
mod unsupported;

use std::path::PathBuf;
use std::time::Duration;

use idwell::{Error, Result};
use postgres_protocol::escape::escape_identifier;
use tokio_postgres::Config;
use tokio_postgres::config::ChannelBinding;

use self::sources::Sources;
use crate::store::net::tls::{Tls, Verify};
use crate::store::net::url::HostPort;

pub(super) const PORT: u16 = 5432;

/// The server would cut a longer name short.
const LONGEST_NAME: usize = 63;

pub(super) struct PostgresSettings {
    pub name: String,
    /// At least one. A name that begins with a slash is the folder of a Unix socket.
    pub hosts: Vec<HostPort>,
    pub user: String,
    pub password: Option<String>,
    pub passfile: Option<PathBuf>,
    /// Without a host or a password.
    pub config: Config,
    pub tls: Tls,
    pub connect_timeout: Duration,
    /// Quoted for SQL.
    pub schema: String,
    /// Quoted, and with its schema: by the search path, two users could each find a table of their own.
    pub table: String,
    pub is_lossless: bool,
}

impl PostgresSettings {
    pub fn parse(url: &str, environment: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let url = sources::parse_url(url)?;
        let sources = Sources { url: &url, environment };
        let hosts = sources.hosts()?;
        let user =
            sources.or("user", url.user.clone()).or_else(|| whoami::username().ok()).ok_or_else(|| {
                Error::argument("the store's URL names no user")
                    .with_help("write postgres://USER@HOST/DATABASE?schema=idwell, or set PGUSER")
            })?;
        let database = sources.or("dbname", url.path.clone()).unwrap_or_else(|| user.clone());
        let (mode, mut tls) = sources.tls()?;
        sources.choice("target_session_attrs", &[("read-write", ()), ("primary", ()), ("any", ())])?;
        let bindings = [
            ("disable", ChannelBinding::Disable),
            ("prefer", ChannelBinding::Prefer),
            ("require", ChannelBinding::Require),
        ];
        let binding = sources.choice("channel_binding", &bindings)?.unwrap_or(ChannelBinding::Prefer);
        if binding == ChannelBinding::Require {
            tls.verify = tls.verify.max(Verify::Key);
        }

        let mut config = Config::new();
        config.user(&user).dbname(&database).ssl_mode(mode).channel_binding(binding);
        config.application_name(sources.get("application_name").unwrap_or_else(|| "idwell".into()));
        if let Some(options) = sources.get("options") {
            config.options(options);
        }

        let schema = sources.get("schema").unwrap_or_else(|| "public".into());
        if schema.len() > LONGEST_NAME {
            return Err(Error::argument(format!("the store's schema is longer than {LONGEST_NAME} bytes")));
        }
        let schema = escape_identifier(&schema);
        let mut shown = url.clone();
        (shown.user, shown.hosts, shown.path) = (Some(user.clone()), hosts.clone(), Some(database));
        let settings = Self {
            name: shown.name(),
            hosts,
            user,
            password: sources.or("password", url.password.clone()),
            passfile: sources.file("passfile", ".pgpass"),
            config,
            tls,
            connect_timeout: sources.connect_timeout()?,
            table: format!("{schema}.idwell"),
            schema,
            is_lossless: url.is_lossless()?,
        };
        unsupported::check(&sources, &settings)?;
        Ok(settings)
    }

    /// What to say when the table has just been made.
    pub fn advice(&self) -> Option<String> {
        (self.schema == escape_identifier("public")).then(|| {
            "made the table public.idwell. A migration tool such as Alembic may drop a table that it does not know, \
             and IDs would then repeat. Exclude the table; or before any node runs, move it with CREATE SCHEMA idwell; \
             ALTER TABLE public.idwell SET SCHEMA idwell, and add schema=idwell to the URL"
                .into()
        })
    }
}

#[cfg(test)]
mod tests {
    use tokio_postgres::config::SslMode;

    use super::*;

    fn parse(url: &str, variables: &[(&str, &str)]) -> Result<PostgresSettings> {
        PostgresSettings::parse(url, &|name| {
            variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into())
        })
    }

    #[test]
    fn an_option_outranks_the_url_which_outranks_the_environment() {
        let variables = [("PGHOST", "e1,e2"), ("PGPORT", "9"), ("PGUSER", "eu"), ("PGDATABASE", "ed")];
        for (url, name) in [
            ("postgres://", "postgres://eu@e1:9,e2:9/ed"),
            ("postgres://u:secret@a:1,b/d", "postgres://u@a:1,b/d"),
            ("postgres://:7", "postgres://eu@e1:7,e2:7/ed"),
            ("postgres://u@a/d?host=/run,b&port=1,2&user=o&dbname=od", "postgres://o@/run:1,b:2/od"),
        ] {
            assert_eq!(parse(url, &variables).unwrap().name, name);
        }
    }

    #[test]
    fn each_sslmode_checks_at_least_what_libpq_does() {
        for (options, mode, verify) in [
            ("", SslMode::Prefer, Verify::Nothing),
            ("sslmode=require", SslMode::Require, Verify::Nothing),
            ("sslmode=require&sslrootcert=ca", SslMode::Require, Verify::Ca),
            ("sslmode=verify-full", SslMode::Require, Verify::Full),
            ("sslrootcert=ca", SslMode::Require, Verify::Full),
            ("sslrootcert=system", SslMode::Require, Verify::Full),
            ("channel_binding=require", SslMode::Prefer, Verify::Key),
            ("ssl=true", SslMode::Require, Verify::Nothing),
            ("ssl=true&sslmode=verify-full", SslMode::Require, Verify::Full),
            ("ssl=verify-ca&ssl-ca=ca&sslmode=prefer", SslMode::Require, Verify::Ca),
            ("ssl=false", SslMode::Disable, Verify::Nothing),
            ("sslmode=require&sslaccept=strict", SslMode::Require, Verify::Full),
            ("sslaccept=accept_invalid_certs", SslMode::Prefer, Verify::Nothing),
            ("sslaccept=accept_invalid_certs&sslmode=verify-full", SslMode::Require, Verify::Full),
        ] {
            let settings = parse(&format!("postgres://u@h?{options}"), &[]).unwrap();
            assert_eq!((settings.config.get_ssl_mode(), settings.tls.verify), (mode, verify), "{options}");
        }
    }

    #[test]
    fn an_unusable_setting_is_refused_by_name() {
        for (rest, cause) in [
            ("/ids", "no host"),
            ("a,b?port=1,2,3", "2 hosts and 3 ports"),
            ("h?sslmode=on", "sslmode"),
            ("h?sslmode=verify-ca", "verify-full"),
            ("h?sslmode=require&sslrootcert=system", "verify-full"),
            ("h?target_session_attrs=standby", "target_session_attrs"),
            ("h?connect_timeout=1s", "connect_timeout"),
            ("h?sslmod=require", "unknown option"),
            ("h?search_path=ids", "unknown option"),
            ("h?sslpassword=x", "unknown option"),
            ("h?ssl=false&sslmode=require", "differ"),
            ("h?sslaccept=strict&sslmode=disable", "differ"),
            ("h?sslaccept=strict&sslcert=a&sslrootcert=b", "differ"),
            ("h?sslaccept=lax", "sslaccept"),
        ] {
            let error = parse(&format!("postgres://u@{rest}"), &[]).err().unwrap();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
