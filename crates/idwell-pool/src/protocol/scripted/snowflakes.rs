//! Snowflakes on a store that forgets. The pool has one slot, ticks of 1 ms, a window of 30 s and a drift of 10 s.

use idwell::internal::issuing::{Gate, Pins};

use super::*;
use crate::protocol::lease::Lease;

/// How far past a change of history the bar is: a window, three drifts and a tick.
pub(super) const BAR_MS: i64 = 60_001;
pub(super) const DRIFT_MS: i64 = 10_000;

pub(super) struct Holder {
    pub(super) client: Client,
    lease: Lease<Client>,
    gate: Arc<Gate>,
}

pub(super) fn flake_store() -> Rc<Script> {
    Script::with_pool(&"time:42,sequence:1,epoch=0".parse().unwrap(), &PoolOptions::new())
}

impl Holder {
    pub(super) fn new(store: &Rc<Script>) -> Self {
        let (client, pool) = (store.client(), store.client().pool());
        let layout = pool.layout.clone().unwrap();
        let gate = Arc::new(Gate::new(&layout, DRIFT_MS, false));
        Self {
            lease: Lease::new(client.clone(), Arc::clone(&gate), pool, layout, Pins::default()),
            client,
            gate,
        }
    }

    pub(super) fn claimed(store: &Rc<Script>) -> Self {
        let mut holder = Self::new(store);
        holder.turn().unwrap();
        holder
    }

    pub(super) fn turn(&mut self) -> Result<Duration> {
        run(self.lease.turn())
    }

    /// Issues an ID, and returns its time in milliseconds from the start.
    pub(super) fn issue(&self) -> Option<i64> {
        let now = (self.client.now().unix_ns() / 1_000_000) as i64;
        let plan = self.gate.plan(self.gate.read(), now, 1, true).ok()?;
        self.gate.commit(plan).map(|run| (run.first >> 1) as i64 - START)
    }

    pub(super) fn end(&self) -> Option<i64> {
        self.lease.report().span.map(|(_, end)| end - START)
    }
}

fn stored_end(store: &Script) -> i64 {
    store.slot().end as i64 - START
}

#[test]
fn a_newcomer_starts_at_the_bar_once_both_clocks_are_within_a_drift_of_it() {
    for offset in [-5000, 5000] {
        let store = flake_store();
        store.fail_over(&store.back_up());
        let mut newcomer = Holder::new(&store);
        newcomer.client.offset_ms.set(offset);
        let wait = BAR_MS - DRIFT_MS - offset.min(0);
        assert_eq!(newcomer.turn().unwrap_err().retry_after(), Some(Duration::from_millis(wait as u64)));
        store.pass(wait - 1);
        assert_fails(newcomer.turn(), ErrorKind::Clock, "history changed");
        store.pass(1);
        newcomer.turn().unwrap();
        assert_eq!(newcomer.issue(), Some(BAR_MS));
    }
}

#[test]
fn no_span_ends_past_the_cap_whatever_its_holders_clock_does() {
    let store = flake_store();
    let mut holder = Holder::claimed(&store);
    let clock = Rc::clone(&holder.client.offset_ms);
    holder.client.before("get slot/", move || clock.set(3_600_000));
    holder.turn().unwrap();
    assert_eq!((holder.end(), holder.issue()), (Some(BAR_MS - DRIFT_MS), None));

    let store = flake_store();
    let mut newcomer = Holder::new(&store);
    let clock = Rc::clone(&newcomer.client.offset_ms);
    newcomer.client.before("get slot/", move || clock.set(3_600_000));
    assert_fails(newcomer.turn(), ErrorKind::Clock, "clock moved");
    assert_eq!(store.slot().end, 0);
}

#[test]
fn a_slot_lapses_only_when_the_stores_clock_agrees() {
    let store = flake_store();
    Holder::claimed(&store);
    let mut newcomer = Holder::new(&store);
    newcomer.client.offset_ms.set(5000);
    store.pass(29_999);
    assert_fails(newcomer.turn(), ErrorKind::Busy, "full");
    store.pass(1);
    newcomer.turn().unwrap();
}

/// A store that has gone back to a former holder's span, which ends at 30 s, and the holder since 1 s.
fn after_a_lost_handover() -> (Rc<Script>, Holder, Holder) {
    let store = flake_store();
    let (mut former, backup) = (Holder::claimed(&store), store.back_up());
    run(former.lease.release()).unwrap();
    store.pass(1000);
    let holder = Holder::claimed(&store);
    store.fail_over(&backup);
    (store, former, holder)
}

#[test]
fn a_running_holder_writes_itself_back_and_does_not_pause() {
    let (store, _, mut holder) = after_a_lost_handover();
    store.pass(19_999);
    holder.turn().unwrap();
    assert_eq!((holder.issue(), holder.end(), stored_end(&store)), (Some(20_999), Some(50_999), 50_999));
    assert!(holder.lease.report().history_changed.is_some());
}

