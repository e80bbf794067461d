//! One HTTP connection to one member, and the token that it gave.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::SystemTime;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Bytes;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, DATE, HOST, HeaderValue};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use idwell::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::fault::{Cause, Fault, broken, not_etcd, refusal};
use super::settings::{Endpoint, EtcdSettings};

/// Many times a full page of our records.
const LONGEST_REPLY: usize = 16 << 20;

type Driver = Pin<Box<dyn Future<Output = hyper::Result<()>>>>;

pub(super) struct EtcdSession {
    sender: SendRequest<Full<Bytes>>,
    /// Polled in place and not as a task, so that dropping the session closes its socket at once.
    driver: Option<Driver>,
    host: HeaderValue,
    token: Option<HeaderValue>,
}

pub(super) struct EtcdReply<T> {
    pub body: T,
    pub date: Option<SystemTime>,
}

impl EtcdSession {
    /// Connects, and logs in if there is a user.
    pub async fn open(endpoint: &Endpoint, settings: &EtcdSettings) -> Result<Self, Fault> {
        let tls = settings.tls.as_ref().map(|tls| tls.config()).transpose();
        let tls = tls.map_err(|error| Fault { cause: Cause::Cluster, error })?;
        let socket = TcpStream::connect((&*endpoint.name.to_str(), endpoint.port)).await;
        let socket = socket.and_then(|socket| socket.set_nodelay(true).map(|()| socket));
        let socket = socket.map_err(|cause| broken(&cause))?;
        let mut session = match tls {
            Some(config) => {
                let connector = TlsConnector::from(Arc::new(config));
                let stream = connector.connect(endpoint.name.clone(), socket).await;
                Self::over(stream.map_err(|cause| broken(&cause))?, endpoint).await?
            }
            None => Self::over(socket, endpoint).await?,
        };
        session.log_in(settings).await?;
        Ok(session)
    }

    async fn over(
        stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
        endpoint: &Endpoint,
    ) -> Result<Self> {
        let (sender, driver) =
            http1::handshake(TokioIo::new(stream)).await.map_err(|cause| broken(&cause))?;
        Ok(Self { sender, driver: Some(Box::pin(driver)), host: endpoint.host_header.clone(), token: None })
    }

    async fn log_in(&mut self, settings: &EtcdSettings) -> Result<(), Fault> {
        #[derive(Deserialize)]
        struct Grant {
            token: String,
        }
        let Some(login) = &settings.login else { return Ok(()) };
        let request = json!({ "name": login.user, "password": login.password });
        match self.post::<Grant>("/v3/auth/authenticate", &request, settings).await {
            Ok(reply) => {
                let token = HeaderValue::try_from(reply.body.token);
                self.token = Some(token.map_err(|_| not_etcd("its token is not text"))?);
                Ok(())
            }
            // So a fleet can be given its passwords before authentication is turned on.
            Err(fault) if fault.cause == Cause::AuthIsOff => Ok(()),
            Err(fault) => Err(fault),
        }
    }

    /// Sends one request, once.
    pub async fn post<T: DeserializeOwned>(
        &mut self,
        path: &'static str,
        body: &Value,
        settings: &EtcdSettings,
    ) -> Result<EtcdReply<T>, Fault> {
        let mut request = Request::new(Full::from(body.to_string()));
        (*request.method_mut(), *request.uri_mut()) = (hyper::Method::POST, hyper::Uri::from_static(path));
        let headers = request.headers_mut();
        headers.insert(HOST, self.host.clone());
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        // Without this, a member that has no leader holds the request for seconds before it says so.
        headers.insert("grpc-metadata-hasleader", HeaderValue::from_static("true"));
        headers.extend(self.token.clone().map(|token| (AUTHORIZATION, token)));

        let (head, body) = self.exchange(request).await?.into_parts();
        if head.status != StatusCode::OK {
            return Err(refusal(head.status, &body, settings));
        }
        Ok(EtcdReply {
            body: serde_json::from_slice(&body).map_err(|_| not_etcd("its reply has another form"))?,
            date: head.headers.get(DATE).and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok()),
        })
    }

    async fn exchange(&mut self, request: Request<Full<Bytes>>) -> Result<Response<Bytes>> {
        let Self { sender, driver, .. } = self;
        let mut exchange = pin!(async {
            sender.ready().await.map_err(|cause| broken(&cause))?;
            let response = sender.send_request(request).await.map_err(|cause| broken(&cause))?;
            let (head, body) = response.into_parts();
            match Limited::new(body, LONGEST_REPLY).collect().await {
                Ok(body) => Ok(Response::from_parts(head, body.to_bytes())),
                Err(cause) if cause.is::<LengthLimitError>() => Err(not_etcd("its reply is over 16 MiB")),
                Err(cause) => Err(broken(&*cause)),
            }
        });
        let mut ending: Option<Error> = None;
        let outcome = poll_fn(|context| {
            if let Some(Poll::Ready(ended)) = driver.as_mut().map(|live| live.as_mut().poll(context)) {
                (*driver, ending) = (None, ended.err().map(|cause| broken(&cause)));
            }
            exchange.as_mut().poll(context)
        })
        .await;
        // The connection's own error says more than that of the request which it cut short.
        outcome.map_err(|error| ending.unwrap_or(error))
    }
}
