//! `idwell audit`.

use serde_json::json;

use crate::support::Home;

/// Four workers in turn. Worker 1's clock is set back by 101 ms at row 202, and the last row is there twice.
fn export(damage: fn(u64) -> String) -> String {
    let id = |row: u64| {
        let late = if row % 4 == 1 && row > 200 { 101 } else { 0 };
        (328_147_200_000 + row * 2 - late) << 22 | (row % 4) << 17 | row
    };
    (0..400).chain([399]).fold("note,id\n".into(), |text, row| format!("{text}x,{}\n", damage(id(row))))
}

#[test]
fn findings_end_with_status_1_and_name_rows_and_nodes() {
    let outcome = Home::new().feed("audit - --as discord --json", export(|id| id.to_string()));
    let report = &outcome.objects()[0];
    assert_eq!((outcome.status, &report["rows"], &report["duplicates"]), (Some(1), &json!(401), &json!(1)));
    assert_eq!(report["duplicate_ids"][0]["rows"], json!([400, 401]));
    let step = &report["backward_steps"][0];
    assert_eq!(
        json!([step["row"], step["ms"], step["node"]]),
        json!([202, 93, {"worker": "1", "process": "0"}])
    );
}

#[test]
fn people_get_the_verdict_then_the_evidence_then_a_timeline() {
    let text = Home::new().feed("audit - --as discord", export(|id| id.to_string())).stdout;
    let parts = ["2 findings in 401 rows", "worker=1 process=0 stepped back by 93ms", "rows 400, 401", "█"];
    assert!(parts.map(|part| text.find(part).expect(part)).is_sorted(), "{text}");
}

#[test]
fn a_rounded_file_names_no_worker() {
    type Damage = fn(u64) -> String;
    let damages: [(Damage, _); 2] =
        [(|id| (id as f64).to_string(), "JavaScript"), (|_| "1.37635E+18".into(), "spreadsheet")];
    for (damage, culprit) in damages {
        let outcome = Home::new().feed("audit - --column id --as discord", export(damage));
        assert_eq!(outcome.status, Some(1));
        assert!(outcome.stdout.contains(culprit) && !outcome.stdout.contains("worker"), "{outcome:?}");
    }
}

#[test]
fn the_joined_output_of_several_processes_is_clean() {
    let home = Home::new();
    for kind in ["twitter", "js53", "sonyflake", "mastodon", "tsid", "v1", "v7", "objectid"] {
        let runs: Vec<_> = (0..3).map(|_| home.run(&format!("gen {kind} -n 1000")).stdout).collect();
        let outcome = home.feed(&format!("audit - --as {kind}"), [1, 2, 0].map(|run| &*runs[run]).concat());
        assert!(outcome.stdout.starts_with("No faults in 3,000 rows"), "{outcome:?}");
        assert_eq!(outcome.status, Some(0));
    }
}

#[test]
fn a_cells_escape_sequence_does_not_reach_the_terminal() {
    let outcome = Home::new().feed("audit - --column id --as ticket", "id\n1\n\u{1b}]0;x\u{7}\n");
    assert!(outcome.stdout.contains(r"row 2  ") && outcome.stdout.contains(r"\u{1b}"), "{outcome:?}");
}

#[test]
fn a_move_to_another_version_past_the_sample_hides_no_duplicate() {
    let home = Home::new();
    let (old, new) = (home.run("gen v4 -n 1500").stdout, home.run("gen v7 -n 50").stdout);
    let report = &home.feed("audit - --json", format!("id\n{old}{new}{}", &new[..5 * 37])).objects()[0];
    assert_eq!(
        json!([report["duplicates"], report["invalid"], report["other_kinds"][0]["rows"]]),
        json!([5, 0, 55])
    );
}
