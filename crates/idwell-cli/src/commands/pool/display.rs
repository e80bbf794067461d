//! Pools as people read them: a table of all, or a card for one.

use idwell::Kind;
use idwell::internal::words::{printable, rough};
use idwell_pool::{Assignment, PoolInfo};

use crate::failure::Result;
use crate::output::{self, FAINT, STRONG, labelled};

pub fn show(pool: &PoolInfo, json: bool) -> Result {
    if json { output::show_json(pool) } else { output::show(&card(pool)) }
}

pub fn table(pools: &[PoolInfo]) -> String {
    let row = |pool: &PoolInfo| {
        let (slots, left) = match (pool.life_left, pool.tickets_left()) {
            (Some(life), _) => (slots_held(pool), rough(life)),
            (_, Some(tickets)) => ("-".into(), format!("{tickets} tickets")),
            _ => ("-".into(), "-".into()),
        };
        let kind = pool.template.as_ref().map_or(pool.kind.to_string(), |template| printable(template));
        vec![printable(pool.name.as_deref().unwrap_or("(unnamed)")), kind, slots, left]
    };
    let heading = ["NAME", "KIND", "SLOTS HELD", "LEFT"].map(String::from).to_vec();
    output::table(&std::iter::once(heading).chain(pools.iter().map(row)).collect::<Vec<_>>())
}

fn slots_held(pool: &PoolInfo) -> String {
    format!(
        "{} of {}",
        pool.slots.len() + pool.assignments.len(),
        pool.node_range.end() - pool.node_range.start() + 1
    )
}

pub fn card(pool: &PoolInfo) -> String {
    let mut card =
        format!("{STRONG}pool:{}{STRONG:#}  {}\n", pool.name.as_deref().unwrap_or_default(), pool.kind);
    let mut line = |label, value: String| card += &labelled(label, FAINT, value);
    if let (Kind::Layout(layout), Some(floor), Some(life)) = (&pool.kind, pool.floor, pool.life_left) {
        line("layout", layout.to_string());
        line("nodes", format!("{}-{}", pool.node_range.start(), pool.node_range.end()));
        line("window", rough(pool.window));
        line("max drift", rough(pool.max_drift));
        line("floor", floor.to_string());
        line("ends", format!("{}, in {}", layout.ends(), rough(life)));
        line("slots held", slots_held(pool));
    }
    if let (Some(next), Some(left)) = (pool.next_ticket, pool.tickets_left()) {
        line("next block", format!("from {next}"));
        line("left", left.to_string());
    }
    if let (Some(template), Some(zone)) = (&pool.template, &pool.time_zone) {
        line("template", printable(template));
        line("time zone", printable(zone));
    }
    if pool.is_strict {
        line("strict", "stops at every failover or restore, until it is advanced".into());
    }
    if let Some(time) = pool.history_changed {
        line("history", format!("last changed at {time:.0}"));
    }
    if let Some(notice) = &pool.notice {
        line("notice", printable(notice));
    }
    if !pool.slots.is_empty() {
        let mut rows = vec![["NODE", "FIELDS", "HOST", "PID", "UNTIL"].map(String::from).to_vec()];
        rows.extend(pool.slots.iter().map(|slot| {
            let until = format!("{:.0}, in {}", slot.until, rough(slot.time_left));
            vec![
                slot.node.to_string(),
                pins(&slot.fields),
                printable(&slot.host),
                slot.pid.to_string(),
                until,
            ]
        }));
        card += &format!("\n{}", output::table(&rows));
    }
    if !pool.assignments.is_empty() {
        card += &format!("\n{}", assignments(&pool.assignments));
    }
    card
}

pub fn assignments(assignments: &[Assignment]) -> String {
    let row = |Assignment { node, fields, label, start, .. }: &Assignment| {
        vec![node.to_string(), pins(fields), printable(label), start.to_string()]
    };
    let heading = ["NODE", "FIELDS", "ASSIGNED TO", "START"].map(String::from).to_vec();
    output::table(&std::iter::once(heading).chain(assignments.iter().map(row)).collect::<Vec<_>>())
}

fn pins(fields: &[(String, u64)]) -> String {
    fields.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}
