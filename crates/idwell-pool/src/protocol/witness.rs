//! Finding out that the store lost tickets, and stopping their pool in every process.
//!
//! Tickets have no clock, so nothing bounds what was lost. Only the processes that reserved them can tell.

use idwell::internal::words::printable;
use idwell::{Error, ErrorKind, Result};

use super::history::{self, Seen, View};
use super::{Host, RACES, catalog, lost_races, read_slot, roll_call, swap_slot};
use crate::record::{self, Era, FORMAT, Found, Loss, Pool, Shortfall, Slot};

/// How far a process knows a pool to have got.
#[derive(Clone, Debug, Default)]
pub(super) struct Reached {
    pub end: u64,
    /// The last era in which the store was seen to have all of it.
    seen: Seen,
    /// The end that the store was seen to have gone back to. Later reservations by others would hide it.
    fell_to: Option<u64>,
}

impl Reached {
    pub fn new(end: u64, view: &View) -> Self {
        Self { end, seen: Seen::of(view), fell_to: None }
    }

    pub fn lowered_to(&self, end: u64) -> Self {
        Self { end: end.min(self.end), ..self.clone() }
    }

    pub fn is_lost(&self) -> bool {
        self.fell_to.is_some()
    }

    pub fn is_cleared_in(&self, era: Option<&str>) -> bool {
        self.seen.is_in(era) && self.fell_to.is_none()
    }

    /// Compares this with a slot that was read after it was known. Returns the end that the store fell to, if any.
    pub fn compare(&mut self, pool: &Pool, slot: &Slot, found: Option<u64>, view: &View) -> Option<u64> {
        let is_new_era = self.seen.is_before(view);
        let found = found.filter(|_| is_new_era);
        let lowest = pool.next_block(found.into_iter().chain(self.fell_to).fold(slot.end, u64::min));
        self.fell_to = (lowest < self.end).then_some(lowest);
        if is_new_era {
            self.seen = Seen::of(view);
        }
        self.fell_to
    }
}

/// Compares the store with `own`, and with what this connection's closed generators issued. If the store has less,
/// this marks the loss there. Returns the slot as it then stands, or None if another process changed it first.
pub(super) async fn testify(
    host: &impl Host,
    view: &View,
    Evidence { pool, slot, mut closed }: Evidence,
    own: &mut Reached,
) -> Result<Option<Slot>> {
    let is_cleared = own.is_cleared_in(view.era_id()) && closed.is_cleared_in(view.era_id());
    let found = match view.change().filter(|_| !is_cleared) {
        Some(era) => {
            if own.end.max(closed.end) > 0 {
                roll_call::prolong(host, view).await?;
            }
            Some(found_in(host, era, &pool.name, slot.end).await?)
        }
        None => None,
    };
    let fell_to = [&mut *own, &mut closed].map(|reached| reached.compare(&pool, &slot, found, view));
    let end = own.end.max(closed.end).max(slot.end);
    host.memory().keep(&pool.name, closed);
    let Some(fell_to) = fell_to.into_iter().flatten().min() else { return Ok(Some(slot)) };
    if slot.loss.is_some() && end == slot.end {
        return Ok(Some(slot));
    }
    let (name, pid) = host.process();
    let marked = Slot::marked(end, Loss { found: fell_to, host: name, pid });
    if !swap_slot(host, &pool, 0, &slot, &marked).await? {
        return Ok(None);
    }
    tracing::error!(
        pool = pool.name,
        fell_to,
        end,
        help = remedy(&pool),
        "the store lost tickets; stopped the pool"
    );
    Ok(Some(marked))
}

/// What [`testify`] goes by, read in the one order that cannot show a loss where there is none.
pub(super) struct Evidence {
    closed: Reached,
    slot: Slot,
    /// Read after the slot, so that an advance seen in the one is seen in the other.
    pub pool: Pool,
}

impl Evidence {
    pub async fn gather(host: &impl Host, known: &Pool, view: &View) -> Result<Self> {
        let closed = host.memory().closed(&known.name).unwrap_or_else(|| Reached::new(0, view));
        // A pool that was created again has another slot.
        let mut successor = None;
        for _ in 0..RACES {
            let assumed = successor.as_ref().unwrap_or(known);
            let slot = read_slot(host, assumed, 0).await?;
            let pool = catalog::read_any(host, &known.name).await?;
            if pool.record.life == assumed.record.life {
                return Ok(Self { closed, slot, pool });
            }
            successor = Some(pool);
        }
        Err(lost_races(known))
    }
}

