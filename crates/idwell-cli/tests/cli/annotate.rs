//! `idwell annotate` adds cells and changes no other byte.

use crate::support::Home;

/// `#` stands for an ID, `@` for its time, and `%` for the names of the new columns.
fn expand(text: &str) -> String {
    let names = "id_time,id_worker,id_process,id_sequence";
    text.replace('#', "175928847299117063").replace('@', "2016-04-30T11:18:25.796Z").replace('%', names)
}

#[track_caller]
fn assert_annotates(flags: &str, input: &str, expected: &str) {
    let outcome = Home::new().feed(&format!("annotate - --as discord {flags}"), expand(input));
    assert_eq!((outcome.status, outcome.stdout), (Some(0), expand(expected)), "{}", outcome.stderr);
}

#[test]
fn csv_keeps_its_title_quotes_line_ends_and_empty_rows() {
    assert_annotates(
        "",
        "\u{feff}Orders\r\n\r\nid,\"note\"\r\n\"#\",\"a, \"\"b\"\"\nc\"\r\n,\r\nNULL, x \r\n#,",
        "\u{feff}Orders\r\n\r\nid,\"note\",%\r\n\"#\",\"a, \"\"b\"\"\nc\",@,1,0,7\r\n,\r\nNULL, x ,,,,\r\n#,,@,1,0,7",
    );
}

#[test]
fn new_cells_stand_under_their_names_in_uneven_rows() {
    assert_annotates("", "id,a\n#,x,\n", "id,a,%\n#,x,@,1,0,7,\n");
    assert_annotates("--pad-rows", "id,a\n#,x\n#\n", "id,a,%\n#,x,@,1,0,7\n#,,@,1,0,7\n");
}

#[test]
fn a_new_cell_that_holds_the_delimiter_is_quoted() {
    for delimiter in [":", "-", "."] {
        let flags = format!("--delimiter={delimiter}");
        let input = "id,a\n#,x\n".replace(',', delimiter);
        let expected =
            "id,a,id_time,id_worker,id_process,id_sequence\n#,x,\"@\",1,0,7\n".replace(',', delimiter);
        assert_annotates(&flags, &input, &expected);
    }
}

#[test]
fn bytes_and_encodings_come_out_as_they_went_in() {
    let utf16 = |text: &str| expand(text).encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    let latin1 = |text: &str| expand(text).chars().map(|c| c as u8).collect::<Vec<_>>();
    let home = Home::new();
    for (input, expected) in [
        (utf16("\u{feff}id,a\n#,가\n"), utf16("\u{feff}id,a,%\n#,가,@,1,0,7\n")),
        (latin1("id,a\n#,café\n"), latin1("id,a,%\n#,café,@,1,0,7\n")),
    ] {
        std::fs::write(home.path("in"), input).unwrap();
        assert_eq!(home.command("annotate in --as discord").output().unwrap().stdout, expected);
    }
}

#[test]
fn json_stays_json_with_its_numbers_untouched() {
    let new = r#""id_time":"@","id_worker":"1","id_process":"0","id_sequence":"7""#;
    assert_annotates("", "{\"id\":#,\"n\":1.10e400}\n", &format!("{{\"id\":#,\"n\":1.10e400,{new}}}\n"));
    assert_annotates("--spreadsheet", "[ # ]", &format!("[ {{\"id\":\"#\",{new}}} ]"));
    let indented = new.replace(',', ",\n  ").replace("\":", "\": ");
    assert_annotates("", "[{\n  \"id\": #\n}]", &format!("[{{\n  \"id\": #,\n  {indented}\n}}]"));
}

#[test]
fn drawn_tables_stay_aligned() {
    let home = Home::new();
    for table in [
        "         id         | a \n--------------------+---\n # | x\n(1 row)\n",
        "+--------------------+\n| id                 |\n+--------------------+\n| # |\n+--------------------+\n1 row in set\n",
    ] {
        let outcome = home.feed("annotate - --as discord", expand(table));
        let lines = outcome.lines();
        let (footer, lines) = lines.split_last().unwrap();
        let bars = |line: &str| line.match_indices(['|', '+']).map(|(at, _)| at).collect::<Vec<_>>();
        assert!(lines.iter().all(|line| bars(line) == bars(lines[0])), "{}", outcome.stdout);
        assert!(outcome.stdout.contains(&expand("| @ | 1         | 0          | 7")));
        assert_eq!(Some(*footer), table.lines().last());
    }
}

#[test]
fn a_bad_id_is_reported_and_the_other_rows_are_annotated() {
    let outcome = Home::new().feed("annotate - --as discord", expand("id\n1,7E+17\n#\n"));
    assert_eq!((outcome.status, outcome.stdout), (Some(1), expand("id,%\n\"1,7E+17\",,,,\n#,@,1,0,7\n")));
    assert!(outcome.stderr.contains("row 1: \"1,7E+17\" went through a spreadsheet"), "{}", outcome.stderr);
}

