//! `idwell scan`

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{Home, wait};

const UUID: &str = "01970c20-445e-7d81-baca-41b6f867d37b";

#[test]
fn an_unreadable_file_is_reported_and_the_rest_are_scanned() {
    let home = Home::new();
    std::fs::write(home.path("a.log"), format!("none\r\ncaf\u{e9} {UUID}")).unwrap();
    std::fs::write(home.path("b.log"), b"\xe9 175928847299117063\n").unwrap();
    std::fs::create_dir(home.path("folder")).unwrap();
    let outcome = home.run("scan a.log gone.log folder b.log --json");
    let places: Vec<_> =
        outcome.objects().iter().map(|hit| format!("{} {}", hit["file"], hit["line"])).collect();
    assert_eq!(places, [r#""a.log" 2"#, r#""b.log" 1"#]);
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stderr.contains("gone.log") && outcome.stderr.contains("folder"), "{}", outcome.stderr);
}

#[test]
fn people_get_one_line_a_hit() {
    let outcome = Home::new().feed("scan --as discord", format!("{UUID} 200\nmsg=175928847299117063"));
    let line = "-:2: 175928847299117063  discord  2016-04-30T11:18:25.796Z  worker=1 process=0 sequence=7";
    assert_eq!(outcome.lines(), [line]);
}

#[test]
fn finding_none_is_no_error_but_a_kind_that_cannot_be_found_is() {
    let home = Home::new();
    assert_eq!(home.feed("scan", "hello 1748255130718").lines(), [""; 0]);
    home.feed("scan --as nanoid", "").assert_refused(2, "cannot be told from other text");
}

#[test]
fn an_id_made_after_the_start_is_printed_while_the_input_stays_open() {
    let home = Home::new();
    let mut child = home.command("scan").stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, mut hits) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for line in 1..=3 {
        let id = idwell::ObjectId::generate();
        writeln!(input, "saved {id}").unwrap();
        assert!(hits.next().unwrap().unwrap().starts_with(&format!("-:{line}: {id}")));
    }
    drop(input);
    assert_eq!(wait(child).status, Some(0));
}

#[cfg(target_os = "linux")]
#[test]
fn an_endless_line_takes_no_more_memory() {
    let home = Home::new();
    let mut child = home.command("scan").stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, megabyte) = (child.stdin.take().unwrap(), vec![b'7'; 1 << 20]);
    let mut peak_kb_after = |megabytes: usize| -> u64 {
        (0..megabytes).for_each(|_| input.write_all(&megabyte).unwrap());
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let (early, late) = (peak_kb_after(2), peak_kb_after(40));
    assert!(late < early + 4096, "{early} kB, then {late} kB");
    write!(input, " {UUID}").unwrap();
    drop(input);
    assert!(wait(child).lines()[0].starts_with(&format!("-:1: {UUID}")));
}
