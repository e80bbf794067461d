//! The etcd store: keys, failover and faults here, logins and TLS in `access`.

mod access;

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use idwell_pool::{Connection, Error, ErrorKind, Generator, Kind, Layout, OpenOptions, PoolOptions, connect};
use idwell_testkit::{Etcd, EtcdOptions, PATIENCE, Port, Process, Proxy, Server, wait_until};

fn create(store: &Connection) -> Result<bool, Error> {
    store.create("p", &Kind::Ticket, &PoolOptions::new())
}

/// A store with the ticket pool "p".
fn with_pool(url: &str) -> Connection {
    let store = connect(url).unwrap();
    assert!(create(&store).unwrap());
    store
}

/// Each of its tickets is one swap.
fn tickets(store: &Connection) -> Generator {
    store.open_with(&Kind::Pool("p".into()), &OpenOptions::new().block(1).wait(PATIENCE)).unwrap()
}

fn next(generator: &Generator) -> u64 {
    generator.generate().unwrap().into()
}

fn read_error(url: &str) -> Error {
    connect(url).unwrap().pools().unwrap_err()
}

#[track_caller]
fn assert_names(error: &Error, cause: &str) {
    assert_eq!(error.kind(), ErrorKind::Store, "{error:#}");
    assert!(format!("{error:#}").contains(cause), "{error:#}");
}

/// Serves each connection to a new loopback port on a thread of its own.
fn listen(serve: impl Fn(TcpStream) + Clone + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let serve = serve.clone();
            thread::spawn(move || serve(client));
        }
    });
    port
}

fn silent() -> u16 {
    listen(|mut client| drop(std::io::copy(&mut client, &mut std::io::sink())))
}

/// The URL of a server that gives one reply to every request.
fn answering(head: &str, body: &str) -> String {
    let reply = format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    let port = listen(move |mut client| {
        let mut request = [0; 4096];
        while let Ok(length @ 1..) = client.read(&mut request) {
            if request[..length].ends_with(b"}") {
                client.write_all(reply.as_bytes()).ok();
            }
        }
    });
    format!("etcd://127.0.0.1:{port}")
}

#[test]
fn keys_lie_under_the_prefix_that_the_path_names() {
    let etcd = Etcd::start();
    with_pool(&etcd.url());
    let other = format!("{}/team/ids", etcd.url());
    assert!(connect(&other).unwrap().pools().unwrap().is_empty());
    with_pool(&other);
    let keys = etcd.etcdctl(&["get", "", "--prefix", "--keys-only"]);
    assert_eq!(
        keys.split_whitespace().collect::<Vec<_>>(),
        ["idwell/history", "idwell/pool/p", "team/ids/history", "team/ids/pool/p"]
    );
}

#[test]
fn a_port_that_speaks_only_grpc_is_explained() {
    // A gRPC server sends its HTTP/2 settings, and hangs up on what is not HTTP/2. The reset may overtake them.
    for greeting in [&[0, 0, 6, 4, 0, 0, 0, 0, 0, 0, 5, 0, 0, 64, 0][..], &[]] {
        let port = listen(move |mut client| {
            client.write_all(greeting).ok();
            client.read_exact(&mut [0; 24]).ok();
        });
        for _ in 0..20 {
            assert_names(&read_error(&format!("etcd://127.0.0.1:{port}")), "--listen-client-http-urls");
        }
    }
}

/// Writes keys and values in one transaction, past idwell.
pub fn put_all<'a>(etcd: &Etcd, records: impl IntoIterator<Item = (Vec<u8>, &'a [u8])>) {
    let put = |(key, value)| serde_json::json!({ "request_put": { "key": STANDARD.encode(key), "value": STANDARD.encode(value) } });
    let body = serde_json::json!({ "success": records.into_iter().map(put).collect::<Vec<_>>() }).to_string();
    let mut socket = TcpStream::connect(("127.0.0.1", etcd.port())).unwrap();
    let request = format!("POST /v3/kv/txn HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    socket.write_all(request.as_bytes()).unwrap();
    assert!(std::io::read_to_string(socket).unwrap().contains("succeeded"));
}

#[test]
fn a_list_of_several_pages_is_read_whole() {
    const SLOTS: u64 = 2100;
    let etcd = Etcd::start_with(EtcdOptions { settings: &["max-txn-ops=5000"], ..EtcdOptions::default() });
    let store = connect(&etcd.url()).unwrap();
    let layout: Layout = "time:41,worker:12,sequence:10,epoch=2025-01-01".parse().unwrap();
    store.create("p", &layout.into(), &PoolOptions::new()).unwrap();

    let held = br#"{"format":1,"end":2000000000000,"holder":{"id":"a","host":"h","pid":1}}"#;
    put_all(&etcd, (0..SLOTS).map(|node| (format!("idwell/slot/p/{node}").into_bytes(), &held[..])));

    let nodes: Vec<_> = store.pool("p").unwrap().slots.iter().map(|slot| slot.node).collect();
    assert_eq!(nodes, (0..SLOTS).collect::<Vec<_>>());
}

/// Every member suffers in turn, so the leader does and so does the one in use.
fn tickets_rise_while_each_member_suffers(harm: fn(&Process), heal: fn(&Process)) {
    let etcd = Etcd::cluster(3);
    let generator = tickets(&with_pool(&etcd.url()));
    let mut ids = vec![next(&generator)];
    let leader = etcd.leader();
    for member in etcd.members().iter().cycle().skip(leader).take(3) {
        harm(member);
        ids.extend((0..5).map(|_| next(&generator)));
        heal(member);
        etcd.revive();
    }
    assert!(ids.is_sorted_by(|a, b| a < b), "{ids:?}");
}

#[test]
fn tickets_go_on_when_any_member_of_three_is_killed() {
    tickets_rise_while_each_member_suffers(Process::kill, Process::start);
}

#[test]
fn tickets_go_on_when_any_member_of_three_is_stopped() {
    tickets_rise_while_each_member_suffers(Process::pause, Process::resume);
}

#[test]
fn one_call_gets_past_a_dead_a_silent_and_a_leaderless_endpoint() {
    let (etcd, minority, dead) = (Etcd::start(), Etcd::cluster(2), Port::reserve());
    with_pool(&etcd.url());
    minority.members()[1].kill();
    wait_until("the member says that it has no leader", || {
        read_error(&minority.url_at(&[minority.port()])).to_string().contains("has no leader")
    });
    let url = etcd.url_at(&[dead.number(), silent(), minority.port(), etcd.port()]);
    // Each connection starts at a random endpoint.
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| {
                assert_eq!(connect(&url).unwrap().resolve(&Kind::Pool("p".into())).unwrap(), Kind::Ticket)
            });
        }
    });
}

