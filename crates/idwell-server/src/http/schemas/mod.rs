//! The parameters and replies of the routes, for the OpenAPI document.
//!
//! The replies that matter for speed are written by hand, so most of these types only describe them.
#![allow(dead_code)]

pub(super) mod design;
pub(super) mod spans;

use std::collections::BTreeMap;

use utoipa::{IntoParams, IntoResponses, ToSchema};

use super::problem::Problem;
use super::reply::JSON;

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct KindInPath {
    /// A built-in kind such as `uuid7` or `snowflake`, or `pool:NAME`.
    #[param(example = "uuid7")]
    kind: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct IdsParameters {
    /// How many.
    #[param(minimum = 1, maximum = 100_000, default = 1)]
    n: Option<u32>,
    /// A node field to pin, as `NAME=VALUE`.
    field: Option<Vec<String>>,
    /// For a series: whose counter to use, such as a tenant's. Plain text of 1 to 64 bytes.
    scope: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct IdInPath {
    /// The ID, wrapped or bare.
    #[param(example = "01970c20-445e-7d81-baca-41b6f867d37b")]
    id: String,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct InspectParameters {
    /// Read it as this kind, layout or `pool:NAME`, plausible or not.
    r#as: Option<String>,
    /// Put the reading nearest to this time, month or year first.
    near: Option<String>,
    /// Add each reading's bits.
    bits: Option<bool>,
}

pub(super) struct IdsReplies;

impl IntoResponses for IdsReplies {
    fn responses() -> BTreeMap<String, utoipa::openapi::RefOr<utoipa::openapi::Response>> {
        use utoipa::openapi::{Content, Ref, ResponseBuilder};
        let reply = ResponseBuilder::new()
            .description("The IDs; with `Accept: text/plain`, one a line")
            .content(JSON, Content::new(Some(Ref::from_schema_name("Ids"))))
            .content("text/plain", Content::new(Some(<String as utoipa::PartialSchema>::schema())));
        BTreeMap::from([("200".into(), reply.into())])
    }
}

#[derive(IntoResponses)]
pub(super) enum Refusals {
    /// A parameter is wrong.
    #[response(status = 400, content_type = "application/problem+json")]
    BadRequest(Problem),
    /// The token is missing or wrong.
    #[response(status = 401, content_type = "application/problem+json")]
    Unauthorized(Problem),
    /// There is no such kind or pool.
    #[response(status = 404, content_type = "application/problem+json")]
    NotFound(Problem),
    /// It cannot be done now.
    #[response(status = 503, content_type = "application/problem+json", headers(("Retry-After" = u32, description = "Seconds to wait")))]
    Unavailable(Problem),
}

#[derive(ToSchema)]
pub(super) struct Ids {
    ids: Vec<String>,
}

#[derive(ToSchema)]
pub(super) struct Inspection {
    input: String,
    /// The most widely used kind first.
    readings: Vec<Reading>,
    /// Why there are no readings.
    error: Option<String>,
    /// For each reading, its bits from the top down.
    bits: Option<Vec<Vec<Bits<'static>>>>,
}

#[derive(ToSchema)]
struct Reading {
    kind: String,
    /// The canonical text.
    id: String,
    /// RFC 3339, or ISO 8601 with a signed year after 9999. Absent where the ID holds no time.
    time: Option<String>,
    unix_ns: Option<String>,
    /// In decimal.
    fields: BTreeMap<String, String>,
    notes: Vec<String>,
}

#[derive(ToSchema)]
pub(super) struct Kinds {
    /// What this server can issue, besides its pools.
    generate: Vec<String>,
    /// What an ID can be read as.
    inspect: Vec<String>,
}

#[derive(ToSchema)]
pub(super) struct Pools {
    pools: Vec<Pool>,
    /// For each pool that is left out, why its record cannot be read.
    unreadable: Vec<String>,
}

/// A Snowflake pool has the members from `layout` to `assignments`, and a ticket pool those from `template` to
/// `stopped`.
#[derive(ToSchema)]
struct Pool {
    /// Null for a pool of the store `local` that a built-in kind leases from.
    name: Option<String>,
    kind: String,
    layout: Option<String>,
    node_range: Option<Vec<String>>,
    window_ms: Option<u64>,
    max_drift_ms: Option<u64>,
    floor: Option<String>,
    first_floor: Option<String>,
    ends: Option<String>,
    life_left_s: Option<u64>,
    assignments: Option<Vec<Assignment>>,
    /// Null unless it is a series.
    template: Option<String>,
    tz: Option<String>,
    /// Null for a series.
    next_ticket: Option<String>,
    tickets_left: Option<String>,
    /// Whether every change of the store's history stops it.
    strict: Option<bool>,
    /// Whether it issues nothing until it is advanced.
    stopped: Option<bool>,
    /// When the store's history last changed, as at a failover.
    history_changed: Option<String>,
    /// When it grants reservations again, after an advance or a change of history.
    paused_until: Option<String>,
    /// What has happened to it and what to do, for people.
    notice: Option<String>,
    slots: Vec<Slot>,
}

#[derive(ToSchema)]
struct Slot {
    node: String,
    fields: BTreeMap<String, String>,
    host: String,
    pid: u32,
    until: String,
    time_left_ms: u64,
}

#[derive(ToSchema)]
struct Assignment {
    label: String,
    node: String,
    fields: BTreeMap<String, String>,
    /// The earliest time that its owner may put in an ID.
    start: String,
}

/// A run of an ID's bits.
#[derive(serde::Serialize, utoipa::ToSchema)]
pub(super) struct Bits<'a> {
    /// The field that they belong to.
    pub name: &'a str,
    /// `time`, `node`, `sequence`, `random`, `data` or `fixed`.
    pub role: &'a str,
    /// The bits, as zeros and ones.
    pub bits: String,
}
