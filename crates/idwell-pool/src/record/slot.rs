//! A node number's one permanent record.

use idwell::Result;
use serde::{Deserialize, Serialize};

use super::{FORMAT, LIMIT, damaged, decode, encode, wrong_members};

/// The format of a slot with a [`Loss`]. It stops a release that knows only the first, as the mark stops this one.
const MARKED_FORMAT: u64 = 2;
/// The format of a slot whose node has left its pool. A holder of an earlier release would claim another at once.
const RETIRED_FORMAT: u64 = 3;

/// An assignment is a holder in the first format, so that every release respects it. These begin its `id`.
const ASSIGNED: &str = "assigned:";
const ASSIGNING: &str = "assigning:";
const UNASSIGNED: &str = "unassigned:";

#[derive(Default, Serialize, Deserialize)]
struct SlotRecord {
    format: u64,
    /// Every tick or ticket below this has been reserved by someone.
    end: u64,
    holder: Option<Holder>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    loss: Option<Loss>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    retired: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Holder {
    /// Drawn for each claim. The host and PID are only for people to read.
    pub id: String,
    pub host: String,
    pub pid: u32,
}

/// The mark that a process leaves when it finds that the store lost tickets which it had reserved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Loss {
    /// The end that the store had gone back to.
    pub found: u64,
    pub host: String,
    pub pid: u32,
}

/// What has a node for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label<'a> {
    pub text: &'a str,
    /// The first tick that its owner may use.
    pub start: u64,
    /// False while the node is only kept for it, and its owner has not been told.
    pub is_confirmed: bool,
}

/// A slot as it was read, with the exact text that a swap must name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub text: Option<String>,
    pub end: u64,
    pub holder: Option<Holder>,
    pub loss: Option<Loss>,
    pub is_retired: bool,
}

impl Slot {
    pub fn new(end: u64, holder: Option<Holder>) -> Self {
        Self::of(SlotRecord { format: FORMAT, end, holder, ..SlotRecord::default() })
    }

    pub fn marked(end: u64, loss: Loss) -> Self {
        Self::of(SlotRecord { format: MARKED_FORMAT, end, loss: Some(loss), ..SlotRecord::default() })
    }

    pub fn retired(end: u64) -> Self {
        Self::of(SlotRecord { format: RETIRED_FORMAT, end, retired: true, ..SlotRecord::default() })
    }

    /// Given to a label up to `end`, which is the layout's.
    pub fn assigned(Label { text, start, is_confirmed }: Label<'_>, end: u64, random: &str) -> Self {
        let id = format!("{}{start}:{random}", if is_confirmed { ASSIGNED } else { ASSIGNING });
        Self::new(end, Some(Holder { id, host: text.into(), pid: 0 }))
    }

    /// Taken back from `label`, which may still issue up to `end`.
    pub fn unassigned(label: &str, end: u64, random: &str) -> Self {
        Self::new(end, Some(Holder { id: format!("{UNASSIGNED}{random}"), host: label.into(), pid: 0 }))
    }

    fn of(record: SlotRecord) -> Self {
        Self::read(encode(&record), record)
    }

    fn read(text: String, SlotRecord { end, holder, loss, retired, .. }: SlotRecord) -> Self {
        Self { text: Some(text), end, holder, loss, is_retired: retired }
    }

    pub fn decode(key: &str, text: Option<String>) -> Result<Self> {
        let Some(text) = text else { return Ok(Self::default()) };
        let record: SlotRecord = decode(key, &text, RETIRED_FORMAT)?;
        if record.end > LIMIT {
            return Err(damaged(key, "its end is out of range"));
        }
        let needed = (record.format == MARKED_FORMAT, record.format == RETIRED_FORMAT);
        if (record.loss.is_some(), record.retired) != needed {
            return Err(wrong_members(key));
        }
        let slot = Self::read(text, record);
        if slot.holder_with(ASSIGNED).or(slot.holder_with(ASSIGNING)).is_some() && slot.label().is_none() {
            return Err(damaged(key, "its assignment has no start"));
        }
        Ok(slot)
    }

    fn holder_with(&self, prefix: &str) -> Option<(&str, &str)> {
        let holder = self.holder.as_ref()?;
        Some((&holder.host, holder.id.strip_prefix(prefix)?))
    }

    pub fn label(&self) -> Option<Label<'_>> {
        let confirmed = self.holder_with(ASSIGNED);
        let (text, rest) = confirmed.or(self.holder_with(ASSIGNING))?;
        let start = rest.split_once(':')?.0.parse().ok().filter(|&start| start <= LIMIT)?;
        Some(Label { text, start, is_confirmed: confirmed.is_some() })
    }

    /// The label that gave the node back, until someone leases it.
    pub fn last_label(&self) -> Option<&str> {
        self.holder_with(UNASSIGNED).map(|(label, _)| label)
    }

    /// Whether an operator wrote it. That ends a holder's span, and is no sign that the store lost anything.
    pub fn is_operators(&self) -> bool {
        self.is_retired || self.label().is_some() || self.last_label().is_some()
    }
}

#[cfg(test)]
mod tests {
    use idwell::ErrorKind;

    use super::*;

    #[test]
    fn each_format_is_spelt_exactly_so() {
        let held = Slot::new(9, Some(Holder { id: "cd".into(), host: "web".into(), pid: 4 }));
        assert_eq!(held.text.unwrap(), r#"{"format":1,"end":9,"holder":{"id":"cd","host":"web","pid":4}}"#);
        assert_eq!(
            Slot::marked(9, Loss { found: 5, host: "web".into(), pid: 4 }).text.unwrap(),
            r#"{"format":2,"end":9,"holder":null,"loss":{"found":5,"host":"web","pid":4}}"#
        );
        assert_eq!(Slot::retired(9).text.unwrap(), r#"{"format":3,"end":9,"holder":null,"retired":true}"#);
        for (word, is_confirmed) in [("assigning", false), ("assigned", true)] {
            let text =
                format!(r#"{{"format":1,"end":99,"holder":{{"id":"{word}:7:cd","host":"db","pid":0}}}}"#);
            let label = Label { text: "db", start: 7, is_confirmed };
            assert_eq!(Slot::assigned(label, 99, "cd").text.unwrap(), text);
            assert_eq!(Slot::decode("slot/a/0", Some(text)).unwrap().label(), Some(label));
        }
        assert_eq!(
            Slot::unassigned("db", 9, "cd").text.unwrap(),
            r#"{"format":1,"end":9,"holder":{"id":"unassigned:cd","host":"db","pid":0}}"#
        );
    }

    #[test]
    fn a_newer_record_is_told_from_a_damaged_one() {
        let kind = |text: &str| Slot::decode("slot/a/0", Some(text.into())).unwrap_err().kind();
        assert_eq!(kind(r#"{"format":4}"#), ErrorKind::NewerFormat);
        assert_eq!(kind(r#"{"format":3,"end":9,"holder":null}"#), ErrorKind::Damaged);
        assert_eq!(
            kind(r#"{"format":1,"end":9,"holder":{"id":"assigned:","host":"","pid":0}}"#),
            ErrorKind::Damaged
        );
        assert_eq!(kind(r#"{"format":2,"end":9,"holder":null}"#), ErrorKind::Damaged);
        assert_eq!(kind(r#"{"format":1,"end":18446744073709551615,"holder":null}"#), ErrorKind::Damaged);
    }
}
