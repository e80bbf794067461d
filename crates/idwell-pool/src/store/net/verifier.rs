//! The checks of a server's certificate, and of its proof that it holds the certificate's key.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, OtherError, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::oid::db::{rfc4519, rfc5280, rfc5912};
use x509_cert::der::{Decode, Encode};
use x509_cert::spki::SubjectPublicKeyInfoRef;

use super::tls::Verify;

/// The encoded length of the shortest RSA key that ring takes: 2048 bits, with an exponent of one byte.
const SHORTEST_RSA_KEY_BYTES: usize = 268;

/// The faults that rustls has no name for.
#[derive(Debug)]
pub(super) enum Unproven {
    WrongSignature,
    UnusableKey,
}

#[derive(Debug)]
pub(super) struct Verifier {
    pub verify: Verify,
    pub roots: RootCertStore,
    /// The certificates of the CA file that the user named.
    pub named: Vec<CertificateDer<'static>>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// `cert`, if it is self-signed and is itself in the CA file.
    ///
    /// `openssl req -x509` marks such a certificate as a CA's, and webpki takes none of those from a server.
    fn pinned(&self, cert: &CertificateDer<'_>) -> Option<Certificate> {
        let parsed = Certificate::from_der(self.named.iter().find(|named| **named == *cert)?).ok()?;
        (parsed.tbs_certificate.issuer == parsed.tbs_certificate.subject).then_some(parsed)
    }

    fn check_pinned(
        &self,
        pinned: &Certificate,
        cert: &CertificateDer<'_>,
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), rustls::Error> {
        let body = &pinned.tbs_certificate;
        if now.as_secs() < body.validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet.into());
        } else if now.as_secs() > body.validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired.into());
        } else if self.verify != Verify::Full {
            return Ok(());
        }
        if body.extensions.iter().flatten().any(|found| found.extn_id == rfc5280::ID_CE_SUBJECT_ALT_NAME) {
            return verify_server_name(&ParsedCertificate::try_from(cert)?, name);
        }
        // The recipe in PostgreSQL's manual gives only a common name, and libpq falls back on that.
        let common =
            body.subject.0.iter().flat_map(|part| part.0.iter()).find(|part| part.oid == rfc4519::CN);
        match common {
            Some(common) if common.value.value().eq_ignore_ascii_case(name.to_str().as_bytes()) => Ok(()),
            _ => Err(CertificateError::NotValidForName.into()),
        }
    }

    /// Checks the handshake's signature by the key alone, so that the certificate may be of any version.
    fn check_signature(
        &self,
        cert: &CertificateDer<'_>,
        is_signed_by: impl Fn(&SubjectPublicKeyInfoDer<'_>) -> bool,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let fault = match usable_key(cert) {
            Some(key) if is_signed_by(&key) => return Ok(HandshakeSignatureValid::assertion()),
            Some(_) => Unproven::WrongSignature,
            // Nothing rests on this key: any other certificate would have been taken as well.
            None if self.verify == Verify::Nothing => return Ok(HandshakeSignatureValid::assertion()),
            None => Unproven::UnusableKey,
        };
        Err(CertificateError::Other(OtherError(Arc::new(fault))).into())
    }
}

fn usable_key(cert: &CertificateDer<'_>) -> Option<SubjectPublicKeyInfoDer<'static>> {
    // webpki reads only version 3.
    let key = match ParsedCertificate::try_from(cert) {
        Ok(parsed) => parsed.subject_public_key_info(),
        Err(_) => {
            Certificate::from_der(cert).ok()?.tbs_certificate.subject_public_key_info.to_der().ok()?.into()
        }
    };
    let parts = SubjectPublicKeyInfoRef::from_der(&key).ok()?;
    let is_weak = parts.algorithm.oid == rfc5912::RSA_ENCRYPTION
        && parts.subject_public_key.raw_bytes().len() < SHORTEST_RSA_KEY_BYTES;
    (!is_weak).then_some(key)
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        cert: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(pinned) = self.pinned(cert) {
            self.check_pinned(&pinned, cert, name, now)?;
        } else if self.verify.checks_issuer() {
            let cert = ParsedCertificate::try_from(cert)?;
            verify_server_cert_signed_by_trust_anchor(&cert, &self.roots, chain, now, self.algorithms.all)?;
            if self.verify == Verify::Full {
                verify_server_name(&cert, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        // rustls has no such call for a bare key. In TLS 1.2 a scheme does not name the curve, so each is tried.
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let candidates: Vec<_> = schemes.flat_map(|(_, algorithms)| algorithms.iter().copied()).collect();
        self.check_signature(cert, |key| {
            webpki::RawPublicKeyEntity::try_from(key).is_ok_and(|key| {
                candidates
                    .iter()
                    .any(|&algorithm| key.verify_signature(algorithm, message, signed.signature()).is_ok())
            })
        })
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.check_signature(cert, |key| {
            verify_tls13_signature_with_raw_key(message, key, signed, &self.algorithms).is_ok()
        })
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl std::fmt::Display for Unproven {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::WrongSignature => "the server did not prove that it holds its certificate's key",
            Self::UnusableKey => "the key of the server's certificate is too short or cannot be read",
        })
    }
}

impl std::error::Error for Unproven {}
