//! A client that gets its spans over HTTP, from servers that crash and pause, across a bad network.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use idwell::internal::issuing::Gate;
use idwell::{Error, ErrorKind, Result};

use super::host::Simulated;
use super::world::{MS, Machine, Process};
use crate::protocol::memory::Memory;
use crate::protocol::remote::{self, LentSpan, SpanRequest};
use crate::protocol::{Host, Keep, Report, catalog};

const TIMEOUT: u64 = 500 * MS;

/// It keeps to the rules that the manual gives for a client, and counts with a [`Gate`].
pub struct Client {
    host: Simulated,
    gate: Arc<Gate>,
    pool: String,
    fields: Vec<(String, u64)>,
    span: Option<LentSpan>,
    /// What each server remembers of the store.
    servers: [Rc<Memory>; 2],
}

impl Client {
    pub fn new(host: Simulated, gate: Arc<Gate>, pool: String, fields: Vec<(String, u64)>) -> Self {
        Self { host, gate, pool, fields, span: None, servers: Default::default() }
    }

    /// A server, for one request. It may crash or pause at any point of it.
    fn server(&self) -> Simulated {
        let world = &self.host.world;
        let memory = if world.one_in(8) { Rc::default() } else { world.choose(&self.servers) };
        let machine = Rc::<Machine>::default();
        if world.one_in(world.trouble.get()) {
            let step = world.within(0..6000 * MS) as i64 - 3000 * MS as i64;
            machine.clock.set(Some((world.time(), world.clock_us(&machine) + step, 1000)));
        }
        let process = Rc::new(Process { machine, memory, ..Process::default() });
        if world.one_in(world.trouble.get()) {
            let (later, process) = (Rc::clone(world), Rc::clone(&process));
            world.spawn(None, async move {
                later.sleep(later.within(1..80 * MS)).await;
                if later.one_in(2) {
                    later.count("server crashes", 1);
                    process.is_dead.set(true);
                } else {
                    process.paused_until.set(later.time() + later.within(1..2500 * MS));
                }
            });
        }
        Simulated { process, ..self.host.clone() }
    }

    /// Has a server run `work`: once, twice or never, soon or late. Its reply may be lost.
    async fn send<T: 'static, F: Future<Output = Result<T>> + 'static>(
        &self,
        work: impl Fn(Simulated) -> F,
    ) -> Result<T> {
        let world = &self.host.world;
        let (soon, late) = (world.within(1..5 * MS), world.within(1..world.choose(&[200, 2000]) * MS));
        let (mut delays, mut is_answered) = (vec![soon], true);
        if self.host.process.machine.cut_until.get() > world.time() {
            delays.clear();
        } else if world.one_in(world.trouble.get().min(4)) {
            let event;
            (event, delays, is_answered) = world.choose(&[
                ("late HTTP requests", vec![late], true),
                ("repeated HTTP requests", vec![soon, late], true),
                ("lost HTTP replies", vec![soon], false),
            ]);
            world.count(event, 1);
        }
        let (reply, deadline) = (Rc::new(Cell::new(None)), world.time() + TIMEOUT);
        for delay in delays {
            let (server, network, reply) = (self.server(), Rc::clone(world), Rc::clone(&reply));
            let (process, work) = (Rc::clone(&server.process), work(server));
            world.spawn(Some(&process), async move {
                network.sleep(delay).await;
                let outcome = work.await;
                reply.set(is_answered.then_some(outcome));
            });
        }
        while world.time() < deadline {
            world.sleep(20 * MS).await;
            if let Some(outcome) = reply.take() {
                return outcome;
            }
        }
        Err(Error::new(ErrorKind::Store, "no answer"))
    }

    fn take_up(&mut self, span: LentSpan) {
        self.gate.set_max_lead(span.max_lead);
        if self.span.as_ref().is_some_and(|old| (old.base, old.start) == (span.base, span.start)) {
            self.host.world.count("clients' renewals", 1);
            self.gate.extend(span.end);
        } else {
            self.host.world.count("clients' claims", 1);
            let unused = self.gate.close() + 1;
            self.gate.open(span.base, span.start.max(unused), span.end);
        }
        self.span = Some(span);
    }
}

impl Keep for Client {
    async fn turn(&mut self) -> Result<Duration> {
        let (now, last) = (self.host.now(), self.gate.last_tick() as u64);
        let token = self.span.as_ref().map(|span| span.token.clone());
        let request = SpanRequest { last, token, fields: self.fields.clone(), ..SpanRequest::default() };
        let reserve = |server: Simulated| {
            let (name, request) = (self.pool.clone(), request.clone());
            async move {
                let request = SpanRequest { offset_ns: now.unix_ns() - server.now().unix_ns(), ..request };
                remote::reserve(&server, catalog::read(&server, &name).await?, &request).await
            }
        };
        let span = self.send(reserve).await?;
        let rest = span.renew_in;
        self.take_up(span);
        Ok(rest)
    }

    fn report(&self) -> Report {
        Report::default()
    }

    async fn release(&mut self) -> Result<()> {
        self.gate.seal();
        let last = self.gate.close() as u64;
        let Some(LentSpan { token, .. }) = &self.span else { return Ok(()) };
        self.host.world.count("clients' releases", 1);
        let release = |server: Simulated| {
            let (name, token) = (self.pool.clone(), token.clone());
            async move { remote::release(&server, catalog::read_any(&server, &name).await?, &token, last).await }
        };
        self.send(release).await
    }
}
