//! Ticket faults that take a precise order of events, which chance seldom brings about.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use idwell::{Error, ErrorKind, Kind, Result, Timestamp};

use super::stock::Stock;
use super::tickets::Tickets;
use super::{Host, Keep, catalog};
use crate::PoolOptions;
use crate::store::StoreTime;
use crate::store::link::run;

type Swap = (String, Option<String>, String);

#[derive(Default)]
struct Script {
    records: RefCell<BTreeMap<String, String>>,
    loses_next_acknowledgement: Cell<bool>,
    last_swap: RefCell<Swap>,
}

impl Host for &Script {
    async fn get(&self, key: String) -> Result<Option<String>> {
        Ok(self.records.borrow().get(&key).cloned())
    }

    async fn list(&self, _: String) -> Result<Vec<(String, String)>> {
        unreachable!("tickets list nothing")
    }

    async fn swap(&self, key: String, old: Option<String>, new: String) -> Result<bool> {
        self.last_swap.replace((key.clone(), old.clone(), new.clone()));
        let mut records = self.records.borrow_mut();
        if records.get(&key) != old.as_ref() {
            return Ok(false);
        }
        records.insert(key, new);
        if self.loses_next_acknowledgement.take() {
            Err(Error::new(ErrorKind::Store, "no answer"))
        } else {
            Ok(true)
        }
    }

    async fn store_time(&self) -> Result<Option<StoreTime>> {
        Ok(None)
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_unix_ms(0)
    }

    fn random(&self) -> u64 {
        idwell::internal::random_u64()
    }

    fn process(&self) -> (String, u32) {
        ("host".into(), 1)
    }
}

struct Node<'a>(Tickets<&'a Script>, Arc<Stock>);

impl Script {
    /// A generator that has reserved its first block.
    fn open(&self, block: u64) -> Node<'_> {
        let draft = catalog::draft(&self, "a", &Kind::Ticket, &PoolOptions::new()).unwrap();
        let (pool, stock) =
            (run(catalog::insert(&self, &draft)).unwrap().0, Arc::new(Stock::new(Some(block))));
        let mut node = Node(Tickets::new(self, Arc::clone(&stock), pool), stock);
        node.turn().unwrap();
        node
    }
}

impl Node<'_> {
    fn turn(&mut self) -> Result<()> {
        run(self.0.turn()).map(drop)
    }

    /// Up to `count` tickets from what is in hand.
    fn take(&self, count: usize) -> Vec<u64> {
        std::iter::from_fn(|| self.1.attempt(1, &mut None, || ())).take(count).map(|run| run.first).collect()
    }

    fn close(mut self) {
        run(self.0.release()).unwrap();
    }
}

#[test]
fn a_give_back_after_an_unacknowledged_prefetch_stays_above_anothers_block() {
    let store = Script::default();
    let (mut first, second) = (store.open(4), store.open(4));
    assert_eq!([first.take(2), second.take(4)].concat(), [1, 2, 5, 6, 7, 8]);
    store.loses_next_acknowledgement.set(true);
    first.turn().unwrap_err();
    assert_eq!(first.take(1), [3]);
    first.close();
    assert_eq!(store.open(4).take(1), [13]);
}

#[test]
fn a_give_back_after_an_acknowledged_prefetch_returns_only_that_block() {
    let store = Script::default();
    let (mut first, second) = (store.open(4), store.open(4));
    assert_eq!([first.take(2), second.take(4)].concat(), [1, 2, 5, 6, 7, 8]);
    first.turn().unwrap();
    first.close();
    assert_eq!(store.open(4).take(1), [9]);
}

#[test]
fn a_give_back_sent_again_cannot_undo_anothers_reservation_with_the_same_end() {
    let store = Script::default();
    let first = store.open(4);
    assert_eq!(first.take(2), [1, 2]);
    first.close();
    let (key, old, new) = store.last_swap.take();
    assert_eq!(store.open(2).take(2), [3, 4]);
    run((&store).swap(key, old, new)).unwrap();
    assert_eq!(store.open(4).take(1), [5]);
}

#[test]
fn a_block_that_the_store_lost_before_it_was_used_is_not_reserved_again() {
    let store = Script::default();
    let mut node = store.open(4);
    let backup = store.records.borrow().clone();
    assert_eq!(node.take(2), [1, 2]);
    node.turn().unwrap();
    store.records.replace(backup);
    assert_eq!(node.take(4), [3, 4, 5, 6]);
    assert_eq!(node.turn().unwrap_err().kind(), ErrorKind::Damaged);
    assert!(node.take(9).is_empty());
}
