//! What an audit says. Rows count from 1, and every list is bounded.

use std::time::Duration;

use crate::{Id, Timestamp};

/// The outcome of an [`Auditor`](crate::audit::Auditor).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// The kind that the IDs were read as.
    pub kind: String,
    /// Whether that kind holds a time. Without one, nothing is said of clocks, nodes or order.
    pub has_times: bool,
    /// How many rows there were.
    pub rows: u64,
    /// How many rows hold no ID of the kind.
    pub invalid: u64,
    /// The first 20 of them.
    pub invalid_values: Vec<InvalidValue>,
    /// The other kinds of ID in the column, each with its number of rows.
    pub other_kinds: Vec<(String, u64)>,
    /// How many rows hold an ID that stood in an earlier row, whatever its kind.
    pub duplicates: u64,
    /// The first 20 IDs to repeat.
    pub duplicate_ids: Vec<Duplicate>,
    /// What has rounded the IDs. If anything has, no node is named anywhere in the report.
    pub rounding: Rounding,
    /// Whether rounding could have happened unseen: every long ID is exactly a double, as when each sequence is 0.
    pub may_be_rounded: bool,
    /// The order of the rows.
    pub order: RowOrder,
    /// How many times a node's clock stepped back.
    pub steps: u64,
    /// The first 1,000 steps.
    pub backward_steps: Vec<BackwardStep>,
    /// How many nodes there are: zero if the IDs name none.
    pub nodes: u64,
    /// Up to 20 nodes, those with faults first and then the busiest. IDs that name no node count as one.
    pub activity: Vec<NodeActivity>,
    /// The times of the first and last IDs. Those in the future are left out, unless all are.
    pub period: Option<(Timestamp, Timestamp)>,
    /// How many IDs lie in the future.
    pub future: u64,
    /// The first 20 of them, by row and time.
    pub future_rows: Vec<(u64, Timestamp)>,
    /// How many times a node used up a tick's sequence.
    pub full_ticks: u64,
    /// The shard counts over which `id % N` is uneven.
    pub imbalances: Vec<Imbalance>,
}

impl Audit {
    /// Whether the data is at fault. Disorder, a full sequence and an uneven `id % N` are no faults.
    pub fn has_findings(&self) -> bool {
        self.invalid + self.duplicates + self.steps + self.future > 0
            || self.rounding != Rounding::None
            || !self.other_kinds.is_empty()
    }
}

/// A row that holds no ID of the kind.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InvalidValue {
    /// The row.
    pub row: u64,
    /// The value, and what is wrong with it.
    pub reason: String,
}

/// An ID that stands in several rows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Duplicate {
    /// The ID.
    pub id: Id,
    /// How many rows hold it.
    pub count: u64,
    /// The first 20 of them.
    pub rows: Vec<u64>,
    /// The fields of the node that made it.
    pub node: Vec<(String, u128)>,
}

/// A row, not a duplicate, whose time is before that of its node's previous row.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BackwardStep {
    /// The row.
    pub row: u64,
    /// The node's previous row.
    pub previous_row: u64,
    /// The row's time.
    pub time: Timestamp,
    /// How far back the time went.
    pub by: Duration,
    /// The node's fields.
    pub node: Vec<(String, u128)>,
}

/// One node's part in the column.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeActivity {
    /// The node's fields.
    pub node: Vec<(String, u128)>,
    /// Its rows.
    pub rows: u64,
    /// Its rows that are duplicates.
    pub duplicates: u64,
    /// Its steps back.
    pub steps: u64,
    /// Whether two processes seem to have used its number: its time keeps jumping back, or it repeats its latest IDs
    /// with no step while most other nodes do not.
    pub is_shared: bool,
    /// Its rows in each of some equal parts of the audit's period.
    pub timeline: Vec<u64>,
}

/// A shard count over which `id % N` is uneven.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Imbalance {
    /// The N.
    pub modulus: u32,
    /// The commonest remainder.
    pub remainder: u32,
    /// The share of IDs that have it, from 0 to 1.
    pub share: f64,
}

/// What has dropped the last digits of integer IDs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rounding {
    /// Nothing that shows.
    #[default]
    None,
    /// A double, printed as its shortest decimal.
    JavaScript,
    /// A spreadsheet, which keeps 15 digits or fewer.
    Spreadsheet,
    /// A double, printed with all its digits, as by Python's `int(float(id))`.
    Double,
}

impl Rounding {
    /// The name in lower case.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::JavaScript => "javascript",
            Self::Spreadsheet => "spreadsheet",
            Self::Double => "double",
        }
    }
}

/// The order of an export's rows. Only the order of arrival shows every clock step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RowOrder {
    /// The IDs hold no time, or are rounded.
    #[default]
    Unknown,
    /// Nothing speaks against the order of arrival.
    Arrival,
    /// IDs never fall: they arrived so, or were sorted.
    Sorted,
    /// The newest come first.
    Reversed,
    /// Runs in time order, one after another. Only steps within a run are reported.
    Joined,
    /// The order has little to do with time.
    Shuffled,
}

impl RowOrder {
    /// The name in lower case.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Arrival => "arrival",
            Self::Sorted => "sorted",
            Self::Reversed => "reversed",
            Self::Joined => "joined",
            Self::Shuffled => "shuffled",
        }
    }
}
