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
            Rest::Series(parts) => {
                if parts[0].len() == 0 {
                    parts.pop_front();
                }
                Ok(Item::Serial(parts[0].next().expect("the parts add up to the count")))
            }
            Rest::Leased(run, more, form) => {
                if run.count == 0 {
                    *run = more.next().expect("the runs add up to the count");
                }
                let id = run.first;
                (run.first, run.count) = (id + run.step, run.count - 1);
                Ok(Item::Id(form.id(id)))
            }
        }
    }

    /// Appends up to `most` IDs, each followed by `separator`. With `for_json`, each can stand between quotes.
    pub fn write(&mut self, most: usize, separator: &[u8], for_json: bool, out: &mut Vec<u8>) -> Result<()> {
        let mut count = most.min(self.left);
        if let Rest::Made(made) = &mut self.rest {
            self.left -= count;
            if let Some(first) = made.first.take_if(|_| count > 0) {
                first.write(out);
                out.extend_from_slice(separator);
                count -= 1;
            }
            return made.maker.write(count, separator, out);
        }
        for _ in 0..count {
            match self.next()? {
                Item::Id(id) => id.write(out),
                Item::Serial(text) if for_json => {
                    let mut quoted = Vec::new();
                    write_json_string(&text, &mut quoted);
                    out.extend_from_slice(&quoted[1..quoted.len() - 1]);
                }
                Item::Serial(text) => out.extend(text.bytes()),
            }
            out.extend_from_slice(separator);
        }
        Ok(())
    }
}
