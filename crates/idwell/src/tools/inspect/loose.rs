//! Texts that are no bare ID but hold one: addresses, bytes in hex, digits in groups, and joined keys.
//!
//! They are tried only once the plain reading has failed, so they cost the usual text nothing.

use super::unwrap::Label;
use super::{Inspector, Leniency, address};
use crate::base::text::quoted;
use crate::formats::common::resolved::Resolved;
use crate::formats::integer;
use crate::tools::convert::{self, Form};
use crate::tools::scan::Scanner;
use crate::{Error, Id, Kind, Reading, Result};

/// Browsers and servers take little more, and the search for an address's last ID is quadratic.
const LONGEST: usize = 4096;

impl Inspector {
    /// None if `text` is in none of the loose forms.
    #[cold]
    pub(super) fn read_loose(
        &self,
        text: &str,
        label: Option<Label>,
        readings: &mut Vec<Reading>,
    ) -> Option<Result<()>> {
        if self.leniency == Leniency::Bare || text.len() > LONGEST {
            return None;
        }
        if let Some(digits) = integer::respelt(text) {
            return Some(self.read_bare(&digits, label, readings));
        }
        if convert::hex_digits(text).len() < text.len() {
            return Some(self.read_stored(&Form::Hex, text, readings).and_then(|()| match self.kind {
                // Any 20 bytes spell a KSUID, a SHA-1 or an Ethereum address among them.
                None => self.keep_if_plausible(readings[0].id().format(), readings),
                Some(_) => Ok(()),
            }));
        }
        if convert::is_base64_uuid(text) {
            return Some(match label {
                Some(Label::UuidBytes) => self.read_stored(&Form::Base64, text, readings),
                _ => Err(Error::id(format!("{} is 16 bytes in base64, in an unknown order", quoted(text)))
                    .with_help("the idwell command takes --from base64 (the RFC's order), guid-bytes (.NET) or bson-java")),
            });
        }
        if address::is_address(text) {
            return Some(self.read_address(text, readings));
        }
        if self.leniency == Leniency::Pasted && text.contains([' ', ':', '=']) {
            let (id, _) = self.search(text).pop()?;
            return Some(Err(Error::id(format!("{} has more than an ID in it", quoted(text)))
                .with_help(format!("give {id} by itself; idwell scan finds the IDs in any text"))));
        }
        self.read_joined(text, readings)
    }

    /// Reads an ID whose bytes are written in `form`.
    pub(super) fn read_stored(&self, form: &Form, text: &str, readings: &mut Vec<Reading>) -> Result<()> {
        let (bits, size) = convert::read_bits(form, text)?;
        let implied = match (form, size) {
            (Form::Kind(kind), _) => kind.clone(),
            (Form::Shortcode, _) => crate::Layout::INSTAGRAM.into(),
            (_, Some(12)) => Kind::ObjectId,
            (_, Some(20)) => Kind::Ksuid,
            _ if size.map_or(bits.width() <= 64, |size| size == 8) => Kind::Snowflake,
            _ => Kind::Uuid,
        };
        let implied = implied.resolve()?;
        let kind = self.stated()?.unwrap_or(&implied);
        let room = kind.format.bytes.unwrap_or(0);
        if size.map_or(bits.width() as usize > room * 8, |size| size != room) {
            let has = size.map_or(bits.width() as usize, |size| size * 8);
            return Err(Error::id(format!("{} has {has} bits, which is no {}", quoted(text), kind.name())));
        }
        let id = kind.format.id(bits);
        if kind.admits(&id) { self.add(kind, id, readings) } else { Err(kind.refusal(&id)) }
    }

