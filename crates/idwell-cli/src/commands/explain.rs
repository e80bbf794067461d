//! `idwell explain`

use idwell::explain::{Answer, Explanation, Verdict};
use idwell::internal::words::rough;
use idwell::{Kind, Timestamp};

use super::diagram;
use crate::args;
use crate::failure::Result;
use crate::output::{self, ERROR, FAINT, STRONG, figure, labelled};
use crate::store::StoreFlags;

const EXAMPLES: &str = "\
Examples:
  idwell explain twitter
  idwell explain time:39,sequence:8,machine:16,epoch=2025-01-01,tick=10ms
  idwell explain v4 --count 2^46
  idwell explain v7 --mermaid";

/// Show a kind's bits and limits, what it reveals, and where it fits and sorts
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A built-in kind, a layout or pool:NAME
    #[arg(value_parser = args::kind)]
    kind: Kind,
    /// Add the odds of a repeat among this many IDs, such as 5M or 2^70
    #[arg(long, value_parser = args::wide_count)]
    count: Option<u128>,
    /// Print only the diagram, as Mermaid packet-beta
    #[arg(long, conflicts_with_all = ["json", "count"])]
    mermaid: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreFlags,
}

impl Args {
    pub fn run(self) -> Result {
        let about = Explanation::of(&self.store.resolve(&self.kind)?)?;
        let about = self.count.into_iter().fold(about, Explanation::with_count);
        if self.json {
            output::show_json(&about)
        } else {
            output::show(&if self.mermaid { about.mermaid() } else { card(&about) })
        }
    }
}

fn card(about: &Explanation) -> String {
    let mut card =
        format!("{STRONG}{}{STRONG:#}  {} bits\n{}", about.kind(), about.bits(), diagram::draw(about));
    let mut add = |label: &str, lines: Vec<String>| {
        for (place, line) in lines.iter().enumerate() {
            card += &labelled(if place == 0 { label } else { "" }, FAINT, line);
        }
    };
    add(
        "layout",
        about.layout().map(ToString::to_string).into_iter().filter(|text| text != about.kind()).collect(),
    );
    add("first time", Vec::from_iter(about.begins().map(|time| time.to_string())));
    add("last time", Vec::from_iter(about.ends().map(with_time_left)));
    add("nodes", Vec::from_iter(about.nodes().map(output::grouped)));
    let rate = about.ids_per_second().map(|rate| format!("{} IDs a second on each node", figure(rate)));
    add("rate", vec![rate.unwrap_or_else(|| "the format sets no limit".into())]);
    let reveals = about.reveals();
    add("reveals", if reveals.is_empty() { vec!["nothing".into()] } else { reveals });
    add("fits", about.fits().iter().map(verdict).collect());
    add("time order", about.sorts().iter().map(verdict).collect());
    if let Some(odds) = about.odds() {
        let chance = format!("{} among {} IDs", chance(odds.probability()), output::grouped(odds.count()));
        add("repeat odds", vec![chance, format!("{FAINT}if {}{FAINT:#}", odds.assumption())]);
    }
    card + &about.obstacle().map(|obstacle| labelled("warning", ERROR, obstacle)).unwrap_or_default()
}

fn with_time_left(end: Timestamp) -> String {
    let left = end.since(Timestamp::now());
    match left.as_secs() {
        0 => format!("{end}  passed"),
        u64::MAX => end.to_string(),
        _ => format!("{end}  in {}", rough(left)),
    }
}

fn verdict(verdict: &Verdict) -> String {
    let answer = match verdict.answer() {
        Answer::Yes => "yes".into(),
        Answer::No => "no".into(),
        Answer::Until(time) => format!("until {time:.0}"),
    };
    format!("{:21} {answer}{FAINT}; {}{FAINT:#}", verdict.label(), verdict.reason())
}

fn chance(probability: f64) -> String {
    match probability {
        0.0 => "0".into(),
        ..0.001 => format!("{probability:.2e}"),
        ..0.9999 => format!("{:.2}%", probability * 100.0),
        _ => "over 99.99%".into(),
    }
}
