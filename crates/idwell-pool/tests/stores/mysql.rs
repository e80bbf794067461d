//! What is particular to MySQL and MariaDB.

use std::process::Command;

use idwell_pool::{Error, ErrorKind, Kind, Layout, OpenOptions, PoolOptions, Result, connect};
use idwell_testkit::{
    Certificates, DATABASE, MariaDb, MariaDbOptions, PASSWORD, PATIENCE, Port, Proxy, Server, USER,
    wait_until,
};

fn start_with(settings: &[&str], tls: Option<&Certificates>) -> MariaDb {
    MariaDb::start_with(MariaDbOptions { settings, tls })
}

/// The URL of a new user, whose password is not the usual one.
fn add_user(server: &MariaDb, name: &str, grant: &str) -> String {
    server.sql(&format!("CREATE USER {name} IDENTIFIED BY 'p@ss/w0rd'; GRANT {grant} TO {name}"));
    format!("mysql://{name}:p%40ss%2Fw0rd@127.0.0.1:{}/{DATABASE}", server.port())
}

fn create(url: &str) -> Result<bool> {
    connect(url)?.create("p", &Kind::Ticket, &PoolOptions::new())
}

fn ticket(url: &str) -> u64 {
    let options = OpenOptions::new().block(1).wait(PATIENCE);
    connect(url).unwrap().open_with(&Kind::Pool("p".into()), &options).unwrap().generate().unwrap().into()
}

fn pools(url: &str) -> Result<usize> {
    Ok(connect(url)?.pools()?.len())
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, cause: &str) -> Error {
    let error = result.unwrap_err();
    let shown = format!("{error:#} {error:?}");
    assert!(error.kind() == kind && shown.contains(cause), "{shown}");
    assert!(!shown.contains("s3cret") && !shown.contains("w0rd"), "{shown}");
    error
}

#[test]
fn a_bad_url_is_refused_with_its_cause() {
    for (rest, cause) in [
        ("/app", "no host"),
        ("db", "no database"),
        ("db/app?ssl-mod=REQUIRED", "unknown option"),
        ("db/app?ssl_cipher=AES256-SHA", "unknown option"),
        ("db/app?read_default_file=my.cnf", "unknown option"),
        ("db/app?ssl_ca=a&ssl-ca=b", "differ"),
        ("db/app?sslaccept=strict&ssl-mode=DISABLED", "differ"),
        ("db/app?tls=custom", "skip-verify"),
        ("db/app?ssl-mode=yes", "VERIFY_IDENTITY"),
        ("db/app?ssl-mode=REQUIRED&sslmode=disable", "differ"),
        ("db/app?ssl-key=key.pem", "without ssl-cert"),
        ("db/app?socket=s&ssl-mode=REQUIRED", "Unix socket"),
    ] {
        assert_fails(connect(&format!("mysql://me:s3cret@{rest}")), ErrorKind::InvalidArgument, cause);
    }
    assert_fails(connect("mariadb://db/app"), ErrorKind::InvalidArgument, "no user");
}

#[test]
fn tls_checks_as_much_as_its_mode_says() {
    let (ours, theirs) = (Certificates::for_hosts(&["localhost"]), Certificates::new());
    let server = start_with(&["require-secure-transport=ON"], Some(&ours));
    let (right, wrong) = (format!("ssl-ca={}", ours.ca), format!("ssl-ca={}", theirs.ca));
    let by_address = |options: &str| pools(&format!("{}?{options}", server.url()));
    let by_name =
        |options: &str| pools(&format!("{}?{options}", server.url().replace("127.0.0.1", "localhost")));

    assert_eq!(by_name(&right).unwrap(), 0);
    assert_eq!(by_name(&format!("ssl-mode=VERIFY_IDENTITY&{right}")).unwrap(), 0);
    for options in ["", "ssl-mode=required", &format!("ssl-mode=VERIFY_CA&{right}")] {
        assert_eq!(by_address(options).unwrap(), 0);
    }
    for mode in ["", "ssl-mode=VERIFY_IDENTITY", "sslmode=verify-full", "sslaccept=strict", "tls=true"] {
        assert_fails(by_address(&format!("{mode}&{right}")), ErrorKind::Store, "another name");
    }
    for mode in ["PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"] {
        assert_fails(by_address(&format!("ssl-mode={mode}&{wrong}")), ErrorKind::Store, "trusted CA");
    }
    assert_fails(by_name("ssl-mode=VERIFY_IDENTITY"), ErrorKind::Store, "CA");
    assert_fails(by_name(&format!("{right}.missing")), ErrorKind::Store, "cannot be read");
    assert_fails(by_name("ssl-mode=DISABLED"), ErrorKind::Store, "TLS");
}

