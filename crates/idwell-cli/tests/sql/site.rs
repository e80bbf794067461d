//! A database, and a store elsewhere with the pool `orders`.

use std::collections::HashSet;
use std::process::{Command, Output};

use idwell::Timestamp;
use idwell_testkit::{Postgres, PostgresOptions, Server};
use postgres::error::DbError;
use postgres::{Client, Config, NoTls};
use tempfile::TempDir;

/// 128 IDs a millisecond, so that ticks are often full.
pub const SMALL: &str = "time:41,worker:1,sequence:7,epoch=2025-01-01";

pub struct Store(TempDir);

impl Store {
    /// `settings` follow the pool's name in `pool create`.
    pub fn with_pool(settings: &str) -> Self {
        let store = Self(tempfile::tempdir().unwrap());
        store.print(&format!("pool create orders {settings}"));
        store
    }

    pub fn url(&self) -> String {
        format!("sqlite:{}", self.0.path().join("ids.db").display())
    }

    /// Runs the words of `line`, and then `more` as they are.
    pub fn run(&self, line: &str, more: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_idwell"));
        command.env_clear().env("IDWELL_STORE", self.url()).args(line.split(' ')).args(more).output().unwrap()
    }

    #[track_caller]
    pub fn print(&self, line: &str) -> String {
        let output = self.run(line, &[]);
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The script for `order_id()`.
    pub fn script(&self) -> String {
        self.print("sql generator pool:orders --function order_id --label main")
    }
}

/// Runs `test` on a new server of each version.
pub fn on_each_version(options: PostgresOptions<'_>, test: impl Fn(Postgres)) {
    for programs in Postgres::versions() {
        let server = Postgres::start_with(PostgresOptions { programs: programs.as_deref(), ..options });
        println!("on PostgreSQL {}", server.sql("SHOW server_version"));
        test(server);
    }
}

/// Runs `test` on each version, with the function installed for a pool of `settings`, and the table `orders`.
pub fn with_function(settings: &str, test: impl Fn(Postgres, &Store)) {
    on_each_version(PostgresOptions::default(), |server| {
        let store = Store::with_pool(settings);
        install(&server, &store.script());
        test(server, &store);
    });
}

/// As the database's owner, who is no superuser.
pub fn session(server: &impl Server) -> Client {
    Client::connect(&server.url(), NoTls).unwrap()
}

/// Runs `sql` in a new session, and returns its warnings and notices.
pub fn notices(server: &impl Server, sql: &str) -> Vec<DbError> {
    let (mut config, (tell, heard)) = (server.url().parse::<Config>().unwrap(), std::sync::mpsc::channel());
    config.notice_callback(move |notice| tell.send(notice).unwrap());
    config.connect(NoTls).unwrap().batch_execute(sql).unwrap();
    heard.try_iter().collect()
}

pub fn install(server: &impl Server, script: &str) {
    let table = "CREATE TABLE IF NOT EXISTS orders (id bigint DEFAULT order_id(), n integer)";
    session(server).batch_execute(&format!("{script}{table}")).unwrap();
}

/// The first column of each row. It prepares nothing, so it works through PgBouncer too.
#[track_caller]
pub fn texts(client: &mut Client, sql: &str) -> Vec<String> {
    let cell = |message| match message {
        postgres::SimpleQueryMessage::Row(row) => row.get(0).map(String::from),
        _ => None,
    };
    client.simple_query(sql).unwrap().into_iter().filter_map(cell).collect()
}

#[track_caller]
pub fn numbers(client: &mut Client, sql: &str) -> Vec<i64> {
    texts(client, sql).iter().map(|text| text.parse().unwrap()).collect()
}

#[track_caller]
pub fn ids(client: &mut Client, count: usize) -> Vec<i64> {
    numbers(client, &format!("SELECT order_id() FROM generate_series(1, {count})"))
}

#[track_caller]
pub fn assert_refused(client: &mut Client, sql: &str, words: &str) {
    let error = client.batch_execute(sql).unwrap_err();
    let said = error.as_db_error().map(|error| format!("{} {}", error.code().code(), error.message()));
    assert!(said.is_some_and(|said| said.contains(words)), "{error:?}");
}

/// A layout whose present tick outlasts any test, so that the clock cannot hide a sequence that went back.
pub fn one_long_tick(sequence_bits: u32) -> String {
    let epoch = Timestamp::from_unix_ns(Timestamp::now().unix_ns() - 49 * 3_600_000_000_000);
    format!("time:20,worker:1,sequence:{sequence_bits},tick=1d,epoch={epoch:.0}")
}

#[track_caller]
pub fn assert_rising<T: Ord>(ids: &[T]) {
    assert!(ids.len() > 1 && ids.is_sorted_by(|a, b| a < b));
}

pub fn repeats(ids: &[i64]) -> usize {
    assert!(!ids.is_empty());
    ids.len() - ids.iter().collect::<HashSet<_>>().len()
}

/// Runs `work` in `count` sessions at once, and returns all their IDs.
pub fn in_sessions(
    server: &impl Server,
    count: usize,
    work: impl Fn(usize, &mut Client) -> Vec<i64> + Sync,
) -> Vec<i64> {
    let (work, clients) = (&work, (0..count).map(|_| session(server)).collect::<Vec<_>>());
    std::thread::scope(|scope| {
        let start = |(number, mut client)| scope.spawn(move || work(number, &mut client));
        let threads: Vec<_> = clients.into_iter().enumerate().map(start).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

/// `script` with one part changed.
#[track_caller]
pub fn altered(script: &str, part: &str, new: &str) -> String {
    assert!(script.contains(part), "the script has no {part:?}");
    script.replace(part, new)
}
