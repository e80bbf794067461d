//! The TLS settings of a client: whom it trusts, how much it checks, and its own certificate.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use idwell::{Error, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::failed;

/// How much of the server's certificate is checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Verify {
    /// Its issuer and its name.
    #[default]
    Full,
    /// Its issuer alone.
    Ca,
    /// Nothing: the connection is encrypted, to whoever answers.
    Nothing,
}

/// Paths name PEM files.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tls {
    pub verify: Verify,
    /// The authorities to trust, in place of the system's.
    pub ca: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    /// Without it, the key is looked for in the file of `cert`.
    pub key: Option<PathBuf>,
}

impl Tls {
    /// Reads the files. Call it for each new connection, so that renewed certificates are picked up.
    pub fn config(&self) -> Result<ClientConfig> {
        // rustls deprecates ring for its lack of post-quantum key exchange. The alternative is a large C build.
        #[allow(deprecated)]
        let provider = Arc::new(ring::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|cause| explain(&cause))?;
        let lenient = |roots| Arc::new(Lenient { roots, algorithms });
        let builder = match self.verify {
            Verify::Full => builder.with_root_certificates(self.roots()?),
            Verify::Ca => builder.dangerous().with_custom_certificate_verifier(lenient(Some(self.roots()?))),
            Verify::Nothing => builder.dangerous().with_custom_certificate_verifier(lenient(None)),
        };
        match (&self.cert, &self.key) {
            (None, None) => Ok(builder.with_no_client_auth()),
            (None, Some(_)) => Err(Error::argument("a client key is given without its certificate")),
            (Some(cert), key) => {
                let chain = certificates("client certificate", cert)?;
                let key = key.as_ref().unwrap_or(cert);
                let key = PrivateKeyDer::from_pem_file(key)
                    .map_err(|cause| unreadable("client key", key, &cause))?;
                builder.with_client_auth_cert(chain, key).map_err(|cause| {
                    failed(format!("the client certificate and key cannot be used: {cause}"))
                        .with_help("give an X.509 version 3 certificate, and the key that belongs to it")
                })
            }
        }
    }

    fn roots(&self) -> Result<RootCertStore> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.ca {
            Some(path) => certificates("CA certificate", path)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        match &self.ca {
            _ if !roots.is_empty() => Ok(roots),
            Some(path) => Err(unreadable("CA certificate", path, &pem::Error::NoItemsFound)),
            None => Err(failed("this system has no CA certificates to check the server's by")
                .with_help("install them, or name the CA's file in the URL")),
        }
    }
}

fn certificates(what: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .and_then(|found| if found.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(found) })
        .map_err(|cause| unreadable(what, path, &cause))
}

fn unreadable(what: &str, path: &Path, cause: &pem::Error) -> Error {
    let path = path.display();
    match cause {
        pem::Error::Io(cause) => failed(format!("the {what} {path} cannot be read: {cause}")),
        // The parser's own errors quote the file, which may be a key.
        _ => failed(format!("{path} holds no {what}")),
    }
    .with_help("name a readable PEM file that is not encrypted")
}

pub(super) fn explain(cause: &rustls::Error) -> Error {
    use CertificateError::{BadSignature, NotValidForName, NotValidForNameContext, UnknownIssuer};
    match cause {
        rustls::Error::InvalidCertificate(UnknownIssuer | BadSignature) => {
            failed("the server's certificate is not signed by a trusted CA")
                .with_help("name the file of the server's CA in the URL")
        }
        rustls::Error::InvalidCertificate(fault @ (NotValidForName | NotValidForNameContext { .. })) => {
            failed(format!("the server's certificate is for another name: {fault}"))
                .with_help("connect by a name that is among the certificate's subject alternative names")
        }
        rustls::Error::InvalidCertificate(fault) => {
            failed(format!("the server's certificate is bad: {fault}"))
                .with_help("give the server a current X.509 version 3 certificate that is not itself a CA's")
        }
        rustls::Error::AlertReceived(alert) => {
            failed(format!("the server refused the TLS handshake: {alert:?}"))
                .with_help("if it wants a client certificate, give one that its CA signed")
        }
        _ => {
            failed(format!("TLS failed: {cause}")).with_help("check that the server speaks TLS on this port")
        }
    }
}

/// Never checks the name, and checks the issuer only if it has roots.
#[derive(Debug)]
struct Lenient {
    roots: Option<RootCertStore>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Lenient {
    fn verify_server_cert(
        &self,
        cert: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let cert = ParsedCertificate::try_from(cert)?;
            verify_server_cert_signed_by_trust_anchor(&cert, roots, chain, now, self.algorithms.all)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self.roots {
            Some(_) => verify_tls12_signature(message, cert, signed, &self.algorithms),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self.roots {
            Some(_) => verify_tls13_signature(message, cert, signed, &self.algorithms),
            // An unchecked certificate's signature proves nothing, and old version 1 certificates do not parse.
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
