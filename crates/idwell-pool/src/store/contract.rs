//! The [`Store`] contract, checked on every store against its real server.

mod history;
mod replication;

use std::sync::Barrier;
use std::time::{Duration, Instant};

use idwell::{ErrorKind, Result, Timestamp};
use idwell_testkit::{PASSWORD, PATIENCE, Server};

use super::{Address, History, Store, Swap};

const RACERS: usize = 6;

/// A store under test, and the server behind it.
struct Subject {
    address: Address,
    backing: Backing,
}

enum Backing {
    File(tempfile::TempDir),
    Server(Box<dyn Server>),
}

impl Subject {
    fn embedded() -> Self {
        let file = tempfile::tempdir().unwrap();
        let path = file.path().join("store.db");
        // A path that leads nowhere is an error, since it is most likely mistyped.
        std::fs::write(&path, "").unwrap();
        let address = Address::parse(&format!("sqlite:{}", path.display())).unwrap();
        Self { address, backing: Backing::File(file) }
    }

    fn on(server: impl Server + 'static) -> Self {
        Self { address: Address::parse(&server.url()).unwrap(), backing: Backing::Server(Box::new(server)) }
    }

    fn connect(&self) -> Client {
        Client((self.address.make)())
    }

    fn prepared(&self) -> Client {
        let mut client = self.connect();
        client.0.prepare(later()).unwrap();
        client
    }

    /// Runs `work` while the store cannot answer.
    fn while_stalled(&self, work: impl FnOnce()) {
        match &self.backing {
            Backing::File(folder) => {
                let other = rusqlite::Connection::open(folder.path().join("store.db")).unwrap();
                other.execute_batch("BEGIN EXCLUSIVE").unwrap();
                work();
            }
            Backing::Server(server) => {
                server.pause();
                work();
                server.resume();
            }
        }
    }

    /// Runs `work` on several connections at once. The barrier lets them line up again.
    fn race<T: Send>(&self, work: impl Fn(usize, &mut Client, &Barrier) -> T + Sync) -> Vec<T> {
        let (barrier, work) = (&Barrier::new(RACERS), &work);
        std::thread::scope(|scope| {
            let start = |racer| scope.spawn(move || work(racer, &mut self.connect(), barrier));
            let racers: Vec<_> = (0..RACERS).map(start).collect();
            racers.into_iter().map(|racer| racer.join().unwrap()).collect()
        })
    }
}

/// A connection whose calls must succeed.
struct Client(Box<dyn Store>);

impl Client {
    fn of(url: &str) -> Self {
        Self((Address::parse(url).unwrap().make)())
    }

    /// A connection to a store that has its table, and a record in it.
    fn in_use(url: &str) -> Self {
        let mut client = Self::of(url);
        client.0.prepare(later()).unwrap();
        assert!(client.swap("key", None, "one"));
        client
    }

    #[track_caller]
    fn history(&mut self) -> History {
        self.0.now(later()).unwrap().unwrap().history.unwrap()
    }

    #[track_caller]
    fn get(&mut self, key: &str) -> Option<String> {
        self.0.get(key, later()).unwrap()
    }

    #[track_caller]
    fn list(&mut self, prefix: &str) -> Vec<(String, String)> {
        let mut entries = self.0.list(prefix, later()).unwrap();
        entries.sort();
        entries
    }

    #[track_caller]
    fn swap(&mut self, key: &str, old: Option<&str>, new: &str) -> bool {
        self.0.swap(key, old, new, later()).unwrap()
    }
}

fn later() -> Instant {
    Instant::now() + PATIENCE
}

#[track_caller]
fn assert_store_error<T: std::fmt::Debug>(result: Result<T>) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Store, "{error}");
    assert!(!format!("{error} {error:?}").contains(PASSWORD), "{error:?}");
}

fn it_reads_as_empty_until_prepared_and_preparing_again_loses_nothing(subject: &Subject) {
    let mut early = subject.connect();
    assert_eq!((early.get("a/1"), early.list("a/")), (None, vec![]));
    subject.race(|racer, client, barrier| {
        let connected = client.0.get("a/1", later());
        barrier.wait();
        connected.and_then(|_| client.0.prepare(later())).unwrap();
        assert!(client.swap(&format!("a/{racer}"), None, "kept"));
    });
    subject.prepared().0.prepare(later()).unwrap();
    assert_eq!((early.get("a/1").as_deref(), early.list("a/").len()), (Some("kept"), RACERS));
}

