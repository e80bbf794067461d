//! `idwell sql`

mod decode;
mod generator;

use crate::failure::Result;

/// Print SQL that makes or reads IDs inside a database
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Generator(generator::Args),
    Decode(decode::Args),
}

impl Args {
    pub fn run(self) -> Result {
        match self.action {
            Action::Generator(args) => args.run(),
            Action::Decode(args) => args.run(),
        }
    }
}
