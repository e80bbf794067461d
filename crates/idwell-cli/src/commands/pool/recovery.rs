//! `idwell pool check` and `idwell pool advance`

use idwell::internal::words::printable;
use idwell::{Error, ErrorKind, Id64};
use idwell_pool::{AdvanceOptions, Connection, PoolCheck};

use super::{display, name};
use crate::args;
use crate::failure::{self, Failure, Result, Status};
use crate::output::{self, ERROR, STRONG};

#[derive(Debug, clap::Args)]
pub struct Check {
    /// The pools to check [default: all]
    #[arg(value_name = "NAME", value_parser = name)]
    names: Vec<String>,
}

impl Check {
    pub fn run(&self, store: &Connection, json: bool) -> Result {
        let checks = match &self.names[..] {
            [] => store.check_all().map_err(unavailable)?,
            names => names.iter().map(|name| store.check(name)).collect::<idwell::Result<_>>()?,
        };
        // A table that was dropped looks just like this, and must not pass for healthy.
        if checks.is_empty() {
            return Err(unavailable(no_pools(store)).into());
        }
        for check in &checks {
            if json { output::show_json(check) } else { output::show(&verdict(check)) }?;
        }
        if checks.iter().all(|check| check.ready.is_ok()) {
            Ok(())
        } else {
            Err(Failure::quiet(Status::Unavailable))
        }
    }
}

/// A check that cannot be made has failed, whatever the cause.
fn unavailable(error: Error) -> Error {
    error.with_kind(ErrorKind::Store)
}

fn verdict(check: &PoolCheck) -> String {
    let name = check.name.as_deref().map_or("(unnamed)".into(), |name| format!("pool:{}", printable(name)));
    let line = |label: &str, text: &str| format!("  {STRONG}{label}:{STRONG:#} {}\n", printable(text));
    match (&check.ready, &check.notice, check.history_changed) {
        (Err(error), ..) => {
            let help = error.help().map(|help| line("help", help)).unwrap_or_default();
            format!("{name}  {ERROR}cannot issue{ERROR:#}\n{}{help}", line("cause", &error.to_string()))
        }
        (_, Some(notice), _) => format!("{name}  ready\n{}", line("note", notice)),
        (_, _, Some(time)) => format!("{name}  ready; the store's history last changed at {time:.0}\n"),
        _ => format!("{name}  ready\n"),
    }
}

#[derive(Debug, clap::Args)]
pub struct Advance {
    /// The pool's name
    #[arg(value_parser = name, required_unless_present = "all", conflicts_with = "all")]
    name: Option<String>,
    /// Advance every pool in the store
    #[arg(long)]
    all: bool,
    /// Reserve only above this ID from now on
    #[arg(long, value_name = "ID", value_parser = args::parsed::<Id64>)]
    past: Option<Id64>,
    /// Move each ticket pool, and each counter of a series, on by N, such as 1M; 0 lets a stopped pool go on from where it is
    #[arg(long, value_name = "N", value_parser = args::count)]
    skip: Option<u64>,
}

impl Advance {
    pub fn run(&self, store: &Connection, json: bool) -> Result {
        let mut options = AdvanceOptions::new();
        if let Some(id) = self.past {
            options = options.past(id.into());
        }
        if let Some(count) = self.skip {
            options = options.skip(count);
        }
        let outcomes = match &self.name {
            Some(name) => vec![Ok(store.advance_with(name, &options)?)],
            None => store.advance_all(&options)?,
        };
        if outcomes.is_empty() {
            return Err(no_pools(store).into());
        }
        let mut status = Ok(());
        for outcome in outcomes {
            match outcome {
                Ok(advanced) => {
                    failure::note(&advanced.to_string());
                    if json {
                        output::show_json(&advanced.pool)?;
                    } else if !self.all {
                        output::show(&display::card(&advanced.pool))?;
                    }
                }
                Err(error) => {
                    failure::complain(&error);
                    status = Err(Failure::quiet(Status::Unavailable));
                }
            }
        }
        status
    }
}

fn no_pools(store: &Connection) -> Error {
    Error::new(ErrorKind::NotFound, format!("the store {store} has no pools"))
        .with_help("check the URL; if the pools were lost, create each again with --past")
}
