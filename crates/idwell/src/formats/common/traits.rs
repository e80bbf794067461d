//! What a format's fields do not show: how its IDs sort, what they give away, and how likely a repeat is.

pub(crate) struct Traits {
    pub order: Order,
    /// What an ID tells anyone who sees it, besides its time and a layout's fields.
    pub reveals: &'static [&'static str],
    pub chance: Chance,
    /// Whether each ID takes a tick of its own, whether or not it has a sequence field.
    pub is_one_per_tick: bool,
}

/// Whether IDs sort by time.
pub(crate) enum Order {
    /// As numbers and as bytes. As text they do too, on this condition.
    ByTime {
        as_text: &'static str,
    },
    /// As numbers and as bytes, but not as decimal text.
    ByTimeAsNumber,
    Not(Disorder),
}

pub(crate) struct Disorder {
    /// Why not, for `explain`.
    pub reason: &'static str,
    /// What the format does in place of sorting, for someone who asks for a period's range; and what they can do.
    pub fault: &'static str,
    pub remedy: &'static str,
    /// Whether Cassandra sorts it by time all the same.
    pub is_timeuuid: bool,
}

impl Order {
    pub const BY_TIME: Self = Self::ByTime { as_text: "in one letter case and a byte-order collation" };
    /// For a text whose letters have no other case to be written in.
    pub const BY_TIME_IN_ONE_SPELLING: Self = Self::ByTime { as_text: "in a byte-order collation" };
    pub const TIMELESS: Self = Self::Not(Disorder::TIMELESS);
}

impl Disorder {
    pub const TIMELESS: Self = Self {
        reason: "it holds no time",
        fault: "holds no time",
        remedy: "filter on a time column, or use uuid7 for new keys",
        is_timeuuid: false,
    };
}

/// What keeps two IDs apart, from which `explain` works out the odds of a repeat.
///
/// `made` says how the odds take the IDs to be made, as in "all are made in one second": the worst case.
pub(crate) enum Chance {
    /// A pool: none repeats.
    Reserved,
    /// So many bits, which are not drawn.
    Stated { bits: u32, assumption: &'static str },
    /// The bits of its random fields.
    Random { made: &'static str },
    /// So many random bits, which are kept in other fields.
    RandomBits { bits: u32, made: &'static str },
    /// One of so many equally likely values, which are no power of two.
    Among { values: u64, made: &'static str },
    /// The bits of its random fields, within one millisecond. idwell keeps a counter in the highest of them.
    Counted,
}
