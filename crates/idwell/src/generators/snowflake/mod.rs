//! Issuing Snowflakes, and the generator for a node that the caller states.

pub(crate) mod gate;
pub(crate) mod pace;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use self::gate::{Gate, Run};
use self::pace::{Attempt, Pace, ahead_of_clock, tick_is_full};
use crate::base::time::duration::MAX_DRIFT;
use crate::base::time::scale::Scale;
use crate::formats::layout::integer::IntegerLayout;
use crate::sys::clock::Waiting;
use crate::sys::fork;
use crate::{Error, ErrorKind, Id64, Layout, Result, Timestamp};

const WAIT: Duration = Duration::from_secs(5);

/// Makes Snowflakes on a node number that you assign, such as a StatefulSet's ordinal. It needs no store.
///
/// Its IDs strictly increase, across threads too. All generators of one layout and node in a process share their
/// state, and refuse to work in a forked child.
///
/// It cannot know of another process on the same node, nor of a clock that stepped back across a restart. Either
/// can repeat IDs; the `idwell-pool` crate rules out both.
///
/// ```
/// use idwell::{Layout, Snowflakes};
///
/// let flakes = Snowflakes::new(&Layout::TWITTER, &[("datacenter", 1), ("worker", 7)])?;
/// let (first, second) = (flakes.generate()?, flakes.generate()?);
/// assert!(first < second);
/// assert_eq!(Layout::TWITTER.decode(first.into())?.field("worker"), Some(7));
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Snowflakes {
    node: Arc<Node>,
    layout: IntegerLayout,
    scale: Scale,
    end_tick: i64,
}

#[derive(Debug)]
struct Node {
    gate: Gate,
    generation: u64,
}

/// Every node that this process or its ancestors have used. It outlives the generators, as their IDs do.
static NODES: Mutex<BTreeMap<(String, u64), Arc<Node>>> = Mutex::new(BTreeMap::new());

impl Snowflakes {
    /// A generator for the node that `fields` state in full.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a layout that cannot be generated, or a field that is
    /// missing, unknown or too large; [`Clock`](ErrorKind::Clock) before the epoch;
    /// [`Exhausted`](ErrorKind::Exhausted) after the layout's end; [`Closed`](ErrorKind::Closed) for a node that
    /// was in use before this process was forked.
    pub fn new(layout: &Layout, fields: &[(&str, u64)]) -> Result<Self> {
        let layout = IntegerLayout::new(layout)?;
        layout.layout().check_whole_node(fields)?;
        let (number, scale, now) = (layout.pins(fields)?.value, layout.scale(), Timestamp::now());
        layout.check_alive(now)?;
        let node = fork::hold_forks(|| {
            let mut nodes = NODES.lock().unwrap_or_else(PoisonError::into_inner);
            let node = nodes.entry((layout.key(), number)).or_insert_with(|| {
                let gate = Gate::new(&layout, scale.ticks_in(MAX_DRIFT), false);
                // A process that has just ended may have used this tick, so begin at the next.
                gate.open(layout.node_bits(number), scale.tick_of(now) + 1, 1 << (63 - layout.time_shift));
                Arc::new(Node { gate, generation: fork::generation() })
            });
            Arc::clone(node)
        });
        let flakes = Self { node, scale, end_tick: layout.end_tick(), layout };
        flakes.check_process().map(|()| flakes)
    }

    /// The next ID. When a tick's sequence is used up, it waits for the next tick, for 5 s at most.
    ///
    /// # Errors
    /// [`Clock`](ErrorKind::Clock) if the clock has stepped back by more than 10 s;
    /// [`Exhausted`](ErrorKind::Exhausted) after the layout's end; [`Closed`](ErrorKind::Closed) in a forked child.
    #[inline]
    pub fn generate(&self) -> Result<Id64> {
        self.take(1).map(|run| Id64::issued(run.first))
    }

    /// Fills `batch` with increasing IDs.
    ///
    /// # Errors
    /// As [`generate`](Self::generate). After an error, use none of the batch.
    pub fn fill(&self, mut batch: &mut [Id64]) -> Result<()> {
        while !batch.is_empty() {
            batch = self.take(batch.len() as u64)?.put(batch);
        }
        Ok(())
    }

    #[inline(always)]
    fn take(&self, want: u64) -> Result<Run> {
        self.check_process()?;
        let run = match self.node.gate.take(self.scale.now(), want) {
            Some(run) => run,
            None => self.wait_for(want)?,
        };
        // The gate is shared with layouts that differ only in the width of their time.
        if self.layout.tick_in(run.first) < self.end_tick { Ok(run) } else { Err(self.layout.run_out()) }
    }

    #[cold]
    fn wait_for(&self, want: u64) -> Result<Run> {
        let (waiting, mut pace) = (Waiting::begin(), Pace::default());
        loop {
            match pace.attempt(&self.node.gate, self.scale, want, || waiting.moment()) {
                Attempt::Issue(run) => return Ok(run),
                Attempt::Wait(wait) => {
                    if !waiting.sleep_within(wait, WAIT) {
                        return Err(tick_is_full(wait));
                    }
                }
                Attempt::Ahead(lead) => return Err(ahead_of_clock(lead, MAX_DRIFT)),
                Attempt::NoSpan | Attempt::Sealed => return Err(self.layout.run_out()),
            }
        }
    }

    #[inline(always)]
    fn check_process(&self) -> Result<()> {
        if fork::is_current(self.node.generation) { Ok(()) } else { Err(forked()) }
    }
}

#[cold]
fn forked() -> Error {
    Error::new(
        ErrorKind::Closed,
        "this node number belongs to the process that this one was forked or restored from",
    )
    .with_help("give each process a node of its own, or lease nodes from a pool")
}
