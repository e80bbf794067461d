//! Dialects of SQL, their column types, and quoting that holds whatever a session's settings.

use crate::base::text::quoted;
use crate::{Error, Result};

/// PostgreSQL cuts a longer name short without an error.
pub const POSTGRES_NAME_BYTES: usize = 63;

/// Whose SQL to write.
///
/// ```
/// use idwell::Kind;
/// use idwell::sql::{Decoder, Dialect};
///
/// assert!(Decoder::new(&Kind::Ulid, Dialect::MySql, "key", None)?.time().contains("`key`"));
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// PostgreSQL.
    Postgres,
    /// MySQL and MariaDB.
    MySql,
    /// SQLite.
    Sqlite,
    /// DuckDB.
    DuckDb,
}

/// How a column holds an ID.
///
/// ```
/// use idwell::Kind;
/// use idwell::sql::{Decoder, Dialect, Stored};
///
/// assert!(Decoder::new(&Kind::Ulid, Dialect::Postgres, "id", Some(Stored::Uuid)).is_ok());
/// assert!(Decoder::new(&Kind::Ulid, Dialect::Postgres, "id", Some(Stored::Integer)).is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stored {
    /// In the database's UUID type.
    Uuid,
    /// As its canonical text.
    Text,
    /// As its bytes, the most significant first.
    Binary,
    /// As a number.
    Integer,
}

impl Stored {
    /// How a column is taken to hold an ID if the user does not say. `is_own_uuid` is for a UUID in a database that
    /// has a type for it.
    pub(crate) fn usual(is_integer: bool, is_own_uuid: bool) -> Self {
        match (is_integer, is_own_uuid) {
            (true, _) => Self::Integer,
            (false, true) => Self::Uuid,
            (false, false) => Self::Text,
        }
    }

    /// Refuses a type that the database lacks.
    pub(crate) fn check_in(self, dialect: Dialect) -> Result<()> {
        if (dialect, self) == (Dialect::Sqlite, Self::Uuid) {
            return Err(Error::argument("SQLite has no uuid type").with_help("use text or binary"));
        }
        Ok(())
    }
}

impl Dialect {
    /// Whether every server of the dialect has one. MariaDB has, but MySQL has not.
    pub(crate) fn has_uuid_type(self) -> bool {
        matches!(self, Self::Postgres | Self::DuckDb)
    }

    /// `name` as one identifier: a dot is part of it.
    ///
    /// # Errors
    /// If `name` is empty or has a control character.
    #[doc(hidden)]
    pub fn identifier(self, name: &str) -> Result<String> {
        check_name(name)?;
        // SQLite takes an unknown name in double quotes for a string, so a misspelt column would go unnoticed.
        let mark = if matches!(self, Self::Postgres | Self::DuckDb) { "\"" } else { "`" };
        Ok(format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2))))
    }

    /// `text`, which has no NUL, as a string literal.
    #[doc(hidden)]
    pub fn text(self, text: &str) -> String {
        let plain = format!("'{}'", text.replace('\'', "''"));
        // Whether a backslash escapes in a plain literal is a setting of both servers.
        match (self, text.contains('\\')) {
            (Self::Postgres, true) => format!("E{}", plain.replace('\\', r"\\")),
            (Self::MySql, true) => format!("_utf8mb4 {}", self.bytes(text.as_bytes())),
            (Self::MySql, false) => format!("_utf8mb4{plain}"),
            _ => plain,
        }
    }

    /// `bytes` as a binary constant.
    #[doc(hidden)]
    pub fn bytes(self, bytes: &[u8]) -> String {
        match self {
            Self::Postgres => format!("decode('{}', 'hex')", hex(bytes)),
            Self::MySql | Self::Sqlite => format!("X'{}'", hex(bytes)),
            Self::DuckDb => format!("unhex('{}')", hex(bytes)),
        }
    }
}

/// Splits at dots. A part that begins with a double quote is read as SQL reads it, and any other as it stands.
pub fn split_name(mut text: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    loop {
        let end = if text.starts_with('"') {
            let mut is_open = false;
            let end = text.find(|c| {
                is_open ^= c == '"';
                c == '.' && !is_open
            });
            let end = end.unwrap_or(text.len());
            parts.push(text[1..end].strip_suffix('"')?.replace("\"\"", "\""));
            end
        } else {
            let end = text.find('.').unwrap_or(text.len());
            parts.push(text[..end].into());
            end
        };
        let Some(rest) = text.get(end + 1..) else { return Some(parts) };
        text = rest;
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Refuses a name that could not be shown on a terminal and pasted from there.
pub(crate) fn check_name(name: &str) -> Result<()> {
    if name.is_empty() || name.contains(char::is_control) {
        return Err(Error::argument(format!("{} cannot name a column or table", quoted(name)))
            .with_help("use a name that is not empty and has no control character"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Dialect::{MySql, Postgres, Sqlite};

    #[test]
    fn no_quote_or_backslash_ends_a_literal() {
        assert_eq!(Postgres.text(r"a\'"), r"E'a\\'''");
        assert_eq!(MySql.text(r"a\'"), "_utf8mb4 X'615c27'");
        assert_eq!(MySql.text("a'"), "_utf8mb4'a'''");
        assert_eq!(Sqlite.text(r"a\'"), r"'a\'''");
    }
}
