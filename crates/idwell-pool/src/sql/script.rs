//! The frame of a script that makes a function, and the only way for a user's text to get into one.

use idwell::internal::output::{Dialect, POSTGRES_NAME_BYTES, split_name};
use idwell::internal::words::quoted;
use idwell::{Error, Result};

const FRAME: &str = include_str!("frame.sql");
/// The first key of the scripts' advisory locks: "idwl" in ASCII.
pub(super) const LOCKS: u32 = 0x6964_776c;

/// A function's name, checked.
pub(super) struct Function {
    schema: Option<String>,
    name: String,
}

impl Function {
    pub fn parse(text: &str) -> Result<Self> {
        let refuse = |why: &str| Error::argument(format!("{} cannot name a function: {why}", quoted(text)));
        let mut parts = split_name(text).filter(|parts| parts.len() <= 2).ok_or_else(|| {
            refuse("write NAME or SCHEMA.NAME").with_help("put a name that has a dot in double quotes")
        })?;
        if parts
            .iter()
            .any(|part| part.len() > POSTGRES_NAME_BYTES || Dialect::Postgres.identifier(part).is_err())
        {
            return Err(refuse(&format!(
                "a name has from 1 to {POSTGRES_NAME_BYTES} bytes, and no control character"
            )));
        }
        if text.ends_with("()") {
            return Err(refuse("leave the parentheses out"));
        }
        Ok(Self { name: parts.pop().unwrap_or_default(), schema: parts.pop() })
    }

    /// The script that does `work`, under the comment `about`. It replaces only a function that is marked as `kind`.
    pub fn script(&self, kind: &str, about: &str, work: &str) -> String {
        let schema = self.schema.as_deref().map_or("NULL".into(), literal);
        let about = about.lines().map(|line| format!("-- {line}\n")).collect::<String>();
        fill(
            FRAME,
            &[
                ("about", &about),
                ("kind", &kind),
                ("schema", &schema),
                ("name", &literal(&self.name)),
                ("locks", &LOCKS),
                ("work", &work),
            ],
        )
    }
}

/// `text` as a literal in plain ASCII, which no client encoding misreads, and which cannot end a dollar quote.
pub(super) fn literal(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " _-.:/@".contains(c);
    let escape = |c: char| if is_plain(c) { c.into() } else { format!("\\U{:08x}", u32::from(c)) };
    let prefix = if text.chars().all(is_plain) { "" } else { "E" };
    format!("{prefix}'{}'", text.chars().map(escape).collect::<String>())
}

/// Puts each value in place of its `{name}`, in one pass, so that no value is taken for a name.
pub(super) fn fill(template: &str, values: &[(&str, &dyn std::fmt::Display)]) -> String {
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once('}').expect("a template closes each brace");
        let (_, value) = values.iter().find(|(known, _)| *known == name).expect("each name has a value");
        filled += &format!("{value}{rest}");
    }
    filled
}
