//! Loopback ports that no other test can take.

use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

/// Below the range from which systems number outgoing connections and binds to port 0.
const PORTS: Range<u32> = 20_000..32_000;

/// A TCP port on 127.0.0.1 that stays ours while nothing listens on it, as during a restart.
///
/// The UDP port of the same number is the lock: it holds between processes and users, and ends with its owner.
#[derive(Debug)]
pub struct Port(UdpSocket);

impl Port {
    /// Finds a free port.
    pub fn reserve() -> Self {
        // Never going back to a port keeps a finished test's stray clients away from the next test's server.
        static TRIED: AtomicU32 = AtomicU32::new(0);
        let start = std::process::id().wrapping_mul(997);
        let mut free = PORTS.filter_map(|_| {
            let offset = start.wrapping_add(TRIED.fetch_add(1, Ordering::Relaxed)) % PORTS.len() as u32;
            let address = (Ipv4Addr::LOCALHOST, (PORTS.start + offset) as u16);
            let lock = UdpSocket::bind(address).ok()?;
            TcpListener::bind(address).is_ok().then_some(Self(lock))
        });
        free.next().expect("no port is free")
    }

    /// The port's number.
    pub fn number(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }
}
