//! What libpq does and idwell does not. Each setting is refused where it would change the server or the checks.
//!
//! To honour one that chooses the server would move a running fleet to another, empty store.

use std::net::{IpAddr, Ipv4Addr};

use idwell::{Error, Result};
use tokio_postgres::config::{ChannelBinding, SslMode};

use super::{PORT, PostgresSettings, service};

use super::sources::{IGNORED, Sources, known};
use crate::store::net::url::HostPort;

pub(super) struct Unsupported {
    pub option: &'static str,
    /// None where the variable can change neither the server nor the checks.
    variable: Option<&'static str>,
    /// Whether this value would change anything about such a connection.
    matters: fn(&str, &PostgresSettings) -> bool,
    /// What it asks for, to follow "would".
    effect: &'static str,
}

const fn rule(
    option: &'static str,
    variable: Option<&'static str>,
    effect: &'static str,
    matters: fn(&str, &PostgresSettings) -> bool,
) -> Unsupported {
    Unsupported { option, variable, matters, effect }
}

pub(super) const RULES: [Unsupported; 12] = [
    rule("hostaddr", Some("PGHOSTADDR"), "choose the server's address", |value, to| {
        !is_same(value, &to.hosts)
    }),
    rule("sslcrl", Some("PGSSLCRL"), "check for a revoked certificate", |_, to| checks_issuer(to)),
    rule("sslcrldir", Some("PGSSLCRLDIR"), "check for a revoked certificate", |_, to| checks_issuer(to)),
    rule("require_auth", Some("PGREQUIREAUTH"), "limit the kinds of login", |value, to| {
        // Channel binding is possible only in SCRAM.
        to.config.get_channel_binding() != ChannelBinding::Require || !allows_scram(value)
    }),
    rule("requirepeer", Some("PGREQUIREPEER"), "check who owns the socket", |_, to| {
        to.hosts.iter().any(is_socket)
    }),
    rule("gssencmode", Some("PGGSSENCMODE"), "require GSSAPI", |value, _| {
        !matches!(value, "disable" | "prefer")
    }),
    rule("sslcertmode", Some("PGSSLCERTMODE"), "govern the client certificate", |value, to| match value {
        "allow" => false,
        "disable" => may_use_tls(to) && to.tls.cert.is_some(),
        _ => true,
    }),
    rule("sslsni", Some("PGSSLSNI"), "withhold the name that a proxy routes by", |value, to| {
        value != "1" && may_use_tls(to) && to.hosts.iter().any(|host| host.name.parse::<IpAddr>().is_err())
    }),
    rule("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION"), "refuse TLS 1.2", |value, to| {
        may_use_tls(to) && !["TLSv1", "TLSv1.1", "TLSv1.2"].iter().any(|old| old.eq_ignore_ascii_case(value))
    }),
    rule("ssl_max_protocol_version", None, "refuse TLS 1.3", |value, to| {
        may_use_tls(to) && !value.eq_ignore_ascii_case("TLSv1.3")
    }),
    rule("sslnegotiation", None, "begin with TLS directly", |value, _| value != "postgres"),
    rule("load_balance_hosts", None, "shuffle the hosts", |value, to| {
        value != "disable" && to.hosts.len() > 1
    }),
];

/// The options of a service that bear on neither the server nor the checks, beside those that a URL may have.
const HARMLESS: [&str; 5] =
    ["password", "passfile", "connect_timeout", "application_name", "target_session_attrs"];

pub(super) fn check(sources: &Sources<'_>, settings: &PostgresSettings) -> Result<()> {
    check_service(sources, settings)?;
    for Unsupported { option, variable, matters, effect } in RULES {
        // As in libpq, an option outranks its variable even when it is empty.
        let given = sources.url.option(option);
        let value = given.map(String::from).or_else(|| (sources.environment)(variable?));
        if value.is_some_and(|value| !value.is_empty() && matters(&value, settings)) {
            let (name, help) = match variable.filter(|_| given.is_none()) {
                Some(name) => {
                    (name.into(), format!("unset it, or add {option}= to the URL to go without it"))
                }
                None => (format!("the store's option {option}"), "leave it out to go without it".into()),
            };
            return Err(
                Error::argument(format!("{name} would {effect}, which idwell cannot do")).with_help(help)
            );
        }
    }
    let requires_tls = (sources.environment)("PGREQUIRESSL").is_some_and(|value| value.starts_with('1'));
    let may_be_plain = may_use_tls(settings) && settings.config.get_ssl_mode() == SslMode::Prefer;
    if requires_tls && may_be_plain && sources.get("sslmode").is_none() {
        return Err(Error::argument("PGREQUIRESSL would require TLS, but idwell does not read it")
            .with_help("pass sslmode=require, or set PGSSLMODE"));
    }
    Ok(())
}

