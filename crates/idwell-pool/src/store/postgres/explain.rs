//! The server's and the client's errors, as causes and remedies.

use std::error::Error as _;

use idwell::internal::words::printable;
use idwell::{Error, ErrorKind};
use postgres_protocol::escape::escape_identifier;
use tokio_postgres::error::{DbError, SqlState};

use super::settings::PostgresSettings;
use crate::store::net::{self, failed};

const PASSWORD: &str = "check the user, and the password in the URL, PGPASSWORD or the password file";

pub(super) fn explain(cause: &tokio_postgres::Error, settings: &PostgresSettings) -> Error {
    if let Some(refusal) = cause.as_db_error() {
        let error = refused(refusal, settings);
        // These classes are a refused login, a missing database or schema, and a missing right.
        let is_lasting =
            ["28", "3D", "3F", "42"].iter().any(|class| refusal.code().code().starts_with(class));
        return if is_lasting { error.lasting() } else { error };
    }
    if cause.is_closed() {
        return failed("the server closed the connection");
    }
    // The client gives these faults no type of their own.
    match cause.source().map(ToString::to_string).as_deref() {
        Some("password missing") => {
            failed("the server wants a password, and none is given").with_help(PASSWORD).lasting()
        }
        Some("server does not support TLS") => failed("the server does not offer TLS")
            .with_help("turn on ssl in the server, or pass sslmode=disable")
            .lasting(),
        Some("server did not use channel binding") => failed("the server's login has no channel binding")
            .with_help("channel_binding=require needs TLS, and a login by scram-sha-256")
            .lasting(),
        Some(detail) => net::explain(cause).unwrap_or_else(|| failed(format!("{cause}: {detail}"))),
        None => failed(cause.to_string()),
    }
}

fn refused(refusal: &DbError, settings: &PostgresSettings) -> Error {
    let (words, table) = (refusal.message(), &settings.table);
    let wrong_password =
        || failed(format!("the user or the password is wrong: {words}")).with_help(PASSWORD).lasting();
    match *refusal.code() {
        _ if is_standby(refusal) => read_only(),
        SqlState::INVALID_PASSWORD => wrong_password(),
        // PgBouncer has this one code for all its errors.
        SqlState::PROTOCOL_VIOLATION if words.contains("authentication failed") => wrong_password(),
        SqlState::INVALID_AUTHORIZATION_SPECIFICATION => failed(format!("the login was refused: {words}"))
            .with_help("check the user, sslmode, sslcert and the server's pg_hba.conf"),
        SqlState::INVALID_CATALOG_NAME => failed(words).with_help("create it, or check the URL"),
        SqlState::INVALID_SCHEMA_NAME => failed(words).with_help(printable(&format!(
            "a new schema is a new, empty store, so move any idwell table in use into it. To make it, run: \
             CREATE SCHEMA {} AUTHORIZATION {}",
            settings.schema,
            role(settings)
        ))),
        SqlState::INSUFFICIENT_PRIVILEGE => {
            let (role, schema) = (role(settings), &settings.schema);
            let grant = if refusal.parsed_severity() == Some(tokio_postgres::error::Severity::Fatal) {
                let database = settings.config.get_dbname().map_or(role.clone(), escape_identifier);
                format!("GRANT CONNECT ON DATABASE {database} TO {role}")
            } else {
                format!(
                    "GRANT USAGE ON SCHEMA {schema} TO {role}; GRANT SELECT, INSERT, UPDATE ON {table} TO {role}"
                )
            };
            failed(format!("a right is missing: {words}")).with_help(printable(&format!("run: {grant}")))
        }
        SqlState::UNDEFINED_TABLE => failed(format!("the table {table} is missing"))
            .with_kind(ErrorKind::Damaged)
            .with_help("if it was dropped, restore it from a backup, then advance its pools"),
        SqlState::UNDEFINED_COLUMN
        | SqlState::UNDEFINED_FUNCTION
        | SqlState::DATATYPE_MISMATCH
        | SqlState::INVALID_COLUMN_REFERENCE
        | SqlState::WRONG_OBJECT_TYPE => {
            failed(format!("{table} is not idwell's table, and was left as it is: {words}"))
                .with_kind(ErrorKind::Damaged)
                .with_help("name another database, or another schema with ?schema=NAME")
        }
        SqlState::LOCK_NOT_AVAILABLE => failed(format!("another transaction keeps {table} locked"))
            .with_help(
                "look in pg_stat_activity for an open transaction, or a commit that waits for a standby",
            ),
        SqlState::TOO_MANY_CONNECTIONS => failed(format!("the server has no free connection: {words}"))
            .with_help("raise max_connections, or connect through PgBouncer"),
        _ => failed(format!("the server refused: {words} (SQLSTATE {})", refusal.code().code())),
    }
}

/// Whether the server refused a write, or the `READ WRITE` that a read begins with.
pub(super) fn is_standby(refusal: &DbError) -> bool {
    *refusal.code() == SqlState::READ_ONLY_SQL_TRANSACTION
        || *refusal.code() == SqlState::FEATURE_NOT_SUPPORTED
            && refusal.routine() == Some("call_bool_check_hook")
}

pub(super) fn read_only() -> Error {
    failed("the server is a standby, or is set to be read-only")
        .with_help("name the primary among the URL's hosts")
}

pub(super) fn cannot_create(settings: &PostgresSettings) -> Error {
    failed(format!("a right is missing: this user may not create the table {}", settings.table)).with_help(
        printable(&format!(
            "create the first pool as a user who may, or run: GRANT USAGE, CREATE ON SCHEMA {} TO {}",
            settings.schema,
            role(settings)
        )),
    )
}

fn role(settings: &PostgresSettings) -> String {
    escape_identifier(&settings.user)
}
