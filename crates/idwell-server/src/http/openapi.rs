//! The OpenAPI document, made from the routes' own annotations.

use axum::response::Response;
use utoipa::OpenApi;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};

use super::problem::Problem;
use super::schemas::Ids;
use super::{design, ids, operations, reading, reply, spans};

#[derive(OpenApi)]
#[openapi(
    info(title = "idwell", description = "Unique IDs. Every ID and 64-bit number is a string, since JavaScript would round it."),
    paths(ids::get, ids::post, spans::reserve, spans::release, spans::block, reading::inspect, design::explain, design::plan, operations::kinds, operations::pools, operations::healthz, operations::readyz, operations::metrics),
    components(schemas(Ids, Problem)),
    security((), ("token" = []))
)]
struct Api;

pub(super) async fn document() -> Response {
    let mut api = Api::openapi();
    let bearer = SecurityScheme::Http(HttpBuilder::new().scheme(HttpAuthScheme::Bearer).build());
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    reply::json(&api)
}
