use serde_json::json;

use crate::support::Home;

#[test]
fn json_has_every_big_number_as_a_string() {
    let reading = json!({"kind": "discord", "id": "175928847299117063", "time": "2016-04-30T11:18:25.796Z",
        "unix_ns": "1462015105796000000", "fields": {"worker": "1", "process": "0", "sequence": "7"}, "notes": []});
    let objects = Home::new().run("inspect 175928847299117063 --as discord --json").objects();
    assert_eq!(objects, [json!({"input": "175928847299117063", "readings": [reading]})]);
}

#[test]
fn a_card_shows_times_fields_bits_and_notes_without_colour_off_a_terminal() {
    let outcome = Home::new().run("inspect bfefe0a3-3a1b-11f0-a0c6-8c882b407a1c --tz Asia/Seoul");
    for part in [
        "uuid1",
        "2025-05-26T10:25:30.7182243Z",
        " ago",
        "19:25:30.7182243 +09:00",
        "8390",
        "10111111111011111110000010100011 ",
        "reveals a MAC address, 8c:88:2b:40:7a:1c",
    ] {
        assert!(outcome.stdout.contains(part), "{part:?} is not in:\n{}", outcome.stdout);
    }
    assert!(!outcome.stdout.contains('\u{1b}'));
}

#[test]
fn bad_lines_are_explained_and_the_rest_are_read() {
    let mut input = b"hello\x1b[2J\n\n-5\r\n1.74161E+18\n\xff\xfe\xfd\n".to_vec();
    input.extend(vec![b'7'; 30 << 20]);
    input.extend(b"\n6833e66a1570af6cd0f956fe");
    let home = Home::new();

    let outcome = home.feed("inspect --json", &input);
    let objects = outcome.objects();
    assert_eq!((outcome.status, objects.len()), (Some(1), 6));
    for (object, words) in
        objects.iter().zip(["not an ID", "signed column", "spreadsheet", "UTF-8", "longer than 4096"])
    {
        assert!(object["error"].as_str().unwrap().contains(words), "{object}");
    }
    assert_eq!(objects[5]["readings"][0]["kind"], "objectid");

    let cards = home.feed("inspect", &input);
    assert!(cards.stdout.contains("objectid") && cards.stderr.contains("line 6: the line is longer"));
    assert!(![outcome.stdout, cards.stdout, cards.stderr].concat().contains('\u{1b}'));
}

#[test]
fn each_line_is_answered_before_the_next_arrives() {
    use std::io::{BufRead, BufReader, Write};
    let mut child = Home::new()
        .command("inspect --json")
        .current_dir("/")
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for _ in 0..2 {
        writeln!(child.stdin.as_ref().unwrap(), "6833e66a1570af6cd0f956fe").unwrap();
        assert!(answers.next().unwrap().unwrap().contains("objectid"));
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn no_layout_is_put_forward_unless_something_chooses_it() {
    let home = Home::new();
    let heading = |line: &str| home.run(line).lines()[0].to_owned();
    assert!(heading("inspect 175928847299117063").contains("does not say which"));
    assert!(heading("inspect 175928847299117063 --near 2016").contains("does not say which"));
    for chosen in ["175928847299117063 --near 2016-04", "https://discord.com/users/175928847299117063"] {
        assert_eq!(heading(&format!("inspect {chosen}")), "175928847299117063  discord");
    }
    let scanned = home.feed("scan", "175928847299117063").stdout;
    assert!(scanned.contains("one of: twitter 2012-03-03, discord 2016-04-30, "), "{scanned}");
}

#[test]
fn each_id_of_a_composite_key_gets_a_card() {
    let outcome = Home::new().run("inspect 175928847299117063-175928847299117064 --as discord");
    assert_eq!(outcome.lines().iter().filter(|line| line.ends_with("  discord")).count(), 2);
}
