//! What an audit finds, and what it must not.

use std::time::Duration;

use idwell::audit::{Audit, Auditor, Rounding, RowOrder};
use idwell::{Id, Kind, Maker, MakerOptions, Seeded};

use crate::at;

/// 2025-05-26 in Discord's ticks.
const START: u64 = 328_147_200_000;

fn audit<T: ToString>(kind: &str, cells: impl IntoIterator<Item = T>) -> Audit {
    let mut auditor = Auditor::new(kind.parse().unwrap()).unwrap();
    cells.into_iter().for_each(|cell| auditor.push(&cell.to_string()).unwrap());
    auditor.finish(at("2026-01-01"))
}

fn id(ms: u64, worker: u64, sequence: u64) -> u64 {
    (START + ms) << 22 | worker << 17 | sequence
}

fn scramble(number: u64) -> u64 {
    let mixed = (number + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 16
}

fn shuffled<T: Clone>(ids: &[T]) -> Vec<T> {
    let mut places: Vec<_> = (0..ids.len()).collect();
    places.sort_by_key(|&place| scramble(place as u64));
    places.into_iter().map(|place| ids[place].clone()).collect()
}

/// Eight workers in turn. Worker 5's clock is set back by two seconds at row 2,006.
fn stepped() -> Vec<u64> {
    let late = |row| if row % 8 == 5 && row >= 2005 { 2000 } else { 0 };
    (0..4000).map(|row| id(row * 3 - late(row), row % 8, row % 4096)).collect()
}

fn seeded(kind: &Kind, seed: u64, count: u64, over_s: Option<u64>) -> Vec<Id> {
    let options =
        MakerOptions::new().at(at(if kind.to_string() == "baidu" { "2020-01-01" } else { "2025-06-01" }));
    Seeded::new(kind, &options, seed, count, over_s.map(Duration::from_secs)).unwrap().collect()
}

fn worker(node: &[(String, u128)]) -> u128 {
    node[0].1
}

#[test]
fn duplicates_are_listed_with_their_rows_and_node() {
    let mut ids: Vec<_> = (0..70_000).map(|row| id(row, row % 8, 0)).collect();
    ids.extend([ids[3], ids[69_000], ids[3]]);
    let found = audit("discord", ids);
    assert_eq!((found.duplicates, found.steps, found.has_findings()), (3, 0, true));
    let first = &found.duplicate_ids[0];
    assert_eq!((first.count, &first.rows[..], worker(&first.node)), (3, &[4, 70_001, 70_003][..], 3));
}

fn kinds_with_many_ids() -> impl Iterator<Item = Kind> {
    Kind::built_in()
        .filter(|kind| !kind.is_only_read() && !matches!(kind, Kind::Nil | Kind::Max | Kind::Snowflake))
}

#[test]
fn every_kind_has_its_duplicate_found_and_written_as_it_came() {
    for kind in kinds_with_many_ids() {
        let mut ids = seeded(&kind, 1, 300, Some(86_400));
        ids.push(ids[7]);
        let found = audit(&kind.to_string(), &ids);
        assert_eq!((found.invalid, found.duplicates, found.duplicate_ids[0].id), (0, 1, ids[7]), "{kind}");
    }
}

#[test]
fn clean_ids_of_every_kind_raise_no_alarm_alone_joined_or_shuffled() {
    for kind in kinds_with_many_ids() {
        let alone = seeded(&kind, 1, 3000, Some(86_400));
        let mut exports = vec![shuffled(&alone), alone.iter().rev().copied().collect(), alone.clone()];
        exports.push(seeded(&kind, 3, 3000, None));
        if kind != Kind::Ticket {
            exports.push([alone, seeded(&kind, 2, 3000, Some(86_400))].concat());
        }
        for (place, ids) in exports.into_iter().enumerate() {
            let found = audit(&kind.to_string(), ids);
            assert!(!found.has_findings(), "{kind}, export {place}: {:?}", (found.order, found.steps));
        }
    }
}

#[test]
fn freshly_made_ids_raise_no_alarm() {
    for name in ["v1", "v4", "v6", "v7", "objectid", "xid", "ulid", "ksuid"] {
        let kind: Kind = name.parse().unwrap();
        let (mut maker, mut auditor) =
            (Maker::new(&kind, &MakerOptions::new()).unwrap(), Auditor::new(kind).unwrap());
        (0..5000).for_each(|_| auditor.push(&maker.generate().unwrap().to_string()).unwrap());
        assert!(!auditor.finish(idwell::Timestamp::now()).has_findings(), "{name}");
    }
}

#[test]
fn a_clock_step_is_laid_to_its_node() {
    let found = audit("discord", stepped());
    let [step] = &found.backward_steps[..] else { panic!("{:?}", found.backward_steps) };
    assert_eq!((step.row, step.previous_row, step.by.as_millis(), worker(&step.node)), (2006, 1998, 1976, 5));
    assert_eq!((found.order, found.nodes, found.activity[0].is_shared), (RowOrder::Arrival, 8, false));
    assert_eq!(found.activity[0].timeline.iter().sum::<u64>(), 500);
}

#[test]
fn a_lone_nodes_step_is_found() {
    let found = audit("discord", (0..1000).map(|row| id(row * 2 - if row >= 500 { 301 } else { 0 }, 1, 0)));
    assert_eq!((found.steps, found.backward_steps[0].row), (1, 501));
}

#[test]
fn an_object_ids_step_is_laid_to_its_process() {
    let second = |row: u64| 1_750_000_000 + row / 10 - if row % 3 == 1 && row > 300 { 20 } else { 0 };
    let found =
        audit("objectid", (0..600).map(|row| format!("{:08x}{:010x}{row:06x}", second(row), row % 3)));
    assert_eq!(
        (found.steps, found.backward_steps[0].row, worker(&found.backward_steps[0].node)),
        (1, 302, 1)
    );
}

#[test]
fn clocks_that_differ_between_nodes_are_no_fault() {
    let found = audit("discord", (0..4000).map(|row| id(row + (7 - row % 8) * 60_000, row % 8, 0)));
    assert_eq!((found.order, found.has_findings()), (RowOrder::Arrival, false));
}

#[test]
fn processes_that_held_one_node_in_turn_may_be_joined_in_any_order() {
    let turns = [2, 0, 3, 1].into_iter().flat_map(|turn| (0..100).map(move |ms| id(turn * 100 + ms, 4, 0)));
    let found = audit("discord", turns);
    assert_eq!((found.order, found.has_findings()), (RowOrder::Joined, false));
}

#[test]
fn two_processes_on_one_node_are_told_by_their_clocks_or_their_repeats() {
    let two_clocks = (0..4000).map(|row| id(row * 2 + if row % 16 == 3 { 51 } else { 0 }, row % 8, 0));
    let one_clock = (0..4000).flat_map(|row| vec![id(row, row % 8, 0); 1 + usize::from(row % 80 == 3)]);
    for found in [audit("discord", two_clocks), audit("discord", one_clock)] {
        let shared = found.activity.iter().filter(|one| one.is_shared).map(|one| worker(&one.node));
        assert_eq!(shared.collect::<Vec<_>>(), [3]);
    }
}

#[test]
fn a_step_that_only_repeats_ids_is_not_taken_for_a_second_process() {
    let late = |row| if row % 8 == 5 && row >= 2005 { 800 } else { 0 };
    let found = audit("discord", (0..4000).map(|row| id(row - late(row), row % 8, 0)));
    let node = &found.activity[0];
    assert_eq!((worker(&node.node), node.duplicates, node.is_shared), (5, 100, false));
}

#[test]
fn an_export_made_twice_over_blames_no_node() {
    let found = audit("discord", (0..2000).map(|row| id(row % 1000, row % 8, 0)));
    assert_eq!((found.duplicates, found.steps), (1000, 0));
    assert!(found.activity.iter().all(|one| !one.is_shared));
}

#[test]
fn disorder_is_named_and_hides_steps() {
    let (mut sorted, ids) = (stepped(), stepped());
    sorted.sort_unstable();
    let reversed = ids.iter().rev().copied().collect();
    for (ids, order) in
        [(sorted, RowOrder::Sorted), (reversed, RowOrder::Reversed), (shuffled(&ids), RowOrder::Shuffled)]
    {
        let found = audit("discord", ids);
        assert_eq!((found.order, found.backward_steps.len(), found.has_findings()), (order, 0, false));
    }
}

#[test]
fn rounding_is_named_and_no_node_is_blamed() {
    let damaged = |damage: fn(u64) -> String| audit("discord", stepped().into_iter().map(damage));
    for (found, rounding) in [
        (damaged(|id| (id as f64).to_string()), Rounding::JavaScript),
        (damaged(|id| format!("{:e}", id as f64)), Rounding::JavaScript),
        (damaged(|id| (id / 10_000 * 10_000).to_string()), Rounding::Spreadsheet),
        (damaged(|id| format!("{:.5}E+18", id as f64 / 1e18)), Rounding::Spreadsheet),
    ] {
        assert_eq!((found.rounding, found.steps, found.nodes, found.has_findings()), (rounding, 0, 0, true));
    }
}

#[test]
fn ids_with_sequence_zero_are_not_taken_for_rounded() {
    for (step, worker) in [(1, 3), (7, 0), (1000, 0), (60_000, 0)] {
        let found = audit("discord", (0..3000).map(|row| id(row * step, worker, 0)));
        assert!(!found.has_findings(), "{step}");
        let by_sixteen = found.imbalances.iter().find(|one| one.modulus == 16).unwrap();
        assert_eq!((by_sixteen.remainder, by_sixteen.share), (0, 1.0));
    }
}

#[test]
fn a_full_sequence_is_a_remark_and_a_wrapping_one_is_nothing() {
    let full = audit("discord", (0..3 * 4096 + 9).map(|row| id(row / 4096, 1, row % 4096)));
    assert_eq!((full.full_ticks, full.imbalances.len(), full.has_findings()), (3, 0, false));
    assert_eq!(audit("discord", (0..9000).map(|row| id(row / 3, 1, row % 4096))).full_ticks, 0);
}

#[test]
fn invalid_values_and_other_kinds_are_counted() {
    let mut cells: Vec<_> = (0..50).map(|row| id(row, 0, 0).to_string()).collect();
    cells.extend(["", "1234567:9012345678", "6833e66a1570af6cd0f956fe", "42"].map(String::from));
    cells.push(format!("\"{}\"", id(99, 0, 0)));
    let found = audit("discord", cells);
    assert_eq!(found.invalid_values.iter().map(|one| one.row).collect::<Vec<_>>(), [51, 52, 53]);
    assert_eq!((found.other_kinds, found.steps), (vec![("objectid".into(), 1), ("ticket".into(), 1)], 0));

    let uuids = [seeded(&Kind::Uuid7, 1, 30, None), seeded(&Kind::Uuid4, 1, 3, None)].concat();
    for (kind, invalid) in [("uuid", 0), ("v7", 3)] {
        let found = audit(kind, &uuids);
        assert_eq!((found.invalid, found.future, found.other_kinds), (invalid, 0, vec![("uuid4".into(), 3)]));
    }
}

#[test]
fn an_id_in_the_future_is_a_finding_and_does_not_stretch_the_period() {
    let found = audit("discord", [id(0, 0, 0), id(1 << 36, 1, 0), id(1000, 0, 0)]);
    assert_eq!((found.future, found.future_rows[0].0, found.has_findings()), (1, 2, true));
    assert_eq!(found.period, Some((at("2025-05-26"), at("2025-05-26T00:00:01Z"))));
}

#[test]
fn lists_stay_bounded() {
    let equal = audit("discord", (0..100_000).map(|row| id(u64::from(row == 0), 0, 0)));
    assert_eq!((equal.duplicates, equal.duplicate_ids[0].rows.len()), (99_998, 20));
    let lonely = audit("objectid", (0..100_000).map(|row| format!("6833e66a{:010x}000000", row ^ 1)));
    assert_eq!((lonely.nodes, lonely.activity.len()), (100_000, 20));
    let junk = audit("v7", ["x"; 100]);
    assert_eq!((junk.invalid, junk.invalid_values.len(), junk.period), (100, 20, None));
    assert!(!audit("uuid", [""; 0]).has_findings());
}

#[test]
fn duplicates_are_counted_among_every_kind_in_the_column() {
    let texts = |kind: &str, count| {
        seeded(&kind.parse().unwrap(), 1, count, None).into_iter().map(|id| id.to_string())
    };
    for (stated, old, new) in [
        ("uuid", "v4", "v7"),
        ("v4", "v4", "v7"),
        ("objectid", "objectid", "ulid"),
        ("v7", "v7", "ticket"),
        ("v4", "v4", "nanoid"),
    ] {
        let cells = texts(old, 300)
            .chain(texts(new, 50))
            .chain(texts(new, 50).take(5))
            .chain(texts(old, 300).take(1));
        let audit = audit(stated, cells);
        let rows: Vec<_> = audit.duplicate_ids.iter().map(|one| one.rows.clone()).collect();
        assert_eq!(audit.duplicates, 6, "{stated} {new}");
        assert_eq!((&rows[0][..], &rows[5][..]), (&[301, 351][..], &[1, 356][..]));
        assert_eq!(Some(audit.duplicate_ids[0].id.to_string()), texts(new, 50).next());
    }
}

#[test]
fn doubles_printed_in_full_are_named_or_else_not_ruled_out() {
    let through_a_double = |ids: &[u64]| audit("discord", ids.iter().map(|&id| id as f64 as u64));
    let busy: Vec<_> = (0..40).map(|row| id(row * 997, row % 3, scramble(row) % 300)).collect();
    assert_eq!(through_a_double(&busy).rounding, Rounding::Double);
    let exact = audit("discord", &busy);
    assert_eq!((exact.rounding, exact.may_be_rounded), (Rounding::None, false));

    // Low sequences all round to 0, which an idle generator gives too.
    let quiet = through_a_double(&(0..40).map(|row| id(row * 997, 1, row % 5)).collect::<Vec<_>>());
    assert_eq!((quiet.rounding, quiet.may_be_rounded, quiet.has_findings()), (Rounding::None, true, false));
    assert_eq!(
        audit("sonyflake", (0..40_u64).map(|row| ((1 << 35) + row) << 24 | 1024)).rounding,
        Rounding::None
    );
}

#[test]
fn serial_numbers_stay_out_of_the_period_however_many_they_are() {
    let tweets = (0..100).map(|row| 27_000_000_000 + row).chain([1_926_947_798_247_407_623_u64]);
    let audit = audit("twitter", tweets);
    assert_eq!(audit.other_kinds, [("ticket".into(), 100)]);
    assert_eq!(audit.period.unwrap().0, at("2025-05-26T10:25:30.718Z"));
    assert_eq!(self::audit("twitter", [20, 21, 20]).period, None);
}

#[test]
fn a_field_that_is_mostly_zeros_is_no_sign_of_rounding() {
    let posts = [7_164_369_186_528_460_800_u64, 7_133_499_540_111_839_232, 7_356_594_640_407_416_832];
    assert!(!audit("linkedin", posts).has_findings());
}

#[test]
fn another_sites_address_is_another_kind() {
    let audit =
        audit("twitter", ["x.com/a/status/1926947798247407623", "discord.com/users/175928847299117063"]);
    assert_eq!(audit.other_kinds, [("discord".into(), 1)]);
}