#[test]
fn a_swap_whose_reply_is_lost_is_an_error_and_is_not_sent_again() {
    let etcd = Etcd::start();
    let (target, swaps) = (etcd.port(), Arc::new(AtomicUsize::new(0)));
    let counted = Arc::clone(&swaps);
    let relay = listen(move |mut client| {
        let mut server = TcpStream::connect(("127.0.0.1", target)).unwrap();
        let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        let (seen, before) = (Arc::clone(&counted), counted.load(Ordering::SeqCst));
        thread::spawn(move || {
            let mut reply = [0; 4096];
            while let Ok(length @ 1..) = from.read(&mut reply)
                && seen.load(Ordering::SeqCst) == before
                && to.write_all(&reply[..length]).is_ok()
            {}
            to.shutdown(Shutdown::Both).ok();
        });
        let mut request = [0; 4096];
        while let Ok(length @ 1..) = client.read(&mut request) {
            counted.fetch_add(request.starts_with(b"POST /v3/kv/txn").into(), Ordering::SeqCst);
            server.write_all(&request[..length]).ok();
        }
    });
    // With no history to record, the first swap is the pool's.
    let store = connect(&format!("{}?failover=lossless", etcd.url_at(&[relay, relay]))).unwrap();
    assert_names(&create(&store).unwrap_err(), "closed the connection");
    assert_eq!(store.pools().unwrap().len(), 1);
    assert_eq!(swaps.load(Ordering::SeqCst), 1);
}

#[test]
fn the_first_call_after_a_restart_reconnects() {
    let etcd = Etcd::start();
    let store = with_pool(&etcd.url());
    let generator = tickets(&store);
    let before = next(&generator);
    etcd.restart();
    assert_eq!(store.pools().unwrap().len(), 1);
    etcd.kill();
    assert_names(&store.pools().unwrap_err(), "refused");
    etcd.revive();
    assert!(next(&generator) > before);
}

#[test]
fn a_connection_is_kept_until_it_falls_silent() {
    let etcd = Etcd::start();
    let proxy = Proxy::to(etcd.port());
    let store = with_pool(&etcd.url_at(&[proxy.port()]));
    store.pools().unwrap();
    assert_eq!(proxy.connections(), 1);
    proxy.black_hole();
    assert_names(&store.pools().unwrap_err(), "no answer within");
    proxy.heal();
    wait_until("a new connection is made", || store.pools().is_ok());
}

#[test]
fn the_error_says_what_each_endpoint_did() {
    let (dead, silent) = (Port::reserve(), silent());
    let error = read_error(&format!("etcd://127.0.0.1:{},127.0.0.1:{silent}", dead.number()));
    assert_names(&error, &format!("{}: the connection was refused", dead.number()));
    assert_names(&error, &format!("{silent}: no answer within"));
}

#[test]
fn another_kind_of_server_does_not_read_as_an_empty_store() {
    for (head, body) in [("HTTP/1.1 200 OK", "{}"), ("HTTP/1.1 404 Not Found", "gone"), ("-ERR unknown", "")]
    {
        assert_names(&read_error(&answering(head, body)), "not etcd's JSON gateway");
    }
}

#[test]
fn the_date_header_is_the_store_s_clock() {
    let layout: Layout = "time:41,worker:10,sequence:12,epoch=2025-01-01".parse().unwrap();
    let refusal = |head| {
        // This server keeps nothing, so it is not asked to record a history.
        let store = connect(&(answering(head, r#"{"header":{}}"#) + "?failover=lossless")).unwrap();
        store.create("p", &layout.clone().into(), &PoolOptions::new()).unwrap_err()
    };
    let error = refusal("HTTP/1.1 200 OK\r\ndate: Sun, 09 Sep 2001 01:46:40 GMT");
    assert_eq!(error.kind(), ErrorKind::Clock);
    assert!(error.to_string().contains("2001-09-09T01:4"), "{error}");
    assert_names(&refusal("HTTP/1.1 200 OK"), "no valid Date header");
}

#[test]
fn a_full_quota_is_named_with_its_remedy() {
    let etcd =
        Etcd::start_with(EtcdOptions { settings: &["quota-backend-bytes=1"], ..EtcdOptions::default() });
    let error = create(&connect(&etcd.url()).unwrap()).unwrap_err();
    assert_names(&error, "space quota");
    assert_names(&error, "alarm disarm");
}
