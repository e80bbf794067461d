//! Two copies of the example, on a scratch PostgreSQL.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use idwell_testkit::{PATIENCE, Postgres, Server};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

struct Service {
    child: Child,
    address: String,
}

impl Service {
    fn start(postgres: &Postgres) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_orders"));
        command.env_clear().env("DATABASE_URL", postgres.url()).env("LISTEN", "127.0.0.1:0");
        let mut service =
            Self { child: command.stdout(Stdio::piped()).spawn().unwrap(), address: String::new() };
        let mut line = String::new();
        BufReader::new(service.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        service.address = line.trim().strip_prefix("listening on ").expect("it did not start").to_owned();
        service
    }

    /// The reply's JSON, or else its status.
    fn call(&self, request: &str) -> Result<Value, u16> {
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        write!(stream, "{request} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        match head.split(' ').nth(1).unwrap().parse().unwrap() {
            200 => Ok(serde_json::from_str(body).unwrap()),
            status => Err(status),
        }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
fn two_copies_share_a_table_and_give_their_slots_back() {
    let postgres = Postgres::start();
    let mut copies = [Service::start(&postgres), Service::start(&postgres)];
    let customer = copies[0].call("POST /customers").unwrap();
    let customer = customer.as_str().unwrap();
    assert_eq!(customer.parse::<idwell::Uuid>().unwrap().get_version_num(), 7);

    for turn in 0..10 {
        let order = copies[turn % 2].call(&format!("POST /customers/{customer}/orders")).unwrap();
        let id = order["id"].as_str().unwrap();
        assert_eq!(postgres.sql(&format!("SELECT customer FROM orders WHERE id = {id}")), customer);
        assert_eq!(copies[1 - turn % 2].call(&format!("GET /orders/{id}")), Ok(order));
    }
    assert_eq!(copies[0].call("GET /orders/1"), Err(404));
    assert_eq!(copies[0].call("GET /orders/one"), Err(400));
    assert_eq!(copies[0].call(&format!("POST /customers/{}/orders", idwell::uuid::v7())), Err(404));

    let held = "SELECT count(*) FROM idwell WHERE value::json->'holder'->>'id' IS NOT NULL";
    assert_eq!(postgres.sql(held), "2");
    for copy in &mut copies {
        kill_process(Pid::from_child(&copy.child), Signal::TERM).unwrap();
        assert!(copy.child.wait().unwrap().success());
    }
    assert_eq!(postgres.sql(held), "0");
}
