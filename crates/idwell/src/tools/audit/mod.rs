//! What went wrong in a column of IDs.

mod column;
mod duplicates;
mod links;
mod masks;
mod nodes;
mod order;
mod report;
mod rounding;
mod spread;
mod strays;
mod suspects;

use std::collections::BTreeMap;

use self::column::{Column, Mark};
use self::masks::Masks;
use self::nodes::Nodes;
pub use self::report::{
    Audit, BackwardStep, Duplicate, Imbalance, InvalidValue, NodeActivity, Rounding, RowOrder,
};
use self::rounding::Scientific;
use self::strays::Strays;
use crate::base::text::quoted;
use crate::base::time::NS_PER_SECOND;
use crate::formats::common::format::Family;
use crate::formats::integer;
use crate::formats::uuid::fields;
use crate::tools::convert::Form;
use crate::tools::inspect::Leniency;
use crate::tools::inspect::integer::SKEW;
use crate::tools::inspect::unwrap::unwrap;
use crate::{Error, Id, Inspector, Kind, Reading, Result, Timestamp, Uuid};

/// The most examples in one list of a report.
const LISTED: usize = 20;
/// Rows are numbered in 32 bits, with one value kept for "none".
const MAX_ROWS: usize = u32::MAX as usize - 1;

/// Takes a column of IDs row by row, and says what is wrong with it.
///
/// It needs time and memory in proportion to the rows.
///
/// ```
/// let mut auditor = idwell::audit::Auditor::new("discord".parse()?)?;
/// for cell in ["175928847299117063", "175928847299117064", "175928847299117063"] {
///     auditor.push(cell)?;
/// }
/// let audit = auditor.finish(idwell::Timestamp::now());
/// assert_eq!(audit.duplicates, 1);
/// assert_eq!(audit.duplicate_ids[0].rows, [1, 3]);
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Debug)]
pub struct Auditor {
    column: Column,
    audit: Audit,
    scientific: Scientific,
    others: BTreeMap<String, u64>,
    strays: Strays,
    /// Reads the cells that are no bare IDs: as the kind, and failing that as whatever they are.
    inspectors: [Inspector; 2],
    has_form: bool,
    readings: Vec<Reading>,
}

impl Auditor {
    /// An audit of IDs of `kind`. With [`Kind::Uuid`], times and nodes are those of the commonest version.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a pool or `snowflake`, which name no one layout.
    pub fn new(kind: Kind) -> Result<Self> {
        let Some(resolved) = kind.resolved().filter(|kind| !kind.is_any_layout()) else {
            return Err(Error::argument(format!("{kind} does not say which layout the IDs have"))
                .with_help("name a layout, such as twitter or discord"));
        };
        let any = Inspector::new().leniency(Leniency::Cell);
        Ok(Self {
            audit: Audit { kind: kind.to_string(), ..Audit::default() },
            column: Column::new(resolved.into_owned()),
            scientific: Scientific::default(),
            others: BTreeMap::new(),
            strays: Strays::default(),
            inspectors: [any.clone().kind(kind.clone()), any],
            has_form: false,
            readings: Vec::new(),
        })
    }

    /// Reads each value as written in `form`, such as a UUID's bytes in another order.
    #[must_use]
    pub fn form(self, form: Form) -> Self {
        Self {
            inspectors: self.inspectors.map(|inspector| inspector.form(form.clone())),
            has_form: true,
            ..self
        }
    }

    /// Adds the next row's value. One that is no ID of the kind is counted, and is no error.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) past 4,294,967,294 rows.
    #[inline]
    pub fn push(&mut self, cell: &str) -> Result<()> {
        if self.column.len() == MAX_ROWS {
            return Err(Error::id(format!("an audit takes at most {MAX_ROWS} rows"))
                .with_help("split the export by time"));
        }
        if self.has_form || !self.column.push(cell) {
            self.push_unusual(cell);
        }
        Ok(())
    }

