//! The parameters and replies of `/v1/explain` and `/v1/plan`, for the OpenAPI document.
//!
//! The library writes the replies, so these types only describe them.

use std::collections::BTreeMap;

use utoipa::{IntoParams, ToSchema};

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct AnyKindInPath {
    /// A built-in kind, a layout or `pool:NAME`.
    #[param(example = "twitter")]
    kind: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct ExplainParameters {
    /// Add the odds of a repeat among this many IDs, such as `5M` or `2^70`.
    count: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct PlanParameters {
    /// How many processes make IDs at once.
    #[param(example = "200")]
    nodes: String,
    /// The most IDs that one of them makes in a second.
    #[param(example = "50k")]
    rate: String,
    /// How long the layout must last from now.
    #[param(example = 30, exclusive_minimum = 0, maximum = 10_000)]
    years: f64,
    /// Keep IDs below 2^53.
    js: Option<bool>,
}

/// A member that does not apply to the kind is absent.
#[derive(ToSchema)]
pub(crate) struct Explanation {
    kind: String,
    layout: Option<String>,
    bits: u32,
    /// From the top bit down.
    segments: Vec<Segment>,
    begins: Option<String>,
    /// The start of the last tick that can be generated.
    ends: Option<String>,
    tick_ns: Option<String>,
    nodes: Option<String>,
    /// On each node.
    ids_per_second: Option<f64>,
    reveals: Vec<String>,
    /// Under `bigint` and `javascript`.
    fits: BTreeMap<String, Verdict>,
    /// Whether it sorts by time, under `value`, `text`, `sql_server`, `java` and perhaps more.
    sorts: BTreeMap<String, Verdict>,
    /// Why it cannot be generated now.
    obstacle: Option<String>,
    count: Option<String>,
    collision_probability: Option<f64>,
    collision_assumption: Option<String>,
}

#[derive(ToSchema)]
struct Segment {
    name: String,
    role: String,
    bits: u32,
}

#[derive(ToSchema)]
struct Verdict {
    label: String,
    /// `yes`, `no` or `until`.
    answer: String,
    until: Option<String>,
    reason: String,
}

/// Either `error`, `missing_bits` and `remedies`, or all the other members.
#[derive(ToSchema)]
#[schema(as = Plan)]
pub(crate) struct PlanReply {
    layout: Option<String>,
    nodes: Option<String>,
    ids_per_second: Option<f64>,
    years: Option<f64>,
    ends: Option<String>,
    spare_bits: Option<u32>,
    /// How many times over it meets the `nodes`, `rate` and `years` asked for.
    headroom: Option<BTreeMap<String, f64>>,
    /// The command that creates a pool with the layout.
    command: Option<String>,
    error: Option<String>,
    missing_bits: Option<u32>,
    /// What to give up. Any one is enough.
    remedies: Option<Vec<String>>,
}
