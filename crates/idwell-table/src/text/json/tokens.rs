//! Walking a JSON document of any size, one token at a time.

use idwell::{Error, Result};

use crate::text::lines::{is_fence, line};

const MAX_DEPTH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// White space, a comma, a colon, a remark, or the assignment before a script's data.
    Filler,
    OpenObject,
    CloseObject,
    OpenArray,
    CloseArray,
    Key,
    /// A scalar, or an object that was asked for whole. Only its extent is known: the caller must judge it.
    Value,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Next {
    #[default]
    Value,
    Key,
    Colon,
    Comma,
}

#[derive(Clone, Default)]
pub struct Tokens {
    /// The brackets that are open.
    open: Vec<u8>,
    next: Next,
}

impl Tokens {
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn is_in_array(&self) -> bool {
        self.open.last() == Some(&b'[')
    }

    /// The next token and its length. None asks for more bytes. `bytes` is not empty.
    pub fn next(&mut self, bytes: &[u8], is_all: bool, wants_whole: bool) -> Result<Option<(Token, usize)>> {
        let filler = |length| Ok(Some((Token::Filler, length)));
        // A CR may have its LF in the next read, and the two must count as one line end.
        let spaces = bytes.iter().take_while(|c| c.is_ascii_whitespace()).count();
        let spaces = spaces - usize::from(spaces == bytes.len() && !is_all && bytes.ends_with(b"\r"));
        if bytes[0].is_ascii_whitespace() {
            return if spaces > 0 { filler(spaces) } else { Ok(None) };
        }
        if is_remark(bytes) || !is_all && matches!(bytes, b"/" | b"`" | b"``") {
            return Ok(line(bytes, 0, is_all).map(|piece| (Token::Filler, piece.length)));
        }
        let (token, length, next) = match (self.next, self.open.last(), bytes[0]) {
            (Next::Value, None, b';') => return filler(1),
            (Next::Value, None, _) if !is_all && is_name(bytes) => return Ok(None),
            (Next::Value, None, _) if assignment(bytes) > 0 => return filler(assignment(bytes)),
            (Next::Value | Next::Comma, Some(b'['), b']') => (Token::CloseArray, 1, Next::Comma),
            (Next::Key | Next::Comma, Some(b'{'), b'}') => (Token::CloseObject, 1, Next::Comma),
            (Next::Comma, Some(b'['), b',') | (Next::Colon, _, b':') => (Token::Filler, 1, Next::Value),
            (Next::Comma, _, b',') => (Token::Filler, 1, Next::Key),
            (Next::Comma, Some(b'['), _) => return Err(Error::id("the JSON array lacks a comma")),
            (Next::Comma, ..) => return Err(Error::id("the JSON object lacks a comma")),
            (Next::Colon, ..) => return Err(Error::id("the JSON object lacks a colon")),
            (Next::Value, _, b'[') => (Token::OpenArray, 1, Next::Value),
            (Next::Value, _, b'{') if !wants_whole => (Token::OpenObject, 1, Next::Key),
            (Next::Key, _, first) if first != b'"' => {
                return Err(Error::id("a key of the JSON object has no quotes"));
            }
            (next, ..) => {
                let Some(length) = length_of_value(bytes, is_all)? else { return Ok(None) };
                if next == Next::Key {
                    (Token::Key, length, Next::Colon)
                } else {
                    (Token::Value, length, Next::Comma)
                }
            }
        };
        match token {
            Token::OpenArray | Token::OpenObject if self.open.len() == MAX_DEPTH => return Err(too_deep()),
            Token::OpenArray | Token::OpenObject => self.open.push(bytes[0]),
            Token::CloseArray | Token::CloseObject => drop(self.open.pop()),
            _ => {}
        }
        self.next = if self.open.is_empty() { Next::Value } else { next };
        Ok(Some((token, length)))
    }
}

pub fn is_remark(line: &[u8]) -> bool {
    line.starts_with(b"#") || line.starts_with(b"//") || is_fence(line)
}

fn is_name(bytes: &[u8]) -> bool {
    bytes.len() < 200
        && bytes.first().is_some_and(u8::is_ascii_alphabetic)
        && bytes.iter().all(|c| c.is_ascii_alphanumeric() || b"._$ ".contains(c))
}

/// The length of what makes a script of a Twitter archive's JSON, such as `window.YTD.tweets.part0 =`, or else 0.
pub fn assignment(bytes: &[u8]) -> usize {
    let sign = bytes.iter().take(200).position(|&c| c == b'=' || c == b'{');
    sign.filter(|&at| bytes[at] == b'=' && is_name(&bytes[..at])).map_or(0, |at| at + 1)
}

pub fn cut_short() -> Error {
    Error::id("the JSON is cut short").with_help("export it again")
}

fn too_deep() -> Error {
    Error::id(format!("the JSON is nested deeper than the limit of {MAX_DEPTH} levels"))
}

fn length_of_value(bytes: &[u8], is_all: bool) -> Result<Option<usize>> {
    if !matches!(bytes[0], b'{' | b'"') {
        let end = bytes.iter().position(|c| b",]} \t\r\n".contains(c));
        return Ok(end.or(is_all.then_some(bytes.len())).map(|end| end.max(1)));
    }
    let (mut depth, mut is_in_string, mut at) = (0, false, 0);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match (is_in_string, byte) {
            (true, b'\\') => at += 1,
            (true, b'\n') => return Err(Error::id("the row is not valid JSON: a string is not closed")),
            (_, b'"') => is_in_string = !is_in_string,
            (false, b'{' | b'[') if depth == MAX_DEPTH => return Err(too_deep()),
            (false, b'{' | b'[') => depth += 1,
            (false, b'}' | b']') => depth -= 1,
            _ => {}
        }
        if depth == 0 && !is_in_string {
            return Ok(Some(at));
        }
    }
    if is_all { Err(cut_short()) } else { Ok(None) }
}