#[test]
fn a_holder_with_no_more_than_a_drift_left_is_a_newcomer() {
    let (store, _, mut holder) = after_a_lost_handover();
    store.pass(20_000);
    assert_fails(holder.turn(), ErrorKind::Clock, "history changed");
    assert_eq!(holder.issue(), None);
}

#[test]
fn a_lapsed_holder_does_not_renew_the_record_that_the_store_went_back_to() {
    let store = flake_store();
    let (mut lapsed, backup) = (Holder::claimed(&store), store.back_up());
    store.pass(30_000);
    assert_eq!(Holder::claimed(&store).issue(), Some(30_000));
    store.fail_over(&backup);
    assert_fails(lapsed.turn(), ErrorKind::Clock, "history changed");
    assert_eq!(lapsed.issue(), None);
}

#[test]
fn a_holder_that_is_paused_after_its_look_does_not_write_over_a_newcomer() {
    let (store, _, mut holder) = after_a_lost_handover();
    let later = Rc::clone(&store);
    holder.client.before("get slot/", move || {
        later.pass(BAR_MS);
        Holder::claimed(&later);
    });
    holder.turn().unwrap_err();
    assert_eq!((holder.issue(), stored_end(&store)), (None, 1000 + BAR_MS + 30_000));
}

#[test]
fn neither_a_write_back_nor_its_release_lowers_the_end_that_was_found() {
    let store = flake_store();
    let mut holder = Holder::claimed(&store);
    let mut backup = store.back_up();
    backup.insert(record::slot_key(POOL, 0), Slot::new(START as u64 + 45_000, None).text.unwrap());
    store.fail_over(&backup);
    holder.turn().unwrap();
    assert_eq!((holder.end(), stored_end(&store)), (Some(30_000), 45_000));
    run(holder.lease.release()).unwrap();
    assert_eq!((store.slot().holder, stored_end(&store)), (None, 45_000));
}

#[test]
fn a_claim_or_a_renewal_counts_only_if_the_history_is_the_same_after_it() {
    for is_renewal in [false, true] {
        let store = flake_store();
        let mut holder = if is_renewal { Holder::claimed(&store) } else { Holder::new(&store) };
        let (backup, failing) = (store.back_up(), Rc::clone(&store));
        store.pass(30_000);
        assert_eq!(Holder::claimed(&store).issue(), Some(30_000));
        holder.client.before("get slot/", move || failing.fail_over(&backup));
        assert_fails(holder.turn(), ErrorKind::Store, "history changed during");
        assert_eq!(holder.issue(), None);
    }
}

#[test]
fn a_failover_in_the_middle_of_a_turn_does_not_cost_a_running_holder_its_span() {
    let store = flake_store();
    let (backup, failing) = (store.back_up(), Rc::clone(&store));
    let mut holder = Holder::claimed(&store);
    holder.client.before("get slot/", move || failing.fail_over(&backup));
    assert_fails(holder.turn(), ErrorKind::Store, "history changed during");
    holder.turn().unwrap();
    assert_eq!(holder.issue(), Some(0));
}

#[test]
fn a_holder_that_sees_the_store_go_back_under_one_history_advances_the_pool() {
    for is_overtaken in [false, true] {
        let store = flake_store();
        let backup = store.back_up();
        let mut holder = Holder::claimed(&store);
        store.records.replace(backup);
        store.pass(1000);
        if is_overtaken {
            Holder::claimed(&store);
        }
        assert_fails(holder.turn(), ErrorKind::Clock, "was advanced");
        assert_fails(Holder::new(&store).turn(), ErrorKind::Clock, "was advanced");
    }
}

#[test]
fn a_pause_that_no_advance_explains_names_the_clock() {
    let store = flake_store();
    store.client().advance(AdvanceOptions::new()).unwrap();
    store.pass(-86_400_000);
    assert_fails(Holder::new(&store).turn(), ErrorKind::Clock, "correct the clock");
}

#[test]
fn an_advance_reaches_the_bar_from_now_and_past_the_id_as_well() {
    for (past_ms, first) in [(0, BAR_MS), (100_000, 100_001)] {
        let store = flake_store();
        let options = AdvanceOptions::new().past(((START + past_ms) as u64) << 1);
        assert!(store.client().advance(options.clone()).unwrap());
        assert!(!store.client().advance(options).unwrap());
        let mut newcomer = Holder::new(&store);
        let pause = newcomer.turn().unwrap_err();
        assert!(!format!("{pause:#}").contains("clock"), "{pause:#}");
        store.pass(pause.retry_after().unwrap().as_millis() as i64);
        newcomer.turn().unwrap();
        assert_eq!(newcomer.issue(), Some(first));
    }
}
