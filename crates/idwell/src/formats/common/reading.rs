//! One interpretation of an ID.

use std::borrow::Cow;

use crate::formats::common::fields::FieldMap;
use crate::{Id, Segment, Timestamp};

pub(crate) type Notes = Vec<Cow<'static, str>>;

/// An ID read as one kind: its time, fields and bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    pub(crate) field_map: Cow<'static, FieldMap>,
    id: Id,
}

impl Reading {
    #[inline]
    pub(crate) fn new(field_map: Cow<'static, FieldMap>, id: Id) -> Self {
        Self { field_map, id }
    }

    /// The kind's name, such as `uuid7` or `discord`, or the text of a custom layout.
    pub fn kind(&self) -> &str {
        &self.field_map.name
    }

    /// The ID itself.
    pub fn id(&self) -> Id {
        self.id
    }

    /// The start of the tick in which the ID was made, if it holds a time.
    pub fn time(&self) -> Option<Timestamp> {
        self.field_map.time(self.id.bits())
    }

    /// The time as RFC 3339 with as many decimals as the kind has, so that a column of them lines up and sorts.
    pub fn time_text(&self) -> Option<String> {
        Some(format!("{:.*}", self.field_map.scale?.decimals(), self.time()?))
    }

    /// The value of the field `name`.
    pub fn field(&self, name: &str) -> Option<u128> {
        self.fields().find(|&(field, _)| field == name).map(|(_, value)| value)
    }

    /// The fields other than the time, from the top down. A UUID's random and hashed bits are not among them.
    pub fn fields(&self) -> impl Iterator<Item = (&str, u128)> {
        let any_listed = self.field_map.segments.iter().any(|segment| segment.listed);
        let listed = any_listed.then(|| self.field_map.fields().filter(|field| field.listed));
        listed
            .into_iter()
            .flatten()
            .filter_map(|field| Some((field.name(), self.field_map.get(self.id.bits(), field.name())?)))
    }

    /// Every run of bits with its value, from the top down.
    pub fn segments(&self) -> impl Iterator<Item = (&Segment, u128)> {
        self.field_map.split(self.id.bits())
    }

    /// What a person should know about this ID, such as that it reveals a MAC address. The wording may change.
    pub fn notes(&self) -> Vec<Cow<'static, str>> {
        let mut notes = Notes::new();
        if let Some(add) = self.id.format().notes {
            add(self, &mut notes);
        }
        notes
    }
}
