//! A node number's one permanent record.

use idwell::Result;
use serde::{Deserialize, Serialize};

use super::{FORMAT, LIMIT, damaged, decode, encode};

/// The format of a slot with a [`Loss`]. It stops a release that knows only the first, as the mark stops this one.
const MARKED_FORMAT: u64 = 2;

#[derive(Serialize, Deserialize)]
struct SlotRecord {
    format: u64,
    /// Every tick or ticket below this has been reserved by someone.
    end: u64,
    holder: Option<Holder>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    loss: Option<Loss>,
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

/// A slot as it was read, with the exact text that a swap must name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub text: Option<String>,
    pub end: u64,
    pub holder: Option<Holder>,
    pub loss: Option<Loss>,
}

impl Slot {
    pub fn new(end: u64, holder: Option<Holder>) -> Self {
        Self::of(SlotRecord { format: FORMAT, end, holder, loss: None })
    }

    pub fn marked(end: u64, loss: Loss) -> Self {
        Self::of(SlotRecord { format: MARKED_FORMAT, end, holder: None, loss: Some(loss) })
    }

    fn of(record: SlotRecord) -> Self {
        Self { text: Some(encode(&record)), end: record.end, holder: record.holder, loss: record.loss }
    }

    pub fn decode(key: &str, text: Option<String>) -> Result<Self> {
        let Some(value) = &text else { return Ok(Self::default()) };
        let SlotRecord { format, end, holder, loss } = decode(key, value, MARKED_FORMAT)?;
        if end > LIMIT {
            return Err(damaged(key, "its end is out of range"));
        }
        if loss.is_some() != (format == MARKED_FORMAT) {
            return Err(damaged(key, "its members are not those of its format"));
        }
        Ok(Self { text, end, holder, loss })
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
    }

    #[test]
    fn a_newer_record_is_told_from_a_damaged_one() {
        let kind = |text: &str| Slot::decode("slot/a/0", Some(text.into())).unwrap_err().kind();
        assert_eq!(kind(r#"{"format":3}"#), ErrorKind::NewerFormat);
        assert_eq!(kind(r#"{"format":2,"end":9,"holder":null}"#), ErrorKind::Damaged);
        assert_eq!(kind(r#"{"format":1,"end":18446744073709551615,"holder":null}"#), ErrorKind::Damaged);
    }
}
