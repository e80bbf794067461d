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
        "Account,Acme\nReport date,2024-01-01\nid,n\n#,a\n@,b\n",
        "db=> select * from t where n in (1,2,3);\n         id         |  n  \n--------------------+-----\n # | ❤️a.\n @ | b\ndb=> select 1, 2;\n",
        "| id | note |\n|---|---|\n| # | a\\|b |\n| @ | c |\n\nThat is all, for 2 days.\n",
        "COPY t (id) FROM stdin;\n#\n\\.\nCOPY t (id) FROM stdin;\n@\n\\.\n",
        "{\"id\": #, \"a\": NaN, \"b\": \"NaN\"}\n{\"id\": NaN}\n{\"id\": @, \"a\": [-Infinity]}\n",
        "var rows = [{\"id\":#}];\nwindow.YTD.a.part1 = [{\"id\":@}]",
        // sqlcmd, as its source formats a result: by default, with -s, and with -W.
        "Changed database context to 'shop'.\r\nnote  id                   \r\n----- ---------------------\r\n가 b      #\r\nNULL     @\r\n\r\n(2 rows affected)\r\n",
        "note |id                   \n-----|---------------------\na    |   #\nb    |   @\n\n(2 rows affected)\n",
        "id,note\n--,----\n#,a\n@,b\n\n(2 rows affected)\n",
        "id note\n-- ----\n# a\n@ b\n\n(2 rows affected)\n",
        "id\n--\n#\n@\n\n(2 Zeilen betroffen)\n",
        // DuckDB 1.1 draws the count inside the box.
        "┌────────────────────┬───────┐\n│         id         │   n   │\n│       int64        │ int64 │\n├────────────────────┼───────┤\n│ # │     0 │\n│ @ │     1 │\n├────────────────────┴───────┤\n│ 2 rows           2 columns │\n└────────────────────────────┘\n",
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
    assert!(read("--column 1", expand("oops,PAID\n#,PAID\n")).stderr.contains("--no-header"));
    assert_eq!(read("", expand("id,shipping_address_line1\n#,a\n")).stderr, "");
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
        ("-[ RECORD 1 ]\nid | #\n-[ RECORD 3 ]\nid | @\n", "line 3: record 3 follows record 1"),
        (" id\n----\n #\n(2 rows)\n", "line 4: the line counts 2 rows, but 1 stand"),
        ("id|a\n#|x\n(1 row)\n@|y\n", "line 4: a second table"),
        ("| id |\n|---|\n| # |\n\n@\n", "line 5: a second table"),
        ("id,n\n#,a\n```\nabc,b\n", "line 4: a second table"),
        ("id,n\n#,a\n(1 row)\nERROR: connection lost\n", "line 4: a second table"),
        ("id n\n-- -\n# a\n\n(1 rows affected)\n@ b\n", "line 6: a second table"),
        (
            "*************************** 1. row ***************************\nid: #\n+---+\n| @ |\n",
            "a second table",
        ),
        ("id\tnote\n#\t\"big\n@\tscreen 27\"\n", "line 2: a quote opens a cell"),
        ("id\n\"#\n@\"\n", "--no-quotes"),
        ("7,x\nid,note\n#,y\n", "line 1 looks like a row"),
        ("COPY t (id) FROM stdin;\n#\n", "cut short"),
        ("COPY t (id) FROM stdin;\n#\n\\.\n@\n", "line 4: a row stands outside"),
        ("-- PostgreSQL database dump\nINSERT INTO t VALUES (#);\n", "no COPY block"),
        ("-- MySQL dump 10.13\nINSERT INTO t VALUES (#);\n", "INSERT statements"),
        ("PAR1\x15\0\0\0\0\0\0\0", "as Parquet"),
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

fn audited_rows(flags: &str, input: &str) -> (u64, u64) {
    let outcome = Home::new().feed(&format!("audit - --json {flags}"), expand(input));
    let report = outcome.objects().pop().unwrap_or_else(|| panic!("{input:?}: {}", outcome.stderr));
    (report["rows"].as_u64().unwrap(), report["duplicates"].as_u64().unwrap())
}

#[test]
fn a_word_that_looks_like_a_name_makes_no_header() {
    for word in ["PAID", "VOID", "ID", "id", "user_id"] {
        for header in ["", "number,created,status\n", "Orders\n\nnumber,created,status\n"] {
            let rows =
                format!("{header}1001,2024-01-01,{word}\n1001,2024-01-02,NEW\n1002,2024-01-02,{word}\n");
            assert_eq!(audited_rows("--column 1 --as ticket", &rows), (3, 1), "{rows}");
        }
    }
    assert_eq!(audited_rows("--column 1 --as ticket", "NULL,x\n1,y\n"), (2, 0));
}

