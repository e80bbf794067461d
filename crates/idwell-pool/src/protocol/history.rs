//! Noticing that the store may have lost writes, and agreeing with every other process on when.

use std::time::Duration;

use idwell::{Error, ErrorKind, Result, Timestamp};

use super::{Host, RACES, RETRY, random_name};
use crate::record::{self, Era, FORMAT, HISTORY, History, POOLS};
use crate::store::StoreTime;

/// A change that is dated this far ahead of the store's clock was dated by a wrong one.
const MISDATED: Duration = Duration::from_secs(60);

/// What one look at the store showed.
#[derive(Clone, Debug, Default)]
pub(crate) struct View {
    /// None for a store with no clock of its own.
    pub clock: Option<StoreTime>,
    /// How far this host's clock is ahead of the store's, giving it the benefit of the trip's length.
    pub offset_ns: Option<i128>,
    /// None for a store with no history.
    pub era: Option<Era>,
}

impl View {
    pub fn era_id(&self) -> Option<&str> {
        self.era.as_ref().map(|era| era.id.as_str())
    }

    /// The present era, if it began with a change of history.
    pub fn change(&self) -> Option<&Era> {
        self.era.as_ref().filter(|era| era.changes > 0)
    }

    fn history(&self) -> Option<&History> {
        self.clock.as_ref()?.history.as_ref()
    }
}

/// The era in which a reservation was made, or last compared with the store.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Seen {
    era: Option<String>,
    changes: u32,
    since_ms: i64,
}

impl Seen {
    pub fn of(view: &View) -> Self {
        let of_era =
            |era: &Era| Self { era: Some(era.id.clone()), changes: era.changes, since_ms: era.since_ms };
        view.era.as_ref().map(of_era).unwrap_or_default()
    }

    pub fn is_in(&self, era: Option<&str>) -> bool {
        self.era.as_deref() == era
    }

    /// Whether `view` is of a later era. A thread that was paused can bring an earlier one than its siblings have seen.
    ///
    /// A restore can set the count of changes back, and a clock can be wrong, so it is earlier only if both say so.
    pub fn is_before(&self, view: &View) -> bool {
        let is_earlier = |era: &Era| era.changes < self.changes && era.since_ms <= self.since_ms;
        !self.is_in(view.era_id()) && !view.era.as_ref().is_some_and(is_earlier)
    }
}

/// A view that reservations in quick succession share. Each is still confirmed.
#[derive(Debug, Default)]
pub(super) struct Recent(Option<Timestamp>);

impl Recent {
    const LIFE: Duration = Duration::from_secs(1);

    /// When the last view was taken, if it will still do at `now`. It is forgotten unless it is put back, so a
    /// failure brings a new look.
    pub fn take(&mut self, now: Timestamp) -> Option<Timestamp> {
        self.0.take().filter(|&at| (at..at.plus(Self::LIFE)).contains(&now))
    }

    pub fn put(&mut self, at: Timestamp) {
        self.0 = Some(at);
    }
}

/// Reads the store's clock and history, and records the history if it is new.
pub(crate) async fn look(host: &impl Host) -> Result<View> {
    let (view, recorded) = look_and_try_to_record(host, false).await?;
    recorded.map(|()| view)
}

/// As [`look`], in a store that may have no pool yet.
pub(super) async fn look_before_creating(host: &impl Host) -> Result<View> {
    let (view, recorded) = look_and_try_to_record(host, true).await?;
    recorded.map(|()| view)
}

/// As [`look`], for someone who only wants to be told, and may have no right to write.
pub(crate) async fn glance(host: &impl Host) -> Result<View> {
    Ok(look_and_try_to_record(host, false).await?.0)
}

