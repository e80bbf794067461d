//! One JSON value as a row of cells.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use idwell::convert::{Converter, Form};
use idwell::internal::words::quoted;
use idwell::{Error, Kind, Timestamp};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::cells::{Cells, Mark, after_lead, decode, is_same_name, trim};
use crate::text::parser::{MAX_COLUMNS, Part};

type Members<'a> = Vec<(&'a str, &'a str)>;

#[derive(Clone, Default)]
pub struct Columns {
    pub names: Vec<String>,
    /// The column of a value that is no object.
    pub bare_name: String,
    /// Whether an unknown key becomes a column.
    is_learning: bool,
    exact: HashMap<String, usize>,
    folded: HashMap<String, usize>,
    /// The paths into a row that the user named.
    nested: Vec<String>,
}

impl Columns {
    pub fn learning<'a>(wanted: impl Iterator<Item = &'a str>, bare_name: &str) -> Self {
        let nested = wanted.filter(|path| path.contains('.')).map(String::from).collect();
        Self { nested, bare_name: bare_name.into(), is_learning: true, ..Self::default() }
    }

    pub fn settled(self) -> Self {
        Self { is_learning: false, ..self }
    }

    pub fn add(&mut self, name: &str) -> usize {
        let column = self.names.len();
        self.exact.insert(name.into(), column);
        self.folded.entry(trim(name).to_lowercase()).or_insert(column);
        self.names.push(name.into());
        column
    }

    pub fn read(&mut self, bytes: &[u8], cells: &mut Cells) -> idwell::Result<Part> {
        // Few rows need stand-ins, so the rest are spared the search for them.
        let plain = std::str::from_utf8(bytes).ok().filter(|text| text.starts_with('{'));
        let mask;
        let (text, members) = match plain.and_then(|text| Some((text, members(text).ok()?))) {
            Some(parsed) => parsed,
            None => {
                mask = masked(bytes);
                (&*mask, if mask.starts_with('{') { members(&mask).map_err(invalid)? } else { Vec::new() })
            }
        };
        let row = RowText { bytes, text };
        if !text.starts_with('{') || unwrap(&members).is_some() {
            judge(bytes)?;
            return self.put(&self.bare_name.clone(), text, row, cells).map(|()| Part::Row);
        }
        for &(key, value) in &members {
            self.put(&scalar(&row.written(key)), value, row, cells)?;
        }
        for at in 0..self.nested.len() {
            if let Some(value) = inside(&members, &self.nested[at])? {
                self.put(&self.nested[at].clone(), value, row, cells)?;
            }
        }
        Ok(if members.is_empty() { Part::Blank } else { Part::Row })
    }

    fn put<'a>(
        &mut self,
        key: &str,
        value: &'a str,
        row: RowText<'a>,
        cells: &mut Cells,
    ) -> idwell::Result<()> {
        let alike = || self.folded.get(&trim(key).to_lowercase()).filter(|&&column| !cells.has(column));
        let column = match self.exact.get(key).or_else(alike) {
            Some(&column) if cells.has(column) => return Err(twice(key)),
            Some(&column) => column,
            None if self.is_learning && self.names.len() < MAX_COLUMNS => self.add(key),
            None => return Ok(()),
        };
        let place = row.place_of(value);
        let written = row.written(value);
        if matches!(written, Cow::Owned(_)) {
            cells.marks.push((column, Mark::NotUtf8));
        }
        cells.set(column, &scalar(&written), place);
        Ok(())
    }
}

/// A row as it was written, and [`masked`].
#[derive(Clone, Copy)]
struct RowText<'a> {
    bytes: &'a [u8],
    text: &'a str,
}

