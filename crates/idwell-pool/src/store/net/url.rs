//! `scheme://[user[:password]@][host[:port],...][/path][?option=value&...]`
//!
//! No error quotes the URL, and no type that holds a password is `Debug`.

use std::fmt;

use idwell::internal::words::printable;
use idwell::{Error, Result};

const LONGEST: usize = 8192;
/// The option that every store takes.
const FAILOVER: &str = "failover";

/// The options that a store takes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Known<'a> {
    /// Those that an error lists.
    pub own: &'a [&'a str],
    /// Another client's name for an option, and ours.
    pub aliases: &'a [(&'a str, &'a str)],
    /// Other clients' options, which the store reads or has reason to pass over.
    pub borrowed: &'a [&'a str],
}

/// A URL's parts, percent-decoded. Empty ones are `None`.
#[derive(Clone)]
pub(crate) struct Url {
    pub scheme: String,
    pub user: Option<String>,
    pub password: Option<String>,
    pub hosts: Vec<HostPort>,
    /// Without its first slash.
    pub path: Option<String>,
    options: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HostPort {
    /// An IPv6 address has no brackets here. It is empty in `scheme://:port`.
    pub name: String,
    pub port: Option<u16>,
}

impl Url {
    /// Splits `url`, and refuses any option that is not in `known`.
    pub fn parse(url: &str, known: Known<'_>) -> Result<Self> {
        if url.len() > LONGEST {
            return Err(Error::argument(format!("the store's URL is longer than {LONGEST} bytes")));
        }
        let (scheme, rest) = url.split_once(':').unwrap_or((url, ""));
        let rest = rest.strip_prefix("//").ok_or_else(|| {
            Error::argument("the store's URL has no // after its scheme")
                .with_help("write SCHEME://USER:PASSWORD@HOST:PORT/...")
        })?;
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        // Either the password has a / or ?, or an option has an @. A wrong guess would take part of a password
        // for a host, and show it.
        if login.contains(['/', '?']) {
            return Err(malformed("has an @ after a / or ?"));
        }
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        let part = |text: &str| (!text.is_empty()).then(|| decode(text)).transpose();
        let mut url = Self {
            scheme: scheme.into(),
            user: part(user)?,
            password: part(password)?,
            hosts: hosts.split_terminator(',').map(HostPort::parse).collect::<Result<_>>()?,
            path: part(path)?,
            options: options(query, known)?,
        };
        for (alias, name) in known.aliases {
            url.rename(alias, name)?;
        }
        Ok(url)
    }

    /// Reads the option `alias` as `name`.
    pub fn rename(&mut self, alias: &str, name: &str) -> Result<()> {
        if self.option(alias).zip(self.option(name)).is_some_and(|(one, other)| one != other) {
            return Err(differ(alias, name));
        }
        for (given, _) in self.options.iter_mut().filter(|(given, _)| given == alias) {
            *given = name.into();
        }
        Ok(())
    }

    /// What an option stands for among `choices`, if it is given.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        self.option(name).map(|given| choose(name, given, choices)).transpose()
    }

    /// The last value given for an option.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().rev().find(|(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    /// Whether the store is said to keep every write through a failover.
    pub fn is_lossless(&self) -> Result<bool> {
        Ok(self.choice(FAILOVER, &[("lossless", ())])?.is_some())
    }

    /// The URL without its password or options, for messages.
    pub fn name(&self) -> String {
        let user = self.user.as_ref().map(|user| format!("{user}@")).unwrap_or_default();
        let hosts: Vec<_> = self.hosts.iter().map(HostPort::to_string).collect();
        let path = self.path.as_ref().map(|path| format!("/{path}")).unwrap_or_default();
        printable(&format!("{}://{user}{}{path}", self.scheme, hosts.join(",")))
    }
}

impl HostPort {
    fn parse(text: &str) -> Result<Self> {
        let (name, digits) = match text.strip_prefix('[') {
            Some(rest) => match rest.split_once(']') {
                Some((name, "")) => Some((name, "")),
                Some((name, rest)) => rest.strip_prefix(':').map(|digits| (name, digits)),
                None => None,
            }
            .ok_or_else(|| {
                Error::argument("the store's URL has a bad IPv6 host").with_help("write [ADDRESS]:PORT")
            })?,
            None => text.split_once(':').unwrap_or((text, "")),
        };
        Ok(Self { name: decode(name)?, port: (!digits.is_empty()).then(|| port(digits)).transpose()? })
    }
}

impl fmt::Display for HostPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.contains(':') { write!(f, "[{}]", self.name) } else { f.write_str(&self.name) }?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

