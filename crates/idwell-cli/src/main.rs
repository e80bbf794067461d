//! The `idwell` command: arguments in, text out.

mod args;
mod commands;
mod failure;
mod input;
mod interrupt;
mod lines;
mod memory;
mod output;
mod progress;
mod store;
mod stray_url;
#[cfg(test)]
mod surface;
mod table;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

/// Make unique IDs that cannot repeat, and read the ones that you meet.
#[derive(Debug, Parser)]
#[command(name = "idwell", version, max_term_width = 110, after_help = EXAMPLES, after_long_help = format!("{EXAMPLES}\n\n{DETAILS}"))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  idwell gen                          a UUIDv7
  idwell gen snowflake -n 5           Snowflakes, on a leased node number
  idwell inspect ID                   what kind it is, and when and where it was made";

const DETAILS: &str = "\
Values:
  Times       2025-05-26, \"2025-05-26 14:30\" or RFC 3339; without an offset, in --tz (default UTC)
  Durations   500ms, 30s, 5m, 2h, 30d
  Counts      1000  100,000  10k  5M  2^46

Exit status:
  0  done
  1  the data is at fault: a bad ID, or a file that cannot be read or written
  2  the call is at fault: an unknown kind or pool, or a bad flag, layout or time
  3  the store failed or is damaged, no ID can be issued now, or memory ran out";

fn main() -> ExitCode {
    if let Err(error) = stray_url::check(std::env::args_os()) {
        return failure::Failure::from(error).report();
    }
    let outcome = match Cli::try_parse() {
        Ok(cli) => cli.command.run(),
        Err(error) => return failure::report_usage(&error),
    };
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
