//! The flags of `idwell gen` for kinds that need no store, and the note on a `--spread` that falls short.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use idwell::internal::issuing::IntegerLayout;
use idwell::uuid::{self, Domain};
use idwell::{Error, Kind, MakerOptions, Result, Seeded, Uuid};

use crate::args::{self, Parsed, Zone};
use crate::failure;

#[derive(Debug, clap::Args)]
pub struct Making {
    /// Make IDs for this time, not the present
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Make test data from --at on: the same IDs for the same call, of any kind but a pool, with no store
    #[arg(long, value_name = "N", conflicts_with_all = ["spread", "slots", "wait", "block"])]
    seed: Option<u64>,
    /// With --seed: spread the IDs over this period, such as 30d [default: as few ticks as hold them]
    #[arg(long, value_name = "DURATION", value_parser = args::duration, requires = "seed")]
    over: Option<Duration>,
    #[command(flatten)]
    zone: Zone,
    /// v3, v5, v8: dns, url, oid, x500 or a UUID
    #[arg(long, value_parser = namespace, requires = "hashed")]
    namespace: Option<Uuid>,
    /// v3, v5, v8: the name to hash
    #[arg(long, value_name = "TEXT", group = "hashed", requires = "namespace", allow_hyphen_values = true)]
    name: Option<OsString>,
    /// v3, v5, v8: hash each line of a file, of up to 1 MiB; - is standard input
    #[arg(long, value_name = "FILE", group = "hashed", requires = "namespace")]
    pub names: Option<PathBuf>,
    /// v8: 16 bytes, of which 6 bits are overwritten
    #[arg(long, value_name = "HEX", value_parser = data)]
    data: Option<Uuid>,
    /// v1, v2, v6: 12 hex digits, or mac for this host's address [default: random]
    #[arg(long, value_name = "HEX|mac", value_parser = node)]
    node: Option<[u8; 6]>,
    /// v2: person, group or org [default: person]
    #[arg(long, value_parser = args::parsed::<Domain>)]
    domain: Option<Domain>,
    /// v2: the user's, group's or organisation's number [default: your user or group ID; with --seed, 0]
    #[arg(long, value_name = "N")]
    local_id: Option<u32>,
    /// typeid: the type's name, such as user
    #[arg(long, value_name = "TEXT")]
    prefix: Option<String>,
}

impl Making {
    /// With `--names`, these are the options for an empty name.
    pub fn options(&self, kind: &Kind, fields: &[(String, u64)]) -> Result<MakerOptions> {
        let mut options =
            fields.iter().fold(MakerOptions::new(), |options, (name, value)| options.field(name, *value));
        if let Some(time) = self.zone.time(self.at.as_deref())? {
            options = options.at(time);
        }
        if let Some(namespace) = self.namespace {
            options = options.name(namespace, self.name.clone().unwrap_or_default().into_encoded_bytes());
        }
        if let Some(data) = self.data {
            options = options.data(data.into_bytes());
        }
        if let Some(prefix) = &self.prefix {
            options = options.prefix(prefix);
        }
        if let Some(node) = self.node {
            options = options.node(node);
        }
        if *kind == Kind::Uuid2 || self.domain.is_some() || self.local_id.is_some() {
            let domain = self.domain.unwrap_or(Domain::Person);
            let local_id =
                self.local_id.or_else(|| if self.seed.is_some() { Some(0) } else { own_id(domain) });
            options = options
                .local_id(domain, local_id.ok_or_else(|| Error::argument("that domain needs --local-id"))?);
        }
        Ok(options)
    }

    /// The test data that `--seed` asks for.
    pub fn seeded(&self, kind: &Kind, fields: &[(String, u64)], count: u64) -> Result<Option<Seeded>> {
        let Some(seed) = self.seed else { return Ok(None) };
        let ids = Seeded::new(kind, &self.options(kind, fields)?, seed, count, self.over);
        ids.map(Some).map_err(|error| match (&self.at, error.help()) {
            (None, None) => error.with_help("a whole call is like --seed 1 --at 2025-01-01 --over 30d"),
            _ => error,
        })
    }

    /// The hash of `kind`, which a maker has accepted with a name.
    pub fn hasher(&self, kind: &Kind) -> impl Fn(&[u8]) -> Uuid {
        let namespace = self.namespace.unwrap_or_default();
        move |name| match kind {
            Kind::Uuid3 => uuid::v3(namespace, name),
            Kind::Uuid5 => uuid::v5(namespace, name),
            _ => uuid::v8_sha256(namespace, name),
        }
    }

    pub fn check_none_given(&self, kind: &Kind) -> Result<()> {
        self.zone.stated()?;
        if self.at.is_some() {
            return Err(Error::argument(format!(
                "--at is not for {kind}: a lease covers only the present, and an ID for another time could repeat one"
            )).with_help("for existing rows, use idwell backfill; for test data, add --seed N"));
        }
        let flags = [
            (self.namespace.is_some(), "--namespace"),
            (self.data.is_some(), "--data"),
            (self.node.is_some(), "--node"),
            (self.domain.is_some(), "--domain"),
            (self.local_id.is_some(), "--local-id"),
            (self.prefix.is_some(), "--prefix"),
        ];
        match flags.into_iter().find(|&(is_given, _)| is_given) {
            None => Ok(()),
            Some((_, flag)) => Err(Error::argument(format!("{flag} is not for {kind}"))
                .with_help("pin a node field with --field")),
        }
    }
}

/// Says so if `--spread` cannot do its job for what a generator issues.
pub fn note_spread(issued: &Kind, spread: bool) {
    if spread && let Some(caveat) = IntegerLayout::of(issued).and_then(|layout| layout.spread_caveat()) {
        failure::note(&caveat);
    }
}

fn own_id(domain: Domain) -> Option<u32> {
    match domain {
        #[cfg(unix)]
        Domain::Person => Some(rustix::process::getuid().as_raw()),
        #[cfg(unix)]
        Domain::Group => Some(rustix::process::getgid().as_raw()),
        _ => None,
    }
}

fn namespace(text: &str) -> Parsed<Uuid> {
    match text.to_ascii_lowercase().as_str() {
        "dns" => Ok(Uuid::NAMESPACE_DNS),
        "url" => Ok(Uuid::NAMESPACE_URL),
        "oid" => Ok(Uuid::NAMESPACE_OID),
        "x500" => Ok(Uuid::NAMESPACE_X500),
        other => Uuid::parse_str(other).map_err(|_| "use dns, url, oid, x500 or a UUID".into()),
    }
}

fn data(text: &str) -> Parsed<Uuid> {
    uuid::parse(text).map_err(|_| "16 bytes are 32 hex digits".into())
}

fn node(text: &str) -> Parsed<[u8; 6]> {
    if text.eq_ignore_ascii_case("mac") {
        let found = mac_address::get_mac_address().ok().flatten();
        return found.map(|address| address.bytes()).ok_or_else(|| "this host has no MAC address".into());
    }
    let padded = uuid::parse(format!("{}{:020}", text.replace([':', '-'], ""), 0));
    padded
        .map(|id| std::array::from_fn(|at| id.as_bytes()[at]))
        .map_err(|_| "use 12 hex digits, like 8c882b407a1c, or mac".into())
}
