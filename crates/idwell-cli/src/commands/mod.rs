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
mod public;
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
    /// Turn IDs into public IDs, which show no time or order
    ///
    /// A public ID is the ID encrypted under a secret. One line comes out for each line in. An ID that is refused gets an
    /// empty line and a message, and the exit status is 1.
    #[command(after_help = public::HIDE_EXAMPLES)]
    Hide(Box<public::Args>),
    /// Turn public IDs back into IDs
    ///
    /// One line comes out for each line in. A token that is mistyped, or has another prefix or secret, gets an empty line
    /// and a message, and the exit status is 1.
    #[command(after_help = public::REVEAL_EXAMPLES)]
    Reveal(Box<public::Args>),
    /// Print a new secret for hide and reveal
    #[command(after_help = public::SECRET_EXAMPLES)]
    Secret,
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
            Self::Hide(args) => args.hide(),
            Self::Reveal(args) => args.reveal(),
            Self::Secret => public::secret(),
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