    fn read_address(&self, text: &str, readings: &mut Vec<Reading>) -> Result<()> {
        let plain = address::unescape(text.as_bytes());
        let stated = self.stated()?;
        if let Some((site, id)) = address::last_id(&plain)? {
            if let Some(kind) = stated.filter(|kind| !kind.is_any_layout()) {
                // A column's kind is that of most rows, and must not give another site's ID a wrong time.
                if self.leniency == Leniency::Cell && site.is_certain() && !site.agrees_with(kind) {
                    return Err(Error::id(format!(
                        "{} holds an ID of {}'s, not {}",
                        quoted(text),
                        site.name,
                        kind.name()
                    )));
                }
                return self.read_as(kind, &id, readings);
            }
            match site.read(&id, self.until_ns()) {
                Err(_) if !site.is_certain() => {}
                read => return read.map(|reading| readings.push(reading)),
            }
        }
        // A number that a known site does not vouch for is a user's name, or another system's ID.
        let site = address::site_of(&plain);
        let may_count = |found: &[Reading]| site.is_none() || !matches!(found[0].id(), Id::Integer(_));
        if let Some((_, found)) = self.search(text).into_iter().rfind(|(_, found)| may_count(found)) {
            readings.extend(found);
            return Ok(());
        }
        if let Some(site) = site {
            return Err(Error::id(format!(
                "{} is an address at {}, but holds no ID",
                quoted(text),
                site.name
            ))
            .with_help(
                "use a post's own address; open a short or shared link first, and copy where it leads",
            ));
        }
        let last_segment =
            plain.split(['?', '#']).next().and_then(|path| path.rsplit('/').find(|s| !s.is_empty()));
        // The search passes over kinds that look like any word, such as tickets.
        let last =
            stated.zip(last_segment).and_then(|(kind, segment)| self.read_as(kind, segment, readings).ok());
        last.ok_or_else(|| {
            Error::id(format!("{} is an address, but holds no ID of a known kind", quoted(text)))
        })
    }

    /// Reads a key such as Instagram's `MEDIA_USER`, or `order-ID`, if just one of its parts is an ID.
    fn read_joined(&self, text: &str, readings: &mut Vec<Reading>) -> Option<Result<()>> {
        let is_instagram = self.stated().ok()?.is_some_and(|kind| kind.name() == address::INSTAGRAM.kind);
        if self.leniency == Leniency::Cell && !is_instagram {
            return None;
        }
        let mut found = self.joined(text);
        if found.len() > 1 {
            let ids: Vec<_> = found.iter().map(|(id, _)| id.as_str()).collect();
            return Some(Err(Error::id(format!("{} joins {} IDs", quoted(text), ids.len()))
                .with_help(format!("read each by itself: {}", ids.join(", ")))));
        }
        // What stands before a TypeID's suffix is a faulty prefix, which the plain reading has named.
        let is_suffix = |found: &[Reading]| found.iter().any(|reading| matches!(reading.id(), Id::TypeId(_)));
        readings.extend(found.pop().filter(|(_, found)| !is_suffix(found))?.1);
        Some(Ok(()))
    }

    /// The IDs that `text` joins to each other, or to anything else, by `-` or `_`.
    #[doc(hidden)]
    pub fn joined(&self, text: &str) -> Vec<(String, Vec<Reading>)> {
        let is_key = text.len() <= LONGEST
            && text.contains(['-', '_'])
            && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c));
        // In quotes, as a database prints a composite key, the scanner asks less of a number's neighbours.
        if is_key { self.search(&format!("'{text}'")) } else { Vec::new() }
    }

    fn search(&self, text: &str) -> Vec<(String, Vec<Reading>)> {
        let of_kind = |kind: &Resolved<'_>| Scanner::of(&kind.kind());
        let scanner = self.stated().and_then(|kind| kind.map_or(Ok(Scanner::new()), of_kind));
        let mut found = Vec::new();
        if let Ok(scanner) = scanner {
            let line = format!("{text}\n");
            scanner.now(self.present()).feed(line.as_bytes(), |hit| {
                found.push((hit.text().into(), hit.readings().to_vec()));
            });
        }
        found
    }
}
