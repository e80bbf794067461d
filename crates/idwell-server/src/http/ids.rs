//! `/v1/ids/KIND`

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::Uri;
use axum::response::Response;
use idwell::Result;
use idwell::internal::values::parse_field;

use super::problem::answer;
use super::reply::{JSON, TEXT, fresh};
use super::request::{Shared, parameters, refuse_body, tail, wants_text};
use super::schemas;
use crate::service::{self, Batch, Form, Service};

/// IDs in each piece of a long reply.
const PIECE: usize = 1024;

/// Issue IDs
///
/// With one slot, the IDs of a reply rise. So do later replies, while the server keeps that generator open.
#[utoipa::path(
    get,
    path = "/v1/ids/{kind}",
    operation_id = "get_ids",
    params(schemas::KindInPath, schemas::IdsParameters),
    responses(schemas::IdsReplies, schemas::Refusals)
)]
pub(super) async fn get(State(service): Shared, request: Request) -> Response {
    let (head, body) = request.into_parts();
    if let Err(error) = refuse_body(&body) {
        return answer(&service, Err(error.with_help("put n, field and scope in the query")));
    }
    answer(&service, issue(&service, &head.uri, wants_text(&head.headers)).await)
}

/// Issue IDs
///
/// The same as GET, for clients and proxies that might cache or repeat one.
#[utoipa::path(
    post,
    path = "/v1/ids/{kind}",
    operation_id = "post_ids",
    params(schemas::KindInPath, schemas::IdsParameters),
    responses(schemas::IdsReplies, schemas::Refusals)
)]
pub(super) async fn post(service: Shared, request: Request) -> Response {
    get(service, request).await
}

async fn issue(service: &Arc<Service>, uri: &Uri, as_text: bool) -> Result<Response> {
    let (mut count, mut fields, mut scope) = (1, Vec::new(), None);
    parameters(uri, "n, field and scope", |name, value| {
        match name {
            "n" => count = service::count(value)?,
            "field" => fields.push(parse_field(value)?),
            "scope" => service::set_scope(&mut scope, value)?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    let mut source = service.source(&tail(uri, "/v1/ids/"), fields).await?;
    let batch = service.issue(&mut source, count, scope.as_deref(), Form::Text).await?;
    let mut text = Text { batch, as_text, is_first: true };
    let body = if count <= PIECE {
        text.piece()?.into()
    } else {
        Body::from_stream(futures_util::stream::iter(std::iter::from_fn(move || {
            (text.batch.left() > 0).then(|| text.piece())
        })))
    };
    Ok(fresh(if as_text { TEXT } else { JSON }, body))
}

struct Text {
    batch: Batch,
    as_text: bool,
    is_first: bool,
}

impl Text {
    fn piece(&mut self) -> Result<Vec<u8>> {
        let mut out = Vec::with_capacity(16 + 40 * self.batch.left().min(PIECE));
        if self.as_text {
            return self.batch.write(PIECE, b"\n", false, &mut out).map(|()| out);
        }
        if std::mem::take(&mut self.is_first) {
            out.extend_from_slice(br#"{"ids":[""#);
        }
        self.batch.write(PIECE, br#"",""#, true, &mut out)?;
        if self.batch.left() == 0 {
            out.truncate(out.len() - 2);
            out.extend_from_slice(b"]}");
        }
        Ok(out)
    }
}
