//! Logins, rights and TLS.

use std::time::Duration;

use idwell_pool::connect;
use idwell_testkit::{Certificates, Etcd, EtcdOptions, Proxy, Server, wait_until};

use super::{answering, assert_names, create, next, read_error, tickets, with_pool};

const APP: &str = "app:s3cret%2Fword";

/// Turns authentication on, with a user "app" that has `right` under the usual prefix.
fn guard(etcd: &Etcd, right: &str) {
    for command in [
        "user add root:root",
        "user grant-role root root",
        "user add app:s3cret/word",
        "role add ids",
        &format!("role grant-permission ids --prefix=true {right} idwell/"),
        "user grant-role app ids",
        "auth enable",
    ] {
        etcd.etcdctl(&command.split(' ').collect::<Vec<_>>());
    }
}

fn as_user(login: &str, url: &str) -> String {
    url.replace("://", &format!("://{login}@"))
}

fn with_tls(certificates: &Certificates, client_certificates: bool) -> Etcd {
    Etcd::start_with(EtcdOptions { tls: Some(certificates), client_certificates, ..EtcdOptions::default() })
}

fn with_identity(url: &str, client: &Certificates) -> String {
    format!("{url}&cert={}&key={}", client.client.certificate, client.client.key)
}

#[test]
fn only_the_right_password_gets_in_and_none_is_shown() {
    let etcd = Etcd::start();
    guard(&etcd, "readwrite");
    let store = with_pool(&as_user(APP, &etcd.url()));
    assert_eq!(next(&tickets(&store)), 1);
    assert_names(&read_error(&etcd.url()), "wants a user and a password");
    let error = read_error(&as_user("app:s3cret-typo", &etcd.url()));
    assert_names(&error, "wrong password");
    assert!(!format!("{error:#} {error:?} {store:?}").contains("s3cret"));
}

#[test]
fn a_server_that_echoes_the_password_is_not_quoted() {
    for body in ["bad: s3cret/word", r#"{"code":3,"message":"bad: s3cret/word"}"#] {
        let error = read_error(&as_user(APP, &answering("HTTP/1.1 400 Bad Request", body)));
        assert_names(&error, "answered");
        assert!(!format!("{error:?}").contains("s3cret"), "{error}");
    }
}

#[test]
fn a_user_works_on_as_authentication_is_turned_on() {
    let etcd = Etcd::start();
    let store = with_pool(&as_user(APP, &etcd.url()));
    guard(&etcd, "readwrite");
    assert_eq!(store.pools().unwrap().len(), 1);
}

#[test]
fn an_expired_token_is_renewed_within_the_call() {
    let etcd = Etcd::start_with(EtcdOptions { settings: &["auth-token-ttl=1"], ..EtcdOptions::default() });
    guard(&etcd, "readwrite");
    let proxy = Proxy::to(etcd.port());
    let store = with_pool(&as_user(APP, &etcd.url_at(&[proxy.port()])));
    let logins = proxy.connections();
    wait_until("a token has expired", || {
        // Each use prolongs a token, so only a rest can end it.
        std::thread::sleep(Duration::from_millis(2500));
        assert_eq!(store.pools().unwrap().len(), 1);
        proxy.connections() > logins
    });
}

#[test]
fn a_missing_right_is_named_with_the_grant_that_mends_it() {
    let etcd = Etcd::start();
    guard(&etcd, "read");
    let url = as_user(APP, &etcd.url());
    assert_names(&read_error(&format!("{url}/other")), "readwrite other/");
    let store = connect(&url).unwrap();
    let error = create(&store).unwrap_err();
    assert_names(&error, "lacks the right");
    let grant = error.help().unwrap().split_once("etcdctl ").unwrap().1.replace("ROLE", "ids");
    etcd.etcdctl(&grant.split(' ').chain(["--user=root:root"]).collect::<Vec<_>>());
    assert!(create(&store).unwrap());
}

#[test]
fn the_server_is_trusted_by_its_own_ca_alone() {
    let (ours, others) = (Certificates::new(), Certificates::new());
    let etcd = with_tls(&ours, false);
    let url = etcd.url();
    assert_eq!(next(&tickets(&with_pool(&format!("{url}?cacert={}", ours.ca)))), 1);
    assert_names(&read_error(&format!("{url}?cacert={}", others.ca)), "not signed by a trusted CA");
    assert_names(&read_error(&url), "certificate");
    assert_names(&read_error(&format!("{url}?cacert={}.gone", ours.ca)), "cannot be read");
    let unchecked = connect(&format!("{url}?insecure-skip-tls-verify=true")).unwrap();
    assert_eq!(unchecked.pools().unwrap().len(), 1);
}

#[test]
fn a_self_signed_certificate_is_trusted_as_its_own_ca() {
    let (own, other) = (Certificates::self_signed(&["127.0.0.1"]), Certificates::self_signed(&["127.0.0.1"]));
    let etcd = with_tls(&own, false);
    assert_eq!(next(&tickets(&with_pool(&format!("{}?cacert={}", etcd.url(), own.ca)))), 1);
    assert_names(&read_error(&format!("{}?cacert={}", etcd.url(), other.ca)), "name that very certificate");
}

#[test]
fn a_gateway_whose_certificate_lacks_client_auth_is_explained() {
    let certificates = Certificates::without_client_auth();
    let etcd = with_tls(&certificates, true);
    let url = with_identity(&format!("{}?cacert={}", etcd.url(), certificates.ca), &certificates);
    assert_names(&read_error(&url), "lacks clientAuth");
}

#[test]
fn the_wrong_scheme_is_named() {
    let certificates = Certificates::new();
    let (plain, secure) = (Etcd::start(), with_tls(&certificates, false));
    assert_names(&read_error(&secure.url().replace("etcds:", "etcd:")), "etcds://");
    let url = format!("{}?cacert={}", plain.url().replace("etcd:", "etcds:"), certificates.ca);
    assert_names(&read_error(&url), "speaks TLS");
}

#[test]
fn a_server_that_wants_a_client_certificate_takes_only_its_own_ca_s() {
    let (ours, others) = (Certificates::new(), Certificates::new());
    let etcd = with_tls(&ours, true);
    let url = format!("{}?cacert={}", etcd.url(), ours.ca);
    assert_eq!(next(&tickets(&with_pool(&with_identity(&url, &ours)))), 1);
    assert_names(&read_error(&url), "client certificate");
    assert_names(&read_error(&with_identity(&url, &others)), "client certificate");
}

#[test]
fn a_common_name_beside_a_login_is_explained() {
    let certificates = Certificates::new();
    let etcd = with_tls(&certificates, true);
    guard(&etcd, "readwrite");
    let url = with_identity(&format!("{}?cacert={}", etcd.url(), certificates.ca), &certificates);
    assert_names(&read_error(&as_user(APP, &url)), "certificate with no CN");
}
