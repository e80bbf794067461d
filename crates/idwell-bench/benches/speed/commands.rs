//! The command, as whole processes whose output is thrown away.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use idwell_bench::{Round, Usage, heading, idwell_binary, measure, race, row, short};

pub const PLAIN_PROGRAM: &str = "plain-program";

/// What one would write by hand in place of `idwell gen v4 -n 10M`.
pub fn plain_program() {
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    let mut line = [b'\n'; 37];
    for _ in 0..10_000_000 {
        uuid::Uuid::new_v4().hyphenated().encode_lower(&mut line);
        out.write_all(&line).unwrap();
    }
    out.flush().unwrap();
}

fn idwell(arguments: &str, folder: &Path) -> Command {
    let mut command = Command::new(idwell_binary());
    command.args(arguments.split(' ')).env("XDG_STATE_HOME", folder).env("IDWELL_STORE", "local");
    command
}

fn ms<'a>(command: Command, input: Option<&'a Path>) -> Round<'a> {
    Box::new(move || measure(&command, input).seconds * 1e3)
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let idwell = |arguments: &str| idwell(arguments, folder.path());
    let sample = |count: &str| {
        let path = folder.path().join(count);
        assert!(
            idwell(&format!("gen v7 -n {count}"))
                .stdout(File::create(&path).unwrap())
                .status()
                .unwrap()
                .success()
        );
        path
    };
    let (million, ten_million) = (sample("1M"), sample("10M"));

    heading("The command", &["Work", "idwell, ms", "Peer", "Peer, ms", "Ratio"]);
    let compare = |work: &str, peer: &str, [ours, theirs]: [f64; 2]| {
        row!(work, short(ours), peer, short(theirs), format!("{:.1}×", theirs / ours))
    };
    let mut plain = Command::new(std::env::current_exe().unwrap());
    plain.arg(PLAIN_PROGRAM);
    compare(
        "`gen v4 -n 10M`",
        "a buffered loop on `uuid` with `fast-rng`",
        race(9, [ms(idwell("gen v4 -n 10M"), None), ms(plain, None)]),
    );
    let costs = race(
        3,
        [ms(idwell("inspect --json"), Some(&million)), ms(Command::new("uuidparse"), Some(&million))],
    );
    compare("`inspect --json`, a million v7", "`uuidparse`", costs);

    heading(
        "Sustained, and at ten times the count",
        &["Command", "Seconds", "Million IDs a second", "Peak MB"],
    );
    for (arguments, millions, input) in [
        ("gen v4 -n 10M", 10, None),
        ("gen v4 -n 100M", 100, None),
        ("gen snowflake -n 2M", 2, None),
        ("gen snowflake -n 20M", 20, None),
        ("gen snowflake -n 160M --slots 8", 160, None),
        ("inspect --json", 1, Some(&*million)),
        ("inspect --json", 10, Some(&*ten_million)),
    ] {
        let Usage { seconds, peak_mb } = measure(&idwell(arguments), input);
        let size = input.map_or(String::new(), |_| format!(", {millions}M lines"));
        row!(
            format!("`{arguments}`{size}"),
            format!("{seconds:.3}"),
            short(f64::from(millions) / seconds),
            short(peak_mb)
        );
    }
}
