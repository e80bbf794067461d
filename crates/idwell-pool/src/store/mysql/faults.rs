//! The client's and the server's errors, with their remedies.

use idwell::Error;
use idwell::internal::words::printable;
use mysql_async::Error::{Driver, Io, Server};
use mysql_async::{DriverError, IoError, Opts, TlsError};

use crate::store::net::{self, failed};

const DATABASE_DENIED: u16 = 1044;
const LOGIN_DENIED: u16 = 1045;
const NO_DATABASE: u16 = 1049;
pub(super) const DUPLICATE_KEY: u16 = 1062;
const TABLE_DENIED: u16 = 1142;
const COLUMN_DENIED: u16 = 1143;
pub(super) const NO_TABLE: u16 = 1146;
const FORBIDDEN_BY_OPTION: u16 = 1290;
const LOGIN_DENIED_WITHOUT_PASSWORD: u16 = 1698;
const READ_ONLY_TRANSACTION: u16 = 1792;
const READ_ONLY_MODE: u16 = 1836;
const TLS_REQUIRED: u16 = 3159;

/// What only a person can mend.
const LASTING: [u16; 7] = [
    DATABASE_DENIED,
    LOGIN_DENIED,
    NO_DATABASE,
    TABLE_DENIED,
    COLUMN_DENIED,
    LOGIN_DENIED_WITHOUT_PASSWORD,
    TLS_REQUIRED,
];

pub(super) fn code(cause: &mysql_async::Error) -> Option<u16> {
    if let Server(answer) = cause { Some(answer.code) } else { None }
}

pub(super) fn tls_fault(cause: &mysql_async::Error) -> Option<&rustls::Error> {
    match cause {
        Io(IoError::Io(cause)) => cause.get_ref()?.downcast_ref(),
        Io(IoError::Tls(TlsError::Tls(cause))) => Some(cause),
        _ => None,
    }
}

pub(super) fn read_only() -> Error {
    failed("the server is read-only, as a replica is").with_help("name the primary")
}

pub(super) fn explain(cause: &mysql_async::Error, login: &Opts) -> Error {
    let answer = match cause {
        Server(answer) => answer,
        Driver(DriverError::ConnectionClosed) => return failed("the server closed the connection"),
        Driver(DriverError::NoClientSslFlagFromServer) => {
            return failed("the server does not offer TLS")
                .with_help("give it a certificate, or pass ssl-mode=DISABLED")
                .lasting();
        }
        Driver(DriverError::UnknownAuthPlugin { .. } | DriverError::CleartextPluginDisabled) => {
            return failed("the user logs in by a plugin that idwell lacks")
                .with_help("use caching_sha2_password, mysql_native_password, ed25519 or parsec")
                .lasting();
        }
        _ => return net::explain(cause).unwrap_or_else(|| failed(cause.to_string())),
    };
    let said = &answer.message;
    let [user, database] = [login.user(), login.db_name()].map(|name| quoted(name.unwrap_or_default()));
    let grant =
        |rights| format!("run: GRANT {rights} ON {database}.idwell TO {user}@`%`, with its host for %");
    let error = match answer.code {
        LOGIN_DENIED | LOGIN_DENIED_WITHOUT_PASSWORD => failed(format!("wrong user or password: {said}"))
            .with_help(
                "give the password in the URL or in MYSQL_PWD; the account may also require TLS or ssl-cert",
            ),
        TABLE_DENIED if said.starts_with("CREATE") => {
            failed(format!("the table idwell is missing, and so is the right to create it: {said}"))
                .with_help(grant("CREATE"))
        }
        // To a user with no right on it, the server does not say whether a database exists.
        DATABASE_DENIED => failed(format!("the database or a right is missing: {said}"))
            .with_help(grant("CREATE, SELECT, INSERT, UPDATE")),
        TABLE_DENIED | COLUMN_DENIED => {
            failed(format!("a right is missing: {said}")).with_help(grant("SELECT, INSERT, UPDATE"))
        }
        NO_DATABASE => failed(format!("the database {database} does not exist"))
            .with_help(format!("check its name, or run: CREATE DATABASE {database}")),
        NO_TABLE => failed("the table idwell is missing").with_help("idwell pool create makes it"),
        FORBIDDEN_BY_OPTION if said.contains("read-only") => read_only(),
        READ_ONLY_TRANSACTION | READ_ONLY_MODE => read_only(),
        TLS_REQUIRED => failed("the server requires TLS").with_help("pass ssl-mode=VERIFY_IDENTITY"),
        code => failed(format!("the server answered with error {code}: {said}")),
    };
    if LASTING.contains(&answer.code) { error.lasting() } else { error }
}

fn quoted(name: &str) -> String {
    format!("`{}`", printable(name).replace('`', "``"))
}
