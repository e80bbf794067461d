//! A TCP proxy that fails on demand.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use crate::Port;

/// Forwards a loopback port of its own to another.
#[derive(Debug)]
pub struct Proxy {
    port: Port,
    shared: Arc<Shared>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Mode {
    #[default]
    Forward,
    Cut,
    BlackHole,
    LoseReplies,
    Ended,
}

#[derive(Debug, Default)]
struct State {
    mode: Mode,
    target: u16,
    delay: Duration,
    links: Vec<Weak<Link>>,
    connections: usize,
    harmed: usize,
}

#[derive(Debug, Default)]
struct Shared(Mutex<State>);

#[derive(Debug)]
struct Link {
    client: TcpStream,
    server: TcpStream,
}

impl Proxy {
    /// Starts forwarding to `target`, a port on 127.0.0.1.
    pub fn to(target: u16) -> Self {
        let proxy = Self { port: Port::reserve(), shared: Arc::default() };
        proxy.shared.state().target = target;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, proxy.port())).unwrap();
        let shared = Arc::clone(&proxy.shared);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mut state = shared.state();
                state.connections += 1;
                match state.mode {
                    Mode::Ended => return,
                    Mode::Cut => state.harmed += 1,
                    _ => {
                        let target = (Ipv4Addr::LOCALHOST, state.target);
                        let Ok(server) = TcpStream::connect(target) else { continue };
                        let link = Arc::new(Link { client, server });
                        state.links.retain(|link| link.strong_count() > 0);
                        state.links.push(Arc::downgrade(&link));
                        for is_reply in [false, true] {
                            let (shared, link) = (Arc::clone(&shared), Arc::clone(&link));
                            thread::spawn(move || shared.carry(&link, is_reply));
                        }
                    }
                }
            }
        });
        proxy
    }

    /// The port for clients.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// Sends new connections to another port, as a load balancer does after a failover. Old ones stay as they are.
    pub fn point_at(&self, target: u16) {
        self.shared.state().target = target;
    }

    /// Closes every connection, and each new one, until [`Proxy::heal`].
    pub fn cut(&self) {
        self.close_all(Mode::Cut);
    }

    /// Keeps connections open but discards what either side sends.
    pub fn black_hole(&self) {
        self.shared.state().mode = Mode::BlackHole;
    }

    /// Delivers requests but discards replies.
    pub fn lose_replies(&self) {
        self.shared.state().mode = Mode::LoseReplies;
    }

    /// Forwards again. A stream that has lost bytes stays silent, as behind a firewall that forgot it.
    pub fn heal(&self) {
        self.shared.state().mode = Mode::Forward;
    }

    /// How many connections clients have made.
    pub fn connections(&self) -> usize {
        self.shared.state().connections
    }

    /// How often a fault has closed a connection or silenced a stream.
    pub fn harmed(&self) -> usize {
        self.shared.state().harmed
    }

    /// Holds each request back by `delay` at least, as distance would.
    pub fn delay(&self, delay: Duration) {
        self.shared.state().delay = delay;
    }

    fn close_all(&self, mode: Mode) {
        let mut state = self.shared.state();
        state.mode = mode;
        for link in std::mem::take(&mut state.links).iter().filter_map(Weak::upgrade) {
            link.client.shutdown(Shutdown::Both).ok();
            link.server.shutdown(Shutdown::Both).ok();
            state.harmed += 1;
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.close_all(Mode::Ended);
        // Wakes the listener, so that it sees the end.
        TcpStream::connect((Ipv4Addr::LOCALHOST, self.port())).ok();
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Copies one direction of a connection until it ends.
    fn carry(&self, link: &Link, is_reply: bool) {
        let (mut from, mut to) =
            if is_reply { (&link.server, &link.client) } else { (&link.client, &link.server) };
        to.set_nodelay(true).ok();
        let (mut buffer, mut is_silenced) = ([0; 16 << 10], false);
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let mut state = self.state();
            if !is_silenced && (state.mode == Mode::BlackHole || is_reply && state.mode == Mode::LoseReplies)
            {
                is_silenced = true;
                state.harmed += 1;
            }
            let delay = if is_reply { Duration::ZERO } else { state.delay };
            drop(state);
            thread::sleep(delay);
            if !is_silenced && to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        to.shutdown(Shutdown::Write).ok();
    }
}
