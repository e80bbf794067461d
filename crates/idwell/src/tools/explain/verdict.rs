//! Which types hold a kind's IDs, and where they sort by time.

use super::Explanation;
use crate::Timestamp;
use crate::formats::common::traits::{Disorder, Order};

/// Whether something is true of a kind's IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// It is true of all of them.
    Yes,
    /// It is not, or is no longer.
    No,
    /// It is true of those made before this time, which is still to come.
    Until(Timestamp),
}

/// How a kind's IDs fare in one type or system.
#[derive(Clone, Debug)]
pub struct Verdict {
    key: &'static str,
    label: &'static str,
    answer: Answer,
    reason: String,
}

impl Verdict {
    /// The type or system, for programs: `bigint`, `javascript`, `value`, `text`, `sql_server`, `java` or
    /// `cassandra`. A later release may add more.
    pub fn key(&self) -> &str {
        self.key
    }

    /// The type or system, for people.
    pub fn label(&self) -> &str {
        self.label
    }

    /// Whether the IDs fit it, or sort by time in it.
    pub fn answer(&self) -> Answer {
        self.answer
    }

    /// Why, or on what condition, in words.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

type Place = (&'static str, &'static str);

const BIGINT: Place = ("bigint", "signed bigint");
const JAVASCRIPT: Place = ("javascript", "JavaScript number");
const VALUE: Place = ("value", "as a number or bytes");
const TEXT: Place = ("text", "as text");
const SQL_SERVER: Place = ("sql_server", "in SQL Server");
const JAVA: Place = ("java", "in Java");
const CASSANDRA: Place = ("cassandra", "in Cassandra");

fn verdict((key, label): Place, answer: Answer, reason: impl Into<String>) -> Verdict {
    Verdict { key, label, answer, reason: reason.into() }
}

/// True until `time`, from when `what` happens.
fn until(place: Place, time: Timestamp, what: &str) -> Verdict {
    if time > Timestamp::now() {
        verdict(place, Answer::Until(time), format!("from then, {what}"))
    } else {
        verdict(place, Answer::No, format!("since {time:.0}, {what}"))
    }
}

pub(super) fn fits(about: &Explanation) -> Vec<Verdict> {
    let bits = about.bits();
    let holder = |place: Place, room: u32, what: &str| {
        if about.is_only_text() {
            return verdict(place, Answer::No, "it is only text");
        }
        if bits <= room || !about.is_integer() {
            let answer = if bits <= room { Answer::Yes } else { Answer::No };
            return verdict(place, answer, format!("it has {bits} bits"));
        }
        match about.outgrows(bits - room) {
            Some(time) => until(place, time, what),
            None => verdict(place, Answer::No, format!("only tickets below 2^{room} are exact")),
        }
    };
    vec![
        holder(BIGINT, 63, "IDs would be negative, so idwell makes none"),
        holder(JAVASCRIPT, 53, "IDs pass 2^53 and are rounded: send them as strings"),
    ]
}

pub(super) fn sorts(about: &Explanation) -> Vec<Verdict> {
    use Answer::{No, Yes};
    let nowhere = |disorder: &Disorder| {
        let places = [VALUE, TEXT, SQL_SERVER, JAVA].map(|place| verdict(place, No, disorder.reason));
        let exception =
            disorder.is_timeuuid.then(|| verdict(CASSANDRA, Yes, "a timeuuid is compared by its time"));
        places.into_iter().chain(exception).collect()
    };
    let text = match &about.traits().order {
        Order::Not(disorder) => return nowhere(disorder),
        Order::ByTime { as_text } => verdict(TEXT, Yes, *as_text),
        Order::ByTimeAsNumber => verdict(TEXT, No, "a longer number can sort before a shorter one"),
    };
    if about.is_only_text() {
        let others = [verdict(SQL_SERVER, Yes, "in a binary collation"), verdict(JAVA, Yes, "as a String")];
        return [verdict(VALUE, No, "it is only text"), text].into_iter().chain(others).collect();
    }
    let Some(top_bit) = about.outgrows(1) else { return nowhere(&Disorder::TIMELESS) };
    let mut verdicts =
        vec![verdict(VALUE, Yes, "its time comes first; order within a tick may differ"), text];
    verdicts.extend(match about.bits() {
        ..=63 => [verdict(SQL_SERVER, Yes, "as a bigint"), verdict(JAVA, Yes, "as a long")],
        64 => [
            until(SQL_SERVER, top_bit, "a bigint would be negative"),
            until(JAVA, top_bit, "a long would be negative"),
        ],
        128 => [
            verdict(SQL_SERVER, No, "a uniqueidentifier compares its last six bytes first; use binary(16)"),
            until(JAVA, top_bit, "UUID.compareTo, which is signed, puts new IDs before old ones"),
        ],
        _ => [
            verdict(SQL_SERVER, Yes, "in a binary column"),
            verdict(JAVA, Yes, "as a String, or as bytes compared unsigned"),
        ],
    });
    verdicts
}
