//! What an `etcd://` or `etcds://` URL and etcdctl's variables say.

use std::path::PathBuf;

use hyper::header::HeaderValue;
use idwell::{Error, Result};
use rustls::pki_types::ServerName;

use crate::store::net::tls::{Tls, Verify};
use crate::store::net::url::{HostPort, Known, Url, choose};
use crate::store::net::variable;

const PORT: u16 = 2379;
const PREFIX: &str = "idwell";
const SKIP_VERIFY: &str = "insecure-skip-tls-verify";
const OPTIONS: &[&str] = &["cacert", "cert", "key", SKIP_VERIFY];
const KNOWN: Known<'_> = Known { own: OPTIONS, aliases: &[], borrowed: &[] };

pub(super) struct EtcdSettings {
    /// Never empty.
    pub endpoints: Vec<Endpoint>,
    /// Ends in a slash.
    pub prefix: String,
    pub login: Option<Login>,
    pub tls: Option<Tls>,
    pub is_lossless: bool,
}

pub(super) struct Endpoint {
    pub name: ServerName<'static>,
    pub port: u16,
    /// `host:port`
    pub authority: String,
    pub host_header: HeaderValue,
}

pub(super) struct Login {
    pub user: String,
    pub password: String,
}

/// The store's name for messages, and its settings.
pub(super) fn parse(url: &str) -> Result<(String, EtcdSettings)> {
    let url = Url::parse(url, KNOWN)?;
    Ok((url.name(), EtcdSettings::new(&url, &variable)?))
}

type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

impl EtcdSettings {
    fn new(url: &Url, environment: Environment<'_>) -> Result<Self> {
        if url.hosts.is_empty() {
            return Err(bad_endpoint("names no endpoint"));
        }
        let prefix = url.path.as_deref().unwrap_or(PREFIX);
        Ok(Self {
            endpoints: url.hosts.iter().map(Endpoint::new).collect::<Result<_>>()?,
            prefix: format!("{}/", prefix.strip_suffix('/').unwrap_or(prefix)),
            login: login(url, environment)?,
            tls: tls(url, environment)?,
            is_lossless: url.is_lossless()?,
        })
    }
}

impl Endpoint {
    fn new(host: &HostPort) -> Result<Self> {
        let bad = || bad_endpoint("has an endpoint that is no host name or address");
        let port = host.port.unwrap_or(PORT);
        let authority = HostPort { name: host.name.clone(), port: Some(port) }.to_string();
        Ok(Self {
            name: ServerName::try_from(host.name.clone()).map_err(|_| bad())?,
            port,
            host_header: HeaderValue::from_str(&authority).map_err(|_| bad())?,
            authority,
        })
    }
}

fn bad_endpoint(fault: &str) -> Error {
    Error::argument(format!("the store's URL {fault}")).with_help("write etcd://HOST:PORT,HOST:PORT")
}

fn login(url: &Url, environment: Environment<'_>) -> Result<Option<Login>> {
    let pair = environment("ETCDCTL_USER").unwrap_or_default();
    let (usual_user, usual_password) = pair.split_once(':').unwrap_or((&pair, ""));
    let user = url.user.as_deref().unwrap_or(usual_user);
    let password = (url.password.clone())
        .or_else(|| environment("ETCDCTL_PASSWORD"))
        .or_else(|| (user == usual_user && !usual_password.is_empty()).then(|| usual_password.into()));
    match password {
        _ if user.is_empty() && url.password.is_none() => Ok(None),
        _ if user.is_empty() => Err(Error::argument("the store's URL has a password but no user")
            .with_help("write etcd://USER:PASSWORD@HOST, or set ETCDCTL_USER")),
        Some(password) => Ok(Some(Login { user: user.into(), password })),
        None => Err(Error::argument("the etcd user has no password")
            .with_help("write etcd://USER:PASSWORD@HOST, or set ETCDCTL_PASSWORD")),
    }
}

