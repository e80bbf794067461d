//! A trip: requests that go to the store as one.

use idwell::Result;

use super::relay::{Reply, Request};
use crate::live::{Live, run};
use crate::protocol::Host;
use crate::store::{Batching, Swap};

pub(super) fn can_share_a_trip(first: &Request, other: &Request, batching: Batching) -> bool {
    match (first, other) {
        (Request::Get(one), Request::Get(other)) => batching != Batching::None || one == other,
        (Request::Swap(_), Request::Swap(_)) => batching == Batching::ReadsAndSwaps,
        (Request::Time, Request::Time) => true,
        _ => false,
    }
}

/// A reply to each of `requests`, which can share a trip.
pub(super) fn ask(host: &Live, requests: Vec<Request>) -> Result<Vec<Result<Reply>>> {
    let (count, mut keys, mut swaps) = (requests.len(), Vec::new(), Vec::<Swap>::new());
    let to_all = |reply| vec![Ok(reply); count];
    for request in requests {
        match request {
            Request::Get(key) => keys.push(key),
            Request::Swap(swap) => swaps.push(swap),
            Request::List(prefix) => return run(host.list(prefix)).map(Reply::Entries).map(to_all),
            Request::Time => return run(host.store_time()).map(Reply::Time).map(to_all),
        }
    }
    match keys.first() {
        None => Ok(host.swap_many(swaps)?.into_iter().map(Reply::Swapped).map(Ok).collect()),
        Some(first) if keys.iter().all(|key| key == first) => {
            run(host.get(first.clone())).map(Reply::Value).map(to_all)
        }
        Some(_) => Ok(host.get_many(keys)?.into_iter().map(|value| value.map(Reply::Value)).collect()),
    }
}