/// The variable that gives libpq a host where the URL has none.
pub(super) fn host_variable(sources: &Sources<'_>) -> Option<&'static str> {
    ["PGSERVICE", "PGHOSTADDR"].into_iter().find(|name| (sources.environment)(name).is_some())
}

/// In libpq, a service gives each option that the URL lacks, and outranks the variables.
fn check_service(sources: &Sources<'_>, settings: &PostgresSettings) -> Result<()> {
    match sources.url.option("service") {
        Some("") => return Ok(()),
        Some(_) => {
            return Err(Error::argument("the store's option service is not supported")
                .with_help("write the service's options in the URL"));
        }
        None => {}
    }
    let Some(name) = (sources.environment)("PGSERVICE") else { return Ok(()) };
    let changed = match service::find(&name, sources.environment) {
        Some(options) => {
            options.iter().find(|(option, value)| changes(option, value, sources, settings)).map(
                // A line that is no option of ours may be anything, even a password.
                |(option, _)| known(option).unwrap_or("settings"),
            )
        }
        // It may be in a file that only libpq's build knows of.
        None => ["host", "port", "dbname"].into_iter().find(|option| !sources.states(option)),
    };
    let Some(option) = changed else { return Ok(()) };
    Err(Error::argument(format!(
        "PGSERVICE could change the store's {option}, and idwell does not follow it"
    ))
    .with_help("state that in the URL, unset PGSERVICE, or add service= to the URL to go without it"))
}

fn changes(option: &str, value: &str, sources: &Sources<'_>, settings: &PostgresSettings) -> bool {
    if sources.states(option) || HARMLESS.contains(&option) || IGNORED.contains(&option) {
        return false;
    }
    if let Some(rule) = RULES.iter().find(|rule| rule.option == option) {
        return rule.variable.is_some() && !value.is_empty() && (rule.matters)(value, settings);
    }
    let default = match option {
        "port" => Some(PORT.to_string()),
        "user" => Some(settings.user.clone()),
        "dbname" => settings.config.get_dbname().map(String::from),
        "sslmode" | "channel_binding" => Some("prefer".into()),
        _ => None,
    };
    sources.get(option).or(default).as_deref() != Some(value)
}

/// Whether `addresses` only repeats the hosts.
fn is_same(addresses: &str, hosts: &[HostPort]) -> bool {
    let repeats = |(address, host): (&str, &HostPort)| match address.parse::<IpAddr>() {
        Ok(address) if host.name == "localhost" => address == Ipv4Addr::LOCALHOST,
        Ok(address) => host.name.parse() == Ok(address),
        Err(_) => address.is_empty(),
    };
    addresses.split(',').count() == hosts.len() && addresses.split(',').zip(hosts).all(repeats)
}

/// The list names either the allowed methods, or with `!` the forbidden ones.
fn allows_scram(methods: &str) -> bool {
    let has = |method| methods.split(',').any(|listed| listed == method);
    if methods.starts_with('!') { !has("!scram-sha-256") } else { has("scram-sha-256") }
}

fn is_socket(host: &HostPort) -> bool {
    host.name.starts_with('/')
}

fn may_use_tls(settings: &PostgresSettings) -> bool {
    settings.config.get_ssl_mode() != SslMode::Disable && !settings.hosts.iter().all(is_socket)
}

/// libpq reads a revocation list only beside a CA.
fn checks_issuer(settings: &PostgresSettings) -> bool {
    may_use_tls(settings) && settings.tls.verify.checks_issuer()
}

#[cfg(test)]
mod tests {
    use idwell::ErrorKind;

    use super::*;

    /// Whether the URL is refused, which must be by naming `cause`.
    #[track_caller]
    fn is_refused(rest: &str, variables: &[(&str, &str)], cause: &str) -> bool {
        let environment = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into());
        let Err(error) = PostgresSettings::parse(&format!("postgres://u@{rest}"), &environment) else {
            return false;
        };
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.to_string().contains(cause) && !format!("{error:#}").contains("s3cret"), "{error:#}");
        true
    }

    #[test]
    fn a_variable_is_refused_only_where_it_would_change_the_server_or_the_checks() {
        for (name, value, refused, accepted) in [
            ("PGHOSTADDR", "10.0.0.1", "h", "10.0.0.1"),
            ("PGHOSTADDR", "10.0.0.1", "/d", "h?hostaddr="),
            ("PGHOSTADDR", "127.0.0.1", "localhost,h", "localhost"),
            ("PGSSLCRL", "crl", "h?sslmode=verify-full", "h?sslmode=require"),
            ("PGSSLCRL", "crl", "h?sslmode=require&sslrootcert=ca", "%2Frun?sslrootcert=ca"),
            ("PGSSLCRLDIR", "crls", "h?sslrootcert=ca", "h?sslrootcert=ca&sslmode=disable"),
            ("PGREQUIREAUTH", "md5,scram-sha-256", "h", "h?channel_binding=require"),
            ("PGREQUIREAUTH", "!password,!none", "h", "h?channel_binding=require"),
            ("PGREQUIREAUTH", "!scram-sha-256", "h?channel_binding=require", "h?require_auth="),
            ("PGREQUIREAUTH", "gss", "h?channel_binding=require", "h?require_auth="),
            ("PGREQUIREPEER", "postgres", "%2Frun", "h"),
            ("PGREQUIRESSL", "1", "h", "h?sslmode=prefer"),
            ("PGREQUIRESSL", "1", "h", "h?sslrootcert=ca"),
            ("PGGSSENCMODE", "require", "h", "h?gssencmode=disable"),
            ("PGSSLCERTMODE", "disable", "h?sslcert=c", "h"),
            ("PGSSLCERTMODE", "require", "h?sslcert=c", "h?sslcertmode=allow"),
            ("PGSSLSNI", "0", "h", "10.0.0.1"),
            ("PGSSLMINPROTOCOLVERSION", "TLSv1.3", "h", "h?ssl_min_protocol_version=TLSv1.2"),
        ] {
            assert!(is_refused(refused, &[(name, value)], name), "{name} with {refused}");
            assert!(!is_refused(accepted, &[(name, value)], name), "{name} with {accepted}");
        }
        let harmless = [("PGLOADBALANCEHOSTS", "random"), ("PGSSLNEGOTIATION", "direct"), ("PGTZ", "UTC")];
        assert!(!is_refused("a,b", &harmless, ""));
    }

    #[test]
    fn an_option_that_idwell_cannot_keep_is_refused_by_name() {
        for option in [
            "hostaddr=10.0.0.1",
            "service=other",
            "sslcrl=crl&sslrootcert=ca",
            "require_auth=scram-sha-256",
            "sslnegotiation=direct",
            "ssl_max_protocol_version=TLSv1.2",
            "load_balance_hosts=random",
        ] {
            assert!(is_refused(&format!("a,b?{option}"), &[], option.split_once('=').unwrap().0), "{option}");
        }
    }

    #[test]
    fn a_service_is_refused_only_for_what_the_url_leaves_to_it() {
        let folder = tempfile::tempdir().unwrap();
        let own = "# mine\n[app]\nhost=h2\nport=5432\ndbname=app\npassword=s3cret\nkeepalives=1\n\n\
                   [strict]\nsslmode=verify-full\n[routed]\nhostaddr=10.0.0.1\n[odd]\ns3cret\n";
        std::fs::write(folder.path().join(".pg_service.conf"), own).unwrap();
        std::fs::write(folder.path().join("pg_service.conf"), "[system]\nport=6432\n").unwrap();
        let folder = folder.path().to_str().unwrap();
        for (service, refused, accepted) in [
            ("app", "h", "h/d"),
            ("app", "/d", "/d?host=h"),
            ("strict", "h:1/d", "h/d?sslmode=require"),
            ("routed", "h:1/d", "10.0.0.1/d"),
            ("odd", "h:1/d", "h?service="),
            ("system", "h/d", "h:1"),
            ("absent", "h:1", "h:1/d"),
            ("absent", "h/d", "h/d?port=1"),
        ] {
            let variables = [("PGSERVICE", service), ("HOME", folder), ("PGSYSCONFDIR", folder)];
            assert!(is_refused(refused, &variables, "PGSERVICE"), "{service} with {refused}");
            assert!(!is_refused(accepted, &variables, "PGSERVICE"), "{service} with {accepted}");
        }
    }
}
