//! The text of a file or of standard input, however it is packed.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use idwell::internal::words::quoted;
use idwell::{Error, Result};

type Bytes = Box<dyn Read + Send>;

const UNPACK: &str = "unpack it first, or pipe its text in and name the file as -";
const SAVE: &str = "save the sheet as CSV, with the ID column formatted as text";
const NOT_TEXT: [(&[u8], &str, &str); 7] = [
    (b"PK\x03\x04", "an Excel workbook (.xlsx) or another ZIP archive", SAVE),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook (.xls)", SAVE),
    (b"PARE\x15", "an encrypted Parquet file", "decrypt it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (b"\xfd7zXZ", "compressed with xz", UNPACK),
    (b"BZh91AY", "compressed with bzip2", UNPACK),
    (b"\xff\xfe\0\0", "UTF-32 text", "save it as UTF-8"),
];

/// How the text was stored, so that it can be written back alike.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    /// The byte-order mark, if the file had one.
    pub mark: &'static [u8],
    /// The byte order of UTF-16. None for every encoding that keeps ASCII.
    pub utf16: Option<fn(u16) -> [u8; 2]>,
}

/// A file or standard input, not yet looked at.
pub struct Input {
    /// What errors call it.
    pub name: String,
    pub bytes: Box<dyn Read + Send>,
    /// Another handle on it, if it is a file that can be read in any order.
    pub file: Option<File>,
}

pub enum Content {
    Text(Source),
    Parquet(File),
}

impl Input {
    /// Reads the first few bytes to learn how they are packed. `encoding` is the text's, if the user named it.
    pub(crate) fn into_content(self, encoding: Option<&str>) -> Result<Content> {
        let Self { name, mut bytes, mut file } = self;
        let unreadable = |cause| cannot_read(&name, &cause);
        let mut head = read_head(&mut bytes).map_err(unreadable)?;
        if head.starts_with(b"\x1f\x8b") {
            (bytes, file) = (Box::new(Gzip(MultiGzDecoder::new(Cursor::new(head).chain(bytes)))), None);
            head = read_head(&mut bytes).map_err(unreadable)?;
        }
        // A text may begin with these letters too, but not with the control byte of a page's or a footer's first field.
        if !matches!(head[..], [b'P', b'A', b'R', b'1', 0x15, ..]) {
            return Source::new(name, head, bytes, encoding).map(Content::Text);
        }
        // Parquet is read from its end.
        let spool = || {
            let mut copy = tempfile::tempfile().map_err(|cause| cannot_spool(&cause))?;
            io::copy(&mut Cursor::new(head).chain(bytes), &mut copy).map_err(unreadable).map(|_| copy)
        };
        file.map_or_else(spool, Ok).map(Content::Parquet)
    }

    /// Its text, for a command that reads no table.
    pub fn into_text(self) -> Result<Source> {
        let name = self.name.clone();
        match self.into_content(None)? {
            Content::Text(source) => Ok(source),
            Content::Parquet(_) => Err(Error::id(format!(
                "{name} is a Parquet file, which only audit, annotate and backfill read"
            ))),
        }
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Gzip is unpacked, a byte-order mark is dropped, and UTF-16 or a named encoding becomes UTF-8. Other bytes stay as
/// they are.
pub struct Source {
    text: Bytes,
    name: String,
    encoding: Encoding,
}

impl Source {
    fn new(name: String, mut head: Vec<u8>, bytes: Bytes, label: Option<&str>) -> Result<Self> {
        let named = label.map(|label| {
            encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::argument(format!("there is no encoding {}", quoted(label)))
                    .with_help("use a name such as utf-8, windows-1251, shift_jis, euc-kr or gbk")
            })
        });
        // A byte-order mark is surer than a name.
        let named = named.transpose()?.filter(|_| !head.starts_with(b"\xef\xbb\xbf"));
        if let Some((_, what, help)) = NOT_TEXT.iter().find(|(magic, ..)| head.starts_with(magic)) {
            return Err(Error::id(format!("{name} is {what}, which idwell does not read")).with_help(*help));
        }
        let (mark, is_big_endian): (&[u8], _) = match head[..] {
            [0xef, 0xbb, 0xbf, ..] => (b"\xef\xbb\xbf", None),
            [0xff, 0xfe, ..] => (b"\xff\xfe", Some(false)),
            [0xfe, 0xff, ..] => (b"\xfe\xff", Some(true)),
            [1..128, 0, 1..128, 0, ..] => (b"", Some(false)),
            [0, 1..128, 0, 1..128, ..] => (b"", Some(true)),
            _ => (b"", None),
        };
        // The decoder learns the byte order from a mark, so it gets one whether or not the file had it.
        let utf16 = is_big_endian
            .map(|is_big| if is_big { u16::to_be_bytes as fn(_) -> _ } else { u16::to_le_bytes });
        head.splice(..mark.len(), utf16.into_iter().flat_map(|bytes_of| bytes_of(0xfeff)));
        let mut text: Bytes = Box::new(Cursor::new(head).chain(bytes));
        if utf16.is_some() || named.is_some() {
            let named = named.filter(|_| utf16.is_none());
            text = Box::new(DecodeReaderBytesBuilder::new().encoding(named).strip_bom(true).build(text));
        }
        Ok(Self { text, name, encoding: Encoding { mark, utf16 } })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn encoding(&self) -> Encoding {
        self.encoding
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.text.read(buffer) {
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                read => return read,
            }
        }
    }
}

/// The error for a failure to open or read the source `name`.
pub fn cannot_read(name: &str, cause: &io::Error) -> Error {
    Error::id(format!("cannot read {name}: {cause}"))
}

pub fn cannot_spool(cause: &io::Error) -> Error {
    Error::id(format!("cannot use a temporary file: {cause}"))
        .with_help("set TMPDIR to a folder that has room")
}

/// Reads the 8 bytes that show a compression or an encoding.
///
/// It stops early at a line's end, since a person who typed that line is waiting for its answer.
fn read_head(bytes: &mut Bytes) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    while head.len() < 8 && !head.ends_with(b"\n") && bytes.take(1).read_to_end(&mut head)? > 0 {}
    Ok(head)
}

/// The decoder's own errors do not say that they are about gzip.
struct Gzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| match cause.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::InvalidInput | ErrorKind::InvalidData => {
                io::Error::other(format!("the gzip data is cut short or damaged ({cause})"))
            }
            _ => cause,
        })
    }
}