impl<'a> RowText<'a> {
    /// What was written where `part` of the text stands.
    fn written(self, part: &'a str) -> Cow<'a, str> {
        let is_masked = !std::ptr::eq(self.text.as_bytes(), self.bytes);
        if is_masked { decode(&self.bytes[self.place_of(part)]) } else { part.into() }
    }

    fn place_of(self, part: &str) -> std::ops::Range<usize> {
        let start = part.as_ptr() as usize - self.text.as_ptr() as usize;
        start..start + part.len()
    }
}

/// The value at a `path` that goes through one of `outer`, or deeper.
fn inside<'a>(outer: &Members<'a>, path: &str) -> idwell::Result<Option<&'a str>> {
    let mut found = None;
    for &(key, value) in outer {
        let Some(rest) = after_lead(path, &scalar(key)) else { continue };
        if value.starts_with('[') {
            return Err(Error::id(format!("the path {} meets an array within the row", quoted(path)))
                .with_help("name a path that has one value in each row"));
        }
        let members = if value.starts_with('{') { members(value).map_err(invalid)? } else { Vec::new() };
        let named = |test: fn(&str, &str) -> bool| -> Vec<_> {
            members.iter().filter(|(key, _)| test(&scalar(key), rest)).map(|&(_, value)| value).collect()
        };
        let here = Some(named(|key, name| key == name)).filter(|exact| !exact.is_empty());
        for value in here.unwrap_or_else(|| named(is_same_name)).into_iter().chain(inside(&members, rest)?) {
            if found.replace(value).is_some() {
                return Err(twice(path));
            }
        }
    }
    Ok(found)
}

/// `bytes` with stand-ins of the same length for what serde_json would refuse, so that every place stays true: for
/// bytes that are not UTF-8, and for Python's `NaN` and `Infinity`.
fn masked(bytes: &[u8]) -> Cow<'_, str> {
    let ascii = || bytes.iter().map(|&c| if c.is_ascii() { char::from(c) } else { '?' }).collect();
    let mut text = std::str::from_utf8(bytes).map_or_else(|_| Cow::Owned(ascii()), Cow::Borrowed);
    let (mut is_in_string, mut at) = (false, 0);
    while let Some(&byte) = bytes.get(at) {
        match (is_in_string, byte) {
            (true, b'\\') => at += 1,
            (_, b'"') => is_in_string = !is_in_string,
            (false, b'N' | b'I') => {
                if let Some(word) =
                    ["NaN", "Infinity"].iter().find(|word| bytes[at..].starts_with(word.as_bytes()))
                {
                    text.to_mut().replace_range(at..at + word.len(), &"0.000000"[..word.len()]);
                }
            }
            _ => {}
        }
        at += 1;
    }
    text
}

/// Checks that `bytes` are one valid value.
pub fn judge(bytes: &[u8]) -> idwell::Result<()> {
    serde_json::from_str::<&RawValue>(&masked(bytes)).map(drop).map_err(invalid)
}

/// The text that a key or a scalar stands for.
pub fn text_of(bytes: &[u8]) -> String {
    scalar(&decode(bytes)).into_owned()
}

fn twice(key: &str) -> Error {
    Error::id(format!("the object has the key {} twice", quoted(key)))
}

fn invalid(cause: serde_json::Error) -> Error {
    let cause = cause.to_string();
    Error::id(format!("the row is not valid JSON: {}", cause.split(" at line ").next().unwrap_or_default()))
        .with_help("if the file is not JSON, pass --format csv")
}

/// An object's keys and values as they are written, so that no number is ever parsed.
fn members(object: &str) -> serde_json::Result<Members<'_>> {
    struct InOrder;
    impl<'a> Visitor<'a> for InOrder {
        type Value = Members<'a>;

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
    serde_json::Deserializer::from_str(object).deserialize_map(InOrder)
}

/// The text of a valid JSON value.
fn scalar(value: &str) -> Cow<'_, str> {
    let text = match value.as_bytes() {
        [b'"', ..] if value.contains('\\') => {
            // Half a surrogate pair spells no text.
            Some(
                serde_json::from_str(value)
                    .unwrap_or_else(|_| char::REPLACEMENT_CHARACTER.to_string())
                    .into(),
            )
        }
        b"null" | b"NaN" => Some("".into()),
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
