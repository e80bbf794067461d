//! Each page's commands, in order, in a scratch folder of the page's own.

use crate::page::{self, Page, Step, calls_idwell};
use crate::shell::Shell;

/// What the pages write that is not run as it stands, why, and what is run in its place.
const NOT_RUN: &[(&str, &str, &str)] = &[
    ("tail -f app.log | idwell scan", "it never ends", "idwell scan < app.log"),
    (
        "idwell annotate messages.csv > messages.csv",
        "it is shown as a mistake",
        "idwell annotate messages.csv --as discord",
    ),
];

/// The clients that the pages use with idwell. They are run too.
const CLIENTS: &[&str] = &["curl", "psql", "redis-cli", "sqlite3"];

/// Programs that are not run: they build, install, test, or administer a user's own server.
const OTHER_PROGRAMS: &[&str] = &["cargo", "etcd", "etcdctl", "man", "pip", "pytest", "python"];

/// Values for the placeholders in a sentence's command.
const PLACEHOLDERS: &[(&str, &str)] = &[
    ("COMMAND", "gen"),
    ("KIND", "uuid7"),
    ("FROM", "2025-05-01"),
    ("[TO]", "2025-06-01"),
    ("SHELL", "bash"),
];

/// The commands that end with a status other than 0.
const STATUSES: &[(&str, i32)] = &[("idwell audit orders.csv --as discord", 1)];

/// Makes the files and tables that a page expects its reader to have.
fn prepare(page: &Page, shell: &Shell) {
    let file = |name: &str, text: &str| std::fs::write(shell.home.path(name), text).unwrap();
    let tables = |sql: &str| shell.postgres().sql(&format!("SET ROLE {}; {sql}", idwell_testkit::USER));
    match page.name.as_str() {
        "README.md" => drop(tables("CREATE TABLE orders (id bigserial PRIMARY KEY)")),
        "docs/convert.md" => file("keys.txt", "33221100554477668899aabbccddeeff\n"),
        "docs/recipes/audit.md" => {
            tables(
                "CREATE TABLE orders (id bigint, received_at timestamptz DEFAULT clock_timestamp());
                 INSERT INTO orders VALUES (175928847299117063), (175928847299117063)",
            );
        }
        "docs/stores/sqlite.md" => {
            shell.home.run("pool create orders twitter --store sqlite:app.db").lines();
            let application = rusqlite::Connection::open(shell.home.path("app.db")).unwrap();
            application.execute_batch("CREATE TABLE users (id)").unwrap();
        }
        "docs/backfill.md" => file("orders.csv", "id,created_at\n1,2012-05-26T10:00:00Z\n"),
        "docs/recipes/backfill.md" => {
            tables(
                "CREATE TABLE orders (id bigserial PRIMARY KEY);
                 INSERT INTO orders VALUES (1041872);
                 CREATE TABLE users (id bigserial PRIMARY KEY, created_at timestamptz);
                 INSERT INTO users (created_at) VALUES ('2016-05-26'), (now());
                 CREATE VIEW user_ids AS SELECT id FROM users;
                 CREATE TABLE audit_log AS SELECT id AS user_id FROM users;
                 CREATE TABLE posts (id serial PRIMARY KEY, created_at timestamptz DEFAULT now());
                 INSERT INTO posts DEFAULT VALUES",
            );
        }
        _ => {}
    }
}

/// Runs a step, or says why not on standard output.
fn take(step: &Step, shell: &mut Shell) -> Result<(), String> {
    let mut line = step.line.clone();
    if let Some((_, reason, stand_in)) = NOT_RUN.iter().find(|(written, ..)| *written == line) {
        println!("    not run, since {reason}; in its place: {stand_in}");
        line = (*stand_in).to_owned();
    } else if step.inline {
        if shell.home.run(&line.replacen("idwell", "help", 1)).status == Some(0) {
            println!("    not run, since it only names a command, which exists");
            return Ok(());
        }
        line = PLACEHOLDERS.iter().fold(line, |line, (name, value)| line.replace(name, value));
    }

    let program = line.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default();
    if program == "export" {
        shell.export(&line);
    } else if let Some(name) = line.strip_prefix("cat ") {
        std::fs::write(shell.home.path(name), &step.shown).unwrap();
    } else if line.starts_with("idwell serve") {
        shell.serve(&line);
    } else if calls_idwell(&line) || CLIENTS.contains(&program) {
        return check(&line, &step.shown, shell);
    } else if OTHER_PROGRAMS.contains(&program) || page::root().join(program).is_file() {
        println!("    not run, since it is another program's");
    } else {
        return Err(format!("the test does not know the program {program}"));
    }
    Ok(())
}

fn check(line: &str, shown: &str, shell: &Shell) -> Result<(), String> {
    // Only idwell's output depends on the day, and redis-cli hangs under a false clock.
    let is_dated = !shown.is_empty() && calls_idwell(line);
    let outcome = if is_dated { shell.run_on_a_fixed_day(line) } else { shell.run(line) };
    let status = STATUSES.iter().find(|(written, _)| *written == line).map_or(0, |(_, status)| *status);
    if outcome.status == Some(status) && (shown.is_empty() || outcome.stdout == shown) {
        Ok(())
    } else {
        Err(format!("status {:?}\n{}{}", outcome.status, outcome.stdout, outcome.stderr))
    }
}

#[test]
fn every_command_runs_and_prints_what_its_page_shows() {
    let mut faults = Vec::new();
    for page in page::all() {
        let mut shell = Shell::new();
        prepare(&page, &shell);
        for step in &page.steps {
            println!("{}: {}", page.name, step.line);
            faults.extend(
                take(step, &mut shell).err().map(|fault| format!("{}: {}\n{fault}", page.name, step.line)),
            );
        }
        shell.stop_service();
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_exception_is_for_a_command_that_a_page_has() {
    let lines: Vec<_> = page::all().into_iter().flat_map(|page| page.steps).map(|step| step.line).collect();
    for written in NOT_RUN.iter().map(|entry| entry.0).chain(STATUSES.iter().map(|entry| entry.0)) {
        assert!(lines.iter().any(|line| line == written), "{written}");
    }
}

#[test]
fn a_wrong_flag_or_output_or_an_unknown_program_is_a_fault() {
    for (line, shown, inline) in [
        ("idwell gen --no-such-flag", "", false),
        ("idwell pool no-such-command", "", true),
        ("idwell gen nil", "1\n", false),
        ("idwel gen", "", false),
    ] {
        let step = Step { line: line.to_owned(), shown: shown.to_owned(), inline };
        assert!(take(&step, &mut Shell::new()).is_err(), "{line}");
    }
}
