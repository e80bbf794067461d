//! Series: numbers that are text, with a counter for each scope and period.

use idwell_pool::{AdvanceOptions, ErrorKind, Kind, OpenOptions, PoolOptions, Series, Timestamp};

use crate::common::*;

fn with_template(template: &str) -> Fixture {
    Fixture::new(Kind::Ticket, PoolOptions::new().template(template))
}

fn open(fixture: &Fixture, options: OpenOptions) -> Series {
    fixture.store.open_series("p", &options).unwrap()
}

/// The next number of a series whose template is `{n}`.
fn number(series: &Series, scope: &str) -> u64 {
    series.generate(Some(scope)).unwrap().parse().unwrap()
}

#[test]
fn each_scope_counts_from_one_in_order_across_generators_and_stays_text() {
    let fixture = with_template("{scope}-{n:2}");
    let both = [(); 2].map(|()| open(&fixture, patient()));
    let longest = "é".repeat(32);
    for scope in ["a", "A", "a/", "a/b", "~61", "{n}", "%'\"\\ ", &longest] {
        let numbers = [0, 1, 0].map(|which| both[which].generate(Some(scope)).unwrap());
        assert_eq!(numbers, ["01", "02", "03"].map(|number| format!("{scope}-{number}")));
    }
    assert_eq!(both[1].batch(Some("a"), 97).unwrap()[95..], ["a-99", "a-100"]);
    for scope in [None, Some(""), Some("a\n"), Some(&*format!("{longest}a"))] {
        assert_eq!(both[0].generate(scope).unwrap_err().kind(), ErrorKind::InvalidArgument, "{scope:?}");
    }
}

#[test]
fn the_date_is_that_of_the_pools_zone() {
    // These two never have the same date.
    for hours in [-12, 14] {
        let options =
            PoolOptions::new().template("{year}-{month}-{day}/{n}").time_zone(format!("{hours:+03}:00"));
        let fixture = Fixture::new(Kind::Ticket, options);
        let zone = jiff::tz::offset(hours).to_time_zone();
        let first = || format!("{}/1", zone.to_datetime(Timestamp::now().to_jiff().unwrap()).date());
        let (before, number) = (first(), open(&fixture, patient()).generate(None).unwrap());
        assert!(number == before || number == first(), "{number}");
    }
}

#[test]
fn a_series_and_a_plain_pool_do_not_open_as_each_other() {
    assert_eq!(with_template("{n}").store.open("p").unwrap_err().kind(), ErrorKind::InvalidArgument);
    let plain = Fixture::tickets().store.open_series("p", &patient());
    assert_eq!(plain.unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn racing_callers_share_no_number_and_leave_no_gap() {
    let fixture = with_template("{n}");
    let shared = open(&fixture, patient());
    let mut numbers = on_threads(4, || {
        let own = open(&fixture, patient());
        (0..10).flat_map(|_| [number(&own, "a"), number(&shared, "a")]).collect()
    });
    numbers.sort_unstable();
    assert_eq!(numbers, Vec::from_iter(1..=80));
}

#[test]
fn closing_gives_each_block_back_unless_another_stands_above_it() {
    let fixture = with_template("{n}");
    let (blocks, single) = (open(&fixture, patient().block(10)), open(&fixture, patient()));
    assert_eq!([number(&blocks, "a"), number(&blocks, "b"), number(&single, "b")], [1, 1, 11]);
    blocks.close().unwrap();
    assert_eq!(blocks.generate(Some("a")).unwrap_err().kind(), ErrorKind::Closed);
    assert_eq!([number(&single, "a"), number(&single, "b")], [2, 12]);
}

#[test]
fn a_block_that_is_given_back_does_not_undo_a_skip() {
    let fixture = with_template("{n}");
    let holder = open(&fixture, patient().block(1000));
    assert_eq!(number(&holder, "a"), 1);
    fixture.store.advance_with("p", &AdvanceOptions::new().skip(100)).unwrap();
    holder.close().unwrap();
    assert_eq!(number(&open(&fixture, patient()), "a"), 1101);
}

#[test]
fn a_task_awaits_its_numbers() {
    let fixture = with_template("{n}");
    let series = open(&fixture, patient());
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        assert_eq!(series.batch_async(None, 2).await.unwrap(), ["1", "2"]);
        assert_eq!(series.generate_async(None).await.unwrap(), "3");
    });
}

#[test]
fn a_lost_or_damaged_counter_is_never_started_again() {
    let fixture = with_template("{n}");
    let series = open(&fixture, patient());
    assert_eq!(["a", "a", "b", "c"].map(|scope| number(&series, scope)), [1, 2, 1, 1]);
    let refusal = |scope| series.generate(Some(scope)).unwrap_err().kind();

    fixture.sql("UPDATE idwell SET value = 'junk' WHERE key = 'counter/p/0/c'");
    assert_eq!(fixture.store.retire("p").unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!((refusal("c"), number(&series, "b")), (ErrorKind::Damaged, 2));

    // A loss stops every counter, and a skip moves every one, stored or not.
    fixture.sql("DELETE FROM idwell WHERE key = 'counter/p/0/a'");
    assert_eq!([refusal("a"), refusal("b")], [ErrorKind::Damaged; 2]);
    let skip = |count| fixture.store.advance_with("p", &AdvanceOptions::new().skip(count));
    assert_eq!(skip(1).unwrap_err().kind(), ErrorKind::InvalidArgument);
    skip(100).unwrap();
    eventually(|| series.health().ready.is_ok());
    assert_eq!(["a", "b", "new"].map(|scope| number(&series, scope)), [101, 103, 101]);
}

#[test]
fn created_again_each_counter_goes_on_or_with_other_periods_all_start_above_the_highest() {
    let fixture = with_template("{n}");
    let series = open(&fixture, patient().block(10));
    assert_eq!([number(&series, "a"), series.batch(Some("b"), 50).unwrap().len() as u64], [1, 50]);
    let again = |template: &str| {
        fixture.store.retire("p").unwrap();
        assert_eq!(fixture.store.open_series("p", &patient()).unwrap_err().kind(), ErrorKind::NotFound);
        fixture.store.create("p", &Kind::Ticket, &PoolOptions::new().template(template)).unwrap();
        let series = open(&fixture, patient());
        ["a", "b", "c"].map(|scope| series.generate(Some(scope)).unwrap())
    };
    assert_eq!(again("N{n}"), ["N11", "N51", "N1"]);
    assert!(again("{n}/{year}").iter().all(|number| number.starts_with("52/")));
    assert_eq!(series.generate(Some("b")).unwrap_err().kind(), ErrorKind::Conflict);
}
