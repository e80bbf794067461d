//! `idwell convert`

use crate::support::Home;

const ID: &str = "00112233-4455-6677-8899-aabbccddeeff";

#[test]
fn a_bad_line_is_numbered_and_keeps_the_lines_aligned() {
    let input = [ID.as_bytes(), b"\r\nnonsense\n\n\xff\n", &[b'1'; 5000], b"\n", ID.as_bytes()].concat();
    let outcome = Home::new().feed("convert --to mysql-swap", input);
    let swapped = "66774455001122338899aabbccddeeff";
    assert_eq!((outcome.status, outcome.stdout), (Some(1), format!("{swapped}\n\n\n\n\n{swapped}\n")));
    let named: Vec<_> = (1..=6).filter(|line| outcome.stderr.contains(&format!("line {line}:"))).collect();
    assert_eq!(named, [2, 4, 5]);
}

#[test]
fn an_ambiguous_id_names_the_flag_that_settles_it() {
    let home = Home::new();
    let call = "convert 33221100554477668899aabbccddeeff --to uuid";
    let outcome = home.run(call);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), "\n"));
    assert!(outcome.stderr.contains("--from guid-bytes"), "{}", outcome.stderr);
    assert_eq!(home.run(&format!("{call} --from guid-bytes")).lines(), [ID]);
}

#[test]
fn a_prefix_replaces_a_typeids_own() {
    let outcome = Home::new().run("convert user_01h455vb4pex5vsknk084sn02q --to typeid --prefix admin");
    assert_eq!(outcome.lines(), ["admin_01h455vb4pex5vsknk084sn02q"]);
}

#[test]
fn a_call_that_no_id_could_satisfy_is_refused() {
    let home = Home::new();
    home.run("convert --to guid").assert_refused(2, "guid-bytes");
    home.run("convert --from objectid --to uuid").assert_refused(2, "96 bits");
    home.run("convert --to ulid --prefix user").assert_refused(2, "typeid");
    home.run("convert --to typeid --prefix User").assert_refused(2, "lower-case");
}
