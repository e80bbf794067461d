//! The web page, built into the binary.

use std::future::ready;
use std::sync::Arc;

use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY};
use axum::response::Response;
use axum::routing::get;

use super::reply::fresh;
use crate::service::Service;

/// Trusted Types make the browser refuse any string that a script tries to use as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! asset {
    ($name:literal, $content_type:expr) => {
        (concat!("/page/", $name), $content_type, include_str!(concat!("../../page/", $name)))
    };
}

/// Each file's path, type and text.
const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../../page/index.html")),
    asset!("icon.svg", "image/svg+xml"),
    asset!("bits.css", CSS),
    asset!("style.css", CSS),
    asset!("api.js", SCRIPT),
    asset!("bits.js", SCRIPT),
    asset!("copy.js", SCRIPT),
    asset!("design.js", SCRIPT),
    asset!("dom.js", SCRIPT),
    asset!("generate.js", SCRIPT),
    asset!("inspect.js", SCRIPT),
    asset!("main.js", SCRIPT),
    asset!("patch.js", SCRIPT),
    asset!("pools.js", SCRIPT),
    asset!("question.js", SCRIPT),
    asset!("readings.js", SCRIPT),
    asset!("time.js", SCRIPT),
    asset!("token.js", SCRIPT),
];

pub(super) fn routes() -> Router<Arc<Service>> {
    FILES.iter().fold(Router::new(), |router, &(path, content_type, text)| {
        router.route(path, get(move || ready(file(content_type, text))))
    })
}

fn file(content_type: &'static str, text: &'static str) -> Response {
    let mut response = fresh(content_type, text);
    let headers = response.headers_mut();
    headers.insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    headers.insert(REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    response
}
