//! Reservations that a server makes for its clients, who then issue from them.

use std::ops::Range;

use idwell::{Error, Result};

use crate::Connection;
use crate::generator::{self, TIMEOUT};
use crate::live::run;
use crate::protocol::remote::{self, LentSpan, SpanRequest};
use crate::protocol::tickets;

/// Each of these tries once, and does not wait for a slot.
#[doc(hidden)]
impl Connection {
    /// Renews a client's span in the pool `name`, or claims one.
    pub fn lend_span(&self, name: &str, request: &SpanRequest) -> Result<LentSpan> {
        let hasty = self.with_timeout(TIMEOUT);
        run(remote::reserve(&hasty.host, hasty.read(name)?, request))
    }

    /// Gives back the ticks after `last` of a client's span.
    pub fn release_span(&self, name: &str, token: &str, last: u64) -> Result<()> {
        let hasty = self.with_timeout(TIMEOUT);
        run(remote::release(&hasty.host, hasty.read_any(name)?, token, last))
    }

    /// Reserves `count` tickets for a client. This connection is their witness.
    pub fn lend_block(&self, name: &str, count: u64) -> Result<Range<u64>> {
        let hasty = self.with_timeout(TIMEOUT);
        let pool = hasty.read(name)?;
        let refuse = |what: &str, help: &str| {
            Err(Error::argument(format!("{} {what}, so it has no blocks", pool.title())).with_help(help))
        };
        if pool.layout.is_some() {
            return refuse("issues Snowflakes", "use a client's Snowflakes, or /v1/spans");
        }
        if pool.template.is_some() {
            return refuse("is a series", "ask /v1/ids for its numbers");
        }
        let block = run(tickets::lend(hasty.host.clone(), pool, count));
        generator::roll_call::start(&hasty.host);
        block
    }
}
