//! Writing replies, and sending them before they pile up.

use std::io;

use idwell::Id;
use idwell::internal::words::printable;
use tokio::io::AsyncWriteExt;

use crate::service::Item;
use crate::transport::Stream;

/// With this much unsent, nothing more is read or made until the client takes it.
const BACKLOG: usize = 16 * 1024;

pub(super) struct Replies<S> {
    pub stream: S,
    /// 2 or 3.
    pub protocol: u64,
    out: Vec<u8>,
    scratch: Vec<u8>,
}

impl<S: Stream> Replies<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, protocol: 2, out: Vec::new(), scratch: Vec::new() }
    }

    pub async fn send_if_backed_up(&mut self) -> io::Result<()> {
        if self.out.len() >= BACKLOG { self.send().await } else { Ok(()) }
    }

    pub async fn send(&mut self) -> io::Result<()> {
        self.stream.write_all(&self.out).await?;
        self.out.clear();
        self.stream.flush().await
    }

    fn line(&mut self, marker: u8, text: &[u8]) {
        self.out.push(marker);
        self.out.extend_from_slice(text);
        self.out.extend_from_slice(b"\r\n");
    }

    fn number(&mut self, marker: u8, number: u64) {
        self.out.push(marker);
        Id::Integer(number).write(&mut self.out);
        self.out.extend_from_slice(b"\r\n");
    }

    pub fn status(&mut self, text: &str) {
        self.line(b'+', text.as_bytes());
    }

    /// `text` begins with a code such as `ERR`. It may hold a caller's words, which must not end the line.
    pub fn error(&mut self, text: &str) {
        self.line(b'-', printable(text).as_bytes());
    }

    pub fn integer(&mut self, number: u64) {
        self.number(b':', number);
    }

    pub fn bulk(&mut self, bytes: &[u8]) {
        self.number(b'$', bytes.len() as u64);
        self.out.extend_from_slice(bytes);
        self.out.extend_from_slice(b"\r\n");
    }

    pub fn item(&mut self, item: Item) {
        let id = match item {
            Item::Id(id) => id,
            Item::Serial(text) => return self.bulk(text.as_bytes()),
        };
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        id.write(&mut text);
        self.bulk(&text);
        self.scratch = text;
    }

    pub fn array(&mut self, items: usize) {
        self.number(b'*', items as u64);
    }

    /// RESP 2 has no maps, and lists the keys and values in turn.
    pub fn map(&mut self, pairs: usize) {
        if self.protocol == 3 { self.number(b'%', pairs as u64) } else { self.array(2 * pairs) }
    }

    pub fn null(&mut self) {
        if self.protocol == 3 { self.line(b'_', b"") } else { self.line(b'$', b"-1") }
    }
}
