//! Reading one command: an array of bulk strings, as clients send, or a line of words, as people type.

/// The most bytes in a command.
pub(super) const MAX_COMMAND: usize = 4096;
const MAX_WORDS: usize = 24;

const TOO_LONG: &str = "a command may have 4096 bytes at most";
const TOO_MANY: &str = "a command may have 24 words at most";

/// A command's words, which borrow from the input.
#[derive(Debug, Default)]
pub struct Words<'a> {
    words: [&'a [u8]; MAX_WORDS],
    count: usize,
}

impl<'a> Words<'a> {
    /// The name, then the arguments. An empty line has neither.
    pub fn as_slice(&self) -> &[&'a [u8]] {
        &self.words[..self.count]
    }

    fn push(&mut self, word: &'a [u8]) -> Result<(), &'static str> {
        *self.words.get_mut(self.count).ok_or(TOO_MANY)? = word;
        self.count += 1;
        Ok(())
    }
}

/// Reads the first command of `input` into `words`, and returns its length in bytes: none if it is not all there.
///
/// # Errors
/// What is wrong, as soon as that can be known. The connection cannot go on.
pub fn parse<'a>(input: &'a [u8], words: &mut Words<'a>) -> Result<Option<usize>, &'static str> {
    words.count = 0;
    let within = &input[..input.len().min(MAX_COMMAND)];
    let length = if within.first() == Some(&b'*') { array(within, words) } else { line(within, words) }?;
    if length.is_none() && within.len() == MAX_COMMAND { Err(TOO_LONG) } else { Ok(length) }
}

fn line<'a>(input: &'a [u8], words: &mut Words<'a>) -> Result<Option<usize>, &'static str> {
    let Some(end) = memchr::memchr(b'\n', input) else { return Ok(None) };
    input[..end]
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
        .try_for_each(|word| words.push(word))?;
    Ok(Some(end + 1))
}

fn array<'a>(input: &'a [u8], words: &mut Words<'a>) -> Result<Option<usize>, &'static str> {
    let Some((count, mut rest)) = header(input, b'*')? else { return Ok(None) };
    if count > MAX_WORDS {
        return Err(TOO_MANY);
    }
    for _ in 0..count {
        let Some((length, body)) = header(rest, b'$')? else { return Ok(None) };
        let Some((word, after)) = body.split_at_checked(length + 2) else { return Ok(None) };
        words.push(word.strip_suffix(b"\r\n").ok_or("a bulk string is longer than it says")?)?;
        rest = after;
    }
    Ok(Some(input.len() - rest.len()))
}

/// The number in a line such as `$3`, and what follows the line.
#[inline]
fn header(input: &[u8], marker: u8) -> Result<Option<(usize, &[u8])>, &'static str> {
    let mut number = 0;
    for (at, &byte) in input.iter().enumerate() {
        match (at, byte, input.get(at + 1)) {
            (0, ..) if byte == marker => {}
            (1.., b'0'..=b'9', _) => number = number * 10 + usize::from(byte - b'0'),
            (2.., b'\r', Some(b'\n')) => return Ok(Some((number, &input[at + 2..]))),
            (2.., b'\r', None) => break,
            _ => return Err("a command is an array of bulk strings"),
        }
        if number > MAX_COMMAND {
            return Err(TOO_LONG);
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(input: &[u8]) -> Result<Option<(Vec<String>, usize)>, &'static str> {
        let mut words = Words::default();
        let length = parse(input, &mut words)?;
        Ok(length.map(|length| {
            (words.as_slice().iter().map(|word| word.escape_ascii().to_string()).collect(), length)
        }))
    }

    #[test]
    fn a_command_is_read_only_once_it_is_whole() {
        for (command, last) in
            [(&b"*2\r\n$3\r\nGET\r\n$4\r\nv\r\n7\r\n"[..], "v\\r\\n7"), (b" GET\tv7 \r\n", "v7")]
        {
            (0..command.len()).for_each(|cut| assert_eq!(read(&command[..cut]), Ok(None)));
            assert_eq!(
                read(&[command, b"*1"].concat()),
                Ok(Some((vec!["GET".into(), last.into()], command.len())))
            );
        }
    }

    #[test]
    fn a_command_past_a_limit_is_refused_before_it_arrives() {
        assert_eq!(read(b"*1\r\n$99999"), Err(TOO_LONG));
        assert_eq!(read(b"*25\r\n"), Err(TOO_MANY));
        assert_eq!(read(&[b'x'; MAX_COMMAND]), Err(TOO_LONG));
        assert_eq!(read(&[b"*", &[b'0'; MAX_COMMAND][..]].concat()), Err(TOO_LONG));
        for malformed in [&b"*-1\r\n"[..], b"*\r\n", b"*1\r\n:1\r\n", b"*1\r\n$1\r\nab\r\n", b"*1\rx"] {
            assert!(read(malformed).is_err(), "{}", malformed.escape_ascii());
        }
    }
}
