//! The token and TLS.

use std::io::{BufReader, Read, Write};
use std::sync::Arc;

use idwell_testkit::Certificates;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::client::{Client, connect};
use crate::server::{SERVE, Served};
use crate::support::Home;

fn guarded(home: &Home, flags: &str) -> Served {
    std::fs::write(home.path("token"), " sesame\n").unwrap();
    Served::start(home, &format!("--token-file token {flags}"))
}

#[test]
fn every_route_of_the_api_needs_the_token_but_health_does_not() {
    let home = Home::new();
    let server = guarded(&home, "");
    let mut client = Client::to(server.http);
    for route in [
        "/v1/ids/v7",
        "/v1/inspect/1",
        "/v1/pools",
        "/v1/kinds",
        "/v1/explain/v7",
        "/v1/plan?nodes=1&rate=1&years=1",
        "/metrics",
        "/openapi.json",
    ] {
        server.get(route).assert_problem(401, "unauthorized");
        for wrong in ["Bearer sesam", "Bearer sesame2", "Bearer", "Basic  sesame", "sesame"] {
            let reply = client.get(route, &format!("Authorization: {wrong}\r\n"));
            assert_eq!((reply.status, &*reply.headers["www-authenticate"]), (401, "Bearer"));
        }
        assert_eq!(client.get(route, "Authorization: bearer sesame\r\n").status, 200);
    }
    assert_eq!(["/healthz", "/readyz"].map(|route| server.get(route).status), [200; 2]);
    assert!(!server.log().contains("sesam"));
}

#[test]
fn a_redis_client_must_log_in_first() {
    let home = Home::new();
    let server = guarded(&home, "");
    for (login, reply) in [("AUTH", "+OK"), ("AUTH anyone", "+OK"), ("HELLO 3 AUTH default", "%7")] {
        let mut client = Client::to(server.resp);
        client.assert_says(&format!("{login} wrong"), "-WRONGPASS");
        for line in ["HELLO 3", "GET v7", "IDS v7 2", "INCR js53", "MULTI", "INFO"] {
            client.assert_says(line, "-NOAUTH");
        }
        client.assert_says(&format!("{login} sesame"), reply);
        assert_eq!(client.ask("GET v7").len(), 36);
    }
}

fn encrypted(home: &Home, certificates: &Certificates, flags: &str) -> Served {
    let identity = &certificates.server;
    guarded(home, &format!("--tls-cert {} --tls-key {} {flags}", identity.certificate, identity.key))
}

fn secure_client(certificates: &Certificates, port: u16) -> Client<impl Read + Write + use<>> {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(&certificates.ca).unwrap()).unwrap();
    #[allow(deprecated, reason = "ring is the provider that the server uses")]
    let config = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let tls = ClientConnection::new(Arc::new(config.with_no_client_auth()), "localhost".try_into().unwrap());
    Client(BufReader::new(StreamOwned::new(tls.unwrap(), connect(port).unwrap())))
}

#[test]
fn a_full_server_answers_its_probe_over_tls_and_still_guards_its_metrics() {
    let (home, certificates) = (Home::new(), Certificates::new());
    let server = encrypted(&home, &certificates, "--max-connections 1");
    let mut idle = secure_client(&certificates, server.resp);
    idle.assert_says("AUTH sesame", "+OK");
    let get = |target, headers| secure_client(&certificates, server.http).get(target, headers);
    assert_eq!(get("/healthz", "").status, 200);
    get("/metrics", "").assert_problem(401, "unauthorized");
    get("/v1/ids/v7", "Authorization: Bearer sesame\r\n").assert_problem(503, "connections");
}

#[test]
fn tls_covers_both_ports() {
    let (home, certificates) = (Home::new(), Certificates::new());
    let server = encrypted(&home, &certificates, "");
    let secure = |port| secure_client(&certificates, port);

    let _stalled_handshakes = [server.http, server.resp].map(Client::to);
    let reply = secure(server.http).get("/v1/ids/v7?n=50k", "Authorization: Bearer sesame\r\n");
    assert_eq!(reply.ids().len(), 50_000);
    let mut redis = secure(server.resp);
    redis.assert_says("AUTH sesame", "+OK");
    redis.assert_says("IDS v7 50000", "*50000 ");
    for port in [server.http, server.resp] {
        assert!(Client::to(port).send("GET /healthz HTTP/1.1\r\n\r\n").resp().is_err());
    }
}

#[test]
fn an_unusable_secret_ends_the_server() {
    let (home, certificates) = (Home::new(), Certificates::new());
    std::fs::write(home.path("blank"), "\n").unwrap();
    let (certificate, other_key) = (&certificates.server.certificate, &certificates.client.key);
    for (flags, words) in [
        ("--token-file absent".into(), "cannot read the token"),
        ("--token-file blank".into(), "one line"),
        (format!("--tls-cert {certificate}"), "--tls-key"),
        (format!("--tls-cert {certificate} --tls-key blank"), "private key"),
        (format!("--tls-cert {certificate} --tls-key {other_key}"), "cannot be used together"),
    ] {
        home.run(&format!("{SERVE} {flags}")).assert_refused(2, words);
    }
}
