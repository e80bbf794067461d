//! `idwell plan`

use idwell::Error;
use idwell::explain::Explanation;
use idwell::plan::{Needs, Plan};

use super::diagram;
use crate::args;
use crate::failure::{self, Failure, Result, Status};
use crate::output::{self, FAINT, STRONG, figure, labelled};

const EXAMPLES: &str = "\
Examples:
  idwell plan --nodes 200 --rate 50k --years 30
  idwell plan --nodes 16 --rate 10k --years 50 --js";

/// Design a Snowflake layout from what it must allow
///
/// The exit status is 1 if no layout fits; the message gives the bits missing, and what to give up.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many processes make IDs at once
    #[arg(long, value_name = "N", value_parser = args::count)]
    nodes: u64,
    /// The most IDs that one of them makes in a second
    #[arg(long, value_name = "N", value_parser = args::count)]
    rate: u64,
    /// How long it must last from now, up to 10000
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    years: f64,
    /// Keep IDs below 2^53, so that a JavaScript number holds them
    #[arg(long)]
    js: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result {
        match Needs::new(self.nodes, self.rate, self.years)?.javascript(self.js).plan() {
            Ok(plan) if self.json => output::show_json(&plan),
            Ok(plan) => output::show(&card(&plan)?),
            Err(shortfall) => {
                if self.json {
                    output::show_json(&shortfall)?;
                }
                let remedies = shortfall.remedies().join("; or ");
                failure::complain(&Error::argument(shortfall.to_string()).with_help(remedies));
                Err(Failure::quiet(Status::BadData))
            }
        }
    }
}

fn card(plan: &Plan) -> Result<String> {
    let (layout, headroom) = (plan.layout(), plan.headroom());
    let mut card = format!("{STRONG}{layout}{STRONG:#}\n");
    card += &diagram::draw(&Explanation::of(&layout.clone().into())?);
    for (label, value, times) in [
        ("nodes", output::grouped(plan.nodes().into()), headroom.nodes),
        ("rate", format!("{} IDs a second on each node", figure(plan.ids_per_second())), headroom.rate),
        ("lasts", format!("{} years, to {:.0}", figure(plan.years()), layout.ends()), headroom.years),
    ] {
        card += &labelled(label, FAINT, format_args!("{value}  {FAINT}{}× the need{FAINT:#}", figure(times)));
    }
    card += &labelled("spare bits", FAINT, plan.spare_bits());
    Ok(format!("{card}\n{}\n", plan.command()))
}
