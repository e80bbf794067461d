//! One `idwell serve`, and clients that keep asking it for Snowflakes and tickets.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::Duration;

use idwell_testkit::{Port, Proxy, Server, wait_until};

use crate::client::{Client, connect};
use crate::ledger::Printed;
use crate::node::idwell;

/// What the client of one pool was told.
#[derive(Debug, Default)]
pub struct Answers {
    pub printed: Printed,
    /// The bodies of the replies that had no IDs.
    pub refusals: Vec<String>,
}

pub struct Service {
    pub proxy: Proxy,
    child: Child,
    /// Snowflakes, then tickets.
    answers: [Arc<Mutex<Answers>>; 2],
    log: Arc<Mutex<String>>,
    is_ending: Arc<AtomicBool>,
    clients: Vec<JoinHandle<()>>,
    _port: Port,
}

impl Service {
    pub fn start(server: &dyn Server, options: &str) -> Self {
        let (proxy, port) = (Proxy::to(server.port()), Port::reserve());
        let (url, http) = (server.url_at(&[proxy.port()]) + options, port.number());
        let mut child = idwell(&url, &format!("serve --http 127.0.0.1:{http}")).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let (answers, log, is_ending, clients) = Default::default();
        let mut service = Self { proxy, child, answers, log, is_ending, clients, _port: port };
        let log = Arc::clone(&service.log);
        std::thread::spawn(move || lines.for_each(|line| *log.lock().unwrap() += &(line + "\n")));
        wait_until("the service listens", || {
            assert_eq!(service.child.try_wait().unwrap(), None, "{}", service.log());
            connect(http).is_ok()
        });
        for (pool, answers) in ["flakes", "tickets"].into_iter().zip(service.answers.clone()) {
            let is_ending = Arc::clone(&service.is_ending);
            service.clients.push(std::thread::spawn(move || keep_asking(http, pool, &answers, &is_ending)));
        }
        service
    }

    pub fn flakes(&self) -> MutexGuard<'_, Answers> {
        self.answers[0].lock().unwrap()
    }

    pub fn tickets(&self) -> MutexGuard<'_, Answers> {
        self.answers[1].lock().unwrap()
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// Snowflakes, then tickets.
    pub fn end(mut self) -> [Answers; 2] {
        self.is_ending.store(true, Ordering::Relaxed);
        self.clients.drain(..).for_each(|client| client.join().unwrap());
        assert!(!self.log().contains("panicked"), "{}", self.log());
        [std::mem::take(&mut *self.flakes()), std::mem::take(&mut *self.tickets())]
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.is_ending.store(true, Ordering::Relaxed);
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn keep_asking(port: u16, pool: &str, answers: &Mutex<Answers>, is_ending: &AtomicBool) {
    let mut client = Client::to(port);
    while !is_ending.load(Ordering::Relaxed) {
        let reply = client.get(&format!("/v1/ids/pool:{pool}?n=20"), "");
        let mut answers = answers.lock().unwrap();
        if reply.status == 200 {
            answers.printed.hear();
            reply.numbers().into_iter().for_each(|id| answers.printed.push(id));
        } else {
            answers.refusals.push(reply.body);
        }
        drop(answers);
        std::thread::sleep(Duration::from_millis(20));
    }
}