fn a_swap_happens_only_from_the_value_that_is_there(subject: &Subject) {
    let (mut writer, mut reader) = (subject.prepared(), subject.connect());
    let steps = [
        (Some("one"), "two", false, None),
        (Some(""), "two", false, None),
        (None, "one", true, Some("one")),
        (None, "two", false, Some("one")),
        (None, "one", false, Some("one")),
        (Some("two"), "one", false, Some("one")),
        (Some("one"), "one", true, Some("one")),
        (Some("one"), "", true, Some("")),
        (None, "two", false, Some("")),
        (Some(""), "two", true, Some("two")),
        (Some("one"), "three", false, Some("two")),
    ];
    for (old, new, happens, after) in steps {
        assert_eq!(writer.swap("swap/key", old, new), happens, "from {old:?} to {new:?}");
        assert_eq!(reader.get("swap/key").as_deref(), after, "from {old:?} to {new:?}");
    }
}

fn keys_and_values_are_compared_byte_for_byte(subject: &Subject) {
    let mut client = subject.prepared();
    let keys = ["exact/key", "exact/KEY", "exact/key ", "exact/k_y", "exact/k%", r#"exact/'"\;--?$1"#];
    for key in keys {
        assert_eq!(client.get(key), None, "{key:?}");
        assert!(client.swap(key, None, key), "{key:?}");
    }
    keys.iter().for_each(|&key| assert_eq!(client.get(key).as_deref(), Some(key)));

    assert!(client.swap("exact/value", None, "10e"));
    for near in ["10E", "10e ", " 10e", "10", "10\u{e9}", "10_", "%"] {
        assert!(!client.swap("exact/value", Some(near), "wrong"), "{near:?}");
    }
    let awkward = format!("'\"\\ \n\t\u{e9}\u{1f980} {} ", "x".repeat(2000));
    assert!(client.swap("exact/value", Some("10e"), &awkward));
    assert_eq!(client.get("exact/value").as_ref(), Some(&awkward));
    assert!(!client.swap("exact/value", Some(awkward.trim_end()), "wrong"));
    assert!(client.swap("exact/value", Some(&awkward), "right"));
}

fn a_list_has_exactly_the_keys_under_its_prefix(subject: &Subject) {
    let mut client = subject.prepared();
    let keys = [
        "a", "a/", "a/1", "a/1/2", "a/~", "a0", "a.", "A/1", "ab/1", "a-b/1", "a_b/1", "axb/1", "a%/1",
        "a /1", "a\\/1",
    ];
    keys.iter().for_each(|key| assert!(client.swap(key, None, &format!("at {key}")), "{key:?}"));
    for prefix in ["a/", "A/", "ab/", "a-b/", "a_b/", "a%/", "a /", "a\\/", "a/1/", "b/"] {
        let under = keys.iter().filter(|key| key.starts_with(prefix));
        let expected: Vec<_> = under.map(|&key| (key.to_owned(), format!("at {key}"))).collect();
        assert_eq!(client.list(prefix), expected, "{prefix:?}");
    }
}

fn a_long_list_is_whole(subject: &Subject) {
    let mut client = subject.prepared();
    // More than a pool of ten node bits has slots, under the longest name that a pool can have.
    let prefix = format!("long/{}/", "n".repeat(64));
    let entries: Vec<_> =
        (0..1100).map(|node| (format!("{prefix}{node:019}"), format!("{node:200}"))).collect();
    subject.race(|racer, client, _| {
        entries
            .iter()
            .skip(racer)
            .step_by(RACERS)
            .for_each(|(key, value)| assert!(client.swap(key, None, value)));
    });
    assert!(client.list(&prefix) == entries);
}

fn racing_swaps_have_one_winner(subject: &Subject) {
    let mut judge = subject.prepared();
    for round in 0..20 {
        // Every other round races to make a key, and the next to change it.
        let key = format!("race/{}", round / 2);
        let old = judge.get(&key);
        let won = subject.race(|racer, client, barrier| {
            let connected = client.0.get(&key, later());
            barrier.wait();
            connected.unwrap();
            client.swap(&key, old.as_deref(), &format!("{round} {racer}"))
        });
        let winners: Vec<_> =
            (0..RACERS).filter(|&racer| won[racer]).map(|racer| format!("{round} {racer}")).collect();
        assert_eq!(winners, [judge.get(&key).unwrap()]);
    }
}

fn only_a_server_has_a_clock_and_it_tells_the_time(subject: &Subject) {
    let mut client = subject.connect();
    let (before, reading, after) = (Timestamp::now(), client.0.now(later()).unwrap(), Timestamp::now());
    assert_eq!(reading.is_some(), matches!(subject.backing, Backing::Server(_)));
    if let Some(reading) = reading {
        assert!(reading.resolution <= Duration::from_secs(1), "{reading:?}");
        assert!(
            reading.time <= after && before.since(reading.time) <= reading.resolution,
            "{reading:?} at {before}"
        );
    }
}

fn an_expired_deadline_gives_an_error_or_the_truth(subject: &Subject) {
    let mut client = subject.prepared();
    assert!(client.swap("late/key", None, "one"));
    match client.0.get("late/key", Instant::now()) {
        Ok(value) => assert_eq!(value.as_deref(), Some("one")),
        failed => assert_store_error(failed),
    }
    match client.0.swap("late/other", None, "two", Instant::now()) {
        Ok(happened) => assert_eq!((happened, client.get("late/other").as_deref()), (true, Some("two"))),
        failed => assert_store_error(failed),
    }
    assert_eq!(client.get("late/key").as_deref(), Some("one"));
}

fn a_stalled_store_times_out_and_its_late_answer_is_not_taken_for_the_next(subject: &Subject) {
    let mut client = subject.prepared();
    assert!(client.swap("stall/1", None, "one") && client.swap("stall/2", None, "two"));
    let soon = || Instant::now() + Duration::from_millis(100);
    subject.while_stalled(|| {
        assert_store_error(client.0.get("stall/1", soon()));
        assert_store_error(client.0.list("stall/", soon()));
        assert_store_error(client.0.swap("stall/1", Some("one"), "late", soon()));
    });
    assert_eq!(client.get("stall/2").as_deref(), Some("two"));
}

fn an_acknowledged_swap_outlives_the_server_and_old_connections_recover(subject: &Subject) {
    let (mut writer, mut idle) = (subject.prepared(), subject.prepared());
    assert!(writer.swap("kept/key", None, "one") && writer.swap("kept/key", Some("one"), "two"));
    if let Backing::Server(server) = &subject.backing {
        server.kill();
        let soon = || Instant::now() + Duration::from_millis(300);
        assert_store_error(writer.0.swap("kept/key", Some("two"), "lost", soon()));
        assert_store_error(writer.0.get("kept/key", soon()));
        server.revive();
    }
    assert_eq!(idle.get("kept/key").as_deref(), Some("two"));
    assert!(writer.swap("kept/key", Some("two"), "three"));
}

fn a_batch_gives_what_its_requests_would_one_by_one(subject: &Subject) {
    let mut client = subject.prepared();
    let swap = |key: &str, old: Option<&str>, new: &str| Swap {
        key: format!("batch/{key}"),
        old: old.map(String::from),
        new: new.into(),
    };
    let swaps = [
        swap("a", None, "1"),
        swap("a", None, "2"),
        swap("b'", None, "3"),
        swap("a", Some("1"), "4"),
        swap("c", Some("1"), "5"),
    ];
    assert_eq!(client.0.swap_many(&swaps, later()).unwrap(), [true, false, true, true, false]);
    let keys = ["b'", "c", "a", "A", "a"].map(|key| format!("batch/{key}"));
    let values: Vec<_> = client.0.get_many(&keys, later()).unwrap().into_iter().map(Result::unwrap).collect();
    assert_eq!(
        values.iter().map(Option::as_deref).collect::<Vec<_>>(),
        [Some("3"), None, Some("4"), None, Some("4")]
    );
}

/// Makes a module of tests for one store. Those that keep to keys of their own share a server.
macro_rules! contract {
    ($store:ident, $start:expr) => {
        mod $store {
            use super::*;

            /// Held weakly, so that the server ends when no test is using it.
            fn shared() -> std::sync::Arc<Subject> {
                static SHARED: std::sync::Mutex<std::sync::Weak<Subject>> =
                    std::sync::Mutex::new(std::sync::Weak::new());
                let mut shared = crate::lock(&SHARED);
                let subject = shared.upgrade().unwrap_or_else(|| $start.into());
                *shared = std::sync::Arc::downgrade(&subject);
                subject
            }

            contract!(@on $start =>
                it_reads_as_empty_until_prepared_and_preparing_again_loses_nothing,
                a_stalled_store_times_out_and_its_late_answer_is_not_taken_for_the_next,
                an_acknowledged_swap_outlives_the_server_and_old_connections_recover);
            contract!(@on shared() =>
                a_swap_happens_only_from_the_value_that_is_there,
                keys_and_values_are_compared_byte_for_byte,
                a_list_has_exactly_the_keys_under_its_prefix,
                a_long_list_is_whole,
                a_batch_gives_what_its_requests_would_one_by_one,
                racing_swaps_have_one_winner,
                only_a_server_has_a_clock_and_it_tells_the_time,
                an_expired_deadline_gives_an_error_or_the_truth);
        }
    };
    (@on $subject:expr => $($check:ident),*) => {$(
        #[test]
        fn $check() {
            super::$check(&$subject);
        }
    )*};
}

contract!(sqlite, Subject::embedded());
contract!(postgres, Subject::on(idwell_testkit::Postgres::start()));
contract!(pgbouncer, Subject::on(idwell_testkit::PgBouncer::start(idwell_testkit::Postgres::start())));
contract!(mariadb, Subject::on(idwell_testkit::MariaDb::start()));
contract!(etcd, Subject::on(idwell_testkit::Etcd::start()));
