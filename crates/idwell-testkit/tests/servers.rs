//! The faults that other tests rely on really happen.
#![cfg(unix)]

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use idwell_testkit::*;

fn comes_back_and_ends_on_drop(server: impl Server) {
    assert!(server.is_ready());
    server.pause();
    server.kill();
    assert!(!server.is_ready());
    server.restart();
    assert!(server.is_ready());
    let port = server.port();
    server.pause();
    drop(server);
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[test]
fn postgres_and_pgbouncer_can_be_killed_and_restarted() {
    let tls = Certificates::new();
    let postgres = Postgres::start_with(PostgresOptions { tls: Some(&tls), ..Default::default() });
    postgres.restart();
    assert_eq!(postgres.sql("SHOW ssl"), "on");
    comes_back_and_ends_on_drop(PgBouncer::start(postgres));
}

#[test]
fn mariadb_can_be_killed_and_restarted() {
    let tls = Certificates::new();
    let mariadb = MariaDb::start_with(MariaDbOptions { tls: Some(&tls), ..Default::default() });
    assert_eq!(mariadb.sql("SELECT @@have_ssl"), "YES");
    comes_back_and_ends_on_drop(mariadb);
}

#[test]
fn etcd_elects_another_leader_when_one_is_killed() {
    let tls = Certificates::new();
    let options =
        EtcdOptions { members: 3, tls: Some(&tls), client_certificates: true, ..Default::default() };
    let etcd = Etcd::start_with(options);
    assert_eq!(etcd.etcdctl(&["put", "a", "b"]), "OK");
    let first = etcd.leader();
    etcd.members()[first].kill();
    assert_ne!(etcd.leader(), first);
    etcd.revive();
    comes_back_and_ends_on_drop(etcd);
}

#[test]
fn a_proxy_forwards_loses_replies_and_cuts() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = Proxy::to(listener.local_addr().unwrap().port());
    let mut client = TcpStream::connect(("127.0.0.1", proxy.port())).unwrap();
    let (mut server, mut byte) = (listener.accept().unwrap().0, [0]);
    proxy.lose_replies();
    client.write_all(b"?").unwrap();
    server.read_exact(&mut byte).unwrap();
    assert_eq!(&byte, b"?");

    server.write_all(b"!").unwrap();
    wait_until("the reply is lost", || proxy.harmed() == 1);
    client.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    assert_eq!(client.read(&mut byte).unwrap_err().kind(), ErrorKind::WouldBlock);

    proxy.cut();
    client.set_read_timeout(None).unwrap();
    assert_eq!(client.read(&mut byte).unwrap(), 0);
}
