//! The routes that describe the server: its kinds, pools, health and metrics.

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::problem::{Problem, answer};
use super::reply::{TEXT, fresh, json};
use super::request::Shared;
use super::schemas;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// List the built-in kinds
#[utoipa::path(get, path = "/v1/kinds", responses((status = 200, description = "The kinds", body = schemas::Kinds), schemas::Refusals))]
pub(super) async fn kinds(State(service): Shared) -> Response {
    json(
        &json!({"generate": service.kinds().collect::<Vec<_>>(), "inspect": idwell::Kind::built_in().collect::<Vec<_>>()}),
    )
}

/// List the pools, with their held slots and time left
#[utoipa::path(get, path = "/v1/pools", responses((status = 200, description = "The pools", body = schemas::Pools), schemas::Refusals))]
pub(super) async fn pools(State(service): Shared) -> Response {
    #[derive(serde::Serialize)]
    struct Listing {
        pools: Vec<idwell_pool::PoolInfo>,
        unreadable: Vec<String>,
    }

    let reply = |each: Vec<idwell::Result<_>>| {
        let unreadable = each.iter().filter_map(|pool| Some(format!("{:#}", pool.as_ref().err()?))).collect();
        json(&Listing { pools: each.into_iter().flatten().collect(), unreadable })
    };
    answer(&service, service.errand(|store| store.each_pool()).await.map(reply))
}

/// Liveness
#[utoipa::path(get, path = "/healthz", security(()), responses((status = 200, description = "The server answers", body = String)))]
pub(super) async fn healthz() -> Response {
    fresh(TEXT, "ok\n")
}

/// Readiness
///
/// It fails when none of the server's generators can issue or, before any is open, when the store does not answer.
#[utoipa::path(get, path = "/readyz", security(()), responses(
    (status = 200, description = "IDs can be issued", body = String),
    (status = 503, description = "Why they cannot", body = Problem, content_type = "application/problem+json"),
))]
pub(super) async fn readyz(State(service): Shared) -> Response {
    match service.readiness().await {
        Ok(()) => fresh(TEXT, "ready\n"),
        Err(error) => Problem::of(StatusCode::SERVICE_UNAVAILABLE, &error).into_response(),
    }
}

/// Prometheus metrics
#[utoipa::path(get, path = "/metrics", responses((status = 200, description = "The metrics", body = String, content_type = "application/openmetrics-text"), schemas::Refusals))]
pub(super) async fn metrics(State(service): Shared) -> Response {
    fresh(OPEN_METRICS, service.scrape())
}