#[test]
fn new_columns_never_take_the_name_of_an_old_one() {
    let names = expand("%").replace("id_", "id_2_");
    assert_annotates("", "id,ID_Time\n#,x\n", &format!("id,ID_Time,{names}\n#,x,@,1,0,7\n"));
    let home = Home::new();
    home.feed("annotate - --as discord --column-prefix a", expand("id,a_time\n#,x\n"))
        .assert_refused(2, "a_time");
    let late =
        home.feed("annotate - --as discord", expand(&("{\"id\":#}\n".repeat(1500) + "{\"id_time\":1}\n")));
    assert!(late.status == Some(1) && late.stderr.contains("row 1501 already has"), "{}", late.stderr);
}

#[test]
fn a_spreadsheet_gets_ids_as_text_and_no_formula_of_the_users() {
    assert_annotates("--spreadsheet", "id,a\n#,x\n", "id,a,%\n\"=\"\"#\"\"\",x,@,1,0,7\n");
    let names = expand("%").replace("id_", "'=A1_");
    assert_annotates("", "=A1,a\n#,x\n", &format!("=A1,a,{names}\n#,x,@,1,0,7\n"));
}

#[test]
fn the_kind_is_detected_unless_several_layouts_fit() {
    let home = Home::new();
    let outcome = home.feed("annotate -", "n;key\n1;01970c20-445e-7d81-baca-41b6f867d37b\n");
    assert_eq!(outcome.lines()[0], "n;key;key_time");
    assert!(outcome.lines()[1].ends_with("d37b;2025-05-26T10:25:30.718Z"));
    home.feed("annotate -", expand("id\n#\n")).assert_refused(2, "--as");
    home.feed("annotate - --as discord", expand("a,b\n#,#\n")).assert_refused(2, "--column");
}

#[test]
fn serial_numbers_get_no_time() {
    let home = Home::new();
    let outcome = home.feed("annotate - --as twitter", "id\n20\n27000000000\n");
    assert_eq!(
        outcome.lines(),
        ["id,id_time,id_datacenter,id_worker,id_sequence", "20,,,,", "27000000000,,,,"]
    );
    assert!(outcome.stderr.contains("serial number"), "{}", outcome.stderr);
    assert_annotates("", "id\n20\n#\n", "id,%\n20,,,,\n#,@,1,0,7\n");
    // Without later IDs beside it, this may be a backfill that began at the epoch.
    assert!(home.feed("annotate - --as discord", "id\n20\n").stderr.contains("first minute"));
}

#[test]
fn a_column_of_addresses_tells_its_layout_but_comes_after_a_key() {
    let home = Home::new();
    let table = expand("link,n\nhttps://discord.com/users/#,1\n");
    assert!(home.feed("annotate -", table).lines()[1].ends_with(&expand(",1,@,1,0,7")));
    assert_annotates(
        "",
        "a,b\nhttps://x.com/a/status/#,#\n",
        "a,b,b_time,b_worker,b_process,b_sequence\nhttps://x.com/a/status/#,#,@,1,0,7\n",
    );
}

#[test]
fn uuids_in_another_byte_order_are_noticed_and_read_with_from() {
    let home = Home::new();
    // Oracle's GUIDs are a counter between constant bytes, which spell a v4 in one order.
    let guids: String = (0..20).map(|row| format!("E84A1B2C3D4E1A{row:02X}E0530100007F5AB1\n")).collect();
    assert!(home.feed("audit -", guids).lines()[0].starts_with("No faults"));
    for kind in ["v1", "v4", "v7"] {
        let ids = home.run(&format!("gen {kind} -n 30 --seed 1 --at 2022-11-18 --over 1h")).stdout;
        let times = |outcome: crate::support::Outcome| -> Vec<String> {
            outcome.lines().iter().map(|line| line.split_once(',').unwrap().1.into()).collect()
        };
        let expected = times(home.feed("annotate -", &ids));
        for form in ["mysql-swap", "guid-bytes", "bson-java"] {
            let stored = home.feed(&format!("convert --to {form}"), &ids).stdout;
            for command in ["annotate -", "audit - --as uuid"] {
                home.feed(command, &stored).assert_refused(2, &format!("--from {form}"));
            }
            assert_eq!(
                times(home.feed(&format!("annotate - --from {form}"), &stored)),
                expected,
                "{kind} {form}"
            );
            assert!(
                home.feed(&format!("audit - --from {form}"), &stored).lines()[0]
                    .starts_with("No faults in 30")
            );
            assert_eq!(home.feed("annotate - --from hex", &stored).lines().len(), 30);
        }
    }
}
