//! A pool's settings and state, for people and dashboards.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use idwell::internal::issuing::IntegerLayout;
use idwell::{Error, Kind, Timestamp};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::protocol::standing::Standing;
use crate::record::{LIMIT, Pool, Slot};

/// A pool, as it stood when it was read.
///
/// It serializes as the JSON of `idwell pool show`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PoolInfo {
    /// None for a pool in the store `local` that a bare layout leases from.
    pub name: Option<String>,
    /// A [`Kind::Layout`], or [`Kind::Ticket`].
    pub kind: Kind,
    /// The node numbers that it leases.
    pub node_range: RangeInclusive<u64>,
    /// How far ahead a generator reserves.
    pub window: Duration,
    /// How far an ID may be ahead of its clock, and a clock from the store's.
    pub max_drift: Duration,
    /// No ID is issued for a time before this. None for tickets.
    pub floor: Option<Timestamp>,
    /// The floor before any advance, so also below the IDs already issued. For a pool with no name, the time of its
    /// first use. None for tickets.
    pub first_floor: Option<Timestamp>,
    /// How long until the layout runs out. None for tickets.
    pub life_left: Option<Duration>,
    /// The first ticket that nobody has reserved. None for Snowflakes, and for a series.
    pub next_ticket: Option<u64>,
    /// The template of a series.
    pub template: Option<String>,
    /// The zone of a series' dates.
    pub time_zone: Option<String>,
    /// The slots that generators hold.
    pub slots: Vec<SlotInfo>,
    /// The nodes that are assigned.
    pub assignments: Vec<Assignment>,
    /// Whether every change of the store's history stops it.
    pub is_strict: bool,
    /// When the store's history last changed, as at a failover.
    pub history_changed: Option<Timestamp>,
    /// Whether it issues nothing until it is advanced, because tickets were lost or may have been.
    pub is_stopped: bool,
    /// When it grants reservations again, after an advance or a change of history.
    pub paused_until: Option<Timestamp>,
    /// What has happened to it and what to do, in words.
    pub notice: Option<String>,
}

/// A slot that a generator holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SlotInfo {
    /// The node number.
    pub node: u64,
    /// The node number split into the layout's fields.
    pub fields: Vec<(String, u64)>,
    /// The holder's host name.
    pub host: String,
    /// The holder's process ID.
    pub pid: u32,
    /// When the slot frees, unless it is renewed.
    pub until: Timestamp,
    /// How long that is from now.
    pub time_left: Duration,
}

/// A node that a pool has given for good to something that cannot lease one.
///
/// It serializes as the JSON of `idwell pool assign`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assignment {
    /// What it was given to.
    pub label: String,
    /// The node number.
    pub node: u64,
    /// The node number split into the layout's fields.
    pub fields: Vec<(String, u64)>,
    /// The earliest time that its owner may put in an ID.
    pub start: Timestamp,
}

impl Assignment {
    pub(crate) fn new(layout: &IntegerLayout, node: u64, label: &str, start: u64) -> Self {
        Self {
            label: label.into(),
            node,
            fields: layout.node_fields(node),
            start: layout.scale().time_of(start),
        }
    }
}

