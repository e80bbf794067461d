//! etcd, through the JSON gateway that it serves on its client port.
//!
//! The gateway writes bytes as base64, and leaves out every field that is empty, zero or false.

mod cluster;
mod fault;
mod session;
mod settings;

use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use idwell::{Result, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use self::cluster::Cluster;
use self::session::EtcdReply;
use self::settings::EtcdSettings;
use super::net::failed;
use super::net::runtime::Runtime;
use super::{Address, Batching, Store, StoreTime, listed, past_prefix, text};

/// The most keys in one reply.
const PAGE: usize = 1000;

struct Etcd {
    settings: Arc<EtcdSettings>,
    cluster: Cluster,
    runtime: Runtime,
}

/// The header is required in each reply, so that another server's `{}` does not read as an empty store.
#[derive(Deserialize)]
struct Range {
    header: Header,
    #[serde(default)]
    kvs: Vec<Pair>,
    #[serde(default)]
    more: bool,
}

#[derive(Deserialize)]
struct Header {
    /// In decimal. A proxy that answers by itself may leave it out.
    cluster_id: Option<String>,
}

#[derive(Deserialize)]
struct Pair {
    key: String,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
struct Transaction {
    #[serde(rename = "header")]
    _header: IgnoredAny,
    #[serde(default)]
    succeeded: bool,
}

pub(super) fn address(url: &str) -> Result<Address> {
    let (name, settings) = settings::parse(url)?;
    let (is_lossless, settings) = (settings.is_lossless, Arc::new(settings));
    let make = move || -> Box<dyn Store> {
        let cluster = Cluster::new(Arc::clone(&settings));
        Box::new(Etcd { settings: Arc::clone(&settings), cluster, runtime: Runtime::default() })
    };
    Ok(Address { name, local: None, is_lossless, batching: Batching::None, make: Arc::new(make) })
}

impl Etcd {
    fn encode(&self, key: &str) -> String {
        STANDARD.encode(format!("{}{key}", self.settings.prefix))
    }

    /// A range request is linearizable unless it asks not to be.
    fn read(&mut self, request: &Value, deadline: Instant) -> Result<EtcdReply<Range>> {
        // The cluster keeps the deadline itself, so that it can say what each endpoint did.
        let backstop = deadline + Duration::from_millis(100);
        self.runtime.run(backstop, self.cluster.read(request, deadline))
    }

    /// The cheapest read that needs a leader, a login and our rights.
    fn probe(&mut self, deadline: Instant) -> Result<EtcdReply<Range>> {
        self.read(&json!({ "key": self.encode("") }), deadline)
    }
}

fn decode(base64: &str) -> Result<Vec<u8>> {
    STANDARD.decode(base64).map_err(|_| fault::not_etcd("its reply is not base64"))
}

impl Store for Etcd {
    fn prepare(&mut self, _: Instant) -> Result<Option<String>> {
        Ok(None)
    }

    fn get(&mut self, key: &str, deadline: Instant) -> Result<Option<String>> {
        let found = self.read(&json!({ "key": self.encode(key) }), deadline)?.body;
        found.kvs.first().map(|pair| text(key, decode(&pair.value)?)).transpose()
    }

    // Pages are not pinned to one revision, which a compaction could take away. No record is ever deleted, so
    // none is missed.
    fn list(&mut self, prefix: &str, deadline: Instant) -> Result<Vec<(String, String)>> {
        let (mut from, end) = (self.encode(prefix), self.encode(&past_prefix(prefix)));
        let mut records = Vec::new();
        loop {
            let page = self.read(&json!({ "key": from, "range_end": end, "limit": PAGE }), deadline)?.body;
            for pair in &page.kvs {
                let key = decode(&pair.key)?;
                let own = key.strip_prefix(self.settings.prefix.as_bytes());
                let own = own.ok_or_else(|| fault::not_etcd("it gave a key that was not asked for"))?;
                records.push(listed(own, &decode(&pair.value)?));
            }
            match page.kvs.last() {
                Some(last) if page.more => from = STANDARD.encode([decode(&last.key)?, vec![0]].concat()),
                _ => return Ok(records),
            }
        }
    }

    fn swap(&mut self, key: &str, old: Option<&str>, new: &str, deadline: Instant) -> Result<bool> {
        let key = self.encode(key);
        let compare = match old {
            Some(old) => {
                json!({ "key": key, "result": "EQUAL", "target": "VALUE", "value": STANDARD.encode(old) })
            }
            None => json!({ "key": key, "result": "EQUAL", "target": "CREATE", "create_revision": "0" }),
        };
        let put = json!({ "request_put": { "key": key, "value": STANDARD.encode(new) } });
        let request = json!({ "compare": [compare], "success": [put] });
        // A swap has one try, so a read, which may be repeated, first finds a live member and renews the token.
        if !self.cluster.has_just_answered() {
            self.probe(deadline)?;
        }
        let reply: EtcdReply<Transaction> = self.runtime.run(deadline, self.cluster.write(&request))?;
        Ok(reply.body.succeeded)
    }

    fn now(&mut self, deadline: Instant) -> Result<Option<StoreTime>> {
        let reply = self.probe(deadline)?;
        let date = reply.date.and_then(|date| date.duration_since(UNIX_EPOCH).ok());
        let date = date.ok_or_else(|| {
            failed("the reply has no valid Date header, so etcd's clock cannot be read")
                .with_help("connect to etcd directly, or make the proxy pass the header on")
        })?;
        let time = Timestamp::from_unix_ns(date.as_nanos() as i128);
        let history = reply.body.header.cluster_id.map(|id| ("cluster".into(), id)).into_iter().collect();
        Ok(Some(StoreTime { time, resolution: Duration::from_secs(1), history: Some(history) }))
    }
}
