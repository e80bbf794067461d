//! What a route is given, and the reading of its path and parameters.

use std::sync::Arc;

use axum::extract::State;
use axum::http::Uri;
use idwell::internal::words::quoted;
use idwell::{Error, Result};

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