#[test]
fn a_file_without_rows_gets_no_verdict() {
    let home = Home::new();
    assert!(home.feed("audit - --as ticket", "id,note\n").lines()[0].contains("nothing to audit"));
    home.feed("audit - --as ticket", "permission denied\n").assert_refused(1, "has no row");
}

#[test]
fn a_flag_settles_what_stray_quotes_are() {
    let table = "id\tnote\n1\t\"big\n2\tx\n3\tscreen 27\"\n";
    assert_eq!(audited_rows("--as ticket --no-quotes", table), (3, 0));
    assert_eq!(audited_rows("--as ticket --quotes", table), (1, 0));
    // Read as one cell, these lines would be a row too short.
    assert_eq!(audited_rows("--as ticket", "id\ta\tb\n1\t\"x\ty\n2\tx\ty\"\n"), (2, 0));
}

#[test]
fn a_path_finds_rows_and_cells_at_any_depth() {
    let padding = format!(r#""users":[{}0],"#, r#"{"name":"é"},"#.repeat(100_000));
    for (path, document) in [
        (
            "tweet.id_str",
            r#"window.YTD.tweets.part0 = [{"tweet":{"id_str":"%"}},{"tweet":null},{"tweet":{"id_str":"@"}}]"#
                .into(),
        ),
        ("a.b", r#"{"a.b":%}{"a":{"b":@}}"#.into()),
        (
            "messages.id",
            r#"{"id":7,"messages":[{"id":%,"author":{"id":7}},{"id":@}],"more":[{"id":7}]}"#.into(),
        ),
        (
            "data.id",
            r#"{"data":[{"id":%}]} {"data":null} {"meta":{"data":[{"id":7}]}} {"data":[{"id":@}]}"#.into(),
        ),
        (
            "chats.list.messages.id",
            r#"{"chats":{"list":[{"messages":[{"id":%}]},{"messages":[{"id":@}]}]}}"#.into(),
        ),
        ("page.ids", r#"{"page":{"ids":[%,"@"]}}"#.into()),
        (
            "chats.messages.id",
            format!(r#"{{{padding}"chats":[{{"messages":[{{"id":%}}]}},{{"messages":[{{"id":@}}]}}]}}"#),
        ),
        (
            "messages.author.id",
            format!(r#"{{{padding}"messages":[{{"author":{{"id":%}}}},{{"a":1}},{{"author":{{"id":@}}}}]}}"#),
        ),
    ] {
        let document: String = expand(&document.replace('%', "#"));
        let outcome = read(&format!("--column {path}"), &document);
        assert_eq!((outcome.status, times(&outcome)), (Some(0), TIMES.into()), "{path}: {}", outcome.stderr);
        let mut written = outcome.stdout.chars();
        assert!(document.chars().all(|c| written.any(|kept| kept == c)), "{path}: the document is not whole");
    }
}

#[test]
fn a_document_is_never_passed_off_as_its_rows() {
    let document = expand(r#"{"guild":{"id":7},"messages":[{"id": #},{"id": @}]}"#);
    read("", &document).assert_refused(2, r#""messages.id""#);
    read("--column message.id", &document).assert_refused(2, r#""messages.id""#);
    read("--column messages.id", &document[..document.len() - 1]).assert_refused(1, "cut short");
    assert!(
        read("", document.replace("guild\":{\"id\":7}", "id\":175928847299117063"))
            .stderr
            .contains("one row")
    );
    read("--column a.id", expand("{\"a\":{\"id\":#}}\n{\"a\":[{\"id\":@}]}"))
        .assert_refused(1, "line 2: the path");
}

#[test]
fn long_rows_and_late_surprises_are_taken_in_stride() {
    let dump =
        format!("COPY a (x) FROM stdin;\n{}\n\\.\nCOPY b (id) FROM stdin;\n#\n\\.\n", "é".repeat(9 << 20));
    assert_eq!(audited_rows("--column b.id --as discord", &dump), (1, 0));
    let tall = format!("+----+---+\n| id | n |\n+----+---+\n| # | a{}b |\n", "\n".repeat(1_000_000));
    assert_eq!(audited_rows("--as discord", &tall), (1, 0));
    let late = read("", expand(&format!("[{}null,5]", r#"{"key_id":"@"},"#.repeat(1001))));
    assert_eq!(serde_json::from_str::<Vec<serde_json::Value>>(&late.stdout).unwrap()[1002]["id"], 5);
}
