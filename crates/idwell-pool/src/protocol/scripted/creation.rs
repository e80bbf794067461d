//! Pools that are created at the same moment.

use super::*;

fn create(client: &Client, name: &str) -> Result<bool> {
    client.create(name, &"twitter".parse().unwrap(), &PoolOptions::new())
}

fn pools(store: &Rc<Script>) -> Vec<String> {
    run(catalog::list(&store.client())).unwrap().into_iter().map(|(name, _)| name).collect()
}

#[test]
fn of_two_twins_one_is_created_wherever_the_other_cuts_in() {
    for request in ["get creating/", "list pool/", "swap creating/", "swap pool/"] {
        let store = Rc::<Script>::default();
        let (client, rival, outcome) = (store.client(), store.client(), Rc::new(Cell::new(None)));
        let rivals = Rc::clone(&outcome);
        client.before(request, move || rivals.set(Some(create(&rival, "b"))));
        let outcomes = [create(&client, "a"), outcome.take().unwrap()];
        let mut outcomes = outcomes.map(|outcome| outcome.map_err(|error| error.kind()));
        outcomes.sort_by_key(Result::is_err);
        assert_eq!((outcomes, pools(&store).len()), ([Ok(true), Err(ErrorKind::Conflict)], 1), "{request}");
    }
}

#[test]
fn a_creation_that_was_cut_off_is_finished_by_the_next() {
    let store = ticket_store();
    store.loses_next_acknowledgement.set(true);
    create(&store.client(), "b").unwrap_err();
    assert_eq!(pools(&store), ["a"]);
    assert!(!create(&store.client(), "b").unwrap());
    assert_eq!(pools(&store), ["a", "b"]);
}

#[test]
fn a_pool_that_was_deleted_by_hand_does_not_come_back() {
    let store = Rc::<Script>::default();
    assert!(create(&store.client(), "a").unwrap());
    store.records.borrow_mut().remove("pool/a");
    assert!(create(&store.client(), "b").unwrap());
    assert_eq!(pools(&store), ["b"]);
}
