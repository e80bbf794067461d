//! A series that counts by the day, on a store that forgets.

use super::witnesses::{ROLL_CALL_MS, assert_stopped};
use super::*;
use crate::protocol::series::{Calendar, Counters, Desk, testify};

const DAY_MS: i64 = 86_400_000;

struct Clerk {
    client: Client,
    counters: Counters<Client>,
    desk: Arc<Desk>,
    calendar: Calendar,
}

fn settings() -> PoolOptions {
    PoolOptions::new().template("{year}{month}{day}-{n}")
}

fn series_store() -> Rc<Script> {
    Script::with_pool(&Kind::Ticket, &settings())
}

impl Clerk {
    fn new(store: &Rc<Script>, block: u64) -> Self {
        let (client, desk, pool) = (store.client(), Arc::new(Desk::new(Some(block))), store.client().pool());
        let calendar = Calendar::of(&pool).unwrap();
        let counters = Counters::new(client.clone(), Arc::clone(&desk), calendar.clone(), pool);
        Self { client, counters, desk, calendar }
    }

    fn next(&mut self, scope: &str) -> Result<u64> {
        let (counter, mut order) = (self.calendar.counter(Some(scope), self.client.now())?, None);
        loop {
            match self.desk.attempt(&counter, 1, &mut order, || ()) {
                Some(run) => return run.map(|run| run.first),
                None => self.turn()?,
            }
        }
    }

    fn turn(&mut self) -> Result<()> {
        run(self.counters.turn()).map(drop)
    }
}

fn next(store: &Rc<Script>, scope: &str) -> Result<u64> {
    Clerk::new(store, 1).next(scope)
}

#[test]
fn a_clock_that_goes_back_over_midnight_goes_on_with_the_earlier_day() {
    let store = series_store();
    let mut clerk = Clerk::new(&store, 1);
    assert_eq!(clerk.next("a").unwrap(), 1);
    store.pass(DAY_MS);
    assert_eq!(clerk.next("a").unwrap(), 1);
    clerk.client.offset_ms.set(-DAY_MS);
    assert_eq!(clerk.next("a").unwrap(), 2);
    clerk.client.offset_ms.set(DAY_MS);
    assert_fails(clerk.next("a"), ErrorKind::Clock, "date is ahead");
}

#[test]
fn one_lost_counter_stops_them_all_and_a_skip_moves_them_all() {
    let store = series_store();
    let (mut witness, operator) = (Clerk::new(&store, 10), store.client());
    assert_eq!(next(&store, "kept").unwrap(), 1);
    let backup = store.back_up();
    // More than it keeps receipts for.
    (0..40).for_each(|scope| assert_eq!(witness.next(&scope.to_string()).unwrap(), 1));
    store.fail_over(&backup);
    assert_stopped(witness.turn());
    store.pass(ROLL_CALL_MS);
    assert_stopped(next(&store, "kept"));
    assert_fails(operator.advance(AdvanceOptions::new().past(99)), ErrorKind::InvalidArgument, "--skip");
    assert_fails(operator.advance(AdvanceOptions::new().skip(9)), ErrorKind::InvalidArgument, "at least 10");

    assert!(operator.advance(AdvanceOptions::new().skip(100)).unwrap());
    assert_eq!(["kept", "0", "39"].map(|scope| witness.next(scope).unwrap()), [102, 101, 101]);
    store.pass(DAY_MS);
    assert_eq!(witness.next("0").unwrap(), 1);
}

#[test]
fn a_block_that_is_given_back_does_not_undo_a_skip() {
    for is_skipped_first in [true, false] {
        let store = series_store();
        let mut early = Clerk::new(&store, 1000);
        assert_eq!(early.next("a").unwrap(), 1);
        let backup = store.back_up();
        assert_eq!(next(&store, "a").unwrap(), 1001);
        store.fail_over(&backup);
        let skip = || store.client().advance(AdvanceOptions::new().skip(100)).unwrap();
        is_skipped_first.then(skip);
        run(early.counters.release()).unwrap();
        (!is_skipped_first).then(skip);
        store.pass(ROLL_CALL_MS);
        assert_eq!(next(&store, "a").unwrap(), 1101);
    }
}

#[test]
fn a_strict_series_stops_at_every_change_of_history() {
    let store = Script::with_pool(&Kind::Ticket, &settings().strict(true));
    store.fail_over(&store.back_up());
    assert_stopped(next(&store, "a"));
    store.pass(ROLL_CALL_MS);
    assert!(store.client().advance(AdvanceOptions::new().skip(0)).unwrap());
    assert_eq!(next(&store, "a").unwrap(), 1);
}

