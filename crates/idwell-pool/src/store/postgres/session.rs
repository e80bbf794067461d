//! One connection to a primary, and the search for it among the hosts.

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use idwell::{Error, Result};
use tokio_postgres::config::SslMode;
use tokio_postgres::error::{DbError, Severity};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{AsyncMessage, Client, Connection, SimpleQueryMessage, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::explain::{explain, read_only};
use super::settings::{PORT, PostgresSettings};
use super::{Answer, passfile};
use crate::store::net::failed;
use crate::store::net::runtime::until;
use crate::store::net::tls::{Tls, Verify};
use crate::store::net::url::HostPort;

/// The connection is polled here and not in a task, so that a warning is seen before the reply that follows it.
pub(super) struct PostgresSession {
    client: Client,
    connection: Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>,
}

/// The outcome of a request's last statement, and any warning that the request drew.
#[derive(Default)]
pub(super) struct PostgresReply {
    /// A null reads as empty, which no record is.
    pub rows: Vec<Vec<String>>,
    pub count: u64,
    pub warning: Option<DbError>,
}

impl PostgresSession {
    /// Tries each host once, from `next`, which is left at the one that answered.
    pub async fn open(settings: &PostgresSettings, next: &mut usize, deadline: Instant) -> Result<Self> {
        let hosts = &settings.hosts;
        let mut faults: Vec<(&HostPort, Error)> = Vec::new();
        for left in (1..=hosts.len()).rev() {
            let host = &hosts[*next % hosts.len()];
            // A silent host must leave time for the others.
            let share = deadline.saturating_duration_since(Instant::now()) / left as u32;
            let limit = Instant::now() + share.min(settings.connect_timeout);
            match until(limit, Self::connect(settings, host)).await {
                Ok(session) => return Ok(session),
                Err(fault) if hosts.len() == 1 => return Err(fault),
                Err(fault) => faults.push((host, fault)),
            }
            *next += 1;
        }
        // The last host in line gets the time that the others left, so they take turns at it.
        *next += 1;
        let causes: Vec<_> = faults.iter().map(|(host, fault)| format!("{host}: {fault}")).collect();
        let mut remedies: Vec<_> = faults.iter().filter_map(|(_, fault)| fault.help()).collect();
        remedies.dedup();
        let error = failed(format!("no host is a usable primary: {}", causes.join("; ")));
        Err(if remedies.is_empty() { error } else { error.with_help(remedies.join("; ")) })
    }

    async fn connect(settings: &PostgresSettings, host: &HostPort) -> Result<Self> {
        let mut config = settings.config.clone();
        config.host(&host.name).port(host.port.unwrap_or(PORT));
        if let Some(password) =
            settings.password.clone().map_or_else(|| passfile::find(settings, host), |p| Ok(Some(p)))?
        {
            config.password(password);
        }
        // As in libpq, a Unix socket never has TLS.
        if host.name.starts_with('/') {
            config.ssl_mode(SslMode::Disable);
        }
        let unused = Tls { verify: Verify::Nothing, ..Tls::default() };
        let tls = if config.get_ssl_mode() == SslMode::Disable { &unused } else { &settings.tls };
        let explained = |cause| explain(&cause, settings);
        let (client, connection) =
            config.connect(MakeRustlsConnect::new(tls.config()?)).await.map_err(explained)?;
        let mut session = Self { client, connection };
        let reply = session.query("SHOW transaction_read_only").await.map_err(explained)?;
        if reply.rows == [["off"]] { Ok(session) } else { Err(read_only()) }
    }

    /// Itself, unless the server has hung up. A swap cannot be sent again, so this is asked first.
    pub fn if_open(mut self) -> Option<Self> {
        loop {
            match self.connection.poll_message(&mut Context::from_waker(Waker::noop())) {
                Poll::Pending => return Some(self),
                Poll::Ready(Some(Ok(_))) => {}
                Poll::Ready(_) => return None,
            }
        }
    }

    pub async fn query(&mut self, sql: &str) -> Answer {
        let mut reply = PostgresReply::default();
        let mut request = pin!(self.client.simple_query(sql));
        let messages = poll_fn(|context| {
            let broken = loop {
                match self.connection.poll_message(context) {
                    Poll::Ready(Some(Ok(AsyncMessage::Notice(notice)))) if is_warning(&notice) => {
                        reply.warning = Some(notice);
                    }
                    Poll::Ready(Some(Ok(_))) => {}
                    Poll::Ready(Some(Err(cause))) => break Some(cause),
                    Poll::Ready(None) | Poll::Pending => break None,
                }
            };
            // A server that hangs up often says why first, and the request has those words.
            match (request.as_mut().poll(context), broken) {
                (Poll::Pending, Some(cause)) => Poll::Ready(Err(cause)),
                (outcome, _) => outcome,
            }
        })
        .await?;
        let mut rows = Vec::new();
        for message in messages {
            match message {
                SimpleQueryMessage::Row(row) => {
                    let cell = |column| Ok(row.try_get(column)?.unwrap_or_default().to_owned());
                    rows.push((0..row.len()).map(cell).collect::<Result<_, tokio_postgres::Error>>()?);
                }
                SimpleQueryMessage::CommandComplete(count) => {
                    (reply.rows, reply.count) = (std::mem::take(&mut rows), count);
                }
                _ => {}
            }
        }
        Ok(reply)
    }
}

fn is_warning(notice: &DbError) -> bool {
    // PgBouncer's own notices have only the field that a server would translate.
    notice.parsed_severity().map_or(notice.severity() == "WARNING", |level| level == Severity::Warning)
}
