//! The URL's options, in MySQL's spelling and in those of other clients.

use std::path::PathBuf;

use idwell::{Error, Result};

use crate::store::net::tls::{Tls, Verify};
use crate::store::net::url::{Known, Url, differ};

const OWN: &[&str] = &["ssl-mode", "sslmode", "ssl-ca", "ssl-cert", "ssl-key", "socket"];

const ALIASES: &[(&str, &str)] = &[
    ("ssl_mode", "ssl-mode"),
    ("sslMode", "ssl-mode"),
    ("ssl_ca", "ssl-ca"),
    ("sslca", "ssl-ca"),
    ("ssl_cert", "ssl-cert"),
    ("ssl_key", "ssl-key"),
    ("sslkey", "ssl-key"),
    ("unix_socket", "socket"),
    ("socketPath", "socket"),
];

/// These tune another client's pool, statements, time-outs or text. idwell has one connection, prepares nothing,
/// keeps its own deadlines, and sends and reads bytes.
const IGNORED: &[&str] = &[
    // PyMySQL and mysqlclient
    "binary_prefix",
    "charset",
    "collation",
    "connect_timeout",
    "read_timeout",
    "use_unicode",
    "write_timeout",
    // Prisma
    "connection_limit",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "pool_timeout",
    "socket_timeout",
    "statement_cache_size",
    // Go
    "loc",
    "parseTime",
    "readTimeout",
    "timeout",
    "writeTimeout",
    // JDBC
    "characterEncoding",
    "serverTimezone",
    "useUnicode",
    // Node, sqlx and Rails
    "connectTimeout",
    "connectionLimit",
    "timezone",
    "statement-cache-capacity",
    "encoding",
    "pool",
    "reconnect",
];

/// From least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Disabled,
    Preferred,
    Required(Verify),
}

const UNCHECKED: Mode = Mode::Required(Verify::Nothing);
const CA: Mode = Mode::Required(Verify::Ca);
const FULL: Mode = Mode::Required(Verify::Full);

/// MySQL's names, then those that go with `sslmode` elsewhere.
const MODES: &[(&str, Mode)] = &[
    ("DISABLED", Mode::Disabled),
    ("PREFERRED", Mode::Preferred),
    ("REQUIRED", UNCHECKED),
    ("VERIFY_CA", CA),
    ("VERIFY_IDENTITY", FULL),
    ("disable", Mode::Disabled),
    ("prefer", Mode::Preferred),
    ("require", UNCHECKED),
    ("verify-ca", CA),
    ("verify-full", FULL),
];

/// Each value of a switch, and the mode that it asks for, if any.
type Choices = &'static [(&'static str, Option<Mode>)];

/// The switches of Prisma, Node, Go and PyMySQL.
const SWITCHES: [(&str, Choices); 6] = [
    ("sslaccept", &[("strict", Some(FULL)), ("accept_invalid_certs", Some(UNCHECKED))]),
    (
        "ssl",
        &[
            ("true", Some(FULL)),
            ("false", Some(Mode::Disabled)),
            (r#"{"rejectUnauthorized":true}"#, Some(FULL)),
            (r#"{"rejectUnauthorized":false}"#, Some(UNCHECKED)),
        ],
    ),
    (
        "tls",
        &[
            ("true", Some(FULL)),
            ("false", Some(Mode::Disabled)),
            ("skip-verify", Some(UNCHECKED)),
            ("preferred", Some(Mode::Preferred)),
        ],
    ),
    ("ssl_verify_identity", &[("true", Some(FULL)), ("false", None)]),
    ("ssl_verify_cert", &[("true", Some(CA)), ("false", None)]),
    ("ssl_disabled", &[("true", Some(Mode::Disabled)), ("false", None)]),
];

pub(super) fn parse_url(url: &str) -> Result<Url> {
    let borrowed = [IGNORED, &SWITCHES.map(|(name, _)| name), &["sslcert"]].concat();
    let mut url = Url::parse(url, Known { own: OWN, aliases: ALIASES, borrowed: &borrowed })?;
    // Prisma's sslcert is the CA's file. For other clients it is their own certificate, and has a key.
    match (url.option("sslcert"), url.option("ssl-key"), url.option("sslaccept")) {
        (None, ..) => {}
        (_, Some(_), _) => url.rename("sslcert", "ssl-cert")?,
        (_, _, Some(_)) => url.rename("sslcert", "ssl-ca")?,
        _ => {
            return Err(Error::argument("the store's option sslcert could be the CA's file or the client's")
                .with_help("write ssl-ca or ssl-cert"));
        }
    }
    Ok(url)
}

pub(super) fn security(url: &Url) -> Result<(Mode, Tls)> {
    let [ca, cert, key] = ["ssl-ca", "ssl-cert", "ssl-key"].map(|name| url.option(name).map(PathBuf::from));
    let mode =
        stated_mode(url)?.unwrap_or(if ca.is_some() || cert.is_some() { FULL } else { Mode::Preferred });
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

/// The most that any option asks for. One that turns TLS off must agree with the rest.
fn stated_mode(url: &Url) -> Result<Option<Mode>> {
    let mut stated: Vec<(Mode, &str)> = Vec::new();
    for name in ["ssl-mode", "sslmode"] {
        stated.extend(url.choice(name, MODES)?.map(|mode| (mode, name)));
    }
    if let [(one, _), (other, _)] = stated[..]
        && one != other
    {
        return Err(differ("ssl-mode", "sslmode"));
    }
    for (name, choices) in SWITCHES {
        stated.extend(url.choice(name, choices)?.flatten().map(|mode| (mode, name)));
    }
    stated.sort_unstable();
    match stated[..] {
        [(Mode::Disabled, off), .., (mode, on)] if mode != Mode::Disabled => Err(differ(off, on)),
        _ => Ok(stated.last().map(|&(mode, _)| mode)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(options: &str) -> Result<(Mode, Tls)> {
        security(&parse_url(&format!("mysql://u@h/d?{options}"))?)
    }

    #[test]
    fn another_clients_switch_gets_at_least_the_checks_that_it_asks_for() {
        for (options, expected) in [
            ("charset=utf8mb4&parseTime=True&reconnect=true", Mode::Preferred),
            ("sslaccept=strict", FULL),
            ("sslaccept=strict&ssl-mode=REQUIRED", FULL),
            ("sslaccept=accept_invalid_certs", UNCHECKED),
            ("ssl=%7B%22rejectUnauthorized%22:true%7D", FULL),
            ("tls=true", FULL),
            ("tls=skip-verify&sslMode=VERIFY_CA", CA),
            ("ssl_ca=ca&ssl_verify_cert=True&ssl_verify_identity=True", FULL),
            ("ssl_ca=ca&ssl_verify_cert=True&ssl_verify_identity=False", CA),
            ("ssl_disabled=true&ssl_mode=DISABLED", Mode::Disabled),
        ] {
            assert_eq!(read(options).unwrap().0, expected, "{options}");
        }
    }

    #[test]
    fn sslcert_is_read_by_the_company_that_it_keeps() {
        let files =
            |options| read(options).map(|(_, tls)| (tls.ca, tls.cert)).map_err(|error| error.to_string());
        assert_eq!(files("sslaccept=strict&sslcert=a"), Ok((Some("a".into()), None)));
        assert_eq!(files("sslcert=a&sslkey=b"), Ok((None, Some("a".into()))));
        assert!(files("sslcert=a").unwrap_err().contains("could be"));
    }
}
