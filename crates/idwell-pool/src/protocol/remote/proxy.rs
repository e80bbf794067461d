//! The world as a client sees it: the server's store, but the client's own clock and name.

use std::time::Duration;

use idwell::{Result, Timestamp};

use crate::protocol::Host;
use crate::protocol::memory::Memory;
use crate::store::StoreTime;

pub(super) struct Proxy<'a, H> {
    pub server: &'a H,
    /// How far the client's clock is ahead of the server's.
    pub offset_ns: i128,
    pub process: &'a (String, u32),
}

impl<H: Host> Host for Proxy<'_, H> {
    async fn get(&self, key: String) -> Result<Option<String>> {
        self.server.get(key).await
    }

    async fn list(&self, prefix: String) -> Result<Vec<(String, String)>> {
        self.server.list(prefix).await
    }

    async fn swap(&self, key: String, old: Option<String>, new: String) -> Result<bool> {
        self.server.swap(key, old, new).await
    }

    /// A store with no clock is on the server's host, so the client's clock is held to that one.
    async fn store_time(&self) -> Result<Option<StoreTime>> {
        let own = || StoreTime { time: self.server.now(), resolution: Duration::ZERO, history: None };
        Ok(Some(self.server.store_time().await?.unwrap_or_else(own)))
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_unix_ns(self.server.now().unix_ns() + self.offset_ns)
    }

    fn random(&self) -> u64 {
        self.server.random()
    }

    fn process(&self) -> (String, u32) {
        self.process.clone()
    }

    fn memory(&self) -> &Memory {
        self.server.memory()
    }
}
