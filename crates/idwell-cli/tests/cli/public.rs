//! `idwell secret`, `hide` and `reveal`

use std::fs;

use crate::support::{Home, finish};

const SECRET: &str = "8d1f5c0be7a2493670c4fa19d35e8b62a90e47f1c63b28d5047f9ae2b1586cd3";
const FLAGS: &str = "--secret-file secret --prefix ord";

fn home() -> Home {
    let home = Home::new();
    fs::write(home.path("secret"), SECRET).unwrap();
    home
}

#[test]
fn each_kind_comes_back_from_both_forms() {
    let home = home();
    for kind in ["snowflake", "js53", "ticket", "v1", "v6", "v7", "ulid", "objectid"] {
        let ids = home.run(&format!("gen {kind} -n 50 --seed 1 --at 2026-01-01"));
        for form in [String::new(), format!("--as {kind}"), format!("--same-shape --as {kind}")] {
            let public = home.feed(&format!("hide {FLAGS} {form}"), &ids.stdout);
            assert!(public.lines().iter().all(|line| !ids.lines().contains(line)));
            assert_eq!(home.feed(&format!("reveal {FLAGS} {form}"), &public.stdout).lines(), ids.lines());
        }
    }
}

#[test]
fn a_pool_stands_for_its_layout() {
    let home = home();
    home.run("pool create orders js53").lines();
    let hide = |kind: &str| home.run(&format!("hide 7 {FLAGS} --same-shape --as {kind}")).numbers();
    assert_eq!(hide("pool:orders"), hide("js53"));
}

#[test]
fn a_new_secret_on_top_hides_and_old_tokens_still_reveal() {
    let home = home();
    let (old, secret) = (home.run(&format!("hide 7 {FLAGS}")).stdout, home.run("secret"));
    assert_eq!(secret.lines().iter().map(|line| line.len()).collect::<Vec<_>>(), [64]);
    fs::write(home.path("secret"), format!("{}{SECRET}\n", secret.stdout)).unwrap();
    let new = home.run(&format!("hide 7 {FLAGS}")).stdout;
    assert_ne!(new, old);
    assert_eq!(home.feed(&format!("reveal {FLAGS}"), format!("{old}{new}")).lines(), ["7", "7"]);
    for verb in ["hide", "reveal"] {
        home.run(&format!("{verb} 7 {FLAGS} --same-shape --as ticket")).assert_refused(2, "several secrets");
    }

    fs::write(home.path("secret"), secret.stdout).unwrap();
    let outcome = home.feed(&format!("reveal {FLAGS}"), format!("{old}{new}"));
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), "\n7\n"));
}

#[test]
fn a_bad_line_is_numbered_and_keeps_the_lines_aligned() {
    let home = home();
    let hidden =
        home.feed(&format!("hide {FLAGS}"), format!("7\r\nnonsense\n\n1.75929E+17\n{SECRET}\n\"8\"\n"));
    assert_eq!(hidden.status, Some(1));
    for words in ["line 2: \"nonsense\"", "spreadsheet", "line 5: a text that looks like a secret"] {
        assert!(hidden.stderr.contains(words), "{}", hidden.stderr);
    }
    assert!(!hidden.stderr.contains(&SECRET[..8]));
    let outcome = home.feed(&format!("reveal {FLAGS}"), format!("{}ord_{}\n", hidden.stdout, "0".repeat(20)));
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), "7\n\n\n\n\n8\n\n"));
    assert!(outcome.stderr.contains("line 7:") && outcome.stderr.contains("mistyped"), "{}", outcome.stderr);
}