#[test]
fn a_self_signed_certificate_that_is_marked_as_a_ca_s_encrypts_but_cannot_be_checked() {
    let own = Certificates::self_signed(&["127.0.0.1"]);
    let server = start_with(&["require-secure-transport=ON"], Some(&own));
    assert_eq!(pools(&format!("{}?ssl-mode=REQUIRED", server.url())).unwrap(), 0);
    assert_fails(pools(&format!("{}?ssl-ca={}", server.url(), own.ca)), ErrorKind::Store, "CA:FALSE");
}

#[test]
fn a_url_written_for_another_client_names_the_same_store() {
    let server = start_with(&["skip-ssl"], None);
    let url = server.url();
    assert!(create(&url).unwrap());
    for scheme in ["mysql+pymysql:", "mariadb+mariadbconnector:", "mysql2:"] {
        let options = "?charset=utf16&parseTime=true&connection_limit=5";
        assert_eq!(pools(&(url.replace("mysql:", scheme) + options)).unwrap(), 1);
    }
    assert_eq!(pools(&format!("{url}?unix_socket={}", server.sql("SELECT @@socket").trim())).unwrap(), 1);
    for options in ["sslaccept=accept_invalid_certs", "tls=skip-verify", "ssl_mode=REQUIRED"] {
        assert_fails(pools(&format!("{url}?{options}")), ErrorKind::Store, "does not offer TLS");
    }
    assert_fails(
        connect(&url.replace("mysql:", "mysql+srv:")),
        ErrorKind::InvalidArgument,
        "no known driver",
    );
}

#[test]
fn a_client_certificate_is_presented() {
    let tls = Certificates::new();
    let server = start_with(&[], Some(&tls));
    server.sql(&format!("ALTER USER {USER} REQUIRE X509"));
    let url = format!("{}?ssl-ca={}", server.url(), tls.ca);
    assert_fails(create(&url), ErrorKind::Store, "ssl-cert");
    assert!(
        create(&format!("{url}&ssl-cert={}&ssl-key={}", tls.client.certificate, tls.client.key)).unwrap()
    );
}

#[test]
fn required_tls_never_falls_back_to_plain_text() {
    let server = start_with(&["skip-ssl"], None);
    assert_fails(
        pools(&format!("{}?ssl-mode=REQUIRED", server.url())),
        ErrorKind::Store,
        "does not offer TLS",
    );
    assert_eq!(pools(&server.url()).unwrap(), 0);
}

#[test]
fn a_failed_login_is_named_without_the_password() {
    let server = MariaDb::start();
    assert_fails(
        pools(&server.url().replace(PASSWORD, "other-s3cret")),
        ErrorKind::Store,
        "wrong user or password",
    );
    let elsewhere = format!("{}_absent", server.url());
    assert_fails(pools(&elsewhere), ErrorKind::Store, "database or a right");
    server.sql(&format!("GRANT SELECT ON {DATABASE}_absent.* TO {USER}"));
    assert_fails(pools(&elsewhere), ErrorKind::Store, "CREATE DATABASE");
}

#[test]
fn the_password_comes_from_the_environment_unless_the_url_has_one() {
    // The environment of a process with threads cannot be changed safely, so the test runs itself again.
    if let Ok(url) = std::env::var("IDWELL_TEST_URL") {
        assert!(create(&url.replace(&format!(":{PASSWORD}"), "")).unwrap());
        assert_fails(pools(&url.replace(PASSWORD, "other")), ErrorKind::Store, "wrong user or password");
        return;
    }
    let server = MariaDb::start();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", "mysql::the_password_comes_from_the_environment_unless_the_url_has_one"]);
    let output = child.env("IDWELL_TEST_URL", server.url()).env("MYSQL_PWD", PASSWORD).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(pools(&server.url()).unwrap(), 1);
}

#[test]
fn a_node_needs_three_rights_and_is_told_which() {
    let server = MariaDb::start();
    let reader = add_user(&server, "reader", &format!("SELECT ON {DATABASE}.*"));
    assert_fails(create(&reader), ErrorKind::Store, "GRANT CREATE ON `idwell`.idwell TO `reader`");

    server.sql("CREATE TABLE idwell (`key` VARBINARY(255) NOT NULL PRIMARY KEY, `value` BLOB NOT NULL)");
    let node = add_user(&server, "node", "SELECT, INSERT, UPDATE ON idwell");
    let error = assert_fails(create(&reader), ErrorKind::Store, "INSERT command denied");
    assert!(create(&node).unwrap());
    assert_eq!([ticket(&node), ticket(&node)], [1, 2]);

    let (grant, _) = error.help().unwrap().strip_prefix("run: ").unwrap().rsplit_once(", with").unwrap();
    server.sql(grant);
    assert_eq!(ticket(&reader), 3);
}

