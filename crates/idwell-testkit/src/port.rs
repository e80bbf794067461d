//! Loopback ports that no other test can take.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use socket2::{Domain, Socket, Type};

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
            is_free(address.into()).then_some(Self(lock))
        });
        free.next().expect("no port is free")
    }

    /// The port's number.
    pub fn number(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }
}

/// This binds but does not listen. A program that another thread is starting holds a copy of the socket for a moment,
/// and a copy that listened would keep the port from its owner.
fn is_free(address: SocketAddr) -> bool {
    let probe = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    probe.set_reuse_address(true).unwrap();
    probe.bind(&address.into()).is_ok()
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::process::Command;
    use std::thread;

    use super::*;

    #[test]
    fn a_port_is_free_at_once_while_other_threads_start_programs() {
        thread::scope(|scope| {
            let start = || (0..100).for_each(|_| assert!(Command::new("true").status().unwrap().success()));
            let starters = [(); 3].map(|()| scope.spawn(start));
            while !starters.iter().all(|starter| starter.is_finished()) {
                let port = Port::reserve();
                TcpListener::bind((Ipv4Addr::LOCALHOST, port.number())).unwrap();
            }
        });
    }
}
