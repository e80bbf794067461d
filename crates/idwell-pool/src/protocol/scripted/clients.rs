//! Spans that servers reserve for clients. Every request goes to a new server, which remembers nothing.

use super::snowflakes::{BAR_MS, Holder, flake_store};
use super::*;
use crate::protocol::remote::token::with_checksum;
use crate::protocol::remote::{self, LentSpan, SpanRequest};
use crate::protocol::roll_call;

fn request(old: Option<&LentSpan>) -> SpanRequest {
    SpanRequest { token: old.map(|span| span.token.clone()), ..SpanRequest::default() }
}

fn reserve(server: &Client, request: &SpanRequest) -> Result<LentSpan> {
    run(remote::reserve(server, server.script.client().pool(), request))
}

fn claim(store: &Rc<Script>) -> LentSpan {
    reserve(&store.client(), &request(None)).unwrap()
}

fn renew(store: &Rc<Script>, span: &LentSpan) -> Result<LentSpan> {
    reserve(&store.client(), &request(Some(span)))
}

fn release(store: &Rc<Script>, token: &str, last: i64) -> Result<()> {
    run(remote::release(&store.client(), store.client().pool(), token, last as u64))
}

/// A token with the part at `index` replaced, and a checksum that fits.
fn forge(span: &LentSpan, index: usize, value: impl ToString) -> LentSpan {
    let mut parts: Vec<_> = span.token.split('.').map(String::from).collect();
    parts[index] = value.to_string();
    parts.pop();
    LentSpan { token: with_checksum(&parts.join(".")), ..span.clone() }
}

const START_PART: usize = 6;
const END_PART: usize = 7;
const ERA_PART: usize = 10;

#[test]
fn a_span_is_renewed_from_any_of_its_tokens_and_never_shrinks() {
    let store = flake_store();
    let first = claim(&store);
    store.pass(10_000);
    let second = renew(&store, &first).unwrap();
    assert_eq!((second.is_renewal, second.start - START, second.end - START), (true, 0, 40_000));
    let late = SpanRequest { offset_ns: -9_000_000_000, ..request(Some(&first)) };
    assert_eq!(reserve(&store.client(), &late).unwrap().end - START, 31_000);
    assert_eq!(store.slot().end as i64, second.end);
}

#[test]
fn a_release_stays_between_the_start_and_the_end_whatever_the_client_says() {
    for (last, end) in [(0, 0), (START + 7, 8), (START + 9_000_000, 30_000)] {
        let store = flake_store();
        release(&store, &claim(&store).token, last).unwrap();
        assert_eq!((store.slot().end as i64 - START, store.slot().holder), (end, None));
    }
    for (part, value, last, end) in [(START_PART, 5, 0, 0), (END_PART, 2 * START, START + 9_000_000, 30_000)]
    {
        let store = flake_store();
        release(&store, &forge(&claim(&store), part, value).token, last).unwrap();
        assert_eq!(store.slot().end as i64 - START, end);
    }
}

#[test]
fn an_edited_token_takes_no_slot_reserves_no_further_and_advances_no_pool() {
    let store = flake_store();
    let (span, before) = (claim(&store), store.client().pool().record);
    assert_eq!(renew(&store, &forge(&span, END_PART, 2 * START)).unwrap().end, span.end);
    release(&store, &span.token, 0).unwrap();
    let _successor = Holder::claimed(&store);
    assert_fails(renew(&store, &forge(&span, ERA_PART, "00")), ErrorKind::Busy, "is full");
    assert_eq!(store.client().pool().record, before);
}

#[test]
fn a_release_by_an_earlier_token_of_the_same_holder_is_no_sign_of_a_loss() {
    let store = flake_store();
    let (first, before) = (claim(&store), store.client().pool().record);
    store.pass(1000);
    let second = renew(&store, &forge(&first, END_PART, 0)).unwrap();
    release(&store, &first.token, 0).unwrap();
    assert!(!renew(&store, &second).unwrap().is_renewal);
    assert_eq!(store.client().pool().record, before);
}

