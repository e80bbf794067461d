//! JSON Lines, a JSON array and mongoexport, one value at a time.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use idwell::convert::{Converter, Form};
use idwell::internal::words::quoted;
use idwell::{Error, Kind, Timestamp};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::cells::{Cells, decode, trim};
use crate::parser::{MAX_COLUMNS, Part, Piece, Step, is_fence, line};

const MAX_DEPTH: usize = 128;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Outside,
    ArrayStart,
    AfterValue,
    AfterComma,
}

#[derive(Clone, Default)]
pub struct Json {
    pub names: Vec<String>,
    /// Whether an unknown key becomes a column.
    pub is_learning: bool,
    exact: HashMap<String, usize>,
    folded: HashMap<String, usize>,
    place: Place,
}

impl Json {
    /// The same columns, at the start of the file.
    pub fn rewound(self) -> Self {
        Self { is_learning: false, place: Place::Outside, ..self }
    }

    pub fn add_column(&mut self, name: &str) -> usize {
        let column = self.names.len();
        self.exact.insert(name.into(), column);
        self.folded.entry(trim(name).to_lowercase()).or_insert(column);
        self.names.push(name.into());
        column
    }

    pub fn finish(&self) -> idwell::Result<()> {
        if self.place == Place::Outside { Ok(()) } else { Err(cut_short()) }
    }

    pub fn step(&mut self, bytes: &[u8], is_all: bool, cells: &mut Cells) -> Step {
        let other = |length| Ok(Some(Piece { part: Part::Other, body: length, length }));
        self.place = match (self.place, bytes[0]) {
            (_, b'\r') if bytes.len() == 1 && !is_all => return Ok(None),
            (_, b'\r') if bytes.starts_with(b"\r\n") => return other(2),
            (_, first) if first.is_ascii_whitespace() => return other(1),
            _ if is_remark(bytes) => return Ok(line(bytes, 0, is_all)),
            (Place::Outside, b'[') => Place::ArrayStart,
            (Place::AfterValue, b',') => Place::AfterComma,
            (Place::ArrayStart | Place::AfterValue | Place::AfterComma, b']') => Place::Outside,
            (Place::AfterValue, _) => return Err(Error::id("the JSON array lacks a comma")),
            (_, b'[') => {
                return Err(Error::id("the row is a JSON array, which names no columns")
                    .with_help("write each row as an object"));
            }
            _ => {
                let Some(length) = length_of_value(bytes, is_all)? else { return Ok(None) };
                let part = self.read(&bytes[..length], cells)?;
                if self.place != Place::Outside {
                    self.place = Place::AfterValue;
                }
                return Ok(Some(Piece { part, body: length, length }));
            }
        };
        other(1)
    }

    fn read(&mut self, bytes: &[u8], cells: &mut Cells) -> idwell::Result<Part> {
        // A stand-in of the same length for bytes that are not UTF-8 keeps every place true.
        let masked = || bytes.iter().map(|&c| if c.is_ascii() { char::from(c) } else { '?' }).collect();
        let text = std::str::from_utf8(bytes).map_or_else(|_| Cow::Owned(masked()), Cow::Borrowed);
        let mut members = if text.starts_with('{') { members(&text).map_err(invalid)? } else { Vec::new() };
        let is_bare = !text.starts_with('{') || unwrap(&members).is_some();
        if is_bare {
            members = vec![("\"id\"", serde_json::from_str::<&RawValue>(&text).map_err(invalid)?.get())];
        }
        for &(key, value) in &members {
            let key = scalar(key);
            let is_taken = |column: usize| cells.places.get(column).is_some_and(|place| !place.is_empty());
            let alike = || self.folded.get(&trim(&key).to_lowercase()).filter(|&&column| !is_taken(column));
            let column = match self.exact.get(&*key).or_else(alike) {
                Some(&column) if is_taken(column) => {
                    return Err(Error::id(format!("the object has the key {} twice", quoted(&key))));
                }
                Some(&column) => column,
                None if self.is_learning && self.names.len() < MAX_COLUMNS => self.add_column(&key),
                None => continue,
            };
            let start = value.as_ptr() as usize - text.as_ptr() as usize;
            let place = start..start + value.len();
            let from = cells.text.len();
            cells.text.push_str(&scalar(&decode(&bytes[place.clone()])));
            cells.spans.resize(cells.spans.len().max(column + 1), 0..0);
            cells.places.resize(cells.spans.len(), 0..0);
            (cells.spans[column], cells.places[column]) = (from..cells.text.len(), place);
        }
        Ok(if members.is_empty() { Part::Other } else { Part::Row })
    }
}

