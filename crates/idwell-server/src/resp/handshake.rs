//! Logging in, and the small talk that stock clients make on connecting.

use super::{Session, upper};
use crate::transport::Stream;

/// Clients choose their commands by the server's version, and this one has HELLO and CLIENT SETINFO.
const REDIS_VERSION: &str = "7.2.0";

impl<S: Stream> Session<'_, S> {
    pub(super) fn auth(&mut self, arguments: &[&[u8]]) {
        match arguments {
            [token] | [_, token] => {
                if self.log_in(token) {
                    self.replies.status("OK");
                }
            }
            _ => self.replies.error("ERR the form is AUTH [USER] TOKEN"),
        }
    }

    /// Any user name will do. Without a token so will any password, so that clients can be given one first.
    fn log_in(&mut self, presented: &[u8]) -> bool {
        let is_right = self.service.config.token.as_ref().is_none_or(|token| token.accepts(presented));
        if !is_right {
            self.refuse("unauthorized", "WRONGPASS that is not the server's token");
        }
        self.is_authorized |= is_right;
        is_right
    }

    pub(super) fn hello(&mut self, arguments: &[&[u8]]) {
        let (protocol, mut options) = match arguments {
            [] => (self.replies.protocol, arguments),
            [b"2", options @ ..] => (2, options),
            [b"3", options @ ..] => (3, options),
            _ => return self.replies.error("NOPROTO this server speaks RESP 2 and 3"),
        };
        while let Some((option, rest)) = options.split_first() {
            options = match (upper(option, &mut [0; 16]), rest) {
                (b"AUTH", [_, token, rest @ ..]) => {
                    if self.log_in(token) {
                        rest
                    } else {
                        return;
                    }
                }
                (b"SETNAME", [_, rest @ ..]) => rest,
                _ => {
                    return self
                        .replies
                        .error("ERR the form is HELLO [2|3 [AUTH USER TOKEN] [SETNAME NAME]]");
                }
            };
        }
        if !self.is_authorized {
            return self.refuse("unauthorized", "NOAUTH use HELLO with AUTH, or AUTH first");
        }
        let replies = &mut self.replies;
        replies.protocol = protocol;
        replies.map(7);
        for (key, value) in
            [("server", "idwell"), ("version", REDIS_VERSION), ("mode", "standalone"), ("role", "master")]
        {
            replies.bulk(key.as_bytes());
            replies.bulk(value.as_bytes());
        }
        for (key, value) in [("proto", protocol), ("id", 1)] {
            replies.bulk(key.as_bytes());
            replies.integer(value);
        }
        replies.bulk(b"modules");
        replies.array(0);
    }

    /// Answers a command that issues nothing. Returns false if there is no such command.
    pub(super) fn chat(&mut self, name: &[u8], arguments: &[&[u8]]) -> bool {
        let (replies, mut buffer) = (&mut self.replies, [0; 16]);
        match (name, upper(arguments.first().unwrap_or(&&[][..]), &mut buffer), arguments) {
            (b"PING", _, []) => replies.status("PONG"),
            (b"PING" | b"ECHO", _, [text]) => replies.bulk(text),
            // Every database is the same one, so no choice of it can repeat an ID.
            (b"SELECT", _, [_]) | (b"CLIENT", b"SETINFO" | b"SETNAME" | b"NO-EVICT" | b"NO-TOUCH", _) => {
                replies.status("OK")
            }
            (b"CLIENT", b"GETNAME", _) => replies.null(),
            (b"CLIENT", b"ID", _) => replies.integer(1),
            (b"CLIENT", b"TRACKING", [_, state]) if state.eq_ignore_ascii_case(b"off") => {
                replies.status("OK")
            }
            (b"CLIENT", b"TRACKING" | b"CACHING", _) => {
                replies.error("ERR client-side caching is refused: a cached GET would repeat an ID")
            }
            (b"CLIENT", ..) => replies.error("ERR unknown subcommand of CLIENT"),
            (b"COMMAND", b"DOCS", _) | (b"CONFIG", b"GET", _) => replies.map(0),
            (b"COMMAND", b"COUNT", _) => replies.integer(0),
            (b"COMMAND", ..) => replies.array(0),
            (b"INFO", ..) => {
                let ours = env!("CARGO_PKG_VERSION");
                let server = format!(
                    "redis_version:{REDIS_VERSION}\r\nidwell_version:{ours}\r\nredis_mode:standalone"
                );
                replies.bulk(format!("# Server\r\n{server}\r\nloading:0\r\nrole:master\r\n").as_bytes());
            }
            _ => return false,
        }
        true
    }
}