pub(crate) fn port(digits: &str) -> Result<u16> {
    digits.parse().ok().filter(|&port| port != 0).ok_or_else(|| {
        Error::argument("the store's port is not a number from 1 to 65535")
            .with_help("write SCHEME://USER:PASSWORD@HOST:PORT/...")
    })
}

/// What `given`, the value of `option`, stands for among `choices`. Case is ignored.
pub(crate) fn choose<T: Copy>(option: &str, given: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(given));
    found.map(|&(_, meaning)| meaning).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Error::argument(format!("the store's option {option} has a value that idwell does not take"))
            .with_help(format!("use one of: {}", names.join(", ")))
    })
}

pub(crate) fn differ(one: &str, other: &str) -> Error {
    Error::argument(format!("the store's {one} and {other} differ")).with_help("give one of them")
}

fn options(query: &str, known: Known<'_>) -> Result<Vec<(String, String)>> {
    let own = [known.own, &[FAILOVER]].concat();
    let mut options: Vec<(String, String)> = Vec::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').ok_or_else(|| malformed("has an option with no ="))?;
        let name = decode(name)?;
        let is_alias = known.aliases.iter().any(|(alias, _)| *alias == name);
        if !is_alias && !own.contains(&name.as_str()) && !known.borrowed.contains(&name.as_str()) {
            // It could be the tail of a password that has an & in it.
            let secret = options.iter().any(|(earlier, _)| earlier.contains("password"));
            let shown = if secret { "after the password".into() } else { format!("{name:?}") };
            return Err(Error::argument(format!("the store's URL has an unknown option {shown}"))
                .with_help(format!("the options are: {}", own.join(", "))));
        }
        options.push((name, decode(value)?));
    }
    Ok(options)
}

fn decode(text: &str) -> Result<String> {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        return Err(malformed("has a % that two hex digits do not follow"));
    }
    match percent_encoding::percent_decode_str(text).decode_utf8() {
        Ok(text) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(malformed("has an escape that is not text")),
    }
}

fn malformed(fault: &str) -> Error {
    Error::argument(format!("the store's URL {fault}"))
        .with_help("in a password or an option, write / as %2F, ? as %3F, @ as %40, & as %26 and % as %25")
}

#[cfg(test)]
mod tests {
    use super::*;

    const KNOWN: Known<'_> =
        Known { own: &["mode", "password"], aliases: &[("way", "mode")], borrowed: &["pool"] };

    #[test]
    fn a_url_is_split_and_decoded() {
        let url = Url::parse("x://m%65:p%2F@#:s@a:1,[::1]:2,%2Frun/d%20b?mode=1&mode=a+%26", KNOWN).unwrap();
        assert_eq!(url.password.as_deref(), Some("p/@#:s"));
        assert_eq!(url.hosts[1], HostPort { name: "::1".into(), port: Some(2) });
        assert_eq!(url.option("mode"), Some("a+&"));
        assert_eq!(url.name(), "x://me@a:1,[::1]:2,/run/d b");
        assert!(Url::parse("x://", KNOWN).unwrap().hosts.is_empty());
    }

    #[test]
    fn no_part_of_an_unescaped_password_is_shown() {
        let marks = ["", "@", "/", "?", "#", ":", "&", "=", "%", ",", "[", "]"];
        for (a, b) in marks.iter().flat_map(|a| marks.map(|b| (a, b))) {
            for password in [format!("QQ{a}QQ{b}QQ"), format!("777{a}QQ{b}777")] {
                for url in [format!("x://me:{password}@h/d"), format!("x://h/d?password={password}")] {
                    let shown =
                        Url::parse(&url, KNOWN).map_or_else(|error| format!("{error:#}"), |url| url.name());
                    assert!(!shown.contains("QQ") && !shown.contains("777"), "{url} gave {shown}");
                }
            }
        }
    }

    #[test]
    fn a_malformed_url_is_refused_with_its_cause() {
        for (url, cause) in [
            ("x:h", "no //"),
            ("x://h:0", "port"),
            ("x://h:65536", "port"),
            ("x://[::1", "IPv6"),
            ("x://h/%zz", "hex digits"),
            ("x://h/%00", "not text"),
            ("x://h?mode", "no ="),
            ("x://h?way=1&pool=2&mode=3", "way and mode differ"),
            ("x://h?mood=1", "unknown option \"mood\""),
            (&"x".repeat(LONGEST + 1), "longer"),
        ] {
            let error = Url::parse(url, KNOWN).err().unwrap();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
