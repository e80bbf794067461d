//! A URL and the environment, read as libpq reads them.

use std::path::PathBuf;
use std::time::Duration;

use idwell::{Error, Result};
use postgres_protocol::escape::escape_identifier;
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode};

use crate::store::net::tls::{Tls, Verify};
use crate::store::net::url::{self, Host, Url, choose};

pub(super) const PORT: u16 = 5432;

/// The server would cut a longer name short.
const LONGEST_NAME: usize = 63;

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

pub(super) struct Settings {
    pub name: String,
    /// At least one. A name that begins with a slash is the folder of a Unix socket.
    pub hosts: Vec<Host>,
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

struct Sources<'a> {
    url: &'a Url,
    environment: &'a dyn Fn(&str) -> Option<String>,
}

impl Sources<'_> {
    /// The option, else `part` of the URL, else the option's variable.
    fn or(&self, option: &str, part: Option<String>) -> Option<String> {
        let variable = || (self.environment)(OPTIONS.iter().find(|(name, _)| *name == option)?.1?);
        self.url.option(option).filter(|value| !value.is_empty()).map(String::from).or(part).or_else(variable)
    }

    fn get(&self, option: &str) -> Option<String> {
        self.or(option, None)
    }

    fn choice<T: Copy>(&self, option: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        self.get(option).map(|given| choose(option, &given, choices)).transpose()
    }

    /// The file that an option names, else libpq's usual one if it is there.
    fn file(&self, option: &str, usual: &str) -> Option<PathBuf> {
        let usual =
            || Some(PathBuf::from((self.environment)("HOME")?).join(usual)).filter(|path| path.exists());
        self.get(option).map(PathBuf::from).or_else(usual)
    }

    fn hosts(&self) -> Result<Vec<Host>> {
        let given = &self.url.hosts;
        let names: Vec<String> = match self.url.option("host") {
            None if given.iter().any(|host| !host.name.is_empty()) => {
                given.iter().map(|host| host.name.clone()).collect()
            }
            _ => self.get("host").unwrap_or_default().split(',').map(String::from).collect(),
        };
        if names.iter().any(String::is_empty) {
            return Err(Error::argument("the store's URL names no host").with_help(
                "write postgres://HOST/DATABASE, pass ?host=FOLDER for a Unix socket, or set PGHOST",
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
        Ok(names.into_iter().zip(ports.into_iter().cycle()).map(|(name, port)| Host { name, port }).collect())
    }

    fn tls(&self) -> Result<(SslMode, Tls)> {
        let root = self.get("sslrootcert");
        let is_system = root.as_deref() == Some("system");
        let ca = self.file("sslrootcert", ".postgresql/root.crt").filter(|_| !is_system);
        let if_possible = if ca.is_some() { Verify::Ca } else { Verify::Nothing };
        let (strict, lax) = ((SslMode::Require, Verify::Full), (SslMode::Prefer, if_possible));
        let modes = [
            ("disable", (SslMode::Disable, Verify::Nothing)),
            ("allow", lax),
            ("prefer", lax),
            ("require", (SslMode::Require, if_possible)),
            ("verify-ca", (SslMode::Require, Verify::Ca)),
            ("verify-full", strict),
        ];
        let (mode, verify) =
            self.choice("sslmode", &modes)?.unwrap_or(if root.is_some() { strict } else { lax });
        // Anyone can get a certificate from a public CA, so without the name such a check proves nothing.
        if verify != Verify::Full && (is_system || verify == Verify::Ca && ca.is_none()) {
            return Err(Error::argument("the system's CAs can be used only with sslmode=verify-full")
                .with_help("pass sslmode=verify-full, or name the CA's file with sslrootcert"));
        }
        let cert = self.file("sslcert", ".postgresql/postgresql.crt");
        let key = self.file("sslkey", ".postgresql/postgresql.key").filter(|_| cert.is_some());
        Ok((mode, Tls { verify, ca, cert, key }))
    }

    fn connect_timeout(&self) -> Result<Duration> {
        match self.get("connect_timeout").map_or(Ok(0), |seconds| seconds.parse::<i64>()) {
            Ok(..=0) => Ok(Duration::MAX),
            Ok(seconds) => Ok(Duration::from_secs(seconds.unsigned_abs())),
            Err(_) => {
                Err(Error::argument("the store's option connect_timeout is not a whole number of seconds"))
            }
        }
    }
}

impl Settings {
    pub fn parse(url: &str, environment: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let url = Url::parse(url, &OPTIONS.map(|(name, _)| name))?;
        let sources = Sources { url: &url, environment };
        let hosts = sources.hosts()?;
        let user =
            sources.or("user", url.user.clone()).or_else(|| whoami::username().ok()).ok_or_else(|| {
                Error::argument("the store's URL names no user")
                    .with_help("write postgres://USER@HOST, or set PGUSER")
            })?;
        let database = sources.or("dbname", url.path.clone()).unwrap_or_else(|| user.clone());
        let (mode, tls) = sources.tls()?;
        sources.choice("target_session_attrs", &[("read-write", ()), ("primary", ()), ("any", ())])?;
        let bindings = [
            ("disable", ChannelBinding::Disable),
            ("prefer", ChannelBinding::Prefer),
            ("require", ChannelBinding::Require),
        ];

        let mut config = Config::new();
        config.user(&user).dbname(&database).ssl_mode(mode);
        config
            .channel_binding(sources.choice("channel_binding", &bindings)?.unwrap_or(ChannelBinding::Prefer));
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
        Ok(Self {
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
        })
    }

    /// What to say when the table has just been made.
    pub fn advice(&self) -> Option<String> {
        (self.schema == escape_identifier("public")).then(|| {
            "made the table public.idwell. A migration tool such as Alembic may drop a table that it does not know, \
             and IDs would then repeat: exclude the table, or use a schema of its own with ?schema=NAME"
                .into()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str, variables: &[(&str, &str)]) -> Result<Settings> {
        Settings::parse(url, &|name| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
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
        ] {
            let error = parse(&format!("postgres://u@{rest}"), &[]).err().unwrap();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
