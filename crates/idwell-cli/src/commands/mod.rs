//! The commands, each with its own flags and help.

mod annotate;
mod audit;
mod backfill;
mod card;
mod convert;
mod diagram;
mod explain;
mod generate;
mod inspect;
mod making;
mod man;
mod plan;
mod pool;
mod range;
mod scan;
mod serve;
mod sql;

use clap::CommandFactory;

use crate::failure::Result;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Gen(Box<generate::Args>),
    Inspect(inspect::Args),
    Convert(Box<convert::Args>),
    Range(Box<range::Args>),
    Explain(explain::Args),
    Plan(plan::Args),
    Annotate(Box<annotate::Args>),
    Backfill(Box<backfill::Args>),
    Audit(Box<audit::Args>),
    Scan(scan::Args),
    Pool(pool::Args),
    Sql(sql::Args),
    Serve(Box<serve::Args>),
    Man(man::Args),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  idwell completions bash > ~/.local/share/bash-completion/completions/idwell"
    )]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Gen(args) => args.run(),
            Self::Inspect(args) => args.run(),
            Self::Convert(args) => args.run(),
            Self::Range(args) => args.run(),
            Self::Explain(args) => args.run(),
            Self::Plan(args) => args.run(),
            Self::Backfill(args) => args.run(),
            Self::Audit(args) => args.run(),
            Self::Scan(args) => args.run(),
            Self::Annotate(args) => args.run(),
            Self::Pool(args) => args.run(),
            Self::Sql(args) => args.run(),
            Self::Serve(args) => args.run(),
            Self::Man(args) => args.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "idwell", &mut script);
                crate::output::flush(&mut script)
            }
        }
    }
}
