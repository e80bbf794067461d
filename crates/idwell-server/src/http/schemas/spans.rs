//! The parameters and replies of the routes for clients that make IDs themselves.

use serde::Serialize;
use utoipa::{IntoParams, ToSchema};

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub(in crate::http) struct PoolInPath {
    /// `pool:NAME`
    #[param(example = "pool:orders")]
    pool: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::http) struct ClaimParameters {
    /// The client's clock, in Unix milliseconds. It must be within the pool's `max_drift` of the store's.
    now: i64,
    /// The highest tick that the client has used. A new span starts after it.
    last: Option<u64>,
    /// The token of the latest reply. Without one, a span is claimed.
    #[param(max_length = 512)]
    token: Option<String>,
    /// A node field to pin, as `NAME=VALUE`.
    field: Option<Vec<String>>,
    /// The client's host name, for people to read.
    #[param(min_length = 1, max_length = 64)]
    host: Option<String>,
    /// The client's process ID, for people to read.
    pid: Option<u32>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::http) struct ReleaseParameters {
    /// The token of the latest reply.
    #[param(max_length = 512)]
    token: String,
    /// The highest tick that the client has used, or 0.
    last: u64,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::http) struct BlockParameters {
    /// How many tickets.
    #[param(minimum = 1, maximum = 1_073_741_824)]
    n: u32,
}

/// An ID is `tick << time_shift | base | sequence << sequence_shift`, for `start <= tick < end`.
#[derive(Serialize, ToSchema)]
pub(in crate::http) struct Span {
    /// What renews or releases it.
    pub token: String,
    pub start: String,
    pub end: String,
    /// The node's bits, in their place.
    pub base: String,
    pub time_shift: u32,
    pub sequence_shift: u32,
    pub sequence_bits: u32,
    /// When tick 0 began, in Unix milliseconds.
    pub epoch_ms: String,
    pub tick_ns: String,
    /// How many ticks ahead of the clock an ID may be.
    pub max_lead: String,
    /// When to renew.
    pub renew_ms: u64,
}

/// The tickets from `start` up to, but not including, `end`.
#[derive(Serialize, ToSchema)]
pub(in crate::http) struct Block {
    pub start: String,
    pub end: String,
}
