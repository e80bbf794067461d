//! `/v1/spans/pool:NAME` and `/v1/blocks/pool:NAME`: reservations for clients that make IDs themselves.

use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use idwell::internal::values::parse_field;
use idwell::internal::words::{quoted, rough};
use idwell::{Error, ErrorKind, Kind, Result, Timestamp};
use idwell_pool::{Connection, LentSpan, SpanRequest};
use serde::Serialize;

use super::problem::{Problem, answer};
use super::reply::{TEXT, fresh, json};
use super::request::{Shared, parameters, refuse_body, tail, wants_text};
use super::schemas::{self, spans};
use crate::service::Service;

const MAX_BLOCK: u64 = 1 << 30;
/// The client of a request that has queued for this long has given up, and a claim would only hold a slot.
const STALE: Duration = Duration::from_secs(2);

/// Claim or renew a span
///
/// A client makes IDs inside the span, in its own process. Any server on the same store renews it. Only a server that
/// was started with `--spans` has this route.
#[utoipa::path(
    post,
    path = "/v1/spans/{pool}",
    operation_id = "reserve_span",
    params(spans::PoolInPath, spans::ClaimParameters),
    responses(
        (status = 200, description = "The span; with `Accept: text/plain`, as `name=value` lines",
            content((spans::Span = "application/json"), (String = "text/plain"))),
        schemas::Refusals
    )
)]
pub(super) async fn reserve(State(service): Shared, request: Request) -> Response {
    answer(&service, try_reserve(&service, request).await)
}

