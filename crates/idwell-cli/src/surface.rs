//! Prints the command's arguments and kinds as the lines that `scripts/check-api` compares with their records.

use clap::{Arg, Command, CommandFactory};
use idwell::Kind;

/// How a user writes `arg`. A positional's name is only a word in the help, so it goes by its place.
fn spelling(arg: &Arg) -> String {
    match (arg.get_long(), arg.get_short()) {
        (Some(long), _) => format!("--{long}"),
        (None, Some(short)) => format!("-{short}"),
        (None, None) => format!("<{}>", arg.get_index().unwrap()),
    }
}

/// A default that the code applies later is known to clap only as help. One word is a value; more are prose.
fn default_in_help(arg: &Arg) -> Option<String> {
    let help = arg.get_help()?.to_string();
    let (value, _) = help.split_once("[default: ")?.1.split_once(']')?;
    (!value.contains(' ')).then(|| value.into())
}

fn facts(arg: &Arg) -> Vec<String> {
    let takes_value = arg.get_action().takes_values();
    let mut facts = vec![if takes_value { "takes a value" } else { "switch" }.to_owned()];
    let shorts = arg.get_short().into_iter().chain(arg.get_all_short_aliases().unwrap_or_default());
    facts.extend(shorts.map(|short| format!("also -{short}")));
    facts.extend(arg.get_all_aliases().unwrap_or_default().iter().map(|alias| format!("also --{alias}")));
    facts.extend(arg.get_env().map(|name| format!("environment {}", name.display())));
    if takes_value {
        let defaults = arg.get_default_values().iter().map(|value| value.display().to_string());
        facts.extend(defaults.chain(default_in_help(arg)).map(|value| format!("default {value}")));
        for value in arg.get_possible_values() {
            facts.extend(value.get_name_and_aliases().map(|name| format!("may be {name}")));
        }
        facts.extend(arg.get_value_delimiter().map(|delimiter| format!("split at {delimiter:?}")));
        facts.extend(matches!(arg.get_action(), clap::ArgAction::Append).then(|| "repeats".into()));
    }
    facts
}

fn describe(command: &Command, path: &str, lines: &mut Vec<String>) {
    // A new argument that is required breaks callers, so those are part of the command's own line.
    let mut required: Vec<_> =
        command.get_arguments().filter(|arg| arg.is_required_set()).map(spelling).collect();
    required.sort();
    lines.push(if required.is_empty() {
        path.into()
    } else {
        format!("{path}: requires {}", required.join(" "))
    });
    lines.extend(command.get_all_aliases().map(|alias| format!("{path}: also {alias}")));
    for arg in command.get_arguments().filter(|arg| !arg.is_hide_set()) {
        lines.extend(facts(arg).iter().map(|fact| format!("{path} {}: {fact}", spelling(arg))));
    }
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set() && inner.get_name() != "help")
    {
        describe(inner, &format!("{path} {}", inner.get_name()), lines);
    }
}

#[test]
fn every_argument_is_described() {
    let (mut command, mut lines) = (crate::Cli::command(), Vec::new());
    command.build();
    describe(&command, "idwell", &mut lines);
    lines.iter().for_each(|line| println!("command\t{line}"));
    assert!(lines.contains(&"idwell pool show --store: environment IDWELL_STORE".into()));
}

#[test]
fn every_built_in_kind_is_found_by_its_name() {
    for kind in Kind::built_in() {
        println!("kinds\t{kind}");
        if let Some(layout) = kind.integer_layout() {
            println!("kinds\t{kind}: makes {layout}");
        }
        assert_eq!(kind.to_string().parse::<Kind>().unwrap(), kind);
    }
    let aliases = (1..=8).flat_map(|version| ["v", "uuidv", "uuid-v"].map(|stem| format!("{stem}{version}")));
    for alias in aliases {
        println!("kinds\t{alias}: means {}", alias.parse::<Kind>().unwrap());
    }
}
