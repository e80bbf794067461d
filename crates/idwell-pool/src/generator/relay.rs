//! A [`Host`] whose requests wait in a mailbox, so that one thread can take many generators' turns at once.

use std::sync::{Arc, Mutex};
use std::task::Poll;

use idwell::{Result, Timestamp};

use crate::live::Live;
use crate::lock;
use crate::protocol::Host;
use crate::protocol::memory::Memory;
use crate::store::{StoreTime, Swap};

#[derive(Debug)]
pub(super) enum Request {
    Get(String),
    List(String),
    Swap(Swap),
    Time,
}

#[derive(Clone, Debug)]
pub(super) enum Reply {
    Value(Option<String>),
    Entries(Vec<(String, String)>),
    Swapped(bool),
    Time(Option<StoreTime>),
}

/// A turn has one request under way at most.
#[derive(Default)]
pub(super) struct Mailbox {
    pub request: Option<Request>,
    pub reply: Option<Result<Reply>>,
    /// Whether to ask if its row is locked before a swap is sent. It lasts from one turn to the next.
    pub may_be_locked: bool,
}

#[derive(Clone)]
pub(super) struct Relay {
    /// For all but the store.
    live: Live,
    pub mailbox: Arc<Mutex<Mailbox>>,
}

impl Relay {
    pub fn new(live: &Live) -> Self {
        Self { live: live.clone(), mailbox: Arc::default() }
    }

    /// It wakes nobody: the lane that answers the request polls the turn again.
    async fn ask(&self, request: Request) -> Result<Reply> {
        lock(&self.mailbox).request = Some(request);
        std::future::poll_fn(|_| lock(&self.mailbox).reply.take().map_or(Poll::Pending, Poll::Ready)).await
    }
}

const MATCHED: &str = "a lane answers each request in kind";

impl Host for Relay {
    async fn get(&self, key: String) -> Result<Option<String>> {
        let Reply::Value(value) = self.ask(Request::Get(key)).await? else { unreachable!("{MATCHED}") };
        Ok(value)
    }

    async fn list(&self, prefix: String) -> Result<Vec<(String, String)>> {
        let Reply::Entries(entries) = self.ask(Request::List(prefix)).await? else {
            unreachable!("{MATCHED}")
        };
        Ok(entries)
    }

    async fn swap(&self, key: String, old: Option<String>, new: String) -> Result<bool> {
        let request = Request::Swap(Swap { key, old, new });
        let Reply::Swapped(is_swapped) = self.ask(request).await? else { unreachable!("{MATCHED}") };
        Ok(is_swapped)
    }

    async fn store_time(&self) -> Result<Option<StoreTime>> {
        let Reply::Time(time) = self.ask(Request::Time).await? else { unreachable!("{MATCHED}") };
        Ok(time)
    }

    fn now(&self) -> Timestamp {
        self.live.now()
    }

    fn random(&self) -> u64 {
        self.live.random()
    }

    fn process(&self) -> (String, u32) {
        self.live.process()
    }

    fn memory(&self) -> &Memory {
        self.live.memory()
    }
}