    #[cold]
    fn push_unusual(&mut self, cell: &str) {
        let [own, any] = &self.inspectors;
        let fault = own.read_into(cell, &mut self.readings).err();
        if fault.is_none() && self.column.push_id(&self.readings[0].id()) {
            return;
        }
        self.column.push_invalid();
        self.audit.invalid += 1;
        let (bare, row) = (unwrap(cell).0, self.column.len());
        let is_rounded = self.column.holds_integers() && self.scientific.note(bare);
        if !is_rounded && !bare.is_empty() {
            if any.read_into(cell, &mut self.readings).is_ok() {
                let name = self.readings[0].kind();
                tally(&mut self.others, if fault.is_none() { "typeid with another prefix" } else { name });
                self.strays.push(self.readings[0].id(), row as u32);
            } else if let Ok(id) =
                integer::parse(bare).map(Id::Integer).or_else(|_| bare.parse().map(Id::NanoId))
            {
                // These kinds are never detected, but two equal ones are still a duplicate.
                self.strays.push(id, row as u32);
            }
        }
        if self.audit.invalid_values.len() < LISTED {
            let reason = match fault {
                _ if bare.is_empty() => "the cell is empty".into(),
                Some(error) => error.to_string(),
                None => format!("{} has another prefix than the first ID", quoted(bare)),
            };
            self.audit.invalid_values.push(InvalidValue { row: row as u64, reason });
        }
    }

    /// The report. An ID more than a minute after `now` is in the future.
    pub fn finish(self, now: Timestamp) -> Audit {
        let Self { mut column, mut audit, scientific, mut others, strays, .. } = self;
        audit.rows = column.len() as u64;
        let is_sorted = duplicates::find(&mut column, &mut audit);
        strays.report(&mut audit);
        if column.holds_integers() {
            audit.rounding = rounding::judge(&column, scientific);
            audit.may_be_rounded = audit.rounding == Rounding::None && rounding::could_hide(&column);
        }
        let masks = set_strangers_aside(&mut column, &mut audit, &mut others);
        audit.other_kinds = others.into_iter().collect();
        audit.has_times = masks.field_map.scale.is_some();
        audit.order = if is_sorted { RowOrder::Sorted } else { RowOrder::Unknown };
        let is_exact = audit.rounding == Rounding::None;
        if is_exact && column.holds_integers() {
            audit.imbalances = spread::imbalances(&column);
        }
        if !audit.has_times {
            return audit;
        }
        let horizon = Timestamp::from_unix_ns(now.unix_ns().saturating_add(SKEW * NS_PER_SECOND));
        let span = spread::times(&column, &masks, horizon, &mut audit);
        // Rounding changes the low bits, where the node is.
        let masks = if is_exact { masks } else { masks.without_nodes() };
        let mut nodes = Nodes::new(&column, &masks);
        if is_exact && !is_sorted {
            order::judge(&column, &masks, &mut nodes, &mut audit);
        }
        nodes.report(&column, &masks, span, &mut audit);
        audit
    }
}

fn tally(counts: &mut BTreeMap<String, u64>, name: &str) {
    match counts.get_mut(name) {
        Some(count) => *count += 1,
        None => drop(counts.insert(name.into(), 1)),
    }
}

/// The masks that suit most rows. The rest are marked, since their bits would be misread as times and nodes.
fn set_strangers_aside(column: &mut Column, audit: &mut Audit, others: &mut BTreeMap<String, u64>) -> Masks {
    let family = &column.kind.format.family;
    if matches!(family, Family::AnyUuid | Family::UuidText) {
        let fields_of = |bits| fields::of(Uuid::from_u128(bits));
        let mut counts = BTreeMap::new();
        for row in column.sample() {
            tally(&mut counts, &fields_of(column.head(row)).name);
        }
        let count_of = |&row: &usize| counts[&*fields_of(column.head(row)).name];
        let typical = column.sample().max_by_key(count_of);
        let main = typical.map_or(&fields::OTHER, |row| fields_of(column.head(row)));
        for row in 0..column.len() {
            let field_map = fields_of(column.head(row));
            if column.marks[row] != Mark::Invalid && !std::ptr::eq(field_map, main) {
                column.marks[row] = Mark::Stranger;
                tally(others, &field_map.name);
            }
        }
        if matches!(family, Family::AnyUuid) {
            audit.kind = main.name.to_string();
        }
        return Masks::new(main);
    }
    let masks = Masks::new(column.kind.fields());
    // Keys from before a move to Snowflakes, which show by the epoch or by the gulf between them and the rest.
    if column.holds_integers() && masks.field_map.scale.is_some() {
        let has_late_ids = column.sample().any(|row| integer::is_late(column.head(row) as u64));
        let is_serial = if has_late_ids { integer::may_be_serial } else { integer::is_serial };
        for row in 0..column.len() {
            let id = column.head(row) as u64;
            if id < integer::SERIALS_END
                && column.marks[row] != Mark::Invalid
                && is_serial(&masks.field_map, id)
            {
                column.marks[row] = Mark::Stranger;
                tally(others, "ticket");
            }
        }
    }
    masks
}
