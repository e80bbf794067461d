//! Tickets.

use idwell_pool::{ErrorKind, Kind, PoolOptions};

use crate::common::*;

#[test]
fn closing_leaves_no_gap() {
    let fixture = Fixture::tickets();
    let ids: Vec<_> =
        [1, 0, 16, 17, 32, 1000, 3].into_iter().flat_map(|n| take(&fixture.open(), n)).collect();
    assert_eq!(ids, Vec::from_iter(1..=1069));
    assert_eq!(fixture.store.pool("p").unwrap().next_ticket, Some(1070));
}

#[test]
fn a_give_back_never_goes_below_anothers_block() {
    let fixture = Fixture::tickets();
    let (first, second) = (fixture.open(), fixture.open());
    let mut ids = [take(&first, 3), take(&second, 3)].concat();
    first.close().unwrap();
    ids.extend([take(&fixture.open(), 100), take(&second, 100)].concat());
    assert!(are_distinct(ids));
}

#[test]
fn racing_generators_share_no_ticket() {
    let fixture = Fixture::tickets();
    assert!(are_distinct(on_threads(3, || take(&fixture.open_with(patient().block(10)), 100))));
}

#[test]
fn a_block_of_one_orders_all_generators() {
    let fixture = Fixture::tickets();
    let generators = [(); 3].map(|()| fixture.open_with(patient().block(1)));
    assert_eq!([0, 0, 1, 2, 1, 0, 2, 2].map(|which| next(&generators[which])), [1, 2, 3, 4, 5, 6, 7, 8]);
    let mut ids = on_threads(4, || take(&generators[0], 5));
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(9..29));
}

#[test]
fn tickets_end_with_63_bits() {
    let last = i64::MAX as u64;
    for options in [patient(), patient().block(1)] {
        let fixture = Fixture::new(Kind::Ticket, PoolOptions::new().past(last - 2));
        let generator = fixture.open_with(options);
        assert_eq!(take(&generator, 2), [last - 1, last]);
        assert_eq!(generator.generate().unwrap_err().kind(), ErrorKind::Exhausted);
    }
}

#[test]
fn a_running_generator_follows_an_advance_at_its_next_block() {
    let fixture = Fixture::tickets();
    let generator = fixture.open_with(patient().block(10));
    assert_eq!(next(&generator), 1);
    assert_eq!(fixture.store.advance("p", None).unwrap_err().kind(), ErrorKind::InvalidArgument);
    fixture.store.advance("p", Some(5000)).unwrap();
    let ids = take(&generator, 12);
    assert!(rises(&ids));
    assert_eq!(ids.into_iter().find(|&id| id > 10), Some(5001));
}

#[test]
fn a_store_gone_backwards_halts_the_generator_until_an_advance() {
    let fixture = Fixture::tickets();
    let generator = fixture.open_with(patient().block(10));
    assert_eq!(next(&generator), 1);
    fixture.sql("DELETE FROM idwell WHERE key = 'slot/p/0'");
    let error = (2..=11)
        .find_map(|expected| generator.generate().map(|id| assert_eq!(u64::from(id), expected)).err());
    assert!(
        error.is_some_and(
            |error| error.kind() == ErrorKind::Damaged && error.to_string().contains("backwards")
        )
    );

    fixture.store.advance("p", Some(100)).unwrap();
    eventually(|| generator.health().ready.is_ok());
    assert_eq!(next(&generator), 101);
}
