//! idwell beside its peers, in one process, taking turns. An argument picks one part.

mod commands;
mod latency;
mod making;
mod public;
mod text;
mod wide;

use idwell_bench::{heading, row, short};
use idwell_pool::{Generator, Kind, Layout, OpenOptions, PoolOptions};

const ROUNDS: usize = 21;

fn comparison(title: &str) {
    heading(title, &["Work", "idwell, ns", "Peer", "Peer, ns", "Ratio", "Limit, ns"]);
}

/// `limit` is the cost of the part that no implementation of this design can leave out, where there is one.
fn compare(work: &str, ours: f64, peer: &str, theirs: f64, limit: Option<(f64, &str)>) {
    let limit = limit.map_or(String::new(), |(cost, what)| format!("{} ({what})", short(cost)));
    row!(work, short(ours), peer, short(theirs), format!("{:.2}×", theirs / ours), limit);
}

/// A generator on a new SQLite store, which lasts as long as the folder.
fn pool(layout: &str, options: &PoolOptions) -> (Generator, tempfile::TempDir) {
    pool_with(layout, options, &OpenOptions::new())
}

fn pool_with(layout: &str, options: &PoolOptions, opening: &OpenOptions) -> (Generator, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let store = idwell_pool::connect(&format!("sqlite:{}/ids.db", folder.path().display())).unwrap();
    store.create("ids", &layout.parse::<Layout>().unwrap().into(), options).unwrap();
    (store.open_with(&Kind::Pool("ids".into()), opening).unwrap(), folder)
}

fn main() {
    let part = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    match part.as_deref() {
        Some(commands::PLAIN_PROGRAM) => return commands::plain_program(),
        Some(latency::FIRST_CALLS) => return latency::first_calls(),
        _ => {}
    }
    let parts: [(&str, fn()); 6] = [
        ("making", making::run),
        ("wide", wide::run),
        ("text", text::run),
        ("public", public::run),
        ("commands", commands::run),
        ("latency", latency::run),
    ];
    parts
        .into_iter()
        .filter(|(name, _)| part.as_deref().is_none_or(|part| part == *name))
        .for_each(|(_, run)| run());
}
