//! The pool that a mistyped name most likely meant.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use idwell::Error;
use idwell::internal::process::ForkLocal;

use crate::live::{Live, run};
use crate::lock;
use crate::protocol::catalog;
use crate::record::UNNAMED;

/// How long the names are kept, so that a stream of wrong ones does not list a large store again and again.
const FRESH: Duration = Duration::from_secs(5);

/// The pools' names, and when they were listed.
#[derive(Default)]
pub(crate) struct Names(ForkLocal<Mutex<Listing>>);

#[derive(Default)]
struct Listing {
    made: Option<Instant>,
    names: Vec<String>,
}

impl Names {
    /// Adds the nearest name to the error that the pool `name` is `missing`, if one is near.
    pub fn suggest(&self, host: &Live, name: &str, missing: Error) -> Error {
        let listing = self.0.get_or_init(Mutex::default);
        let is_stale = {
            let mut listing = lock(listing);
            let is_stale = listing.made.is_none_or(|made| made.elapsed() > FRESH);
            if is_stale {
                listing.made = Some(Instant::now());
            }
            is_stale
        };
        if is_stale {
            let pools = run(catalog::list(host)).unwrap_or_default().into_iter();
            lock(listing).names =
                pools.map(|(name, _)| name).filter(|name| !name.starts_with(UNNAMED)).collect();
        }
        match (nearest(name, &lock(listing).names), missing.help()) {
            (Some(near), Some(help)) => {
                let help = format!("did you mean {near:?}? If not, {help}");
                missing.with_help(help)
            }
            _ => missing,
        }
    }
}

/// The name that the fewest slips turn `typed` into, if that is no more than one in three letters.
fn nearest<'a>(typed: &str, names: &'a [String]) -> Option<&'a str> {
    let most = typed.len().div_ceil(3);
    let close = names.iter().filter(|name| name.len().abs_diff(typed.len()) <= most);
    let slips = close.map(|name| (strsim::osa_distance(typed, name), name.as_str()));
    slips.filter(|&(slips, _)| (1..=most).contains(&slips) && slips < typed.len()).min().map(|(_, name)| name)
}
