//! The Redis protocol, RESP 2 and 3: one connection's loop.

mod handshake;
mod issuing;
mod parse;
mod reply;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use idwell::internal::words::quoted;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, sleep_until, timeout};

use self::parse::{MAX_COMMAND, Words, parse};
use self::reply::Replies;
use crate::service::{Service, Source};
use crate::transport::{Stopping, Stream, until_stopping};

pub(crate) const TOO_MANY_CONNECTIONS: &str = "-ERR max number of clients reached\r\n";
/// The most bytes of commands between MULTI and EXEC.
const MAX_TRANSACTION: usize = 256 * 1024;
/// How long a client gets to hang up after its last reply.
const LINGER: Duration = Duration::from_secs(2);

struct Session<'a, S> {
    service: &'a Arc<Service>,
    replies: Replies<S>,
    is_authorized: bool,
    is_over: bool,
    /// The last kind asked for, as it was spelt. A pipeline usually asks for one kind throughout.
    recent: Option<(Vec<u8>, Source)>,
    transaction: Option<Transaction>,
}

/// Commands held back until EXEC. Some clients wrap every pipeline so, and IDs need no more isolation than that.
#[derive(Default)]
struct Transaction {
    commands: Vec<u8>,
    count: usize,
    is_spoilt: bool,
}

pub(crate) async fn serve(stream: impl Stream, service: &Arc<Service>, stopping: Stopping) {
    let is_authorized = service.config.token.is_none();
    let mut session = Session {
        service,
        replies: Replies::new(stream),
        is_authorized,
        is_over: false,
        recent: None,
        transaction: None,
    };
    if session.converse(stopping).await.is_ok() {
        let stream = &mut session.replies.stream;
        // Closing with commands unread would reset the connection, and lose the replies that are still on their way.
        if stream.shutdown().await.is_ok() && session.is_over {
            timeout(LINGER, tokio::io::copy(stream, &mut tokio::io::sink())).await.ok();
        }
    }
}

/// A command's name in upper case, cut to a length that no known name reaches.
fn upper<'b>(word: &[u8], buffer: &'b mut [u8; 16]) -> &'b [u8] {
    buffer.iter_mut().zip(word).for_each(|(upper, byte)| *upper = byte.to_ascii_uppercase());
    &buffer[..word.len().min(16)]
}

impl<S: Stream> Session<'_, S> {
    async fn converse(&mut self, mut stopping: Stopping) -> io::Result<()> {
        let (limits, mut input) = (self.service.config.limits, Vec::with_capacity(2 * MAX_COMMAND));
        let mut deadline = Instant::now() + if self.is_authorized { limits.resp_idle } else { limits.idle };
        // The timer is moved only when it fires or must come sooner, not at each command.
        let mut timer = std::pin::pin!(sleep_until(deadline));
        let watched = stopping.clone();
        let mut stop = std::pin::pin!(until_stopping(&mut stopping));
        while !self.is_over {
            let was_between_commands = input.is_empty();
            tokio::select! {
                biased;
                read = self.replies.stream.read_buf(&mut input) => self.is_over = read? == 0,
                () = &mut stop => return Ok(()),
                () = &mut timer => {
                    self.is_over = deadline <= Instant::now();
                    timer.as_mut().reset(deadline);
                    continue;
                }
            }
            let used = self.run_all(&input).await?;
            input.drain(..used);
            self.replies.send().await?;
            // Neither a stranger nor a trickle of bytes can buy time.
            if self.is_authorized && (used > 0 || was_between_commands) {
                deadline = Instant::now() + if input.is_empty() { limits.resp_idle } else { limits.idle };
                if deadline < timer.deadline() {
                    timer.as_mut().reset(deadline);
                }
            }
            // A client that always has more to read would otherwise never let the stop be seen.
            self.is_over |= watched.has_changed().unwrap_or(true);
        }
        Ok(())
    }

    /// Runs each whole command in `input`, and returns the bytes that they took.
    async fn run_all(&mut self, input: &[u8]) -> io::Result<usize> {
        let (mut used, mut words) = (0, Words::default());
        while !self.is_over {
            match parse(&input[used..], &mut words) {
                Ok(None) => break,
                Ok(Some(length)) => {
                    self.run(words.as_slice(), &input[used..used + length]).await?;
                    used += length;
                }
                Err(fault) => {
                    self.refuse("protocol", &format!("ERR Protocol error: {fault}"));
                    self.is_over = true;
                }
            }
        }
        Ok(used)
    }

    async fn run(&mut self, words: &[&[u8]], raw: &[u8]) -> io::Result<()> {
        let Some((name, arguments)) = words.split_first() else { return Ok(()) };
        match (upper(name, &mut [0; 16]), &mut self.transaction) {
            // A web page has made a browser talk to this port.
            (b"POST" | b"HOST:", _) => self.is_over = true,
            (b"QUIT", _) => {
                self.replies.status("OK");
                self.is_over = true;
            }
            (b"AUTH", None) => self.auth(arguments),
            (b"HELLO", None) => self.hello(arguments),
            _ if !self.is_authorized => self.refuse("unauthorized", "NOAUTH Authentication required."),
            (b"MULTI", None) => {
                self.transaction = Some(Transaction::default());
                self.replies.status("OK");
            }
            (b"DISCARD", Some(_)) => {
                self.transaction = None;
                self.replies.status("OK");
            }
            (b"EXEC", Some(_)) => Box::pin(self.exec()).await?,
            (b"MULTI" | b"AUTH" | b"HELLO", Some(_)) => {
                self.replies.error("ERR that command cannot follow MULTI")
            }
            (b"EXEC" | b"DISCARD", None) => self.replies.error("ERR that command must follow MULTI"),
            (_, Some(transaction)) if transaction.commands.len() + raw.len() > MAX_TRANSACTION => {
                transaction.is_spoilt = true;
                self.refuse(
                    "protocol",
                    "ERR a transaction may have 256 KiB at most; use IDS, or a pipeline without MULTI",
                );
            }
            (_, Some(transaction)) => {
                transaction.commands.extend_from_slice(raw);
                transaction.count += 1;
                self.replies.status("QUEUED");
            }
            (b"GET", None) => self.get(arguments).await,
            (b"IDS", None) => self.ids(arguments).await?,
            (b"INCR", None) => self.incr(arguments).await,
            (b"INCRBY", None) => match arguments {
                [kind, b"1"] => self.incr(&[kind]).await,
                _ => self.refuse(
                    "invalid_argument",
                    "ERR INCRBY takes a kind and 1; for several IDs use IDS KIND N",
                ),
            },
            (other, None) => {
                if self.chat(other, arguments) {
                    return self.replies.send_if_backed_up().await;
                }
                let name = quoted(&String::from_utf8_lossy(name));
                self.refuse(
                    "protocol",
                    &format!("ERR unknown command {name}; idwell has GET KIND, IDS KIND N and INCR KIND"),
                );
            }
        }
        self.replies.send_if_backed_up().await
    }

    async fn exec(&mut self) -> io::Result<()> {
        let transaction = self.transaction.take().unwrap_or_default();
        if transaction.is_spoilt {
            self.replies.error("EXECABORT Transaction discarded because of previous errors.");
            return Ok(());
        }
        self.replies.array(transaction.count);
        self.run_all(&transaction.commands).await.map(drop)
    }

    fn refuse(&mut self, cause: &str, error: &str) {
        self.service.metrics.refuse(cause);
        self.replies.error(error);
    }
}