async fn look_and_try_to_record(host: &impl Host, may_be_empty: bool) -> Result<(View, Result<()>)> {
    for _ in 0..RACES {
        // Taken first, so that what another thread learns meanwhile does not make the record look old.
        let known = host.memory().era();
        let mut view = read_clock(host).await?;
        let Some(history) = view.history().cloned() else { return Ok((view, Ok(()))) };
        let text = host.get(HISTORY.into()).await?;
        // An empty table may be halfway through a restore, which a row of ours would make fail.
        if text.is_none() && !may_be_empty && host.list(POOLS.into()).await?.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "the store has no pools")
                .with_help("if they were lost, restore them, or create each again with --past"));
        }
        let stored = text.as_deref().map(Era::decode).transpose()?;
        let is_current = |era: &&Era| is_current(era, &history, known.as_ref(), &view);
        let era = match stored.as_ref().filter(is_current) {
            Some(era) => {
                Era { history: era.history.clone().into_iter().chain(history).collect(), ..era.clone() }
            }
            None => {
                let earlier = stored.iter().chain(&known).map(|era| era.changes.saturating_add(1)).max();
                Era {
                    format: FORMAT,
                    id: random_name(host),
                    history,
                    changes: earlier.unwrap_or(0),
                    since_ms: 0,
                    roll_call_until_ms: None,
                }
            }
        };
        if Some(&era) == stored.as_ref() {
            view.era = Some(era);
        } else {
            // The record may have come from a later server than the history did.
            let Some(clock) = read_again(host, &view).await? else { continue };
            let is_new = stored.is_none_or(|stored| stored.id != era.id);
            let since_ms = if is_new { unix_ms_rounded_up(clock.latest()) } else { era.since_ms };
            let era = view.era.insert(Era { since_ms, ..era });
            match host.swap(HISTORY.into(), text, record::encode(era)).await {
                Ok(true) => view.clock = Some(clock),
                Ok(false) => continue,
                Err(error) => return Ok((view, Err(error))),
            }
        }
        view.era.iter().for_each(|era| host.memory().learn(era));
        return Ok((view, Ok(())));
    }
    Err(moved())
}

/// Whether the stored era goes on, given the history that the server tells and the era that this process last saw.
fn is_current(stored: &Era, told: &History, known: Option<&Era>, view: &View) -> bool {
    // The record can be lost like any other. Then only a process that saw it, or an earlier history, can tell.
    let went_back = known.is_some_and(|known| {
        if stored.id == known.id { differ(&known.history, told) } else { stored.changes <= known.changes }
    });
    let is_misdated = stored.changes > 0
        && view.clock.as_ref().is_some_and(|clock| stored.since() > clock.latest().plus(MISDATED));
    !differ(&stored.history, told) && !went_back && !is_misdated
}

fn differ(one: &History, other: &History) -> bool {
    one.iter().any(|(part, value)| other.get(part).is_some_and(|theirs| theirs != value))
}

/// Fails if the history is not that of `view` any more. Otherwise returns the store's clock, read afresh.
///
/// A grant counts only after this: a proxy can change servers between two requests.
pub(crate) async fn confirm(host: &impl Host, view: &View) -> Result<Option<StoreTime>> {
    if view.era.is_none() {
        return Ok(None);
    }
    read_again(host, view).await?.map(Some).ok_or_else(moved)
}

/// Fails if the era `id` has ended. A process that was paused must not write over what a later era has recorded.
pub(super) async fn check_era(host: &impl Host, id: &str) -> Result<()> {
    if look(host).await?.era_id() == Some(id) { Ok(()) } else { Err(moved()) }
}

/// None if the history has changed.
async fn read_again(host: &impl Host, view: &View) -> Result<Option<StoreTime>> {
    let is_same = |clock: &StoreTime| {
        clock.history.as_ref().zip(view.history()).is_some_and(|(now, before)| !differ(now, before))
    };
    Ok(host.store_time().await?.filter(is_same))
}

pub(super) fn moved() -> Error {
    Error::new(ErrorKind::Store, "the store's history changed during a request, as it does at a failover")
        .with_help("try again; if it goes on, see that every request reaches the same primary")
        .with_retry_after(RETRY)
}

async fn read_clock(host: &impl Host) -> Result<View> {
    let before = host.now().unix_ns();
    let clock = host.store_time().await?;
    let offset_ns = clock.as_ref().map(|clock| match before - clock.latest().unix_ns() {
        ahead @ 1.. => ahead,
        _ => (host.now().unix_ns() - clock.time.unix_ns()).min(0),
    });
    Ok(View { clock, offset_ns, era: None })
}

pub(super) fn unix_ms_rounded_up(time: Timestamp) -> i64 {
    (time.unix_ns() + 999_999).div_euclid(1_000_000) as i64
}
