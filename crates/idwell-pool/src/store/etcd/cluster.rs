//! The choice of a member: reads race along the endpoints, and a write goes once to the last one that answered.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use idwell::internal::process::random_u64;
use idwell::internal::words::rough;
use idwell::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{sleep, timeout_at};

use super::fault::{Cause, Fault, at_first_contact};
use super::session::{EtcdReply, EtcdSession};
use super::settings::EtcdSettings;
use crate::store::net::failed;

/// The longest that a read waits on silent endpoints before it asks the next one too.
const HEAD_START: Duration = Duration::from_millis(500);
/// The pause before a member that is in an election is asked again.
const PAUSE: Duration = Duration::from_millis(100);
/// For this long after an answer, a member is taken to be alive and its token good.
const JUST_NOW: Duration = Duration::from_millis(100);

pub(super) struct Cluster {
    settings: Arc<EtcdSettings>,
    /// The endpoint to ask first, to which `session` leads.
    current: usize,
    /// With the time of its last answer. A call takes it out, and puts it back only if all went well.
    session: Option<(EtcdSession, Instant)>,
}

impl Cluster {
    pub fn new(settings: Arc<EtcdSettings>) -> Self {
        // A random start spreads a fleet over the members.
        let current = random_u64() as usize % settings.endpoints.len();
        Self { settings, current, session: None }
    }

    pub fn has_just_answered(&self) -> bool {
        self.session.as_ref().is_some_and(|(_, answered)| answered.elapsed() < JUST_NOW)
    }

    /// Sends a transaction once, on the session of the last answer.
    pub async fn write<T: DeserializeOwned>(&mut self, request: &Value) -> Result<EtcdReply<T>> {
        let (mut session, _) = self.session.take().ok_or_else(|| failed("no member has answered"))?;
        // Moved on first, because a time-out drops this future.
        let index = self.current;
        self.current = (index + 1) % self.settings.endpoints.len();
        let reply = session.post("/v3/kv/txn", request, &self.settings).await.map_err(|fault| fault.error)?;
        (self.current, self.session) = (index, Some((session, Instant::now())));
        Ok(reply)
    }

    /// Takes the first answer to a range request. Earlier endpoints stay in the race as later ones join it, so
    /// a cluster that is merely slow has the whole deadline.
    pub async fn read<T: DeserializeOwned>(
        &mut self,
        request: &Value,
        deadline: Instant,
    ) -> Result<EtcdReply<T>> {
        let settings = &*self.settings;
        let count = settings.endpoints.len();
        let allowed = deadline.saturating_duration_since(Instant::now());
        let head_start = HEAD_START.min(allowed / (count as u32 + 1));
        let faults = RefCell::new(vec![None; count]);
        let mut kept = self.session.take().map(|(session, _)| session);
        let mut waiting = (self.current..count).chain(0..self.current);
        let mut running: Vec<(usize, Pin<Box<_>>)> = Vec::new();
        let mut timer = pin!(sleep(head_start));
        let mut is_due = true;
        let race = poll_fn(|context| {
            loop {
                if (std::mem::take(&mut is_due) || timer.as_mut().poll(context).is_ready())
                    && let Some(index) = waiting.next()
                {
                    let faults = &faults;
                    let note = move |error| faults.borrow_mut()[index] = Some(error);
                    running.push((index, Box::pin(ask(settings, index, kept.take(), request, note))));
                    timer.set(sleep(head_start));
                    continue;
                }
                let ended = running.iter_mut().enumerate().find_map(|(place, (index, asking))| {
                    let Poll::Ready(outcome) = asking.as_mut().poll(context) else { return None };
                    Some((place, *index, outcome))
                });
                match ended {
                    Some((_, index, Ok(answer))) => return Poll::Ready(Some(Ok((index, answer)))),
                    Some((_, _, Err(Fault { cause: Cause::Cluster, error }))) => {
                        return Poll::Ready(Some(Err(error.lasting())));
                    }
                    Some((place, index, Err(fault))) => {
                        faults.borrow_mut()[index] = Some(fault.error);
                        drop(running.swap_remove(place));
                        is_due = true;
                    }
                    None if running.is_empty() => return Poll::Ready(None),
                    None => return Poll::Pending,
                }
            }
        });
        let Ok(Some(outcome)) = timeout_at(deadline.into(), race).await else {
            return Err(summary(settings, faults.take(), allowed));
        };
        let (index, (session, reply)) = outcome?;
        (self.current, self.session) = (index, Some((session, Instant::now())));
        Ok(reply)
    }
}

/// Asks one endpoint until it answers or fails for good. `note` hears of the faults that may pass.
async fn ask<T: DeserializeOwned>(
    settings: &EtcdSettings,
    index: usize,
    mut kept: Option<EtcdSession>,
    request: &Value,
    note: impl Fn(Error),
) -> Result<(EtcdSession, EtcdReply<T>), Fault> {
    loop {
        let is_reused = kept.is_some();
        let opened = match kept.take() {
            Some(session) => Ok(session),
            None => EtcdSession::open(&settings.endpoints[index], settings).await,
        };
        let fault = match opened {
            Ok(mut session) => match session.post("/v3/kv/range", request, settings).await {
                Ok(reply) => return Ok((session, reply)),
                Err(fault) => {
                    // A login costs the member a password hash, which is not worth repeating at each pause.
                    kept = (fault.cause == Cause::Passing).then_some(session);
                    fault
                }
            },
            Err(fault) => fault,
        };
        match fault.cause {
            Cause::Endpoint | Cause::Token if is_reused => {}
            // Any change to users or roles makes even a new token old.
            Cause::Passing | Cause::Token => {
                note(fault.error);
                sleep(PAUSE).await;
            }
            _ => return Err(at_first_contact(fault, settings)),
        }
    }
}

/// What each endpoint did. One with no fault was silent.
fn summary(settings: &EtcdSettings, faults: Vec<Option<Error>>, allowed: Duration) -> Error {
    let silent = || {
        failed(format!("no answer within {}", rough(allowed)))
            .with_help("check the endpoints and the network, and that most of the members are running")
    };
    let help = faults.iter().flatten().find_map(Error::help).map(str::to_owned);
    let mut faults: Vec<_> = faults.into_iter().map(|fault| fault.unwrap_or_else(silent)).collect();
    if faults.iter().all(|fault| fault.to_string() == faults[0].to_string()) {
        return faults.swap_remove(0);
    }
    let each = settings.endpoints.iter().zip(&faults).map(|(at, fault)| format!("{}: {fault}", at.authority));
    let error = failed(format!("no endpoint can serve ({})", each.collect::<Vec<_>>().join("; ")));
    error.with_help(help.unwrap_or_else(|| "check the endpoints and the network".into()))
}
