//! Turning settings into a pool's record. Nothing here asks the store, so a bad call leaves no trace there.

use std::ops::RangeInclusive;
use std::time::Duration;

use idwell::internal::issuing::IntegerLayout;
use idwell::internal::values::parse_zone;
use idwell::internal::words::rough;
use idwell::{Error, ErrorKind, Kind, Result, Timestamp};

use super::{Host, catalog, random_name};
use crate::PoolOptions;
use crate::record::{DRIFTS, NodeRange, Pool, PoolRecord, SeriesRecord, TICKET, Template, UNNAMED, WINDOWS};

const WINDOW: Duration = Duration::from_secs(30);
const MAX_DRIFT: Duration = Duration::from_secs(10);
const ZONES: &str = "name the zone, such as Asia/Seoul, or give an offset, such as +09:00";

/// The layout of a pool of `kind`: none for tickets.
pub(crate) fn layout_of(kind: &Kind) -> Result<Option<IntegerLayout>> {
    let layout = kind.integer_layout().map(|layout| IntegerLayout::new(&layout)).transpose()?;
    if layout.is_none() && *kind != Kind::Ticket {
        return Err(Error::argument(format!("a pool cannot issue {kind}"))
            .with_help("a pool issues tickets, or integers of a preset or layout; other kinds need none"));
    }
    Ok(layout)
}

/// The pool that these settings describe.
pub(crate) fn named(host: &impl Host, name: &str, kind: &Kind, options: &PoolOptions) -> Result<Pool> {
    let layout = layout_of(kind)?;
    let has_lease_settings = options.node_range.is_some() || options.window.or(options.max_drift).is_some();
    check_suits_kind(layout.is_some(), has_lease_settings, options.strict)?;
    let (window, max_drift) = (options.window.unwrap_or(WINDOW), options.max_drift.unwrap_or(MAX_DRIFT));
    let (window_ms, max_drift_ms) = in_milliseconds(window, max_drift)?;
    let last_node = layout.as_ref().map_or(0, IntegerLayout::last_node);
    let nodes = within_layout(options.node_range.clone().unwrap_or(0..=last_node), last_node, kind)?;
    let now = host.now();
    let floor = match &layout {
        Some(layout) => {
            layout.check_alive(now).map_err(|error| error.with_kind(ErrorKind::InvalidArgument))?;
            layout.scale().tick_of(now) as u64
        }
        None => 1,
    };
    let floor = options.past.map_or(Ok(0), |id| catalog::floor_past(layout.as_ref(), id, now))?.max(floor);
    let (series, template) = series(kind, options, floor, now)?.unzip();
    let record = PoolRecord {
        identity: random_name(host),
        layout: layout.as_ref().map_or(TICKET.into(), |layout| layout.layout().to_string()),
        nodes,
        window_ms,
        max_drift_ms,
        floor,
        first_floor: floor,
        past: options.past,
        strict_era: options.strict.then(String::new),
        series: series.map(Box::new),
        ..PoolRecord::default()
    };
    Ok(Pool { name: name.into(), record, text: None, layout, template })
}

/// The pool that a bare `layout` leases from. Its floor is zero, so that one wild clock cannot spoil it.
pub(crate) fn unnamed(host: &impl Host, layout: &IntegerLayout) -> Result<Pool> {
    layout.check_alive(host.now())?;
    let name = format!("{UNNAMED}{}", layout.key());
    let mut pool = named(host, &name, &layout.layout().clone().into(), &PoolOptions::new())?;
    pool.record.floor = 0;
    Ok(pool)
}

fn series(
    kind: &Kind,
    options: &PoolOptions,
    floor: u64,
    now: Timestamp,
) -> Result<Option<(SeriesRecord, Template)>> {
    let Some(text) = &options.template else {
        let stray = |_| Err(Error::argument("only a pool with a template has a time zone"));
        return options.time_zone.as_ref().map_or(Ok(None), stray);
    };
    if *kind != Kind::Ticket {
        return Err(Error::argument(format!("only a ticket pool can have a template, not one of {kind}")));
    }
    let (template, tz) = (Template::parse(text)?, options.time_zone.as_deref().unwrap_or("UTC"));
    if tz == "local" {
        return Err(Error::argument("a series cannot be in the zone local, which differs from host to host")
            .with_help(ZONES));
    }
    let zone = parse_zone(tz).map_err(|error| error.with_help(ZONES))?;
    let tz = zone.iana_name().unwrap_or(tz).into();
    let mut series = SeriesRecord { template: text.clone(), tz, ..SeriesRecord::default() };
    series.raise(template.period_at(now, &zone)?, floor);
    Ok(Some((series, template)))
}

pub(super) fn check_suits_kind(is_snowflake: bool, has_lease_settings: bool, is_strict: bool) -> Result<()> {
    if !is_snowflake && has_lease_settings {
        return Err(Error::argument("tickets use no node range, window or drift"));
    }
    if is_snowflake && is_strict {
        return Err(Error::argument("only a ticket pool can be strict")
            .with_help("leave it out: a Snowflake pool skips what a failover may have lost by itself"));
    }
    Ok(())
}

pub(super) fn in_milliseconds(window: Duration, max_drift: Duration) -> Result<(u64, u64)> {
    for (what, value, allowed) in [("window", window, WINDOWS), ("drift", max_drift, DRIFTS)] {
        if !allowed.contains(&value) {
            return Err(Error::argument(format!(
                "the {what} must be from {} to 1d",
                rough(*allowed.start())
            )));
        }
    }
    Ok((window.as_millis() as u64, max_drift.as_millis() as u64))
}

pub(super) fn within_layout(nodes: RangeInclusive<u64>, last_node: u64, kind: &Kind) -> Result<NodeRange> {
    let (low, high) = nodes.into_inner();
    if low > high || high > last_node {
        return Err(Error::argument(format!(
            "{low}-{high} is not a range within the nodes of {kind}, 0-{last_node}"
        )));
    }
    Ok((low, high))
}
