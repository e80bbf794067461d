//! IDs that were issued and are not yet text.
//!
//! The text is made a piece at a time as the client reads, so one that never reads costs a piece and not a batch.

use std::collections::VecDeque;

use idwell::internal::issuing::{IntegerForm, Run};
use idwell::internal::output::write_json_string;
use idwell::{Id, Kind, Maker, MakerOptions, Result};
use idwell_pool::Serials;

pub(crate) struct Batch {
    left: usize,
    rest: Rest,
}

enum Rest {
    Made(Box<Made>),
    /// The run being written, and those after it.
    Leased(Run, std::vec::IntoIter<Run>, IntegerForm),
    Series(VecDeque<Serials>),
}

/// One of a batch's IDs.
pub(crate) enum Item {
    Id(Id),
    /// A number of a series. It holds a user's text, but no control character.
    Serial(String),
}

struct Made {
    /// Until it is taken.
    first: Option<Id>,
    maker: Maker,
}

impl Batch {
    /// The first ID is made at once, so that a clock which the kind cannot hold is refused before a reply begins.
    pub fn made(kind: &Kind, count: usize) -> Result<Self> {
        let mut maker = Maker::new(kind, &MakerOptions::new())?;
        Ok(Self { left: count, rest: Rest::Made(Box::new(Made { first: Some(maker.generate()?), maker })) })
    }

    pub fn leased(first: Run, more: Vec<Run>, count: usize, form: IntegerForm) -> Self {
        Self { left: count, rest: Rest::Leased(first, more.into_iter(), form) }
    }

    pub fn series(parts: VecDeque<Serials>, count: usize) -> Self {
        Self { left: count, rest: Rest::Series(parts) }
    }

    pub fn left(&self) -> usize {
        self.left
    }

    /// The next ID. There must be one left.
    pub fn next(&mut self) -> Result<Item> {
        self.left -= 1;
        match &mut self.rest {
            Rest::Made(made) => made.first.take().map_or_else(|| made.maker.generate(), Ok).map(Item::Id),
            Rest::Series(parts) => Ok(Item::Serial(take_serial(parts))),
            Rest::Leased(run, more, form) => Ok(Item::Id(form.id(take_front(run, more, 1).first))),
        }
    }

    /// Appends up to `most` IDs, each followed by `separator`. With `for_json`, each can stand between quotes.
    pub fn write(&mut self, most: usize, separator: &[u8], for_json: bool, out: &mut Vec<u8>) -> Result<()> {
        let mut count = most.min(self.left);
        self.left -= count;
        match &mut self.rest {
            Rest::Made(made) => {
                if let Some(first) = made.first.take_if(|_| count > 0) {
                    first.write(out);
                    out.extend_from_slice(separator);
                    count -= 1;
                }
                made.maker.write(count, separator, out)?;
            }
            Rest::Leased(run, more, form) => {
                while count > 0 {
                    let front = take_front(run, more, count as u64);
                    form.write_each(front.ids(), separator, out);
                    count -= front.count as usize;
                }
            }
            Rest::Series(parts) => {
                for _ in 0..count {
                    let text = take_serial(parts);
                    if for_json {
                        let mut quoted = Vec::new();
                        write_json_string(&text, &mut quoted);
                        out.extend_from_slice(&quoted[1..quoted.len() - 1]);
                    } else {
                        out.extend(text.bytes());
                    }
                    out.extend_from_slice(separator);
                }
            }
        }
        Ok(())
    }
}

fn take_serial(parts: &mut VecDeque<Serials>) -> String {
    if parts[0].len() == 0 {
        parts.pop_front();
    }
    parts[0].next().expect("the parts add up to the count")
}

/// Takes up to `most` IDs from `run`, or if that is used up, from the next of `more`.
fn take_front(run: &mut Run, more: &mut std::vec::IntoIter<Run>, most: u64) -> Run {
    if run.count == 0 {
        *run = more.next().expect("the runs add up to the count");
    }
    let front = Run { count: run.count.min(most), ..*run };
    (run.first, run.count) = (run.first + front.count * run.step, run.count - front.count);
    front
}
