//! Keeping a backfill clear of the IDs that pools issue.

use std::process::Command;
use std::time::Duration;

use idwell_pool::{
    AdvanceOptions, AlterOptions, AssignOptions, BackfillFence, Connection, ErrorKind, Kind, PoolOptions,
    Result, Timestamp,
};

use crate::common::{FOUR_NODES, Fixture, HOUR, eventually, kind, next, node, patient};

const NO_FIELDS: &[(&str, u64)] = &[];

/// A fence for a node of [`FOUR_NODES`].
fn fence(to: &Kind, node: u64, store: Option<&Connection>) -> Result<BackfillFence> {
    BackfillFence::new(to, &[("rack", node >> 1), ("worker", node & 1)], store)
}

fn pool(name: &str) -> Kind {
    Kind::Pool(name.into())
}

fn just_before(time: Timestamp) -> Timestamp {
    (time.to_jiff().unwrap() - Duration::from_nanos(1)).into()
}

#[track_caller]
fn assert_refuses(fence: &BackfillFence, time: Timestamp, issuer: &str) {
    let error = fence.check(time).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidId);
    assert!(error.to_string().contains(issuer), "{error}");
}

#[test]
fn a_pools_nodes_are_refused_from_its_first_floor_even_after_an_advance() {
    let Fixture { store, .. } = &Fixture::flakes(2);
    let floor = store.pool("p").unwrap().floor.unwrap();
    store.advance_with("p", &AdvanceOptions::new()).unwrap();
    assert!(store.pool("p").unwrap().floor.unwrap() > floor);

    let fence = fence(&pool("p"), 1, Some(store)).unwrap();
    assert_eq!(*fence.kind(), kind(FOUR_NODES));
    fence.check(just_before(floor)).unwrap();
    assert_refuses(&fence, floor, "pool \"p\"");
}

#[test]
fn a_node_outside_the_range_is_free_unless_a_pool_of_that_layout_has_it() {
    let Fixture { store, .. } = &Fixture::flakes(2);
    store.create("sibling", &kind(FOUR_NODES), &PoolOptions::new().node_range(2..=2)).unwrap();
    let other = kind("time:41,worker:10,sequence:12,epoch=2020-01-01");
    store.create("other", &other, &PoolOptions::new().independent(true)).unwrap();

    let later = Timestamp::now().plus(HOUR);
    assert_refuses(&fence(&pool("p"), 2, Some(store)).unwrap(), later, "pool \"sibling\"");
    fence(&pool("p"), 3, Some(store)).unwrap().check(later).unwrap();
}

#[test]
fn an_assigned_node_is_free_in_the_past_except_while_it_could_be_leased() {
    let fixture = Fixture::flakes(2);
    let store = &fixture.store;
    let floor = store.pool("p").unwrap().floor.unwrap();
    let leased = node(next(&fixture.open()));
    let [fresh, used] =
        ["backfill", "backfill 2"].map(|label| store.assign("p", label, &AssignOptions::new()).unwrap());
    assert_eq!([fresh.node, used.node], [1 - leased, leased]);
    eventually(|| Timestamp::now() > used.start.plus(Duration::from_millis(1)));

    let [on_fresh, on_used] =
        [fresh.node, used.node].map(|node| fence(&pool("p"), node, Some(store)).unwrap());
    on_fresh.check(floor).unwrap();
    on_used.check(just_before(floor)).unwrap();
    assert_refuses(&on_used, just_before(used.start), "may have issued");
    on_used.check(used.start).unwrap();
    assert_refuses(&on_fresh, Timestamp::now(), "may issue");

    store.unassign("p", "backfill").unwrap();
    assert_refuses(&fence(&pool("p"), fresh.node, Some(store)).unwrap(), floor, "may issue");
}

#[test]
fn a_node_that_left_its_pool_is_refused_only_for_the_time_of_its_use() {
    let fixture = Fixture::flakes(2);
    let store = &fixture.store;
    let floor = store.pool("p").unwrap().floor.unwrap();
    let _holders = [fixture.open(), fixture.open()];
    store.create("other", &kind(FOUR_NODES), &PoolOptions::new().node_range(3..=3)).unwrap();
    store.alter("p", &AlterOptions::new().node_range(0..=0)).unwrap();
    store.retire("p").unwrap();
    for node in [0, 1] {
        let fence = fence(&pool("other"), node, Some(store)).unwrap();
        assert_refuses(&fence, floor.plus(HOUR / 2), "pool \"p\"");
        fence.check(just_before(floor)).unwrap();
        fence.check(floor.plus(2 * HOUR)).unwrap();
    }
}

#[test]
fn a_fence_is_not_built_on_what_it_cannot_read() {
    let fixture = Fixture::flakes(2);
    let store = Some(&fixture.store);
    assert_eq!(fence(&pool("p"), 0, None).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(fence(&pool("absent"), 0, store).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(
        BackfillFence::new(&pool("p"), NO_FIELDS, store).unwrap_err().kind(),
        ErrorKind::InvalidArgument
    );

    fixture.store.create("broken", &Kind::Ticket, &PoolOptions::new()).unwrap();
    fixture.sql("UPDATE idwell SET value = 'junk' WHERE key = 'pool/broken'");
    assert_eq!(fence(&pool("p"), 0, store).unwrap_err().kind(), ErrorKind::Damaged);
    // No pool issues UUIDs, so the store is not read for them.
    BackfillFence::new(&Kind::Uuid7, NO_FIELDS, store).unwrap().check(Timestamp::now().plus(HOUR)).unwrap();
}

#[test]
fn a_bare_layout_is_kept_clear_of_the_present_of_local_and_of_the_given_store() {
    // The environment says where `local` is, so this runs in a process whose `local` is in a scratch folder.
    const IS_CHILD: &str = "IDWELL_TEST_HAS_SCRATCH_LOCAL";
    if std::env::var_os(IS_CHILD).is_none() {
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.arg("fence::a_bare_layout").env(IS_CHILD, "1").env("XDG_STATE_HOME", folder.path());
        let output = child.output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && text.contains("1 passed"), "{text}");
        return;
    }
    let (layout, local) = (kind(FOUR_NODES), idwell_pool::connect("local").unwrap());
    let Fixture { store, .. } = &Fixture::flakes(2);
    let floor = store.pool("p").unwrap().floor.unwrap();
    assert_refuses(&fence(&layout, 0, Some(store)).unwrap(), floor, "pool \"p\"");

    let unused = fence(&layout, 0, None).unwrap();
    unused.check("2025-06-01".parse().unwrap()).unwrap();
    assert_refuses(&unused, Timestamp::now(), "the store local");
    assert!(!local.local_path().unwrap().exists());

    local.open_with(&layout, &patient()).unwrap().close().unwrap();
    let first_use = local.pools().unwrap()[0].first_floor.unwrap();
    // Once that tick has passed, only a fence that read `local` refuses it.
    std::thread::sleep(Duration::from_millis(5));
    for given in [None, Some(&local), Some(store)] {
        let fence = fence(&layout, 3, given).unwrap();
        fence.check(just_before(first_use)).unwrap();
        assert_refuses(&fence, first_use, "the store local");
    }
}