#[test]
fn a_generator_that_is_paused_anywhere_until_its_strict_series_is_advanced_is_not_stopped() {
    at_every_request(|count| {
        let store = Script::with_pool(&Kind::Ticket, &settings().strict(true));
        let (mut clerk, paused) = (Clerk::new(&store, 1), Rc::clone(&store));
        clerk.client.after_requests(count, move || {
            paused.fail_over(&paused.back_up());
            assert!(paused.client().advance(AdvanceOptions::new().skip(100)).unwrap());
            paused.pass(ROLL_CALL_MS);
        });
        let first = clerk.next("a");
        assert!(first.as_ref().err().is_none_or(|error| error.kind() != ErrorKind::Damaged), "{first:?}");
        let was_paused = clerk.client.was_interrupted();
        assert!(!was_paused || clerk.next("a").unwrap() > 100);
        was_paused
    });
}

#[test]
fn a_thread_that_sleeps_through_a_lossless_failover_invents_no_lost_number() {
    let store = series_store();
    let mut sibling = Clerk::new(&store, 1);
    let old_view = run(crate::protocol::history::look(&sibling.client)).unwrap();
    store.fail_over(&store.back_up());
    assert_fails(sibling.turn(), ErrorKind::Clock, "history changed");
    store.pass(ROLL_CALL_MS);
    assert_eq!(sibling.next("a").unwrap(), 1);

    run(testify(&sibling.client, &old_view, POOL)).unwrap();
    sibling.turn().unwrap();
    assert_eq!(sibling.next("a").unwrap(), 2);
}

#[test]
fn a_generator_that_sleeps_through_a_failover_hides_no_loss_from_a_late_witness() {
    let store = series_store();
    let fail_over = |store: &Rc<Script>, backup: &Records| {
        store.fail_over(backup);
        assert_fails(next(store, "a"), ErrorKind::Clock, "history changed");
        store.pass(ROLL_CALL_MS);
    };
    fail_over(&store, &store.back_up());
    let (mut sleeper, mut witness) = (Clerk::new(&store, 1), Clerk::new(&store, 1));
    let (backup, paused) = (store.back_up(), Rc::clone(&store));
    assert_eq!(witness.next("a").unwrap(), 1);
    sleeper.client.before("get counter/", move || {
        fail_over(&paused, &backup);
        assert_eq!(next(&paused, "a").unwrap(), 1);
    });
    assert_fails(sleeper.next("a"), ErrorKind::Store, "history changed");
    assert_stopped(witness.turn());
}

#[test]
fn a_number_that_a_move_overtakes_anywhere_is_void_or_copied() {
    at_every_request(|count| {
        let (here, there) = (series_store(), Rc::<Script>::default());
        let (mut clerk, [from, to]) = (Clerk::new(&here, 1), [&here, &there].map(Script::client));
        clerk.client.after_requests(count, move || assert!(from.move_to(&to).unwrap()));
        let (own, has_moved) = (clerk.next("a").ok(), clerk.client.was_interrupted());
        assert!(!has_moved || next(&there, "a").ok() > own);
        has_moved
    });
}

#[test]
fn a_series_that_is_created_again_goes_on_above_every_counter() {
    for (template, expected) in [("{yy}-{month}-{day}/{n:3}", [3, 1]), ("{year}-{n}", [3, 3])] {
        let store = series_store();
        assert_eq!([(); 2].map(|()| next(&store, "a").unwrap()), [1, 2]);
        assert!(store.client().retire().unwrap());
        assert!(store.client().create(POOL, &Kind::Ticket, &PoolOptions::new().template(template)).unwrap());
        assert_eq!(["a", "b"].map(|scope| next(&store, scope).unwrap()), expected, "{template}");
    }
}

#[test]
fn a_damaged_counter_spoils_its_own_scope_alone_and_keeps_the_series_from_leaving() {
    let store = series_store();
    next(&store, "bad").unwrap();
    store
        .records
        .borrow_mut()
        .iter_mut()
        .filter(|(key, _)| key.ends_with("/bad"))
        .for_each(|(_, text)| text.clear());
    assert_fails(next(&store, "bad"), ErrorKind::Damaged, "/bad");
    assert_fails(store.client().retire(), ErrorKind::Damaged, "/bad");
    assert_fails(store.client().move_to(&Rc::<Script>::default().client()), ErrorKind::Damaged, "/bad");
    assert_eq!(next(&store, "good").unwrap(), 1);
}

#[test]
fn a_give_back_that_failed_is_not_tried_again_and_called_done() {
    let store = series_store();
    let mut clerk = Clerk::new(&store, 10);
    clerk.next("a").unwrap();
    store.is_read_only.set(true);
    assert!(run(clerk.counters.release()).unwrap_err().is_lasting());
}
