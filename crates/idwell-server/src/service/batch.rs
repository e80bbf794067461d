//! IDs that were issued and are not yet text.
//!
//! The text is made a piece at a time as the client reads, so one that never reads costs a piece and not a batch.

use idwell::internal::Run;
use idwell::{Id, Kind, Maker, MakerOptions, Result};

pub(crate) struct Batch {
    left: usize,
    rest: Rest,
}

enum Rest {
    Made(Box<Maker>),
    /// The run being written, and those after it.
    Leased(Run, std::vec::IntoIter<Run>, fn(u64) -> Id),
}

impl Batch {
    pub fn made(kind: &Kind, count: usize) -> Result<Self> {
        Ok(Self { left: count, rest: Rest::Made(Box::new(Maker::new(kind, &MakerOptions::new())?)) })
    }

    pub fn leased(first: Run, more: Vec<Run>, count: usize, form: fn(u64) -> Id) -> Self {
        Self { left: count, rest: Rest::Leased(first, more.into_iter(), form) }
    }

    pub fn left(&self) -> usize {
        self.left
    }

    /// The next ID. There must be one left.
    pub fn next(&mut self) -> Result<Id> {
        self.left -= 1;
        match &mut self.rest {
            Rest::Made(maker) => maker.generate(),
            Rest::Leased(run, more, form) => {
                if run.count == 0 {
                    *run = more.next().expect("the runs add up to the count");
                }
                let id = run.first;
                (run.first, run.count) = (id + run.step, run.count - 1);
                Ok(form(id))
            }
        }
    }

    /// Appends up to `most` IDs, each followed by `separator`.
    pub fn write(&mut self, most: usize, separator: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let count = most.min(self.left);
        if let Rest::Made(maker) = &mut self.rest {
            self.left -= count;
            return maker.write(count, separator, out);
        }
        for _ in 0..count {
            self.next()?.write(out);
            out.extend_from_slice(separator);
        }
        Ok(())
    }
}
