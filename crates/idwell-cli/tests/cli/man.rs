//! `idwell man`.

use std::fs;

use crate::support::Home;

/// Checks a command's page against its help, then its subcommands' pages. Returns how many it checked.
fn check_pages(home: &Home, words: &str) -> usize {
    let name = format!("idwell{words}").replace(' ', "-");
    let page = fs::read_to_string(home.path(&format!("man/man1/{name}.1"))).expect(&name).replace("\\-", "-");
    assert!(page.contains(&format!(".SH NAME\n{name} - ")), "{page}");
    let help = home.run(&format!("{words} --help"));
    let lines = help.lines();
    for flag in lines.iter().filter_map(|line| line.strip_prefix("      --")?.split([' ', '[', '=']).next()) {
        assert!(page.contains(&format!("\\fB--{flag}\\fR")), "{name} lacks --{flag}");
    }
    let listed = lines.iter().skip_while(|line| **line != "Commands:").skip(1);
    let commands = listed.take_while(|line| !line.is_empty()).filter_map(|line| line[2..].split(' ').next());
    let commands = commands.filter(|command| !["", "help"].contains(command));
    1 + commands.map(|command| check_pages(home, &format!("{words} {command}"))).sum::<usize>()
}

#[test]
fn every_command_has_a_page_with_all_its_flags() {
    let home = Home::new();
    assert!(home.run("man man/man1").lines().is_empty());
    assert_eq!(check_pages(&home, ""), fs::read_dir(home.path("man/man1")).unwrap().count());
    assert!(home.path("man/man1/idwell-pool-create.1").exists());
}

#[test]
fn examples_keep_their_lines_under_their_own_heading() {
    let home = Home::new();
    home.run("man .").lines();
    let page = fs::read_to_string(home.path("idwell-gen.1")).unwrap();
    assert!(page.contains(".SH EXAMPLES\n.nf\nidwell gen v4 \\-n 10k\n.fi\n"), "{page}");
}

#[test]
fn a_page_names_a_variable_but_not_its_value() {
    let home = Home::new();
    crate::support::finish(home.command("man .").env("IDWELL_STORE", "postgres://ids:secret@db/ids")).lines();
    let page = fs::read_to_string(home.path("idwell-gen.1")).unwrap();
    assert!(page.contains("IDWELL_STORE") && !page.contains("secret@"), "{page}");
}

#[test]
fn a_file_in_the_folders_place_is_refused() {
    let home = Home::new();
    fs::write(home.path("taken"), "").unwrap();
    home.run("man taken").assert_refused(1, "cannot write the pages to taken");
}
