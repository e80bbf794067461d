//! New IDs for the rows of an existing table.

mod key;
pub(crate) mod pairs;
mod target;

use self::key::Key;
use self::target::Target;
use crate::base::text::quoted;
use crate::{Error, ErrorKind, Id, Kind, Result, Timestamp};

/// Gives old rows IDs that carry their creation times: UUID v7, ULID, ObjectId or a Snowflake.
///
/// The rows of one tick sort by key: 64-bit integers as numbers, then any other key by its bytes. The same rows get
/// the same IDs on every platform and in every release.
///
/// In a v7, ULID or ObjectId, an integer key's ID depends on no other row. Otherwise the rows of a tick are
/// [numbered](Mapping::is_numbered).
///
/// This type asks no store. For Snowflakes, pin a node that no generator has used at the rows' times:
/// `idwell_pool::BackfillFence` checks that against a store's pools.
///
/// ```
/// use idwell::backfill::Backfill;
/// use idwell::Kind;
///
/// let mut rows = Backfill::new(&Kind::Uuid7)?.with_salt("users")?;
/// rows.push("10", "2020-01-01".parse()?)?;
/// rows.push("9", "2020-01-01".parse()?)?;
/// let pairs: Vec<_> = rows.finish()?.iter().collect();
/// assert_eq!(pairs[0].0, "10");
/// assert!(pairs[0].1 > pairs[1].1);
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Backfill {
    target: Target,
    salt: String,
    rows: Vec<Row>,
    /// For each row, how many numbered rows of its tick sort before it. Empty where the IDs need no ranks.
    ranks: Vec<u64>,
}

#[derive(Clone, Debug)]
struct Row {
    key: Key,
    tick: u64,
}

/// The old keys and new IDs of a [`Backfill`].
#[derive(Clone, Debug)]
pub struct Mapping(Backfill);

impl Backfill {
    /// A backfill to a kind that has no node fields.
    ///
    /// # Errors
    /// As for [`on_node`](Self::on_node).
    pub fn new(kind: &Kind) -> Result<Self> {
        Self::on_node(kind, &[] as &[(&str, u64)])
    }

    /// A backfill to `kind`, with a value for each of its node fields.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a kind that cannot be backfilled, and for a field that
    /// is missing, unknown or too large.
    pub fn on_node(kind: &Kind, fields: &[(impl AsRef<str>, u64)]) -> Result<Self> {
        Ok(Self {
            target: Target::new(kind, fields)?,
            salt: String::new(),
            rows: Vec::new(),
            ranks: Vec::new(),
        })
    }

    /// Sets these IDs apart from those of another table with the same keys and times.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a Snowflake, which has no bits for a salt.
    pub fn with_salt(self, salt: &str) -> Result<Self> {
        if self.node().is_some() {
            return Err(Error::argument("a Snowflake has no bits for a salt")
                .with_help("to keep two tables' IDs apart, give each a node of its own"));
        }
        Ok(Self { salt: salt.into(), ..self })
    }

    /// The node number that a Snowflake's fields make. None for other kinds.
    pub fn node(&self) -> Option<u64> {
        if let Target::Integer { node, .. } = self.target { Some(node) } else { None }
    }

    /// Adds a row. Errors count rows from 1, in the order in which they were added.
    ///
    /// # Errors
    /// [`InvalidId`](ErrorKind::InvalidId) for a key that is empty or damaged, or a time that the kind cannot hold.
    #[inline]
    pub fn push(&mut self, key: &str, time: Timestamp) -> Result<()> {
        let row = Key::parse(key).and_then(|key| Ok(Row { key, tick: self.target.tick_at(time)? }));
        self.rows.push(row.map_err(|error| at_row(self.rows.len(), error))?);
        Ok(())
    }