pub fn is_remark(line: &[u8]) -> bool {
    line.starts_with(b"#") || line.starts_with(b"//") || is_fence(line)
}

fn cut_short() -> Error {
    Error::id("the JSON is cut short").with_help("export it again")
}

fn invalid(cause: serde_json::Error) -> Error {
    let cause = cause.to_string();
    Error::id(format!("the row is not valid JSON: {}", cause.split(" at line ").next().unwrap_or_default()))
        .with_help("if the file is not JSON, pass --format csv")
}

/// Finds only where the value ends. serde_json then judges it.
fn length_of_value(bytes: &[u8], is_all: bool) -> idwell::Result<Option<usize>> {
    if !matches!(bytes[0], b'{' | b'"') {
        let end = bytes.iter().position(|c| b",] \t\r\n".contains(c));
        return Ok(end.or(is_all.then_some(bytes.len())).map(|end| end.max(1)));
    }
    let (mut depth, mut is_in_string, mut at) = (0, false, 0);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match (is_in_string, byte) {
            (true, b'\\') => at += 1,
            (true, b'\n') => return Err(Error::id("the row is not valid JSON: a string is not closed")),
            (_, b'"') => is_in_string = !is_in_string,
            (false, b'{' | b'[') if depth == MAX_DEPTH => {
                return Err(Error::id(format!(
                    "the JSON is nested deeper than the limit of {MAX_DEPTH} levels"
                )));
            }
            (false, b'{' | b'[') => depth += 1,
            (false, b'}' | b']') => depth -= 1,
            _ => {}
        }
        if depth == 0 && !is_in_string {
            return Ok(Some(at));
        }
    }
    if is_all { Err(cut_short()) } else { Ok(None) }
}

/// An object's keys and values as they are written, so that no number is ever parsed.
fn members(object: &str) -> serde_json::Result<Vec<(&str, &str)>> {
    struct Members;
    impl<'a> Visitor<'a> for Members {
        type Value = Vec<(&'a str, &'a str)>;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut members = Vec::with_capacity(8);
            while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
                members.push((key.get(), value.get()));
            }
            Ok(members)
        }
    }
    serde_json::Deserializer::from_str(object).deserialize_map(Members)
}

/// The text of a valid JSON value.
fn scalar(value: &str) -> Cow<'_, str> {
    let text = match value.as_bytes() {
        [b'"', ..] if value.contains('\\') => serde_json::from_str(value).ok().map(Cow::Owned),
        [b'"', .., b'"'] => Some(value[1..value.len() - 1].into()),
        [b'{', ..] if value.contains("\"$") => members(value).ok().and_then(|members| unwrap(&members)),
        _ => None,
    };
    text.unwrap_or(value.into())
}

/// The value in one of MongoDB's Extended JSON wrappers.
fn unwrap<'a>(wrapper: &[(&str, &'a str)]) -> Option<Cow<'a, str>> {
    let &[(key, value)] = wrapper else { return None };
    match key.trim_matches('"') {
        "$oid" | "$uuid" | "$numberLong" | "$numberInt" | "$numberDouble" | "$numberDecimal" => {
            Some(scalar(value))
        }
        "$date" => {
            let date = scalar(value);
            let time = |ms: i64| Timestamp::from_unix_ns(i128::from(ms) * 1_000_000).to_string().into();
            Some(date.parse().map_or(date, time))
        }
        "$binary" => {
            let members = members(value).ok()?;
            let member =
                |name| members.iter().find(|(key, _)| scalar(key) == name).map(|(_, value)| scalar(value));
            // Subtype 3 is a UUID too, but in a byte order that only its driver knows.
            member("subType").filter(|subtype| matches!(&**subtype, "04" | "4"))?;
            let converter = Converter::to(Kind::Uuid).ok()?.from("base64".parse::<Form>().ok()?).ok()?;
            converter.convert(&member("base64")?).ok().map(Cow::Owned)
        }
        _ => None,
    }
}