#[test]
fn the_servers_defaults_do_not_matter() {
    let settings = [
        "autocommit=0",
        "default-storage-engine=MyISAM",
        "default-time-zone=+09:00",
        "sql-mode=ORACLE,NO_BACKSLASH_ESCAPES",
        "transaction-isolation=READ-UNCOMMITTED",
    ];
    let server = start_with(&settings, None);
    let engine = "SELECT engine FROM information_schema.tables WHERE table_name = 'idwell'";
    let store = connect(&server.url()).unwrap();
    assert!(store.create("flakes", &Layout::TWITTER.into(), &PoolOptions::new()).unwrap());
    assert!(create(&server.url()).unwrap());
    assert_eq!(server.sql(engine).trim(), "InnoDB");
    assert_eq!(ticket(&server.url()), 1);

    server.restart();
    server.sql("SET GLOBAL sql_select_limit = 1");
    assert_eq!(pools(&server.url()).unwrap(), 2);
    assert_eq!(ticket(&server.url()), 2);
}

#[test]
fn a_table_of_another_shape_is_left_alone() {
    let server = MariaDb::start();
    for shape in [
        "(`key` VARBINARY(255) PRIMARY KEY, `value` BLOB) ENGINE = MyISAM",
        "(`key` VARBINARY(255) PRIMARY KEY, `value` TEXT)",
        "(`key` VARCHAR(255) PRIMARY KEY, `value` BLOB)",
        "(`key` VARBINARY(255), `value` BLOB)",
        "(`key` VARBINARY(255), `value` BLOB, n SERIAL, PRIMARY KEY (`key`, n))",
        "(name TEXT)",
    ] {
        server.sql(&format!("CREATE OR REPLACE TABLE idwell {shape}"));
        assert_fails(create(&server.url()), ErrorKind::Damaged, "another shape");
        assert_eq!(server.sql("SELECT count(*) FROM idwell").trim(), "0");
    }
}

#[test]
fn a_read_only_server_is_refused_even_to_a_user_who_could_write() {
    let (replica, primary) = (MariaDb::start(), MariaDb::start());
    let admin = add_user(&replica, "boss", "ALL ON *.*");
    assert!(create(&admin).unwrap());
    let store = connect(&admin).unwrap();
    assert_eq!(store.pools().unwrap().len(), 1);

    replica.sql("SET GLOBAL read_only = ON");
    assert_fails(store.pool("absent"), ErrorKind::Store, "read-only");
    assert_fails(create(&admin), ErrorKind::Store, "read-only");

    let unused = Port::reserve();
    let url = |ports: &[u16]| {
        let hosts: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
        format!("mysql://{USER}:{PASSWORD}@{}/{DATABASE}", hosts.join(","))
    };
    for cause in ["refused", "read-only"] {
        assert_fails(pools(&url(&[unused.number(), replica.port()])), ErrorKind::Store, cause);
    }
    assert!(create(&url(&[unused.number(), replica.port(), primary.port()])).unwrap());
}

#[test]
fn a_socket_is_used_only_when_asked_for() {
    let server = MariaDb::start();
    let over_tcp =
        format!("SELECT host LIKE '%:%' FROM information_schema.processlist WHERE user = '{USER}'");
    let socket = server.sql("SELECT @@socket");
    for (options, expected) in [(String::new(), "1"), (format!("?socket={}", socket.trim()), "0")] {
        let store = connect(&(server.url() + &options)).unwrap();
        store.pools().unwrap();
        wait_until("only this connection is open", || server.sql(&over_tcp).trim() == expected);
    }
}

#[test]
fn a_connection_outlives_a_restart() {
    let server = MariaDb::start();
    let store = connect(&server.url()).unwrap();
    assert!(create(&server.url()).unwrap());
    let options = OpenOptions::new().block(1).wait(PATIENCE);
    let tickets = store.open_with(&Kind::Pool("p".into()), &options).unwrap();
    let first = tickets.generate().unwrap();

    server.restart();
    assert_eq!(store.pools().unwrap().len(), 1);
    server.kill();
    assert_fails(store.pools(), ErrorKind::Store, "refused");
    server.revive();
    assert!(tickets.generate().unwrap() > first);
}

#[test]
fn a_silent_server_times_out_and_is_then_dialled_afresh() {
    let server = MariaDb::start();
    let proxy = Proxy::to(server.port());
    let store = connect(&server.url_at(&[proxy.port()])).unwrap();
    store.pools().unwrap();

    proxy.black_hole();
    // First in the middle of a query, and then before the greeting.
    assert_fails(store.pools(), ErrorKind::Store, "no answer");
    assert_fails(store.pools(), ErrorKind::Store, "no answer");
    proxy.heal();
    assert!(store.pools().unwrap().is_empty());
}