fn tls(url: &Url, environment: Environment<'_>) -> Result<Option<Tls>> {
    if url.scheme != "etcds" {
        return match OPTIONS.iter().find(|name| url.option(name).is_some()) {
            Some(name) => {
                Err(Error::argument(format!("the option {name} is for TLS, which etcd:// does not use"))
                    .with_help("write etcds://"))
            }
            None => Ok(None),
        };
    }
    let setting = |name: &str| match url.option(name) {
        Some(value) => (!value.is_empty()).then(|| value.to_owned()),
        None => environment(&format!("ETCDCTL_{}", name.to_uppercase().replace('-', "_"))),
    };
    // Made absolute because the files are read again for each connection, perhaps from another folder.
    let file = |name| setting(name).map(|path| std::path::absolute(&path).unwrap_or(PathBuf::from(path)));
    let choices =
        [("true", Verify::Nothing), ("1", Verify::Nothing), ("false", Verify::Full), ("0", Verify::Full)];
    let verify =
        setting(SKIP_VERIFY).map_or(Ok(Verify::Full), |given| choose(SKIP_VERIFY, &given, &choices))?;
    let tls = Tls { verify, ca: file("cacert"), cert: file("cert"), key: file("key") };
    if tls.key.is_some() && tls.cert.is_none() {
        return Err(Error::argument("a client key is given without its certificate")
            .with_help("add the option cert, or set ETCDCTL_CERT"));
    }
    Ok(Some(tls))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(url: &str, variables: &[(&str, &str)]) -> Result<EtcdSettings> {
        let environment =
            |name: &str| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string());
        EtcdSettings::new(&Url::parse(url, KNOWN)?, &environment)
    }

    #[test]
    fn the_port_and_the_prefix_have_defaults() {
        let endpoints = settings("etcd://a,[::1]:7", &[]).unwrap().endpoints;
        assert_eq!([&endpoints[0].authority, &endpoints[1].authority], ["a:2379", "[::1]:7"]);
        for (path, prefix) in
            [("", "idwell/"), ("/", "idwell/"), ("/a/b", "a/b/"), ("/a/b/", "a/b/"), ("//a", "/a/")]
        {
            assert_eq!(settings(&format!("etcd://h{path}"), &[]).unwrap().prefix, prefix);
        }
    }

    #[test]
    fn the_url_s_login_wins_and_the_variables_fill_in() {
        let (pair, password) = (("ETCDCTL_USER", "env:p:q"), ("ETCDCTL_PASSWORD", "own"));
        for (url, variables, expected) in [
            ("etcd://h", &[][..], None),
            ("etcd://h", &[password], None),
            ("etcd://h", &[pair], Some("env p:q")),
            ("etcd://h", &[pair, password], Some("env own")),
            ("etcd://env@h", &[pair], Some("env p:q")),
            ("etcd://me@h", &[password], Some("me own")),
            ("etcd://me:url@h", &[pair, password], Some("me url")),
        ] {
            let login = settings(url, variables).unwrap().login;
            assert_eq!(login.map(|login| format!("{} {}", login.user, login.password)).as_deref(), expected);
        }
        assert!(settings("etcd://me@h", &[pair]).is_err(), "another user's password was borrowed");
    }

    #[test]
    fn the_url_s_files_win_and_the_variables_fill_in() {
        let variables =
            [("ETCDCTL_CACERT", "env-ca"), ("ETCDCTL_CERT", "env-cert"), ("ETCDCTL_KEY", "env-key")];
        let tls = settings("etcds://h?cacert=ca", &variables).unwrap().tls.unwrap();
        let expected = ["ca", "env-cert", "env-key"].map(|name| std::path::absolute(name).ok());
        assert_eq!(([tls.ca, tls.cert, tls.key], tls.verify), (expected, Verify::Full));
        assert!(settings("etcd://h", &variables).unwrap().tls.is_none());
    }

    #[test]
    fn a_url_that_cannot_work_is_refused_with_its_cause() {
        for (url, cause) in [
            ("etcd://", "no endpoint"),
            ("etcd://a,,b", "no host name"),
            ("etcd://a%0D%0Ab", "no host name"),
            ("etcd://:secret@h", "no user"),
            ("etcd://me@h", "no password"),
            ("etcd://h?cacert=ca", "is for TLS"),
            ("etcds://h?key=k", "without its certificate"),
            ("etcds://h?insecure-skip-tls-verify=maybe", "does not take"),
            ("etcds://h?sslmode=require", "unknown option"),
        ] {
            let error = settings(url, &[]).err().unwrap();
            assert_eq!(error.kind(), idwell::ErrorKind::InvalidArgument);
            assert!(error.to_string().contains(cause), "{url} gave {error}");
        }
    }
}