/// The end that the pool had when `era` began. If nobody has recorded it, nobody has reserved since, and it is `end`.
async fn found_in(host: &impl Host, era: &Era, pool: &str, end: u64) -> Result<u64> {
    let key = record::found_key(pool);
    for _ in 0..RACES {
        let text = host.get(key.clone()).await?;
        let stored = text.as_deref().map(|text| Found::decode(&key, text)).transpose()?;
        if let Some(found) = stored.filter(|found| found.era == era.id) {
            return Ok(found.end);
        }
        if record_found(host, pool, text, Found { format: FORMAT, era: era.id.clone(), end, settled: false })
            .await?
        {
            return Ok(end);
        }
    }
    Err(history::moved())
}

/// Notes that the pool was created or advanced to `floor` after the last change of history.
pub(super) async fn settle(host: &impl Host, view: &View, pool: &str, floor: u64) -> Result<()> {
    let (Some(era), key) = (view.change(), record::found_key(pool)) else { return Ok(()) };
    for _ in 0..RACES {
        let text = host.get(key.clone()).await?;
        if let Some(Err(error)) = text.as_deref().map(|text| Found::decode(&key, text))
            && error.kind() == ErrorKind::NewerFormat
        {
            return Err(error);
        }
        let found = Found { format: FORMAT, era: era.id.clone(), end: floor, settled: true };
        if record_found(host, pool, text, found).await? {
            return Ok(());
        }
    }
    Err(history::moved())
}

async fn record_found(host: &impl Host, pool: &str, old: Option<String>, found: Found) -> Result<bool> {
    history::check_era(host, &found.era).await?;
    host.swap(record::found_key(pool), old, record::encode(&found)).await
}

/// Whether the pool was created or advanced after the history last changed, if it ever has.
pub(super) async fn is_settled(host: &impl Host, view: &View, pool: &str) -> Result<bool> {
    let (Some(era), key) = (view.change(), record::found_key(pool)) else { return Ok(true) };
    let found = host.get(key.clone()).await?.map(|text| Found::decode(&key, &text)).transpose()?;
    Ok(found.is_some_and(|found| found.era == era.id && found.settled))
}

/// How to make a pool safe when tickets may have been lost.
pub(super) fn remedy(pool: &Pool) -> String {
    format!(
        "run: idwell pool advance {} --skip N, with N well above the tickets reserved in the lost time",
        pool.name
    )
}

/// A view to judge a strict pool by, if `view` would stop it and its era has ended.
///
/// A process can be paused between its look and its read of the pool, across a failover and the advance after it.
pub(super) async fn later_view(host: &impl Host, pool: &Pool, view: &View) -> Result<Option<View>> {
    if pool.record.strict_era.as_deref().zip(view.era_id()).is_none_or(|(trusted, era)| trusted == era) {
        return Ok(None);
    }
    Ok(Some(history::look(host).await?).filter(|later| later.era_id() != view.era_id()))
}

/// Why the pool issues nothing until it is advanced, if that is so.
pub(super) fn stop(pool: &Pool, slot: &Slot, view: &View) -> Option<Error> {
    let shortfall = pool.record.series.as_ref().and_then(|series| series.loss.as_ref());
    let cause = match (shortfall, &slot.loss, pool.record.strict_era.as_ref().zip(view.era.as_ref())) {
        (Some(Shortfall { short_by, host, pid }), ..) => format!(
            "the store lost numbers that process {pid} on {} had reserved, and a counter is {short_by} short of them",
            printable(host)
        ),
        (_, Some(Loss { found, host, pid }), _) => format!(
            "the store went backwards to {found}, and process {pid} on {} had reserved past that; it is now at {}",
            printable(host),
            slot.end
        ),
        (.., Some((trusted, era))) if *trusted != era.id && (trusted.is_empty() || era.changes == 0) => {
            "it is strict, and the store has no record of the history under which it was created or advanced"
                .into()
        }
        (.., Some((trusted, era))) if *trusted != era.id => {
            format!("it is strict, and the store's history changed at {:.0}, as at a failover", era.since())
        }
        _ => return None,
    };
    Some(
        Error::new(ErrorKind::Damaged, format!("{} is stopped: {cause}", pool.title()))
            .with_help(remedy(pool)),
    )
}