async fn try_reserve(service: &Service, request: Request) -> Result<Response> {
    let (head, pool) = read(service, request, "/v1/spans/")?;
    let (mut now, mut last, mut token, mut host, mut pid, mut fields) =
        (None, None, None, None, None, Vec::new());
    parameters(&head.uri, "now, last, token, field, host and pid", |name, value| {
        match name {
            "now" => set(&mut now, name, number::<i64>(name, value)?)?,
            "last" => set(&mut last, name, number(name, value)?)?,
            "token" => set(&mut token, name, value.to_owned())?,
            "host" => set(&mut host, name, host_name(value)?)?,
            "pid" => set(&mut pid, name, number(name, value)?)?,
            "field" => fields.push(parse_field(value)?),
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    let now = Timestamp::from_unix_ms(required(now, "now", "the client's clock in Unix milliseconds")?);
    let request = SpanRequest {
        offset_ns: now.unix_ns() - Timestamp::now().unix_ns(),
        last: last.unwrap_or(0),
        token,
        fields,
        process: (host.unwrap_or_else(|| "client".into()), pid.unwrap_or(0)),
    };
    let span = lend_promptly(service, &pool, request).await?;
    service.metrics.lend(&pool, if span.is_renewal { "renewal" } else { "claim" });
    Ok(members(&head, &describe(span)))
}

/// Release a span
///
/// The client must have stopped issuing for good. It succeeds too if the span is gone.
#[utoipa::path(
    delete,
    path = "/v1/spans/{pool}",
    operation_id = "release_span",
    params(spans::PoolInPath, spans::ReleaseParameters),
    responses((status = 204, description = "The slot is not this client's any more"), schemas::Refusals)
)]
pub(super) async fn release(State(service): Shared, request: Request) -> Response {
    answer(&service, try_release(&service, request).await)
}

async fn try_release(service: &Service, request: Request) -> Result<Response> {
    let (head, pool) = read(service, request, "/v1/spans/")?;
    let (mut token, mut last) = (None, None);
    parameters(&head.uri, "token and last", |name, value| {
        match name {
            "token" => set(&mut token, name, value.to_owned())?,
            "last" => set(&mut last, name, number(name, value)?)?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    let token = required(token, "token", "that of the last reply")?;
    let (last, name) = (required(last, "last", "the highest tick used, or 0")?, pool.clone());
    service.errand(move |store| store.release_span(&name, &token, last)).await?;
    service.metrics.lend(&pool, "release");
    Ok(StatusCode::NO_CONTENT.into_response())
}

/// Reserve a block of tickets
///
/// It comes straight from the store, so it is above the caller's earlier blocks, whichever server gave those. Only a
/// server that was started with `--spans` has this route.
#[utoipa::path(
    post,
    path = "/v1/blocks/{pool}",
    operation_id = "reserve_block",
    params(spans::PoolInPath, spans::BlockParameters),
    responses(
        (status = 200, description = "The block; with `Accept: text/plain`, as `name=value` lines",
            content((spans::Block = "application/json"), (String = "text/plain"))),
        schemas::Refusals
    )
)]
pub(super) async fn block(State(service): Shared, request: Request) -> Response {
    answer(&service, try_block(&service, request).await)
}

async fn try_block(service: &Arc<Service>, request: Request) -> Result<Response> {
    let (head, pool) = read(service, request, "/v1/blocks/")?;
    let mut count = None;
    parameters(&head.uri, "n", |name, value| match name {
        "n" => set(&mut count, name, number::<u64>(name, value)?).map(|()| true),
        _ => Ok(false),
    })?;
    let count = required(count, "n", "how many tickets to reserve")?;
    if !(1..=MAX_BLOCK).contains(&count) {
        return Err(Error::argument(format!("a block has from 1 to {MAX_BLOCK} tickets, not {count}")));
    }
    let block = service.block(&pool, count).await?;
    service.metrics.lend(&pool, "block");
    Ok(members(&head, &spans::Block { start: block.start.to_string(), end: block.end.to_string() }))
}

/// What a server without `--spans` answers on these routes.
pub(super) async fn off(State(service): Shared) -> Problem {
    service.metrics.refuse("spans_off");
    let detail = "this server reserves nothing for clients; start it with --spans";
    Problem::plain(StatusCode::NOT_FOUND, "spans_off", detail)
}

/// A request's head, and the name of the pool that follows `route` in its path.
fn read(service: &Service, request: Request, route: &str) -> Result<(Parts, String)> {
    let (head, body) = request.into_parts();
    // A browser sends any page's POST without asking first, and no token is in the way here.
    let site = head.headers.get("sec-fetch-site");
    if service.config.token.is_none() && site.is_some_and(|site| site != "same-origin") {
        return Err(Error::argument(
            "a page of another origin may not reserve from a server that has no token",
        )
        .with_help(
            "serve the page and these routes from one origin, or start the server with --token-file",
        ));
    }
    refuse_body(&body).map_err(|error| error.with_help("put the parameters in the query"))?;
    let text = tail(&head.uri, route).into_owned();
    match text.starts_with("pool:").then(|| text.parse()).transpose()? {
        Some(Kind::Pool(name)) => Ok((head, name)),
        _ => Err(Error::argument(format!("{} is not a pool", quoted(&text)))
            .with_help("create a pool, and ask for pool:NAME")),
    }
}

/// Asks the store, unless this request's turn comes too late.
async fn lend_promptly(service: &Service, pool: &str, request: SpanRequest) -> Result<LentSpan> {
    let (arrived, pool) = (Instant::now(), pool.to_owned());
    let errand = move |store: &Connection| {
        if arrived.elapsed() > STALE {
            let message =
                format!("this request waited over {} for its turn at the store {store}", rough(STALE));
            return Err(Error::new(ErrorKind::Store, message));
        }
        store.lend_span(&pool, &request)
    };
    service.errand(errand).await
}

fn set<T>(place: &mut Option<T>, name: &str, value: T) -> Result<()> {
    place.replace(value).map_or(Ok(()), |_| Err(Error::argument(format!("{name} is given twice"))))
}

fn required<T>(value: Option<T>, name: &str, meaning: &str) -> Result<T> {
    value.ok_or_else(|| Error::argument(format!("the parameter {name} is missing: {meaning}")))
}

fn number<T: FromStr>(name: &str, text: &str) -> Result<T> {
    text.parse().map_err(|_| {
        Error::argument(format!("{name} takes a whole number in its range, not {}", quoted(text)))
    })
}

fn host_name(text: &str) -> Result<String> {
    if (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(text.into());
    }
    Err(Error::argument(format!("host takes 1 to 64 ASCII letters, digits and marks, not {}", quoted(text))))
}

fn describe(LentSpan { token, start, end, base, layout, max_lead, renew_in, .. }: LentSpan) -> spans::Span {
    spans::Span {
        token,
        start: start.to_string(),
        end: end.to_string(),
        base: base.to_string(),
        time_shift: layout.time_shift,
        sequence_shift: layout.sequence_shift,
        sequence_bits: layout.sequence_bits,
        epoch_ms: (layout.scale().epoch().unix_ns() / 1_000_000).to_string(),
        tick_ns: layout.scale().tick().as_nanos().to_string(),
        max_lead: max_lead.to_string(),
        renew_ms: renew_in.as_millis() as u64,
    }
}

/// An object of strings and numbers, as JSON or as `name=value` lines.
fn members(head: &Parts, object: &impl Serialize) -> Response {
    if !wants_text(&head.headers) {
        return json(object);
    }
    let object = serde_json::to_value(object).expect("replies have only string keys");
    let line = |(name, value): (&String, &serde_json::Value)| match value.as_str() {
        Some(text) => format!("{name}={text}\n"),
        None => format!("{name}={value}\n"),
    };
    fresh(TEXT, object.as_object().into_iter().flatten().map(line).collect::<String>())
}
