//! A client for both protocols that sends exactly what it is told to.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;

use idwell_testkit::PATIENCE;
use serde_json::Value;

pub struct Client<S = TcpStream>(pub BufReader<S>);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HashMap<String, String>,
    pub body: String,
}

pub fn connect(port: u16) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

pub fn request(method: &str, target: &str, headers: &str) -> String {
    format!("{method} {target} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n")
}

/// The command `line`, as an array of its words.
pub fn command(line: &str) -> String {
    let words = line.split(' ').map(|word| format!("${}\r\n{word}\r\n", word.len()));
    format!("*{}\r\n{}", line.split(' ').count(), words.collect::<String>())
}

impl Client {
    pub fn to(port: u16) -> Self {
        Self(BufReader::new(connect(port).unwrap()))
    }
}

impl<S: Read + Write> Client<S> {
    /// A server that refuses may close before it has taken everything, so only a read reports a failure.
    pub fn send(&mut self, text: &str) -> &mut Self {
        self.0.get_mut().write_all(text.as_bytes()).ok();
        self
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        line.strip_suffix("\r\n").map(Into::into).ok_or(ErrorKind::UnexpectedEof.into())
    }

    fn text(&mut self, length: usize) -> io::Result<String> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes)?;
        Ok(String::from_utf8(bytes).unwrap())
    }

    pub fn get(&mut self, target: &str, headers: &str) -> Reply {
        self.send(&request("GET", target, headers)).http().unwrap()
    }

    pub fn http(&mut self) -> io::Result<Reply> {
        let (status, mut headers) = (self.line()?[9..12].parse().unwrap(), HashMap::new());
        while let Some((name, value)) = self.line()?.split_once(": ") {
            headers.insert(name.to_lowercase(), value.to_owned());
        }
        let mut body =
            self.text(headers.get("content-length").map_or(0, |length| length.parse().unwrap()))?;
        let mut has_chunks = headers.contains_key("transfer-encoding");
        while has_chunks {
            let length = usize::from_str_radix(&self.line()?, 16).unwrap();
            body += &self.text(length + 2)?[..length];
            has_chunks = length > 0;
        }
        Ok(Reply { status, headers, body })
    }

    pub fn ask(&mut self, line: &str) -> String {
        self.send(&command(line)).resp().unwrap()
    }

    /// One reply on one line: a bulk string bare, anything else with its marker, and items after spaces.
    pub fn resp(&mut self) -> io::Result<String> {
        let mut reply = self.line()?;
        let items = match (reply.as_bytes()[0], reply[1..].parse::<usize>()) {
            (b'$', Ok(length)) => return Ok(self.text(length + 2)?[..length].into()),
            (b'*', Ok(items)) => items,
            (b'%', Ok(pairs)) => 2 * pairs,
            _ => 0,
        };
        for _ in 0..items {
            reply = reply + " " + &self.resp()?;
        }
        Ok(reply)
    }

    #[track_caller]
    pub fn assert_says(&mut self, line: &str, start: &str) {
        let reply = self.ask(line);
        assert!(reply.starts_with(start), "{line} got {reply}");
    }

    /// Reads until the server hangs up.
    #[track_caller]
    pub fn await_close(&mut self) {
        if let Err(error) = io::copy(&mut self.0, &mut io::sink()) {
            assert_eq!(error.kind(), ErrorKind::ConnectionReset);
        }
    }
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn ids(&self) -> Vec<String> {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_value(self.json()["ids"].take()).unwrap()
    }

    #[track_caller]
    pub fn numbers(&self) -> Vec<u64> {
        self.ids().iter().map(|id| id.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn assert_problem(&self, status: u16, cause: &str) {
        assert_eq!(
            (self.status, &*self.headers["content-type"]),
            (status, "application/problem+json"),
            "{self:?}"
        );
        let problem = self.json();
        assert_eq!((&problem["status"], &problem["cause"]), (&status.into(), &cause.into()), "{problem}");
        assert_ne!(problem["detail"].as_str().unwrap(), "");
        let retry = self.headers.get("retry-after").map(|seconds| seconds.parse::<u32>().unwrap());
        assert_eq!(retry.is_some_and(|seconds| seconds > 0), status == 503);
    }
}
