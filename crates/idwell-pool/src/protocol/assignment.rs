//! Giving a node for good to something that cannot lease one, and taking it back.

use idwell::internal::issuing::{IntegerLayout, Pins};
use idwell::internal::words::quoted;
use idwell::{Error, ErrorKind, Result};

use super::bounds::Bounds;
use super::nodes::Nodes;
use super::twins::QUEUE_RACES;
use super::{
    Host, RACES, catalog, check_offset, grant, history, list_slots, lost_races, random_name, swap_slot,
};
use crate::AssignOptions;
use crate::record::{Label, Pool, Slot, check_text, overlap};

const LONGEST_LABEL: usize = 64;

pub(crate) fn check_label(label: &str) -> Result<()> {
    check_text("a label", label, LONGEST_LABEL)
}

fn layout_of(pool: &Pool) -> Result<&IntegerLayout> {
    let nodeless = || Error::argument(format!("{} issues tickets, which have no nodes", pool.title()));
    pool.layout.as_ref().ok_or_else(nodeless)
}

/// The layout of the pool `name`, the node that `label` has in it, and its first tick. It gets one if it has none.
///
/// A rerun could not tell a grant from a swap that was never confirmed. So the node is first only kept for the label,
/// and is given to it by a second swap.
pub(crate) async fn assign(
    host: &impl Host,
    name: &str,
    label: &str,
    options: &AssignOptions,
) -> Result<(IntegerLayout, u64, u64)> {
    let mut races = 0;
    loop {
        let pool = catalog::read(host, name).await?;
        let (layout, view) = (layout_of(&pool)?, history::look(host).await?);
        let slots = list_slots(host, &pool).await?;
        let labelled = slots
            .iter()
            .filter_map(|(node, slot)| Some((*node, slot.label().filter(|own| own.text == label)?)));
        let own = labelled.max_by_key(|(node, own)| (own.is_confirmed, *node));
        let node = match own {
            Some((node, _)) => check_agrees(&pool, layout, label, node, options).map(|()| node)?,
            None => choose(&pool, layout, &slots, options)?,
        };
        if let Some((_, Label { start, is_confirmed: true, .. })) = own {
            return Ok((layout.clone(), node, start));
        }

        check_offset(host, &pool, &view)?;
        layout.check_alive(host.now())?;
        let bounds = Bounds { pool: &pool, layout };
        bounds.pause(&view, host.now()).map_or(Ok(()), Err)?;
        let old = slots
            .iter()
            .find(|&&(listed, _)| listed == node)
            .map(|(_, slot)| slot.clone())
            .unwrap_or_default();
        let start = old
            .label()
            .map_or(old.end, |kept| kept.start)
            .max(pool.record.floor)
            .max(bounds.bar(&view) as u64);
        let [kept, given] = [false, true].map(|is_confirmed| {
            Slot::assigned(
                Label { text: label, start, is_confirmed },
                layout.end_tick() as u64,
                &random_name(host),
            )
        });
        if grant(host, &view, &pool, node, &old, &kept).await?
            && swap_slot(host, &pool, node, &kept, &given).await?
        {
            return Ok((layout.clone(), node, start));
        }
        races += 1;
        if races == QUEUE_RACES {
            return Err(lost_races(&pool));
        }
    }
}

/// Whether `node` is what `options` ask for.
fn is_wanted(layout: &IntegerLayout, node: u64, options: &AssignOptions) -> Result<bool> {
    let pins = if options.fields.is_empty() { Pins::default() } else { layout.pins(&options.fields)? };
    Ok(node & pins.mask == pins.value && options.node.is_none_or(|wanted| wanted == node))
}

