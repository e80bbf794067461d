//! A record that is not text spoils its own pool alone.

use idwell_pool::{ErrorKind, Kind, PoolOptions, connect};
use idwell_testkit::{Etcd, MariaDb, Server};

/// `put` writes a key and a value, past idwell.
fn spoils_its_own_pool_alone(url: &str, put: impl Fn(&[u8], &[u8])) {
    let store = connect(url).unwrap();
    let create = |name| store.create(name, &Kind::Ticket, &PoolOptions::new()).unwrap();
    assert!(create("good") && create("holder"));
    put(b"pool/value", b"\xff");
    put(b"pool/key\xff", b"{}");
    // With the bad byte replaced, this would be a valid record.
    put(b"slot/holder/0", b"{\"format\":1,\"end\":5,\"holder\":{\"id\":\"a\",\"host\":\"\xff\",\"pid\":1}}");

    assert!(create("later"));
    let (read, unread): (Vec<_>, Vec<_>) = store.each_pool().unwrap().into_iter().partition(Result::is_ok);
    assert_eq!((read.len(), unread.len()), (2, 3));
    for error in unread.into_iter().chain([store.pool("value")]).map(Result::unwrap_err) {
        assert!(error.kind() == ErrorKind::Damaged && error.to_string().contains("not UTF-8"), "{error}");
    }
    store.open("good").unwrap().generate().unwrap();
}

fn hex(bytes: &[u8]) -> String {
    format!("X'{}'", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

#[test]
#[cfg(feature = "sqlite")]
fn in_sqlite() {
    let file = tempfile::NamedTempFile::new().unwrap();
    spoils_its_own_pool_alone(&format!("sqlite:{}", file.path().display()), |key, value| {
        let sql =
            format!("REPLACE INTO idwell VALUES (CAST({} AS TEXT), CAST({} AS TEXT))", hex(key), hex(value));
        rusqlite::Connection::open(file.path()).unwrap().execute_batch(&sql).unwrap();
    });
}

#[test]
fn in_mariadb() {
    let server = MariaDb::start();
    spoils_its_own_pool_alone(&server.url(), |key, value| {
        server.sql(&format!("REPLACE INTO idwell VALUES ({}, {})", hex(key), hex(value)));
    });
}

#[test]
fn in_etcd() {
    let etcd = Etcd::start();
    spoils_its_own_pool_alone(&etcd.url(), |key, value| {
        crate::etcd::put_all(&etcd, [([b"idwell/", key].concat(), value)]);
    });
}
