//! Certificates that no CA vouches for, and servers that lack their certificate's key.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use idwell_testkit::{Certificates, PASSWORD, Postgres, PostgresOptions, Server};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ServerConfig, ServerConnection, StreamOwned, SupportedProtocolVersion};
use x509_cert::der::asn1::{BitString, UtcTime};
use x509_cert::der::oid::db::rfc5912::RSA_ENCRYPTION;
use x509_cert::der::{Decode, Encode};
use x509_cert::{Certificate, TbsCertificate, Version};

use super::{fails, pools};

const BOUND: &str = "sslmode=require&channel_binding=require";

/// Rewrites the server's certificate. Its issuer's signature then fails, which matters only under a CA.
fn altered(certificates: Certificates, change: impl Fn(&mut TbsCertificate)) -> Certificates {
    let path = &certificates.server.certificate;
    let mut certificate = Certificate::from_der(&CertificateDer::from_pem_file(path).unwrap()).unwrap();
    change(&mut certificate.tbs_certificate);
    let text = STANDARD.encode(certificate.to_der().unwrap());
    let lines: Vec<_> = text.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    let pem = format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"));
    std::fs::write(path, pem).unwrap();
    certificates
}

fn version_1(certificates: Certificates) -> Certificates {
    altered(certificates, |body| (body.version, body.extensions) = (Version::V1, None))
}

fn start(certificates: &Certificates, settings: &[&str]) -> Postgres {
    Postgres::start_with(PostgresOptions { tls: Some(certificates), settings, ..Default::default() })
}

/// Connects to a server that shows the certificate of `shown` and signs with the key of `held`.
/// Returns the client's error, and whether the client went on to log in.
fn meet(
    shown: &Certificates,
    held: &Certificates,
    version: &'static SupportedProtocolVersion,
    options: &str,
) -> (String, bool) {
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let key = provider.key_provider.load_private_key(PrivateKeyDer::from_pem_file(&held.server.key).unwrap());
    let chain = vec![CertificateDer::from_pem_file(&shown.server.certificate).unwrap()];
    let identity = Arc::new(SingleCertAndKey::from(CertifiedKey::new(chain, key.unwrap())));
    let config = ServerConfig::builder_with_provider(provider).with_protocol_versions(&[version]).unwrap();
    let config = Arc::new(config.with_no_client_auth().with_cert_resolver(identity));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://me:{PASSWORD}@{}/ids?{options}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        socket.read_exact(&mut [0; 8]).unwrap();
        socket.write_all(b"S").unwrap();
        StreamOwned::new(ServerConnection::new(config).unwrap(), socket).read_exact(&mut [0; 4]).is_ok()
    });
    (pools(&url).unwrap_err().to_string(), server.join().unwrap())
}

#[test]
fn a_server_without_its_certificates_key_gets_no_login() {
    let other = Certificates::new();
    for ours in
        [Certificates::new(), version_1(Certificates::new()), Certificates::self_signed(&["127.0.0.1"])]
    {
        for version in [&TLS12, &TLS13] {
            for options in ["", "sslmode=require", BOUND] {
                assert!(meet(&ours, &ours, version, options).1, "{version:?} {options}");
                let (error, logged_in) = meet(&ours, &other, version, options);
                assert!(error.contains("did not prove") && !logged_in, "{version:?} {options}: {error}");
            }
        }
    }
    let pinned = Certificates::self_signed(&["127.0.0.1"]);
    let (error, logged_in) = meet(&pinned, &other, &TLS13, &format!("sslrootcert={}", pinned.ca));
    assert!(error.contains("did not prove") && !logged_in, "{error}");
}

#[test]
fn a_key_too_short_to_check_passes_only_where_nothing_rests_on_it() {
    let weak = altered(Certificates::new(), |body| {
        body.subject_public_key_info.algorithm.oid = RSA_ENCRYPTION;
        body.subject_public_key_info.subject_public_key = BitString::from_bytes(&[1; 140]).unwrap();
    });
    assert!(meet(&weak, &weak, &TLS13, "sslmode=require").1);
    let (error, logged_in) = meet(&weak, &weak, &TLS13, BOUND);
    assert!(error.contains("too short") && !logged_in, "{error}");
}

#[test]
fn a_version_1_certificate_connects_unless_a_ca_must_vouch_for_it() {
    let old = version_1(Certificates::new());
    for protocol in ["ssl_max_protocol_version=TLSv1.2", "ssl_min_protocol_version=TLSv1.3"] {
        let server = start(&old, &[protocol]);
        for options in ["", "sslmode=require&channel_binding=disable", BOUND] {
            assert_eq!(pools(&format!("{}?{options}", server.url())).unwrap(), 0);
        }
        fails(pools(&format!("{}?sslrootcert={}", server.url(), old.ca)), "X.509 version 1");
    }
}

#[test]
fn a_self_signed_certificate_is_trusted_as_its_own_root_and_by_no_other() {
    let other = Certificates::self_signed(&["localhost"]);
    let with_name = Certificates::self_signed(&["localhost"]);
    let with_common_name = altered(Certificates::self_signed(&["localhost"]), |body| {
        body.extensions.as_mut().unwrap().retain(|extension| extension.extn_id.to_string() != "2.5.29.17");
    });
    for ours in [with_name, with_common_name, version_1(Certificates::self_signed(&["localhost"]))] {
        let server = start(&ours, &[]);
        let with = |host: &str, mode: &str, root: &Certificates| {
            let url = server.url().replace("127.0.0.1", host);
            pools(&format!("{url}?sslmode={mode}&channel_binding=require&sslrootcert={}", root.ca))
        };
        assert_eq!(with("localhost", "verify-full", &ours).unwrap(), 0);
        assert_eq!(with("127.0.0.1", "verify-ca", &ours).unwrap(), 0);
        fails(with("127.0.0.1", "verify-full", &ours), "for another name");
        fails(with("localhost", "require", &other), "the server's certificate is");
    }
}

#[test]
fn a_self_signed_certificate_is_not_trusted_past_its_end() {
    let end = UtcTime::from_unix_duration(Duration::from_secs(1_000_000_000)).unwrap();
    let old = altered(Certificates::self_signed(&["127.0.0.1"]), |body| body.validity.not_after = end.into());
    let (error, logged_in) = meet(&old, &old, &TLS13, &format!("sslrootcert={}", old.ca));
    assert!(error.contains("Expired") && !logged_in, "{error}");
}
