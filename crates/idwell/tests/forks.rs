//! Real forks: a child never repeats its parent or a sibling.
#![cfg(unix)]

mod common;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use common::in_child;
use idwell::uuid::{self, Domain};
use idwell::{Kind, Layout, Maker, MakerOptions, Snowflakes};

fn lines(maker: &mut Maker, count: usize) -> String {
    (0..count).map(|_| maker.generate().unwrap().to_string() + "\n").collect()
}

fn new_year() -> MakerOptions {
    MakerOptions::new().at("2024-01-01".parse().unwrap())
}

#[test]
fn children_draw_their_own_random_bits_and_nodes() {
    let timed = [
        Kind::Uuid1,
        Kind::Uuid6,
        Kind::Uuid7,
        Kind::ObjectId,
        Kind::Ulid,
        Kind::Ksuid,
        Kind::Xid,
        Kind::TypeId,
    ];
    let live = timed.iter().chain([&Kind::Uuid4, &Kind::NanoId]).map(|kind| (kind, MakerOptions::new()));
    for (kind, options) in live.chain(timed.iter().map(|kind| (kind, new_year()))) {
        let mut maker = Maker::new(kind, &options).unwrap();
        maker.generate().unwrap();
        let runs =
            [in_child(|| lines(&mut maker, 20)), in_child(|| lines(&mut maker, 20)), lines(&mut maker, 20)];
        assert_eq!(runs.iter().flat_map(|run| run.lines()).collect::<HashSet<_>>().len(), 60, "{kind}");
        // The time alone could tell the IDs apart, so their ends must differ too.
        let tails = runs.map(|run| run[run.len() - 17..].to_owned());
        assert_eq!(HashSet::from(tails).len(), 3, "{kind}");
    }
}

#[test]
fn a_maker_whose_stated_node_leaves_few_free_bits_stays_with_the_parent() {
    let options = new_year().node([2; 6]);
    let v2 = options.clone().local_id(Domain::Person, 1);
    let live = MakerOptions::new().node([2; 6]).local_id(Domain::Person, 1);
    for (kind, options) in
        [(Kind::Uuid1, &options), (Kind::Uuid6, &options), (Kind::Uuid2, &v2), (Kind::Uuid2, &live)]
    {
        let mut maker = Maker::new(&kind, options).unwrap();
        let first = maker.generate().unwrap();
        assert_eq!(in_child(|| maker.generate().unwrap_err().kind().as_str().into()), "closed");
        assert_ne!(maker.generate().unwrap(), first);
    }
}

#[test]
fn a_child_cannot_use_its_parents_snowflake_node() {
    let open = |worker| Snowflakes::new(&Layout::JS53, &[("worker", worker)]);
    let flakes = open(1).unwrap();
    let first = flakes.generate().unwrap();
    let errors = in_child(|| {
        open(2).unwrap().generate().unwrap();
        format!("{:?} {:?}", flakes.generate().unwrap_err().kind(), open(1).unwrap_err().kind())
    });
    assert_eq!(errors, "Closed Closed");
    assert!(flakes.generate().unwrap() > first);
}

#[test]
fn a_fork_amid_busy_threads_neither_hangs_nor_repeats() {
    let make = |worker| {
        Snowflakes::new(&Layout::JS53, &[("worker", worker)]).unwrap().generate().unwrap();
        let v2 = uuid::v2(Domain::Org, 1).map_or(String::new(), |id| id.to_string());
        format!("{} {} {} {} {v2} ", uuid::v4(), uuid::v6(), uuid::v7(), idwell::ObjectId::generate())
    };
    let stop = AtomicBool::new(false);
    let text = std::thread::scope(|scope| {
        let busy = || (0..50_000).take_while(|_| !stop.load(Relaxed)).map(|_| make(10)).collect::<String>();
        let threads = [scope.spawn(busy), scope.spawn(busy)];
        let children: String = (0..20).map(|_| in_child(|| make(11))).collect();
        stop.store(true, Relaxed);
        children + &threads.map(|thread| thread.join().unwrap()).concat()
    });
    let ids: Vec<_> = text.split_whitespace().collect();
    assert!(ids.len() >= 100);
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len());
}