fn check_agrees(
    pool: &Pool,
    layout: &IntegerLayout,
    label: &str,
    node: u64,
    options: &AssignOptions,
) -> Result<()> {
    let fault = if !overlap(pool.record.nodes, (node, node)) {
        "has left its range"
    } else if !is_wanted(layout, node, options)? {
        "is not what this call asks for"
    } else {
        return Ok(());
    };
    Err(Error::new(
        ErrorKind::Conflict,
        format!("{} has node {node} of {}, which {fault}", quoted(label), pool.title()),
    )
    .with_help("unassign it first, or use another label"))
}

/// The highest node that was never leased, or else the one whose slot ends first. Calls that race choose alike.
///
/// A slot that is held can be taken too: its holder keeps its span, cannot renew it, and claims another.
fn choose(
    pool: &Pool,
    layout: &IntegerLayout,
    slots: &[(u64, Slot)],
    options: &AssignOptions,
) -> Result<u64> {
    let (title, (low, high)) = (pool.title(), pool.record.nodes);
    let nodes = match options.node {
        Some(node) if !overlap((low, high), (node, node)) => {
            return Err(Error::argument(format!("{title} has the nodes {low}-{high}, and not {node}")));
        }
        Some(node) if !is_wanted(layout, node, options)? => {
            return Err(Error::argument(format!("node {node} does not have these fields")));
        }
        Some(node) => Nodes::new((node, node), Pins::default()),
        None => Nodes::new((low, high), layout.pins(&options.fields)?),
    };
    let used: Vec<_> = slots.iter().filter(|(node, _)| nodes.index_of(*node).is_some()).collect();
    let is_unused = |node: &u64| used.binary_search_by_key(node, |&&(node, _)| node).is_err();
    let leased = used.iter().filter(|(_, slot)| slot.label().is_none()).min_by_key(|(_, slot)| slot.end);
    let never_leased = (0..nodes.count).rev().map(|index| nodes.nth(index)).find(is_unused);
    never_leased.or(leased.map(|(node, _)| *node)).ok_or_else(|| match used[..] {
        [] => Error::argument(format!("{title} has no node that agrees with the pinned fields")),
        [(node, slot)] => {
            let owner = quoted(slot.label().map_or("", |label| label.text));
            Error::new(ErrorKind::Conflict, format!("node {node} of {title} is assigned to {owner}"))
        }
        _ => Error::new(
            ErrorKind::Conflict,
            format!("each of the {} nodes of {title} that would do is assigned", used.len()),
        ),
    })
}

/// Takes `label`'s node back. Returns false if that was done already.
///
/// It works on a retired pool too, whose retirement an assignment may have overtaken.
pub(crate) async fn unassign(host: &impl Host, name: &str, label: &str) -> Result<bool> {
    let (mut races, mut has_changed) = (0, false);
    loop {
        let pool = catalog::read_any(host, name).await?;
        if pool.moved().is_some() {
            catalog::check_in_service(&pool)?;
        }
        let (layout, slots) = (layout_of(&pool)?, list_slots(host, &pool).await?);
        let own = slots
            .iter()
            .find_map(|(node, slot)| Some((*node, slot, slot.label().filter(|own| own.text == label)?)));
        let Some((node, slot, Label { start, .. })) = own else {
            if has_changed || slots.iter().any(|(_, slot)| slot.last_label() == Some(label)) {
                return Ok(has_changed);
            }
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("{} has no node assigned to {}", pool.title(), quoted(label)),
            )
            .with_help(format!("for its labels, run: idwell pool show {name}")));
        };
        let view = history::look(host).await?;
        check_offset(host, &pool, &view)?;
        let now = view.clock.map_or(host.now(), |clock| clock.latest().max(host.now()));
        // The owner may go by the drift that the pool had when it was told its node.
        let end = layout.scale().tick_of(now.plus(pool.window() + pool.widest().1)).saturating_add(1);
        let end = start.max(end.clamp(0, layout.end_tick()) as u64);
        has_changed |=
            swap_slot(host, &pool, node, slot, &Slot::unassigned(label, end, &random_name(host))).await?;
        races += 1;
        if races == RACES {
            return Err(lost_races(&pool));
        }
    }
}
