//! Tables with hostile but legal cells give every row back. A form that cannot hold such a cell may be refused instead.

use idwell_table::{Additions, Destination, Filler, Input, KeyReader, NewColumn, ReadOptions, Row, Table};
use idwell_testkit::hostile::{HostileRow, rows};
use serde_json::json;

fn seeds() -> u64 {
    std::env::var("IDWELL_TABLES").map_or(600, |count| count.parse().unwrap())
}

fn open(text: &str, wanted: &[&str]) -> idwell::Result<Table> {
    let input =
        Input { name: "table".into(), bytes: Box::new(std::io::Cursor::new(text.to_owned())), file: None };
    Table::open(input, &ReadOptions { keeps_everything: true, ..ReadOptions::default() }, wanted)
}

/// Each row's key and ID.
fn read(text: &str, wanted: [&str; 2]) -> idwell::Result<Vec<(Option<String>, String)>> {
    let mut table = open(text, &wanted)?;
    // A first row that reads as well as a header is not refused, but the user is told.
    if let Some(note) = table.notes().iter().find(|note| note.contains("--no-header")) {
        return Err(idwell::Error::id(note));
    }
    let (key, id, mut read) = (table.column(wanted[0])?, table.column(wanted[1])?, Vec::new());
    while let Some(row) = table.next_row()? {
        read.push((KeyReader::default().read(&row, key).ok().map(String::from), row.cell(id).into()));
    }
    Ok(read)
}

#[derive(Clone)]
struct LeavesEmpty;

impl Filler for LeavesEmpty {
    fn fill(&mut self, _: Row, _: &mut [String]) -> bool {
        true
    }
}

fn rewritten(text: &str, wanted: [&str; 2]) -> String {
    let table = open(text, &wanted).unwrap();
    let columns = vec![NewColumn { name: "new".into(), width: 3, bits: Some(8) }];
    let new = Additions { columns, id_column: table.column(wanted[1]).unwrap(), protects_numbers: false };
    let mut out = Vec::new();
    let keep = |chunk: &mut Vec<u8>| -> idwell::Result<()> {
        out.append(chunk);
        Ok(())
    };
    table.rewrite(&new, Destination::File, keep, LeavesEmpty, |_| {}).unwrap();
    String::from_utf8(out).unwrap()
}

fn lines(rows: &[HostileRow], delimiter: &str, cell: impl Fn(&str) -> String) -> String {
    rows.iter()
        .map(|row| [cell(&row.key), row.id.to_string(), cell(&row.note)].join(delimiter) + "\n")
        .collect()
}

fn quoted(cell: &str) -> String {
    format!("\"{}\"", cell.replace('"', "\"\""))
}

fn escaped(cell: &str) -> String {
    cell.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r")
}

#[test]
fn a_form_that_can_hold_any_cell_gives_each_row_back_exactly() {
    for seed in 0..seeds() {
        let rows = rows(seed, true);
        let objects: Vec<_> =
            rows.iter().map(|row| json!({"key": row.key, "id": row.id, "note": row.note})).collect();
        let nested: Vec<_> = objects.iter().map(|object| json!({"row": object})).collect();
        let if_needed =
            |cell: &str| match cell.contains([',', '"', '\n', '\r']) || ["NULL", "\\N"].contains(&cell) {
                true => quoted(cell),
                false => cell.into(),
            };
        let block = |table: &str| {
            format!("COPY {table} (key, id, note) FROM stdin;\n{}\\.\n\n", lines(&rows, "\t", escaped))
        };
        let plain = ["key", "id"];
        for (text, wanted) in [
            (format!("key,id,note\n{}", lines(&rows, ",", if_needed)), plain),
            (format!("Orders;;\n\nkey;id;note\n{}", lines(&rows, ";", quoted)), plain),
            (format!("key,id,note\n{}", lines(&rows, ",", quoted)), ["1", "2"]),
            (objects.iter().map(|object| format!("{object}\n")).collect(), plain),
            (format!("window.YTD.a.part0 = {:#}", json!(nested)), ["row.key", "row.id"]),
            (json!({"a": objects, "b": {"rows": objects}, "c": objects}).to_string(), ["b.rows.key", "id"]),
            (format!("SET a = 0;\n\n{}{}{}", block("a"), block("public.b"), block("c")), ["b.key", "id"]),
        ] {
            let expected: Vec<_> =
                rows.iter().map(|row| (Some(row.key.clone()), row.id.to_string())).collect();
            assert_eq!(
                read(&text, wanted).unwrap_or_else(|error| panic!("{error:#}\n{text}")),
                expected,
                "{text}"
            );
            assert_eq!(read(&rewritten(&text, wanted), wanted).unwrap(), expected, "{text}");
        }
    }
}

#[test]
fn any_other_form_gives_each_row_back_or_is_refused() {
    let (mut tried, mut refused) = (0, 0);
    for seed in 0..seeds() {
        let rows = rows(seed, true);
        let footer = format!("({} rows)\n", rows.len());
        for (text, wanted) in [
            (format!("key\tid\tnote\n{}", lines(&rows, "\t", escaped)), ["key", "id"]),
            (format!("key\tid\tnote\n{}", lines(&rows, "\t", quoted)), ["key", "id"]),
            (lines(&rows, "\t", escaped), ["1", "2"]),
            (lines(&rows, ",", quoted), ["1", "2"]),
            (
                format!("key|id|note\n{}{footer}", lines(&rows, "|", |cell| escaped(cell).replace('|', "/"))),
                ["key", "id"],
            ),
        ] {
            tried += 1;
            let Ok(read) = read(&text, wanted).inspect_err(|_| refused += 1) else { continue };
            // With no header, one or two rows can also split evenly at another delimiter. They are still all there.
            assert_eq!(read.len(), rows.len(), "{text}");
            let is_right = read.iter().zip(&rows).all(|((_, id), row)| *id == row.id.to_string());
            assert!(is_right || wanted[0] == "1" && rows.len() <= 2, "{text}\n{read:?}");
        }
    }
    assert!(refused * 20 < tried, "{refused} of {tried} were refused");
}
