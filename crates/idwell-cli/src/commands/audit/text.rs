//! An audit, for people: the verdict, and then the evidence.

use idwell::audit::{Audit, NodeActivity, Rounding, RowOrder};
use idwell::internal::words::{printable, rough};

use crate::output::{ERROR, FAINT, STRONG, grouped, table};

const EXAMPLES: usize = 5;
const NODES: usize = 10;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn of(audit: &Audit) -> String {
    if audit.rows == 0 {
        return "The table has no rows, so there is nothing to audit.\n".into();
    }
    let rows = format!("{} of {}", counted(audit.rows, "row"), audit.kind);
    let findings = findings(audit);
    let mut text = match findings.len() as u64 {
        0 => format!("{STRONG}No faults{STRONG:#} in {rows}.\n"),
        count => format!("{ERROR}{}{ERROR:#} in {rows}:\n", counted(count, "finding")),
    };
    text.extend(findings.iter().map(|finding| format!("  - {finding}\n")));
    text += &evidence(audit);
    let remarks = remarks(audit);
    text +=
        &section("Remarks", remarks.len() as u64, remarks.into_iter().map(|remark| format!("- {remark}")));
    text + &timeline(audit)
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count.into()), if count == 1 { "" } else { "s" })
}

fn name(node: &[(String, u128)]) -> String {
    node.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

fn findings(audit: &Audit) -> Vec<String> {
    let mut found = Vec::new();
    let culprit = match audit.rounding {
        Rounding::None => None,
        Rounding::JavaScript => Some("JavaScript, or another reader of doubles,"),
        Rounding::Spreadsheet => Some("A spreadsheet"),
        _ => Some("A floating-point number, as in pandas or a DOUBLE column,"),
    };
    found.extend(culprit.map(|culprit| {
        format!(
            "{culprit} has rounded these IDs, so no node can be blamed.\n    \
             The last digits are lost: export the column again as text."
        )
    }));
    if audit.duplicates > 0 {
        let cause = if culprit.is_some() { ", which the rounding may have made" } else { "" };
        found.push(format!("{}{cause}.", counted(audit.duplicates, "duplicate row")));
    }
    let faulty: Vec<_> = audit.activity.iter().filter(|node| node.is_shared || node.steps > 0).collect();
    found.extend(faulty.iter().take(EXAMPLES).map(|node| blame(audit, node)));
    if faulty.len() > EXAMPLES {
        found
            .push(format!("More nodes have such faults; there are {} in all.", counted(audit.steps, "step")));
    }
    if audit.invalid > 0 {
        found.push(format!("{} without a valid ID.", counted(audit.invalid, "row")));
    }
    if !audit.other_kinds.is_empty() {
        let kinds: Vec<_> = audit
            .other_kinds
            .iter()
            .map(|(kind, rows)| format!("{kind} in {}", counted(*rows, "row")))
            .collect();
        found.push(format!("Other kinds are mixed in: {}.", kinds.join(", ")));
    }
    if audit.future > 0 {
        found.push(format!(
            "{} in the future: a clock was ahead, or the kind is wrong.",
            counted(audit.future, "ID")
        ));
    }
    found
}

fn blame(audit: &Audit, node: &NodeActivity) -> String {
    let (name, times) = (name(&node.node), counted(node.steps, "time"));
    let duplicates = counted(node.duplicates, "duplicate");
    if node.is_shared {
        let signs = match node.steps {
            0 if audit.order == RowOrder::Sorted => {
                format!("it has {duplicates}; if the rows were sorted, a clock step may be the cause")
            }
            0 => format!("it has {duplicates} and no clock step"),
            _ => format!("its time jumps back {times}, and it has {duplicates}"),
        };
        return format!("Two processes seem to share {name}: {signs}.");
    }
    let longest = audit.backward_steps.iter().filter(|step| step.node == node.node).map(|step| step.by).max();
    let how = match longest {
        Some(by) if node.steps == 1 => format!("by {}", rough(by)),
        Some(by) => format!("{times}, by up to {}", rough(by)),
        None => times,
    };
    let harm = if node.duplicates > 0 { format!("; it has {duplicates}") } else { String::new() };
    format!("The clock of {name} stepped back {how}{harm}.")
}

/// A heading and the first few of `total` lines.
fn section(heading: &str, total: u64, lines: impl Iterator<Item = String>) -> String {
    let lines: Vec<_> = lines.take(EXAMPLES).map(|line| format!("  {line}\n")).collect();
    let more = match total.saturating_sub(lines.len() as u64) {
        _ if lines.is_empty() => return String::new(),
        0 => String::new(),
        left => format!("  {FAINT}and {} more{FAINT:#}\n", grouped(left.into())),
    };
    format!("\n{STRONG}{heading}{STRONG:#}\n{}{more}", lines.concat())
}

fn evidence(audit: &Audit) -> String {
    let duplicates = audit.duplicate_ids.iter().map(|one| {
        let rows: Vec<_> = one.rows.iter().take(EXAMPLES).map(u64::to_string).collect();
        let left = one.count - rows.len() as u64;
        let more = if left > 0 { format!(" and {} more", grouped(left.into())) } else { String::new() };
        format!("{}  rows {}{more}  {}", one.id, rows.join(", "), name(&one.node)).trim_end().to_owned()
    });
    let shown = audit.duplicate_ids.iter().take(EXAMPLES);
    let total = audit.duplicates - shown.map(|one| one.count - 2).sum::<u64>();
    let steps = audit.backward_steps.iter().map(|step| {
        let (node, by) = (name(&step.node), rough(step.by));
        format!("row {}  {}  {node}  {by} before row {}", step.row, step.time, step.previous_row)
    });
    let invalid =
        audit.invalid_values.iter().map(|one| format!("row {}  {}", one.row, printable(&one.reason)));
    let future = audit.future_rows.iter().map(|(row, time)| format!("row {row}  {time}"));
    section("Duplicates", total, duplicates)
        + &section("Steps back", audit.steps, steps)
        + &section("Invalid values", audit.invalid, invalid)
        + &section("In the future", audit.future, future)
}

fn remarks(audit: &Audit) -> Vec<String> {
    let order = match audit.order {
        _ if !audit.has_times || audit.rounding != Rounding::None => None,
        RowOrder::Sorted => {
            Some("The IDs never fall. If the export was sorted by ID, that hides any clock step.")
        }
        RowOrder::Reversed => Some(
            "The newest rows come first, so clock steps and shared node numbers cannot be told.\n    \
             Export the rows in their order of arrival.",
        ),
        RowOrder::Shuffled => Some(
            "The rows are not in order of arrival, so clock steps and shared node numbers cannot be told.\n    \
             Export them in that order.",
        ),
        RowOrder::Joined => Some(
            "Time starts over in places, as when several outputs are joined.\n    \
             A clock step there would look the same, so none is reported.",
        ),
        _ => None,
    };
    let mut remarks: Vec<String> = order.into_iter().map(Into::into).collect();
    let repeats_all =
        |one: &&NodeActivity| one.duplicates == audit.duplicates && one.steps == 0 && !one.is_shared;
    if let Some(one) =
        audit.activity.iter().find(repeats_all).filter(|one| audit.nodes > 1 && one.duplicates > 1)
    {
        remarks.push(format!(
            "All duplicates are of {}. Its clock may have gone over the same time again.",
            name(&one.node)
        ));
    }
    if audit.may_be_rounded {
        remarks.push(
            "Every ID ends in zero bits. That is usual where nodes make one ID a tick,\n    \
             but a floating-point number leaves the same. Check that the export never held them in one."
                .into(),
        );
    }
    if audit.full_ticks > 0 {
        let ticks = counted(audit.full_ticks, "tick");
        remarks.push(format!("The sequence was used up in {ticks}. A node at that cap has to wait."));
    }
    if let Some(worst) = audit.imbalances.iter().min_by_key(|one| one.modulus.abs_diff(16)) {
        remarks.push(format!(
            "id % {} is uneven: {:.0}% of the IDs leave {}. Shard by a hash of the ID instead.",
            worst.modulus,
            worst.share * 100.0,
            worst.remainder
        ));
    }
    remarks
}

fn timeline(audit: &Audit) -> String {
    let Some((first, last)) = audit.period else { return String::new() };
    let mut shown: Vec<_> = audit.activity.iter().take(NODES).collect();
    shown.sort_by_key(|one| &one.node);
    let peak = shown.iter().flat_map(|one| &one.timeline).copied().max().unwrap_or(1);
    let bar = |&count: &u64| if count == 0 { '·' } else { BARS[((count * 8).div_ceil(peak) - 1) as usize] };
    let mut rows = vec![vec!["Node".into(), "Rows".into(), format!("{first} to {last}")]];
    rows.extend(shown.iter().map(|one| {
        let node = if one.node.is_empty() { "all".into() } else { name(&one.node) };
        let is_faulty = audit.nodes > 0 && one.steps + one.duplicates > 0;
        let bars: String = one.timeline.iter().map(bar).collect();
        vec![node, grouped(one.rows.into()), bars + if is_faulty { "  !" } else { "" }]
    }));
    let more = match audit.nodes.saturating_sub(NODES as u64) {
        0 => String::new(),
        left => format!("{FAINT}and {}{FAINT:#}\n", counted(left, "more node")),
    };
    format!("\n{}{more}", table(&rows))
}