impl PoolInfo {
    pub(crate) fn new(pool: &Pool, standing: Standing, now: Timestamp) -> Self {
        let Standing { slots, history_changed, stop, pause, warning } = standing;
        let (record, layout) = (&pool.record, pool.layout.as_ref());
        let reserved = slots.iter().map(|(_, slot)| slot.end).fold(record.floor, u64::max);
        let assigned = |(node, slot): &(u64, Slot)| {
            let label = slot.label().filter(|label| label.is_confirmed)?;
            Some(Assignment::new(
                layout.filter(|layout| *node <= layout.last_node())?,
                *node,
                label.text,
                label.start,
            ))
        };
        let assignments = slots.iter().filter_map(assigned).collect();
        let held = |(node, slot): (u64, Slot)| {
            let (layout, holder) = (layout.filter(|layout| node <= layout.last_node())?, slot.holder?);
            let until = Some(layout.scale().time_of(slot.end)).filter(|&until| until > now)?;
            let fields = layout.node_fields(node);
            Some(SlotInfo {
                node,
                fields,
                host: holder.host,
                pid: holder.pid,
                until,
                time_left: until.since(now),
            })
        };
        Self {
            name: pool.is_named().then(|| pool.name.clone()),
            kind: pool.kind(),
            node_range: record.nodes.0..=record.nodes.1,
            window: pool.window(),
            max_drift: pool.max_drift(),
            floor: layout.map(|layout| layout.scale().time_of(record.floor)),
            first_floor: layout.map(|layout| layout.scale().time_of(record.first_floor)),
            life_left: layout.map(|layout| layout.layout().ends().since(now)),
            next_ticket: (layout.is_none() && pool.template.is_none()).then_some(reserved),
            template: record.series.as_ref().map(|series| series.template.clone()),
            time_zone: record.series.as_ref().map(|series| series.tz.clone()),
            slots: slots.into_iter().filter(|slot| assigned(slot).is_none()).filter_map(held).collect(),
            assignments,
            is_strict: pool.is_strict(),
            history_changed,
            is_stopped: stop.is_some(),
            paused_until: pause.as_ref().and_then(Error::retry_after).map(|wait| now.plus(wait)),
            notice: stop.or(pause).map(|obstacle| format!("{obstacle:#}")).or(warning),
        }
    }

    /// How many tickets nobody has reserved. None for Snowflakes, and for a series.
    pub fn tickets_left(&self) -> Option<u64> {
        self.next_ticket.map(|next| LIMIT - next)
    }
}

impl Serialize for PoolInfo {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("kind", &self.kind)?;
        if let Kind::Layout(layout) = &self.kind {
            map.serialize_entry("layout", layout)?;
            map.serialize_entry(
                "node_range",
                &[self.node_range.start(), self.node_range.end()].map(u64::to_string),
            )?;
            map.serialize_entry("window_ms", &self.window.as_millis())?;
            map.serialize_entry("max_drift_ms", &self.max_drift.as_millis())?;
            map.serialize_entry("floor", &self.floor)?;
            map.serialize_entry("first_floor", &self.first_floor)?;
            map.serialize_entry("ends", &layout.ends())?;
            map.serialize_entry("life_left_s", &self.life_left.map(|left| left.as_secs()))?;
            map.serialize_entry("assignments", &self.assignments)?;
        } else {
            map.serialize_entry("template", &self.template)?;
            map.serialize_entry("tz", &self.time_zone)?;
            map.serialize_entry("next_ticket", &self.next_ticket.map(|next| next.to_string()))?;
            map.serialize_entry("tickets_left", &self.tickets_left().map(|left| left.to_string()))?;
            map.serialize_entry("strict", &self.is_strict)?;
            map.serialize_entry("stopped", &self.is_stopped)?;
        }
        map.serialize_entry("history_changed", &self.history_changed)?;
        map.serialize_entry("paused_until", &self.paused_until)?;
        map.serialize_entry("notice", &self.notice)?;
        map.serialize_entry("slots", &self.slots)?;
        map.end()
    }
}

/// Numbers go as strings, since a node can have more bits than JavaScript keeps.
fn serialize_node<M: SerializeMap>(map: &mut M, node: u64, fields: &[(String, u64)]) -> Result<(), M::Error> {
    let fields: BTreeMap<_, _> = fields.iter().map(|(name, value)| (name, value.to_string())).collect();
    map.serialize_entry("node", &node.to_string())?;
    map.serialize_entry("fields", &fields)
}

impl Serialize for Assignment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("label", &self.label)?;
        serialize_node(&mut map, self.node, &self.fields)?;
        map.serialize_entry("start", &self.start)?;
        map.end()
    }
}

impl Serialize for SlotInfo {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        serialize_node(&mut map, self.node, &self.fields)?;
        map.serialize_entry("host", &self.host)?;
        map.serialize_entry("pid", &self.pid)?;
        map.serialize_entry("until", &self.until)?;
        map.serialize_entry("time_left_ms", &self.time_left.as_millis())?;
        map.end()
    }
}