#[test]
fn the_file_is_read_as_editors_and_shells_save_it() {
    let home = home();
    let token = home.run(&format!("hide 7 {FLAGS}")).stdout;
    let text = format!("\u{feff}# für orders\r\n\r\n  {} \r\n", SECRET.to_uppercase());
    for bytes in [
        text.clone().into_bytes(),
        text.replace('\n', "").into_bytes(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        fs::write(home.path("saved"), bytes).unwrap();
        let outcome = finish(home.command("hide 7 --prefix ord").env("IDWELL_SECRET_FILE", "saved"));
        assert_eq!(outcome.lines(), [token.trim()]);
    }
}

#[test]
fn a_bad_file_of_secrets_is_named_and_not_shown() {
    let home = home();
    for (text, words) in [
        (String::new(), "no secret"),
        (SECRET[..40].into(), "too short"),
        (SECRET.repeat(2), "a line break may be missing"),
        (SECRET[..8].repeat(8), "weak"),
        (SECRET.repeat(2000), "64 KiB"),
    ] {
        fs::write(home.path("keys"), text).unwrap();
        let outcome = home.run("hide 7 --secret-file keys --prefix ord");
        outcome.assert_refused(2, words);
        assert!(
            outcome.stderr.contains("keys") && !outcome.stderr.contains(&SECRET[..8]),
            "{}",
            outcome.stderr
        );
    }
    home.run("hide 7 --secret-file missing --prefix ord").assert_refused(2, "missing cannot be read");
    let outcome = home.run(&format!("hide 7 --secret-file {SECRET} --prefix ord"));
    outcome.assert_refused(2, "looks like a secret");
    assert!(!outcome.stderr.contains(&SECRET[..8]));
}

#[test]
fn a_call_that_no_id_could_satisfy_is_refused() {
    let home = home();
    home.run(&format!("hide {FLAGS} --same-shape")).assert_refused(2, "--as");
    home.run(&format!("hide {FLAGS} --same-shape --as v4")).assert_refused(2, "same shape");
    home.run(&format!("hide {FLAGS} --as ksuid")).assert_refused(2, "no token");
    home.run("reveal --secret-file secret --prefix ord_").assert_refused(2, "leave out the last _");
}

#[test]
fn a_wrapper_says_what_digits_are_and_bare_ones_past_an_integers_length_are_refused() {
    let (home, seven) = (home(), |width: usize| format!("{:0width$}", 7));
    let lines = [format!("UUID(\"{}\")", seven(32)), seven(32), "ObjectId(\"123\")".into(), seven(20)];
    let hidden = home.feed(&format!("hide {FLAGS}"), lines.join("\n"));
    let revealed = home.feed(&format!("reveal {FLAGS}"), &hidden.stdout).stdout;
    assert_eq!((hidden.status, &*revealed), (Some(1), "00000000-0000-0000-0000-000000000007\n\n\n7\n"));
}

#[test]
fn a_wrapper_of_another_type_than_the_stated_kind_is_refused() {
    let home = home();
    for form in ["--as ticket", "--as ticket --same-shape"] {
        let hide = |text: &str| home.feed(&format!("hide {FLAGS} {form}"), text);
        let refused = hide(&format!("ObjectId(\"{:024}\")", 7));
        assert!(
            refused.status == Some(1) && refused.stderr.contains("not of the kind"),
            "{}",
            refused.stderr
        );
        assert_eq!(hide("NumberLong(\"7\")").lines(), hide("7").lines());
    }
}

#[test]
fn several_integers_in_one_argument_are_not_taken_for_a_secret() {
    let ids = ["175928847299117063"; 3].join(" ");
    let outcome = finish(home().command(&format!("hide {FLAGS}")).arg(&ids));
    assert!(outcome.stderr.contains(&format!("\"{ids}\" is not an integer")), "{}", outcome.stderr);
}

#[test]
fn a_misplaced_secret_is_not_shown() {
    let (home, split) = (home(), format!("{} {}", &SECRET[..32], &SECRET[32..]));
    for outcome in [
        home.run(&format!("hide 7 {FLAGS} --as {SECRET}")),
        home.run(&format!("hide 7 {FLAGS} --as pool:{SECRET}")),
        home.run(&format!("secret {SECRET}")),
        home.feed(&format!("hide {FLAGS}"), split),
    ] {
        assert!(outcome.stderr.contains("looks like a secret") && !outcome.stderr.contains(&SECRET[..8]));
    }
}

#[test]
fn a_call_that_would_pass_with_nothing_done_is_refused() {
    let home = home();
    finish(home.command(&format!("reveal {FLAGS}")).arg("")).assert_refused(1, "empty");
    for name in ["/dev/stdin", "/dev/fd/0"] {
        home.feed(&format!("hide --secret-file {name} --prefix ord"), SECRET)
            .assert_refused(2, "standard input");
    }
}
