//! The HTTP front end.

mod design;
mod ids;
mod openapi;
mod operations;
mod page;
mod problem;
mod reading;
mod reply;
mod request;
mod schemas;
mod spans;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONNECTION};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;

use self::problem::Problem;
pub(crate) use self::problem::too_many_connections;
use self::request::Shared;
use crate::service::Service;
use crate::transport::{Stopping, Stream, until_stopping};

/// The request line and headers together.
const MAX_HEAD: usize = 16 * 1024;

pub(crate) fn router(service: &Arc<Service>) -> Router {
    let (spans, blocks) = if service.config.spans {
        (post(spans::reserve).delete(spans::release), post(spans::block))
    } else {
        (any(spans::off), any(spans::off))
    };
    let mut guarded = Router::new()
        .route("/v1/ids/{kind}", get(ids::get).post(ids::post))
        .route("/v1/spans/{pool}", spans)
        .route("/v1/blocks/{pool}", blocks)
        .route("/v1/inspect/{*id}", get(reading::inspect))
        .route("/v1/explain/{*kind}", get(design::explain))
        .route("/v1/plan", get(design::plan))
        .route("/v1/kinds", get(operations::kinds))
        .route("/v1/pools", get(operations::pools))
        .route("/metrics", get(operations::metrics))
        .route("/openapi.json", get(openapi::document));
    if service.config.token.is_some() {
        guarded = guarded.route_layer(from_fn_with_state(Arc::clone(service), authorize));
    }
    guarded
        .route("/healthz", get(operations::healthz))
        .route("/readyz", get(operations::readyz))
        .merge(page::routes())
        .fallback(async || {
            Problem::plain(
                StatusCode::NOT_FOUND,
                "not_found",
                "there is no such route; /openapi.json lists them",
            )
        })
        .method_not_allowed_fallback(async || {
            Problem::plain(StatusCode::METHOD_NOT_ALLOWED, "method", "this route does not take that method")
        })
        .with_state(Arc::clone(service))
}

/// For a connection past the limit. It gets one reply, which is a refusal unless it is a liveness probe or a scrape.
pub(crate) fn crowded_router(service: &Arc<Service>) -> Router {
    router(service).layer(from_fn_with_state(Arc::clone(service), admit_monitors))
}

async fn admit_monitors(State(service): Shared, request: Request, next: Next) -> Response {
    let mut response = if matches!(request.uri().path(), "/healthz" | "/metrics") {
        next.run(request).await
    } else {
        service.metrics.refuse("connections");
        Problem::crowded().into_response()
    };
    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    response
}

pub(crate) async fn serve(stream: impl Stream, router: Router, idle: Duration, mut stopping: Stopping) {
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(idle).half_close(true);
    builder.max_buf_size(MAX_HEAD).max_header_size(MAX_HEAD);
    let mut connection =
        std::pin::pin!(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        () = until_stopping(&mut stopping) => connection.as_mut().graceful_shutdown(),
    }
    connection.await.ok();
}

async fn authorize(State(service): Shared, request: Request, next: Next) -> Response {
    let presented =
        request.headers().get(AUTHORIZATION).and_then(|header| header.as_bytes().split_at_checked(7));
    let presented = presented
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer "))
        .map(|(_, token)| token.trim_ascii());
    if service
        .config
        .token
        .as_ref()
        .is_none_or(|token| presented.is_some_and(|presented| token.accepts(presented)))
    {
        return next.run(request).await;
    }
    service.metrics.refuse("unauthorized");
    Problem::plain(
        StatusCode::UNAUTHORIZED,
        "unauthorized",
        "send the server's token as Authorization: Bearer TOKEN",
    )
    .into_response()
}
