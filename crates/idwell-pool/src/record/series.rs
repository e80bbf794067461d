//! A series' settings, and its counters.

use std::fmt::Write;

use idwell::Result;
use serde::{Deserialize, Serialize};

use super::{FORMAT, LIMIT, Period, counters_prefix, damaged, decode};

/// How many periods keep a floor of their own. Only a wrong clock issues for an earlier one.
const FLOORS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SeriesRecord {
    pub template: String,
    pub tz: String,
    /// The sum of all skips. Each counter notes how much of it is already in its end, so one swap moves them all.
    pub skipped: u64,
    /// No counter of this period, or of an earlier one, issues below this number. The periods rise.
    pub floors: Vec<(Period, u64)>,
    /// Stops every counter until the next advance.
    pub loss: Option<Shortfall>,
}

/// The mark that a process leaves when it finds that a counter is behind what it had reserved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shortfall {
    /// The least skip that brings that counter back.
    pub short_by: u64,
    pub host: String,
    pub pid: u32,
}

impl SeriesRecord {
    pub fn floor_of(&self, period: Period) -> u64 {
        self.floors.iter().filter(|&&(last, _)| period <= last).fold(1, |most, &(_, floor)| most.max(floor))
    }

    /// Where the next block of a counter starts. A counter that is not stored yet is None.
    pub fn next_block(&self, period: Period, counter: Option<&CounterRecord>) -> u64 {
        let end = counter.map_or(0, |counter| match self.skipped.saturating_sub(counter.skipped) {
            0 => counter.end,
            skip => counter.reached.saturating_add(skip).min(LIMIT),
        });
        end.max(self.floor_of(period))
    }

    /// Moves every counter on by `count`, and those of periods up to `now` that are not stored too.
    pub fn skip(&mut self, now: Period, count: u64) {
        self.skipped += count;
        self.floors.iter_mut().for_each(|(_, floor)| *floor = floor.saturating_add(count).min(LIMIT));
        self.raise(now, count + 1);
    }

    /// Keeps the counters of periods up to `now` at `floor` or above.
    pub fn raise(&mut self, now: Period, floor: u64) {
        if floor <= self.floor_of(now) {
            return;
        }
        self.floors.retain(|&(last, lower)| last > now || lower > floor);
        self.floors.push((now, floor));
        self.floors.sort_unstable();
        if self.floors.len() > FLOORS {
            let (_, oldest) = self.floors.remove(0);
            self.floors[0].1 = self.floors[0].1.max(oldest);
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.skipped < LIMIT && self.floors.iter().all(|&(_, floor)| floor <= LIMIT)
    }
}

/// Names one counter of a series.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CounterId {
    pub period: Period,
    /// Empty for calls that name none.
    pub scope: String,
}

impl CounterId {
    /// A key is ASCII, so a scope with any unusual character is written as `~` and its bytes in hex.
    pub fn key(&self, home: &str) -> String {
        let mut key = format!("{}{}/", counters_prefix(home), self.period);
        if self.scope.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.@".contains(&byte)) {
            return key + &self.scope;
        }
        key.push('~');
        for byte in self.scope.bytes() {
            write!(key, "{byte:02x}").ok();
        }
        key
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CounterRecord {
    format: u64,
    /// Drawn for each write, so that the record never has one value twice.
    id: String,
    /// Every number below this has been reserved by someone.
    pub end: u64,
    /// The highest that `end` has been. A skip counts from here, since a reservation that the store lost began here,
    /// and a process that does not know of it may give back what is below.
    reached: u64,
    /// The series' `skipped` when this was written.
    skipped: u64,
    /// An [`Era`](super::Era)'s ID, and where the counter stood before anyone reserved in that era.
    pub found: Option<(String, u64)>,
}

impl CounterRecord {
    /// The record that follows `old` when a process that has read `series` reserves up to `end`.
    pub fn after(old: Option<&Self>, series: &SeriesRecord, id: String, end: u64) -> Self {
        let skipped = old.map_or(0, |old| old.skipped).max(series.skipped);
        let reached = old.map_or(0, |old| old.reached).max(end);
        Self { format: FORMAT, id, end, reached, skipped, found: old.and_then(|old| old.found.clone()) }
    }

    pub fn given_back_to(&self, id: String, end: u64) -> Self {
        Self { id, end, ..self.clone() }
    }

    pub fn found_in(&self, era: &str) -> Option<u64> {
        self.found.as_ref().filter(|(id, _)| id == era).map(|&(_, end)| end)
    }

    pub fn decode(key: &str, text: &str) -> Result<Self> {
        let record: Self = decode(key, text, FORMAT)?;
        if record.end <= record.reached && record.reached <= LIMIT {
            Ok(record)
        } else {
            Err(damaged(key, "its end is out of range"))
        }
    }
}

#[cfg(test)]
mod tests {
    use idwell::ErrorKind;

    use super::*;
    use crate::record::encode;

    #[test]
    fn a_counter_and_its_key_are_spelt_exactly_so() {
        let text = r#"{"format":1,"id":"ab","end":9,"reached":12,"skipped":2,"found":["ef",5]}"#;
        assert_eq!(encode(&CounterRecord::decode("k", text).unwrap()), text);
        assert_eq!(CounterRecord::decode("k", r#"{"format":2}"#).unwrap_err().kind(), ErrorKind::NewerFormat);
        let keys =
            ["", "Acme-1", "é/", "~41"].map(|scope| CounterId { period: 20_260_000, scope: scope.into() });
        assert_eq!(
            keys.map(|id| id.key("a")),
            ["", "Acme-1", "~c3a92f", "~7e3431"].map(|end| format!("counter/a/20260000/{end}"))
        );
    }

    #[test]
    fn a_skip_moves_stored_counters_and_the_missing_ones_of_periods_up_to_now() {
        let mut series = SeriesRecord::default();
        let stored = CounterRecord::after(None, &series, String::new(), 50);
        series.skip(2, 100);
        series.skip(3, 10);
        assert_eq!(series.next_block(4, Some(&stored)), 160);
        assert_eq!([1, 2, 3, 4].map(|period| series.next_block(period, None)), [111, 111, 11, 1]);
    }

    #[test]
    fn the_floors_stay_few_and_none_comes_down() {
        let mut series = SeriesRecord::default();
        for now in 1..=50 {
            series.skip(now, 1);
        }
        assert_eq!(series.floors.len(), FLOORS);
        assert!((1..=50).all(|period| series.floor_of(period) >= 52 - u64::from(period)));
        assert_eq!([50, 51].map(|period| series.floor_of(period)), [2, 1]);
    }
}
