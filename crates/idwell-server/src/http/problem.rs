//! Errors as `application/problem+json` (RFC 9457).

use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use idwell::{Error, ErrorKind, Result};

use super::reply::fresh;
use crate::service::Service;

const CONTENT_TYPE: &str = "application/problem+json";
/// A wait that an error names may be hours long, but its cause may be mended sooner.
const LONGEST_RETRY_S: u64 = 60;

/// Why a request was refused.
#[derive(Debug, serde::Serialize, utoipa::ToSchema)]
pub(super) struct Problem {
    /// The status's own phrase.
    title: &'static str,
    status: u16,
    /// The class of the fault, for programs, such as `not_found`, `busy`, `clock` or `store`.
    cause: &'static str,
    /// What happened, for people.
    detail: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<String>,
    #[serde(skip)]
    retry_after_s: u64,
}

impl Problem {
    pub fn plain(status: StatusCode, cause: &'static str, detail: &str) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self { title, status: status.as_u16(), cause, detail: detail.into(), help: None, retry_after_s: 1 }
    }

    pub fn of(status: StatusCode, error: &Error) -> Self {
        let retry_after_s = error.retry_after().map_or(1, |wait| (wait.as_secs() + 1).min(LONGEST_RETRY_S));
        Self {
            help: error.help().map(Into::into),
            retry_after_s,
            ..Self::plain(status, error.kind().as_str(), &error.to_string())
        }
    }

    pub fn crowded() -> Self {
        let detail = "the server has all the connections that it allows";
        Self::plain(StatusCode::SERVICE_UNAVAILABLE, "connections", detail)
    }

    fn text(&self) -> String {
        serde_json::to_string(self).expect("a problem has only strings and integers")
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidId | ErrorKind::InvalidArgument => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::of(status, &error)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = fresh(CONTENT_TYPE, self.text());
        *response.status_mut() = StatusCode::from_u16(self.status).unwrap_or_default();
        match response.status() {
            StatusCode::SERVICE_UNAVAILABLE => {
                response.headers_mut().insert(RETRY_AFTER, self.retry_after_s.into())
            }
            StatusCode::UNAUTHORIZED => {
                response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            _ => None,
        };
        response
    }
}

/// A whole reply, for a connection that there is no room to read from.
pub(crate) fn too_many_connections() -> String {
    let body = Problem::crowded().text();
    format!(
        "HTTP/1.1 503 Service Unavailable\r\ncontent-type: {CONTENT_TYPE}\r\ncontent-length: {}\r\nretry-after: 1\r\nconnection: close\r\n\r\n{body}",
        body.len()
    )
}

/// The reply, or the problem, which is counted.
pub(super) fn answer(service: &Service, outcome: Result<Response>) -> Response {
    outcome.unwrap_or_else(|error| {
        service.metrics.refuse(error.kind().as_str());
        Problem::from(error).into_response()
    })
}
