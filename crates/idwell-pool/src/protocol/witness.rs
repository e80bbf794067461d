//! Finding out that the store lost tickets, and stopping their pool in every process.
//!
//! Tickets have no clock, so nothing bounds what was lost. Only the processes that reserved them can tell.

use std::time::Duration;

use idwell::internal::words::{printable, rough};
use idwell::{Error, ErrorKind, Result, Timestamp};

use super::history::{self, View};
use super::{Host, RACES, catalog, read_slot, swap_slot};
use crate::record::{self, Era, FORMAT, Found, Loss, Pool, Slot};

/// How often a process that has reserved tickets looks at the store's history.
pub(crate) const WATCH: Duration = Duration::from_secs(10);
/// How long nobody reserves after a change of history, so that every such process has had a look.
const ROLL_CALL: Duration = Duration::from_secs(15);

/// How far a process knows a pool to have got.
#[derive(Clone, Debug, Default)]
pub(super) struct Reached {
    pub end: u64,
    /// The last era in which the store was seen to have all of it.
    era: Option<String>,
    /// The end that the store was seen to have gone back to. Later reservations by others would hide it.
    fell_to: Option<u64>,
}

impl Reached {
    pub fn new(end: u64, view: &View) -> Self {
        Self { end, era: view.era_id().map(String::from), fell_to: None }
    }

    pub fn lowered_to(&self, end: u64) -> Self {
        Self { end: end.min(self.end), ..self.clone() }
    }

    pub fn is_lost(&self) -> bool {
        self.fell_to.is_some()
    }

    pub fn is_cleared_in(&self, era: Option<&str>) -> bool {
        self.era.as_deref() == era && self.fell_to.is_none()
    }

    /// Compares this with a slot that was read after it was known. Returns the end that the store fell to, if any.
    fn compare(&mut self, pool: &Pool, slot: &Slot, found: Option<u64>, view: &View) -> Option<u64> {
        let found = found.filter(|_| self.era.as_deref() != view.era_id());
        let lowest = pool.next_block(found.into_iter().chain(self.fell_to).fold(slot.end, u64::min));
        self.fell_to = (lowest < self.end).then_some(lowest);
        self.era = view.era_id().map(String::from);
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
        Some(era) => Some(found_in(host, era, &pool.name, slot.end).await?),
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
    if !swap_slot(host, &pool.name, 0, &slot, &marked).await? {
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
    pub async fn gather(host: &impl Host, name: &str, view: &View) -> Result<Self> {
        let closed = host.memory().closed(name).unwrap_or_else(|| Reached::new(0, view));
        let slot = read_slot(host, name, 0).await?;
        Ok(Self { closed, slot, pool: catalog::read(host, name).await? })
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
    // A process that was paused must not write over the record of a later era.
    if history::look(host).await?.era_id() != Some(&found.era) {
        return Err(history::moved());
    }
    host.swap(record::found_key(pool), old, record::encode(&found)).await
}

/// Whether the pool was created or advanced after the history last changed, if it ever has.
pub(super) async fn is_settled(host: &impl Host, view: &View, pool: &str) -> Result<bool> {
    let (Some(era), key) = (view.change(), record::found_key(pool)) else { return Ok(true) };
    let found = host.get(key.clone()).await?.map(|text| Found::decode(&key, &text)).transpose()?;
    Ok(found.is_some_and(|found| found.era == era.id && found.settled))
}

/// One look by a connection, on behalf of its closed generators.
pub(crate) async fn answer_roll_call(host: &impl Host) -> Result<()> {
    let view = history::look(host).await?;
    for name in host.memory().unexamined(view.era_id()) {
        let evidence = match Evidence::gather(host, &name, &view).await {
            Ok(evidence) if evidence.pool.layout.is_none() => evidence,
            Err(error) if error.kind() == ErrorKind::Store => return Err(error),
            // A pool that is gone may be created again, so it stays unexamined.
            _ => continue,
        };
        match testify(host, &view, evidence, &mut Reached::new(0, &view)).await {
            Ok(None) => return Err(history::moved()),
            Err(error) if error.kind() == ErrorKind::Store => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// How to make a pool safe when tickets may have been lost.
pub(super) fn remedy(pool: &Pool) -> String {
    format!(
        "run: idwell pool advance {} --skip N, with N well above the tickets reserved in the lost time",
        pool.name
    )
}

/// Why the pool issues nothing until it is advanced, if that is so.
pub(super) fn stop(pool: &Pool, slot: &Slot, view: &View) -> Option<Error> {
    let cause = match (&slot.loss, pool.record.strict_era.as_ref().zip(view.era.as_ref())) {
        (Some(Loss { found, host, pid }), _) => format!(
            "the store went backwards to {found}, and process {pid} on {} had reserved past that; it is now at {}",
            printable(host),
            slot.end
        ),
        (_, Some((trusted, era))) if *trusted != era.id && (trusted.is_empty() || era.changes == 0) => {
            "it is strict, and the store has no record of the history under which it was created or advanced"
                .into()
        }
        (_, Some((trusted, era))) if *trusted != era.id => {
            format!("it is strict, and the store's history changed at {:.0}, as at a failover", era.since())
        }
        _ => return None,
    };
    Some(
        Error::new(ErrorKind::Damaged, format!("{} is stopped: {cause}", pool.title()))
            .with_help(remedy(pool)),
    )
}

/// Why nobody reserves just yet, if the history has only just changed.
pub(super) fn roll_call(pool: &Pool, view: &View, now: Timestamp) -> Option<Error> {
    let (era, clock) = view.change().zip(view.clock.as_ref())?;
    let wait = Some(era.since().plus(ROLL_CALL).since(clock.time)).filter(|wait| !wait.is_zero())?;
    let message = format!(
        "{} reserves no tickets for {}, until {:.0}, because the store's history changed at {:.0}, as at a failover",
        pool.title(),
        rough(wait),
        now.plus(wait),
        era.since()
    );
    let help = "wait: running processes are checking that the store still has their reservations";
    Some(Error::new(ErrorKind::Clock, message).with_help(help).with_retry_after(wait))
}
