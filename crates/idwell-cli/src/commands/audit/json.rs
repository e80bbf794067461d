//! An audit, for programs.

use idwell::audit::Audit;
use serde_json::{Map, Value, json};

pub fn of(audit: &Audit) -> Value {
    let shared: Vec<_> = audit.activity.iter().filter(|one| one.is_shared).collect();
    json!({
        "kind": audit.kind,
        "has_findings": audit.has_findings(),
        "rows": audit.rows,
        "invalid": audit.invalid,
        "invalid_values": each(&audit.invalid_values, |one| json!({"row": one.row, "reason": one.reason})),
        "other_kinds": each(&audit.other_kinds, |(kind, rows)| json!({"kind": kind, "rows": rows})),
        "duplicates": audit.duplicates,
        "duplicate_ids": each(&audit.duplicate_ids, |one| json!({
            "id": one.id.to_string(), "count": one.count, "rows": one.rows, "node": fields(&one.node),
        })),
        "rounding": audit.rounding.as_str(),
        "may_be_rounded": audit.may_be_rounded,
        "order": audit.order.as_str(),
        "steps": audit.steps,
        "backward_steps": each(&audit.backward_steps, |one| json!({
            "row": one.row,
            "previous_row": one.previous_row,
            "ms": u64::try_from(one.by.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX),
            "time": one.time.to_string(),
            "node": fields(&one.node),
        })),
        "shared_nodes": each(&shared, |one| fields(&one.node)),
        "future": audit.future,
        "future_rows": each(&audit.future_rows, |(row, time)| json!({"row": row, "time": time.to_string()})),
        "full_ticks": audit.full_ticks,
        "uneven": each(&audit.imbalances, |one| json!({
            "modulus": one.modulus, "remainder": one.remainder, "share": one.share,
        })),
        "period": audit.period.map(|(first, last)| json!({"first": first.to_string(), "last": last.to_string()})),
        "nodes": audit.nodes,
        "activity": each(&audit.activity, |one| json!({
            "node": fields(&one.node), "rows": one.rows, "duplicates": one.duplicates, "steps": one.steps,
            "timeline": one.timeline,
        })),
    })
}

fn each<T>(items: &[T], value: impl Fn(&T) -> Value) -> Value {
    items.iter().map(value).collect()
}

fn fields(node: &[(String, u128)]) -> Value {
    node.iter().map(|(name, value)| (name.clone(), value.to_string().into())).collect::<Map<_, _>>().into()
}