#[test]
fn no_edit_to_a_token_panics_and_damage_is_refused() {
    let store = flake_store();
    let span = claim(&store);
    for index in 0..span.token.split('.').count() - 1 {
        for value in
            ["", "0", "-", "1-", "a-9223372036854775807", "9223372036854775807", "18446744073709551615", "é"]
        {
            let forged = forge(&span, index, value);
            assert!(
                renew(&store, &forged)
                    .ok()
                    .is_none_or(|got| got.start >= span.start && got.end <= span.end + 10_000)
            );
        }
    }
    for cut in 0..span.token.len() {
        let damaged = format!("{}{}", &span.token[..cut], &span.token[cut + 1..]);
        assert_fails(release(&store, &damaged, 0), ErrorKind::InvalidArgument, "damaged");
    }
    assert_fails(renew(&store, &forge(&span, 0, 2)), ErrorKind::NewerFormat, "newer server");
    assert_fails(renew(&store, &forge(&span, 1, "b")), ErrorKind::InvalidArgument, "for pool \"b\"");
    assert_fails(
        renew(&store, &forge(&span, ERA_PART, "0".repeat(512))),
        ErrorKind::InvalidArgument,
        "damaged",
    );
}

#[test]
fn a_renewal_that_its_own_release_overtook_is_no_sign_of_a_loss() {
    for has_successor in [false, true] {
        let store = flake_store();
        let (span, before) = (claim(&store), store.client().pool().record);
        release(&store, &span.token, START + 5).unwrap();
        let successor = has_successor.then(|| Holder::claimed(&store));
        let late = renew(&store, &span).ok();
        assert_eq!(
            late.map(|late| (late.is_renewal, late.start - START)),
            successor.is_none().then_some((false, 6))
        );
        assert_eq!(store.client().pool().record, before);
    }
}

#[test]
fn a_renewal_that_finds_its_span_lost_unannounced_advances_the_pool_once() {
    for renewals in 0..2 {
        let store = flake_store();
        let (mut backup, mut span) = (store.back_up(), claim(&store));
        for _ in 0..renewals {
            backup = store.back_up();
            store.pass(10_000);
            span = renew(&store, &span).unwrap();
        }
        store.records.replace(backup);
        assert_fails(renew(&store, &span), ErrorKind::Clock, "it was advanced");
        let advanced = store.client().pool().record;
        store.pass(1000);
        assert_fails(renew(&store, &span), ErrorKind::Clock, "it was advanced");
        assert_eq!(store.client().pool().record, advanced);
    }
}

#[test]
fn after_a_failover_a_client_with_time_left_goes_on_and_any_other_waits_for_the_bar() {
    for (elapsed, goes_on) in [(19_000, true), (21_000, false)] {
        let store = flake_store();
        let (backup, span) = (store.back_up(), claim(&store));
        store.pass(elapsed);
        store.fail_over(&backup);
        if goes_on {
            assert!(renew(&store, &span).unwrap().is_renewal);
            assert_eq!(store.slot().end as i64 - START, elapsed + 30_000);
        } else {
            assert_fails(renew(&store, &span), ErrorKind::Clock, "history changed");
            store.pass(BAR_MS);
            assert_eq!(renew(&store, &span).unwrap().start - START, elapsed + BAR_MS);
        }
    }
}

#[test]
fn a_token_from_before_its_span_was_written_over_another_gives_back_none_of_that_ones_ticks() {
    let store = flake_store();
    let earlier = claim(&store);
    let backup = store.back_up();
    release(&store, &earlier.token, START).unwrap();
    let span = claim(&store);
    store.fail_over(&backup);
    renew(&store, &span).unwrap();
    release(&store, &span.token, START + 2).unwrap();
    assert_eq!((store.slot().end as i64, store.slot().holder), (earlier.end, None));
}

#[test]
fn a_late_renewal_written_over_a_generator_does_not_make_it_advance_the_pool() {
    let store = flake_store();
    let (span, before) = (claim(&store), store.client().pool().record);
    release(&store, &span.token, START).unwrap();
    let mut successor = Holder::claimed(&store);
    store.fail_over(&store.back_up());
    successor.turn().unwrap();
    renew(&store, &span).unwrap();
    assert_fails(successor.turn(), ErrorKind::Clock, "history changed");
    assert_eq!(store.client().pool().record, before);
}

