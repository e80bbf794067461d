//! Faults that take a precise order of events, which chance seldom brings about.

mod assignments;
mod changes;
mod clients;
mod creation;
mod history;
mod series;
mod snowflakes;
mod tickets;
mod witnesses;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use idwell::{Error, ErrorKind, Kind, Result, Timestamp};

use super::memory::Memory;
use super::relocation::{self, Destination};
use super::standing::{self, Standing};
use super::stock::Stock;
use super::tickets::{Tickets, lend};
use super::{Host, Keep, advance, alteration, catalog, retirement};
use crate::live::run;
use crate::record::{self, History, Pool, Slot};
use crate::store::StoreTime;
use crate::{AdvanceOptions, AlterOptions, PoolOptions};

const POOL: &str = "a";
/// The true time at the start, in Unix milliseconds.
const START: i64 = 1_750_000_000_000;

type Records = BTreeMap<String, String>;
type Swap = (String, Option<String>, String);

/// A store and the true time.
#[derive(Default)]
struct Script {
    records: RefCell<Records>,
    timeline: Cell<u32>,
    elapsed_ms: Cell<i64>,
    store_offset_ms: Cell<i64>,
    loses_next_acknowledgement: Cell<bool>,
    is_read_only: Cell<bool>,
    last_swap: RefCell<Swap>,
}

/// One process's connection and clock.
#[derive(Clone)]
struct Client {
    script: Rc<Script>,
    memory: Rc<Memory>,
    offset_ms: Rc<Cell<i64>>,
    /// Whether the server tells this user its timeline.
    sees_timeline: bool,
    /// Whether its URL says that the store keeps every write.
    is_lossless: bool,
    interruption: Rc<Cell<Option<Interruption>>>,
    /// While it is set, every request fails.
    is_cut_off: Rc<Cell<bool>>,
}

