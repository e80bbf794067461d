//! `/v1/inspect/ID`

use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use idwell::internal::output::write_inspection;
use idwell::internal::values::parse_rough_time;
use idwell::{Inspector, Kind, Reading, Result};

use super::problem::answer;
use super::reply::{JSON, fresh};
use super::request::{Shared, parameters, tail};
use super::schemas::{self, Bits};
use crate::service::Service;

/// Read an ID
///
/// A text that is no ID is still answered with 200: it has no readings, and an `error` says why.
#[utoipa::path(get, path = "/v1/inspect/{id}", params(schemas::IdInPath, schemas::InspectParameters), responses((status = 200, description = "The readings", body = schemas::Inspection), schemas::Refusals))]
pub(super) async fn inspect(State(service): Shared, uri: Uri) -> Response {
    answer(&service, read(&service, &uri).await)
}

async fn read(service: &Service, uri: &Uri) -> Result<Response> {
    let (mut kind, mut near, mut with_bits) = (None, None, false);
    parameters(uri, "as, near and bits", |name, value| {
        match name {
            "as" => kind = Some(value.parse::<Kind>()?),
            "near" => near = Some(parse_rough_time(value, None)?),
            "bits" => {
                with_bits =
                    value.parse().map_err(|_| idwell::Error::argument("bits must be true or false"))?
            }
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    if let Some(pool @ Kind::Pool(_)) = kind {
        kind = Some(service.errand(move |store| store.resolve(&pool)).await?);
    }
    let inspector =
        near.into_iter().fold(kind.into_iter().fold(Inspector::new(), Inspector::kind), Inspector::near);
    let text = tail(uri, "/v1/inspect/");
    let readings = inspector.read(&text);

    let mut extra = String::new();
    if with_bits {
        let bits: Vec<_> = readings.iter().flatten().map(bits_of).collect();
        extra = format!("\"bits\":{},", serde_json::json!(bits));
    }
    let mut out = Vec::new();
    write_inspection(&text, readings.as_deref(), extra.as_bytes(), &mut out);
    Ok(fresh(JSON, out))
}

fn bits_of(reading: &Reading) -> Vec<Bits<'_>> {
    let segments = reading.segments();
    segments
        .map(|(segment, value)| Bits {
            name: segment.name(),
            role: segment.role().as_str(),
            bits: format!("{value:00$b}", segment.bits() as usize),
        })
        .collect()
}
