//! The TLS settings of a client: whom it trusts, how much it checks, and its own certificate.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use idwell::{Error, Result};
use rustls::crypto::ring;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{CertificateError, ClientConfig, OtherError, RootCertStore};

use super::failed;
use super::verifier::{Unproven, Verifier};

/// How much of the server's certificate is checked, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verify {
    /// The connection is encrypted, to whoever answers. As `Key`, but a key that cannot be checked passes.
    Nothing,
    /// That the server holds its key, on which a login's channel binding rests.
    Key,
    /// Its issuer too.
    Ca,
    /// Its issuer and its name.
    #[default]
    Full,
}

impl Verify {
    pub fn checks_issuer(self) -> bool {
        self >= Self::Ca
    }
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
        let mut verifier =
            Verifier { verify: self.verify, roots: RootCertStore::empty(), named: Vec::new(), algorithms };
        if self.verify.checks_issuer() {
            if let Some(path) = &self.ca {
                verifier.named = certificates("CA certificate", path)?;
            }
            verifier.roots = self.roots(&verifier.named)?;
        }
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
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

    fn roots(&self, named: &[CertificateDer<'static>]) -> Result<RootCertStore> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.ca {
            Some(_) => named.to_vec(),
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
    .lasting()
}

pub(super) fn explain(cause: &rustls::Error) -> Error {
    use CertificateError::{BadSignature, NotValidForName, NotValidForNameContext, UnknownIssuer};
    if let rustls::Error::InvalidCertificate(CertificateError::Other(fault)) = cause
        && let Some(error) = explain_other(fault)
    {
        return error;
    }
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
                .with_help("give the server a current X.509 version 3 certificate")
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

/// The faults that rustls passes on from webpki, or from our own verifier.
fn explain_other(fault: &OtherError) -> Option<Error> {
    if let Some(unproven) = fault.0.downcast_ref::<Unproven>() {
        return Some(failed(unproven.to_string()).with_help(match unproven {
            Unproven::WrongSignature => "something between here and the server may be posing as it",
            Unproven::UnusableKey => {
                "give the server a new certificate, with an RSA key of 2048 bits or more"
            }
        }));
    }
    match fault.0.downcast_ref()? {
        webpki::Error::CaUsedAsEndEntity => Some(
            failed("the server's certificate is marked as a CA's, as self-signed ones often are").with_help(
                "for PostgreSQL or etcd, name that very certificate as the CA's file; \
                 for MySQL, make it again with basicConstraints=CA:FALSE",
            ),
        ),
        webpki::Error::UnsupportedCertVersion => Some(
            failed("the server's certificate is of X.509 version 1, which cannot be checked")
                .with_help("issue it again with a subjectAltName, which makes it version 3"),
        ),
        _ => None,
    }
}
