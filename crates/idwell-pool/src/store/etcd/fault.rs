//! Why a request failed, and so what a read may try next.

use hyper::StatusCode;
use idwell::Error;
use idwell::internal::words::printable;
use serde::Deserialize;

use super::settings::EtcdSettings;
use crate::store::net::{explain, failed};

/// gRPC's code for a server that cannot serve just now.
const UNAVAILABLE: u32 = 14;
/// That, and a deadline that passed.
const PASSING_CODES: [u32; 2] = [UNAVAILABLE, 4];
const CLOSED: &str = "the server closed the connection";
/// With that flag, the usual client port speaks only gRPC.
const OWN_PORT: &str = "if it runs with --listen-client-http-urls, name that port";
/// How a member's gateway, which is a gRPC client of that member, says that it could not connect.
const GATEWAY_SIGNS: [&str; 6] = [
    "connection closed",
    "connection error",
    "connection reset",
    "closed network connection",
    "remote error: tls",
    "broken pipe",
];

pub(super) struct Fault {
    pub cause: Cause,
    pub error: Error,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// This endpoint is of no use, but another may be.
    Endpoint,
    /// An election or an overload, which will pass.
    Passing,
    /// The member wants a new login.
    Token,
    /// The answer to a login when the cluster asks for none.
    AuthIsOff,
    /// Every member would say the same.
    Cluster,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { cause: Cause::Endpoint, error }
    }
}

pub(super) fn not_etcd(sign: &str) -> Error {
    failed(format!("this is not etcd's JSON gateway: {sign}")).with_help(format!(
        "name the client port of etcd 3.4 or later, with enable-grpc-gateway set to true; {OWN_PORT}"
    ))
}

/// A fault of the socket, of TLS or of HTTP.
pub(super) fn broken(cause: &(dyn std::error::Error + 'static)) -> Error {
    explain(cause).unwrap_or_else(|| match cause.downcast_ref::<hyper::Error>() {
        Some(cause) if cause.is_parse() => not_etcd("it does not answer in HTTP/1, and may speak only gRPC"),
        _ => failed(CLOSED),
    })
}

/// etcd hangs up without a word on a client that differs from it about TLS, or that sends HTTP/1 to a gRPC port.
pub(super) fn at_first_contact(mut fault: Fault, settings: &EtcdSettings) -> Fault {
    if fault.error.to_string() == CLOSED && fault.error.help().is_none() {
        let tls = match settings.tls {
            Some(_) => "check that it speaks TLS on this port, and whether it wants a client certificate",
            None => "if it wants TLS, write etcds://",
        };
        fault.error = fault.error.with_help(format!("{tls}; {OWN_PORT}"));
    }
    fault
}

/// Reads a reply whose status is not 200.
pub(super) fn refusal(status: StatusCode, body: &[u8], settings: &EtcdSettings) -> Fault {
    #[derive(Deserialize)]
    struct GrpcStatus {
        code: u32,
        message: String,
    }
    let Ok(GrpcStatus { code, message }) = serde_json::from_slice(body) else {
        return plain_refusal(status, &String::from_utf8_lossy(body));
    };
    let says = |words: &str| message.contains(words);
    let user = settings.login.as_ref().map(|login| login.user.as_str());
    let (cause, error) = match user {
        _ if says("authentication is not enabled") => (Cause::AuthIsOff, failed("authentication is off")),
        None if says("user name is empty") || says("permission denied") => (
            Cause::Cluster,
            failed("etcd wants a user and a password")
                .with_help("write etcd://USER:PASSWORD@HOST, or set ETCDCTL_USER and ETCDCTL_PASSWORD"),
        ),
        Some(_) if ["invalid auth token", "auth store is old", "user name is empty"].into_iter().any(says) => {
            (Cause::Token, failed("etcd no longer takes the login's token").with_help("try again"))
        }
        Some(user) if says("authentication failed") => (
            Cause::Cluster,
            failed(format!("wrong password for the user {user:?}, or no such user"))
                .with_help("check the URL, ETCDCTL_USER and ETCDCTL_PASSWORD"),
        ),
        Some(user) if says("permission denied") => (
            Cause::Cluster,
            failed(format!("the user {user:?} lacks the right to read and write under {}", settings.prefix))
                .with_help(printable(&format!(
                    "for one of its roles, run: etcdctl role grant-permission ROLE --prefix=true readwrite {}",
                    settings.prefix
                ))),
        ),
        _ if says("database space exceeded") => (
            Cause::Cluster,
            failed("etcd has used up its space quota, and takes no writes")
                .with_help("run etcdctl compact, defrag and alarm disarm; then set --auto-compaction-retention"),
        ),
        _ if says("no leader") => (
            Cause::Passing,
            failed("the member has no leader").with_help("most of the members must run, and reach each other"),
        ),
        // A member that is stopping may say the same, so this is asked again until the deadline.
        _ if settings.tls.is_some() && code == UNAVAILABLE && GATEWAY_SIGNS.into_iter().any(says) => (
            Cause::Passing,
            failed("etcd's gateway cannot connect to its own member, most likely as the server's certificate lacks clientAuth")
                .with_help("the gateway is a client with that certificate: issue it with the key usages serverAuth and clientAuth, from a CA in --trusted-ca-file"),
        ),
        _ => {
            let password = settings.login.as_ref().map(|login| login.password.as_str());
            let words = password.map_or(message.clone(), |password| message.replace(password, "***"));
            let words: String = words.chars().take(300).collect();
            let is_passing = PASSING_CODES.contains(&code) || says("too many requests");
            (if is_passing { Cause::Passing } else { Cause::Endpoint }, failed(format!("etcd answered: {words}")))
        }
    };
    Fault { cause, error }
}

/// The body is never quoted: an unknown server may echo the request, and with it the password.
fn plain_refusal(status: StatusCode, body: &str) -> Fault {
    Fault::from(if body.contains("CommonName of client") {
        failed("with authentication on, etcd's gateway refuses a client certificate that has a common name")
            .with_help("use a certificate with no CN, and log in with a user and a password")
    } else if body.contains("HTTP request to an HTTPS server") {
        failed("the server wants TLS").with_help("write etcds://")
    } else {
        not_etcd(&format!("it answered {status}"))
    })
}