#[test]
fn two_late_renewals_after_a_failover_and_a_release_do_not_advance_the_pool() {
    let store = flake_store();
    let (first, before) = (claim(&store), store.client().pool().record);
    store.fail_over(&store.back_up());
    store.pass(10_000);
    let second = renew(&store, &first).unwrap();
    release(&store, &second.token, START).unwrap();
    reserve(&store.client(), &SpanRequest { offset_ns: -2_000_000_000, ..request(Some(&first)) }).unwrap();
    assert_fails(renew(&store, &second), ErrorKind::Clock, "history changed");
    assert_eq!(store.client().pool().record, before);
}

#[test]
fn a_span_passes_between_servers_that_keep_a_history_and_those_that_do_not() {
    let store = flake_store();
    let mut span = claim(&store);
    for is_lossless in [true, false, true] {
        store.pass(10_000);
        span = reserve(&Client { is_lossless, ..store.client() }, &request(Some(&span))).unwrap();
        assert!(span.is_renewal);
    }
}

#[test]
fn a_client_keeps_its_slot_through_an_alteration() {
    let store = Script::with_pool(&"twitter".parse().unwrap(), &PoolOptions::new());
    let span = claim(&store);
    store.client().alter(AlterOptions::new().window(Duration::from_secs(60))).unwrap();
    let later = renew(&store, &span).unwrap();
    assert_eq!((later.base, later.end - span.end), (span.base, 30_000));
}

#[test]
fn the_old_span_stays_reserved_when_the_reply_to_a_claim_after_an_alteration_is_lost() {
    at_every_request(|count| {
        let store = flake_store();
        let span = claim(&store);
        store.client().alter(AlterOptions::new().window(Duration::from_secs(1))).unwrap();
        let server = store.client();
        let (is_cut_off, mender) = (Rc::clone(&server.is_cut_off), server.clone());
        server.after_requests(count, move || {
            is_cut_off.set(true);
            mender.after_requests(0, move || is_cut_off.set(false));
        });
        let outcome = reserve(&server, &request(Some(&span)));
        assert_eq!(store.slot().end as i64, span.end);
        assert_eq!(renew(&store, &span).unwrap().end - START, 1000);
        release(&store, &span.token, START + 9).unwrap();
        assert_eq!((store.slot().end as i64 - START, store.slot().holder), (10, None));
        outcome.is_err()
    });
}

#[test]
fn a_claim_whose_acknowledgement_was_lost_is_withdrawn() {
    let store = flake_store();
    store.loses_next_acknowledgement.set(true);
    assert_fails(reserve(&store.client(), &request(None)), ErrorKind::Store, "no answer");
    assert_eq!(claim(&store).start, START);
}

#[test]
fn a_clients_clock_is_held_to_the_stores_and_its_last_tick_to_the_cap() {
    let store = flake_store();
    for offset_ns in
        [-10_001_000_000, 10_001_000_000, i128::from(i64::MIN) * 1_000_000, i128::from(i64::MAX) * 1_000_000]
    {
        assert_fails(
            reserve(&store.client(), &SpanRequest { offset_ns, ..request(None) }),
            ErrorKind::Clock,
            "the store's",
        );
    }
    let far = |old| SpanRequest { last: START as u64 + 9_000_000, ..request(old) };
    assert_fails(reserve(&store.client(), &far(None)), ErrorKind::Clock, "behind the IDs");
    let span = claim(&store);
    assert_eq!(reserve(&store.client(), &far(Some(&span))).unwrap().end - START, 50_001);
}

#[test]
fn the_server_that_lent_a_block_is_its_witness() {
    let store = ticket_store();
    let (server, backup) = (store.client(), store.back_up());
    assert_eq!((server.lend(100).unwrap(), server.lend(100).unwrap()), (1..101, 101..201));
    store.fail_over(&backup);
    run(roll_call::answer(&server)).unwrap();
    store.pass(60_000);
    assert_fails(store.client().lend(100), ErrorKind::Damaged, "lost");
    assert_eq!(store.slot().end, 201);
}