/// Something that happens just before a request, such as `get slot/`, once a number of those have passed.
type Interruption = (&'static str, usize, Box<dyn FnOnce()>);

impl Script {
    /// A store with the pool [`POOL`].
    fn with_pool(kind: &Kind, options: &PoolOptions) -> Rc<Self> {
        let script = Rc::<Self>::default();
        assert!(script.client().create(POOL, kind, options).unwrap());
        script
    }

    fn client(self: &Rc<Self>) -> Client {
        let (memory, offset_ms, interruption, is_cut_off) = Default::default();
        Client {
            script: Rc::clone(self),
            memory,
            offset_ms,
            sees_timeline: true,
            is_lossless: false,
            interruption,
            is_cut_off,
        }
    }

    fn pass(&self, ms: i64) {
        self.elapsed_ms.set(self.elapsed_ms.get() + ms);
    }

    fn back_up(&self) -> Records {
        self.records.borrow().clone()
    }

    /// Goes back to `backup` under a new history.
    fn fail_over(&self, backup: &Records) {
        self.records.replace(backup.clone());
        self.timeline.set(self.timeline.get() + 1);
    }

    fn slot(&self) -> Slot {
        let key = record::slot_key(POOL, 0);
        Slot::decode(&key, self.records.borrow().get(&key).cloned()).unwrap()
    }
}

impl Client {
    fn before(&self, request: &'static str, event: impl FnOnce() + 'static) {
        self.interruption.set(Some((request, 0, Box::new(event))));
    }

    fn after_requests(&self, count: usize, event: impl FnOnce() + 'static) {
        self.interruption.set(Some(("", count, Box::new(event))));
    }

    fn cut_off_after(&self, count: usize) {
        let is_cut_off = Rc::clone(&self.is_cut_off);
        self.after_requests(count, move || is_cut_off.set(true));
    }

    /// Whether the awaited event has happened. If not, it never will.
    fn was_interrupted(&self) -> bool {
        self.interruption.take().is_none()
    }

    fn send(&self, request: &str) -> Result<()> {
        match self.interruption.take() {
            Some((awaited, 0, event)) if request.starts_with(awaited) => event(),
            Some((awaited, count, event)) if request.starts_with(awaited) => {
                self.interruption.set(Some((awaited, count - 1, event)));
            }
            other => self.interruption.set(other),
        }
        if self.is_cut_off.get() { Err(Error::new(ErrorKind::Store, "cut off")) } else { Ok(()) }
    }

    fn retire(&self) -> Result<bool> {
        run(retirement::retire(self, POOL))
    }

    fn alter(&self, options: AlterOptions) -> Result<bool> {
        run(alteration::alter(self, POOL, &options, &mut |_| ()))
    }

    fn move_to(&self, there: &Self) -> Result<bool> {
        let to = Destination { host: there, name: "there", independent: false };
        run(relocation::relocate(self, POOL, &to, &mut |_| ()))
    }

    fn create(&self, name: &str, kind: &Kind, options: &PoolOptions) -> Result<bool> {
        let draft = super::draft::named(self, name, kind, options)?;
        run(super::creation::create(self, &draft, false, &mut |_| ()))
    }

    fn pool(&self) -> Pool {
        run(catalog::read(self, POOL)).unwrap()
    }

    fn check(&self) -> (Standing, Result<()>) {
        run(standing::check(self, &self.pool())).unwrap()
    }

    fn advance(&self, options: AdvanceOptions) -> Result<bool> {
        run(advance::advance(self, POOL, &options))
    }

    /// A block of tickets, as a server reserves one for a client.
    fn lend(&self, size: u64) -> Result<Range<u64>> {
        run(lend(self.clone(), self.pool(), size))
    }

    /// A ticket generator that has not yet had a turn.
    fn seller(&self, block: u64) -> Seller {
        let stock = Arc::new(Stock::new(Some(block)));
        Seller(Tickets::new(self.clone(), Arc::clone(&stock), self.pool()), stock)
    }

    /// A ticket generator that has reserved its first block.
    fn open(&self, block: u64) -> Seller {
        let mut seller = self.seller(block);
        seller.turn().unwrap();
        seller
    }
}

impl Host for Client {
    async fn get(&self, key: String) -> Result<Option<String>> {
        self.send(&format!("get {key}"))?;
        Ok(self.script.records.borrow().get(&key).cloned())
    }

    async fn list(&self, prefix: String) -> Result<Vec<(String, String)>> {
        self.send(&format!("list {prefix}"))?;
        Ok(self.script.back_up().into_iter().filter(|(key, _)| key.starts_with(&prefix)).collect())
    }

    async fn swap(&self, key: String, old: Option<String>, new: String) -> Result<bool> {
        self.send(&format!("swap {key}"))?;
        let script = &self.script;
        if script.is_read_only.get() {
            return Err(Error::new(ErrorKind::Store, "the disk is full"));
        }
        script.last_swap.replace((key.clone(), old.clone(), new.clone()));
        let mut records = script.records.borrow_mut();
        if records.get(&key) != old.as_ref() {
            return Ok(false);
        }
        records.insert(key, new);
        if script.loses_next_acknowledgement.take() {
            Err(Error::new(ErrorKind::Store, "no answer"))
        } else {
            Ok(true)
        }
    }

    async fn store_time(&self) -> Result<Option<StoreTime>> {
        self.send("time")?;
        let script = &self.script;
        let mut history = History::from([("table".into(), "1".into())]);
        history.extend(self.sees_timeline.then(|| ("timeline".into(), script.timeline.get().to_string())));
        let time = Timestamp::from_unix_ms(START + script.elapsed_ms.get() + script.store_offset_ms.get());
        Ok(Some(StoreTime {
            time,
            resolution: Duration::ZERO,
            history: Some(history).filter(|_| !self.is_lossless),
        }))
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_unix_ms(START + self.script.elapsed_ms.get() + self.offset_ms.get())
    }

    fn random(&self) -> u64 {
        idwell::internal::process::random_u64()
    }

    fn process(&self) -> (String, u32) {
        ("host".into(), 1)
    }

    fn memory(&self) -> &Memory {
        &self.memory
    }
}

/// A ticket generator.
struct Seller(Tickets<Client>, Arc<Stock>);

impl Seller {
    fn turn(&mut self) -> Result<Duration> {
        run(self.0.turn())
    }

    /// Up to `count` tickets from what is in hand.
    fn take(&self, count: usize) -> Vec<u64> {
        std::iter::from_fn(|| self.1.attempt(1, &mut None, || ())).take(count).map(|run| run.first).collect()
    }

    /// One ticket from a generator with a block of 1.
    fn order(&mut self) -> Result<u64> {
        let mut order = None;
        assert_eq!(self.1.attempt(1, &mut order, || ()), None);
        self.turn().map(|_| self.1.attempt(1, &mut order, || ()).unwrap().first)
    }

    fn close(mut self) {
        run(self.0.release()).unwrap();
    }
}

fn ticket_store() -> Rc<Script> {
    Script::with_pool(&Kind::Ticket, &PoolOptions::new())
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && format!("{error:#}").contains(words), "{error:?}");
}

/// Runs `case` with 0, 1, 2 and so on, while it says that the request of that number was reached.
fn at_every_request(case: impl Fn(usize) -> bool) {
    assert!((0..).take_while(|&count| case(count)).count() > 2);
}