    /// Gives each row its ID.
    ///
    /// # Errors
    /// [`InvalidId`](ErrorKind::InvalidId) if two rows have one key, or the rows of a tick do not fit in it.
    pub fn finish(mut self) -> Result<Mapping> {
        if matches!(self.target, Target::V7 | Target::Ulid) && self.has_distinct_integers() {
            return Ok(Mapping(self));
        }
        self.ranks = vec![0; self.rows.len()];
        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        order.sort_by_key(|&at| &self.rows[at].key);
        let repeats = order.windows(2).filter(|pair| self.rows[pair[0]].key == self.rows[pair[1]].key);
        if let Some(&[first, second]) = repeats.min_by_key(|pair| pair[1]) {
            let key = quoted(&self.rows[first].key.to_string());
            let error = Error::id(format!("the key {key} is a duplicate of row {}'s", first + 1));
            return Err(at_row(second, error.with_help("export each row once, with its unique key")));
        }
        // The sort is stable, so each tick's rows stay in the order of their keys.
        order.sort_by_key(|&at| self.rows[at].tick);
        let mut rest = &order[..];
        while let Some(&first) = rest.first() {
            let count = rest.iter().take_while(|&&at| self.rows[at].tick == self.rows[first].tick).count();
            self.number(&rest[..count])?;
            rest = &rest[count..];
        }
        Ok(Mapping(self))
    }

    /// True only if every key is an integer, and no two are the same. This is far quicker than sorting the rows.
    fn has_distinct_integers(&self) -> bool {
        let low_bits = |row: &Row| row.key.integer().map(|number| number as u64);
        // A text is None, which is the least, so only the first row could be one.
        let rise = self.rows.iter().map(low_bits).is_sorted_by(|a, b| a < b);
        if rise && self.rows.first().and_then(low_bits).is_some() {
            return true;
        }
        let Some(mut keys) = self.rows.iter().map(low_bits).collect::<Option<Vec<_>>>() else { return false };
        keys.sort_unstable();
        keys.is_sorted_by(|a, b| a < b)
    }

    /// Ranks the rows of one tick, which come in the order of their keys.
    fn number(&mut self, rows: &[usize]) -> Result<()> {
        let last = rows[rows.len() - 1];
        self.target.check_room(self.rows[last].tick, rows.len()).map_err(|error| at_row(last, error))?;
        let unnumbered = rows.partition_point(|&at| !self.target.numbers(&self.rows[at].key));
        for (rank, &at) in (0..).zip(&rows[unnumbered..]) {
            self.ranks[at] = rank;
        }
        // Only an ObjectId is so narrow that keys can wrap.
        let mut seed = None;
        let is_wrapped = |pair: &&[usize]| self.id(pair[0], &mut seed) >= self.id(pair[1], &mut seed);
        match matches!(self.target, Target::ObjectId).then(|| rows.windows(2).find(is_wrapped)).flatten() {
            None => Ok(()),
            Some(pair) => {
                let cause =
                    format!("an ObjectId has no room to sort its key after that of row {}", pair[0] + 1);
                Err(at_row(pair[1], Error::id(cause).with_help("use uuid7 or ulid for keys from 2^62 up")))
            }
        }
    }

    /// `last` keeps a tick and its seed from call to call, since neighbouring rows often share them.
    #[inline]
    fn id(&self, at: usize, last: &mut Option<(u64, u128)>) -> Id {
        let Row { ref key, tick } = self.rows[at];
        last.take_if(|(known, _)| *known != tick);
        let (_, seed) = *last.get_or_insert_with(|| (tick, self.target.seed(&self.salt, tick)));
        self.target.id(&self.salt, seed, tick, key, self.ranks.get(at).copied().unwrap_or(0))
    }
}

impl Mapping {
    /// Each row's key and new ID, in the order in which the rows were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (String, Id)> {
        let mut seed = None;
        self.0.rows.iter().enumerate().map(move |(at, row)| (row.key.to_string(), self.0.id(at, &mut seed)))
    }

    /// Whether some IDs come from numbering a tick's rows. Those hold until a row of their tick is added or removed.
    pub fn is_numbered(&self) -> bool {
        !self.0.ranks.is_empty() && self.0.rows.iter().any(|row| self.0.target.numbers(&row.key))
    }
}

fn at_row(index: usize, error: Error) -> Error {
    error.with_kind(ErrorKind::InvalidId).within(format_args!("row {}", index + 1))
}
