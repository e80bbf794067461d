//! A store in a temporary folder, and what the tests ask of it.

// Each test binary uses its own part of this.
#![allow(dead_code)]

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use idwell_pool::{Connection, Generator, Kind, Layout, OpenOptions, PoolOptions};

/// Far longer than anything takes, even on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3600);
pub const FOUR_NODES: &str = "time:41,rack:1,worker:1,sequence:12,epoch=2025-01-01";

pub struct Fixture {
    pub store: Connection,
    pub path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Fixture {
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ids.db");
        let store = idwell_pool::connect(&format!("sqlite:{}", path.display())).unwrap();
        Self { store, path, _folder: folder }
    }

    /// A store with the pool "p".
    pub fn new(kind: Kind, options: PoolOptions) -> Self {
        let fixture = Self::empty();
        assert!(fixture.store.create("p", &kind, &options).unwrap());
        fixture
    }

    /// No span runs out or is renewed while a test runs.
    pub fn flakes(nodes: u64) -> Self {
        Self::new(kind(FOUR_NODES), PoolOptions::new().window(HOUR).node_range(0..=nodes - 1))
    }

    pub fn tickets() -> Self {
        Self::new(Kind::Ticket, PoolOptions::new())
    }

    pub fn open(&self) -> Generator {
        self.open_with(patient())
    }

    pub fn open_with(&self, options: OpenOptions) -> Generator {
        self.store.open_with(&Kind::Pool("p".into()), &options).unwrap()
    }

    pub fn held(&self) -> Vec<u64> {
        self.store.pool("p").unwrap().slots.iter().map(|slot| slot.node).collect()
    }

    pub fn sql(&self, statements: &str) {
        let db = rusqlite::Connection::open(&self.path).unwrap();
        db.busy_timeout(PATIENCE).unwrap();
        db.execute_batch(statements).unwrap();
    }
}

pub fn patient() -> OpenOptions {
    OpenOptions::new().wait(PATIENCE)
}

pub fn kind(layout: &str) -> Kind {
    layout.parse::<Layout>().unwrap().into()
}

pub fn next(generator: &Generator) -> u64 {
    generator.generate().unwrap().into()
}

pub fn take(generator: &Generator, count: usize) -> Vec<u64> {
    (0..count).map(|_| next(generator)).collect()
}

/// The node of an ID of [`FOUR_NODES`].
pub fn node(id: u64) -> u64 {
    id >> 12 & 3
}

pub fn rises(ids: &[u64]) -> bool {
    ids.is_sorted_by(|a, b| a < b)
}

pub fn are_distinct(mut ids: Vec<u64>) -> bool {
    ids.sort_unstable();
    rises(&ids)
}

pub fn on_threads(count: usize, work: impl Fn() -> Vec<u64> + Sync) -> Vec<u64> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|_| scope.spawn(&work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

/// All that `generators` issue, each on a thread, while `work` runs. `work` can wait until each has issued again.
pub fn issued_during(generators: &[Generator], work: impl FnOnce(&dyn Fn())) -> Vec<u64> {
    let issued: Vec<_> = generators.iter().map(|_| Mutex::new(Vec::new())).collect();
    let counts = || Vec::from_iter(issued.iter().map(|ids| ids.lock().unwrap().len()));
    // The threads end when it is dropped, by a panic too.
    let running = Arc::new(());
    std::thread::scope(|scope| {
        for (generator, ids) in generators.iter().zip(&issued) {
            let running = Arc::downgrade(&running);
            scope.spawn(move || {
                while running.strong_count() > 0 {
                    let id = generator.generate();
                    ids.lock().unwrap().extend(id.map(u64::from));
                    std::thread::sleep(Duration::from_millis(1));
                }
            });
        }
        let _running = running;
        work(&|| {
            let before = counts();
            eventually(|| counts().iter().zip(&before).all(|(now, before)| now > before));
        });
    });
    issued.into_iter().flat_map(|ids| ids.into_inner().unwrap()).collect()
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}
