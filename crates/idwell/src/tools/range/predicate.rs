//! A range as a condition for a database.

use super::IdRange;
use crate::base::bits::{WIDEST, ones};
use crate::base::json::write_json_string;
use crate::base::sql::{Dialect, Stored, check_name, hex};
use crate::{Error, Id, Result, Uuid};

const BIGINT_MAX: u64 = i64::MAX as u64;

/// A condition that just the IDs of a range meet.
#[derive(Clone, Debug)]
pub struct Predicate {
    /// The condition, ready to paste.
    pub text: String,
    /// What the user must see to for it to be right or fast.
    pub note: Option<&'static str>,
}

/// A bound, as the column holds it.
enum Bound {
    Uuid(Uuid),
    Text(String),
    Binary(Vec<u8>),
    Integer(u64),
}

impl Bound {
    fn of(id: Id, stored: Stored) -> Result<Self> {
        let (bits, format) = (id.bits(), id.format());
        Ok(match (stored, format.bytes) {
            (Stored::Integer, Some(8)) => Self::Integer(bits.low as u64),
            (Stored::Text, _) if format.is_decimal() => {
                return Err(Error::argument("integers of different lengths do not sort as text")
                    .with_help("keep them in an integer column, or cast the column to one"));
            }
            (Stored::Text, _) => Self::Text(id.to_string()),
            (Stored::Binary, Some(bytes)) => Self::Binary(bits.to_bytes()[WIDEST - bytes..].into()),
            (Stored::Binary, None) => {
                return Err(Error::argument(format!("{} IDs are only text", format.name)));
            }
            (Stored::Uuid, Some(16)) => Self::Uuid(Uuid::from_u128(bits.low)),
            (Stored::Uuid | Stored::Integer, _) => {
                let column = if stored == Stored::Uuid { "a uuid" } else { "an integer" };
                return Err(Error::argument(format!("{column} column cannot hold an ID like {id}"))
                    .with_help("uuid is for IDs of 16 bytes, and integer for those of 8"));
            }
        })
    }
}

/// An operator, in SQL and in MongoDB.
type Operator = (&'static str, &'static str);

const AT_LEAST: Operator = (">=", "$gte");
const ABOVE: Operator = (">", "$gt");
const BELOW: Operator = ("<", "$lt");
const AT_MOST: Operator = ("<=", "$lte");

impl Predicate {
    /// The condition of a `WHERE`. Unless `stored` says otherwise, the column is an integer for integers, a `uuid`
    /// for UUIDs in PostgreSQL, and else text.
    ///
    /// # Errors
    /// For a bad name, and a column that cannot hold the IDs in order.
    pub fn sql(range: &IdRange, dialect: Dialect, column: &str, stored: Option<Stored>) -> Result<Self> {
        let column = dialect.identifier(column)?;
        let stored = stored.unwrap_or_else(|| usual(range.lower, dialect.has_uuid_type()));
        stored.check_in(dialect)?;
        let mut bounds = comparisons(range, stored, dialect == Dialect::Sqlite)?;
        if (dialect, stored) == (Dialect::MySql, Stored::Uuid) {
            if matches!(range.lower, Id::Ulid(_) | Id::Other(_)) {
                return Err(Error::argument(
                    "MariaDB's uuid type does not keep ULIDs and their like in order",
                )
                .with_help("keep them as text or binary"));
            }
            bounds.iter_mut().for_each(avoid_refused_uuid);
        }
        let mut terms = Vec::new();
        if let (Dialect::MySql, [(_, Bound::Text(lower)), (_, Bound::Text(upper))]) = (dialect, &*bounds) {
            // A comparison in another collation than the column's cannot use its index, but LIKE can.
            let shared = lower.bytes().zip(upper.bytes()).take_while(|(a, b)| a == b).count();
            let escape = if lower[..shared].contains('_') { " ESCAPE '!'" } else { "" };
            terms.push(format!("{column} LIKE '{}%'{escape}", lower[..shared].replace('_', "!_")));
        }
        for ((operator, _), value) in &bounds {
            let value = match (value, dialect) {
                (Bound::Integer(id), _) => id.to_string(),
                (Bound::Binary(bytes), _) => dialect.bytes(bytes),
                (Bound::Uuid(id), Dialect::Postgres) => format!("'{id}'::uuid"),
                (Bound::Uuid(id), _) => format!("CAST('{id}' AS UUID)"),
                (Bound::Text(id), Dialect::Postgres | Dialect::DuckDb) => {
                    format!("{} COLLATE \"C\"", dialect.text(id))
                }
                (Bound::Text(id), Dialect::MySql) => format!("{} COLLATE utf8mb4_bin", dialect.text(id)),
                (Bound::Text(id), Dialect::Sqlite) => format!("{} COLLATE BINARY", dialect.text(id)),
            };
            terms.push(format!("{column} {operator} {value}"));
        }
        let note = match (dialect, stored) {
            (Dialect::Postgres, Stored::Text) => {
                Some("only a column or index declared with COLLATE \"C\" can serve this without a full scan")
            }
            _ => past_bigint(range, stored),
        };
        Ok(Self { text: terms.join(" AND "), note })
    }

