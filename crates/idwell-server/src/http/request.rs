//! What a route is given, and the reading of its path and parameters.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::header::ACCEPT;
use axum::http::{HeaderMap, Uri};
use idwell::internal::words::quoted;
use idwell::{Error, Result};

use super::reply::JSON;
use crate::service::Service;

pub(super) type Shared = State<Arc<Service>>;

/// The end of the path after `route`, decoded.
pub(super) fn tail<'a>(uri: &'a Uri, route: &str) -> std::borrow::Cow<'a, str> {
    percent_encoding::percent_decode_str(uri.path().strip_prefix(route).unwrap_or_default())
        .decode_utf8_lossy()
}

/// Gives `take` each parameter. It returns false for one that it does not know, which is then an error.
pub(super) fn parameters(
    uri: &Uri,
    known: &str,
    mut take: impl FnMut(&str, &str) -> Result<bool>,
) -> Result<()> {
    for (name, value) in form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()) {
        // `_` is what browsers' libraries add to defeat caches.
        if !take(&name, &value)? && name != "_" {
            return Err(Error::argument(format!("there is no parameter {}", quoted(&name)))
                .with_help(format!("use {known}")));
        }
    }
    Ok(())
}

/// JSON unless plain text is preferred to it: many clients list both, JSON first.
pub(super) fn wants_text(headers: &HeaderMap) -> bool {
    let Some(accept) = headers.get(ACCEPT).and_then(|accept| accept.to_str().ok()) else { return false };
    let weight = |wanted: &str| {
        let mut parts = accept
            .split(',')
            .map(|range| range.split(';').map(str::trim))
            .find(|parts| parts.clone().next().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))?;
        parts.find_map(|part| part.strip_prefix("q=")).map_or(Some(1.0), |q| q.parse::<f32>().ok())
    };
    weight("text/plain").unwrap_or(0.0) > weight(JSON).unwrap_or(0.0)
}

pub(super) fn refuse_body(body: &Body) -> Result<()> {
    // Some clients send `{}` for nothing. Anything longer was meant, and must not be ignored.
    if body.size_hint().upper().is_none_or(|length| length > 2) {
        return Err(Error::argument("this route takes no body"));
    }
    Ok(())
}
