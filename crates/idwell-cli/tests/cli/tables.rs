//! The table reader, seen through `annotate`: every form gives the same rows, or an error that says why not.

use std::io::Write;

use crate::support::{Home, Outcome};

const TIMES: [&str; 2] = ["2016-04-30T11:18:25.796Z", "2016-04-30T11:18:25.797Z"];

/// `#` and `@` stand for two IDs a millisecond apart.
fn expand(text: &str) -> String {
    text.replace('#', "175928847299117063").replace('@', "175928847303311367")
}

fn read(flags: &str, input: impl AsRef<[u8]>) -> Outcome {
    Home::new().feed(&format!("annotate - --as discord {flags}"), input)
}

fn times(outcome: &Outcome) -> Vec<&str> {
    outcome.stdout.match_indices("2016-04-30T").map(|(at, _)| &outcome.stdout[at..at + 24]).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_form_gives_the_same_rows_with_or_without_a_stated_column() {
    for form in [
        "id,note\n#,a;b;c\n@,d;e;f\n",
        "price;id\n1,5;#\n2,5;@\n",
        "sep=:\nid:note\n#:a\n@:b\n",
        "note, ID \r\"a,b\", \"#\"\r\r,\rc,@",
        "Orders,,\nExported,2025-05-26,\n,,\nid,2024,2025\n#,1,2\n@,3,4\n",
        "Orders\n------\n\nid,note\n#,a\n@,b\n",
        ",id\n0,#\n1,@\n",
        "id,note\n=\"#\",5\" disk\n\"=\"\"@\"\"\",b\n",
        "id\tnote\n#\t\"no\" he said\n\\N\tx\n@\t\"open\n",
        "id|note\n#|a\n@|b\n(2 rows)\n",
        "id\n#\nNULL\n'@\n",
        "#\n@\n",
        "```csv\nid,note\n#,a\n@,b\n```\n",
        "// orders\n```json\n{\"id\":#}\n{\"id\":@}\n```\n",
        "db=> select 1;\n note |         id\n------+--------------------\n 가|b | #\n c   +| @\n d    | \n(2 rows)\n\nTime: 1 ms\n",
        "  id\n------\n #\n @\n(2개 행)\n",
        "+------+--------------------+\n| note | id                 |\n+------+--------------------+\n| a|b  | # |\n| c\nd  | @ |\n+------+--------------------+\n2 rows in set (0.00 sec)\n",
        "| id | note |\n| --- | :-- |\n| # | a |\n| @ | b |\n",
        "{\"id\":#,\"a\":{\"id\":1}}\r\n\r\n{\"a\":\"}\\\"\"}\n{\"ID\":\"@\"}",
        "[\n {\"id\": {\"$numberLong\": \"#\"}},\n {\"id\": @}\n]\n",
        "[#, \"@\"]",
    ] {
        for flags in ["", "--column id"] {
            let outcome = read(flags, expand(form));
            assert_eq!(
                (outcome.status, times(&outcome)),
                (Some(0), TIMES.into()),
                "{form:?} {flags}: {outcome:?}"
            );
        }
    }
}

#[test]
fn a_column_is_found_by_any_spelling_or_by_number() {
    for flags in ["--column order_id", "--column 2"] {
        assert_eq!(times(&read(flags, expand("id, Order ID\n#,@\n"))), TIMES[1..]);
    }
    read("--column id", expand("id,id\n#,@\n")).assert_refused(2, "1 or 2");
    read("--column key", expand("id,a\n#,@\n")).assert_refused(2, r#"its columns are "id", "a""#);
}

#[test]
fn mongoexports_wrappers_come_off() {
    for (id, time) in [
        (r#"{"$oid":"6833e66a1570af6cd0f956fe"}"#, "2025-05-26T03:56:26Z"),
        (r#"{"$binary":{"base64":"AZcMIERefYG6ykG2+GfTew==","subType":"04"}}"#, "2025-05-26T10:25:30.718Z"),
    ] {
        assert_eq!(
            Home::new().feed("annotate -", format!("{{\"_id\":{id}}}\n")).objects()[0]["_id_time"],
            time
        );
    }
}

#[test]
fn a_first_row_is_never_lost_as_a_header_or_a_title() {
    for form in
        ["a,#\nb,@\n", "#\nid\n@\n", "oops\nid\n#\n@\n", "key,note\n,x\n#,a\n@,b\n", "a,#\nid,id\nb,@\n"]
    {
        assert_eq!(times(&read("", expand(form))), TIMES, "{form:?}");
    }
    assert!(read("", expand("#x\n@\n")).stderr.contains("--no-header"));
    assert!(read("--no-header", expand("oops\n#\n")).stderr.contains("row 1"));
    assert!(read("--header-line 2", expand("#\nkey\n@\n")).stdout.contains("key_time"));
}

#[test]
fn rows_are_whole_wherever_the_buffer_ends() {
    for (header, row) in [("id,note\r\n", "#,\"é\r\n\"\"\"\r\n"), ("", "{\"id\":#,\"a\":\"é\\\\\"}\r\n")] {
        let text = header.to_owned() + &expand(row).repeat(60_000);
        let (first, second) = text.split_at(header.len() + expand(row).len());
        let outcome = read("", [gzip(first), gzip(second)].concat());
        assert_eq!((outcome.status, times(&outcome).len()), (Some(0), 60_000), "{}", outcome.stderr);
    }
}

#[test]
fn damage_is_named_with_its_line() {
    let late = "id,note\r\n".to_owned() + &"#,a\r\n".repeat(60_000) + "@,a,b\r\n";
    for (form, words) in [
        ("id,note\n#,a\n@,b,c\n", "line 3: the row has 3 cells"),
        ("id,note\n#,a\n@\n", "--pad-rows"),
        (&late, "line 60002: the row has 3 cells"),
        ("id,note\n#,\"a\n@,b\n", "line 2: a quote is not closed"),
        ("id,note\n#,\"a\n@,\"b\"\n", "line 2: a quote is not closed"),
        ("[{\"id\":#},\n", "cut short"),
        ("{\"id\":#}\n{\"id\":@", "line 2: the JSON is cut short"),
        ("{\"id\":#,}\n", "not valid JSON"),
        ("{\"id\":#,\"id\":@}\n", "twice"),
        (" id\n----\n #\n(1 row)\n\n id\n----\n @\n", "a second table"),
        ("-[ RECORD 1 ]\nid | #\n", "expanded"),
        ("\n", "the file is empty"),
        ("PK\x03\x04\x14\0\0\0", ".xlsx"),
    ] {
        let outcome = read("--column id", expand(form));
        assert!(outcome.status == Some(1) && outcome.stderr.contains(words), "{words}: {}", outcome.stderr);
    }
    let packed = gzip(&expand("id\n#\n@\n"));
    read("", &packed[..packed.len() - 3]).assert_refused(1, "gzip data is cut short");
}

#[test]
fn input_past_a_limit_is_refused() {
    read("", expand("id,note\n#,") + &"x".repeat(17 << 20)).assert_refused(1, "limit of 16 MiB");
    read("", "{\"id\":".repeat(129)).assert_refused(1, "limit of 128 levels");
    read("--delimiter ,", "x,".repeat(20_000)).assert_refused(1, "limit of 16384 cells");
}
