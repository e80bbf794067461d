//! `/v1/explain/KIND` and `/v1/plan`

use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use idwell::explain::Explanation;
use idwell::internal::values::parse_count;
use idwell::internal::words::quoted;
use idwell::plan::Needs;
use idwell::{Error, Kind, Result};

use super::problem::answer;
use super::reply::json;
use super::request::{Shared, parameters, tail};
use super::schemas::{self, design};
use crate::service::Service;

/// Explain a kind
///
/// Its bits and limits, what it reveals, and where it fits and sorts.
#[utoipa::path(get, path = "/v1/explain/{kind}", params(design::AnyKindInPath, design::ExplainParameters), responses((status = 200, description = "The explanation", body = design::Explanation), schemas::Refusals))]
pub(super) async fn explain(State(service): Shared, uri: Uri) -> Response {
    answer(&service, explanation(&service, &uri).await)
}

async fn explanation(service: &Service, uri: &Uri) -> Result<Response> {
    let mut count = None;
    parameters(uri, "count", |name, value| {
        if name == "count" {
            count = Some(parse_count(value)?);
        }
        Ok(name == "count")
    })?;
    let kind = match tail(uri, "/v1/explain/").parse()? {
        pool @ Kind::Pool(_) => service.errand(move |store| store.resolve(&pool)).await?,
        kind => kind,
    };
    Ok(json(&count.into_iter().fold(Explanation::of(&kind)?, Explanation::with_count)))
}

/// Plan a layout
///
/// Needs that no layout meets are still answered with 200: there is no `layout`, and an `error` says why.
#[utoipa::path(get, path = "/v1/plan", params(design::PlanParameters), responses((status = 200, description = "The plan, or the shortfall", body = design::PlanReply), schemas::Refusals))]
pub(super) async fn plan(State(service): Shared, uri: Uri) -> Response {
    let outcome = needs(&uri).map(|needs| match needs.plan() {
        Ok(plan) => json(&plan),
        Err(shortfall) => json(&shortfall),
    });
    answer(&service, outcome)
}

fn needs(uri: &Uri) -> Result<Needs> {
    let (mut nodes, mut rate, mut years, mut javascript) = (None, None, None, false);
    parameters(uri, "nodes, rate, years and js", |name, value| {
        let refusal = |what: &str| Error::argument(format!("{name} must be {what}, not {}", quoted(value)));
        let count = || u64::try_from(parse_count(value)?).map_err(|_| refusal("below 2^64"));
        match name {
            "nodes" => nodes = Some(count()?),
            "rate" => rate = Some(count()?),
            "years" => {
                let number = value.trim().parse().or_else(|_| parse_count(value).map(|count| count as f64));
                years = Some(number.map_err(|_| refusal("a number"))?);
            }
            "js" => javascript = value.parse().map_err(|_| refusal("true or false"))?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    let (Some(nodes), Some(rate), Some(years)) = (nodes, rate, years) else {
        return Err(Error::argument("a plan needs nodes, rate and years")
            .with_help("ask like /v1/plan?nodes=200&rate=50k&years=30"));
    };
    Ok(Needs::new(nodes, rate, years)?.javascript(javascript))
}
