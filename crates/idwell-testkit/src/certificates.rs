//! A throwaway certificate authority.

use std::path::Path;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
};

/// The paths of a certificate and its PKCS #8 key, both in PEM.
#[derive(Clone, Debug)]
pub struct Identity {
    /// The certificate's path.
    pub certificate: String,
    /// The key's path.
    pub key: String,
}

/// A new authority, with a server and a client that it vouches for. Two sets do not trust each other.
#[derive(Debug)]
pub struct Certificates {
    /// The path of the authority's certificate, in PEM.
    pub ca: String,
    /// The server.
    pub server: Identity,
    /// A client, whose common name is [`USER`](crate::USER).
    pub client: Identity,
    _folder: tempfile::TempDir,
}

impl Certificates {
    /// The server is `localhost` and `127.0.0.1`.
    pub fn new() -> Self {
        Self::for_hosts(&["localhost", "127.0.0.1"])
    }

    /// The server has these names or addresses alone.
    pub fn for_hosts(hosts: &[&str]) -> Self {
        Self::issued_to(named("server", hosts))
    }

    /// As [`new`](Self::new), but the server's certificate may not be used as a client's.
    pub fn without_client_auth() -> Self {
        let mut server = named("server", &["localhost", "127.0.0.1"]);
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        Self::issued_to(server)
    }

    /// The server's certificate is its own authority, as `openssl req -x509` makes it. The first host is its
    /// common name too. Nobody vouches for the client.
    pub fn self_signed(hosts: &[&str]) -> Self {
        let (set, key) = (Self::new(), KeyPair::generate().unwrap());
        let mut server = named(hosts[0], hosts);
        server.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        std::fs::write(&set.server.certificate, server.self_signed(&key).unwrap().pem()).unwrap();
        std::fs::write(&set.server.key, key.serialize_pem()).unwrap();
        Self { ca: set.server.certificate.clone(), ..set }
    }

    fn issued_to(server: CertificateParams) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut authority = named("idwell test authority", &[]);
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let issue = |name: &str, params: CertificateParams| {
            let key = KeyPair::generate().unwrap();
            let certificate = params.signed_by(&key, &authority).unwrap();
            Identity {
                certificate: write(folder.path(), &format!("{name}.pem"), &certificate.pem()),
                key: write(folder.path(), &format!("{name}.key"), &key.serialize_pem()),
            }
        };
        Self {
            ca: write(folder.path(), "ca.pem", &authority.pem()),
            server: issue("server", server),
            client: issue(crate::USER, named(crate::USER, &[])),
            _folder: folder,
        }
    }
}

impl Default for Certificates {
    fn default() -> Self {
        Self::new()
    }
}

fn named(name: &str, hosts: &[&str]) -> CertificateParams {
    let mut params =
        CertificateParams::new(hosts.iter().map(|&host| host.into()).collect::<Vec<_>>()).unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

fn write(folder: &Path, name: &str, pem: &str) -> String {
    let path = folder.join(name);
    std::fs::write(&path, pem).unwrap();
    path.into_os_string().into_string().unwrap()
}
