//! The kinds of work that a keeper can do.

use std::time::Duration;

use idwell::Result;

use super::relay::Relay;
use crate::protocol::lease::Lease;
use crate::protocol::series::Counters;
use crate::protocol::tickets::Tickets;
use crate::protocol::{Keep, Report};

/// A witness looks every 10 s and must report within a roll call of 15 s, with time left for its trips.
const WITNESS_SLACK: Duration = Duration::from_secs(2);

pub(super) enum Work {
    Lease(Lease<Relay>),
    Tickets(Tickets<Relay>),
    Series(Counters<Relay>),
}

impl Work {
    /// How late the turn after `rest` can be, with no harm done.
    pub fn slack(&self, rest: Duration) -> Duration {
        if matches!(self, Self::Lease(_)) { rest } else { WITNESS_SLACK }
    }
}

impl Keep for Work {
    async fn turn(&mut self) -> Result<Duration> {
        match self {
            Self::Lease(lease) => lease.turn().await,
            Self::Tickets(tickets) => tickets.turn().await,
            Self::Series(counters) => counters.turn().await,
        }
    }

    fn is_due(&self) -> bool {
        match self {
            Self::Lease(_) => false,
            Self::Tickets(tickets) => tickets.is_due(),
            Self::Series(counters) => counters.is_due(),
        }
    }

    fn report(&self) -> Report {
        match self {
            Self::Lease(lease) => lease.report(),
            Self::Tickets(tickets) => tickets.report(),
            Self::Series(counters) => counters.report(),
        }
    }

    async fn release(&mut self) -> Result<()> {
        match self {
            Self::Lease(lease) => lease.release().await,
            Self::Tickets(tickets) => tickets.release().await,
            Self::Series(counters) => counters.release().await,
        }
    }
}
