//! Values and flags that several commands share.

use std::time::Duration;

use idwell::internal::values::{parse_count, parse_duration, parse_field};
use idwell::{Error, Kind, Timestamp};
use idwell_pool::AssignOptions;
use jiff::tz::TimeZone;

use crate::stray_url;

/// clap shows only an error's `Display`, so the error's help is appended to its message.
pub type Parsed<T> = Result<T, String>;

fn with_remedy<T>(result: idwell::Result<T>) -> Parsed<T> {
    result.map_err(|error| match error.help() {
        Some(help) => format!("{error}\n  help: {help}"),
        None => error.to_string(),
    })
}

pub fn parsed<T: std::str::FromStr<Err = Error>>(text: &str) -> Parsed<T> {
    with_remedy(text.parse())
}

pub fn kind(text: &str) -> Parsed<Kind> {
    if stray_url::find(text).is_some() {
        Err("that is a store's URL: pass it with --store".into())
    } else {
        parsed(text)
    }
}

pub fn count(text: &str) -> Parsed<u64> {
    with_remedy(parse_count(text))?.try_into().map_err(|_| "it must be below 2^64".into())
}

pub fn wide_count(text: &str) -> Parsed<u128> {
    with_remedy(parse_count(text))
}

pub fn duration(text: &str) -> Parsed<Duration> {
    with_remedy(parse_duration(text))
}

pub fn field(text: &str) -> Parsed<(String, u64)> {
    with_remedy(parse_field(text))
}

#[derive(Debug, clap::Args)]
pub struct Zone {
    /// The zone of times that have no offset, such as Asia/Seoul, +09:00 or local [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    tz: Option<String>,
}

impl Zone {
    pub fn stated(&self) -> idwell::Result<Option<TimeZone>> {
        self.tz.as_deref().map(idwell::internal::values::parse_zone).transpose()
    }

    pub fn time(&self, text: Option<&str>) -> idwell::Result<Option<Timestamp>> {
        let zone = self.stated()?.unwrap_or(TimeZone::UTC);
        text.map(|text| Timestamp::parse_in(text, &zone)).transpose()
    }
}

/// Which node of a pool to assign.
#[derive(Debug, clap::Args)]
pub struct NodeFlags {
    /// Choose among the nodes with this field
    #[arg(long = "field", value_name = "NAME=VALUE", value_parser = field)]
    fields: Vec<(String, u64)>,
    /// Take this node [default: one that was never leased, if there is one]
    #[arg(long, value_name = "N")]
    node: Option<u64>,
}

impl NodeFlags {
    pub fn is_stated(&self) -> bool {
        self.node.is_some() || !self.fields.is_empty()
    }

    pub fn options(&self) -> AssignOptions {
        let options = self.node.into_iter().fold(AssignOptions::new(), AssignOptions::node);
        self.fields.iter().fold(options, |options, (name, value)| options.field(name, *value))
    }
}
