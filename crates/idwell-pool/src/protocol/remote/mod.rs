//! A lease that a server runs for a client, one request at a time. The client counts inside the span.
//!
//! Each request builds a [`Lease`] from the client's token, and gives it one turn. A request can be lost, late or
//! repeated, and the client goes on issuing while it is under way. So a token may be older than the slot, and `last` is
//! final only in a release.

mod proxy;
pub(super) mod token;

use std::sync::Arc;
use std::time::Duration;

use idwell::internal::issuing::{Gate, IntegerLayout, Pins};
use idwell::{Error, ErrorKind, Result};

use self::proxy::Proxy;
use self::token::Token;
use super::lease::{Lease, slots_for};
use super::{Host, Keep};
use crate::record::Pool;

/// What a client says when it claims or renews.
#[derive(Clone, Debug, Default)]
pub struct SpanRequest {
    /// How far its clock is ahead of this host's.
    pub offset_ns: i128,
    /// The highest tick that it has used, or zero.
    pub last: u64,
    /// The token of its latest span.
    pub token: Option<String>,
    /// The node fields that it pins.
    pub fields: Vec<(String, u64)>,
    /// Its host's name and its process's ID, for people to read.
    pub process: (String, u32),
}

/// A span that is reserved for a client.
#[derive(Clone, Debug)]
pub struct LentSpan {
    /// What the client sends to renew or release it.
    pub token: String,
    /// Its first tick.
    pub start: i64,
    /// The tick after its last.
    pub end: i64,
    /// The node's bits, in their place.
    pub base: u64,
    /// How to make an ID of them.
    pub layout: IntegerLayout,
    /// How many ticks ahead of the clock an ID may be.
    pub max_lead: i64,
    /// When to renew it.
    pub renew_in: Duration,
    /// Whether it goes on from the span in the request.
    pub is_renewal: bool,
}

/// Renews the span in the request, or claims one.
pub(crate) async fn reserve(server: &impl Host, pool: Pool, request: &SpanRequest) -> Result<LentSpan> {
    let layout = layout_of(&pool)?;
    let token = request.token.as_deref().map(|text| token::read(text, &pool, &layout, &request.process));
    let token = token.transpose()?;
    let pins = pins(&pool, &layout, &request.fields, token.as_ref())?;
    let earlier = token.as_ref().map(|token| token.span.holder.id.clone());
    let host = Proxy { server, offset_ns: request.offset_ns, process: &request.process };
    let mut lease = resume(host, pool, &layout, pins, token, request.last)?;

    let outcome = lease.turn().await;
    if outcome.is_err() {
        lease.withdraw(earlier.as_deref()).await;
    }
    let renew_in = outcome?;
    let (pool, span) = lease.held().expect("a turn that succeeds leaves a span");
    Ok(LentSpan {
        token: token::write(pool, pins, span),
        start: span.start,
        end: span.end,
        base: layout.node_bits(span.node),
        max_lead: layout.scale().ticks_in(pool.max_drift()),
        renew_in,
        is_renewal: earlier.as_ref() == Some(&span.holder.id),
        layout,
    })
}

/// Gives back the ticks after `last`, unless the slot has passed to someone else.
pub(crate) async fn release(server: &impl Host, pool: Pool, token: &str, last: u64) -> Result<()> {
    let (layout, process) = (layout_of(&pool)?, Default::default());
    let token = match token::read(token, &pool, &layout, &process) {
        // Its pool is gone, and its span with it.
        Err(error) if error.kind() == ErrorKind::Conflict => return Ok(()),
        token => token?,
    };
    let host = Proxy { server, offset_ns: 0, process: &process };
    resume(host, pool, &layout, token.pins, Some(token), last)?.release().await
}

fn layout_of(pool: &Pool) -> Result<IntegerLayout> {
    pool.layout.clone().ok_or_else(|| {
        let (what, help) = match pool.template {
            Some(_) => ("is a series", "ask /v1/ids for its numbers"),
            None => ("issues tickets", "use a client's Tickets, or /v1/blocks"),
        };
        Error::argument(format!("{} {what}, so it has no spans", pool.title())).with_help(help)
    })
}

fn pins(
    pool: &Pool,
    layout: &IntegerLayout,
    fields: &[(String, u64)],
    token: Option<&Token>,
) -> Result<Pins> {
    if let Some(token) = token {
        if !fields.is_empty() && layout.pins(fields)? != token.pins {
            return Err(Error::argument("these are not the fields that the span was claimed with")
                .with_help("send the same fields, or claim without a token"));
        }
        return Ok(token.pins);
    }
    let (pins, (low, high)) = (layout.pins(fields)?, pool.record.nodes);
    if slots_for(pool, pins) == 0 {
        return Err(Error::argument(format!(
            "{} leases the nodes {low}-{high}, of which none agrees with the pinned fields",
            pool.title()
        )));
    }
    Ok(pins)
}

fn resume<H: Host>(
    host: H,
    pool: Pool,
    layout: &IntegerLayout,
    pins: Pins,
    token: Option<Token>,
    last: u64,
) -> Result<Lease<H>> {
    if last >= layout.end_tick() as u64 {
        return Err(Error::argument(format!("{last} is past the last tick of {}", pool.title()))
            .with_help("last is a tick, not an ID: shift the ID right by time_shift"));
    }
    // It issues nothing, and only stands in for the client's own count.
    let gate = Arc::new(Gate::new(layout, 0, false));
    gate.open(0, last as i64 + 1, 0);
    let lease = Lease::new(host, gate, pool, layout.clone(), pins);
    let is_sealed = token.as_ref().is_none_or(|token| token.is_sealed);
    Ok(lease.for_client(token.map(|token| token.span), is_sealed))
}