    /// A filter for the MongoDB shell. Unless `stored` says otherwise, the field is an ObjectId, a long or a UUID
    /// for those kinds, and else a string.
    ///
    /// # Errors
    /// For a bad name, and a field that cannot hold the IDs in order.
    pub fn mongo(range: &IdRange, field: &str, stored: Option<Stored>) -> Result<Self> {
        check_name(field)?;
        if field.starts_with('$') {
            return Err(Error::argument("MongoDB takes a name that begins with $ for an operator")
                .with_help("give the name of a field"));
        }
        let is_object_id = stored.is_none() && matches!(range.lower, Id::ObjectId(_));
        let stored = stored.unwrap_or_else(|| usual(range.lower, true));
        let term = |((_, operator), value): (Operator, Bound)| match value {
            Bound::Text(id) if is_object_id => format!("{operator}: ObjectId(\"{id}\")"),
            Bound::Text(id) => format!("{operator}: \"{id}\""),
            Bound::Uuid(id) => format!("{operator}: UUID(\"{id}\")"),
            Bound::Binary(bytes) => format!("{operator}: HexData(0, \"{}\")", hex(&bytes)),
            Bound::Integer(id) => format!("{operator}: NumberLong(\"{id}\")"),
        };
        let terms: Vec<_> = comparisons(range, stored, true)?.into_iter().map(term).collect();
        let mut name = Vec::new();
        write_json_string(field, &mut name);
        let note = if stored == Stored::Text && !is_object_id {
            Some("if the collection has a collation, add .collation({ locale: \"simple\" }) to compare bytes")
        } else {
            past_bigint(range, stored)
        };
        Ok(Self {
            text: format!("{{ {}: {{ {} }} }}", String::from_utf8_lossy(&name), terms.join(", ")),
            note,
        })
    }
}

fn usual(id: Id, has_uuid_type: bool) -> Stored {
    Stored::usual(matches!(id, Id::Integer(_)), has_uuid_type && matches!(id, Id::Uuid(_)))
}

/// `is_signed` is for a database whose integers all end at [`BIGINT_MAX`].
fn comparisons(range: &IdRange, stored: Stored, is_signed: bool) -> Result<Vec<(Operator, Bound)>> {
    let lower = Bound::of(range.lower, stored)?;
    if is_signed && matches!(lower, Bound::Integer(id) if id > BIGINT_MAX) {
        return Err(Error::argument(format!(
            "IDs from {} on do not fit a signed 64-bit integer",
            range.lower
        ))
        .with_help("use an earlier period, or keep the IDs in a binary column"));
    }
    let upper = match (range.upper.map(|id| Bound::of(id, stored)).transpose()?, range.lower) {
        (Some(Bound::Integer(id)), _) if id == BIGINT_MAX + 1 || is_signed && id > BIGINT_MAX => {
            Some((AT_MOST, Bound::Integer(BIGINT_MAX)))
        }
        (Some(value), _) => Some((BELOW, value)),
        // Other prefixes sort above this one's last ID.
        (None, Id::TypeId(id)) => Some((AT_MOST, Bound::of(Id::TypeId(id.with_uuid(Uuid::max())), stored)?)),
        (None, _) => None,
    };
    Ok([(AT_LEAST, lower)].into_iter().chain(upper).collect())
}

/// MariaDB casts a v8 whose ninth byte is 0x80 to NULL, so such a bound gives way to the UUID before it.
fn avoid_refused_uuid((operator, value): &mut (Operator, Bound)) {
    if let Bound::Uuid(id) = value
        && id.get_version_num() == 8
        && id.as_bytes()[8] == 0x80
    {
        *id = Uuid::from_u128((id.as_u128() - (1 << 64)) | ones(62));
        *operator = if *operator == AT_LEAST { ABOVE } else { AT_MOST };
    }
}

fn past_bigint(range: &IdRange, stored: Stored) -> Option<&'static str> {
    let is_past = stored == Stored::Integer && range.upper.is_none_or(|id| id.bits().low > 1 << 63);
    is_past
        .then_some("the range passes a signed bigint: IDs that were stored as negative numbers do not match")
}
